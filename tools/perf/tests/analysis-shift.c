// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "analysis/compare/statistics.h"
#include "debug.h"
#include "tests.h"

#define TRIALS		100
#define FUNCTIONS	200
/* A program of 0.3 s, at 4 kHz. Half a minute has room for this many pairs of its runs. */
#define SAMPLES		1200
#define MAX_PAIRS	48
#define PLANTED		0.05

struct trial {
	unsigned short seed[3];
	double shares[2][FUNCTIONS];
	double runs[FUNCTIONS][2][MAX_PAIRS];
	struct shift shifts[FUNCTIONS];
};

static double normal(struct trial *t)
{
	return sqrt(-2 * log(1 - erand48(t->seed))) * cos(2 * M_PI * erand48(t->seed));
}

static double poisson(struct trial *t, double mean)
{
	double product = erand48(t->seed), limit = exp(-mean);
	int nr = 0;

	for (; product > limit; nr++)
		product *= erand48(t->seed);
	return nr;
}

/* Zipf's law: the first function has 17 %, and the last 0.1 %. @slower may be -1. */
static void write_program(struct trial *t, int slower)
{
	double sum = 0;

	for (int i = 0; i < FUNCTIONS; i++)
		sum += 1.0 / (i + 1);
	for (int i = 0; i < FUNCTIONS; i++) {
		t->shares[0][i] = 1.0 / (i + 1) / sum;
		t->shares[1][i] = t->shares[0][i] + (i == slower ? PLANTED : 0);
		t->shifts[i] = (struct shift){ .runs = { t->runs[i][0], t->runs[i][1] } };
	}
}

/* The machine varies by 5 %, slows one run in twenty by up to a half, and each function by 3 %. */
static void run_once(struct trial *t, int side, int run)
{
	double speed = exp(0.05 * normal(t));

	if (erand48(t->seed) < 0.05)
		speed *= 1 + erand48(t->seed) / 2;
	for (int i = 0; i < FUNCTIONS; i++) {
		double mean = SAMPLES * t->shares[side][i] * speed * exp(0.03 * normal(t));
		double *variance = &t->shifts[i].variance[side];

		t->runs[i][side][run] = poisson(t, mean);
		*variance += (t->runs[i][side][run] - *variance) / (run + 1);
	}
}

/* As --against --locate does it; with one pair, as 'perf diff' does. The first named, or -1. */
static int measure(struct trial *t, int first_look, int most)
{
	int runs = 0, first = -1;

	for (int total = first_look; total <= most; total *= 2) {
		for (; runs < total; runs++) {
			run_once(t, 0, runs);
			run_once(t, 1, runs);
		}
		if (shifts__judge(t->shifts, FUNCTIONS, runs).settled)
			break;
	}
	for (int i = 0; i < FUNCTIONS; i++) {
		if (t->shifts[i].named &&
		    (first < 0 || fabs(t->shifts[i].change) > fabs(t->shifts[first].change)))
			first = i;
	}
	return first;
}

static int test__analysis_shift(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	int alarms = 0, found = 0, covered = 0, alarms_of_two = 0;
	struct trial *t = calloc(1, sizeof(*t));

	TEST_ASSERT_VAL("memory", t);
	for (int i = 0; i < TRIALS; i++) {
		/* Mostly large functions, in which the change is the hardest to see. */
		int slower = i % 2 ? i % 5 : i;

		write_program(t, -1);
		alarms += measure(t, SHIFT__FIRST_LOOK, MAX_PAIRS) >= 0;
		write_program(t, -1);
		alarms_of_two += measure(t, 1, 1) >= 0;
		write_program(t, slower);
		found += measure(t, SHIFT__FIRST_LOOK, MAX_PAIRS) == slower;
		covered += t->shifts[slower].low < PLANTED * SAMPLES &&
			   t->shifts[slower].high > PLANTED * SAMPLES;
	}
	free(t);
	pr_debug("of %d: %d false alarms, %d with two recordings; %d found, %d in the interval\n",
		 TRIALS, alarms, alarms_of_two, found, covered);
	TEST_ASSERT_VAL("the same program seldom has a culprit", alarms <= TRIALS * 0.05);
	TEST_ASSERT_VAL("nor has it in two recordings", alarms_of_two <= TRIALS * 0.05);
	TEST_ASSERT_VAL("5 % more is named first", found >= TRIALS * 0.95);
	TEST_ASSERT_VAL("the interval has the truth", covered >= TRIALS * 0.95);
	return TEST_OK;
}

DEFINE_SUITE("Stat analysis: changes by function", analysis_shift);
