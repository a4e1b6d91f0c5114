/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SVG_PARTS_H
#define __PERF_ANALYSIS_SVG_PARTS_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/compiler.h>

#include "analysis/core/wall-times.h"
#include "analysis/svg/svg.h"

struct call_node;
struct topdown_tree;

/* What the charts share. Each draws from @y down, and returns where it ended. */

#define WIDTH		960
#define MARGIN		20
#define CHART_WIDTH	(WIDTH - 2 * MARGIN)
#define ROW_HEIGHT	34
#define LETTER_WIDTH	6.6	/* of 12-pixel text, generously */
#define BOX_HEIGHT	18
#define BASELINE	12	/* of its label, from its top */
#define GREY		"#ddd"
#define PALE		"0.45"

struct svg_band {
	const char *match, *name, *fill;
};

extern const struct svg_band svg_bands[SVG__NR_BANDS];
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

/* As much of a name as fits a box. */
void svg__label(FILE *out, const char *name, double x, double y, double width);

__printf(5, 6) void svg__text(FILE *out, double x, double y, const char *attributes,
			      const char *format, ...);

/* With @full, widths are in proportion to cycles, and that many fill the chart. */
double svg__trees(FILE *out, const struct topdown *topdown, const char *caption, double y,
		  double full);
double svg__timeline(FILE *out, const struct timeline *timeline, double y);
double svg__functions(FILE *out, const struct topdown *topdown, const struct call_tree *stacks,
		      double y);

/* Those with their legends. A baseline goes above, to the same scale. */
double svg__compared_trees(FILE *out, const struct topdown *topdown, const struct topdown *before,
			   double y);
double svg__samples(FILE *out, const struct topdown *topdown, const struct call_tree *stacks,
		    double y);

/* Returns where the next one starts. */
double svg__legend_entry(FILE *out, int band, double x, double y);

/**
 * struct flame - A flame graph. A picture has one at most.
 * @stacks: Its boxes and their widths.
 * @describe: Write a box's numbers, each line after a newline, and fill in its zeroed stripes.
 * @data: For @describe.
 */
struct flame {
	const struct call_tree *stacks;
	void (*describe)(const struct flame *flame, const struct call_node *frame, FILE *out,
			 struct stripes *stripes);
	const void *data;
};

double svg__flame(FILE *out, const struct flame *flame, double y);
void svg__script(FILE *out);

#endif /* __PERF_ANALYSIS_SVG_PARTS_H */
