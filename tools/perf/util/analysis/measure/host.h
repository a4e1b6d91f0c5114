/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_HOST_H
#define __PERF_ANALYSIS_HOST_H

#include "analysis/core/readings.h"
#include "analysis/measure/plan.h"

struct evlist;
struct target;
struct topdown;

/* Top-down on this machine: which events it has, and which this user may open. */

/* Plan for @target on the machine that @host describes. Both have to outlast the plan. */
struct plan host__plan(const struct readings *host, const struct target *target);

/*
 * Make the plan, and add its events; or say why that cannot be, and return -1. The kernel is only
 * asked about single events once it has refused one of the plan's groups.
 */
int host__add_events(struct evlist *evlist, struct plan *plan, const struct request *request);

/* Add task-clock, as -e would. 0 or -ENOMEM. */
int host__add_task_clock(struct evlist *evlist);

/*
 * A new list of the event to sample for the bottleneck of @topdown, which may be NULL. @node is
 * the name of the node whose event that is; or NULL, and the list is empty.
 */
struct evlist *host__sampled_event(const struct topdown *topdown, bool precise, const char **node);

#endif /* __PERF_ANALYSIS_HOST_H */
