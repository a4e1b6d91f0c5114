/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_COMPARE_STATISTICS_H
#define __PERF_ANALYSIS_COMPARE_STATISTICS_H

#include <stdbool.h>

/*
 * The chance that an interval of pairs misses. It is a fifth of 5 %, so that looking five times,
 * with more runs each time, still errs less than once in twenty.
 */
#define PAIRED__SIGNIFICANCE	0.01
#define PAIRED__LOOKS		5
/* The ranks of fewer pairs than 8 can never reach that; and the orders have to balance. */
#define PAIRED__FIRST_LOOK	10
/* That of an interval of means. */
#define MEANS__SIGNIFICANCE	0.05

/* The mean of several runs, and its standard error. */
struct estimate {
	double mean, error;
	int runs;
};

/* After less before, its confidence interval, and the chance of as much between equals; or NaN. */
struct interval {
	double difference, low, high, p;
};

/* The median. It sorts the values. */
double median(double *values, int nr);
struct estimate estimate__of(const double *values, int nr);

/* The chance that Student's t is further from 0 than @t. With infinite @freedom it is normal. */
double student__p(double t, double freedom);
/* The t for which that is @chance. */
double student__critical(double chance, double freedom);

/* Welch's t-test, for two means of at least 2 runs each, with unequal variances. */
struct interval welch__test(struct estimate before, struct estimate after);

/*
 * The Hodges-Lehmann estimate on pairs of runs, with Wilcoxon's signed-rank interval. Drift is the
 * same for both of a pair and cancels, and ranks make an outlier count for no more than any other
 * run. Pairs that are too few for ranks, but at least 2, get Student's interval.
 */
struct interval paired__test(const double *differences, int nr);

/* How many pairs in all end within half a minute, if @runs took @seconds; at least those begun. */
int pairs_in_time(int runs, double seconds);

/*
 * The statistics of a comparison by function: which of many sampled amounts have changed.
 *
 * With pairs of runs in turn, the noise of each function is what its differences show, by
 * Student's t. With one run a side, it is that of the sampling, widened by as much as the bulk of
 * the functions moved, together and apart. Either way the chance of an error, which is
 * PAIRED__SIGNIFICANCE, is divided among all functions that are large enough to be named.
 */

/* A change of less than this part of the whole is not worth naming. */
#define SHIFT__LEAST		0.01
/* Fewer pairs leave Student's t so wide that it finds nothing. */
#define SHIFT__FIRST_LOOK	6

/**
 * struct shift - One function. Set the first two.
 * @runs: For each side, its amount in each run.
 * @variance: For each side, the variance that sampling gives the amount of one run.
 * @mean: For each side, of @runs.
 * @change: After less before.
 * @low: Where the interval of that starts.
 * @high: Where it ends.
 * @p: The chance of such a change in any one of the functions, if none had changed.
 * @significant: The interval does not include 0.
 * @named: And the change is worth naming.
 */
struct shift {
	double *runs[2], variance[2];
	double mean[2], change, low, high, p;
	bool significant, named;
};

/**
 * struct shift_summary - All functions together.
 * @whole: For each side, the sum of the means.
 * @common: What the typical function's amount was multiplied by; NaN if the samples cannot tell.
 * @settled: More runs would hardly name another function of any weight.
 */
struct shift_summary {
	double whole[2];
	double common;
	bool settled;
};

/* Fill in @nr shifts, each of which has @runs runs a side. */
struct shift_summary shifts__judge(struct shift *shifts, int nr, int runs);

#endif /* __PERF_ANALYSIS_COMPARE_STATISTICS_H */
