// SPDX-License-Identifier: GPL-2.0
#include "analysis/base/recover.h"
#include "debug.h"
#include "tests.h"

static int count_call(int *calls, bool fails)
{
	(*calls)++;
	if (fails)
		out_of_memory();
	return *calls;
}

/* The inner failure is the inner call's alone, and the next one is again the outer's. */
static int fail_twice(bool *inner, int *calls)
{
	if (recover(inner, count_call(calls, /*fails=*/true)) != -ENOMEM)
		return 0;
	return count_call(calls, /*fails=*/true);
}

static int test__analysis_recover(struct test_suite *test __maybe_unused,
				  int subtest __maybe_unused)
{
	static bool outer, inner;
	static int calls;

	outer = false;
	inner = false;
	calls = 0;
	TEST_ASSERT_VAL("value", recover(&outer, count_call(&calls, /*fails=*/false)) == 1);
	TEST_ASSERT_VAL("no failure", !outer);
	TEST_ASSERT_VAL("failure", recover(&outer, fail_twice(&inner, &calls)) == -ENOMEM);
	TEST_ASSERT_VAL("flags", outer && inner && calls == 3);
	TEST_ASSERT_VAL("later", recover(&outer, count_call(&calls, /*fails=*/false)) == -ENOMEM);
	TEST_ASSERT_VAL("not called", calls == 3);
	return TEST_OK;
}

DEFINE_SUITE("Stat analysis: running out of memory", analysis_recover);
