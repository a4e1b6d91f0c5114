// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/compare/image.h"
#include "debug.h"
#include "tests.h"

static int check_names(void)
{
	static const char * const names[][2] = {
		{ "parse.isra.0", "parse" },
		{ "parse.constprop.1.isra.0.cold", "parse" },
		{ "parse.llvm.9876543210", "parse" },
		{ "parse.lto_priv.0", "parse" },
		{ "nested.12", "nested" },
		{ "lex::next(int) [clone .part.0] [clone .cold]", "lex::next(int)" },
		{ "lex::next::h0123456789abcdef", "lex::next" },
		{ "lex::next::h0123456789abcdef.llvm.42", "lex::next" },
		{ "lex[1a2b3c4d5e6f7a8b]::next", "lex::next" },
		{ "memcpy@@GLIBC_2.14", "memcpy" },
		{ "memcpy@plt", "memcpy@plt" },
		{ "main.partition.func1", "main.partition.func1" },
		{ "table::operator[]", "table::operator[]" },
		{ "", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		char *bare = function_name__bare(names[i][0]);
		bool right = !strcmp(bare, names[i][1]);

		free(bare);
		TEST_ASSERT_VAL(names[i][0], right);
	}
	return TEST_OK;
}

static const char *name_at(void *data __maybe_unused, u64 address)
{
	return address < 0x1000 ? "near" : "far";
}

#define DIGEST(text) machine_code__digest(&(struct machine_code){			\
	(const u8 *)text, sizeof(text) - 1, 0x100, EM_X86_64, 0x400000, 0x405000, name_at, NULL })

/* 1: mov 0x10(%rip),%eax; mov $0x404000,%edi; call near; sub $1,%ecx; jne 1b; ret */
#define LOAD	"\x8b\x05\x10\0\0\0"
#define ADDRESS	"\xbf\0\x40\x40\0"
#define CALL	"\xe8\x40\0\0\0"
#define COUNT	"\x83\xe9\x01"
#define LOOP	"\x75\xeb\xc3"

static int test__analysis_digest(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	u64 digest = DIGEST(LOAD ADDRESS CALL COUNT LOOP);

	TEST_ASSERT_VAL("it decodes", digest);
	TEST_ASSERT_VAL("data and callee moved",
			DIGEST("\x8b\x05\x20\0\0\0\xbf\x10\x40\x40\0\xe8\x50\0\0\0" COUNT LOOP) ==
			digest);
	TEST_ASSERT_VAL("padding, and a long jump",
			DIGEST("\x0f\x1f\0" LOAD ADDRESS CALL "\x66\x90" COUNT
			       "\x0f\x85\xe5\xff\xff\xff\xc3") == digest);
	TEST_ASSERT_VAL("another constant",
			DIGEST(LOAD ADDRESS CALL "\x83\xe9\x02" LOOP) != digest);
	TEST_ASSERT_VAL("a count, not an address",
			DIGEST(LOAD "\xbf\0\0\x50\0" CALL COUNT LOOP) != digest);
	TEST_ASSERT_VAL("another callee",
			DIGEST(LOAD ADDRESS "\xe8\0\x40\0\0" COUNT LOOP) != digest);
	TEST_ASSERT_VAL("another loop", DIGEST(LOAD ADDRESS CALL COUNT "\x75\xf1\xc3") != digest);
	TEST_ASSERT_VAL("PAUSE is no padding",
			DIGEST("\xf3\x90" LOAD ADDRESS CALL COUNT LOOP) != digest);
	TEST_ASSERT_VAL("half an instruction", !DIGEST(LOAD "\xbf\0"));
	return check_names();
}

DEFINE_SUITE("Stat analysis: a function across builds", analysis_digest);
