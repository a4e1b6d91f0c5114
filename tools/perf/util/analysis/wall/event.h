/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_WALL_EVENT_H
#define __PERF_ANALYSIS_WALL_EVENT_H

#include <stdbool.h>
#include <linux/types.h>

/* What can be seen of a program's threads with no privilege. */

enum wall_event_type {
	WALL_EVENT__FOUND,	/* a thread that was there before; @value is 1 if it could run */
	WALL_EVENT__FORK,	/* a new thread, made by the thread @value */
	WALL_EVENT__EXIT,
	WALL_EVENT__SWITCH_IN,
	WALL_EVENT__PREEMPTED,	/* switched out, and it could run on */
	WALL_EVENT__BLOCKED,	/* switched out to wait */
	WALL_EVENT__SAMPLE,	/* of cpu-clock in user space; @value is the period */
	WALL_EVENT__POLL,	/* a blocked thread is in a wait of @kind; see below for @value */
	WALL_EVENT__DELAY,	/* @value is all the thread's time on run queues, from schedstat */
	WALL_EVENT__THROTTLE,	/* the cgroup's throttled time grew by @value; of no thread */
	WALL_EVENT__LOST,	/* records of the last @value nanoseconds were lost; of no thread */
};

/* What a thread waits for, as far as that decides who may end the wait and whose time it is. */
enum wait_kind {
	WAIT__UNKNOWN,
	WAIT__HIDDEN,		/* /proc refused to say */
	WAIT__OTHER,		/* none of those below, such as a stop by a signal */
	WAIT__SLEEP,		/* nanosleep() and the like */
	WAIT__DISK,
	WAIT__FILE_LOCK,	/* or a System V semaphore: as a rule, another program's */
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
	WAIT__MAX,
};

static inline bool wait_kind__is_read(enum wait_kind kind)
{
	return kind == WAIT__OWN_PIPE || kind == WAIT__OUTSIDE || kind == WAIT__PEER;
}

/* The @value of a poll is a timeout from the start of the wait, not a time on the events' clock. */
#define WALL_EVENT__RELATIVE	0x1

/**
 * struct wall_event - One thing that happened.
 * @time: In nanoseconds of CLOCK_MONOTONIC.
 * @value: See enum wall_event_type. For a poll, when the wait times out, or 0 for never.
 * @cookie: For a poll: anything but 0, to be given back with the waits that it stands for.
 * @pid: The process.
 * @tid: The thread.
 * @cpu: For a switch or a sample, where; and for a thread that is found running, if known.
 * @type: An enum wall_event_type.
 * @kind: For a poll, an enum wait_kind.
 * @flags: WALL_EVENT__RELATIVE.
 */
struct wall_event {
	u64 time, value, cookie;
	int pid, tid;
	int cpu;
	u8 type, kind;
	u16 flags;
};

#endif /* __PERF_ANALYSIS_WALL_EVENT_H */
