// SPDX-License-Identifier: GPL-2.0
#include "analysis/compare/statistics.h"

#include <math.h>

#include "analysis/base/alloc.h"

/* Beyond this many, the rank sum is as good as normal. */
#define MAX_EXACT	50
#define NORMAL_QUANTILE	2.5758	/* of PAIRED__SIGNIFICANCE, two-sided */
#define MAX_SECONDS	30

static int compare_doubles(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

double median(double *values, int nr)
{
	qsort(values, nr, sizeof(*values), compare_doubles);
	return (values[nr / 2] + values[(nr - 1) / 2]) / 2;
}

struct estimate estimate__of(const double *values, int nr)
{
	double mean = 0, squares = 0;

	for (int i = 0; i < nr; i++)
		mean += values[i] / nr;
	for (int i = 0; i < nr; i++)
		squares += pow(values[i] - mean, 2);
	return (struct estimate){ mean, sqrt(squares / nr / (nr - 1)), nr };
}

/*
 * The regularised incomplete beta function, by the continued fraction of DLMF 8.17.22 summed
 * from its tail. It converges fast below (a + 1) / (a + b + 2), and symmetry covers the rest.
 */
static double incomplete_beta(double x, double a, double b)
{
	double tail = 1;

	if (x <= 0)
		return 0;
	if (x > (a + 1) / (a + b + 2))
		return 1 - incomplete_beta(1 - x, b, a);
	for (int m = 200; m >= 0; m--) {
		tail = 1 - (a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)) / tail;
		if (m)
			tail = 1 + m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)) / tail;
	}
	return exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b)) / a / tail;
}

double student__p(double t, double freedom)
{
	if (isinf(freedom))
		return erfc(fabs(t) / M_SQRT2);
	return incomplete_beta(freedom / (freedom + t * t), freedom / 2, 0.5);
}

double student__critical(double chance, double freedom)
{
	double low = 0, high = 4;

	while (student__p(high, freedom) > chance)
		high *= 2;
	while (high - low > 0.000001) {
		double t = (low + high) / 2;

		if (student__p(t, freedom) > chance)
			low = t;
		else
			high = t;
	}
	return high;
}

struct interval welch__test(struct estimate before, struct estimate after)
{
	double a = before.error * before.error, b = after.error * after.error;
	double difference = after.mean - before.mean, freedom, margin;

	/* Counts such as page faults can be the same in every run. */
	if (a + b == 0)
		return (struct interval){ difference, difference, difference, difference == 0 };
	/* By Welch and Satterthwaite. */
	freedom = (a + b) * (a + b) / (a * a / (before.runs - 1) + b * b / (after.runs - 1));
	margin = student__critical(MEANS__SIGNIFICANCE, freedom) * sqrt(a + b);
	return (struct interval){
		difference, difference - margin, difference + margin,
		student__p(difference / sqrt(a + b), freedom),
	};
}

/* How many of the smallest rank sums have, together, no more than half the significance. */
static int tail_of_rank_sum(int nr)
{
	double chances[MAX_EXACT * (MAX_EXACT + 1) / 2 + 1] = { 1 }, total = 0;
	int tail = 0;

	if (nr > MAX_EXACT)
		return nr * (nr + 1.0) / 4 -
		       NORMAL_QUANTILE * sqrt(nr * (nr + 1.0) * (2 * nr + 1) / 24);
	/* Each rank is in the sum or not, with equal chance. */
	for (int rank = 1; rank <= nr; rank++) {
		for (int sum = rank * (rank + 1) / 2; sum >= 0; sum--)
			chances[sum] = (chances[sum] + (sum >= rank ? chances[sum - rank] : 0)) / 2;
	}
	while (total + chances[tail] <= PAIRED__SIGNIFICANCE / 2)
		total += chances[tail++];
	return tail;
}

struct interval paired__test(const double *differences, int nr)
{
	double *means = must_alloc(nr * (nr + 1UL) / 2, sizeof(*means));
	int tail = tail_of_rank_sum(nr), count = 0;
	struct interval shift = { .p = NAN };

	for (int i = 0; i < nr; i++) {
		for (int j = i; j < nr; j++)
			means[count++] = (differences[i] + differences[j]) / 2;
	}
	shift.difference = median(means, count);
	if (tail) {
		shift.low = means[tail - 1];
		shift.high = means[count - tail];
	} else {
		struct estimate all = estimate__of(differences, nr);
		double margin = student__critical(PAIRED__SIGNIFICANCE, nr - 1) * all.error;

		shift.low = all.mean - margin;
		shift.high = all.mean + margin;
	}
	free(means);
	return shift;
}

int pairs_in_time(int runs, double seconds)
{
	return fmax(runs / 2.0 * MAX_SECONDS / fmax(seconds, 0.01), (runs + 1) / 2);
}
