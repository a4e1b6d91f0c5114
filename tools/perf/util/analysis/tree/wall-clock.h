/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_WALL_CLOCK_H
#define __PERF_ANALYSIS_WALL_CLOCK_H

#include "analysis/core/wall-times.h"
#include "analysis/tree/topdown.h"

/*
 * The tree of elapsed time, over readings that have the events of wall-times.h. It is a struct
 * topdown with one tree, whose nodes are numbered as enum wall_time is. An outcome's @cycles is
 * what weighs its scope: here, its nanoseconds.
 *
 *   wall_running    wall_user, wall_kernel
 *   wall_runnable   wall_throttled
 *   wall_blocked    wall_sleep, wall_lock, wall_disk, wall_peer; the rest has no known cause
 */

/* That of a node, such as "wall_sleep". */
const char *wall_clock__name(enum wall_time node);

/* Add the tree to a result that is not prepared yet. NULL if the readings have no such times. */
struct topdown *wall_clock__new(struct stat_result *result);

static inline bool topdown_tree__is_wall_clock(const struct topdown_tree *tree)
{
	return topdown__metric(tree, 0)->origin == METRIC__WALL;
}

/* The steps of topdown__judge() for this tree: a scope's outcome, and findings on the first. */
void wall_clock__judge(const struct topdown_tree *tree, int scope);
void wall_clock__report(struct stat_result *result);

/* Did most of the blocked time go to waiting for work, which is no fault of a service? */
static inline bool wall_times__are_idle(const struct wall_times *times)
{
	return times->ns[WALL__IDLE] > wall_times__elapsed(times) / 4 &&
	       times->ns[WALL__IDLE] > times->ns[WALL__BLOCKED] / 2 &&
	       times->ns[WALL__IDLE] > times->ns[WALL__RUNNABLE];
}

/* Do they have the finding "perturbed", with which no gate may pass or fail? */
bool wall_times__are_perturbed(const struct wall_times *times);

/* Whom those that waited for a CPU mostly stood behind, if that time is worth a word. */
enum wall_queue { WALL_QUEUE__NONE, WALL_QUEUE__OWN, WALL_QUEUE__OTHERS };

enum wall_queue wall_times__queue(const struct wall_times *times);

/* What usually helps if this node is the bottleneck. @no_locks: the path is known to have none. */
const char *wall_clock__hint(const struct wall_times *times, enum wall_time node, bool no_locks);

#endif /* __PERF_ANALYSIS_WALL_CLOCK_H */
