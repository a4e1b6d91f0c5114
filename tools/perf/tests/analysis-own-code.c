// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/symbols/owner.h"
#include "tests.h"

static const struct {
	enum owner (*owner_of)(const char *path, const char *cwd);
	const char *path, *cwd;
	enum owner owner;
} files[] = {
	{ owner__of_source, "/home/u/app/main.c", "/tmp", OWNER__USER },
	{ owner__of_source, "/usr/src/app/main.c", "/", OWNER__USER },
	{ owner__of_source, "/home/u/app/lib/util.c", "/home/u/app", OWNER__USER },
	{ owner__of_source, "src/main.c", "/tmp", OWNER__USER },
	{ owner__of_source, "../sysdeps/x86_64/start.S", "/tmp", OWNER__RUNTIME },
	{ owner__of_source, "/usr/include/c++/12/bits/stl_tree.h", "/usr", OWNER__RUNTIME },
	{ owner__of_source, "/usr/include/boost/any.hpp", "/usr", OWNER__OTHERS },
	{ owner__of_source, "/opt/gcc/include/c++/14/vector", "/tmp", OWNER__RUNTIME },
	{ owner__of_source, "/rustc/59807616e/library/core/src/mod.rs", "/tmp", OWNER__RUNTIME },
	{ owner__of_source, "/home/u/.cargo/registry/src/x/lib.rs", "/home/u", OWNER__OTHERS },
	{ owner__of_source, "/src/third_party/zlib/crc32.c", "/src", OWNER__OTHERS },
	{ owner__of_source, "/src/third_party/zlib/crc32.c", "/src/third_party/zlib", OWNER__USER },
	{ owner__of_source, "/opt/lib/python3.12/json/decoder.py", "/tmp", OWNER__RUNTIME },
	{ owner__of_source, "/app/venv/lib/python3.12/site-packages/a.py", "/app", OWNER__OTHERS },
	{ owner__of_source, "<frozen importlib._bootstrap>", "/tmp", OWNER__RUNTIME },
	{ owner__of_source, "node:internal/modules/cjs/loader", "/tmp", OWNER__RUNTIME },
	{ owner__of_binary, "/home/u/app/a.out", "/tmp", OWNER__USER },
	{ owner__of_binary, "/usr/local/bin/server", "/tmp", OWNER__USER },
	{ owner__of_binary, "/home/u/app/librtsp.so", "/tmp", OWNER__USER },
	{ owner__of_binary, "/home/u/app/librt.so.1", "/tmp", OWNER__RUNTIME },
	{ owner__of_binary, "/usr/lib/x86_64-linux-gnu/liblzma.so.5", "/tmp", OWNER__OTHERS },
	{ owner__of_binary, "/home/u/.pyenv/versions/3.12.1/bin/python3.12", "/", OWNER__RUNTIME },
	{ owner__of_binary, "/opt/node/lib/libuv.so.1", "/tmp", OWNER__RUNTIME },
	{ owner__of_source, "/usr/local/src/conda/zlib-1.3/deflate.c", "/tmp", OWNER__OTHERS },
	{ owner__of_binary, "[vdso]", "/tmp", OWNER__RUNTIME },
	{ owner__of_binary, "//anon", "/tmp", OWNER__RUNTIME },
};

/* In a program of the user's. */
static const struct {
	enum language language;
	const char *function, *file;
	enum owner owner;
} frames[] = {
	{ LANGUAGE__NATIVE, "Index::add", NULL, OWNER__USER },
	{ LANGUAGE__NATIVE, "std::__introsort_loop<int*>", NULL, OWNER__RUNTIME },
	{ LANGUAGE__GO, "main.count", "./hot.go", OWNER__USER },
	{ LANGUAGE__GO, "app/store.(*DB).Get", "app/store/db.go", OWNER__USER },
	{ LANGUAGE__GO, "go.example.org/app.Run", "/home/u/app/run.go", OWNER__USER },
	{ LANGUAGE__GO, "runtime.mapassign", "/home/u/sdk/src/runtime/map.go", OWNER__RUNTIME },
	{ LANGUAGE__GO, "net/http.(*conn).serve", "net/http/server.go", OWNER__RUNTIME },
	{ LANGUAGE__GO, "slices.Sort[[]example.org/a.T]", "slices/sort.go", OWNER__RUNTIME },
	{ LANGUAGE__GO, "aeshashbody", "runtime/asm_amd64.s", OWNER__RUNTIME },
	{ LANGUAGE__GO, "example.org/log.New", "example.org/log@v1.2.3/log.go", OWNER__OTHERS },
	{ LANGUAGE__JAVA, "app.Hot.distance", "app/Hot.java", OWNER__USER },
	{ LANGUAGE__JAVA, "java.lang.Thread.sleep", "java/lang/Thread.java", OWNER__RUNTIME },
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
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		TEST_ASSERT_VAL(files[i].path,
				files[i].owner_of(files[i].path, files[i].cwd) == files[i].owner);
	for (size_t i = 0; i < ARRAY_SIZE(frames); i++) {
		struct module module = {
			.kind = MODULE__FILE, .language = frames[i].language, .owner = OWNER__USER,
		};
		struct frame frame = {
			.module = &module, .function = frames[i].function, .file = frames[i].file,
		};

		TEST_ASSERT_VAL(frame.function, owner__of_frame(&frame, "/") == frames[i].owner);
	}
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		char path[128];

		scnprintf(path, sizeof(path), "%s", paths[i][0]);
		path__simplify(path);
		TEST_ASSERT_VAL(paths[i][0], !strcmp(path, paths[i][1]));
	}
	return TEST_OK;
}

DEFINE_SUITE("Stat analysis: whose code it is", analysis_own_code);
