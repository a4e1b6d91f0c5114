/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_STACKS_H
#define __PERF_ANALYSIS_STACKS_H

#include <linux/types.h>

#include "analysis/base/index.h"

/* Stacks folded by the names of their frames, as flame graphs and lists of callers show them. */

/**
 * struct call_node - A function, as called by way of its parents.
 * @symbol: What the caller knows the function by.
 * @parent: The index of its caller. Frame 0 is the root.
 * @child: The first frame that it calls, or 0.
 * @sibling: The next one that its caller calls, or 0.
 * @scope: The function's row, or -1 if no sample fell in it.
 * @name: Its name.
 * @size: Of the samples in it and under it, in their measure.
 */
struct call_node {
	const void *symbol;
	int parent, child, sibling, scope;
	char *name;
	double size;
};

/* A zeroed one is empty. */
struct call_tree {
	struct call_node *frames;
	int nr;
	struct index index;
};

/* Add @size to the frame that @parent calls, or with -1 to the root. Returns that frame. */
int call_tree__enter(struct call_tree *stacks, int parent, const void *symbol, const char *name,
		     double size);
/* Those that have a size, the largest first. The caller frees the array. */
const struct call_node **call_tree__children(const struct call_tree *stacks,
					     const struct call_node *node, int *nr);
void call_tree__exit(struct call_tree *stacks);

#endif /* __PERF_ANALYSIS_STACKS_H */
