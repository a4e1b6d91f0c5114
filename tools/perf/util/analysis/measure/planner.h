/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_MEASURE_PLANNER_H
#define __PERF_ANALYSIS_MEASURE_PLANNER_H

#include <linux/kernel.h>

#include "analysis/event/cpu-model.h"
#include "analysis/event/event-id.h"
#include "analysis/measure/plan.h"

struct strbuf;

/* The steps of plan.h, and the questions that it puts to the kernel. Only for this folder. */

/* Many Intel events can only use the first four counters, and small groups take turns evenly. */
#define PLAN__GROUP_SIZE	4
/* More than any core has counters for. */
#define PLAN__MAX_GROUP		64

/**
 * struct planned_event - An event of a plan.
 * @id: What it is.
 * @name: As a formula has it.
 * @pmu: The core PMU that it was planned for; empty unless the CPU is hybrid.
 * @level: The first top-down level that needs it; 0 if none does.
 * @alone: It is to be in no group.
 * @period: Its sample period, or 0 if it is counted.
 */
struct planned_event {
	struct event_id id;
	const char *name, *pmu;
	int level;
	bool alone;
	u64 period;
};

/* Events that are on the counters at the same time. With @alone, one that is in no group. */
struct event_group {
	const struct event_id *ids[PLAN__MAX_GROUP];
	int nr;
	bool alone;
};

/* For a group of a plan. */
static inline const struct planned_event *group__event(const struct event_group *group, int at)
{
	return container_of(group->ids[at], struct planned_event, id);
}

/* Slots and the perf_metrics: they take no general counter, and the first has to lead the rest. */
static inline bool event_id__is_of_slots(const struct event_id *id)
{
	return id->kind == EVENT__SLOTS || event_id__is_perf_metric(id);
}

/* Add an event unless it is there. False if it cannot be had. */
bool plan__want(struct plan *plan, const char *pmu, const char *name, int level, bool alone);

/* Add those of a request, with their periods. Returns true if that has a tree on this PMU. */
bool plan__want_request(struct plan *plan, const char *pmu, const struct request *request);

/* How many general counters @pmu has, or 0 if that is unknown; and how many some events take. */
int plan__nr_general(const struct plan *plan, const char *pmu);
bool plan__is_general(const struct plan *plan, const struct event_id *id);
int plan__general_needed(const struct plan *plan, const struct event_group *group);

/* Can these be one group, by the model's constraints and, with @ask, by the kernel's word? */
bool plan__fits(const struct plan *plan, const struct event_group *group, bool ask);

/* Is an event's encoding all there is to it? Otherwise only perf's parser can find it, by name. */
bool plan__is_encoded(const struct plan *plan, const struct event_id *id);

/* The caller frees these: a name that event_id__parse() takes back, or NULL; and what -e takes. */
char *plan__label(const struct plan *plan, const struct planned_event *event);
char *plan__text(const struct plan *plan, const struct planned_event *event);

/* Append a group to an argument of -e. */
void plan__write(const struct plan *plan, const struct event_group *group, struct strbuf *text);

/* The PMU of a core event, or NULL. */
struct perf_pmu *probe__pmu(const struct event_id *id);

/* Can the event be had on the plan's target? */
bool probe__usable(const struct plan *plan, const struct planned_event *event);

/* Can these be on the counters together? One that does not even open alone has no say. */
bool probe__fits(const struct event_group *group, const struct target *target);

/*
 * Does this group get on the counters? The kernel takes one that would fit if no counter were in
 * use, so it is run on perf itself for an instant. True as well if there is no telling.
 */
bool probe__runs(const struct event_group *group);

#endif /* __PERF_ANALYSIS_MEASURE_PLANNER_H */
