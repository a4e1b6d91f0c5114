/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SVG_PARTS_H
#define __PERF_ANALYSIS_SVG_PARTS_H

#include <stdio.h>
#include <linux/compiler.h>

#include "analysis/output/svg.h"

struct topdown_tree;

/* What the charts share. Each draws from @y down, and returns where it ended. */

#define WIDTH		960
#define MARGIN		20
#define CHART_WIDTH	(WIDTH - 2 * MARGIN)
#define ROW_HEIGHT	34
#define CHAR_WIDTH	6.6	/* of 12-pixel text, generously */
#define WITHHELD	(SVG__NR_BANDS - 1)

struct svg_band {
	const char *match, *name, *fill;
};

extern const struct svg_band svg_bands[SVG__NR_BANDS];

/* The band of a node's ancestor at level 1. */
int svg__band(const struct topdown_tree *tree, int node);

__printf(5, 6) void svg__text(FILE *out, double x, double y, const char *attributes,
			      const char *format, ...);

/* With @full, widths are in proportion to cycles, and that many fill the chart. */
double svg__trees(FILE *out, const struct topdown *topdown, const char *caption, double y,
		  double full);
double svg__timeline(FILE *out, const struct timeline *timeline, double y);
double svg__functions(FILE *out, const struct topdown *topdown, const struct stacks *stacks,
		      double y);

#endif /* __PERF_ANALYSIS_SVG_PARTS_H */
