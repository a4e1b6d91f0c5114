// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "tests.h"
#include "util/format.h"
#include "util/strbuf.h"

static int test__fixed(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	unsigned short seed[3] = { 1 };
	locale_t old = format__use_c_locale();
	int wrong = 0;

	for (int i = 0; i < 200000; i++) {
		/* Multiples of a half give the ties, and the powers of ten every length. */
		double value = i % 2 ? jrand48(seed) % 4000 / 2.0 : erand48(seed) - 0.5;
		char ours[FORMAT_FIXED_LEN], theirs[FORMAT_FIXED_LEN];
		int decimals = nrand48(seed) % 10;

		value *= pow(10, nrand48(seed) % 24 - 8);
		format__fixed(ours, value, decimals);
		snprintf(theirs, sizeof(theirs), "%.*f", decimals, value);
		if (strcmp(ours, theirs) && !wrong++)
			pr_debug("%s, where printf() has %s\n", ours, theirs);
	}
	uselocale(old);
	return wrong ? TEST_FAIL : TEST_OK;
}

static void write_csv(FILE *out, const char *text)
{
	format__csv(out, text, ",");
}

static void write_shell(FILE *out, const char *text)
{
	struct strbuf command = STRBUF_INIT;

	format__shell(&command, text);
	fputs(command.buf, out);
	strbuf_release(&command);
}

static int test__quoting(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* By RFC 8259, RFC 4180, XML 1.0 and POSIX. */
	static const struct {
		void (*write)(FILE *out, const char *text);
		const char *text, *written;
	} cases[] = {
		{ format__json, "a\"b\\\n", "\"a\\u0022b\\u005c\\u000a\"" },
		{ format__json, "caf\xc3\xa9 \xc3", "\"caf\xc3\xa9 ?\"" },
		/* Overlong, a surrogate, beyond U+10FFFF, U+FFFE; then their valid neighbours. */
		{ format__json, "\xe0\x9f\xbf \xed\xa0\x80 \xf4\x90\x80\x80", "\"??? ??? ????\"" },
		{ format__xml, "\xef\xbf\xbe", "???" },
		{ format__xml, "\xed\x9f\xbf\xef\xbf\xbd\xf4\x8f\xbf\xbf",
		  "\xed\x9f\xbf\xef\xbf\xbd\xf4\x8f\xbf\xbf" },
		{ format__json, "\033\xc2\x9b", "\"\\u001b\\u009b\"" },
		{ format__text, "\033[2J\xc2\x9b\n\t\xc3\xa9", "?[2J???\t\xc3\xa9" },
		{ format__label, "\033\n\xff", "?\\n?" },
		{ write_csv, "\033\"\xff", "\"?\"\"?\"" },
		{ write_csv, "cycles", "cycles" },
		{ write_csv, "a,\"b\"", "\"a,\"\"b\"\"\"" },
		{ write_csv, "=1+1", "\"'=1+1\"" },
		{ format__xml, "<a&b>\033", "&#60;a&#38;b&#62;?" },
		{ write_shell, "./a.out", " ./a.out" },
		{ write_shell, "a\033b", " 'a'\"$(printf '\\033')\"'b'" },
		{ write_shell, "", " ''" },
		{ write_shell, "it's $x", " 'it'\\''s $x'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char buf[64] = "";
		FILE *out = fmemopen(buf, sizeof(buf), "w");

		TEST_ASSERT_VAL("no stream", out);
		cases[i].write(out, cases[i].text);
		fclose(out);
		TEST_ASSERT_VAL(buf, !strcmp(buf, cases[i].written));
	}
	TEST_ASSERT_EQUAL("inside a character", format__cut("a\xe2\x82\xac", 3), 1);
	TEST_ASSERT_EQUAL("after it", format__cut("a\xe2\x82\xac", 4), 4);
	return TEST_OK;
}

static struct test_case tests[] = {
	TEST_CASE("Fixed point is printf's", fixed),
	TEST_CASE("Text stays text", quoting),
	{}
};

struct test_suite suite__analysis_format = { .desc = "Stat analysis: format", .test_cases = tests };
