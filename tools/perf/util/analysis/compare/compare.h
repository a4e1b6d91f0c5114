/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_COMPARE_H
#define __PERF_ANALYSIS_COMPARE_H

#include "analysis/compare/quantity.h"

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
void pairs__exit(struct pairs *pairs);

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

/* @pairs may be NULL or empty. @all is as for side__init(). */
void comparison__init(struct comparison *comparison, const struct view *before,
		      const struct view *after, const struct pairs *pairs, bool all);
void comparison__exit(struct comparison *comparison);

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
