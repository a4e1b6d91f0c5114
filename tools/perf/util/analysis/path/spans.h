/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PATH_SPANS_H
#define __PERF_ANALYSIS_PATH_SPANS_H

#include <linux/types.h>
#include <stdbool.h>

struct trace;

/* A trace's threads, each as a row of spans with no gaps. It is a pure function of the trace. */

enum span_state { SPAN__RUNNING, SPAN__RUNNABLE, SPAN__BLOCKED };

/**
 * struct span - A thread in one state, from one time to another.
 * @start: On the trace's clock.
 * @end: See @start.
 * @stack: For a wait, and for the time on a run queue after it: where it waited. Else 0.
 * @object: What it waited for, or 0.
 * @command: The object of the thread's command line.
 * @waker: For a wait, the index of the thread that ended it, or -1 if none of them did.
 * @cpu: Where it ran, or then got to run; or -1.
 * @state: An enum span_state.
 * @kind: For a wait, an enum wait_kind.
 * @guessed: Another waker is about as likely.
 */
struct span {
	u64 start, end;
	int stack, object, command, waker;
	s16 cpu;
	u8 state, kind;
	bool guessed;
};

/**
 * struct thread_spans - Those of one thread.
 * @items: In the order of time.
 * @nr: How many.
 */
struct thread_spans {
	struct span *items;
	int nr;
};

/**
 * struct spans - Those of all.
 * @trace: What they are of.
 * @threads: By the index of the trace's thread.
 */
struct spans {
	const struct trace *trace;
	struct thread_spans *threads;
};

struct spans *spans__new(const struct trace *trace);
void spans__delete(struct spans *spans);

#endif /* __PERF_ANALYSIS_PATH_SPANS_H */
