/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_WALL_TIMES_H
#define __PERF_ANALYSIS_WALL_TIMES_H

#include <stdbool.h>

struct readings;

/*
 * Elapsed time, divided. The times are events of the readings like any other, so they are summed,
 * averaged, saved and compared as counts are. Recordings store their order, so new ones go last.
 */

enum wall_time {
	/* The nodes of the tree. Running, runnable and blocked add up to the elapsed time. */
	WALL__RUNNING,
	WALL__USER,
	WALL__KERNEL,
	WALL__RUNNABLE,
	WALL__THROTTLED,
	WALL__BLOCKED,
	WALL__SLEEP,
	WALL__LOCK,
	WALL__DISK,
	WALL__PEER,
	WALL__NR_NODES,

	/* What the findings rest on. */
	WALL__ON_CPU = WALL__NR_NODES,	/* the sum over the threads, not a share */
	WALL__ON_MUTEX,		/* likewise: waiting for a mutex that another of them holds */
	WALL__QUEUED,		/* the part of runnable behind its own threads, by estimate */
	WALL__IDLE,		/* the part of blocked in which a service waited for work */
	WALL__HIDDEN,		/* the part of blocked whose cause this user may not see */
	WALL__STOLEN,		/* the part of running that the hypervisor took */
	WALL__LOST,		/* the time of which records were lost */
	WALL__POLLED,		/* the time that was divided with /proc alone */
	WALL__SATURATED,	/* the part of running that kept its own threads from a CPU */
	WALL__ON_GIL,		/* as WALL__ON_MUTEX, for an interpreter's lock */
	WALL__BUSY,		/* the time that was shared out, for want of an exit */
	WALL__GUESSED,		/* the time that rests on a guess at a waker */
	WALL__THINNED,		/* the time that was divided with a part of the events */
	WALL__OVERHEAD,		/* the CPU time that recording cost the program */
	WALL__SERIAL,		/* the time in which few of its threads ran */
	WALL__SERIAL_START,	/* the longest stretch of that, from the start of the run */
	WALL__SERIAL_END,
	WALL__SERIAL_ON_CPU,	/* WALL__SERIAL, times the threads that ran */
	WALL__SERIAL_THREADS,	/* WALL__SERIAL, times the threads that might have */
	WALL__MAX,
};

/* In nanoseconds; NaN if unknown. */
struct wall_times {
	double ns[WALL__MAX];
};

/* The label of its event, such as "wall_running_time". */
const char *wall_time__label(enum wall_time time);
bool label__is_wall_time(const char *label);

/* Add an event for each time. Call it before readings__alloc(). */
void readings__add_wall_times(struct readings *r);

/* The event of a time, or -1. */
int readings__wall_event(const struct readings *r, enum wall_time time);

void readings__set_wall_times(struct readings *r, int scope, const struct wall_times *times);
void readings__get_wall_times(const struct readings *r, int scope, struct wall_times *times);

static inline double wall_times__elapsed(const struct wall_times *times)
{
	return times->ns[WALL__RUNNING] + times->ns[WALL__RUNNABLE] + times->ns[WALL__BLOCKED];
}

#endif /* __PERF_ANALYSIS_WALL_TIMES_H */
