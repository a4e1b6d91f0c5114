/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_COUNTERS_H
#define __PERF_ANALYSIS_COUNTERS_H

#include <stdbool.h>

struct cpu_model;
struct event_id;

/* Which events can be counted at once, by the constraints of the kernel's drivers. */

/**
 * struct counters - Those of one thread of a core.
 * @model: The CPU.
 * @smt: Its cores run two threads.
 * @watchdog: The NMI watchdog has a counter.
 */
struct counters {
	const struct cpu_model *model;
	bool smt, watchdog;
};

/* How many general counters there are for perf on @pmu; 0 if that is unknown. */
int counters__general(const struct counters *counters, const char *pmu);

/* Does the event have a fixed counter, or need none, leaving the general ones free? */
bool counters__is_free(const struct counters *counters, const struct event_id *id);

/* Can these core events of one PMU be on the counters together? True if there is no telling. */
bool counters__fit(const struct counters *counters, const struct event_id *const *ids, int nr);

#endif /* __PERF_ANALYSIS_COUNTERS_H */
