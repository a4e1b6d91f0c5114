// SPDX-License-Identifier: GPL-2.0
/* The tma_bottleneck_* metrics: causes that cut across the tree, and add up to 100 %. */
#include <math.h>
#include <stdlib.h>

#include "analysis/base/alloc.h"
#include "analysis/tree/topdown.h"
#include "pmu-events/pmu-events.h"
#include "pmu-events/topdown-tables.h"

bool topdown_tree__add_causes(struct topdown_tree *tree)
{
	struct table_binder *b = &tree->binder;

	for (const struct topdown_cause *cause = topdown_causes; cause->name; cause++) {
		char *name = must_printf("tma_bottleneck_%s", cause->name);
		struct pmu_metric entry;

		if (cpu_model__find_metric(&b->m->r->model, b->pmu, name, &entry)) {
			struct metric metric = {
				.origin = METRIC__CAUSE,
				.event = -1,
				.key = cause,
				.domain = "slots",
			};

			entry.metric_threshold = NULL;
			*array__add(tree->causes, tree->nr_causes) =
				table_binder__add(b, &entry, metric);
		}
		free(name);
	}
	return tree->nr_causes;
}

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
