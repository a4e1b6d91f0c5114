// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <linux/kernel.h>

#include "qualifiers.h"
#include "tests.h"

static int test__analysis_qualifiers(struct test_suite *test __maybe_unused,
				     int subtest __maybe_unused)
{
	/* Set in 0x0879. The fields are those of IA32_PERFEVTSELx in the Intel SDM. */
	static const struct {
		const char *text;
		size_t len;
		u64 config, last;
	} cases[] = {
		{ "c2", 2, 0x02000879, 2 }, { "c10:u", 3, 0x0a000879, 10 },
		{ "c1-6", 4, 0x01000879, 6 }, { "i1", 2, 0x00800879, 1 },
		{ "e1", 2, 0x00040879, 1 }, { "u0x30", 5, 0x3079, 0x30 },
	};
	static const char * const others[] = { "u", "uk", "u8", "e", "c", "c1x", "pp", "c-1", "" };
	static const char event[] = "idq.dsb_uops:u:c2";

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *text = cases[i].text;
		struct qualifier qualifier;

		TEST_ASSERT_VAL(text, qualifier__parse(text, &qualifier) == cases[i].len);
		TEST_ASSERT_VAL(text, qualifier__set(&qualifier, 0x0879) == cases[i].config);
		TEST_ASSERT_VAL(text, qualifier.last == cases[i].last);
	}
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		TEST_ASSERT_VAL(others[i], !qualifier__is(others[i]));
	TEST_ASSERT_VAL("after a modifier", qualifiers__find(event) == strrchr(event, ':'));
	TEST_ASSERT_VAL("a tracepoint", !qualifiers__find("sched:sched_switch"));
	TEST_ASSERT_VAL("inside a term", !qualifiers__find("cpu/event=1,name=a:c1/"));
	return TEST_OK;
}

DEFINE_SUITE("Stat analysis: qualifiers", analysis_qualifiers);
