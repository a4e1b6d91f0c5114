// SPDX-License-Identifier: GPL-2.0
/* Samples: a flame graph, with callers above what they call; or else a bar for each function. */
#include <math.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/base/names.h"
#include "analysis/core/call-tree.h"
#include "analysis/svg/parts.h"
#include "analysis/tree/wall-clock.h"
#include "util/format.h"

/* Leaves room for the rest of a picture in 2 MB, which mail and bug trackers take. */
#define MAX_BYTES	1800000
#define MAX_BARS	40
#define NAME_WIDTH	300
/* In points. Shares that are less sure than this would make a box lie. */
#define MAX_ERROR	20
#define LINK		AT_END " fill=\"#0072b2\" cursor=\"pointer\""

/* One try at a graph, in which boxes under @limit percent are merged. */
struct graph {
	const struct call_tree *stacks;
	describe_fn *describe;
	const void *data;
	FILE *out;
	double limit, bottom;
};

static void draw_rect(FILE *out, double x, double y, double width, const char *fill, bool pale)
{
	fprintf(out, "<rect x=\"%.1f\" y=\"%.0f\" width=\"%.*f\" height=\"%d\" fill=\"%s\"%s/>",
		x, y, width < 1 ? 2 : 1, width, BOX_HEIGHT - 2, fill,
		pale ? " opacity=\"" PALE "\"" : "");
}

void svg__box(FILE *out, const struct stripes *stripes, double x, double y, double width)
{
	const double *bands = stripes->bands;
	double sum = 0;

	for (int i = 0; i < SVG__NR_BANDS; i++) {
		if (bands[i] > 99.95) {
			draw_rect(out, x, y, width, svg_bands[i].fill, stripes->pale);
			return;
		}
		sum += bands[i];
	}
	draw_rect(out, x, y, width, "#ddd", /*pale=*/false);
	for (int i = 0; i < SVG__NR_BANDS; i++) {
		double own = width * bands[i] / fmax(sum, 100);

		if (bands[i] >= 0.05)
			draw_rect(out, x, y, own, svg_bands[i].fill, stripes->pale);
		x += own;
	}
}

/* As much of a name as fits, its namespaces going first. The script's fit() does the same. */
static void draw_label(FILE *out, const char *name, double x, double y, double width)
{
	int room = (width - 8) / LETTER_WIDTH;
	const char *colons;

	if ((int)strlen(name) > room) {
		while ((colons = strstr(name, "::")) && colons[2])
			name = colons + 2;
	}
	if ((int)strlen(name) <= room)
		svg__text(out, x + 4, y + BASELINE, "", "%s", name);
	else if (format__cut(name, room - 2) >= 3)
		svg__text(out, x + 4, y + BASELINE, "", "%.*s..", format__cut(name, room - 2),
			  name);
}

/* With no @frame, it is a hatched one for those that were merged. */
static void draw_box(struct graph *g, const struct call_node *frame, const char *name, double start,
		     double percent, double y)
{
	double x = MARGIN + start * CHART_WIDTH / 100, width = percent * CHART_WIDTH / 100;
	struct stripes stripes = { .bands[BAND__WITHHELD] = frame ? 0 : 100 };
	char *label = symbol_name__shorten(name);

	/* For the script: where it starts and how wide it is, in percent, and its label. */
	fprintf(g->out, "<g data-at=\"%.7g %.7g", start, percent);
	if (strcmp(name, label)) {
		fputs("\" data-label=\"", g->out);
		format__xml(g->out, label);
	}
	fputs("\"><title>", g->out);
	format__xml(g->out, name);
	if (frame)
		g->describe(g->data, frame, percent, g->out, &stripes);
	else
		fprintf(g->out, "\n%.*f%% of all", format__decimals(percent, 1), percent);
	fputs("</title>", g->out);
	svg__box(g->out, &stripes, x, y, width > 3 ? width - 1 : width);
	draw_label(g->out, label, x, y, width);
	fputs("</g>\n", g->out);
	g->bottom = fmax(g->bottom, y + BOX_HEIGHT);
	free(label);
}

static void draw_frame(struct graph *g, const struct call_node *frame, double start, double y)
{
	double whole = g->stacks->frames->size, merged = 0;
	int nr, nr_merged = 0;
	const struct call_node **children = call_tree__children(g->stacks, frame, &nr);
	char name[64];

	draw_box(g, frame, frame->name, start, 100 * frame->size / whole, y);
	for (int i = 0; i < nr && ftell(g->out) <= MAX_BYTES; i++) {
		double percent = 100 * children[i]->size / whole;

		if (percent < g->limit) {
			merged += percent;
			nr_merged++;
		} else {
			draw_frame(g, children[i], start, y + BOX_HEIGHT);
			start += percent;
		}
	}
	if (nr_merged) {
		scnprintf(name, sizeof(name), "[%d merged, under %g%% each]", nr_merged, g->limit);
		draw_box(g, NULL, name, start, merged, y + BOX_HEIGHT);
	}
	free(children);
}

void story__graph(struct story *story, const struct call_tree *stacks, describe_fn *describe,
		  const void *data)
{
	static const double limits[] = {
		0, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 100,
	};
	struct graph g = { .stacks = stacks, .describe = describe, .data = data };
	double y = story->y + 12;
	size_t size = SIZE_MAX;
	FILE *out = story->out;
	char *boxes = NULL;

	/* These are there without scripts too, so that the picture does not depend on those. */
	svg__text(out, MARGIN, y, " id=\"details\" fill=\"#555\"",
		  "In a browser, click a box to zoom, and point at it for its name and numbers.");
	svg__text(out, WIDTH - MARGIN - 130, y, " id=\"matched\"" AT_END, "%s", "");
	svg__text(out, WIDTH - MARGIN - 52, y, " id=\"unzoom\"" LINK, "Reset zoom");
	svg__text(out, WIDTH - MARGIN, y, " id=\"search\"" LINK, "Search");
	for (size_t i = 0; i < ARRAY_SIZE(limits) && size > MAX_BYTES; i++) {
		free(boxes);
		g.out = must_memstream(&boxes, &size);
		g.limit = limits[i];
		g.bottom = 0;
		draw_frame(&g, stacks->frames, 0, round(y + 8));
		fclose(g.out);
	}
	fprintf(out, "<svg id=\"flame\" cursor=\"pointer\">\n%s</svg>\n", boxes);
	fprintf(out, "<script><![CDATA[{\n%s}]]></script>\n", svg_script);
	free(boxes);
	if (g.limit)
		svg__text(out, MARGIN, g.bottom + 14, "",
			  "Boxes under %g%% are merged and hatched, to keep the file small. A search does not look into them.",
			  g.limit);
	story->y = g.bottom + (g.limit ? 24 : 8) + MARGIN;
}

/* The largest standard error at level 1. */
static double error_of(const struct topdown_row *row)
{
	const struct topdown_tree *tree = row->tree;
	double most = NAN;

	for (int node = 0; node < tree->nr_nodes; node++) {
		if (tree->nodes[node].parent < 0)
			most = fmax(most, metrics__noise(tree->binder.m, tree->nodes[node].metric,
							 row->scope));
	}
	return most;
}

/* Write the rest of a tooltip, and choose the colours. */
static void describe_row(const struct topdown_row *row, FILE *out, struct stripes *stripes)
{
	const struct topdown_outcome *outcome = row__outcome(row);
	const struct topdown_tree *tree = row->tree;
	double ms = outcome->cycles / 1e6;

	/* A state is seen and not estimated, so the narrowest box has its colour. */
	if (topdown_tree__is_wall_clock(tree)) {
		fprintf(out, ", %.*f ms", format__decimals(ms, 0), ms);
		svg__add_bands(tree, row->scope, 1, stripes->bands);
		for (int i = 0; i < SVG__NR_BANDS; i++) {
			if (stripes->bands[i] >= 0.05)
				fprintf(out, "\n%s %.1f%%", svg_bands[i].name, stripes->bands[i]);
		}
		return;
	}
	fprintf(out, ", %ld samples", row__place(row)->samples);
	if (!(error_of(row) <= MAX_ERROR))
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

static void describe_frame(const void *topdown, const struct call_node *frame, double percent,
			   FILE *out, struct stripes *stripes)
{
	int scope = frame->parent < 0 ? 0 : frame->scope;

	fprintf(out, "\n%.*f%% of all", format__decimals(percent, 1), percent);
	if (!topdown) {
		stripes->bands[BAND__PLAIN] = 100;
	} else if (scope >= 0) {
		struct topdown_row row = topdown__row_of(topdown, scope);

		describe_row(&row, out, stripes);
	}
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
	draw_label(out, label, MARGIN - 4, y, NAME_WIDTH);
	svg__text(out, MARGIN + NAME_WIDTH + width + 4, y + BASELINE, "", "%.1f%%", percent);
	fputs("</g>\n", out);
	free(label);
}

void story__samples(struct story *story, const struct topdown *topdown,
		    const struct call_tree *stacks)
{
	int nr = topdown ? topdown->nr_rows : 0;

	/* A flame graph can be taller than a screen, so its legend comes first. */
	if (topdown)
		story__legend(story, topdown);
	story->y += 8;
	if (stacks->nr > 1 && stacks->frames->size) {
		story__graph(story, stacks, describe_frame, topdown);
		return;
	}
	for (int i = 0; i < min(nr, MAX_BARS); i++, story->y += BOX_HEIGHT)
		draw_bar(story->out, topdown, &topdown->rows[i], story->y);
	if (nr > MAX_BARS) {
		story->y += BOX_HEIGHT;
		svg__text(story->out, MARGIN, story->y - 7, "", "and %d more", nr - MAX_BARS);
	}
	story->y += 8 + MARGIN;
}

void story__flame(struct story *story, const char *heading, const struct topdown *boxes,
		  const struct call_tree *stacks)
{
	if (stacks->nr < 2 || !stacks->frames->size)
		return;
	story__heading(story, heading);
	story__samples(story, boxes, stacks);
}
