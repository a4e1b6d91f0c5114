/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PROMETHEUS_H
#define __PERF_ANALYSIS_PROMETHEUS_H

#include <stdbool.h>

#include "analysis/core/wall-times.h"

struct hashmap;
struct view;

/* --prometheus: the result in Prometheus's text format, for node_exporter's textfile collector. */

/* The counters of each row, by its labels, and those of the wall clock. A zeroed one is empty. */
struct prometheus {
	struct hashmap *totals;
	struct wall_times times;
};

/* Replace the file. @count: add the round to the counters. Returns 0, or -1 after an error. */
int prometheus__write(struct prometheus *state, const char *path, const struct view *view,
		      bool count);
void prometheus__exit(struct prometheus *state);

#endif /* __PERF_ANALYSIS_PROMETHEUS_H */
