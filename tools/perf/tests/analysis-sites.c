// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "analysis/profile/profile.h"
#include "analysis/sites/sites.h"
#include "analysis/symbols/stacks.h"
#include "analysis/trace/trace.h"
#include "debug.h"
#include "tests.h"

static int call(struct stacks *stacks, int parent, const char *function, int line)
{
	static u64 address;
	struct frame frame = {
		.module = stacks__add_module(stacks, &(struct module){
			.kind = MODULE__FILE, .name = "app", .path = "/nowhere/app",
		}),
		.address = ++address, .function = function, .symbol = function,
		.file = line ? "/nowhere/app.c" : NULL, .line = line,
		.owner = line ? OWNER__USER : OWNER__RUNTIME,
	};

	return stacks__add_frame(stacks, parent, &frame);
}

static void add(struct profile *p, int stack, enum wall_time node, double ns)
{
	profile__add(p, (struct profile_entry){ .stack = stack, .node = node, .weight = ns });
}

static int check(const struct sites *sites)
{
	const struct site *site = sites->items;

	TEST_ASSERT_EQUAL("a site for each function and node", sites->nr, 3);
	TEST_ASSERT_VAL("library code goes to its caller", site->weight == 3 + 2 + 2);
	TEST_ASSERT_VAL("line", !strcmp(site->own->function, "decode") && site->own->line == 7);
	/* main has most of the line, and copy most of its leaves; but main never led to copy. */
	TEST_ASSERT_VAL("leaf", !strcmp(site->leaf->function, "copy"));
	TEST_ASSERT_VAL("a route that happened", !strcmp(site->callers[0], "worker"));
	TEST_ASSERT_VAL("a wait", site[1].node == WALL__DISK && site[1].weight == 5);
	TEST_ASSERT_VAL("on the same line", !strcmp(site[2].own->function, "encode"));
	return TEST_OK;
}

/* Time in a JIT's unnamed code and time without a stack are one site, in either order. */
static bool takes_no_stack(const struct trace *trace, bool jit_first)
{
	int jit = stacks__add_frame(trace->stacks, 0, &(struct frame){
		.module = stacks__add_module(trace->stacks, &(struct module){
			.kind = MODULE__JIT, .name = "[JIT]", .path = "/nowhere/perf-1.map",
		}),
	});
	struct profile p = {};
	struct sites sites;
	bool right;

	add(&p, jit_first ? jit : 0, WALL__USER, jit_first ? 9 : 1);
	add(&p, jit_first ? 0 : jit, WALL__USER, jit_first ? 1 : 9);
	sites__init(&sites, &p, trace, /*commands=*/NULL);
	profile__exit(&p);
	right = sites.nr == 1 && sites.items->weight == 10 && sites.items->stack == jit;
	sites__exit(&sites);
	return right;
}

/* A line of a script, or the interpreter, may have made a call as well as a fault. */
static bool names_no_cause(const struct trace *trace, enum module_kind kind, enum owner owner)
{
	int stack = stacks__add_frame(trace->stacks, 0, &(struct frame){
		.module = stacks__add_module(trace->stacks, &(struct module){
			.kind = kind, .name = "python", .language = LANGUAGE__PYTHON,
		}),
		.owner = owner,
	});
	struct profile p = {};
	struct sites sites;
	bool right;

	add(&p, stack, WALL__KERNEL, 1);
	sites__init(&sites, &p, trace, /*commands=*/NULL);
	profile__exit(&p);
	right = sites.nr == 1 && !sites.items->cause;
	sites__exit(&sites);
	return right;
}

static int test__analysis_sites(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct stacks *stacks = stacks__new(LINES__NONE);
	struct trace *trace = trace__new(stacks);
	struct profile p = {};
	int in_main = call(stacks, 0, "main", 20), in_worker = call(stacks, 0, "worker", 30);
	int decode = call(stacks, in_main, "decode", 7);
	int decode_in_worker = call(stacks, in_worker, "decode", 7);
	struct sites sites;
	int status;

	add(&p, call(stacks, decode_in_worker, "copy", 0), WALL__USER, 3);
	add(&p, call(stacks, decode, "fill", 0), WALL__USER, 2);
	add(&p, call(stacks, decode, "scan", 0), WALL__USER, 2);
	add(&p, call(stacks, decode, "fsync", 0), WALL__DISK, 5);
	add(&p, call(stacks, in_main, "encode", 7), WALL__USER, 1);
	sites__init(&sites, &p, trace, /*commands=*/NULL);
	profile__exit(&p);

	status = check(&sites);
	if (!takes_no_stack(trace, /*jit_first=*/true) ||
	    !takes_no_stack(trace, /*jit_first=*/false) ||
	    !names_no_cause(trace, MODULE__SCRIPT, OWNER__USER) ||
	    !names_no_cause(trace, MODULE__FILE, OWNER__RUNTIME))
		status = TEST_FAIL;
	sites__exit(&sites);
	trace__delete(trace);
	return status;
}

DEFINE_SUITE("Stat analysis: sites", analysis_sites);
