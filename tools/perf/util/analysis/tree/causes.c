// SPDX-License-Identifier: GPL-2.0
/* The tma_bottleneck_* metrics: causes that cut across the tree, and add up to 100 %. */
#include <math.h>

#include "analysis/tree/topdown.h"

/* What has no value goes last. */
static double cost(const struct topdown_tree *tree, int metric, int scope)
{
	return fmax(metrics__value(tree->binder.m, metric, scope)->value, -INFINITY);
}

void topdown_tree__rank_causes(const struct topdown_tree *tree, int scope, int *order)
{
	for (int i = 0; i < tree->nr_causes; i++) {
		int at = i;

		for (; at && cost(tree, order[at - 1], scope) < cost(tree, tree->causes[i], scope);
		     at--)
			order[at] = order[at - 1];
		order[at] = tree->causes[i];
	}
}
