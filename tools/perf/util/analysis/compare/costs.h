/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_COSTS_H
#define __PERF_ANALYSIS_COSTS_H

#include "analysis/base/index.h"
#include "analysis/compare/image.h"
#include "analysis/core/call-tree.h"

struct hit;
struct recording;

/*
 * One side of a comparison by function: what each function cost, in each of its recordings. It
 * holds nothing of a recording, so that they can be read one at a time.
 *
 * A cost is in cycles or, for the wall clock, in seconds of running and of being blocked. The wait
 * for a CPU behind other programs is kept apart: it falls on whichever function was preempted.
 */

/* The name of all that has no symbol in one binary. */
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
 * @image: The index of its binary.
 * @name: As in struct image_symbol.
 * @source: Likewise.
 * @runs: Its cost in each run; later runs had none.
 * @nr_runs: How many.
 * @variance: The sum of what sampling gives each of those.
 * @nodes: By node, or NULL.
 */
struct cost {
	long image;
	const char *name, *source;
	double *runs;
	int nr_runs;
	double variance;
	struct node_cost *nodes;
};

/**
 * struct costs - Set the first two, and zero the rest.
 * @title: What to call this side.
 * @wall_clock: The costs are seconds, not cycles.
 * @runs: How many recordings have been added.
 * @images: What the functions are in.
 * @nr_images: How many.
 * @functions: The functions.
 * @nr_functions: How many.
 * @nodes: The name and the parent's index, or -1, of each node of the first recording's trees.
 * @nr_nodes: How many.
 * @runnable: The seconds that all runs waited for a CPU, and that are no function's cost.
 * @nr_contended: How many runs had the finding lock-contention.
 * @kernel_hidden: The kernel was not sampled, so whose its time is, is a guess.
 * @stacks: The call chains of all runs, in cycles or nanoseconds. A frame's symbol is the index of
 *          its function, plus 1. With no chains, each function is under the root.
 * @cpu: The CPU of the first recording, or NULL.
 * @events: Its events.
 * @doubt: What speaks against one of the recordings, or NULL.
 * @index: Private.
 * @names: Private.
 * @measures: Private: the names of the events of cycles.
 */
struct costs {
	const char *title;
	bool wall_clock;
	int runs;
	struct image *images;
	int nr_images;
	struct cost *functions;
	int nr_functions;
	struct cost_node {
		const char *name;
		int parent;
	} *nodes;
	int nr_nodes;
	double runnable;
	int nr_contended;
	bool kernel_hidden;
	struct call_tree stacks;
	char *cpu, *events, *doubt;
	struct index index;
	struct strlist *names, *measures;
};

/**
 * costs__add() - Add a recording as one more run.
 * @costs: The side.
 * @rec: A recording that has been read, with the same @wall_clock in its profile.
 *
 * Return: 0; -ENODATA if it has no event that measures the costs; or -1 after printing an error.
 */
int costs__add(struct costs *costs, struct recording *rec);
void costs__exit(struct costs *costs);

/* The index of the function that a hit of any recording is a cost of, or -1 if it is none. */
int costs__function_of(struct costs *costs, const struct recording *rec, const struct hit *hit);

/* The index of the node of this name, or -1. */
int costs__find_node(const struct costs *costs, const char *name);

#endif /* __PERF_ANALYSIS_COSTS_H */
