// SPDX-License-Identifier: GPL-2.0
#include "analysis/compare/paired.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/base/alloc.h"

/* Beyond this many, the rank sum is as good as normal. */
#define MAX_EXACT	50
#define NORMAL_QUANTILE	2.5758	/* of PAIRED__SIGNIFICANCE, two-sided */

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

struct paired paired__estimate(const double *differences, int nr)
{
	double *means = must_alloc(nr * (nr + 1UL) / 2, sizeof(*means));
	int tail = tail_of_rank_sum(nr), count = 0;
	struct paired paired = { NAN, NAN, NAN };

	for (int i = 0; i < nr; i++) {
		for (int j = i; j < nr; j++)
			means[count++] = (differences[i] + differences[j]) / 2;
	}
	if (count)
		paired.shift = median(means, count);
	if (tail) {
		paired.low = means[tail - 1];
		paired.high = means[count - tail];
	}
	free(means);
	return paired;
}
