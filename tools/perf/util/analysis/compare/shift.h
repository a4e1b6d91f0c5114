/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SHIFT_H
#define __PERF_ANALYSIS_SHIFT_H

#include <stdbool.h>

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
 * @common: What the typical function's amount was multiplied by; NaN if too few can tell.
 * @settled: More runs would hardly name another function of any weight.
 */
struct shift_summary {
	double whole[2];
	double common;
	bool settled;
};

/* Fill in @nr shifts, each of which has @runs runs a side. */
struct shift_summary shifts__judge(struct shift *shifts, int nr, int runs);

#endif /* __PERF_ANALYSIS_SHIFT_H */
