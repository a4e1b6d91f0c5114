/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SVG_H
#define __PERF_ANALYSIS_SVG_H

struct call_tree;
struct topdown;

/* --svg: the top-down result as one self-contained picture. */

/* What has a colour. */
enum {
	BAND__FRONTEND, BAND__SPECULATION, BAND__BACKEND, BAND__OTHER, BAND__RETIRING,
	BAND__USER, BAND__KERNEL, BAND__RUNNABLE, BAND__SLEEP, BAND__LOCK, BAND__DISK, BAND__PEER,
	BAND__BLOCKED,
	BAND__SLOWER, BAND__FASTER,
	BAND__PLAIN, BAND__WITHHELD, SVG__NR_BANDS
};

/**
 * struct strip - Level 1 over time. Neighbouring intervals are merged to bound its memory.
 * @name: Of its scope, in a heat map.
 * @steps: Each has its start and end, and for each band its share times its weight.
 * @nr: How many.
 * @stride: How many intervals make a step, less 1.
 * @filled: How many the last one has.
 */
struct strip {
	char *name;
	struct strip_step {
		double start, end, weight, bands[SVG__NR_BANDS];
	} *steps;
	int nr, stride, filled;
};

/* The strip of the whole, and one for each CPU. A zeroed one is empty. */
struct timeline {
	struct strip whole, *scopes;
	int nr_scopes;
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

/* Returns 0, or -1 after printing an error. */
int svg__write(const char *path, const struct picture *picture);

#endif /* __PERF_ANALYSIS_SVG_H */
