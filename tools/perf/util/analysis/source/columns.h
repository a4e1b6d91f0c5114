/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_COLUMNS_H
#define __PERF_ANALYSIS_COLUMNS_H

#include <stdbool.h>

struct evlist;
struct stat_result;

/*
 * The flat layout has the columns of "-M TopdownLn --metric-only", and scripts rely on their order.
 * That is a side effect of how metricgroup.c groups events, so only metricgroup.c can tell it.
 */

/* A zeroed one is empty. */
struct column_order {
	struct column {
		char *name;
		const char *pmu;	/* empty unless the CPU is hybrid */
	} *items;
	int nr;
};

/*
 * Take the order from the metrics of @evlist, straight from metricgroup__parse_groups(). Each copy
 * of an evlist's metrics reverses those of an event; @copies is how many perf stat would make.
 */
void column_order__init(struct column_order *order, struct evlist *evlist, int copies);
void column_order__exit(struct column_order *order);

/* Make the nodes of the result's trees that @order names the result's columns. */
void column_order__apply(const struct column_order *order, struct stat_result *result);

#endif /* __PERF_ANALYSIS_COLUMNS_H */
