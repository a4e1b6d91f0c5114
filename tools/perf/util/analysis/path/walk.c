// SPDX-License-Identifier: GPL-2.0
/* The walk back along the critical path. It visits each instant once. */
#include "analysis/path/timeline.h"

/* Wakers that are guessed may go round in a circle without the time moving. */
#define MAX_HOPS	32
#define MAX_RETURNS	16

struct place {
	int thread;
	u64 until;		/* when the path goes back to the place before */
	bool guessed;
	const struct span *wait;	/* of the thread that it came from, or NULL */
};

struct walker {
	struct draft *draft;
	const struct timeline *tl;
	u64 time;
	struct place at, returns[MAX_RETURNS];
	int nr_returns;
	int from, hops;		/* since the time last moved */
	bool silent;		/* this time is outside the intervals */
};

/* Charge the time back to @start to a span of @thread. */
static void charge(struct walker *w, int thread, const struct span *span, u64 start)
{
	struct part *part = w->silent ? NULL : draft__add(w->draft, thread, span, start, w->time);
	const struct span *wait = w->at.wait;

	if (!part)
		return;
	if (w->at.guessed)
		part->flags |= PART__GUESSED;
	if (thread != w->at.thread) {
		part->flags |= PART__QUEUED;
	} else if (wait && wait->spins) {
		part->flags |= PART__SPUN_FOR;
	} else if (wait && part->node == WALL__RUNNING) {
		part->flags |= PART__HOLDING;
		part->object = wait->object;
		part->lock = wait->object;
	} else if (wait && span->state == SPAN__BLOCKED) {
		part->lock = wait->object;
	}
}

/* Whichever of its own threads had that CPU held it up. Returns how far back that holds. */
static u64 charge_queue(struct walker *w, const struct span *span, u64 start)
{
	const struct timeline *tl = w->tl;
	const struct lane *lane = span->cpu < 0 ? NULL : &tl->lanes[span->cpu];
	int nr = lane ? count_below(lane->runs, lane->nr, start, w->time) : 0;
	const struct lane_run *run = nr ? &lane->runs[nr - 1] : NULL;

	if (run && run->end >= w->time) {
		span = spans__before(&tl->spans, run->thread, w->time);
		start = max(start, span->start);
		charge(w, run->thread, span, start);
		return start;
	}
	start = max(start, run ? run->end : 0);
	charge(w, w->at.thread, span, start);
	return start;
}

static void hop(struct walker *w, int thread, const struct span *wait)
{
	if (wait && wait->brief && w->nr_returns < MAX_RETURNS) {
		w->returns[w->nr_returns++] = w->at;
		w->at.until = max(w->at.until, wait->start);
	}
	w->from = w->at.thread;
	w->hops++;
	w->at.thread = thread;
	w->at.guessed = wait && wait->guessed;
	w->at.wait = wait && (wait->spins || wait_kind__is_mutex(wait->kind)) ? wait : NULL;
}

/* Before its first span, a thread has the past of the one that made it. Returns the new time. */
static u64 go_to_parent(struct walker *w, u64 floor)
{
	const struct trace *trace = w->tl->spans.trace;
	const struct trace_thread *thread = &trace->threads[w->at.thread];
	struct span unknown = { .command = thread->command, .cpu = -1, .state = SPAN__RUNNING };
	int parent = thread->parent < 0 ? trace->root : thread->parent;

	if (parent >= 0 && parent != w->at.thread && w->hops < MAX_HOPS) {
		hop(w, parent, NULL);
		return w->time;
	}
	charge(w, w->at.thread, &unknown, floor);
	return floor;
}

/*
 * The path may come to a thread that is still waiting, as from timeout(1) to its child. What cuts a
 * sleep short after that, or a parent that then ends the wait, is no cause of it.
 */
static bool is_stopped_later(const struct walker *w, const struct span *wait)
{
	const struct trace_thread *threads = w->tl->spans.trace->threads;
	int above = w->at.thread;

	if (!w->hops || w->time >= wait->end)
		return false;
	while (above >= 0 && threads[above].pid != threads[wait->waker].pid)
		above = threads[above].parent;
	return wait_kind__is_timer(wait->kind) || (above >= 0 && above != w->at.thread);
}

/* Go back by one span, but not beyond @floor; or over to another thread. Returns the new time. */
static u64 step(struct walker *w, u64 floor)
{
	int thread = w->at.thread;
	const struct span *span = spans__before(&w->tl->spans, thread, w->time);
	bool has_waker;
	u64 start;

	if (!span)
		return go_to_parent(w, floor);
	if (w->time > span->end) {
		start = max(floor, span->end);
		if (!w->silent)
			draft__add_teardown(w->draft, thread, start, w->time);
		return start;
	}
	start = max(floor, span->start);
	if (span->state == SPAN__RUNNABLE)
		return charge_queue(w, span, start);
	has_waker = span->waker >= 0 && !is_stopped_later(w, span);
	if (has_waker && w->time > span->woken) {
		start = max(start, span->woken);
		if (!w->silent)
			draft__add_gap(w->draft, thread, span, start, w->time);
		return start;
	}
	if (has_waker && span->waker != w->from && w->hops < MAX_HOPS) {
		hop(w, span->waker, span);
		return w->time;
	}
	w->at.guessed |= span->guessed && wait_kind__is_timer(span->kind);
	charge(w, thread, span, start);
	return start;
}

static void walk_to(struct walker *w, u64 floor)
{
	while (w->time > floor) {
		u64 time;

		while (w->time <= w->at.until)
			w->at = w->returns[--w->nr_returns];
		if (w->at.wait && w->time <= w->at.wait->start)
			w->at.wait = NULL;
		time = max(floor, w->at.until);
		time = step(w, w->at.wait ? max(time, w->at.wait->start) : time);
		if (time < w->time) {
			w->from = -1;
			w->hops = 0;
		}
		w->time = time;
	}
}

/* The thread that ended the workload's process. Others may outlive it, on their way out. */
static int find_last_thread(const struct timeline *tl)
{
	const struct trace *trace = tl->spans.trace;
	int found = trace->root;
	u64 latest = 0;

	for (int thread = 0; thread < tl->nr_threads; thread++) {
		const struct span *last = timeline__last(tl, thread);

		if (last && tl->lives[thread].exited && last->end > latest &&
		    trace->threads[thread].pid == trace->threads[trace->root].pid) {
			latest = last->end;
			found = tl->lives[thread].killer;
		}
	}
	return found;
}

void draft__walk(struct draft *draft)
{
	struct walker w = { .draft = draft, .tl = draft->tl, .from = -1 };

	for (int i = 0; i < draft->nr_intervals; i++) {
		const struct trace_mark *interval = &draft->intervals[i];

		if (interval->thread >= 0) {
			w.at = (struct place){ .thread = interval->thread };
			w.time = interval->end;
			w.nr_returns = 0;
		} else if (!i) {
			w.at.thread = find_last_thread(w.tl);
			w.time = w.tl->spans.trace->end;
		}
		w.silent = true;
		walk_to(&w, interval->end);
		w.silent = false;
		walk_to(&w, interval->start);
	}
}
