/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_TALLY_H
#define __PERF_ANALYSIS_TALLY_H

#include "analysis/core/findings.h"

struct stat_result;

/*
 * What outlasts one interval or run: sums, means and their errors, and the memory of a bad
 * count, which must not vanish in an average.
 */

struct moments {
	double mean, squares;
};

/* The standard error of the mean of @n values; NaN for fewer than two. */
double moments__error(const struct moments *moments, int n);

/**
 * struct tally - A zeroed one is empty.
 * @runs: How many runs have been added.
 * @intervals: How many intervals have been added since their sum was last taken.
 * @scopes: What is kept of each scope and its events.
 * @nr_scopes: How many.
 * @scope_of: Optional: for each scope of the interval to be added, its scope in the sum; in order.
 * @sum_seconds: The length of the intervals.
 * @findings: Why counts were invalid.
 * @metrics: By scope and metric, over the runs.
 * @seconds: Over the runs, as are the next three.
 * @user_seconds: See @seconds.
 * @system_seconds: See @seconds.
 * @peak_memory: See @seconds.
 * @largest_peak: The most that it was in any run.
 */
struct tally {
	int runs, intervals;
	struct tally_scope *scopes;
	int nr_scopes;
	const int *scope_of;
	double sum_seconds;
	struct findings findings;
	struct moments *metrics, seconds, user_seconds, system_seconds, peak_memory;
	double largest_peak;
};

void tally__exit(struct tally *tally);

/*
 * Add an interval or a run that has been evaluated. Between the intervals of the first run,
 * it may gain events and scopes, after those that it had; and with @scope_of, lose scopes.
 */
void tally__add(struct tally *tally, const struct stat_result *result);

/* Make the sum of the intervals the result's counts, less a few bad CPUs; and start a new sum. */
void tally__take_sum(struct tally *tally, struct stat_result *result);

/* Evaluate the result, with every count invalid that ever was. @means: of the runs' means. */
void tally__evaluate(struct tally *tally, struct stat_result *result, bool means);

#endif /* __PERF_ANALYSIS_TALLY_H */
