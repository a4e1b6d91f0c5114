/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SHADOW_H
#define __PERF_ANALYSIS_SHADOW_H

#include <stdbool.h>

#include "analysis/core/shadow-table.h"

struct metric;
struct metric_value;
struct metrics;

/* Add the shadow metrics of the typed events, but none that a metric already in the set shows. */
void metrics__add_shadows(struct metrics *m);

/* It takes a table's metric too, which gets more digits if it is @for_reader. */
struct metric_text metric__text(const struct metric *metric, const struct metric_value *value,
				bool for_reader);

/* Is it only the event's count over time? */
bool shadow__is_rate(const struct metric *metric);

#endif /* __PERF_ANALYSIS_SHADOW_H */
