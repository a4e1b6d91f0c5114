// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "debug.h"
#include "hist-weights.h"
#include "tests.h"

#define PERIOD		1000.0
#define PER_REFRESH	20

/*
 * With n samples a refresh and a decay of d, the sum tends to n / (1 - d) periods and its variance
 * to n / (1 - d^2) squares. That is as sure as n (1 + d) / (1 - d) samples: 15 n, where the decayed
 * number of samples would say 8 n.
 */
static int test__analysis_weights(struct test_suite *test __maybe_unused,
				  int subtest __maybe_unused)
{
	struct hist_weights *entry = NULL;
	struct hist_weight steady, later;

	for (int refresh = 0; refresh < 200; refresh++) {
		struct hist_weights *fresh = NULL;

		for (int i = 0; i < PER_REFRESH; i++)
			TEST_ASSERT_VAL("sample", !hist_weights__add_sample(&fresh, 2, 1, PERIOD));
		hist_weights__decay(entry);
		TEST_ASSERT_VAL("merge", !hist_weights__add(&entry, fresh));
		free(fresh);
	}
	steady = entry->of[1];
	for (int refresh = 0; refresh < 10; refresh++)
		hist_weights__decay(entry);
	later = entry->of[1];
	TEST_ASSERT_VAL("other event", !hist_weight__samples(&entry->of[0]));
	free(entry);

	TEST_ASSERT_VAL("sum", lround(steady.period / PERIOD) == 8 * PER_REFRESH);
	TEST_ASSERT_VAL("error", hist_weight__samples(&steady) == 15 * PER_REFRESH);
	TEST_ASSERT_VAL("fading is as sure", hist_weight__samples(&later) == 15 * PER_REFRESH);
	return TEST_OK;
}

DEFINE_SUITE("Stat analysis: decaying weights", analysis_weights);
