/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SHADOW_H
#define __PERF_ANALYSIS_SHADOW_H

#include <stdbool.h>

#include "util/stat.h"

struct metric;
struct metric_value;
struct metrics;

/* Shadow metrics: the ratios printed beside the events that the user asked for. */

/* Add them, but none that a metric already in the set shows. */
void metrics__add_shadows(struct metrics *m);

/**
 * struct metric_text - A metric's value, as it is printed.
 * @value: In @unit; NaN if there is nothing to print.
 * @decimals: How many to print.
 * @unit: Such as "M/sec" or "of all branches".
 * @format: For printf(), with the percent sign if it has one.
 * @color: How alarming it is.
 */
struct metric_text {
	double value;
	int decimals;
	const char *unit, *format;
	enum metric_threshold_classify color;
};

/* It takes a table's metric too, which gets more digits if it is @for_reader. */
struct metric_text metric__text(const struct metric *metric, const struct metric_value *value,
				bool for_reader);

/* Is it only the event's count over time? */
bool shadow__is_rate(const struct metric *metric);

#endif /* __PERF_ANALYSIS_SHADOW_H */
