/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SVG_PARTS_H
#define __PERF_ANALYSIS_SVG_PARTS_H

#include <stdbool.h>

#include "analysis/core/wall-times.h"
#include "analysis/svg/svg.h"

struct call_node;
struct topdown_tree;

/* What the charts share. Each draws from its story's @y down, and moves that. */

#define WIDTH		960
#define MARGIN		20
#define CHART_WIDTH	(WIDTH - 2 * MARGIN)
#define LETTER_WIDTH	6.6	/* of 12-pixel text, generously */
#define BOX_HEIGHT	18
#define BASELINE	12	/* of its label, from its top */
#define PALE		"0.45"
#define AT_END		" text-anchor=\"end\""

/* What has a colour. */
enum {
	BAND__FRONTEND, BAND__SPECULATION, BAND__BACKEND, BAND__OTHER, BAND__RETIRING,
	BAND__USER, BAND__KERNEL, BAND__RUNNABLE, BAND__SLEEP, BAND__LOCK, BAND__DISK, BAND__PEER,
	BAND__BLOCKED,
	BAND__SLOWER, BAND__FASTER,
	BAND__PLAIN, BAND__WITHHELD, SVG__NR_BANDS
};

extern const struct svg_band {
	const char *name, *fill;
} svg_bands[SVG__NR_BANDS];

/* The band of each node of the tree of elapsed time. */
extern const int svg_wall_bands[WALL__NR_NODES];

/* The band of a state of the wall clock, or else of a node's ancestor at level 1. */
int svg__band(const struct topdown_tree *tree, int node);

/* Add each band's share of a scope, times @weight, to @bands. */
void svg__add_bands(const struct topdown_tree *tree, int scope, double weight, double *bands);

/* The colours of a box: a stripe for each band, of so many percent of it. The rest is grey. */
struct stripes {
	double bands[SVG__NR_BANDS];
	bool pale;
};

void svg__box(FILE *out, const struct stripes *stripes, double x, double y, double width);
__printf(5, 6) void svg__text(FILE *out, double x, double y, const char *attributes,
			      const char *format, ...);

void story__heading(struct story *story, const char *heading);
/* The bands from @first to @last, at @y. Returns where they end. */
double svg__legend(FILE *out, int first, int last, double x, double y);
/* The bands of a tree. */
void story__legend(struct story *story, const struct topdown *topdown);

void story__timeline(struct story *story, const struct timeline *timeline);
/* A flame graph if there are call chains, and else a bar for each row. */
void story__samples(struct story *story, const struct topdown *topdown,
		    const struct call_tree *stacks);

/* Write a box's numbers, each line after a newline, and fill in its zeroed stripes. */
typedef void describe_fn(const void *data, const struct call_node *frame, double percent,
			 FILE *out, struct stripes *stripes);
/* A picture has one flame graph at most. */
void story__graph(struct story *story, const struct call_tree *stacks, describe_fn *describe,
		  const void *data);
extern const char svg_script[];

#endif /* __PERF_ANALYSIS_SVG_PARTS_H */
