// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "analysis/event/cpu-model.h"
#include "analysis/saved/parser.h"
#include "tests.h"

static int test__numbers(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		const char *text;
		double value;
	} cases[] = {
		{ "1,234,567", 1234567 }, { "1.234.567", 1234567 },
		{ "1 234 567", 1234567 }, { "1'234'567", 1234567 },
		{ "12,34,567", 1234567 }, { "1.234,5", 1234.5 },
		{ "1,234.5", 1234.5 }, { "0,125", 0.125 },
		{ "1.5E+3", 1500 }, { "1,234", NUMBER__AMBIGUOUS },
		{ "1,2,3", NAN }, { "12ab", NAN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char decimal = 0;
		double value = saved__number(cases[i].text, NUMBER__ANY, &decimal);

		TEST_ASSERT_VAL(cases[i].text,
				value == cases[i].value || (isnan(value) && isnan(cases[i].value)));
	}
	return TEST_OK;
}

/* Each is a count of 1234567, for half of the time. */
static const struct layout {
	const char *line, *label, *scope, *cgroup;
} layouts[] = {
	{ "  1,234,567  cycles  #  2.1 GHz  (50.00%)\n", "cycles", "", "" },
	{ " 1234567 cycles # 2.1 GHz ( +- 0.10% ) [50.00%]\n", "cycles", "", "" },
	{ "> 1.000123456 CPU3  1.234.567  cycles:u  (50,00%)\r\n", "cycles:u", "CPU3", "" },
	{ "S0-D0-C1   2   1 234 567   cycles   web  (50.00%)\n", "cycles", "S0-D0-C1", "web" },
	{ "my job-42  1'234'567  cycles  (50.00%)\n", "cycles", "my job-42", "" },
	{ "1234567,,cpu/event=0x3c,any=1/,500,50.00,,\n", "cpu/event=0x3c,any=1/", "", "" },
	{ "1.0001;S1;4;1234567;;cycles;web;0.10%;500;50,00;;\n", "cycles", "S1", "web" },
	{ "\"1234567\"\t\"\"\t\"cycles\"\t\"500\"\t\"50.00\"\n", "cycles", "", "" },
	{
		"{\"cpu\" : \"3\", \"counter-value\" : \"1234567.000000\", \"event\" : \"cycles\", \"pcnt-running\" : 50.00}\n",
		"cycles", "CPU3", ""
	},
};

static bool is_read(struct saved_file *file, const struct layout *layout)
{
	struct saved_round round;

	return saved_file__next(file, &round) == 1 && round.nr == 1 &&
	       round.rows->value == 1234567 && round.rows->share == 50 &&
	       !strcmp(round.rows->label, layout->label) &&
	       !strcmp(round.rows->cgroup, layout->cgroup) &&
	       !strcmp(round.rows->scope, layout->scope) && !saved_file__next(file, &round);
}

static int test__layouts(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const struct cpu_model model = {};

	for (const struct layout *l = layouts; l < layouts + ARRAY_SIZE(layouts); l++) {
		struct saved_file *file;
		int fds[2];
		bool right;

		TEST_ASSERT_VAL("no pipe", !pipe(fds));
		dprintf(fds[1], "$ perf stat ./job\n3 files, 2 left\n%s", l->line);
		close(fds[1]);
		file = saved_file__new(fds[0], "pipe", &model);
		right = is_read(file, l);
		saved_file__delete(file);
		close(fds[0]);
		TEST_ASSERT_VAL(l->line, right);
	}
	return TEST_OK;
}

static struct test_case tests[] = {
	TEST_CASE("Numbers of any locale", numbers),
	TEST_CASE("Rows of any layout", layouts),
	{}
};

struct test_suite suite__analysis_saved = {
	.desc = "Stat analysis: saved output",
	.test_cases = tests,
};
