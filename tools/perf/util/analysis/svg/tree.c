// SPDX-License-Identifier: GPL-2.0
/* A tree as an icicle chart, and the picture of one result. */
#include <math.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/core/result.h"
#include "analysis/svg/parts.h"
#include "analysis/tree/wall-clock.h"
#include "util/format.h"

#define MAX_TREES	16
#define ROW_HEIGHT	34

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
		value->over == 1 || !known || metric->level == 1 ? "1" : PALE,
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

/* With @full, widths are in proportion to cycles, and that many fill the chart. */
static void draw_rows(struct story *story, const struct topdown *topdown, const char *caption,
		      double full)
{
	const struct readings *r = &topdown->result->readings;
	int drawn = 0;

	topdown__for_each_row(topdown) {
		const struct topdown_outcome *outcome = row__outcome(row);
		const char *bottleneck = outcome->undecided ? "unknown" : "none";
		bool is_wall = topdown_tree__is_wall_clock(row->tree);
		double size = outcome->cycles / (is_wall ? 1e9 : 1e6);
		double width = CHART_WIDTH * (full > 0 && size > 0 ? outcome->cycles / full : 1);
		char words[32] = "";

		if (outcome->idle || drawn++ >= MAX_TREES)
			continue;
		if (size > 0)
			scnprintf(words, sizeof(words), "%.*f %s; ",
				  format__decimals(size, is_wall), size,
				  is_wall ? "s elapsed" : "million cycles");
		if (outcome->bottleneck >= 0)
			bottleneck = topdown__metric(row->tree, outcome->bottleneck)->name;
		svg__text(story->out, MARGIN, story->y + 16, "", "%s%s %s %s %sbottleneck: %s",
			  caption, r->nr_scopes > 1 ? row__place(row)->name : "",
			  row->tree->binder.pmu, row__cgroup(row), words, bottleneck);
		story->y = 8 + draw_children(story->out, row->tree, -1, row->scope, MARGIN,
					     story->y + 24, width, width / 100);
	}
	if (drawn > MAX_TREES) {
		svg__text(story->out, MARGIN, story->y + 16, "", "and %d more scopes",
			  drawn - MAX_TREES);
		story->y += 20;
	}
}

static double most_cycles(const struct topdown *topdown)
{
	struct topdown_row busiest = topdown__busiest(topdown);

	return row__outcome(&busiest)->cycles;
}

/* Without a @heading, for a picture that has no chapters. */
void story__trees(struct story *story, const char *heading, const struct topdown *topdown,
		  const struct topdown *before)
{
	double full = topdown && before ? fmax(most_cycles(before), most_cycles(topdown)) : 0;

	if (!topdown)
		return;
	if (heading)
		story__heading(story, heading);
	if (before)
		draw_rows(story, before, "Before:", full);
	draw_rows(story, topdown, before ? "After:" : "", full);
	story__legend(story, topdown);
	story->y += MARGIN;
}

int svg__write(const char *path, const struct picture *picture)
{
	const struct topdown *topdown = picture->topdown;
	const struct readings *r = topdown ? &topdown->result->readings : NULL;
	int len = format__cut(picture->title, 80);
	struct story story;

	if (!topdown)
		story__start(&story, "Call chains of %.*s", len, picture->title);
	else if (topdown_tree__is_wall_clock(topdown->trees))
		story__start(&story, "Elapsed time of %.*s", len, picture->title);
	else
		story__start(&story, "Top-down of %.*s on %s%s", len, picture->title,
			     *r->model.id ? r->model.name : "an unnamed CPU",
			     r->kind == READINGS__SHARES ? ", with the sender's figures" : "");
	if (picture->wall != topdown)
		story__trees(&story, NULL, picture->wall, /*before=*/NULL);
	if (picture->stacks) {
		story__samples(&story, topdown, picture->stacks);
	} else if (topdown && picture->timeline->nr) {
		story__timeline(&story, picture->timeline);
		story__legend(&story, topdown);
		story.y += MARGIN;
	} else {
		story__trees(&story, NULL, topdown, /*before=*/NULL);
	}
	return story__write(&story, path);
}
