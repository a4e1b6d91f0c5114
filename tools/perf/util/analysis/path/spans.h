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
 * @deadline: For a wait, when it would time out; or 0.
 * @woken: With a @waker: the last instant of that thread that led to the end of this span.
 * @ran: If it is @folded, how much of it was on a CPU.
 * @stack: For a wait, and for the time on a run queue after it: where it waited. Else 0.
 * @object: What it waited for, or 0.
 * @command: The object of the thread's command line.
 * @waker: For a wait or a spin, the index of the thread that ended it, or -1 if none of them did.
 * @cpu: Where it ran, or then got to run; or -1.
 * @state: An enum span_state.
 * @kind: For a wait, an enum wait_kind.
 * @guessed: Another waker is about as likely; or if it has none, it may have one.
 * @brief: The waker held it up for this long, but not before: the path comes back here.
 * @outlasts: Its waker only worked beside it, and what comes after @woken is still the wait.
 * @polled: /proc showed this very wait, and not just one like it.
 * @traced: The scheduler named the waker.
 * @wakes: It ran, and woke or made another.
 * @spins: It ran, but only to wait.
 * @probed: It ran, held up by probes.
 * @folded: It ran and waited by turns, and trace__thin() has dropped the switches.
 * @again: It is a poll for the same answer as the wait before. See WAIT__POLL_AGAIN.
 */
struct span {
	u64 start, end;
	union {
		u64 deadline, ran;
	};
	u64 woken;
	int stack, object, command, waker;
	s16 cpu;
	u8 state, kind;
	bool guessed:1, brief:1, outlasts:1, polled:1, traced:1;
	bool wakes:1, spins:1, probed:1, folded:1, again:1;
};

/* Its CPU time, without that of probes. */
static inline u64 span__ran(const struct span *span)
{
	if (span->state != SPAN__RUNNING || span->probed)
		return 0;
	return span->folded ? span->ran : span->end - span->start;
}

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
/* The last span of a thread that began before @time, or NULL. */
struct span *spans__before(const struct spans *spans, int thread, u64 time);

#endif /* __PERF_ANALYSIS_PATH_SPANS_H */
