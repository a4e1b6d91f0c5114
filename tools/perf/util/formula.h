/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_FORMULA_H
#define __PERF_ANALYSIS_FORMULA_H

#include <stdbool.h>
#include <linux/types.h>

#include "analysis/base/index.h"
#include "util/expr.h"

/*
 * Formulas, parsed once by expr.y and then evaluated as often as there are counts.
 *
 * All the formulas of a run live in one graph. A node is known by its index, operands come
 * before their users, and equal sub-expressions are one node, so that evaluating is one pass
 * over an array in which a shared sub-metric is computed once.
 */

struct formula_node {
	enum expr_op op;
	int args[3];		/* of EXPR_OP__ID, the first is the caller's number for the input */
	double constant;
	u64 visited;		/* the last walk that reached it */
	bool kept;		/* formulas__evaluate() computes it */
};

/**
 * struct formulas - The graph. A zeroed one is empty.
 * @nodes: The nodes.
 * @values: Of each node. The caller sets those of the inputs; formulas__evaluate() the rest.
 * @nr: How many there are.
 * @index: Finds a node by its contents.
 * @walk: The number of the current walk.
 * @steps: The kept nodes that are not leaves, each after its operands.
 * @nr_steps: How many there are.
 */
struct formulas {
	struct formula_node *nodes;
	double *values;
	int nr;
	struct index index;
	u64 walk;
	struct formula_step *steps;
	int nr_steps;
};

/**
 * struct formula_names - What the names in a formula stand for.
 * @resolve: The node for an ID, or for source_count(), aggr_nr() or has_event() of it, as @op
 *           says. It may compile the formula of a metric by that name.
 * @machine: Optional. The node for a literal such as "#smt_on", or for strcmp_cpuid_str() of a
 *           CPUID; or FORMULA__NONE to ask the host.
 * @scanner: For the host's literals and '?'.
 */
struct formula_names {
	int (*resolve)(struct formula_names *names, enum expr_op op, const char *id);
	int (*machine)(struct formula_names *names, const char *name);
	struct expr_scanner_ctx scanner;
};

#define FORMULA__NONE (-1)

void formulas__exit(struct formulas *formulas);
int formulas__constant(struct formulas *formulas, double value);
int formulas__input(struct formulas *formulas, int number);
int formulas__binary(struct formulas *formulas, enum expr_op op, int a, int b);
int formulas__if(struct formulas *formulas, int condition, int then, int otherwise);

/* Returns the node of the result, or FORMULA__NONE if @text does not parse. */
int formulas__compile(struct formulas *formulas, const char *text, struct formula_names *names);

/**
 * struct formula_copy - How to copy formulas to another graph, with other inputs.
 * @from: The graph that has them.
 * @to: The one that gets them.
 * @copies: Optional: by node of @from, its copy so far, or FORMULA__NONE.
 * @input: The node of @to that replaces the input with this number.
 * @data: For @input.
 */
struct formula_copy {
	const struct formulas *from;
	struct formulas *to;
	int *copies;
	int (*input)(int number, void *data);
	void *data;
};

/* Returns the copy of @node. What has become constant is folded, and a dead branch is not read. */
int formulas__copy(const struct formula_copy *copy, int node);

/* Have formulas__evaluate() compute @node. A branch that folding ruled out costs nothing. */
void formulas__keep(struct formulas *formulas, int node);
void formulas__evaluate(struct formulas *formulas);

/**
 * formulas__inputs() - List the inputs that a node depends on.
 * @formulas: The graph.
 * @node: The node.
 * @taken: Follow only the branches that the last evaluation took.
 * @numbers: Gets the inputs' numbers, each once. Room for all there are.
 * @branches: Optional. Set if the answer can differ with @taken.
 *
 * Return: How many.
 */
int formulas__inputs(struct formulas *formulas, int node, bool taken, int *numbers,
		     bool *branches);

/* Did the last evaluation of @node use @other? */
bool formulas__uses(struct formulas *formulas, int node, int other);

/* Given bits for some nodes, add them to every kept node that the last evaluation made of those. */
void formulas__spread(const struct formulas *formulas, u8 *marks);

#endif /* __PERF_ANALYSIS_FORMULA_H */
