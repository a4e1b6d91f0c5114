/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PLAN_H
#define __PERF_ANALYSIS_PLAN_H

#include "analysis/event/cpu-model.h"
#include "analysis/event/event-id.h"

struct request;
struct strbuf;
struct wanted;

/*
 * The one planner: from a request for metrics to the argument of -e, in groups that the kernel
 * takes. It has encodings, not names, so any perf takes it too.
 */

/* Many Intel events can only use the first four counters, and small groups take turns evenly. */
#define PLAN__GROUP_SIZE 4

/**
 * struct plan - What to measure on.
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
 * @period: For sampling: the cycles between two samples of cycles.
 * @usable: Optional: can this event be opened? Those that cannot are left out.
 * @fits: Optional: does the kernel take these as one group?
 * @data: For @usable and @fits.
 * @measurable: Set by planning: some node of the tree has all its events.
 * @uses_general: Set by planning: the tree does without the perf_metrics of its CPU.
 */
struct plan {
	const struct cpu_model *model;
	const char *pmu_filter;
	bool smt, core_wide, own_thread, general, watchdog, system_wide, kernel;
	int kernel_share_at;
	u64 period;
	bool (*usable)(const char *event, const struct event_id *id, const void *data);
	bool (*fits)(const struct event_id *const *ids, int nr, const void *data);
	const void *data;
	bool measurable, uses_general;
};

/* For counting. NULL if a tree is asked for and the model has none. The caller frees it. */
char *plan__events(struct plan *plan, const struct request *request);

/* The same for sampling levels 1 to @level, with a period for each event. */
char *plan__sampled_events(struct plan *plan, int level);

/* What those two share: plan each PMU, and have @write put its events in groups. */
char *plan__write(struct plan *plan, const struct request *request,
		  void (*write)(struct strbuf *events, struct wanted *list));

/* Can these be one group, by the model's constraints and, with @ask, by the kernel's word? */
bool plan__fits(const struct plan *plan, const struct event_id *const *ids, int nr, bool ask);

#endif /* __PERF_ANALYSIS_PLAN_H */
