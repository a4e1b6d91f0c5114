// SPDX-License-Identifier: GPL-2.0
#include "analysis/compare/shift.h"

#include <math.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/compare/statistics.h"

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

/* How the bulk of the functions moved: by a common factor, and apart, as a part of each. */
struct bulk {
	double common, scatter;
};

static struct bulk find_bulk(const struct shift *shifts, int nr, int runs)
{
	double *ratios = must_alloc(3UL * nr, sizeof(*ratios));
	double *errors = ratios + nr, *deviations = errors + nr;
	struct bulk bulk = { NAN, 0 };
	int known = 0;

	for (const struct shift *s = shifts; s < shifts + nr; s++) {
		double error = sqrt((s->variance[0] / (s->mean[0] * s->mean[0]) +
				     s->variance[1] / (s->mean[1] * s->mean[1])) / runs);

		if (!(error <= MAX_RATIO_ERROR))
			continue;
		errors[known] = error;
		ratios[known++] = log(s->mean[1] / s->mean[0]);
	}
	if (known >= MIN_FOR_COMMON)
		bulk.common = exp(median(ratios, known));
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
	summary.common = bulk.common;
	summary.settled = hidden <= fmax(SETTLED_WITHIN * whole, named);
	return summary;
}
