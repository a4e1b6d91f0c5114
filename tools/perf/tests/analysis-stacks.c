// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <linux/kernel.h>

#include "analysis/symbols/stacks.h"
#include "tests.h"

/* Each is a function with its owner in front: u(ser), o(thers), r(untime) or k(ernel). */
static const struct {
	const char *calls[6];
	const char *own, *function, *in_call;
	enum why why;
} cases[] = {
	{ { "u main", "u save", "r write", "k vfs_write" }, "save", "vfs_write", "save",
	  WHY__UNKNOWN },
	{ { "u main", "o deflate", "r memcpy" }, "main", "memcpy", "deflate", WHY__UNKNOWN },
	{ { "r start_thread", "r futex_wait" }, NULL, "futex_wait", "futex_wait", WHY__UNKNOWN },
	{ { "u add", "r malloc" }, "add", "malloc", "add", WHY__ALLOCATION },
	{ { "u price", "r __cxa_allocate_exception", "r malloc" }, "price", "malloc", "price",
	  WHY__EXCEPTIONS },
	{ { "u main.add", "r runtime.mallocgc", "r runtime.gcAssistAlloc" }, "main.add",
	  "runtime.gcAssistAlloc", "main.add", WHY__GARBAGE_COLLECTION },
	/* What the runtime calls back is not its cost. */
	{ { "u main", "r gc_collect_main", "u close" }, "close", "close", "close", WHY__UNKNOWN },
	{ { "u <module>", "r BaseEventLoop._run_once", "r EpollSelector.select", "r epoll_wait" },
	  NULL, "epoll_wait", "BaseEventLoop._run_once", WHY__AWAITING },
	{ { "u <module>", "r BaseEventLoop._run_once", "r Handle._run" }, "<module>",
	  "Handle._run", "<module>", WHY__UNKNOWN },
};

static int add_call(struct stacks *stacks, int parent, const char *call)
{
	struct module module = { .kind = MODULE__FILE, .path = call, .owner = OWNER__USER };
	struct frame frame = {
		.module = stacks__add_module(stacks, &module),
		.function = call + 2,
		.line = 1,
		.owner = strcspn("krou", (char []){ *call, '\0' }),
	};

	return stacks__add_frame(stacks, parent, &frame);
}

static bool is_called(const struct frame *frame, const char *name)
{
	return frame && name ? !strcmp(frame__name(frame), name) : !frame && !name;
}

static int test__blame(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct stacks *stacks = stacks__new(LINES__NONE);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *name = cases[i].function;
		int stack = 0, function, in_call;

		for (const char * const *call = cases[i].calls; *call; call++)
			stack = add_call(stacks, stack, *call);
		function = stacks__function(stacks, stack, /*in_call=*/false);
		in_call = stacks__function(stacks, stack, /*in_call=*/true);
		TEST_ASSERT_VAL(name, is_called(stacks__own(stacks, stack), cases[i].own));
		TEST_ASSERT_VAL(name, is_called(stacks__frame(stacks, function), name));
		TEST_ASSERT_VAL(name, is_called(stacks__frame(stacks, in_call), cases[i].in_call));
		TEST_ASSERT_VAL(name, stacks__why(stacks, stack, NULL) == cases[i].why);
	}
	stacks__delete(stacks);
	return TEST_OK;
}

static int test__bounds(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct stacks *stacks = stacks__new(LINES__NONE);
	const struct module *module = stacks__module_of_map(stacks, NULL);
	int outermost = stacks__add(stacks, 0, module, 1), stack = outermost, depth = 0;

	TEST_ASSERT_EQUAL("stored once", stacks__add(stacks, 0, module, 1), outermost);

	/* Two functions call each other 5,000 times. The first 128 frames stay, and one round. */
	for (int i = 0; i < 10000; i++)
		stack = stacks__add(stacks, stack, module, 2 + i % 2);
	TEST_ASSERT_EQUAL("with the empty stack", stacks__nr(stacks), 1 + 128 + 2);
	TEST_ASSERT_EQUAL("the innermost", (int)stacks__frame(stacks, stack)->address, 3);
	TEST_ASSERT_VAL("whole", !stacks__is_cut(stacks, stack));

	for (int i = 0; i < 1000; i++)
		stack = stacks__add(stacks, stack, module, 4 + i);
	TEST_ASSERT_VAL("cut", stacks__is_cut(stacks, stack));
	for (; stack; stack = stacks__parent(stacks, stack))
		depth++;
	TEST_ASSERT_VAL("depth", depth <= 256);
	stacks__delete(stacks);
	return TEST_OK;
}

static struct test_case tests__analysis_stacks[] = {
	TEST_CASE("Whose time a stack is, and why", blame),
	TEST_CASE("Deep stacks are bounded", bounds),
	{ .name = NULL, }
};

struct test_suite suite__analysis_stacks = {
	.desc = "Stat analysis: stacks",
	.test_cases = tests__analysis_stacks,
};
