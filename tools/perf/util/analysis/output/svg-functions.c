// SPDX-License-Identifier: GPL-2.0
/* Samples: a flame graph if they have call chains, and else a bar for each function. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "analysis/base/format.h"
#include "analysis/core/result.h"
#include "analysis/core/stacks.h"
#include "analysis/output/svg-parts.h"
#include "analysis/tree/topdown.h"

#define BAR_HEIGHT	22
#define MAX_BARS	40
#define NAME_WIDTH	300
#define MIN_WIDTH	0.5
#define GREY		"#ddd"

/* A C++ or Rust name without the namespaces and types in front of it. */
static const char *unqualified(const char *name)
{
	const char *last = name;

	for (int depth = 0; *name && (depth || *name != '('); name++) {
		depth += (*name == '<') - (*name == '>');
		if (!depth && name[0] == ':' && name[1] == ':' && name[2])
			last = name + 2;
	}
	return last;
}

/* The start of a name, cut between characters, and marked if it was cut. */
static void draw_name(FILE *out, const char *name, double x, double y, double width)
{
	int room = fmin((width - 8) / CHAR_WIDTH, 140), len;

	name = (int)strlen(name) > room ? unqualified(name) : name;
	len = strlen(name);
	if (len > room) {
		for (len = room - 2; len > 0 && (name[len] & 0xc0) == 0x80; len--)
			;
	}
	if (len > 0 && (len >= 3 || !name[len]))
		svg__text(out, x + 4, y + 15, "", "%.*s%s", len, name, name[len] ? ".." : "");
}

static void draw_box(FILE *out, double x, double y, double width, const char *fill)
{
	fprintf(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n", x,
		y, width, BAR_HEIGHT - 2, fill);
}

/* A box as wide as the cycles, with a tooltip, and in it the function's own level 1. */
static void draw_shares(FILE *out, const struct topdown *topdown, const char *name, int scope,
			double x, double y, double width)
{
	const struct topdown_tree *tree = topdown ? topdown->trees : NULL;
	bool known = false;

	if (!tree)
		scope = -1;
	for (int t = 1; scope >= 0 && t < topdown->nr_trees; t++) {
		if (topdown->trees[t].outcomes[scope].cycles >
		    fmax(tree->outcomes[scope].cycles, 0))
			tree = &topdown->trees[t];
	}
	fputs("<title>", out);
	format__xml(out, name);
	for (int node = 0; scope >= 0 && node < tree->nr_nodes; node++) {
		const struct metric_value *value = topdown__value(tree, node, scope);

		if (tree->nodes[node].parent >= 0 || isnan(value->value))
			continue;
		fprintf(out, "\n%s %.1f%%", svg_bands[svg__band(tree, node)].name, value->value);
		known |= value->verdict == VERDICT__OK || tree->outcomes[scope].bottleneck >= 0;
	}
	fputs("</title>\n", out);
	draw_box(out, x, y, width, GREY);
	for (int node = 0; known && node < tree->nr_nodes; node++) {
		double own = width * fmax(topdown__value(tree, node, scope)->value, 0) / 100;

		if (tree->nodes[node].parent >= 0)
			continue;
		draw_box(out, x, y, own, svg_bands[svg__band(tree, node)].fill);
		x += own;
	}
}

/* Callers are above what they call. */
static double draw_frame(FILE *out, const struct topdown *topdown, const struct stacks *stacks,
			 int at, double x, double y)
{
	const struct frame *frame = &stacks->frames[at];
	double unit = (double)CHART_WIDTH / stacks->frames->cycles, bottom = y + BAR_HEIGHT;

	if (!(frame->cycles * unit >= MIN_WIDTH))
		return y;
	fputs("<g>", out);
	draw_shares(out, topdown, frame->name, at ? frame->scope : 0, x, y,
		    fmax(frame->cycles * unit - 2, MIN_WIDTH));
	draw_name(out, frame->name, x, y, frame->cycles * unit);
	fputs("</g>\n", out);
	for (int child = frame->child; child; child = stacks->frames[child].sibling) {
		bottom = fmax(bottom, draw_frame(out, topdown, stacks, child, x, y + BAR_HEIGHT));
		x += stacks->frames[child].cycles * unit;
	}
	return bottom;
}

double svg__functions(FILE *out, const struct topdown *topdown, const struct stacks *stacks,
		      double y)
{
	int drawn = 0;

	if (stacks && stacks->nr > 1)
		return draw_frame(out, topdown, stacks, 0, MARGIN, y) + 8;
	if (!topdown)
		return y;
	topdown__for_each_row(topdown) {
		double percent = fmax(topdown__cycles_percent(topdown, row), 0);
		double width = (CHART_WIDTH - NAME_WIDTH - 50) * percent / 100;

		if (drawn++ >= MAX_BARS)
			continue;
		fputs("<g>", out);
		draw_shares(out, topdown, row__place(row)->name, row->scope, MARGIN + NAME_WIDTH, y,
			    width);
		draw_name(out, row__place(row)->name, MARGIN - 4, y, NAME_WIDTH);
		svg__text(out, MARGIN + NAME_WIDTH + width + 4, y + 15, "", "%.1f%%", percent);
		fputs("</g>\n", out);
		y += BAR_HEIGHT;
	}
	if (drawn > MAX_BARS)
		svg__text(out, MARGIN, (y += BAR_HEIGHT) - 7, "", "and %d more", drawn - MAX_BARS);
	return y + 8;
}
