/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_MEASURE_PLAN_H
#define __PERF_ANALYSIS_MEASURE_PLAN_H

#include <stdbool.h>
#include <linux/types.h>

struct cpu_model;
struct request;
struct target;

/* The one planner: from a request for metrics to events, in groups that the kernel takes. */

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
 * @target: Optional: it is this machine, so leave out what cannot be opened on this target.
 * @counters: If not 0: a group with more general counters than this was tried, and did not run.
 * @refused: The kernel has refused a plan, so ask it about each event and each group.
 * @events: Each once, those of one PMU together and those of upper levels first.
 * @nr_events: How many.
 * @groups: Of those, in the order in which they are to be opened.
 * @nr_groups: How many.
 * @measurable: Some node of the tree has all its events.
 * @uses_general: The tree does without the perf_metrics of its CPU.
 */
struct plan {
	const struct cpu_model *model;
	const char *pmu_filter;
	bool smt, core_wide, own_thread, general, watchdog, system_wide, kernel;
	int kernel_share_at;
	u64 period;
	const struct target *target;
	int counters;
	bool refused;
	struct planned_event **events;
	int nr_events;
	struct event_group *groups;
	int nr_groups;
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

#endif /* __PERF_ANALYSIS_MEASURE_PLAN_H */
