// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>

#include "analysis/event/counters.h"
#include "analysis/event/cpu-model.h"
#include "analysis/event/event-id.h"
#include "debug.h"
#include "tests.h"

#define MAX_EVENTS 6

/* Skylake has four general counters for each of two threads, or eight for one. */
static const struct {
	const char *labels[MAX_EVENTS];
	bool smt, watchdog, fit;
} cases[] = {
	{ { "r10e", "r19c", "r2c2", "r10d", "r1b1" }, .smt = true },
	{ { "r10e", "r19c", "r2c2", "r10d", "r1b1" }, .fit = true },
	/* Cycles have a fixed counter, unless the watchdog has taken it. */
	{ { "r10e", "r19c", "r2c2", "r10d", "cycles" }, .smt = true, .fit = true },
	{ { "r10e", "r19c", "r2c2", "r10d", "cycles" }, .smt = true, .watchdog = true },
	/* The events of retired loads can use only the first four. */
	{ { "r1d1", "r2d1", "r4d1", "r8d1", "r10e" }, .fit = true },
	{ { "r1d1", "r2d1", "r4d1", "r8d1", "r10d1" }, .fit = false },
};

static int test__analysis_counters(struct test_suite *test __maybe_unused,
				   int subtest __maybe_unused)
{
	struct cpu_model model;

	if (!cpu_model__init(&model, "skylake"))
		return TEST_SKIP;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct counters counters = { &model, cases[i].smt, cases[i].watchdog };
		const struct event_id *group[MAX_EVENTS];
		struct event_id ids[MAX_EVENTS];
		int nr;

		for (nr = 0; cases[i].labels[nr]; nr++) {
			event_id__parse(&ids[nr], cases[i].labels[nr], &model, "");
			group[nr] = &ids[nr];
		}
		pr_debug("Case %zu\n", i);
		TEST_ASSERT_EQUAL("they fit", counters__fit(&counters, group, nr), cases[i].fit);
	}
	return TEST_OK;
}

DEFINE_SUITE("Stat analysis: counters", analysis_counters);
