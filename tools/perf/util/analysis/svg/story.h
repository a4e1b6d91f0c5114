/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_STORY_H
#define __PERF_ANALYSIS_STORY_H

#include <locale.h>
#include <stdio.h>
#include <linux/compiler.h>

struct call_tree;
struct path;
struct regions;
struct spans;
struct topdown;

/*
 * A picture of several chapters, drawn from the top down:
 *
 *	story__start(&story, "Where the time of %s goes", title);
 *	story__trees(&story, "The time", view->wall, NULL);
 *	printer.out = story__start_text(&story);
 *	printer__findings(&printer, view);
 *	story__end_text(&story, "Findings");
 *	err = story__write(&story, path);
 *
 * A chapter with nothing in it is left out. Numbers are in the C locale until it is written.
 */

/**
 * struct story - Only the files that draw a chapter look inside.
 * @out: Takes the elements.
 * @y: The bottom of what has been drawn.
 * @body: What @out has written.
 * @size: Its length.
 * @printed: Takes a chapter of text.
 * @text: What @printed has written.
 * @text_size: Its length.
 * @locale: To go back to.
 */
struct story {
	FILE *out;
	double y;
	char *body;
	size_t size;
	FILE *printed;
	char *text;
	size_t text_size;
	locale_t locale;
};

__printf(2, 3) void story__start(struct story *story, const char *format, ...);

/* Also frees the story. Returns 0, or -1 after printing an error. */
int story__write(struct story *story, const char *path);

/* Start a chapter, for the caller to draw. */
void story__heading(struct story *story, const char *heading);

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

#endif /* __PERF_ANALYSIS_STORY_H */
