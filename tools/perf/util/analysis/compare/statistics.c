// SPDX-License-Identifier: GPL-2.0
#include "analysis/compare/statistics.h"

#include <math.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"

/* Beyond this many, the rank sum is as good as normal. */
#define MAX_EXACT	50
#define NORMAL_QUANTILE	2.5758	/* of PAIRED__SIGNIFICANCE, two-sided */
#define MAX_SECONDS	30
/* A function says how the machine ran if sampling leaves its ratio within this. */
#define MAX_RATIO_ERROR		0.30
/* Of fewer, one that changed would be the typical one, or would pass for their scatter. */
#define MIN_FOR_COMMON		3
#define MIN_FOR_SCATTER		8
/* More than this is no drift of the machine, but a change. */
#define MAX_DRIFT		1.25
#define MAX_SCATTER		0.10
/* The standard deviation of a normal distribution over its median absolute deviation. */
#define SIGMAS_PER_MAD		1.4826
/*
 * A timer samples evenly, so equal runs can give equal counts. That is no proof of a difference
 * of one sample: the variance is at least this part of what random sampling would give.
 */
#define MIN_SAMPLING_NOISE	0.1
/* Sampling goes on while a function could hide a change of this part of the whole. */
#define SETTLED_WITHIN		0.025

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

/* How the bulk of the functions moved: by a common factor, and apart, as a part of each. */
struct bulk {
	double common, scatter;
	bool moved;	/* by more than sampling explains */
};

static struct bulk find_bulk(const struct shift *shifts, int nr, int runs)
{
	double *ratios = must_alloc(3UL * nr, sizeof(*ratios));
	double *errors = ratios + nr, *deviations = errors + nr;
	struct bulk bulk = { .common = NAN };
	int known = 0;

	for (const struct shift *s = shifts; s < shifts + nr; s++) {
		double error = sqrt((s->variance[0] / (s->mean[0] * s->mean[0]) +
				     s->variance[1] / (s->mean[1] * s->mean[1])) / runs);

		if (!(error <= MAX_RATIO_ERROR))
			continue;
		errors[known] = error;
		ratios[known++] = log(s->mean[1] / s->mean[0]);
	}
	if (known >= MIN_FOR_COMMON) {
		/* The median of normal values has this much more error than their mean. */
		double error = sqrt(M_PI / 2) * median(errors, known) / sqrt(known);

		bulk.common = exp(median(ratios, known));
		bulk.moved = fabs(log(bulk.common)) > 3 * error;
	}
	if (known >= MIN_FOR_SCATTER) {
		double all, sampling = median(errors, known);

		for (int i = 0; i < known; i++)
			deviations[i] = fabs(ratios[i] - log(bulk.common));
		all = SIGMAS_PER_MAD * median(deviations, known);
		bulk.scatter = fmin(sqrt(fmax(all * all - sampling * sampling, 0)), MAX_SCATTER);
	}
	free(ratios);
	return bulk;
}

/* One run a side has a known variance, and so a normal error. */
static double freedom_of(int runs)
{
	return runs == 1 ? INFINITY : runs - 1;
}

static double standard_error(const struct shift *s, int runs, double scatter)
{
	double sampling = s->variance[0] + s->variance[1], squares = 0;

	if (runs == 1)
		return sqrt(sampling + pow(scatter * s->mean[0], 2));
	for (int run = 0; run < runs; run++)
		squares += pow(s->runs[1][run] - s->runs[0][run] - s->change, 2);
	return sqrt(fmax(squares / (runs - 1), MIN_SAMPLING_NOISE * sampling) / runs);
}

static void judge(struct shift *s, int runs, struct bulk bulk, double critical, int tested)
{
	double error = standard_error(s, runs, bulk.scatter), drift = 0, low, high;

	/* What moved most functions alike may have been the machine, or may be real. */
	if (runs == 1 && !isnan(bulk.common))
		drift = s->mean[0] * (fmin(fmax(bulk.common, 1 / MAX_DRIFT), MAX_DRIFT) - 1);
	low = s->change - fmax(drift, 0);
	high = s->change - fmin(drift, 0);
	s->low = low - critical * error;
	s->high = high + critical * error;
	s->significant = s->low > 0 || s->high < 0;
	s->p = 1;
	if (low * high > 0)
		s->p = fmin(tested * student__p(fmin(fabs(low), fabs(high)) / error,
						freedom_of(runs)), 1);
}

struct shift_summary shifts__judge(struct shift *shifts, int nr, int runs)
{
	struct shift_summary summary = {};
	double whole, critical, named = 0, hidden = 0;
	struct bulk bulk;
	int tested = 0;

	for (struct shift *s = shifts; s < shifts + nr; s++) {
		for (int side = 0; side < 2; side++) {
			s->mean[side] = estimate__of(s->runs[side], runs).mean;
			summary.whole[side] += s->mean[side];
		}
		s->change = s->mean[1] - s->mean[0];
	}
	whole = fmax(summary.whole[0], summary.whole[1]);
	/* Choose what to test by the sum of the sides: choosing by the change would bias it. */
	for (const struct shift *s = shifts; s < shifts + nr; s++) {
		if (s->mean[0] + s->mean[1] >= SHIFT__LEAST * whole)
			tested++;
	}
	tested = max(tested, 1);
	critical = student__critical(PAIRED__SIGNIFICANCE / tested, freedom_of(runs));
	bulk = find_bulk(shifts, nr, runs);
	for (struct shift *s = shifts; s < shifts + nr; s++) {
		judge(s, runs, bulk, critical, tested);
		s->named = s->significant && fabs(s->change) >= SHIFT__LEAST * whole;
		if (s->named)
			named = fmax(named, fabs(s->change));
		else
			hidden = fmax(hidden, fmax(s->high, -s->low));
	}
	summary.common = bulk.moved ? bulk.common : NAN;
	summary.settled = hidden <= fmax(SETTLED_WITHIN * whole, named);
	return summary;
}
