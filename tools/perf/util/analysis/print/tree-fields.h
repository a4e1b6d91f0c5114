/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_TREE_FIELDS_H
#define __PERF_ANALYSIS_TREE_FIELDS_H

#include <stdbool.h>

struct printer;
struct topdown_row;

/* The fields that a tree has in both CSV and JSON. */

void print_row_fields(const struct printer *p, const struct topdown_row *row);

/* Those of the metric with this index; @node is its place in the row's tree, or -1. */
void print_metric_fields(const struct printer *p, const struct topdown_row *row, int metric,
			 int node);

/* Is what has this PMU and cgroup of the row's tree? */
bool row__covers(const struct topdown_row *row, const char *pmu, const char *cgroup);

/* Is it a metric of -M that is to be shown with the row? */
bool row__has_metric(const struct topdown_row *row, int metric);

#endif /* __PERF_ANALYSIS_TREE_FIELDS_H */
