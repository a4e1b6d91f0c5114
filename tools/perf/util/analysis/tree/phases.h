/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PHASES_H
#define __PERF_ANALYSIS_PHASES_H

struct topdown;

/*
 * A summary hides a phase whose bottleneck is another than the rest's. This remembers when each
 * node of level 1 clearly led, in memory that does not grow with the length of the run.
 */

/* A zeroed one is empty. */
struct phases {
	struct tree_phases *trees;
	int nr_trees;
};

/* Add scopes @first to @end - 1 of judged trees, as what happened between two times in seconds. */
void phases__add(struct phases *phases, const struct topdown *topdown, int first, int end,
		 double from, double to);

/* Add the finding "phases" to the result of @topdown, if there were several. */
void phases__report(const struct phases *phases, struct topdown *topdown);

/* It is empty again afterwards. */
void phases__exit(struct phases *phases);

#endif /* __PERF_ANALYSIS_PHASES_H */
