/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PROMETHEUS_H
#define __PERF_ANALYSIS_PROMETHEUS_H

#include <stdbool.h>

struct hashmap;
struct topdown;

/* --prometheus: the result in Prometheus's text format, for node_exporter's textfile collector. */

/* The counters of each row, by its labels. A zeroed one is empty. */
struct prometheus {
	struct hashmap *totals;
};

/* Replace the file. @count: add the round to the counters. Returns 0, or -1 after an error. */
int prometheus__write(struct prometheus *state, const char *path, const struct topdown *topdown,
		      bool count);
void prometheus__exit(struct prometheus *state);

#endif /* __PERF_ANALYSIS_PROMETHEUS_H */
