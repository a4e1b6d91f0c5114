// SPDX-License-Identifier: GPL-2.0
/* The page, its colours, and its chapters of text. */
#include <math.h>
#include <stdarg.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/base/file.h"
#include "analysis/core/result.h"
#include "analysis/svg/parts.h"
#include "analysis/tree/wall-clock.h"
#include "util/format.h"

#define LINE_HEIGHT	15
/* Of 12-pixel monospace, in the width of a chart. */
#define MAX_COLUMNS	124
/* Of the rest of a line that is longer: deeper than any line of an answer starts. */
#define WRAP_INDENT	32

/* Okabe and Ito's palette, which all kinds of colour blindness can tell apart. */
const struct svg_band svg_bands[SVG__NR_BANDS] = {
	{ "frontend bound", "#56b4e9" },
	{ "bad speculation", "#f0e442" },
	{ "backend bound", "#e69f00" },
	{ "SMT contention", "#cc79a7" },
	{ "retiring", "#009e73" },
	{ "running", "#009e73" },
	{ "in the kernel", "#e69f00" },
	{ "waiting for a CPU", "#f0e442" },
	{ "timer", "#56b4e9" },
	{ "lock", "#d55e00" },
	{ "disk", "#cc79a7" },
	{ "peer", "#0072b2" },
	{ "blocked", "#999999" },
	{ "slower", "#d55e00" },
	{ "faster", "#56b4e9" },
	{ "sampled", "#f3cf80" },
	{ "withheld", "url(#hatch)" },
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
	static const char * const words[] = { "frontend", "bad_spec", "backend", NULL, "retiring" };

	if (topdown_tree__is_wall_clock(tree))
		return svg_wall_bands[node];
	while (tree->nodes[node].parent >= 0)
		node = tree->nodes[node].parent;
	for (int i = 0; i <= BAND__RETIRING; i++) {
		if (words[i] &&
		    strstr(node_name__usual(topdown__metric(tree, node)->name), words[i]))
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

double svg__legend(FILE *out, int first, int last, double x, double y)
{
	for (int band = first; band <= last; band++) {
		fprintf(out,
			"<rect x=\"%.1f\" y=\"%.1f\" width=\"14\" height=\"14\" fill=\"%s\"/>\n",
			x, y, svg_bands[band].fill);
		svg__text(out, x + 19, y + 11, "", "%s", svg_bands[band].name);
		x += 36 + LETTER_WIDTH * strlen(svg_bands[band].name);
	}
	return x;
}

void story__legend(struct story *story, const struct topdown *topdown)
{
	bool is_wall = topdown_tree__is_wall_clock(topdown->trees);
	double x = MARGIN, y = story->y + 4;

	for (int i = 0; i < SVG__NR_BANDS; i++) {
		bool present = i == BAND__WITHHELD && !is_wall;

		for (int node = 0; node < topdown->trees->nr_nodes; node++)
			present |= svg__band(topdown->trees, node) == i;
		if (present)
			x = svg__legend(story->out, i, i, x, y);
	}
	if (!is_wall && topdown->result->readings.kind == READINGS__SAMPLES)
		svg__text(story->out, WIDTH - MARGIN, y + 11, AT_END,
			  "pale: unsure; grey: too few samples");
	else if (!is_wall && topdown->level > 1)
		svg__text(story->out, WIDTH - MARGIN, y + 11, AT_END, "pale: under its threshold");
	story->y = y + 14;
}

void story__start(struct story *story, const char *format, ...)
{
	char title[256];
	va_list args;

	va_start(args, format);
	vscnprintf(title, sizeof(title), format, args);
	va_end(args);
	*story = (struct story){ .y = 38, .locale = format__use_c_locale() };
	story->out = must_memstream(&story->body, &story->size);
	svg__text(story->out, MARGIN, 26, " font-size=\"15\" font-weight=\"bold\"", "%s", title);
}

int story__write(struct story *story, const char *path)
{
	char *whole;
	int status;

	/* The height comes first in the file, and is known last. */
	fclose(story->out);
	whole = must_printf("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%.0f\" viewBox=\"0 0 %d %.0f\" font-family=\"sans-serif\" font-size=\"12\">\n"
			    "<defs><pattern id=\"hatch\" width=\"8\" height=\"8\" patternUnits=\"userSpaceOnUse\" patternTransform=\"rotate(45)\"><rect width=\"8\" height=\"8\" fill=\"#eee\"/><rect width=\"2\" height=\"8\" fill=\"#aaa\"/></pattern></defs>\n"
			    "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s</svg>\n",
			    WIDTH, story->y, WIDTH, story->y, story->body);
	uselocale(story->locale);
	status = file__export(path, EXPORT__SVG, whole, strlen(whole));
	free(whole);
	free(story->body);
	return status;
}

void story__heading(struct story *story, const char *heading)
{
	fprintf(story->out, "<path d=\"M%d %.1fh%d\" stroke=\"#ccc\"/>\n", MARGIN, story->y,
		CHART_WIDTH);
	svg__text(story->out, MARGIN, story->y + 20, " font-size=\"14\" font-weight=\"bold\"", "%s",
		  heading);
	story->y += 26;
}

FILE *story__start_text(struct story *story)
{
	story->printed = must_memstream(&story->text, &story->text_size);
	return story->printed;
}

static void draw_line(struct story *story, const char *line)
{
	if (!*line)
		story->y += LINE_HEIGHT / 2;
	for (int indent = 0; *line; indent = WRAP_INDENT) {
		int len = format__cut(line, MAX_COLUMNS - indent);

		story->y += LINE_HEIGHT;
		svg__text(story->out, MARGIN, story->y,
			  " font-family=\"monospace\" xml:space=\"preserve\"", "%*s%.*s",
			  indent, "", len, line);
		line += len;
	}
}

void story__end_text(struct story *story, const char *heading)
{
	char *rest, *line;

	fclose(story->printed);
	rest = story->text + strspn(story->text, "\n");
	if (*skip_spaces(rest)) {
		story__heading(story, heading);
		while ((line = strsep(&rest, "\n")) && (*line || (rest && *skip_spaces(rest))))
			draw_line(story, line);
		story->y += MARGIN;
	}
	free(story->text);
}
