// SPDX-License-Identifier: GPL-2.0
/* Samples: a flame graph if they have call chains, and else a bar for each function. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/base/names.h"
#include "analysis/core/result.h"
#include "analysis/core/call-tree.h"
#include "analysis/svg/parts.h"
#include "analysis/tree/wall-clock.h"
#include "util/format.h"

#define MAX_BARS	40
#define NAME_WIDTH	300
/* In points. Shares that are less sure than this would make a box lie. */
#define MAX_ERROR	20

/* The largest standard error at level 1. */
static double error_of(const struct topdown_row *row)
{
	const struct topdown_tree *tree = row->tree;
	double most = -1;

	for (int node = 0; node < tree->nr_nodes; node++) {
		if (tree->nodes[node].parent < 0)
			most = fmax(most, metrics__noise(tree->binder.m, tree->nodes[node].metric,
							 row->scope));
	}
	return most < 0 ? INFINITY : most;
}

/* A state is seen and not estimated, so the narrowest box has its colour. */
static void describe_states(const struct topdown_row *row, FILE *out, struct stripes *stripes)
{
	double ms = row__outcome(row)->cycles / 1e6;

	fprintf(out, ", %.*f ms", format__decimals(ms, 0), ms);
	svg__add_bands(row->tree, row->scope, 1, stripes->bands);
	for (int i = 0; i < SVG__NR_BANDS; i++) {
		if (stripes->bands[i] >= 0.05)
			fprintf(out, "\n%s %.1f%%", svg_bands[i].name, stripes->bands[i]);
	}
}

/* Write the rest of a tooltip, and choose the colours. */
static void describe_row(const struct topdown_row *row, FILE *out, struct stripes *stripes)
{
	const struct topdown_outcome *outcome = row__outcome(row);
	const struct topdown_tree *tree = row->tree;

	if (topdown_tree__is_wall_clock(tree)) {
		describe_states(row, out, stripes);
		return;
	}
	fprintf(out, ", %ld samples", row__place(row)->samples);
	if (error_of(row) > MAX_ERROR)
		return;
	for (int node = 0; node < tree->nr_nodes; node++) {
		const struct metric_value *value = topdown__value(tree, node, row->scope);
		double error = metrics__noise(tree->binder.m, tree->nodes[node].metric, row->scope);

		if (tree->nodes[node].parent < 0 && !isnan(value->value))
			fprintf(out, "\n%s %.1f%% +-%.1f", svg_bands[svg__band(tree, node)].name,
				value->value, error);
	}
	if (outcome->bottleneck >= 0)
		fprintf(out, "\nbottleneck: %s", topdown__metric(tree, outcome->bottleneck)->name);
	svg__add_bands(tree, row->scope, 1, stripes->bands);
	stripes->pale = outcome->verdict != VERDICT__OK && outcome->bottleneck < 0;
}

static void describe_frame(const struct flame *flame, const struct call_node *frame, FILE *out,
			   struct stripes *stripes)
{
	double percent = 100.0 * frame->size / flame->stacks->frames->size;
	struct topdown_row row = { .scope = frame->parent < 0 ? 0 : frame->scope };
	const struct topdown *topdown = flame->data;

	fprintf(out, "\n%.*f%% of all", format__decimals(percent, 1), percent);
	if (!topdown)
		stripes->bands[BAND__PLAIN] = 100;
	if (!topdown || row.scope < 0)
		return;
	row = topdown__row_of(topdown, row.scope);
	describe_row(&row, out, stripes);
}

static void draw_bar(FILE *out, const struct topdown *topdown, const struct topdown_row *row,
		     double y)
{
	double percent = fmax(topdown__cycles_percent(topdown, row), 0);
	double width = (CHART_WIDTH - NAME_WIDTH - 50) * percent / 100;
	char *label = symbol_name__shorten(row__place(row)->name);
	struct stripes stripes = {};

	fputs("<g><title>", out);
	format__xml(out, row__place(row)->name);
	fprintf(out, "\n%.1f%% of all", percent);
	describe_row(row, out, &stripes);
	fputs("</title>", out);
	svg__box(out, &stripes, MARGIN + NAME_WIDTH, y, width);
	svg__label(out, label, MARGIN - 4, y, NAME_WIDTH);
	svg__text(out, MARGIN + NAME_WIDTH + width + 4, y + BASELINE, "", "%.1f%%", percent);
	fputs("</g>\n", out);
	free(label);
}

double svg__functions(FILE *out, const struct topdown *topdown, const struct call_tree *stacks,
		      double y)
{
	struct flame flame = { stacks, describe_frame, topdown };
	int drawn = 0;

	if (stacks && stacks->nr > 1 && stacks->frames->size)
		return svg__flame(out, &flame, y);
	if (!topdown)
		return y;
	topdown__for_each_row(topdown) {
		if (drawn++ >= MAX_BARS)
			continue;
		draw_bar(out, topdown, row, y);
		y += BOX_HEIGHT;
	}
	if (drawn > MAX_BARS) {
		y += BOX_HEIGHT;
		svg__text(out, MARGIN, y - 7, "", "and %d more", drawn - MAX_BARS);
	}
	return y + 8;
}
