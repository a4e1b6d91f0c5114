// SPDX-License-Identifier: GPL-2.0
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/path/spans.h"
#include "analysis/sites/regions.h"
#include "analysis/symbols/stacks.h"
#include "analysis/trace/trace.h"
#include "debug.h"
#include "tests.h"

#define MS(n)	((u64)(n) * NSEC_PER_MSEC)

enum { PARENT, CHILD };

static void add(struct trace *trace, int ms, enum trace_type type, int thread, int kind)
{
	struct trace_entry entry = { .time = MS(ms), .type = type, .kind = kind };

	entry.thread = thread;
	entry.cpu = thread;
	trace__add(trace, &entry);
}

/* From 100 to 200 ms. A process waits from 120 ms on for its child, which exits at 170. */
static struct trace *make_trace(void)
{
	struct trace *trace = trace__new(stacks__new(LINES__NONE));

	trace->start = MS(100);
	trace->end = MS(200);
	for (int i = PARENT; i <= CHILD; i++) {
		*array__add(trace->threads, trace->nr_threads) =
			(struct trace_thread){ .pid = 10 + i, .tid = 10 + i, .parent = i - 1 };
	}
	add(trace, 100, TRACE__FORK, PARENT, 0);
	add(trace, 100, TRACE__SWITCH_IN, PARENT, 0);
	add(trace, 110, TRACE__FORK, CHILD, 0);
	add(trace, 110, TRACE__SWITCH_IN, CHILD, 0);
	add(trace, 120, TRACE__BLOCKED, PARENT, 0);
	add(trace, 121, TRACE__POLL, PARENT, WAIT__CHILD);
	add(trace, 170, TRACE__EXIT, CHILD, 0);
	add(trace, 170, TRACE__SWITCH_IN, PARENT, 0);
	return trace;
}

static int test__thin(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct trace_entry sample = { .type = TRACE__SAMPLE, .value = NSEC_PER_USEC };
	struct trace *trace = make_trace();
	u64 sampled = 0;

	for (int i = 0; i < 1000; i++) {
		sample.time = MS(180) + i * NSEC_PER_USEC;
		trace__add(trace, &sample);
	}
	trace__thin(trace, 200);
	TEST_ASSERT_VAL("too many are left", trace->thinned && trace->nr_events <= 200);
	for (int i = 0; i < trace->nr_events; i++) {
		if (trace->events[i].type == TRACE__SAMPLE)
			sampled += trace->events[i].value;
	}
	TEST_ASSERT_VAL("time is lost", sampled == MS(1));
	trace__delete(trace);
	return TEST_OK;
}

static int test__spans(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct trace *trace = make_trace();
	struct spans *spans = spans__new(trace);
	const struct thread_spans *row = &spans->threads[PARENT];
	u64 ns[SPAN__BLOCKED + 1] = {};

	for (int i = 0; i < row->nr; i++)
		ns[row->items[i].state] += row->items[i].end - row->items[i].start;
	TEST_ASSERT_VAL("it ran before and after", ns[SPAN__RUNNING] == MS(20 + 30));
	TEST_ASSERT_VAL("it waited between", ns[SPAN__BLOCKED] + ns[SPAN__RUNNABLE] == MS(50));
	spans__delete(spans);
	trace__delete(trace);
	return TEST_OK;
}

static int test__waker(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct trace *trace = make_trace();
	struct spans *spans = spans__new(trace);

	TEST_ASSERT_EQUAL("who ended it", spans__before(spans, PARENT, MS(150))->waker, CHILD);
	spans__delete(spans);
	trace__delete(trace);
	return TEST_OK;
}

static int test__regions(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const int lengths[] = { 2, 9, 4 };
	struct trace *trace = make_trace();
	struct regions regions = {};
	struct spans *spans;

	for (int i = 0; i < 3; i++) {
		*array__add(trace->marks, trace->nr_marks) = (struct trace_mark){
			.start = MS(120 + 10 * i), .end = MS(120 + 10 * i + lengths[i]),
			.name = stacks__string(trace->stacks, "step"), .thread = CHILD,
		};
	}
	spans = spans__new(trace);
	regions__init(&regions, spans, NULL);
	TEST_ASSERT_VAL("one region", regions.nr == 1 && regions.items->count == 3);
	TEST_ASSERT_VAL("its times", regions.items->total == MS(15) &&
			regions.items->median == MS(4) && regions.items->max == MS(9));
	regions__exit(&regions);
	spans__delete(spans);
	trace__delete(trace);
	return TEST_OK;
}

static struct test_case tests[] = {
	TEST_CASE("Thinning keeps the sampled time", thin),
	TEST_CASE("Spans add up to a thread's life", spans),
	TEST_CASE("A child's exit wakes its parent", waker),
	TEST_CASE("The times of a region", regions),
	{}
};

struct test_suite suite__analysis_trace = { .desc = "Stat analysis: trace", .test_cases = tests };
