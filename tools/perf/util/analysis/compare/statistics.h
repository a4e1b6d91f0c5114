/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_COMPARE_STATISTICS_H
#define __PERF_ANALYSIS_COMPARE_STATISTICS_H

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

#endif /* __PERF_ANALYSIS_COMPARE_STATISTICS_H */
