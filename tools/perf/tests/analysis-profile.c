// SPDX-License-Identifier: GPL-2.0
#include <linux/bits.h>
#include <linux/kernel.h>

#include "analysis/core/readings.h"
#include "analysis/path/path.h"
#include "analysis/profile/profile.h"
#include "analysis/trace/trace.h"
#include "debug.h"
#include "tests.h"

#define START	1000
#define QUANTUM	100

static struct trace_thread threads[] = { { .tid = 7, .name = "one" }, { .tid = 8, .name = "two" } };
static const struct trace trace = { .threads = threads, .nr_threads = 2, .start = START };
/* Two threads wait at one stack: from 50 to 250, and from 250 to 280. */
static const struct part parts[] = {
	{ START + 50, START + 250, 200, .thread = 0, .stack = 1, .waits = 1, .node = WALL__DISK },
	{ START + 250, START + 280, 30, .thread = 1, .stack = 1, .waits = 1, .node = WALL__DISK },
};

/* Fold the parts by @keys into at most three entries. Returns how many there were. */
static int fold(unsigned int keys, struct profile_entry *entries)
{
	struct profile p = { .keys = keys, .quantum = QUANTUM };
	int nr;

	profile__add_parts(&p, &trace, parts, ARRAY_SIZE(parts));
	nr = p.nr_entries;
	for (int i = 0; i < min(nr, 3); i++)
		entries[i] = p.entries[i];
	profile__exit(&p);
	return nr;
}

static int test__analysis_profile(struct test_suite *test __maybe_unused,
				  int subtest __maybe_unused)
{
	struct profile_entry e[3] = {};

	TEST_ASSERT_EQUAL("no keys", fold(0, e), 1);
	TEST_ASSERT_VAL("sums", e->weight == 230 && e->waits == 2 && e->longest == 200);

	TEST_ASSERT_EQUAL("by thread", fold(BIT(SCOPE__THREAD), e), 2);
	TEST_ASSERT_VAL("second thread", e[1].tid == 8 && e[1].weight == 30);

	TEST_ASSERT_EQUAL("by time", fold(BIT(SCOPE__TIME), e), 3);
	TEST_ASSERT_VAL("slices", e[0].weight == 50 && e[1].weight == 100);
	TEST_ASSERT_VAL("both threads", e[2].weight == 50 + 30);
	TEST_ASSERT_VAL("a wait counts once", e[0].waits == 1 && !e[1].waits && e[2].waits == 1);
	return TEST_OK;
}

DEFINE_SUITE("Stat analysis: one profile", analysis_profile);
