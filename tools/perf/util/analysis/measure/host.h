/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_HOST_H
#define __PERF_ANALYSIS_HOST_H

#include "analysis/core/readings.h"
#include "analysis/measure/plan.h"

struct evlist;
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

/* 0 if the event, as -e takes it, can be opened on @target; else an errno. */
int probe__event(const char *event, const struct target *target);

/* The same for cycles, with nothing to parse. */
int probe__cycles(const struct target *target);

/* Can these core events be opened by their encodings, as one group and with this precise_ip? */
bool probe__group(const struct event_id *const *ids, int nr, int precise,
		  const struct target *target);

/* May this user count in the kernel's code? */
bool probe__kernel(void);

/* parse_event(), for events that the user did not type and so needs no warning about. */
int evlist__parse_quietly(struct evlist *evlist, const char *events);

#endif /* __PERF_ANALYSIS_HOST_H */
