/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TOPDOWN_ADDITIONS_H
#define __PERF_TOPDOWN_ADDITIONS_H

#include <stddef.h>

#include "pmu-events.h"
#include "topdown-tables.h"

/* For writing a struct topdown_addition. Each macro but METRICS() gives fields of one metric. */

#define METRICS(...)		((const struct pmu_metric []){ __VA_ARGS__, {} })

#define ROOT(name)		.metric_name = name, .metric_group = "TopdownL1"
#define CHILD(name, level, parent) \
	.metric_name = name, .metric_group = "TopdownL" #level ";" parent "_group"

/* Its formula gives a fraction. */
#define PERCENT			.unit = "100%"

/* The event to sample for a node, in the words of Intel's tables. */
#define SAMPLE(event)		.long_desc = "Sample with: " event

extern const struct topdown_addition topdown_arm[];
extern const struct topdown_addition topdown_intel[];

#endif /* __PERF_TOPDOWN_ADDITIONS_H */
