// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "analysis/base/alloc.h"
#include "analysis/symbols/stacks.h"
#include "analysis/trace/file.h"
#include "analysis/trace/trace.h"
#include "debug.h"
#include "tests.h"

/* One thread, which waits for a file in a function that is inlined into main(). */
static struct trace *make_trace(void)
{
	struct trace *trace = trace__new(stacks__new(LINES__NONE));
	struct module app = { .kind = MODULE__FILE, .name = "app", .path = "/src/app" };
	const struct module *module = stacks__add_module(trace->stacks, &app);
	struct frame outer = { .module = module, .function = "main" };
	struct frame inner = { .module = module, .function = "save", .line = 7, .outer = &outer };
	struct trace_object log = { .name = "/var/log", .kind = OBJECT__SYNC };
	struct trace_entry poll = { .time = 150, .type = TRACE__POLL, .kind = WAIT__DISK };

	trace->start = 100;
	trace->end = 1ULL << 40;
	array__add(trace->threads, trace->nr_threads)->parent = -1;
	poll.stack = stacks__add_frame(trace->stacks, stacks__add_cut(trace->stacks), &inner);
	poll.object = trace__object(trace, log);
	trace__add(trace, &poll);
	/* This one is stored as its time alone. */
	poll.time++;
	trace__add(trace, &poll);
	return trace;
}

static int test__analysis_codec(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct trace *written = make_trace(), *read;
	const struct frame *frame;
	const char *problem;
	size_t size;
	char *bytes = trace__encode(written, &size);

	read = trace__decode(bytes, size, /*nr_evsels=*/1, &problem);
	TEST_ASSERT_VAL("it is read", read && read->end == written->end && read->nr_events == 2);
	TEST_ASSERT_VAL("its events are the same",
			!memcmp(read->events, written->events, 2 * sizeof(*read->events)));
	frame = stacks__frame(read->stacks, read->events->stack);
	TEST_ASSERT_VAL("its frames too",
			frame->line == 7 && !strcmp(frame->outer->function, "main"));
	TEST_ASSERT_VAL("its stack is cut", stacks__is_cut(read->stacks, read->events->stack));
	TEST_ASSERT_VAL("it has its object",
			!strcmp(read->objects[read->events->object].name, "/var/log"));

	for (size_t i = 0; i < size; i++) {
		TEST_ASSERT_VAL("a part is refused", !trace__decode(bytes, i, 1, &problem));
		bytes[i] ^= 1;
		TEST_ASSERT_VAL("a wrong bit is refused", !trace__decode(bytes, size, 1, &problem));
		bytes[i] ^= 1;
	}

	trace__delete(written);
	trace__delete(read);
	free(bytes);
	return TEST_OK;
}

DEFINE_SUITE("Stat analysis: a trace as bytes", analysis_codec);
