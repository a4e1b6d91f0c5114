// SPDX-License-Identifier: GPL-2.0
#include "analysis/svg/svg.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/core/result.h"
#include "analysis/svg/parts.h"
#include "analysis/svg/story.h"
#include "analysis/tree/wall-clock.h"
#include "util/format.h"

/* Okabe and Ito's palette, which all kinds of colour blindness can tell apart. */
const struct svg_band svg_bands[SVG__NR_BANDS] = {
	{ "frontend", "frontend bound", "#56b4e9" },
	{ "bad_spec", "bad speculation", "#f0e442" },
	{ "backend", "backend bound", "#e69f00" },
	{ NULL, "SMT contention", "#cc79a7" },
	{ "retiring", "retiring", "#009e73" },
	{ NULL, "running", "#009e73" },
	{ NULL, "in the kernel", "#e69f00" },
	{ NULL, "waiting for a CPU", "#f0e442" },
	{ NULL, "timer", "#56b4e9" },
	{ NULL, "lock", "#d55e00" },
	{ NULL, "disk", "#cc79a7" },
	{ NULL, "peer", "#0072b2" },
	{ NULL, "blocked", "#999999" },
	{ NULL, "slower", "#d55e00" },
	{ NULL, "faster", "#56b4e9" },
	{ NULL, "sampled", "#f3cf80" },
	{ NULL, "withheld", "url(#hatch)" },
};

const int svg_wall_bands[WALL__NR_NODES] = {
	[WALL__RUNNING] = BAND__USER,
	[WALL__USER] = BAND__USER,
	[WALL__KERNEL] = BAND__KERNEL,
	[WALL__RUNNABLE] = BAND__RUNNABLE,
	[WALL__THROTTLED] = BAND__RUNNABLE,
	[WALL__BLOCKED] = BAND__BLOCKED,
	[WALL__SLEEP] = BAND__SLEEP,
	[WALL__LOCK] = BAND__LOCK,
	[WALL__DISK] = BAND__DISK,
	[WALL__PEER] = BAND__PEER,
};

int svg__band(const struct topdown_tree *tree, int node)
{
	if (topdown_tree__is_wall_clock(tree))
		return svg_wall_bands[node];
	while (tree->nodes[node].parent >= 0)
		node = tree->nodes[node].parent;
	for (int i = 0; i < SVG__NR_BANDS; i++) {
		if (svg_bands[i].match &&
		    strstr(node_name__usual(topdown__metric(tree, node)->name), svg_bands[i].match))
			return i;
	}
	return BAND__OTHER;
}

void svg__add_bands(const struct topdown_tree *tree, int scope, double weight, double *bands)
{
	for (int node = 0; node < tree->nr_nodes; node++) {
		double share = weight * fmax(topdown__value(tree, node, scope)->value, 0);
		int parent = tree->nodes[node].parent, band = svg__band(tree, node);

		if (parent >= 0 && svg__band(tree, parent) == band)
			continue;
		bands[band] += share;
		/* A child with a colour of its own leaves its parent's for the rest. */
		if (parent >= 0) {
			band = svg__band(tree, parent);
			bands[band] = fmax(bands[band] - share, 0);
		}
	}
}

void svg__text(FILE *out, double x, double y, const char *attributes, const char *format, ...)
{
	char text[160 + 4];
	va_list args;

	va_start(args, format);
	vscnprintf(text, sizeof(text), format, args);
	va_end(args);
	/* The last four bytes are for a character that does not fit. */
	text[format__cut(text, sizeof(text) - 5)] = '\0';
	fprintf(out, "<text x=\"%.1f\" y=\"%.1f\"%s>", x, y, attributes);
	format__xml(out, text);
	fputs("</text>\n", out);
}

double svg__legend_entry(FILE *out, int band, double x, double y)
{
	fprintf(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"14\" height=\"14\" fill=\"%s\"/>\n", x, y,
		svg_bands[band].fill);
	svg__text(out, x + 19, y + 11, "", "%s", svg_bands[band].name);
	return x + 36 + LETTER_WIDTH * strlen(svg_bands[band].name);
}

static double draw_legend(FILE *out, const struct topdown *topdown, double y)
{
	bool is_wall = topdown_tree__is_wall_clock(topdown->trees);
	double x = MARGIN;

	for (int i = 0; i < SVG__NR_BANDS; i++) {
		bool present = i == BAND__WITHHELD && !is_wall;

		for (int node = 0; node < topdown->trees->nr_nodes; node++)
			present |= svg__band(topdown->trees, node) == i;
		if (present)
			x = svg__legend_entry(out, i, x, y);
	}
	if (is_wall)
		return y + 14 + MARGIN;
	if (topdown->result->readings.kind == READINGS__SAMPLES)
		svg__text(out, WIDTH - MARGIN, y + 11, " text-anchor=\"end\"",
			  "pale: unsure; grey: too few samples");
	else if (topdown->level > 1)
		svg__text(out, WIDTH - MARGIN, y + 11, " text-anchor=\"end\"",
			  "pale: under its threshold");
	return y + 14 + MARGIN;
}

static double most_cycles(const struct topdown *topdown)
{
	struct topdown_row busiest = topdown__busiest(topdown);

	return row__outcome(&busiest)->cycles;
}

double svg__compared_trees(FILE *out, const struct topdown *topdown, const struct topdown *before,
			   double y)
{
	double full = before ? fmax(most_cycles(before), most_cycles(topdown)) : 0;

	if (before)
		y = svg__trees(out, before, "Before:", y, full);
	y = svg__trees(out, topdown, before ? "After:" : "", y, full);
	return draw_legend(out, topdown, y + 4);
}

double svg__samples(FILE *out, const struct topdown *topdown, const struct call_tree *stacks,
		    double y)
{
	/* A flame graph can be taller than a screen, so its legend comes first. */
	if (topdown)
		y = draw_legend(out, topdown, y + 4) - MARGIN;
	return svg__functions(out, topdown, stacks, y + 8) + MARGIN;
}

static void start(struct story *story, const struct picture *picture)
{
	const struct topdown *topdown = picture->topdown;
	int len = format__cut(picture->title, 80);

	if (!topdown) {
		story__start(story, "Call chains of %.*s", len, picture->title);
	} else if (topdown_tree__is_wall_clock(topdown->trees)) {
		story__start(story, "Elapsed time of %.*s", len, picture->title);
	} else {
		const struct readings *r = &topdown->result->readings;

		story__start(story, "Top-down of %.*s on %s%s", len, picture->title,
			     *r->model.id ? r->model.name : "an unnamed CPU",
			     r->kind == READINGS__SHARES ? ", with the sender's figures" : "");
	}
}

static double draw(FILE *out, const struct picture *picture, double y)
{
	const struct topdown *topdown = picture->topdown;

	if (picture->stacks || !topdown)
		return svg__samples(out, topdown, picture->stacks, y);
	if (picture->wall && picture->wall != topdown)
		y = svg__compared_trees(out, picture->wall, /*before=*/NULL, y);
	if (picture->timeline->whole.nr)
		return draw_legend(out, topdown, svg__timeline(out, picture->timeline, y + 8) + 4);
	return svg__compared_trees(out, topdown, /*before=*/NULL, y);
}

int svg__write(const char *path, const struct picture *picture)
{
	struct story story;

	start(&story, picture);
	story.y = draw(story.out, picture, story.y);
	return story__write(&story, path);
}
