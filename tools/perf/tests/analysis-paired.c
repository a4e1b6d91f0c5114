// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "analysis/compare/statistics.h"
#include "debug.h"
#include "tests.h"

#define TRIALS		400
#define MAX_PAIRS	(PAIRED__FIRST_LOOK << (PAIRED__LOOKS - 1))
#define GATE		0.03

static unsigned short seed[3];

/* 1 to 10: the critical rank sum of 10 pairs at 1 % is 3, so the fourth mean from each end. */
static int test_table(void)
{
	static const double differences[] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 };
	struct interval paired = paired__test(differences, 10);

	TEST_ASSERT_VAL("shift", paired.difference == 5.5);
	TEST_ASSERT_VAL("interval", paired.low == 2 && paired.high == 9);
	/* 2 / 2^3 is over 1 %. The mean is 2, its error 1 / sqrt(3), and Student's t 9.925. */
	paired = paired__test(differences, 3);
	TEST_ASSERT_VAL("too few for ranks", fabs(paired.high - (2 + 9.925 / sqrt(3))) < 0.001);
	TEST_ASSERT_VAL("a fourth pair of 8 s would end after 30", pairs_in_time(1, 4) == 3);
	TEST_ASSERT_VAL("a pair that has begun is finished", pairs_in_time(1, 60) == 1);
	TEST_ASSERT_VAL("also after a slow run", pairs_in_time(5, 60) == 3);
	return TEST_OK;
}

/* The logarithm of a time: 3 % of noise, a machine that drifts, and one run in ten up to twice. */
static double run(double *drift)
{
	double normal = sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));

	*drift += 0.02 * (erand48(seed) - 0.45);
	return *drift + 0.03 * normal + (erand48(seed) < 0.1 ? log(1 + erand48(seed)) : 0);
}

/* As --against does it: look, and double the pairs while the gate is undecided. */
static struct interval measure(double slower)
{
	double differences[MAX_PAIRS], drift = 0;
	struct interval paired = {};
	int nr = 0;

	for (int total = PAIRED__FIRST_LOOK; total <= MAX_PAIRS; total *= 2) {
		for (; nr < total; nr++) {
			double first = run(&drift), second = run(&drift);

			differences[nr] =
				(nr % 2 ? first - second : second - first) + log1p(slower);
		}
		paired = paired__test(differences, nr);
		if (expm1(paired.low) > GATE || expm1(paired.high) <= GATE)
			break;
	}
	return paired;
}

static int test__analysis_paired(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	int changed = 0, passed = 0, failed = 0, caught = 0, missed = 0;

	for (int i = 0; i < TRIALS; i++) {
		struct interval same = measure(0), slower = measure(0.10);

		changed += same.low > 0 || same.high < 0;
		passed += expm1(same.high) <= GATE;
		failed += expm1(same.low) > GATE;
		caught += expm1(slower.low) > GATE;
		missed += expm1(slower.high) <= GATE;
	}
	pr_debug("of %d: %d changed, %d passed, %d failed; 10 %% slower: %d caught, %d missed\n",
		 TRIALS, changed, passed, failed, caught, missed);
	TEST_ASSERT_VAL("the same is seldom changed", changed <= TRIALS * 0.05);
	TEST_ASSERT_VAL("the same passes", passed >= TRIALS * 0.90 && failed <= TRIALS * 0.01);
	TEST_ASSERT_VAL("slower fails", caught >= TRIALS * 0.95 && !missed);
	return test_table();
}

DEFINE_SUITE("Stat analysis: pairs of runs", analysis_paired);
