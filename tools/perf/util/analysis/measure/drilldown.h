/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_DRILLDOWN_H
#define __PERF_ANALYSIS_DRILLDOWN_H

#include "analysis/tree/topdown.h"

/*
 * --drilldown: the tree has all its levels, and each step counts the events of one node's
 * children, starting with level 1 and going on with the bottleneck so far.
 */

/* A share of the slots that moves by more than this between windows is another workload's. */
#define DRILLDOWN__MAX_DRIFT 0.05

/**
 * struct drilldown - The way down. A zeroed one is at its start.
 * @path: The nodes whose children have been counted.
 * @depth: How many.
 */
struct drilldown {
	char path[TOPDOWN__MAX_LEVEL][64];
	int depth;
};

/* The events that @step needs, by index; step 0 is level 1. The caller frees the array. */
bool *drilldown__events(const struct drilldown *drill, const struct topdown *topdown, int step);

/* Mark the nodes that are off the path as skipped. */
void drilldown__prune(const struct drilldown *drill, struct topdown *topdown);

/* Add the bottleneck of a judged tree to the path. False if there is nowhere further to go. */
bool drilldown__advance(struct drilldown *drill, const struct topdown *topdown);

#endif /* __PERF_ANALYSIS_DRILLDOWN_H */
