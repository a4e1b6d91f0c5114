// SPDX-License-Identifier: GPL-2.0
/* On a64l() of the C library: it has no other name, and keeps that where files are stripped. */
#include <dlfcn.h>
#include <elf.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "analysis/symbols/binary.h"
#include "debug.h"
#include "dso.h"
#include "dwarf-regs.h"
#include "map.h"
#include "tests.h"

/* The module that has the function, with its @offset in the file; or NULL. */
static const struct module *find_function(struct stacks *stacks, u64 *offset)
{
	const void *function = dlsym(RTLD_DEFAULT, "a64l");
	u64 address = (uintptr_t)function, start, end;
	FILE *maps = fopen("/proc/self/maps", "r");
	const struct module *module = NULL;
	char line[PATH_MAX];

	while (maps && !module && fgets(line, sizeof(line), maps)) {
		char *path = strchr(line, '/');
		struct map *map;

		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64, &start, &end, offset) != 3)
			break;
		if (!path || address < start || address >= end)
			continue;
		*offset += address - start;
		path[strcspn(path, "\n")] = '\0';
		map = dso__new_map(path);
		module = stacks__module_of_map(stacks, map);
		map__put(map);
	}
	if (maps)
		fclose(maps);
	return module;
}

static int test__symbol(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct stacks *stacks = stacks__new(LINES__NONE);
	int result = TEST_SKIP;
	u64 offset;
	const struct module *module = find_function(stacks, &offset);

	/* A perf that has no line tables may have no symbols either. */
	if (module && LINE_TABLES__SUPPORTED) {
		int stack = stacks__add(stacks, 0, module, offset + 1);

		stacks__name(stacks);
		TEST_ASSERT_VAL("its name",
				!strcmp(frame__name(stacks__frame(stacks, stack)), "a64l"));
		result = TEST_OK;
	}
	stacks__delete(stacks);
	return result;
}

/* By the x86-64 psABI, a function starts with its return address on top of the stack. */
static int test__rule(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct stacks *stacks = stacks__new(LINES__NONE);
	int result = TEST_SKIP;
	u64 offset;
	const struct module *module = find_function(stacks, &offset);

	if (module && LINE_TABLES__SUPPORTED && EM_HOST == EM_X86_64) {
		struct rule rule = cfi__rule(binary_of(module), offset);

		TEST_ASSERT_VAL("the CFA", rule.cfa.base == BASE__SP && rule.cfa.offset == 8);
		TEST_ASSERT_VAL("the caller", rule.ip.base == BASE__CFA && rule.ip.offset == -8);
		result = TEST_OK;
	}
	stacks__delete(stacks);
	return result;
}

static struct test_case tests[] = {
	TEST_CASE("The function at an address", symbol),
	TEST_CASE("The rule at its start", rule),
	{}
};

struct test_suite suite__analysis_binary = { .desc = "Stat analysis: binary", .test_cases = tests };
