/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PAIRED_H
#define __PERF_ANALYSIS_PAIRED_H

/*
 * Statistics on pairs of runs. Drift is the same for both of a pair and cancels, and ranks make
 * an outlier count for no more than any other run.
 */

/*
 * The chance that an interval misses. It is a fifth of 5 %, so that looking five times, with more
 * runs each time, still errs less than once in twenty.
 */
#define PAIRED__SIGNIFICANCE	0.01
#define PAIRED__LOOKS		5
/* Fewer pairs than 8 can never reach that; and the orders have to balance. */
#define PAIRED__FIRST_LOOK	10

/**
 * struct paired - The Hodges-Lehmann estimate of a shift, with Wilcoxon's signed-rank interval.
 * @shift: The median of the means of all pairs of differences.
 * @low: Where the interval starts; NaN if there are too few differences, as is @high.
 * @high: Where it ends.
 */
struct paired {
	double shift, low, high;
};

struct paired paired__estimate(const double *differences, int nr);

/* The median. It sorts the values. */
double median(double *values, int nr);

#endif /* __PERF_ANALYSIS_PAIRED_H */
