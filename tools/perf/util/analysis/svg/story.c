// SPDX-License-Identifier: GPL-2.0
#include "analysis/svg/story.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/base/file.h"
#include "analysis/core/call-tree.h"
#include "analysis/svg/parts.h"
#include "util/format.h"

#define LINE_HEIGHT	15
/* Of 12-pixel monospace, in the width of a chart. */
#define MAX_COLUMNS	124
/* Of the rest of a line that is longer: deeper than any line of an answer starts. */
#define WRAP_INDENT	32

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

/* perf colours its text if the terminal has colours, wherever the text goes. */
static void strip_colors(char *text)
{
	char *start;

	while ((start = strstr(text, "\033["))) {
		char *end = start + 2 + strspn(start + 2, "0123456789;");

		end += *end == 'm';
		memmove(start, end, strlen(end) + 1);
		text = start;
	}
}

static void draw_line(struct story *story, const char *line)
{
	if (!*line)
		story->y += LINE_HEIGHT / 2;
	for (int indent = 0; *line; indent = WRAP_INDENT) {
		int len = format__cut(line, MAX_COLUMNS - indent) ?: 1;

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
	strip_colors(story->text);
	rest = story->text + strspn(story->text, "\n");
	if (*skip_spaces(rest)) {
		story__heading(story, heading);
		while ((line = strsep(&rest, "\n")) && (*line || (rest && *skip_spaces(rest))))
			draw_line(story, line);
		story->y += MARGIN;
	}
	free(story->text);
}

void story__trees(struct story *story, const char *heading, const struct topdown *topdown,
		  const struct topdown *before)
{
	if (!topdown)
		return;
	story__heading(story, heading);
	story->y = svg__compared_trees(story->out, topdown, before, story->y);
}

void story__flame(struct story *story, const char *heading, const struct topdown *boxes,
		  const struct call_tree *stacks)
{
	if (stacks->nr < 2 || !stacks->frames->size)
		return;
	story__heading(story, heading);
	story->y = svg__samples(story->out, boxes, stacks, story->y);
}
