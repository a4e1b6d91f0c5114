/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_TRACE_TRACE_H
#define __PERF_ANALYSIS_TRACE_TRACE_H

#include <linux/types.h>
#include <stdbool.h>

#include "analysis/base/index.h"

struct evlist;
struct stacks;

/*
 * The evidence of one run: what its threads did, in the order of time. Everything that is said of
 * the run is a function of this. It has frames, and never the program's memory.
 *
 * Recordings store the values of these enums, so new ones go at the end.
 */

enum trace_type {
	TRACE__FOUND,		/* a thread that was there before; @value is 1 if it could run */
	TRACE__FORK,		/* a new thread, which waits for a CPU */
	TRACE__EXEC,		/* @object is its command from now on */
	TRACE__EXIT,
	TRACE__SWITCH_IN,	/* @value is 0, or what trace__date_wakes() gave before thinning */
	TRACE__PREEMPTED,	/* switched out, and it could run on */
	TRACE__BLOCKED,		/* switched out to wait */
	TRACE__WAKE,		/* the scheduler's word: the thread @object, or -1, woke it */
	TRACE__SAMPLE,		/* of the clock, at @stack; @value is the period; see @kind */
	TRACE__FAULT,		/* one of many page faults, at @stack */
	TRACE__IN_KERNEL,	/* it runs and has had no sample: it is in the call at @stack */
	TRACE__COUNTER,		/* of the counter @object, at @stack; @value is the period */
	TRACE__POLL,		/* it is blocked at @stack, in a wait of @kind for @object, until */
				/* the time @value at the latest, or for ever with 0 */
	TRACE__DELAY,		/* @value is all its time on run queues so far, from schedstat */
	TRACE__PROBED,		/* probes held it up for the last @value nanoseconds */
	TRACE__FOLDED,		/* its switches are missing until its next switch-in, and it ran */
				/* for @value nanoseconds of that; see trace__thin() */
	TRACE__THROTTLE,	/* the cgroup's throttled time grew by @value; of no thread */
	TRACE__LOST,		/* records of the last @value nanoseconds were lost; of no thread */
};

/* The @kind of TRACE__SAMPLE. */
enum { SAMPLE__USER, SAMPLE__KERNEL };

/* What a thread waits for, as far as that decides who may end the wait and whose time it is. */
enum wait_kind {
	WAIT__UNKNOWN,
	WAIT__HIDDEN,		/* /proc refused to say */
	WAIT__OTHER,		/* none of those below, such as a stop by a signal */
	WAIT__SLEEP,		/* nanosleep() and the like */
	WAIT__DISK,
	WAIT__FILE_LOCK,	/* or a System V semaphore */
	WAIT__MUTEX,
	WAIT__FUTEX,		/* any other: a condition, a semaphore, a join */
	WAIT__CHILD,		/* wait4(), vfork() */
	WAIT__SIGNAL,		/* pause(), sigsuspend() */
	WAIT__OWN_PIPE,		/* another process of the program has the other end */
	WAIT__OUTSIDE,		/* a pipe whose other end none of them has, or a terminal */
	WAIT__PEER,		/* a socket or pipe with anybody at the other end */
	WAIT__POLL,		/* several of those, or requests */
	WAIT__ACCEPT,
	WAIT__TIMEOUT,		/* what a futex or poll turns out to be if it runs to its timeout */
	WAIT__GIL,		/* an interpreter's global lock, whatever its timeout */
	WAIT__POLL_AGAIN,	/* for TCP sockets that have sent nothing since the last wait */
	WAIT__MAX,
};

/**
 * struct trace_entry - One thing that happened. See enum trace_type for which members it has.
 * @time: In nanoseconds of CLOCK_MONOTONIC.
 * @value: A time or a count.
 * @thread: The index of its thread, or -1.
 * @stack: A stack, or 0.
 * @object: As a rule, the index of one of the trace's objects; or 0.
 * @cpu: For a switch or a sample, where; else -1.
 * @type: An enum trace_type.
 * @kind: For a poll, an enum wait_kind.
 */
struct trace_entry {
	u64 time, value;
	int thread, stack, object;
	s16 cpu;
	u8 type, kind;
};

/**
 * struct trace_thread - One thread, from its fork to its exit. A reused number is another thread.
 * @pid: The process.
 * @tid: The thread.
 * @parent: The index of the thread that made it, or -1.
 * @command: The object of its command line when it began. TRACE__EXEC changes that.
 * @name: Its last name.
 * @nr_reads: How many calls of read() and its like it had made, when it was last looked at.
 * @nr_writes: And of write().
 * @bytes_read: What those reads moved.
 * @bytes_written: And those writes.
 */
struct trace_thread {
	int pid, tid, parent, command;
	const char *name;
	u64 nr_reads, nr_writes, bytes_read, bytes_written;
};

enum object_kind {
	OBJECT__NONE,
	OBJECT__COMMAND,	/* with its arguments, and its secrets masked */
	OBJECT__FILE,
	OBJECT__SYNC,		/* a file that is being flushed */
	OBJECT__PIPE,
	OBJECT__SOCKET,
	OBJECT__HELD_BACK,	/* a TCP socket with small writes that wait for an acknowledgment */
	OBJECT__LOCK,
	OBJECT__BAD_MARK,	/* says which line of a marker file cannot be read, and why */
};

/**
 * struct trace_object - Something that has a name. Object 0 is none.
 * @name: For a reader: the path, the address and port, or the lock's symbol. It may be NULL.
 * @id: What tells it from others of that name: a futex's address, or a pipe's inode; or 0, as
 *	for a pipe that was polled among other descriptors.
 * @kind: What it is.
 * @peer: The process at the other end, if it is on this machine and known; or 0.
 */
struct trace_object {
	const char *name;
	u64 id;
	enum object_kind kind;
	int peer;
};

/**
 * struct trace_mark - One instance of a region.
 * @start: On the clock of the events.
 * @end: See @start.
 * @name: The region's.
 * @thread: The index of the thread that marked it, or -1 if only its process is known.
 * @pid: That process, or 0 for the whole program.
 */
struct trace_mark {
	u64 start, end;
	const char *name;
	int thread, pid;
};

/* The name of the object of WAIT__GIL. */
#define TRACE__GIL "GIL"
/* In a trace without stacks, the name of the thread that watches over Go's others. */
#define TRACE__GO_MONITOR "(sysmon)"
/* The name of the marks of the time for which -D and --control had the counters enabled. */
#define TRACE__ENABLED "(enabled)"

/**
 * struct trace - The evidence. The strings belong to @stacks.
 * @stacks: Those of the events.
 * @events: In the order of their times.
 * @nr_events: How many.
 * @threads: All that were seen.
 * @nr_threads: How many.
 * @objects: What they waited for, and their commands.
 * @nr_objects: How many.
 * @index: Of @objects.
 * @marks: In any order.
 * @nr_marks: How many.
 * @counters: The events of TRACE__COUNTER, by their indices; or NULL.
 * @start: When the recording began: as a rule, at the workload's exec().
 * @end: When it ended.
 * @root: The index of the thread that perf started, or -1 for a target that was there before.
 * @period: Of the clock's samples, in nanoseconds; or 0 if there are none.
 * @stolen: The part of the machine's running time that the hypervisor took.
 * @overhead: An estimate of the CPU time that recording cost the program's threads.
 * @exited: The workload ended by itself, at @end.
 * @kernel_sampled: The clock has samples in the kernel too. Else a tick there is just missing.
 * @polled: There were no records of switches: the events are estimates from /proc.
 * @thinned: trace__thin() has dropped events.
 * @whole_cpus: It has only the samples of all that ran on some CPUs, and no switches.
 * @no_probes: The errno with which a breakpoint was refused, or 0.
 */
struct trace {
	struct stacks *stacks;
	struct trace_entry *events;
	int nr_events;
	struct trace_thread *threads;
	int nr_threads;
	struct trace_object *objects;
	int nr_objects;
	struct index index;
	struct trace_mark *marks;
	int nr_marks;
	struct evlist *counters;
	u64 start, end;
	int root;
	u64 period;
	double stolen;
	u64 overhead;
	bool exited, kernel_sampled, polled, thinned, whole_cpus;
	int no_probes;
};

/* It takes @stacks over. */
struct trace *trace__new(struct stacks *stacks);
void trace__delete(struct trace *trace);
/* Free only its events, threads, objects and marks. */
void trace__free_lists(struct trace *trace);
/* Add an event, no earlier than the last. One that is, gets the time of the last. */
void trace__add(struct trace *trace, const struct trace_entry *event);
/* The index of the object like this one, which is added if it is new. */
int trace__object(struct trace *trace, struct trace_object object);
/* Give *@marks those named TRACE__ENABLED, in order, for the caller to free. Returns how many. */
int trace__enabled(const struct trace *trace, struct trace_mark **marks);

/*
 * By event: for a switch-in that ends a wait, 1 plus the nanoseconds since the thread was woken;
 * or 0 if nothing says. The caller frees it.
 */
u64 *trace__date_wakes(const struct trace *trace);

/*
 * Leave at most @limit events, if that can be done without losing a long wait: samples are merged,
 * and short switches are folded into totals. For that, time is cut into cells. The start of each
 * cell shows all the switches of all threads, and stands for the rest of it, where only long waits
 * and runs are kept. The @kind of TRACE__FOLDED says how long a cell is, and what is long.
 */
void trace__thin(struct trace *trace, int limit);

#define THIN__SHOWN_BITS	21	/* 2 ms of each cell */
#define THIN__LONG_BITS		20	/* from 1 ms ... */
#define THIN__MAX_LONGER	4	/* ... to 17 ms */
#define THIN__LONGER		32	/* in @kind, one such doubling; the rest double the cell */

static inline int thin__cell_bits(u8 kind)
{
	return THIN__SHOWN_BITS + kind % THIN__LONGER;
}

static inline bool thin__shows(u8 kind, u64 time)
{
	return time % (1ULL << thin__cell_bits(kind)) < 1ULL << THIN__SHOWN_BITS;
}

static inline bool thin__is_long(u8 kind, u64 ns)
{
	return ns >> (THIN__LONG_BITS + kind / THIN__LONGER);
}

#endif /* __PERF_ANALYSIS_TRACE_TRACE_H */
