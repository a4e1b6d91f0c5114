// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "analysis/compare/statistics.h"
#include "tests.h"

#define EXACT 0.000000001

static int test__student(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* The 0.975 column of the NIST/SEMATECH e-Handbook's table of Student's t, 1.3.6.7.2. */
	static const double critical[][2] = {
		{ 1, 12.706 }, { 2, 4.303 }, { 4, 2.776 }, { 10, 2.228 }, { 30, 2.042 },
		{ 100, 1.984 },
	};
	struct interval welch;

	for (size_t i = 0; i < ARRAY_SIZE(critical); i++)
		TEST_ASSERT_VAL("table",
				fabs(student__critical(0.05, critical[i][0]) - critical[i][1]) <
				0.0005);
	/* One and two degrees of freedom have closed forms. */
	for (double t = 0.25; t < 100; t *= 2) {
		TEST_ASSERT_VAL("1", fabs(student__p(t, 1) - (1 - 2 * atan(t) / M_PI)) < EXACT);
		TEST_ASSERT_VAL("2", fabs(student__p(t, 2) - (1 - t / sqrt(2 + t * t))) < EXACT);
	}
	/* Equal errors and runs give 2 (n - 1) degrees, here 4. */
	welch = welch__test((struct estimate){ 10, 1, 3 }, (struct estimate){ 15, 1, 3 });
	TEST_ASSERT_VAL("margin", fabs(welch.high - 5 - 2.776 * M_SQRT2) < 0.001);
	/* Errors of 3 and 4, of 4 and 9 runs: 25^2 / (81 / 3 + 256 / 8). */
	welch = welch__test((struct estimate){ 0, 3, 4 }, (struct estimate){ 0, 4, 9 });
	TEST_ASSERT_VAL("freedom",
			fabs(welch.high - 5 * student__critical(0.05, 625.0 / 59)) < EXACT);
	return TEST_OK;
}

/* Normal runs about 0, by Box and Muller's method. */
static struct estimate draw(unsigned short *seed, int runs, double deviation)
{
	double sum = 0, squares = 0;

	for (int i = 0; i < runs; i++) {
		double radius = deviation * sqrt(-2 * log(1 - erand48(seed)));
		double value = radius * cos(2 * M_PI * erand48(seed));

		sum += value;
		squares += value * value;
	}
	return (struct estimate){
		sum / runs, sqrt((squares - sum * sum / runs) / (runs - 1) / runs), runs
	};
}

static int test__false_alarms(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	unsigned short seed[3] = { 1 };
	const int trials = 4000;
	int alarms = 0;

	/* The side with fewer runs varies more, where Student's own test fails worst. */
	for (int i = 0; i < trials; i++) {
		struct estimate before = draw(seed, 5, 4);
		struct interval welch = welch__test(before, draw(seed, 15, 1));

		alarms += welch.low > 0 || welch.high < 0;
	}
	/* 5 % is 200, with a standard deviation of sqrt(4000 * 0.05 * 0.95), 14. Allow three. */
	pr_debug("%d false alarms in %d\n", alarms, trials);
	return abs(alarms - trials / 20) <= 3 * 14 ? TEST_OK : TEST_FAIL;
}

static struct test_case tests[] = {
	TEST_CASE("Known values", student),
	TEST_CASE("One false alarm in twenty", false_alarms),
	{}
};

struct test_suite suite__analysis_welch = {
	.desc = "Stat analysis: Welch's t-test",
	.test_cases = tests,
};
