// SPDX-License-Identifier: GPL-2.0
/* The deepest level as columns, in the layout that --metric-only has. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/print/print.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "util/format.h"

#define FLAT_WIDTH 20	/* METRIC_ONLY_LEN */

/* With @scope -1, its title. */
static void print_column(const struct printer *p, const struct metrics *m, int metric, int scope,
			 bool first)
{
	double value = scope < 0 ? NAN : metrics__value(m, metric, scope)->value;
	const char *title = m->items[metric].title;
	char number[FORMAT_FIXED_LEN] = "";

	if (!isnan(value))
		format__fixed(number, value, m->items[metric].percent ? 1 : 2);
	if (p->format == PRINT__JSON) {
		fprintf(p->out, "%s\"%s\" : \"%s\"", first ? "" : ", ", title,
			*number ? number : "none");
	} else if (p->format == PRINT__CSV) {
		fputs(scope < 0 ? title : number, p->out);
		fputs(p->sep, p->out);
	} else {
		fprintf(p->out, " %*s", max_t(int, FLAT_WIDTH, strlen(title)),
			scope < 0 ? title : number);
	}
}

/* The level that was asked for, unless the CPU's trees end above it. */
static int deepest_level(const struct topdown *topdown)
{
	int level = 1;

	for (int t = 0; t < topdown->nr_trees; t++) {
		for (int node = 0; node < topdown->trees[t].nr_nodes; node++)
			level = max(level, topdown__metric(&topdown->trees[t], node)->level);
	}
	return level;
}

static void print_row(const struct printer *p, const struct topdown *topdown, int scope,
		      const char *cgroup)
{
	const struct metrics *m = &topdown->result->metrics;
	bool rest = scope == m->r->nr_scopes && *cgroup;
	bool first = printer__prefix(p, m->r, scope, rest ? m->r->scopes[scope].name : cgroup);
	int level = deepest_level(topdown);

	for (const struct topdown_tree *tree = topdown->trees;
	     tree < topdown->trees + topdown->nr_trees; tree++) {
		for (int node = 0; !strcmp(tree->binder.cgroup, cgroup) && node < tree->nr_nodes;
		     node++) {
			if (topdown__metric(tree, node)->level != level ||
			    tree->nodes[node].skipped)
				continue;
			print_column(p, m, tree->nodes[node].metric, scope, first);
			first = false;
		}
	}
	/* In text, those of -M stand beside their counts. */
	for (int i = 0; i < m->nr; i++) {
		if (p->format == PRINT__TEXT && !m->items[i].lead)
			continue;
		if (m->items[i].origin == METRIC__TABLE && !m->items[i].hidden &&
		    !strcmp(m->items[i].cgroup, cgroup))
			print_column(p, m, i, scope, false);
	}
	fputs(p->format == PRINT__JSON ? "}\n" : "\n", p->out);
}

void print_flat(struct printer *p, const struct view *view)
{
	const struct topdown *topdown = view->topdown;
	const struct readings *r = &view->result->readings;
	bool *printed = must_alloc((r->nr_scopes + 1UL) * topdown->nr_trees, sizeof(*printed));

	if (!p->rows++ && p->format != PRINT__JSON)
		print_row(p, topdown, -1, topdown->trees->binder.cgroup);
	/* The trees of a hybrid CPU share a line. */
	topdown__for_each_row(topdown) {
		const char *cgroup = row->tree->binder.cgroup;
		size_t first = 0;

		while (strcmp(topdown->trees[first].binder.cgroup, cgroup))
			first++;
		if (!printed[first * (r->nr_scopes + 1) + row->scope])
			print_row(p, topdown, row->scope, cgroup);
		printed[first * (r->nr_scopes + 1) + row->scope] = true;
	}
	free(printed);
	if (p->format == PRINT__TEXT && !readings__is_interval(r))
		fputc('\n', p->out);
	printer__findings(p, view);
}
