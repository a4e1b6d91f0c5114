// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/symbols/owner.h"
#include "tests.h"

static const struct {
	bool (*is_own)(const char *name, const char *cwd);
	const char *name, *cwd;
	bool own;
} cases[] = {
	{ own_code__source, "/home/u/app/main.c", "/tmp", true },
	{ own_code__source, "/usr/src/app/main.c", "/", true },
	{ own_code__source, "/home/u/app/lib/util.c", "/home/u/app", true },
	{ own_code__source, "/usr/include/c++/12/bits/stl_tree.h", "/usr", false },
	{ own_code__source, "/opt/gcc/include/c++/14/vector", "/tmp", false },
	{ own_code__source, "/rustc/59807616e/library/core/src/mod.rs", "/tmp", false },
	{ own_code__source, "/home/u/.cargo/registry/src/x/regex/lib.rs", "/home/u", false },
	{ own_code__source, "/src/third_party/zlib/crc32.c", "/src", false },
	{ own_code__source, "/src/third_party/zlib/crc32.c", "/src/third_party/zlib", true },
	{ own_code__binary, "/home/u/app/a.out", "/tmp", true },
	{ own_code__binary, "/usr/local/bin/server", "/tmp", true },
	{ own_code__binary, "/usr/lib/x86_64-linux-gnu/liblzma.so.5", "/tmp", false },
	{ own_code__binary, "/home/u/.pyenv/versions/3.12.1/bin/python3.12", "/tmp", false },
	{ own_code__binary, "[vdso]", "/tmp", false },
	{ own_code__binary, "//anon", "/tmp", false },
	{ own_code__function, "Index::add", "/tmp", true },
	{ own_code__function, "std::__introsort_loop<int*>", "/tmp", false },
	{ own_code__function, "py::work:/home/u/job.py", "/tmp", true },
	{ own_code__function, "py::dumps:/opt/lib/python3.12/json/__init__.py", "/tmp", false },
};

static const char * const paths[][2] = {
	{ "/usr/bin/../lib/gcc/x86_64-linux-gnu/12/../../../../include/c++", "/usr/include/c++" },
	{ "/a/./b//c.c", "/a/b/c.c" },
	{ "./a/../../b.c", "../b.c" },
	{ "/a/..", "/" },
};

static int test__analysis_own_code(struct test_suite *test __maybe_unused,
				   int subtest __maybe_unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		TEST_ASSERT_VAL(cases[i].name,
				cases[i].is_own(cases[i].name, cases[i].cwd) == cases[i].own);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		char path[128];

		scnprintf(path, sizeof(path), "%s", paths[i][0]);
		path__simplify(path);
		TEST_ASSERT_VAL(paths[i][0], !strcmp(path, paths[i][1]));
	}
	return TEST_OK;
}

DEFINE_SUITE("Stat analysis: whose code it is", analysis_own_code);
