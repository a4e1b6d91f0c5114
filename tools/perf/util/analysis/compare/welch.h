/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_WELCH_H
#define __PERF_ANALYSIS_WELCH_H

/**
 * struct estimate - The mean of several runs.
 * @mean: The mean.
 * @error: Its standard error.
 * @runs: How many; at least 2.
 */
struct estimate {
	double mean, error;
	int runs;
};

/**
 * struct welch - Welch's t-test, for two means with unequal variances.
 * @difference: After less before.
 * @margin: The difference is within this at 95 % confidence.
 * @freedom: The Welch-Satterthwaite degrees of freedom.
 * @p: The chance of a difference this large between equal means.
 */
struct welch {
	double difference, margin, freedom, p;
};

struct welch welch__test(struct estimate before, struct estimate after);

/* The chance that Student's t is further from 0 than @t. */
double student__p(double t, double freedom);

/* The t for which that is 5 %. */
double student__critical(double freedom);

#endif /* __PERF_ANALYSIS_WELCH_H */
