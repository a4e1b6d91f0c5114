// SPDX-License-Identifier: GPL-2.0
/* A tree as an icicle chart. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/core/result.h"
#include "analysis/svg/parts.h"
#include "analysis/tree/wall-clock.h"
#include "util/format.h"

#define MAX_TREES 16

static void draw_node(FILE *out, const struct topdown_tree *tree, int node, int scope, double x,
		      double y, double width)
{
	const struct metric *metric = topdown__metric(tree, node);
	const struct metric_value *value = topdown__value(tree, node, scope);
	bool marked = node == tree->outcomes[scope].bottleneck, known = !isnan(value->value);
	const char *name = node_name__bare(metric->name);
	int len = strlen(name);
	int room = (width - 8) / LETTER_WIDTH;
	char number[48] = "withheld";

	if (known)
		scnprintf(number, sizeof(number), "%.1f%%%s%s", value->value,
			  value->verdict == VERDICT__SUSPECT ? "?" : "", marked ? " <==" : "");
	fprintf(out, "<g><title>%s: ", metric->name);
	format__xml(out, number);
	fprintf(out, " (of %s, %s)%s\n", metric->domain, verdict__name(value->verdict),
		marked ? ", the bottleneck" : "");
	format__xml(out, tree->nodes[node].description);
	fprintf(out,
		"</title><rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%d\" fill=\"%s\" fill-opacity=\"%s\"%s/>\n",
		x + 0.5, y, fmax(width - 1, 0.5), ROW_HEIGHT - 2,
		svg_bands[known ? svg__band(tree, node) : BAND__WITHHELD].fill,
		value->over == 1 || !known || metric->level == 1 ? "1" : "0.45",
		marked ? " stroke=\"#000\" stroke-width=\"3\"" : "");
	/* A label is whole, or lacks only its "_bound"; the tooltip has the rest. */
	if (len > room - marked && str_ends_with(name, "_bound"))
		len -= strlen("_bound");
	if (len <= room - marked)
		svg__text(out, x + 5, y + 13, marked ? " font-weight=\"bold\"" : "", "%.*s", len,
			  name);
	if (len <= room - marked && room >= (int)strlen(number))
		svg__text(out, x + 5, y + 27, "", "%s", number);
	fputs("</g>\n", out);
}

/* @unit is the width of one percent. Returns the bottom of what was drawn. */
static double draw_children(FILE *out, const struct topdown_tree *tree, int parent, int scope,
			    double x, double y, double width, double unit)
{
	double sum = 0, bottom = y, own_unit = unit;
	int withheld = 0;

	for (int node = 0; node < tree->nr_nodes; node++) {
		if (tree->nodes[node].parent == parent && !tree->nodes[node].skipped) {
			sum += fmax(topdown__value(tree, node, scope)->value, 0);
			withheld += topdown__value(tree, node, scope)->verdict == VERDICT__INVALID;
		}
	}
	/* Deep nodes overlap, and can add up to more than their parent. */
	if (sum * unit > width)
		own_unit = width / sum;
	for (int node = 0; node < tree->nr_nodes; node++) {
		const struct metric_value *value = topdown__value(tree, node, scope);
		double own;

		if (tree->nodes[node].parent != parent || tree->nodes[node].skipped ||
		    value->verdict == VERDICT__UNAVAILABLE)
			continue;
		own = isnan(value->value) ? (width - sum * own_unit) / withheld :
					    value->value * own_unit;
		draw_node(out, tree, node, scope, x, y, own);
		bottom = fmax(bottom, y + ROW_HEIGHT);
		if (own >= 2 && !isnan(value->value))
			bottom = fmax(bottom, draw_children(out, tree, node, scope, x,
							    y + ROW_HEIGHT, own, own_unit));
		x += own;
	}
	return bottom;
}

double svg__trees(FILE *out, const struct topdown *topdown, const char *caption, double y,
		  double full)
{
	const struct readings *r = &topdown->result->readings;
	int drawn = 0;

	topdown__for_each_row(topdown) {
		const struct topdown_outcome *outcome = row__outcome(row);
		const struct topdown_tree *tree = row->tree;
		int scope = row->scope;
		double width = CHART_WIDTH *
			       (full > 0 && outcome->cycles > 0 ? outcome->cycles / full : 1);
		const char *bottleneck = outcome->undecided ? "unknown" : "none";
		char cycles[32] = "";

		if (outcome->idle || drawn++ >= MAX_TREES)
			continue;
		if (outcome->cycles > 0 && topdown_tree__is_wall_clock(tree))
			scnprintf(cycles, sizeof(cycles), "%.*f s elapsed; ",
				  format__decimals(outcome->cycles / 1e9, 1),
				  outcome->cycles / 1e9);
		else if (outcome->cycles > 0)
			scnprintf(cycles, sizeof(cycles), "%.*f million cycles; ",
				  format__decimals(outcome->cycles / 1e6, 0),
				  outcome->cycles / 1e6);
		if (outcome->bottleneck >= 0)
			bottleneck = topdown__metric(tree, outcome->bottleneck)->name;
		svg__text(out, MARGIN, y + 16, "", "%s%s %s %s %sbottleneck: %s", caption,
			  r->nr_scopes > 1 ? r->scopes[scope].name : "", tree->binder.pmu,
			  row__cgroup(row), cycles, bottleneck);
		y = draw_children(out, tree, -1, scope, MARGIN, y + 24, width, width / 100) + 8;
	}
	if (drawn <= MAX_TREES)
		return y;
	svg__text(out, MARGIN, y + 16, "", "and %d more scopes", drawn - MAX_TREES);
	return y + 20;
}
