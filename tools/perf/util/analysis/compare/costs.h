/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_COMPARE_COSTS_H
#define __PERF_ANALYSIS_COMPARE_COSTS_H

#include "analysis/base/index.h"
#include "analysis/compare/image.h"
#include "analysis/core/call-tree.h"

struct recording;

/*
 * One side of a comparison by function: what each function cost, in each of its recordings. It
 * holds nothing of a recording, so that they can be read one at a time.
 *
 * A cost is in cycles, or in seconds of running and of being blocked. The wait for a CPU behind
 * other programs is kept apart: it falls on whichever function was preempted.
 */

/* The name of all that has no symbol in one module. */
#define COST__UNNAMED "[unknown]"

/**
 * struct node_cost - A function's cost in one node of the tree.
 * @amount: The sum over the runs.
 * @known: That of the function's whole cost, where the node had a value.
 */
struct node_cost {
	double amount, known;
};

/**
 * struct cost - A function. Equal strings are one pointer.
 * @image: The index of its module's.
 * @name: As in struct image_symbol.
 * @source: See @name.
 * @runs: Its cost in each run; later runs had none.
 * @nr_runs: How many.
 * @total: Their sum.
 * @variance: The sum of what sampling gives each of those.
 * @nodes: By node.
 * @whys: How much of all runs had each why.
 * @evidence: For each, that of a frame which had it.
 */
struct cost {
	long image;
	const char *name, *source;
	double *runs;
	int nr_runs;
	double total, variance;
	struct node_cost *nodes;
	double whys[WHY__MAX];
	const char *evidence[WHY__MAX];
};

/**
 * struct line_cost - What a function cost by way of one of the user's lines: see stacks__own().
 * @name: Of the function that the line is in, or NULL.
 * @file: Its source, or NULL if there are no line tables.
 * @line: Its number.
 * @function: The index of the function that has the cost.
 * @amount: The sum over the runs.
 */
struct line_cost {
	const char *name, *file;
	int line, function;
	double amount;
};

/**
 * struct costs - Set the first two, and zero the rest.
 * @title: What to call this side.
 * @in_seconds: Else the costs are in cycles.
 * @runs: How many recordings have been added.
 * @names: Has the modules and the strings.
 * @images: By the number of a module.
 * @nr_images: How many.
 * @functions: The functions.
 * @nr_functions: How many.
 * @function_index: Finds those.
 * @lines: Their costs by line.
 * @nr_lines: How many.
 * @line_index: Finds those.
 * @nodes: The name and the parent's index, or -1, of each node of the first recording's trees.
 * @nr_nodes: How many.
 * @runnable: The seconds that all runs waited for a CPU, and that are no function's cost.
 * @nr_contended: How many runs had the finding lock-contention.
 * @kernel_hidden: The kernel was not sampled, so whose its time is, is a guess.
 * @calls: The stacks of all runs. A node's symbol is the index of its function, plus 1.
 * @cpu: The CPU of the first recording, or NULL.
 * @events: Its events.
 * @doubt: What speaks against one of the recordings, or NULL.
 */
struct costs {
	const char *title;
	bool in_seconds;
	int runs;
	struct stacks *names;
	struct image *images;
	int nr_images;
	struct cost *functions;
	int nr_functions;
	struct index function_index;
	struct line_cost *lines;
	int nr_lines;
	struct index line_index;
	struct cost_node {
		const char *name;
		int parent;
	} *nodes;
	int nr_nodes;
	double runnable;
	int nr_contended;
	bool kernel_hidden;
	struct call_tree calls;
	const char *cpu, *events, *doubt;
};

/*
 * Add a recording, whose profile is of time if the costs are, as one more run. Returns 0; -ENODATA
 * if it has no samples that measure the costs; or -1 after printing an error.
 */
int costs__add(struct costs *costs, struct recording *rec);
void costs__exit(struct costs *costs);

/* The index of the node of this name, or -1. */
int costs__find_node(const struct costs *costs, const char *name);

#endif /* __PERF_ANALYSIS_COMPARE_COSTS_H */
