// SPDX-License-Identifier: GPL-2.0
/* Samples: a flame graph if they have call chains, and else a bar for each function. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/base/format.h"
#include "analysis/base/names.h"
#include "analysis/core/result.h"
#include "analysis/core/stacks.h"
#include "analysis/output/svg-parts.h"
#include "analysis/tree/topdown.h"

#define MAX_BARS	40
#define NAME_WIDTH	300

/* Write the rest of a tooltip. @bands gets the shares, if they are sure enough to be colours. */
static void describe_row(const struct topdown *topdown, const struct topdown_row *row, FILE *out,
			 double *bands)
{
	const struct topdown_outcome *outcome = row__outcome(row);
	const struct topdown_tree *tree = row->tree;
	bool sure = outcome->bottleneck >= 0;

	fprintf(out, ", %ld samples", row__place(row)->samples);
	for (int node = 0; node < tree->nr_nodes; node++)
		sure |= topdown__value(tree, node, row->scope)->verdict == VERDICT__OK;
	/* The many narrow boxes of a large program would fill the file with guesses. */
	if (!sure && topdown__cycles_percent(topdown, row) < 1)
		return;
	for (int node = 0; node < tree->nr_nodes; node++) {
		const struct metric_value *value = topdown__value(tree, node, row->scope);
		double error = metrics__noise(tree->binder.m, tree->nodes[node].metric, row->scope);

		if (tree->nodes[node].parent >= 0 || isnan(value->value))
			continue;
		fprintf(out, "\n%s %.1f%%", svg_bands[svg__band(tree, node)].name, value->value);
		if (error > 0)
			fprintf(out, " +-%.1f", error);
	}
	if (outcome->bottleneck >= 0)
		fprintf(out, "\nbottleneck: %s", topdown__metric(tree, outcome->bottleneck)->name);
	if (sure)
		svg__add_bands(tree, row->scope, 1, bands);
}

static void describe_frame(const struct flame *flame, const struct frame *frame, FILE *out,
			   double *bands)
{
	double percent = 100.0 * frame->cycles / flame->stacks->frames->cycles;
	struct topdown_row row = { .scope = frame->parent < 0 ? 0 : frame->scope };
	const struct topdown *topdown = flame->data;

	fprintf(out, "\n%.*f%% of all", format__decimals(percent, 1), percent);
	if (!topdown || row.scope < 0)
		return;
	row = topdown__row_of(topdown, row.scope);
	describe_row(topdown, &row, out, bands);
}

static void draw_bar(FILE *out, const struct topdown *topdown, const struct topdown_row *row,
		     double y)
{
	double percent = fmax(topdown__cycles_percent(topdown, row), 0);
	double width = (CHART_WIDTH - NAME_WIDTH - 50) * percent / 100;
	char *label = symbol_name__shorten(row__place(row)->name);
	double bands[SVG__NR_BANDS] = {};

	fputs("<g><title>", out);
	format__xml(out, row__place(row)->name);
	fprintf(out, "\n%.1f%% of all", percent);
	describe_row(topdown, row, out, bands);
	fputs("</title>", out);
	svg__box(out, bands, MARGIN + NAME_WIDTH, y, width);
	svg__label(out, label, MARGIN - 4, y, NAME_WIDTH);
	svg__text(out, MARGIN + NAME_WIDTH + width + 4, y + 14, "", "%.1f%%", percent);
	fputs("</g>\n", out);
	free(label);
}

double svg__functions(FILE *out, const struct topdown *topdown, const struct stacks *stacks,
		      double y)
{
	struct flame flame = { stacks, describe_frame, topdown };
	int drawn = 0;

	if (stacks && stacks->nr > 1 && stacks->frames->cycles)
		return svg__flame(out, &flame, y);
	if (!topdown)
		return y;
	topdown__for_each_row(topdown) {
		if (drawn++ >= MAX_BARS)
			continue;
		draw_bar(out, topdown, row, y);
		y += BOX_HEIGHT;
	}
	if (drawn > MAX_BARS)
		svg__text(out, MARGIN, (y += BOX_HEIGHT) - 7, "", "and %d more", drawn - MAX_BARS);
	return y + 8;
}
