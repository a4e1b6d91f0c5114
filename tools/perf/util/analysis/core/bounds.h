/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_BOUNDS_H
#define __PERF_ANALYSIS_BOUNDS_H

#include "analysis/core/findings.h"

struct readings;

/* Wider than any pipeline, for a core we know nothing of. */
#define MAX_WIDTH		16
/* An occupancy event adds a queue's length each cycle; the longest is a reorder buffer. */
#define MAX_PER_CYCLE		1024

/* An event's count is at most @factor times that of @event, which is -1 if nothing bounds it. */
struct bound {
	int event;
	double factor;
	enum check check;
};

enum { BY_CYCLES, BY_WHOLE, BY_LADDER, NR_BOUNDS };

/**
 * struct limits - What one event is checked against.
 * @per_cycle: The most it can add in a cycle; 0 for an event that is not checked.
 * @width: Of its core's pipeline.
 * @bounds: The other counts that bound it.
 * @clock: The clock event to use when enabled times are unknown, or -1.
 * @related: Or -1. For retiring, the other three perf_metrics and slots; for instructions,
 *           retiring; for slots and one_thread_active, what they are a part of with SMT.
 */
struct limits {
	double per_cycle, width;
	struct bound bounds[NR_BOUNDS];
	int clock;
	int related[4];
};

/* The limits of each event, in an array that the caller frees. */
struct limits *limits__new(const struct readings *r);

#endif /* __PERF_ANALYSIS_BOUNDS_H */
