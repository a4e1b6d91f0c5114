// SPDX-License-Identifier: GPL-2.0
/* Call chains as a flame graph, with callers above what they call. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/base/names.h"
#include "analysis/core/call-tree.h"
#include "analysis/svg/parts.h"
#include "util/format.h"

/* Leaves room for the rest of a picture in 2 MB, which mail and bug trackers take. */
#define MAX_BYTES	1800000

/* Boxes under so many percent are merged: the first of these with which the graph fits. */
static const double limits[] = { 0, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 100 };

/**
 * struct attempt - One try at drawing a graph.
 * @flame: What to draw.
 * @out: Where to.
 * @limit: One of limits[].
 * @bottom: Of the lowest box so far.
 */
struct attempt {
	const struct flame *flame;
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
	draw_rect(out, x, y, width, GREY, /*pale=*/false);
	for (int i = 0; i < SVG__NR_BANDS; i++) {
		double own = width * bands[i] / fmax(sum, 100);

		if (bands[i] >= 0.05)
			draw_rect(out, x, y, own, svg_bands[i].fill, stripes->pale);
		x += own;
	}
}

/* A C++ or Rust name without the namespaces and types in front of it. */
static const char *unqualified(const char *name)
{
	const char *colons;

	while ((colons = strstr(name, "::")) && colons[2])
		name = colons + 2;
	return name;
}

/* The script has the same rule, in fit(). */
void svg__label(FILE *out, const char *name, double x, double y, double width)
{
	int room = (width - 8) / LETTER_WIDTH, len;

	if ((int)strlen(name) > room)
		name = unqualified(name);
	len = strlen(name);
	if (len > room) {
		/* Not inside a character of UTF-8. */
		for (len = room - 2; len > 0 && (name[len] & 0xc0) == 0x80; len--)
			;
		if (len < 3)
			return;
	}
	svg__text(out, x + 4, y + BASELINE, "", "%.*s%s", len, name, name[len] ? ".." : "");
}

/* For the script: where a box starts and how wide it is, in percent, and its label. */
static void open_box(FILE *out, const char *name, const char *label, double start, double percent)
{
	fprintf(out, "<g data-at=\"%.7g %.7g\"", start, percent);
	if (strcmp(name, label)) {
		fputs(" data-label=\"", out);
		format__xml(out, label);
		fputc('"', out);
	}
	fputs("><title>", out);
	format__xml(out, name);
}

static void close_box(struct attempt *a, const char *label, const struct stripes *stripes,
		      double start, double percent, double y)
{
	double x = MARGIN + start * CHART_WIDTH / 100, width = percent * CHART_WIDTH / 100;

	fputs("</title>", a->out);
	svg__box(a->out, stripes, x, y, width > 3 ? width - 1 : width);
	svg__label(a->out, label, x, y, width);
	fputs("</g>\n", a->out);
	a->bottom = fmax(a->bottom, y + BOX_HEIGHT);
}

static double percent_of(const struct attempt *a, const struct call_node *frame)
{
	return 100.0 * frame->size / a->flame->stacks->frames->size;
}

static void draw_merged(struct attempt *a, const struct call_node **frames, int nr, double start,
			double y)
{
	struct stripes hatched = { .bands[BAND__WITHHELD] = 100 };
	double percent = 0;
	char name[64];

	for (int i = 0; i < nr; i++)
		percent += percent_of(a, frames[i]);
	scnprintf(name, sizeof(name), "[%d merged, under %g%% each]", nr, a->limit);
	open_box(a->out, name, name, start, percent);
	fprintf(a->out, "\n%.*f%% of all", format__decimals(percent, 1), percent);
	close_box(a, name, &hatched, start, percent, y);
}

static void draw_frame(struct attempt *a, const struct call_node *frame, double start, double y)
{
	const struct call_node **children;
	char *label = symbol_name__shorten(frame->name);
	struct stripes stripes = {};
	int nr;

	open_box(a->out, frame->name, label, start, percent_of(a, frame));
	a->flame->describe(a->flame, frame, a->out, &stripes);
	close_box(a, label, &stripes, start, percent_of(a, frame), y);
	free(label);

	children = call_tree__children(a->flame->stacks, frame, &nr);
	for (int i = 0; i < nr && ftell(a->out) <= MAX_BYTES; i++) {
		if (percent_of(a, children[i]) < a->limit) {
			draw_merged(a, children + i, nr - i, start, y + BOX_HEIGHT);
			break;
		}
		draw_frame(a, children[i], start, y + BOX_HEIGHT);
		start += percent_of(a, children[i]);
	}
	free(children);
}

/* They are there without scripts too, so that the picture does not depend on those. */
static double draw_controls(FILE *out, double y)
{
	svg__text(out, MARGIN, y + 12, " id=\"details\" fill=\"#555\"",
		  "In a browser, click a box to zoom, and point at it for its name and numbers.");
	svg__text(out, WIDTH - MARGIN - 130, y + 12, " id=\"matched\" text-anchor=\"end\"",
		  "%s", "");
	svg__text(out, WIDTH - MARGIN - 52, y + 12,
		  " id=\"unzoom\" text-anchor=\"end\" fill=\"#0072b2\" cursor=\"pointer\"",
		  "Reset zoom");
	svg__text(out, WIDTH - MARGIN, y + 12,
		  " id=\"search\" text-anchor=\"end\" fill=\"#0072b2\" cursor=\"pointer\"",
		  "Search");
	return y + 20;
}

double svg__flame(FILE *out, const struct flame *flame, double y)
{
	struct attempt a = { .flame = flame };
	char *boxes = NULL;
	size_t size = SIZE_MAX;

	y = round(draw_controls(out, y));
	for (size_t i = 0; i < ARRAY_SIZE(limits) && size > MAX_BYTES; i++) {
		free(boxes);
		a.out = must_memstream(&boxes, &size);
		a.limit = limits[i];
		a.bottom = y;
		draw_frame(&a, flame->stacks->frames, 0, y);
		fclose(a.out);
	}
	fprintf(out, "<svg id=\"flame\" cursor=\"pointer\">\n%s</svg>\n", boxes);
	free(boxes);
	svg__script(out);
	if (!a.limit)
		return a.bottom + 8;
	svg__text(out, MARGIN, a.bottom + 14, "",
		  "Boxes under %g%% are merged and hatched, to keep the file small. A search does not look into them.",
		  a.limit);
	return a.bottom + 24;
}
