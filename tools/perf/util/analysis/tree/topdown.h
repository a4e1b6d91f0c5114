/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_TOPDOWN_H
#define __PERF_ANALYSIS_TOPDOWN_H

#include "analysis/core/metrics-table.h"

struct request;
struct stat_result;
struct strbuf;

/* The top-down trees of a result: a model (models.h), bound to each PMU and cgroup. */

#define TOPDOWN__MAX_LEVEL 6
#define TOPDOWN__MAX_NODES 160

/**
 * struct topdown_node - A node.
 * @metric: Its index in the result's metrics.
 * @parent: The index of its parent node, or -1.
 * @description: From the table.
 * @sample_with: What follows "Sample with: " in its long description, or NULL.
 * @has_children: In the tables, whether or not the tree goes that deep.
 * @retires: It is retiring or a part of that: work done, and no loss.
 * @skipped: --drilldown did not go this way.
 * @lead: For a node without children: what to look at under it, or NULL.
 * @leads: The indices of those metrics that the readings have the events for.
 * @nr_leads: How many.
 * @lacks: The first thing that its formula needs and the readings lack, or NULL.
 */
struct topdown_node {
	int metric, parent;
	const char *description, *sample_with;
	bool has_children, retires, skipped;
	const struct topdown_lead *lead;
	int *leads, nr_leads;
	const char *lacks;
};

/**
 * struct topdown_outcome - What a tree says of one scope.
 * @verdict: The worst of its nodes' and findings'; unavailable if it has no level 1.
 * @bottleneck: The node at the end of the path of largest over-threshold nodes, or -1.
 * @runner_up: A node on the same path, or beside it, that is too close to call; or -1.
 * @undecided: There is no bottleneck because a node without a value, or noise, could decide it.
 * @rest: The sum of the level 1 nodes that have no value, if some have one; else NaN.
 * @cycles: NaN if unknown, as is @instructions.
 * @instructions: See @cycles.
 * @slots: See @cycles.
 * @time: The part of a task's time that was on this tree's kind of core.
 * @cpus_utilized: NaN if unknown, as are @ghz and @kernel.
 * @ghz: See @cpus_utilized.
 * @kernel: The part of the cycles that were the kernel's.
 * @idle: It did next to nothing beside the other scopes.
 */
struct topdown_outcome {
	enum verdict verdict;
	int bottleneck, runner_up;
	bool undecided;
	double rest, cycles, instructions, slots, time;
	double cpus_utilized, ghz, kernel;
	bool idle;
};

/**
 * struct topdown_tree - The tree of one PMU and cgroup.
 * @binder: Says which, and which variant of the formulas.
 * @nodes: Each before its children, siblings in a fixed order.
 * @nr_nodes: How many.
 * @outcomes: By scope, SCOPE__REST included.
 * @causes: The indices of its tma_bottleneck_* metrics, if they were asked for.
 * @nr_causes: How many.
 */
struct topdown_tree {
	struct table_binder binder;
	struct topdown_node *nodes;
	int nr_nodes;
	struct topdown_outcome *outcomes;
	int *causes, nr_causes;
};

/* One tree in one scope: what every format has a row, a line or a picture for. */
struct topdown_row {
	const struct topdown_tree *tree;
	int scope;
};

/**
 * struct topdown - The trees of a result.
 * @result: The result.
 * @trees: One for each PMU and cgroup.
 * @nr_trees: How many.
 * @level: Their depth.
 * @inferred_smt: What the events showed, if the readings did not say.
 * @top: Keep only this many rows, and fold the others into SCOPE__REST; or 0.
 * @rows: What there is to show, in order.
 * @nr_rows: How many.
 * @nr_folded: How many went into SCOPE__REST.
 * @worst: The row that loses the most cycles to its bottleneck.
 */
struct topdown {
	struct stat_result *result;
	struct topdown_tree *trees;
	int nr_trees, level;
	enum smt_state inferred_smt;
	int top;
	struct topdown_row *rows;
	int nr_rows, nr_folded;
	struct topdown_row worst;
};

/* The row after @row, or the first after NULL; NULL at the end. */
static inline const struct topdown_row *topdown__next_row(const struct topdown *topdown,
							  const struct topdown_row *row)
{
	row = row ? row + 1 : topdown->rows;
	return row < topdown->rows + topdown->nr_rows ? row : NULL;
}

/* It declares "row". */
#define topdown__for_each_row(topdown) \
	for (const struct topdown_row *row = NULL; (row = topdown__next_row(topdown, row));)

static inline const struct topdown_outcome *row__outcome(const struct topdown_row *row)
{
	return &row->tree->outcomes[row->scope];
}

static inline const struct place *row__place(const struct topdown_row *row)
{
	return &row->tree->binder.m->r->scopes[row->scope];
}

/* The folded row is of no one cgroup. */
static inline const char *row__cgroup(const struct topdown_row *row)
{
	return row__place(row)->kind == SCOPE__REST ? "" : row->tree->binder.cgroup;
}

/* Add the request's trees to a result that is not prepared yet. NULL if the CPU has none. */
struct topdown *request__add_trees(const struct request *request, struct stat_result *result);

/* The same for levels 1 to @level and no more; with 0, as many as the events allow. */
struct topdown *topdown__new(struct stat_result *result, int level);
void topdown__delete(struct topdown *topdown);

/* Write to @order the indices of the tree's causes, the largest in @scope first. */
void topdown_tree__rank_causes(const struct topdown_tree *tree, int scope, int *order);

/* Find the outcomes and the rows, once the result has been evaluated. */
void topdown__judge(struct topdown *topdown);

/* A step of that, for a tree of counters: the verdict and the bottleneck of one scope. */
void topdown_tree__judge(const struct topdown_tree *tree, int scope);

static inline const struct metric *topdown__metric(const struct topdown_tree *tree, int node)
{
	return &tree->binder.m->items[tree->nodes[node].metric];
}

static inline struct metric_value *topdown__value(const struct topdown_tree *tree, int node,
						  int scope)
{
	return metrics__value(tree->binder.m, tree->nodes[node].metric, scope);
}

static inline const char *topdown__lacks(const struct topdown_tree *tree, int node)
{
	return tree->nodes[node].lacks;
}

/* Are all its ancestors over their thresholds? */
bool topdown__is_shown(const struct topdown_tree *tree, int node, int scope);

/* For samples, whose first scope is the whole: a row's part of all the cycles. */
double topdown__cycles_percent(const struct topdown *topdown, const struct topdown_row *row);

/* The tree and scope with the most cycles. */
struct topdown_row topdown__busiest(const struct topdown *topdown);

/* Where there is room for one row a scope: that of the kind of core that had most of its cycles. */
struct topdown_row topdown__row_of(const struct topdown *topdown, int scope);

/*
 * Append to @event, as -e takes it, the one whose samples show where a node's cost arises: that of
 * the node, or of its nearest ancestor that the table names one for. Returns that node, or -1.
 */
int topdown__sampling_event(const struct topdown_tree *tree, int node, bool precise,
			    struct strbuf *event);

#endif /* __PERF_ANALYSIS_TOPDOWN_H */
