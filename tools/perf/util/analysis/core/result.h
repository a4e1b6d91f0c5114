/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_RESULT_H
#define __PERF_ANALYSIS_RESULT_H

#include "analysis/core/metrics.h"

/* The indices of some metrics. */
struct metric_list {
	int nr, *metrics;
};

/**
 * struct stat_result - Everything that is known about one run or interval.
 * @readings: The counts.
 * @findings: What speaks against them.
 * @metrics: What follows from them.
 * @beside: By event, the metrics that are printed beside it.
 * @limits: By event, what it is checked against; or NULL.
 * @columns: Metrics that are beside no event, and that --metric-only prints, in that order.
 * @of_passes: The counts were merged from several passes, so its evsels have none.
 *
 * Add events to @readings and metrics to @metrics, then stat_result__prepare(). After that,
 * each stat_result__evaluate() turns the current counts into a complete result, and printing
 * computes nothing.
 */
struct stat_result {
	struct readings readings;
	struct findings findings;
	struct metrics metrics;
	struct metric_list *beside, columns;
	struct limits *limits;
	bool of_passes;
};

struct stat_result *stat_result__new(void);
void stat_result__delete(struct stat_result *result);

/* @checked: apply the trust checks. They are for counts, not for sums of sample periods. */
void stat_result__prepare(struct stat_result *result, bool checked);
void stat_result__evaluate(struct stat_result *result);

static inline const struct metric_list *stat_result__beside(const struct stat_result *result,
							    int event)
{
	return &result->beside[event];
}

#endif /* __PERF_ANALYSIS_RESULT_H */
