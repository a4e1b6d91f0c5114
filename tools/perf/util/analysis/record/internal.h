/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_RECORD_INTERNAL_H
#define __PERF_ANALYSIS_RECORD_INTERNAL_H

#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <internal/mmap.h>
#include <linux/hashtable.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/record/proc.h"
#include "analysis/record/recorder.h"
#include "analysis/symbols/stacks.h"
#include "analysis/symbols/unwinder.h"
#include "analysis/trace/trace.h"

/*
 * What the files of the recorder share. Calls go one way:
 *
 *   recorder.c -> events.c, records.c, scan.c -> questions.c -> waits.c -> descriptors.c
 *
 * and all of them call followed.c, which calls marks.c.
 */

/* A thread that is alive, as of the last event that the trace has. */
struct live_thread {
	int index;			/* among the trace's threads */
	int pid, tid, command;
	enum { LIVE__RUNNING, LIVE__READY, LIVE__BLOCKED } state;
	u64 since;			/* in that state, or since its last sample */
	u64 unsampled;			/* for how long it had run by then, without a sample */
	u64 forked_at;			/* 0 once it has called exec() */
	u64 faulted_at, io_at;		/* when a fault was last sampled, and "io" was read */
	u64 polled_since;		/* the start of the last wait that was polled */
	struct trace_thread io_before;	/* its reads and writes before it was followed */
	struct trace_entry poll;	/* of this wait, if it has had one */
	bool wants_delay;		/* it has been woken since schedstat was read */
	bool wants_words;		/* exec() had not yet put its command line in place */
	bool woken;			/* the scheduler has said who ended this wait */
	bool has_made_thread;		/* since its exec() */
	struct hlist_node hashed;
	struct list_head node, question;
	/* With /proc alone: its times at the last look, and the part of them that no event has. */
	struct proc_schedstat schedstat;
	struct proc_stat stat;
	s64 owed_run, owed_delay, owed_kernel;
};

/* What /proc said of thread @tid, until the kernel's records up to then have been read. */
struct answer {
	struct trace_entry event;
	int tid;
	bool relative;			/* its value is a timeout from the start of the wait */
};

/* One buffer for each CPU, which all events write to. */
struct ring {
	struct perf_mmap map;
	union perf_event *record;	/* the next, or NULL */
	u64 time, time_before;		/* of that, and of the one before it */
};

/* The sources of samples. A counter's is its index among the trace's. */
enum { SOURCE__CLOCK = -3, SOURCE__FAULTS, SOURCE__WAKING };

/* An event on one thread and CPU. The kernel gives out rising ids. */
struct opened {
	u64 id, period;			/* 0 if its samples have that */
	int fd, source;
};

/* The lists of threads that /proc may have news of, in the order in which they are asked. */
enum { ASK__LEADERS, ASK__OTHERS, ASK__RUNNING, ASK__MAX };

#define KNOWN_FILES	64
#define KNOWN_FUTEXES	256

struct recorder {
	struct recorder_setup setup;
	struct trace *trace;
	struct unwinder *unwinder;	/* NULL without stacks, as is @probes */
	struct probes *probes;
	bool scanning;			/* there is only /proc */

	struct ring *rings, **pending;
	struct opened *opened;
	int nr_rings, nr_opened, wakee_offset;
	size_t ring_size;

	DECLARE_HASHTABLE(threads, 12);
	struct list_head alive, questions[ASK__MAX];
	struct answer *answers;
	int nr_answers, max_events;
	double blocks;			/* how many there have been of late */
	u64 nr_switches, cpu_ns, stepped_at;
	u64 guess_ns;			/* spent on finding the calls of running threads */
	int newest;			/* the last thread of the machine that a scan has seen */

	char *cgroup;			/* of the thread that was last @preempted */
	int preempted;
	u64 throttled, throttled_at, busy_ticks, stolen_ticks;

	struct marker_file *markers;
	int nr_markers;
	s64 clock_offset;		/* of a process in a time namespace, or 0 */

	struct known_file {
		u64 inode, time;
		int pid, kind, object;
	} files[KNOWN_FILES];
	int nr_peers;			/* how many have been searched for */
	unsigned int served_port;	/* the last that a socket was seen to be accepted on */
	struct known_futex {
		u64 address;
		int pid, tid;
		bool again, shared, counts, is_mutex;
	} futexes[KNOWN_FUTEXES];

	u64 enabled_at;			/* 0 while the counters are off */
	bool pauses;

	pthread_t thread;
	pthread_mutex_t lock;
	int stop;			/* an eventfd, or -1 once the thread has ended */
};

/* marks.c: process @pid has mapped @path, which may be a marker file. */
void markers__mapped(struct recorder *r, int pid, const char *path);
/* Once the trace has its end: add the marks, and an OBJECT__BAD_MARK for what cannot be read. */
void markers__read(struct recorder *r);

/* followed.c */
struct live_thread *followed__find(struct recorder *r, int tid);
/* With a @parent, it was forked; else its process is read from /proc. */
struct live_thread *followed__add(struct recorder *r, int pid, int tid, struct live_thread *parent);
/* Add the target's threads, and those of its children if it is to be followed into them. */
void followed__add_target(struct recorder *r);
/* The numbers of them all. The caller frees the array. */
int followed__list(struct recorder *r, int **tids);
/* Start the trace afresh at its end, with only the threads that are alive and their states. */
void followed__restart(struct recorder *r);
/* Put a thread in another state, with its event of this type. After an exit, @t is freed. */
void live_thread__enter(struct recorder *r, struct live_thread *t, enum trace_type type, u64 time,
			int cpu);
/* It has a new name; with @exec, because it has called that. */
void live_thread__rename(struct recorder *r, struct live_thread *t, const char *name, bool exec,
			 u64 time);
/* Try again for the command of its last exec(). */
void live_thread__find_words(struct recorder *r, struct live_thread *t);
/* Count its reads and writes, unless that was done a moment ago. */
void live_thread__read_io(struct recorder *r, struct live_thread *t, u64 now);

/* events.c: open them all; open counters later; what a switch costs the program with them. */
int events__open(struct recorder *r);
int events__open_counters(struct recorder *r, struct evlist *counters);
void events__close(struct recorder *r);
u64 events__switch_cost(void);

/* records.c and scan.c: add all that has happened to the trace. They return up to what time. */
u64 records__drain(struct recorder *r);
u64 scan__step(struct recorder *r);

/* questions.c: look in /proc for at most @budget nanoseconds; and at the cgroup. */
void questions__ask(struct recorder *r, u64 budget);
void questions__ask_quota(struct recorder *r);
struct answer *answer__new(struct recorder *r, int tid, enum trace_type type, u64 time);
/* Add an answer to the trace, if it still holds. */
void answer__take(struct recorder *r, const struct answer *answer);

/* waits.c: add an answer that says what a blocked thread waits for. NULL if it does not wait. */
struct answer *live_thread__poll(struct recorder *r, struct live_thread *t);

enum file_use { FILE__READS, FILE__WRITES, FILE__SYNCS };

/* descriptors.c: set the kind and the object of a wait for @fd. */
void descriptor__describe(struct recorder *r, const struct live_thread *t, int fd,
			  enum file_use use, struct trace_entry *poll);
/* Likewise for several, if only the program can make them ready. Else @poll stays as it is. */
void descriptors__describe(struct recorder *r, const struct live_thread *t,
			   const struct pollfd *fds, int nr, struct trace_entry *poll);

#endif /* __PERF_ANALYSIS_RECORD_INTERNAL_H */
