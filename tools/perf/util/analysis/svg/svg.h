/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SVG_SVG_H
#define __PERF_ANALYSIS_SVG_SVG_H

#include <locale.h>
#include <stdio.h>
#include <linux/compiler.h>

struct call_tree;
struct function_diff;
struct path;
struct regions;
struct spans;
struct topdown;

/* --svg: a result as one self-contained picture. Each int is 0, or -1 after printing an error. */

/* Level 1 over time: a strip for the whole, and then one for each CPU. A zeroed one is empty. */
struct timeline {
	struct strip *strips;
	int nr;
};

/* Add an interval, with its scopes weighted by their cycles. */
void timeline__add(struct timeline *timeline, const struct topdown *topdown);
void timeline__exit(struct timeline *timeline);

/**
 * struct picture - What to draw.
 * @title: What was measured.
 * @topdown: The result. Without one, only @stacks are drawn.
 * @wall: Optional: a tree of elapsed time to draw first, if it is not @topdown.
 * @timeline: Optional: drawn instead of @topdown, if it has steps.
 * @stacks: Optional: for samples, their call chains.
 */
struct picture {
	const char *title;
	const struct topdown *topdown, *wall;
	const struct timeline *timeline;
	const struct call_tree *stacks;
};

int svg__write(const char *path, const struct picture *picture);

/* A comparison by function: its totals and its verdict, then story__changes(). */
int function_diff__draw(const struct function_diff *diff, const char *path);

/**
 * struct story - A picture of several chapters, drawn from the top down.
 * @out: Takes the elements.
 * @printed: Takes a chapter of text.
 * @body: What @out has written.
 * @text: What @printed has written.
 * @size: The length of @body.
 * @text_size: That of @text.
 * @y: The bottom of what has been drawn.
 * @locale: To go back to. Numbers are in the C locale until the story is written.
 *
 * A chapter with nothing in it is left out::
 *
 *	story__start(&story, "Where the time of %s goes", title);
 *	story__trees(&story, "The time", view->wall, NULL);
 *	printer.out = story__start_text(&story);
 *	printer__findings(&printer, view);
 *	story__end_text(&story, "Findings");
 *	err = story__write(&story, path);
 */
struct story {
	FILE *out, *printed;
	char *body, *text;
	size_t size, text_size;
	double y;
	locale_t locale;
};

__printf(2, 3) void story__start(struct story *story, const char *format, ...);
/* Also frees the story. */
int story__write(struct story *story, const char *path);

/* A chapter of what a printer writes to the stream, laid out as on a terminal. */
FILE *story__start_text(struct story *story);
void story__end_text(struct story *story, const char *heading);

/* A chapter of trees, if there are any, under those of an optional baseline. */
void story__trees(struct story *story, const char *heading, const struct topdown *topdown,
		  const struct topdown *before);

/* A chapter with a lane for each region and each thread, on which the path is marked. */
void story__lanes(struct story *story, const char *heading, const struct spans *spans,
		  const struct path *path, const struct regions *regions);

/* A chapter with the flame graph of recording__stacks(), if it has frames. @boxes may be NULL. */
void story__flame(struct story *story, const char *heading, const struct topdown *boxes,
		  const struct call_tree *stacks);

/* Three chapters: a differential flame graph, the functions with their lines, and what helps. */
void story__changes(struct story *story, const struct function_diff *diff);

#endif /* __PERF_ANALYSIS_SVG_SVG_H */
