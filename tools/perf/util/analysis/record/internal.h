/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_RECORD_INTERNAL_H
#define __PERF_ANALYSIS_RECORD_INTERNAL_H

#include <linux/list.h>
#include <pthread.h>

#include "analysis/record/marks.h"
#include "analysis/record/proc.h"
#include "analysis/record/quota.h"
#include "analysis/record/recorder.h"
#include "analysis/record/rings.h"
#include "analysis/trace/trace.h"
#include "hashmap.h"

/*
 * What the files of the recorder share. Calls go one way:
 *
 *   recorder.c -> events.c, records.c, scan.c -> questions.c -> waits.c -> descriptors.c
 *
 * and all of them call followed.c.
 */

enum live_state { LIVE__RUNNING, LIVE__READY, LIVE__BLOCKED, LIVE__GONE };

/**
 * struct live_thread - A thread, as of the last event that the trace has.
 * @index: Among the trace's threads.
 * @pid: The process.
 * @tid: The thread.
 * @command: The object of its command line now.
 * @state: What it does.
 * @since: And since when.
 * @unsampled: For how long it had run by then, since its last sample.
 * @forked_at: When it was forked, until it calls exec(); or 0.
 * @faulted_at: When a page fault of it was last sampled.
 * @io_at: When its reads and writes were last counted.
 * @io_before: Those that it had made before it was followed.
 * @wants_delay: It has been woken since schedstat was read.
 * @wants_words: Its command is only a name, because exec() had not yet put the words in place.
 * @woken: The scheduler has said who ended this wait.
 * @node: In the list of those that are alive.
 * @question: In one of the recorder's lists, if /proc may have news of it.
 * @schedstat: With /proc alone: as of the last look.
 * @stat: Likewise.
 * @owed: Likewise: the part of those times that no event has yet.
 */
struct live_thread {
	int index, pid, tid, command;
	enum live_state state;
	u64 since, unsampled, forked_at, faulted_at, io_at;
	struct proc_io io_before;
	bool wants_delay, wants_words, woken;
	struct list_head node, question;
	struct proc_schedstat schedstat;
	struct proc_stat stat;
	struct {
		s64 run, delay, kernel;
	} owed;
};

/**
 * struct answer - What /proc said, until the kernel's records up to then have been read.
 * @event: All but its thread.
 * @tid: The thread, or 0.
 * @relative: For a poll: its value is a timeout from the start of the wait.
 */
struct answer {
	struct trace_entry event;
	int tid;
	bool relative;
};

/* The sources of samples. A counter's is its index among the trace's. */
enum { SOURCE__TRACKING = -4, SOURCE__CLOCK, SOURCE__FAULTS, SOURCE__WAKING };

#define KNOWN_FILES	64
#define KNOWN_FUTEXES	256

struct recorder {
	struct recorder_setup setup;
	struct trace *trace;
	struct unwinder *unwinder;	/* NULL without stacks, as is @probes */
	struct probes *probes;
	struct marker_files markers;
	struct rings *rings;
	bool scanning;			/* there is only /proc */
	int max_events, wakee_offset;

	struct hashmap threads;
	struct list_head alive;
	struct list_head questions[2];	/* the threads that lead their processes, and the others */
	struct live_thread **on_cpu;	/* by CPU: the last to run there, unless it has blocked */
	int nr_cpus;
	struct answer *answers;
	int nr_answers;
	double blocks;			/* how many there have been of late */
	u64 nr_switches, cpu_ns, stepped_at;
	int newest;			/* the last thread of the machine that a scan has seen */

	struct quota quota;
	int preempted;			/* a thread that was, since @cgroup_at */
	u64 quota_at, cgroup_at, busy_ticks, stolen_ticks;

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
	int stop;
	bool ended;
	unsigned short seed[3];
};

/* followed.c */
void followed__init(struct recorder *r);
void followed__exit(struct recorder *r);
/* The thread that has this number, unless it is gone. */
struct live_thread *followed__find(struct recorder *r, int tid);
/* With a @parent, it was forked; else its process is read from /proc. */
struct live_thread *followed__add(struct recorder *r, int pid, int tid, struct live_thread *parent);
/* Add the target's threads, and those of its children if it is to be followed into them. */
void followed__add_target(struct recorder *r);
/* The numbers of all that are not gone. The caller frees the array. */
int followed__list(struct recorder *r, int **tids);
/* Put a thread in another state, with its event of this type. After an exit, @t is freed. */
void live_thread__enter(struct recorder *r, struct live_thread *t, enum trace_type type, u64 time,
			int cpu);
/* It has a new name; with @exec, because it has called that. */
void live_thread__rename(struct recorder *r, struct live_thread *t, const char *name, bool exec,
			 u64 time);
/* Try again for the command of its last exec(). */
void live_thread__find_words(struct recorder *r, struct live_thread *t);

/* events.c: open them all; one more counter; what a switch costs the program with them. */
int events__open(struct recorder *r);
int events__open_counter(struct recorder *r, struct evsel *evsel);
u64 events__switch_cost(void);

/* records.c: add all that has happened to the trace. Returns the time up to which that is. */
u64 records__drain(struct recorder *r);

/* scan.c: the same with /proc alone. */
u64 scan__step(struct recorder *r);

/* questions.c: look in /proc for at most @budget nanoseconds; at the cgroup; at one thread. */
void questions__ask(struct recorder *r, u64 budget);
void questions__ask_quota(struct recorder *r);
void questions__ask_wait(struct recorder *r, struct live_thread *t);
void questions__ask_io(struct recorder *r, struct live_thread *t, u64 now);
/* Add an answer to the trace, if it still holds. */
void answer__take(struct recorder *r, const struct answer *answer);

/**
 * struct wait_call - Where a blocked thread is.
 * @nr: Its system call, or -1 for a page fault.
 * @args: The call's arguments.
 * @sp: Its stack pointer; 0 if /proc hides all this.
 * @ip: The address after the call.
 */
struct wait_call {
	long nr;
	u64 args[6], sp, ip;
};

/* waits.c: read the call, and describe the wait. Both are false if it does not wait. */
bool wait_call__read(struct wait_call *call, const struct live_thread *t);
bool wait__describe(struct recorder *r, const struct live_thread *t, const struct wait_call *call,
		    struct answer *poll);

enum file_use { FILE__READS, FILE__WRITES, FILE__SYNCS };

/* descriptors.c: set the kind and the object of a wait for @fd. */
void descriptor__describe(struct recorder *r, const struct live_thread *t, int fd,
			  enum file_use use, struct trace_entry *poll);

#endif /* __PERF_ANALYSIS_RECORD_INTERNAL_H */
