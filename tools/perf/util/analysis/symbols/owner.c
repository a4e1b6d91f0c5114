// SPDX-License-Identifier: GPL-2.0
#include "analysis/symbols/owner.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>

/* Not all of /usr: containers build in /usr/src/app, and "make install" goes to /usr/local. */
static const char * const system_folders[] = {
	"/bin/*", "/sbin/*", "/lib/*", "/lib32/*", "/lib64/*", "/usr/bin/*", "/usr/sbin/*",
	"/usr/lib/*", "/usr/lib32/*", "/usr/lib64/*", "/usr/libexec/*", "/usr/share/*",
	"/usr/include/*", "/usr/local/include/*", "/usr/local/cargo/*", "/usr/src/debug/*",
	"/opt/rh/*", "/snap/*", "/nix/store/*", "/gnu/store/*", "/cargo/registry/*",
	"/usr/local/src/conda/*", NULL
};

/* The rest count wherever they are, as version managers and conda use the home folder. */
static const char * const package_folders[] = {
	"*/.cargo/*", "*/pkg/mod/*", "*@v[0-9]*.*.*/*", "*/site-packages/*", "*/dist-packages/*",
	"*/node_modules/*", "*/.conan/*", "*/.conan2/*", "*/vcpkg_installed/*", "*/_deps/*",
	"*/vendor/*", "*/third[_-]party/*", NULL
};

static const char * const runtime_folders[] = {
	"*/include/c++/*", "*/lib/gcc/*", "*/lib/clang/*", "*/sysroot/*", "*/sysdeps/*",
	"*/libstdc++-v3/*", "*/libgcc/*", "/usr/include/*bits/*", "/rustc/*", "/rust/deps/*",
	"/usr/src/rustc-*", "*/.rustup/*", "*/rustlib/*", "*/lib/python3*", "*/lib64/python3*",
	"/<frozen *", "/node:*", "*/lib/jvm/*", NULL
};

/* Before 2.34, glibc's were called like libc-2.31.so. */
static const char * const runtime_binaries[] = {
	"lib[cm].so*", "lib[cm]-2.*", "librt.so*", "librt-2.*", "libpthread[.-]*", "libdl.so*",
	"libdl-2.*", "ld-2.*", "ld-linux*", "ld-musl-*", "libc.musl-*", "libstdc++.so*",
	"libc++.so*", "libc++abi.so*", "libgcc_s.so*", "libgomp[.-]*", "libomp.so*", "libiomp5.so*",
	"libstd-*.so", "lib[atl]san.so*", "ruby", "libruby[.-]*", "java", "libjava.so", "libjli.so",
	"libnio.so", "libjimage.so", "libuv.so*", NULL
};

static const char * const runtime_functions[] = {
	"std::*", "core::*", "alloc::*", "hashbrown::*", "<std::*", "<core::*", "<alloc::*",
	"<hashbrown::*", "<* as core::*", "__*", "_start", "*@plt", NULL
};

/* The first parts of the paths of the packages that come with Go, and its compiler's own names. */
static const char * const go_packages[] = {
	"archive", "bufio", "bytes", "cmp", "compress", "container", "context", "crypto",
	"database", "debug", "embed", "encoding", "errors", "expvar", "flag", "fmt", "go", "hash",
	"html", "image", "index", "internal", "io", "iter", "log", "maps", "math", "mime", "net",
	"os", "path", "plugin", "reflect", "regexp", "runtime", "slices", "sort", "strconv",
	"strings", "structs", "sync", "syscall", "testing", "text", "time", "unicode", "unique",
	"unsafe", "vendor", "weak", "type:*", "go:*", "_cgo*", "x_cgo*", NULL
};

static const char * const java_packages[] = {
	"java.*", "javax.*", "jdk.*", "sun.*", "com.sun.*", "kotlin.*", "scala.*", NULL
};

bool name__matches(const char *name, const char * const *patterns)
{
	for (; *patterns; patterns++) {
		/* Most fail at their first letter. */
		if ((**patterns == *name || **patterns == '*') && !fnmatch(*patterns, name, 0))
			return true;
	}
	return false;
}

enum language language__run_by(const char *name)
{
	if (name__matches(name, ANY_OF("python", "python[23]", "python[23].*", "libpython[23]*")))
		return LANGUAGE__PYTHON;
	if (name__matches(name, ANY_OF("node", "nodejs", "libnode.so*")))
		return LANGUAGE__JAVASCRIPT;
	return strcmp(name, "libjvm.so") ? LANGUAGE__NATIVE : LANGUAGE__JAVA;
}

const char *path__below(const char *path, const char *cwd)
{
	size_t len = strlen(cwd);

	if (len > 1 && !strncmp(path, cwd, len) && path[len] == '/')
		return path + len + 1;
	return path;
}

enum owner owner__of_source(const char *path, const char *cwd)
{
	const char *below = path__below(path, cwd);
	bool of_system = name__matches(path, system_folders);
	char rest[PATH_MAX];

	if (of_system)
		below = path;
	snprintf(rest, sizeof(rest), "/%s", below + (*below == '/'));
	if (name__matches(rest, package_folders))
		return OWNER__OTHERS;
	if (name__matches(rest, runtime_folders))
		return OWNER__RUNTIME;
	return of_system ? OWNER__OTHERS : OWNER__USER;
}

enum owner owner__of_binary(const char *path, const char *cwd)
{
	const char *name;

	/* Others are "[vdso]" and "//anon". */
	if (path[0] != '/' || path[1] == '/')
		return OWNER__RUNTIME;
	name = strrchr(path, '/') + 1;
	if (name__matches(name, runtime_binaries) || language__run_by(name) != LANGUAGE__NATIVE)
		return OWNER__RUNTIME;
	return owner__of_source(path, cwd);
}

/* "net/http.(*conn).serve" is Go's wherever that is installed; "go.uber.org/zap.New" is not. */
static bool comes_with_go(const struct frame *frame)
{
	const char *name = frame->function;
	size_t length = strcspn(name, "/(["), dot = strcspn(name, ".");
	char package[32];

	/* Some of the runtime's assembly is in no package. */
	if (!name[dot])
		return !frame->file || name__matches(frame->file, ANY_OF("*.s", "*runtime/cgo/*"));
	if (name[length] != '/')
		length = dot;
	snprintf(package, sizeof(package), "%.*s", (int)length, name);
	return name__matches(package, go_packages);
}

enum owner owner__of_frame(const struct frame *frame, const char *cwd)
{
	const struct module *module = frame->module;
	const char *function = frame->function;
	enum owner owner = OWNER__USER;

	if (module->owner <= OWNER__RUNTIME)
		return module->owner;
	if (!function && !frame->file)
		return module->kind == MODULE__JIT ? OWNER__RUNTIME : OWNER__OTHERS;
	if (function && module->language == LANGUAGE__GO && comes_with_go(frame))
		return OWNER__RUNTIME;
	if (function && module->language == LANGUAGE__JAVA &&
	    name__matches(function, java_packages))
		return OWNER__RUNTIME;

	/* The stubs and the interpreter of a known JIT have no file. */
	if (frame->file)
		owner = owner__of_source(frame->file, cwd);
	else if (module->kind == MODULE__JIT && module->language != LANGUAGE__NATIVE)
		owner = OWNER__RUNTIME;
	else if (name__matches(function, runtime_functions))
		owner = OWNER__RUNTIME;
	return min(owner, module->owner);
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
