// SPDX-License-Identifier: GPL-2.0
#include "analysis/symbols/owner.h"

#include <fnmatch.h>
#include <string.h>
#include <linux/string.h>

/* Not all of /usr: containers build in /usr/src/app, and "make install" goes to /usr/local. */
static const char * const system_folders[] = {
	"/bin/", "/sbin/", "/lib/", "/lib32/", "/lib64/", "/usr/bin/", "/usr/sbin/", "/usr/lib/",
	"/usr/lib32/", "/usr/lib64/", "/usr/libexec/", "/usr/share/", "/usr/include/",
	"/usr/local/include/", "/usr/local/go/", "/usr/local/cargo/", "/usr/src/debug/",
	"/usr/src/rustc-", "/opt/rh/", "/snap/", "/nix/store/", "/gnu/store/", "/rustc/",
	"/rust/deps/", "/cargo/registry/", NULL
};

/* Wherever they are. */
static const char * const package_folders[] = {
	"/include/c++/", "/lib/gcc/", "/lib/clang/", "/sysroot/", "/sysdeps/", "/libstdc++-v3/",
	"/.cargo/", "/.rustup/", "/rustlib/", "/pkg/mod/", "/site-packages/", "/dist-packages/",
	"/lib/python3", "/node_modules/", "/.conan/", "/.conan2/", "/vcpkg_installed/", "/_deps/",
	"/vendor/", "/third_party/", "/third-party/", "/lib/jvm/", NULL
};

/* Wherever they were installed, as version managers and conda put them in the home folder. */
static const char * const runtimes[] = {
	"python[23].*", "libpython*", "node", "libnode.so*", "libjvm.so", "ruby", "libruby*",
	"libc.so*", "libm.so*", "ld-linux*", "libstdc++.so*", "libc++*.so*", "libgcc_s.so*",
	"libgomp.so*", NULL
};

static const char * const language_functions[] = {
	"std::*", "core::*", "alloc::*", "hashbrown::*", "<std::*", "<core::*", "<alloc::*",
	"<hashbrown::*", "<* as core::*", "runtime.*", "__*", "_start", "*@plt",
	/* In the perf maps of Python, V8 and the JVM. */
	"py::*:<frozen *", "Builtin:*", "BytecodeHandler:*", "* node:*", "Interpreter", "* java.*",
	"* jdk.*", "* sun.*", NULL
};

static bool matches(const char * const *patterns, const char *name)
{
	for (; *patterns; patterns++) {
		if (!fnmatch(*patterns, name, 0))
			return true;
	}
	return false;
}

const char *path__below(const char *path, const char *cwd)
{
	size_t len = strlen(cwd);

	if (len > 1 && !strncmp(path, cwd, len) && path[len] == '/')
		return path + len + 1;
	return path;
}

bool own_code__source(const char *path, const char *cwd)
{
	const char *rest = path__below(path, cwd);

	for (const char * const *folder = system_folders; *folder; folder++) {
		if (strstarts(path, *folder))
			return false;
	}
	/* The names start with a slash. */
	if (rest != path)
		rest--;
	for (const char * const *folder = package_folders; *folder; folder++) {
		if (strstr(rest, *folder))
			return false;
	}
	return true;
}

bool own_code__binary(const char *path, const char *cwd)
{
	/* Others are "[vdso]" and "//anon". */
	if (path[0] != '/' || path[1] == '/')
		return false;
	return own_code__source(path, cwd) && !matches(runtimes, strrchr(path, '/') + 1);
}

bool own_code__function(const char *name, const char *cwd)
{
	const char *path = strchr(name, '/');

	if (path && !own_code__source(path, cwd))
		return false;
	return !matches(language_functions, name);
}

void path__simplify(char *path)
{
	char *start = path + (*path == '/'), *out = start, *rest = start, *part;
	int depth = 0;

	while ((part = strsep(&rest, "/"))) {
		size_t len = strlen(part);

		if (!len || !strcmp(part, "."))
			continue;
		if (!strcmp(part, "..") && depth) {
			while (out > start && *--out != '/')
				;
			depth--;
			continue;
		}
		if (strcmp(part, ".."))
			depth++;
		if (out > start)
			*out++ = '/';
		memmove(out, part, len);
		out += len;
	}
	*out = '\0';
}
