/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_WALL_TIMES_H
#define __PERF_ANALYSIS_WALL_TIMES_H

#include <stdbool.h>

struct readings;

/*
 * Elapsed time, divided. The times are events of the readings like any other, so they are summed,
 * averaged, saved and compared as counts are.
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
	WALL__QUEUED,		/* the part of runnable that was behind its own threads */
	WALL__IDLE,		/* the part of blocked in which a service waited for work */
	WALL__HIDDEN,		/* the part of blocked whose cause this user may not see */
	WALL__STOLEN,		/* the part of running that the hypervisor took */
	WALL__LOST,		/* the time of which records were lost */
	WALL__POLLED,		/* the time that was divided with /proc alone */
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
