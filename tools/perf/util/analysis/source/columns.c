// SPDX-License-Identifier: GPL-2.0
#include "analysis/source/columns.h"

#include <stdlib.h>
#include <string.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/metricgroup.h"
#include "util/pmu.h"

static void add_column(struct column_order *order, const struct metric_expr *mexp,
		       const struct evsel *evsel)
{
	bool hybrid = evsel->pmu && strstarts(evsel->pmu->name, "cpu_");

	*array__add(order->items, order->nr) =
		(struct column){ must_strdup(mexp->metric_name), hybrid ? evsel->pmu->name : "" };
}

void column_order__init(struct column_order *order, struct evlist *evlist, int copies)
{
	struct metric_expr *mexp;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		struct metric_event *me = metricgroup__lookup(evlist__metric_events(evlist), evsel,
							      /*create=*/false);

		if (me && copies % 2) {
			list_for_each_entry_reverse(mexp, &me->head, nd)
				add_column(order, mexp, evsel);
		} else if (me) {
			list_for_each_entry(mexp, &me->head, nd)
				add_column(order, mexp, evsel);
		}
	}
}

void column_order__exit(struct column_order *order)
{
	for (int i = 0; i < order->nr; i++)
		free(order->items[i].name);
	free(order->items);
	*order = (struct column_order){};
}

void column_order__apply(const struct column_order *order, struct stat_result *result)
{
	const struct metrics *m = &result->metrics;
	bool *taken = must_alloc(m->nr, sizeof(*taken));

	for (int at = 0; at < order->nr; at++) {
		const struct column *column = &order->items[at];
		const char *cgroup = NULL;

		/* One node for each cgroup. */
		for (int i = 0; i < m->nr; i++) {
			const struct metric *node = &m->items[i];

			if (node->origin != METRIC__TREE || taken[i] ||
			    strcmp(node->name, column->name) ||
			    (*column->pmu && strcmp(node->pmu, column->pmu)) ||
			    (cgroup && !strcmp(node->cgroup, cgroup)))
				continue;
			*array__add(result->columns.metrics, result->columns.nr) = i;
			taken[i] = true;
			cgroup = node->cgroup;
		}
	}
	free(taken);
}
