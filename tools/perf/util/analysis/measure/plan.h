/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PLAN_H
#define __PERF_ANALYSIS_PLAN_H

#include "analysis/event/counters.h"
#include "analysis/event/cpu-model.h"
#include "analysis/measure/planned-event.h"

struct request;

/* The one planner: from a request for metrics to events, in groups that the kernel takes. */

/* Many Intel events can only use the first four counters, and small groups take turns evenly. */
#define PLAN__GROUP_SIZE 4

/**
 * struct plan - What to measure on, up to @refused; and then what to measure.
 * @model: The CPU.
 * @pmu_filter: Optional: only this PMU of a hybrid CPU.
 * @smt: Its cores run two threads.
 * @core_wide: Use the formulas for whole cores.
 * @own_thread: Use no event that counts for the other thread.
 * @general: Use no perf_metrics.
 * @watchdog: The NMI watchdog has a counter.
 * @system_wide: Uncore events can be counted.
 * @kernel: The kernel's code is counted too, which the msr PMU insists on.
 * @kernel_share_at: Also count the kernel's cycles if they fit beside levels 1 to this; or 0.
 * @period: To sample: the cycles between two samples of cycles. 0 to count.
 * @usable: Optional: can this event be had? Those that cannot are left out.
 * @fits: Optional: does the kernel take these as one group?
 * @data: For @usable and @fits.
 * @counters: If not 0: a group with more general counters than this was tried, and did not run.
 * @refused: The kernel has refused a plan, so ask it about each event and each group.
 * @events: In the order in which they are to be opened.
 * @nr_events: How many.
 * @measurable: Some node of the tree has all its events.
 * @uses_general: The tree does without the perf_metrics of its CPU.
 */
struct plan {
	const struct cpu_model *model;
	const char *pmu_filter;
	bool smt, core_wide, own_thread, general, watchdog, system_wide, kernel;
	int kernel_share_at;
	u64 period;
	bool (*usable)(const struct plan *plan, const struct planned_event *event);
	bool (*fits)(const struct event_id *const *ids, int nr, const void *data);
	const void *data;
	int counters;
	bool refused;
	struct planned_event *events;
	int nr_events;
	bool measurable, uses_general;
};

/* Plan anew. False if a tree is asked for and the CPU has none. */
bool plan__make(struct plan *plan, const struct request *request);

/* Free the events. */
void plan__exit(struct plan *plan);

/*
 * A plan as the argument of -e, or NULL if there is none. It has encodings, not names, so any perf
 * takes it. The caller frees it.
 */
char *plan__events(struct plan *plan, const struct request *request);

/* Add a copy of @event: to a new group with @leads, else to the last. */
struct planned_event *plan__add(struct plan *plan, const struct planned_event *event, bool leads);

struct counters plan__counters(const struct plan *plan);

/* How many general counters these events take. */
int plan__general_needed(const struct plan *plan, const struct event_id *const *ids, int nr);

/* Can these be one group, by the model's constraints and, with @ask, by the kernel's word? */
bool plan__fits(const struct plan *plan, const struct event_id *const *ids, int nr, bool ask);

#endif /* __PERF_ANALYSIS_PLAN_H */
