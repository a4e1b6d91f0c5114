/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_COMPARE_H
#define __PERF_ANALYSIS_COMPARE_H

#include "analysis/core/findings.h"
#include "analysis/event/event-id.h"

struct view;

/**
 * struct quantity - An event, a metric or a time, in one scope of one result.
 * @name: Its label or name.
 * @unit: Or empty.
 * @scope: The name of the scope.
 * @pmu: Or empty.
 * @cgroup: Or empty.
 * @id: For an event; else NULL.
 * @whole: Its scope is the whole.
 * @percent: It is a percentage.
 * @repeat: An earlier event of its scope is the same one.
 * @fell_back: It is of user space only, and as far as is known nobody asked for that.
 * @levels: The privilege levels that the labels of its events exclude.
 * @scale: For an event, what its count was multiplied by.
 * @value: NaN if there is none.
 * @error: The standard error of a mean of runs, or NaN.
 * @verdict: Of the value.
 * @obstacle: Why no condition can be tested on the value, as the end of "it ..."; or NULL.
 */
struct quantity {
	char *name;
	const char *unit, *scope, *pmu, *cgroup;
	const struct event_id *id;
	bool whole, percent, repeat, fell_back;
	u8 levels;
	double scale, value, error;
	enum verdict verdict;
	const char *obstacle;
};

/**
 * struct side - The quantities of a view, scope by scope.
 * @view: The view; its result may be NULL.
 * @quantities: The quantities.
 * @nr: How many.
 * @runs: How many runs they are the mean of.
 */
struct side {
	const struct view *view;
	struct quantity *quantities;
	int nr, runs;
};

/* @all: also those of events that a scope has no count of, so that the list is always the same. */
void side__init(struct side *side, const struct view *view, bool all);
void side__exit(struct side *side);

/* The quantity of the whole with this name, or NULL. */
const struct quantity *side__find(const struct side *side, const char *name);

/**
 * struct change - A quantity, before and after.
 * @before: NULL if the baseline does not have it.
 * @after: NULL if only the baseline does.
 * @difference: NaN without both values, or if they are not of the same thing.
 * @low: Where its confidence interval starts; NaN without repeats on both sides, as is @high.
 * @high: Where that ends.
 * @p: Of Welch's t-test, or NaN.
 * @unlike: Why the two cannot be compared, as the end of "it ..."; or NULL.
 * @means: For pairs, whose values are medians: the means before and after.
 * @means_differ: For pairs: by more than chance would make them, in one direction, once in 20.
 */
struct change {
	const struct quantity *before, *after;
	double difference, low, high, p;
	const char *unlike;
	double means[2];
	bool means_differ;
};

#define CHANGE__UNKNOWN(from, to) ((struct change){ \
	.before = from, .after = to, .difference = NAN, .low = NAN, .high = NAN, .p = NAN })

/**
 * struct pairs - Runs of two commands that took turns. A zeroed one is empty.
 * @values: For each side, by run and then by quantity.
 * @nr: For each side, how many values.
 * @width: How many quantities a run has.
 * @last: No more will be added.
 */
struct pairs {
	double *values[2];
	int nr[2], width;
	bool last;
};

/* Add the run that @view has just evaluated. */
void pairs__add(struct pairs *pairs, bool after, const struct view *view);

/**
 * struct comparison - A result beside its baseline.
 * @before: The baseline, which may have no result.
 * @after: The result.
 * @changes: Those of @after in order, then those that only @before has.
 * @nr: How many.
 * @assumed_runs: A file did not say how many runs it was of, so this many is assumed; or 0.
 * @paired: The sides took turns. Their values are then medians.
 * @last_look: And there will be no more pairs.
 */
struct comparison {
	struct side before, after;
	struct change *changes;
	int nr, assumed_runs;
	bool paired, last_look;
};

/* With under two @pairs, the sides are compared as they are. */
void comparison__init(struct comparison *comparison, const struct view *before,
		      const struct view *after, const struct pairs *pairs);
void comparison__exit(struct comparison *comparison);

/* How much a node of a tree changed. @parent is the index of another, or -1. */
struct node_change {
	int parent;
	double change;
};

/*
 * The node that moved the most in the direction of @whole, or the deepest under it that has half
 * of its parent's change. Returns its index, or -1.
 */
int node_changes__culprit(const struct node_change *nodes, int nr, double whole);

/**
 * comparison__explain() - Find the top-down node that accounts for the change in cycles.
 * @comparison: With a tree on both sides.
 * @cycles: Gets the change in cycles.
 * @of_node: Gets the change in the node's share times the cycles.
 *
 * Return: Its name, or NULL.
 */
const char *comparison__explain(const struct comparison *comparison, double *cycles,
				double *of_node);

/* A sentence on what the time moved through, which the caller frees; or NULL. */
char *comparison__explain_time(const struct comparison *comparison);

#endif /* __PERF_ANALYSIS_COMPARE_H */
