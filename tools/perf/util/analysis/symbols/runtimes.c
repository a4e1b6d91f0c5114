// SPDX-License-Identifier: GPL-2.0
#include "analysis/symbols/runtimes.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/symbols/binary.h"
#include "analysis/symbols/owner.h"

/* An older Node stops at any switch that it does not know. An older JVM ignores these. */
#define NODE_SWITCHES	"--perf-basic-prof"
#define JAVA_SWITCHES	"-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions " \
			"-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer"

static const struct runtime {
	enum language language;
	const char *variable, *switches, *for_shell, *asks_for_map;
} runtimes[] = {
	{ LANGUAGE__JAVASCRIPT, "NODE_OPTIONS", NODE_SWITCHES, "NODE_OPTIONS=" NODE_SWITCHES,
	  "*--perf?basic?prof*" },
	{ LANGUAGE__JAVA, "JAVA_TOOL_OPTIONS", JAVA_SWITCHES,
	  "JAVA_TOOL_OPTIONS='" JAVA_SWITCHES "'", "*+DumpPerfMapAtExit*" },
};

void runtimes__set_switches(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++) {
		const char *own = getenv(runtimes[i].variable);
		char *all = must_printf("%s%s%s", runtimes[i].switches, own ? " " : "", own ?: "");

		setenv(runtimes[i].variable, all, /*overwrite=*/1);
		free(all);
	}
}

void runtimes__unset_switches(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++) {
		const char *all = getenv(runtimes[i].variable);
		size_t length = strlen(runtimes[i].switches);

		if (!all || strncmp(all, runtimes[i].switches, length))
			continue;
		if (all[length])
			setenv(runtimes[i].variable, all + length + 1, /*overwrite=*/1);
		else
			unsetenv(runtimes[i].variable);
	}
}

static const struct runtime *runtime_of(enum language language)
{
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++) {
		if (runtimes[i].language == language)
			return &runtimes[i];
	}
	return NULL;
}

const char *runtimes__switches(enum language language)
{
	return runtime_of(language) ? runtime_of(language)->for_shell : NULL;
}

/* V8 opens a log for each of its threads, with any switch that has to do with profiling. */
static void remove_logs(const char *folder, int pid)
{
	char *pattern = must_printf("isolate-0x*-%d-v8.log", pid);
	DIR *dir = folder ? opendir(folder) : NULL;
	struct dirent *entry;

	while (dir && (entry = readdir(dir))) {
		if (name__matches(entry->d_name, ANY_OF(pattern)))
			unlinkat(dirfd(dir), entry->d_name, 0);
	}
	if (dir)
		closedir(dir);
	free(pattern);
}

void runtimes__clean_up(const struct stacks *stacks)
{
	for (int i = 0; i < stacks__nr_modules(stacks); i++) {
		const struct binary *binary = binary_of(stacks__module(stacks, i));
		const struct runtime *runtime = runtime_of(binary->module.language);

		if (!runtime || !binary->jit.pid || binary->jit.asked ||
		    name__matches(getenv(runtime->variable) ?: "", ANY_OF(runtime->asks_for_map)))
			continue;
		unlink(binary->module.path);
		if (runtime->language == LANGUAGE__JAVASCRIPT)
			remove_logs(binary->jit.folder ?: stacks__cwd(stacks), binary->jit.pid);
	}
}
