// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "analysis/symbols/owner.h"
#include "analysis/symbols/runtimes.h"
#include "analysis/symbols/walk.h"
#include "tests.h"

/* In the forms of V8, of HotSpot and of Python. The first is of a JIT that is not known. */
static const struct {
	const char *name, *function, *file;
	int line;
	enum owner owner;
} names[] = {
	{ "my_stub", "my_stub", NULL, 0, OWNER__USER },
	{ "LazyCompile:*distance /app/hot.js:2", "distance", "/app/hot.js", 2, OWNER__USER },
	{ "JS:~get x /my app/a.js:7:18", "get x", "/my app/a.js", 7, OWNER__USER },
	{ "JS:*' file:///my%20app/a.mjs:1:9", "(anonymous)", "/my app/a.mjs", 1, OWNER__USER },
	{ "JS:* /app/a.js:1:1", "(top level)", "/app/a.js", 0, OWNER__USER },
	{ "JS:*GET /users/:id /app/a.js:7:3", "GET /users/:id", "/app/a.js", 7, OWNER__USER },
	{ "JS:o*order /app/a.js:3:15", "order", "/app/a.js", 3, OWNER__USER },
	{ "JS:^read node:fs:40:3", "read", "node:fs", 40, OWNER__RUNTIME },
	{ "BytecodeHandler:Add", "BytecodeHandler:Add", NULL, 0, OWNER__RUNTIME },
	{ "double app.Hot$1.run(double[], int)", "app.Hot$1.run", "app/Hot.java", 0, OWNER__USER },
	{ "StubRoutines (2)", "StubRoutines (2)", NULL, 0, OWNER__RUNTIME },
	{ "py::work:/app/job.py", "work", "/app/job.py", 0, OWNER__USER },
};

static int test__perf_maps(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct stacks *stacks = stacks__new(LINES__NONE);
	struct binary *jit = perf_map__binary(stacks, 0, LANGUAGE__NATIVE);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct frame frame = { .module = &jit->module };
		const char *name = names[i].name;

		perf_map__name_frame(jit, &frame, name);
		TEST_ASSERT_VAL(name, frame.function == stacks__string(stacks, names[i].function));
		TEST_ASSERT_VAL(name, frame.file == stacks__string(stacks, names[i].file));
		TEST_ASSERT_VAL(name, frame.line == names[i].line);
		TEST_ASSERT_VAL(name, owner__of_frame(&frame, "/") == names[i].owner);
	}
	stacks__delete(stacks);
	return TEST_OK;
}

/* An entry starts with 0x80 | form << 3 | its instructions - 1. An instruction has two bytes. */
static int test__python_lines(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const u8 table[] = {
		0x80 | 0 << 3 | 0, 0x12,				/* the same line */
		0x80 | 12 << 3 | 1, 4, 9,				/* two further */
		0x80 | 13 << 3 | 0, 0x40 | 200 % 64, 200 / 64,		/* 100 further */
		0x80 | 15 << 3 | 0,					/* none */
		0x80 | 14 << 3 | 0, 2 * 3 + 1, 0, 5, 9,			/* three back */
	};
	static const int lines[] = { 10, 12, 12, 112, 112, 109 };

	TEST_ASSERT_EQUAL("not begun", python__line(table, sizeof(table), 10, -2), 10);
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		TEST_ASSERT_EQUAL("line", python__line(table, sizeof(table), 10, 2 * i), lines[i]);
	return TEST_OK;
}

static int test__switches(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* Node gets none where it could not write its log. */
	if (access(".", W_OK))
		return TEST_SKIP;
	setenv("NODE_OPTIONS", "--no-warnings", /*overwrite=*/1);
	unsetenv("JAVA_TOOL_OPTIONS");
	runtimes__set_switches((const char *[]){ "node", NULL });
	TEST_ASSERT_VAL("added", name__matches(getenv("NODE_OPTIONS"),
					       ANY_OF("--perf-* --perf-* --no-warnings")));
	TEST_ASSERT_VAL("set", strstr(getenv("JAVA_TOOL_OPTIONS"), "+DumpPerfMapAtExit"));
	runtimes__unset_switches();
	TEST_ASSERT_VAL("as it was", !strcmp(getenv("NODE_OPTIONS"), "--no-warnings"));
	TEST_ASSERT_VAL("not set", !getenv("JAVA_TOOL_OPTIONS"));
	unsetenv("NODE_OPTIONS");
	return TEST_OK;
}

static struct test_case tests__analysis_languages[] = {
	TEST_CASE("The names in perf maps", perf_maps),
	TEST_CASE("Python's line tables", python_lines),
	TEST_CASE("The switches of Node and the JVM", switches),
	{ .name = NULL, }
};

struct test_suite suite__analysis_languages = {
	.desc = "Stat analysis: other languages",
	.test_cases = tests__analysis_languages,
};
