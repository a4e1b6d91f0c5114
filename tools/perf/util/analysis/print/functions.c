// SPDX-License-Identifier: GPL-2.0
/*
 * 'perf report --topdown' in text: a row for each function, or whatever the samples are sorted by.
 */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/print/print.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "color.h"
#include "util/format.h"

#define SHARE_WIDTH	12
#define NODE_WIDTH	18

static void print_header(const struct printer *p, const struct topdown_tree *tree)
{
	const struct readings *r = tree->binder.m->r;

	for (int node = 0; *tree->binder.pmu && node < tree->nr_nodes; node++) {
		if (tree->nodes[node].parent < 0 && topdown__lacks(tree, node))
			fprintf(p->out, "# %s lacks %s, so it has no %s\n", tree->binder.pmu,
				topdown__lacks(tree, node), topdown__metric(tree, node)->name);
	}
	fputs("#\n# cycles", p->out);
	for (int node = 0; node < tree->nr_nodes; node++) {
		if (tree->nodes[node].parent < 0)
			fprintf(p->out, " %*s", SHARE_WIDTH - 1,
				node_name__title(topdown__metric(tree, node)->name));
	}
	fprintf(p->out, "   IPC  %-*s %s\n", NODE_WIDTH, "bottleneck",
		scope_kind__name(r->scopes[r->nr_scopes > 1].kind));
}

static void print_share(const struct printer *p, const struct topdown_row *row, int node)
{
	const struct metric_value *value = topdown__value(row->tree, node, row->scope);
	double noise =
		metrics__noise(row->tree->binder.m, row->tree->nodes[node].metric, row->scope);
	char share[FORMAT_FIXED_LEN], error[FORMAT_FIXED_LEN] = "";

	if (isnan(value->value)) {
		fprintf(p->out, " %*s", SHARE_WIDTH - 1,
			value->verdict == VERDICT__INVALID ? "withheld" : "-");
		return;
	}
	format__fixed(share, value->value, 1);
	if (!isnan(noise))
		format__fixed(error, fmin(noise, 99), noise < 9.95);
	color_fprintf(p->out, row__color(row, node), " %5s%c%s%-3s", share,
		      value->verdict == VERDICT__SUSPECT ? '?' : ' ', *error ? "+-" : "  ", error);
}

/* Level 2 goes on a line of its own, for the nodes of level 1 that matter. */
static void print_level2(const struct printer *p, const struct topdown_row *row)
{
	int printed = 0;

	for (int node = 0; node < row->tree->nr_nodes; node++) {
		const struct metric *metric = topdown__metric(row->tree, node);

		if (metric->level < 2 ||
		    (!p->all && !topdown__is_shown(row->tree, node, row->scope)))
			continue;
		fprintf(p->out, "%*s %s", printed++ ? 0 : 9, "", node_name__bare(metric->name));
		print_share(p, row, node);
	}
	if (printed)
		fputc('\n', p->out);
}

const char *row__bottleneck(const struct topdown_row *row)
{
	const struct topdown_outcome *outcome = row__outcome(row);

	if (outcome->bottleneck < 0)
		return outcome->undecided ? "unknown" : "none";
	return node_name__bare(topdown__metric(row->tree, outcome->bottleneck)->name);
}

static void print_row(const struct printer *p, const struct topdown *topdown,
		      const struct topdown_row *row)
{
	const struct topdown_outcome *outcome = row__outcome(row);
	double ipc = outcome->instructions / outcome->cycles;
	double cycles = topdown__cycles_percent(topdown, row);

	fprintf(p->out, isfinite(cycles) ? " %6.2f%%" : "       -", cycles);
	for (int node = 0; node < row->tree->nr_nodes; node++) {
		if (row->tree->nodes[node].parent < 0)
			print_share(p, row, node);
	}
	fprintf(p->out, isfinite(ipc) ? " %5.2f" : "     -", ipc);
	fprintf(p->out, "  %-*s ", NODE_WIDTH, row__bottleneck(row));
	print_place(p, row__place(row));
	if (*row->tree->binder.pmu)
		fprintf(p->out, " on %s", row->tree->binder.pmu);
	fputc('\n', p->out);
	print_level2(p, row);
	print_callers(p, row->scope);
}

static int most_cycles_first(const void *left, const void *right)
{
	const struct topdown_tree *a = *(const struct topdown_tree * const *)left;
	const struct topdown_tree *b = *(const struct topdown_tree * const *)right;
	double more = fmax(a->outcomes->cycles, 0) - fmax(b->outcomes->cycles, 0);

	if (more)
		return more > 0 ? -1 : 1;
	return a - b;
}

void print_functions(struct printer *p, const struct view *view)
{
	const struct topdown *topdown = view->topdown;
	const struct topdown_tree **trees = must_alloc(topdown->nr_trees, sizeof(*trees));
	const struct readings *r = &view->result->readings;

	for (int t = 0; t < topdown->nr_trees; t++)
		trees[t] = &topdown->trees[t];
	qsort(trees, topdown->nr_trees, sizeof(*trees), most_cycles_first);
	fprintf(p->out, "# Top-down of %ld samples on %s: %% of %s +- its standard error\n",
		r->scopes->samples, r->model.name, topdown__metric(topdown->trees, 0)->domain);
	for (int t = 0; t < topdown->nr_trees; t++) {
		print_header(p, trees[t]);
		topdown__for_each_row(topdown) {
			if (row->tree == trees[t])
				print_row(p, topdown, row);
		}
		fputc('\n', p->out);
	}
	free(trees);
	printer__findings(p, view);
}
