/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_FUNCTIONS_H
#define __PERF_ANALYSIS_FUNCTIONS_H

#include "analysis/compare/costs.h"
#include "analysis/compare/statistics.h"

/*
 * A comparison by function:
 *
 *	costs__add(&sides[0], &before);
 *	costs__add(&sides[1], &after);
 *	function_diff__init(&diff, sides);
 *	... see print/print.h ...
 *	function_diff__exit(&diff);
 *
 * Amounts are those of one run, in the unit of the costs. An array of two is before and after.
 */

enum change_kind {
	CHANGE__NOISE,
	CHANGE__SMALL,		/* beyond its noise, but under SHIFT__LEAST of the whole */
	CHANGE__MOVED,		/* it was inlined or renamed, and that is all */
	CHANGE__CHANGED,
};

/**
 * struct changed_line - A line of the user's own behind a change.
 * @function: The function that it is in.
 * @file: Its file, or NULL if there are no line tables.
 * @short_file: That, from the working folder.
 * @text: Its source, or NULL.
 * @line: Its number: in the new build, unless the cost fell.
 * @change: Its part of the function's change.
 */
struct changed_line {
	const char *function, *file, *short_file, *text;
	int line;
	double change;
};

/**
 * struct function_change - One function of both builds.
 * @images: Its module on each side, or NULL.
 * @name: Its bare name.
 * @source: Its source file if others of the binary have the same name, else NULL.
 * @dso: The name of its binary: after the change, if that has it.
 * @number: Its place before the rows were sorted.
 * @cost: As measured.
 * @moved: How much of the difference of those came from or went to other functions.
 * @shift: The change, without @moved.
 * @kind: What to make of that.
 * @exists: Whether the build has such a function, sampled or not.
 * @same_code: Both have, with the same instructions.
 * @edited: Both have, with other instructions.
 * @why: On each side.
 * @evidence: For the second of those, or NULL.
 * @node: The deepest node that has most of the change, or NULL.
 * @same_mix: Each node at level 1 grew or shrank about alike.
 * @moved_with: The function that it gave time to or took the most from, or NULL.
 * @note: A sentence on where its time moved, or NULL.
 * @lines: Optional: the largest first.
 * @nr_lines: How many.
 * @nodes: Its cost in all runs: by side, then node of that side.
 * @bodies: Its instructions on each side.
 */
struct function_change {
	const struct image *images[2];
	const char *name, *source, *dso;
	int number;
	double cost[2], moved;
	struct shift shift;
	enum change_kind kind;
	bool exists[2], same_code, edited;
	enum why why[2];
	const char *evidence, *node;
	bool same_mix;
	const char *moved_with;
	char *note;
	struct changed_line *lines;
	int nr_lines;
	struct node_cost *nodes[2];
	struct body bodies[2];
};

/**
 * struct function_diff - All of them.
 * @sides: The two sides. The @scope of each node of their calls is set to its row.
 * @pairs: How many runs a side. Several are taken to have been made in turns.
 * @runs: As many; or 1 if they are too few for their scatter to tell, and are taken as one.
 * @rows: The functions, the largest change first.
 * @nr: How many.
 * @summary: Of all rows.
 * @row_of: By side, then function of that side: its row.
 * @warnings: What makes the sides hard to compare.
 * @nr_warnings: How many.
 */
struct function_diff {
	struct costs *sides;
	int pairs, runs;
	struct function_change *rows;
	int nr;
	struct shift_summary summary;
	int *row_of[2];
	char **warnings;
	int nr_warnings;
};

/* @sides has two, with at least a run each. They must outlast @diff. */
void function_diff__init(struct function_diff *diff, struct costs *sides);
void function_diff__exit(struct function_diff *diff);

/* The steps of that: a row for each function, and what moved between them. */
void function_diff__match(struct function_diff *diff);
void function_diff__follow_moves(struct function_diff *diff);

/* Give each function of @diff that ran for longer or shorter its node in @by_cycles. */
void function_diff__take_nodes(struct function_diff *diff, const struct function_diff *by_cycles);

__printf(2, 3) void function_diff__warn(struct function_diff *diff, const char *format, ...);

#endif /* __PERF_ANALYSIS_FUNCTIONS_H */
