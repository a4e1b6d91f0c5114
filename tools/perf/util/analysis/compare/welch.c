// SPDX-License-Identifier: GPL-2.0
#include "analysis/compare/welch.h"

#include <math.h>

#define SIGNIFICANCE 0.05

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
	return incomplete_beta(freedom / (freedom + t * t), freedom / 2, 0.5);
}

double student__critical(double freedom)
{
	/* It falls from 12.71 at one degree of freedom to the normal distribution's 1.96. */
	double low = 1.9, high = 13;

	while (high - low > 0.000001) {
		double t = (low + high) / 2;

		if (student__p(t, freedom) > SIGNIFICANCE)
			low = t;
		else
			high = t;
	}
	return high;
}

struct welch welch__test(struct estimate before, struct estimate after)
{
	double a = before.error * before.error, b = after.error * after.error;
	struct welch welch = { .difference = after.mean - before.mean };

	/* Counts such as page faults can be the same in every run. */
	if (a + b == 0) {
		welch.freedom = before.runs + after.runs - 2;
		welch.p = welch.difference == 0;
		return welch;
	}
	welch.freedom = (a + b) * (a + b) / (a * a / (before.runs - 1) + b * b / (after.runs - 1));
	welch.margin = student__critical(welch.freedom) * sqrt(a + b);
	welch.p = student__p(welch.difference / sqrt(a + b), welch.freedom);
	return welch;
}
