// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/svg.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/base/file.h"
#include "analysis/base/format.h"
#include "analysis/core/result.h"
#include "analysis/output/svg-parts.h"
#include "analysis/tree/wall-clock.h"
#include "debug.h"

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
	{ NULL, "sampled", "#f3cf80" },
	{ NULL, "withheld", "url(#hatch)" },
};

static const int wall_bands[WALL__NR_NODES] = {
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
		return wall_bands[node];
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
		if (parent >= 0)
			bands[svg__band(tree, parent)] = fmax(bands[svg__band(tree, parent)] - share, 0);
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

static double draw_legend(FILE *out, const struct topdown *topdown, double y)
{
	bool is_wall = topdown_tree__is_wall_clock(topdown->trees);
	double x = MARGIN;

	for (int i = 0; i < SVG__NR_BANDS; i++) {
		bool present = i == BAND__WITHHELD && !is_wall;

		for (int node = 0; node < topdown->trees->nr_nodes; node++)
			present |= svg__band(topdown->trees, node) == i;
		if (!present)
			continue;
		fprintf(out,
			"<rect x=\"%.1f\" y=\"%.1f\" width=\"14\" height=\"14\" fill=\"%s\"/>\n", x,
			y, svg_bands[i].fill);
		svg__text(out, x + 19, y + 11, "", "%s", svg_bands[i].name);
		x += 36 + LETTER_WIDTH * strlen(svg_bands[i].name);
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

/* A baseline goes above, to the same scale. */
static double draw_trees(FILE *out, const struct topdown *topdown, const struct topdown *before,
			 double y)
{
	double full = before ? fmax(most_cycles(before), most_cycles(topdown)) : 0;

	if (before)
		y = svg__trees(out, before, "Before:", y, full);
	y = svg__trees(out, topdown, before ? "After:" : "", y, full);
	return draw_legend(out, topdown, y + 4);
}

static void draw_title(FILE *out, const struct picture *picture)
{
	const struct readings *r = &picture->topdown->result->readings;
	const char *bold = " font-size=\"15\" font-weight=\"bold\"";
	int len = format__cut(picture->title, 80);

	if (topdown_tree__is_wall_clock(picture->topdown->trees))
		svg__text(out, MARGIN, 26, bold, "Elapsed time of %.*s", len, picture->title);
	else
		svg__text(out, MARGIN, 26, bold, "Top-down of %.*s on %s%s", len, picture->title,
			  *r->model.id ? r->model.name : "an unnamed CPU",
			  r->kind == READINGS__SHARES ? ", with the sender's figures" : "");
}

static double draw(FILE *out, const struct picture *picture)
{
	const struct topdown *topdown = picture->topdown;
	double y = 38;

	draw_title(out, picture);
	/* A flame graph can be taller than a screen, so its legend comes first. */
	if (picture->stacks) {
		y = draw_legend(out, topdown, y + 4) - MARGIN;
		return svg__functions(out, topdown, picture->stacks, y + 8) + MARGIN;
	}
	if (picture->wall && picture->wall != topdown)
		y = draw_trees(out, picture->wall, picture->wall_before, y);
	if (picture->timeline->whole.nr && !picture->before)
		return draw_legend(out, topdown, svg__timeline(out, picture->timeline, y + 8) + 4);
	return draw_trees(out, topdown, picture->before, y);
}

static double draw_chains(FILE *out, const struct picture *picture)
{
	svg__text(out, MARGIN, 26, " font-size=\"15\" font-weight=\"bold\"", "Call chains of %.*s",
		  format__cut(picture->title, 80), picture->title);
	return svg__functions(out, NULL, picture->stacks, 46) + MARGIN;
}

int svg__write(const char *path, const struct picture *picture)
{
	/* The height comes first in the file, and is known last. */
	char *body, *whole;
	size_t size;
	FILE *memory = must_memstream(&body, &size);
	locale_t old = format__use_c_locale();
	double height = picture->topdown ? draw(memory, picture) : draw_chains(memory, picture);
	int status;

	fclose(memory);
	whole = must_printf("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%.0f\" viewBox=\"0 0 %d %.0f\" font-family=\"sans-serif\" font-size=\"12\">\n"
			    "<defs><pattern id=\"hatch\" width=\"8\" height=\"8\" patternUnits=\"userSpaceOnUse\" patternTransform=\"rotate(45)\"><rect width=\"8\" height=\"8\" fill=\"#eee\"/><rect width=\"2\" height=\"8\" fill=\"#aaa\"/></pattern></defs>\n"
			    "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s</svg>\n",
			    WIDTH, height, WIDTH, height, body);
	uselocale(old);
	status = file__replace(path, whole, strlen(whole));
	if (status)
		pr_err("Cannot write --svg %s: %m\n", path);
	free(whole);
	free(body);
	return status;
}
