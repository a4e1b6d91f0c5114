// SPDX-License-Identifier: GPL-2.0
/*
 * Where perf_event_open() is refused, the events are made up from /proc. Each step goes over all
 * threads, and lays the time that schedstat says they ran out over the time since the last step.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/record/internal.h"
#include "analysis/symbols/unwinder.h"

/* After more new threads than this on the machine, the numbers may have begun again. */
#define MAX_NEW_THREADS	4096
/* schedstat moves at the scheduler's ticks, which are at most this far apart. */
#define MAX_OWED	(10 * NSEC_PER_MSEC)

/* The threads' events are gathered among the answers, and then sorted. */
static void plan(struct recorder *r, const struct live_thread *t, enum trace_type type, u64 time)
{
	*array__add(r->answers, r->nr_answers) = (struct answer){
		.event = { .time = time, .type = type, .cpu = -1 }, .tid = t->tid,
	};
}

static void find_new_threads(struct recorder *r, u64 from)
{
	int newest = proc__newest();

	if (newest < r->newest || newest - r->newest > MAX_NEW_THREADS)
		r->newest = max(newest - MAX_NEW_THREADS, 0);
	while (r->newest < newest) {
		int tid = ++r->newest, pid, above;
		struct live_thread *parent, *t;

		if (followed__find(r, tid) || !proc__family(tid, &pid, &above))
			continue;
		parent = followed__find(r, pid == tid ? above : pid);
		if (!parent)
			continue;
		t = followed__add(r, pid, tid, parent);
		live_thread__enter(r, t, TRACE__FORK, from, /*cpu=*/-1);
	}
}

static void plan_sample(struct recorder *r, struct live_thread *t, u64 time, s64 ns, bool runs)
{
	struct trace_entry *sample;

	plan(r, t, TRACE__SAMPLE, time);
	sample = &r->answers[r->nr_answers - 1].event;
	sample->value = ns;
	if (t->owed.kernel > ns / 2) {
		sample->kind = SAMPLE__KERNEL;
		t->owed.kernel -= ns;
	}
	if (r->unwinder && runs)
		sample->stack = unwinder__running(r->unwinder, t->pid, t->tid);
}

static void note_name(struct recorder *r, struct live_thread *t, u64 time)
{
	char name[PROC__NAME_SIZE];

	if (!r->unwinder)
		return;
	if (proc__name(t->pid, t->tid, name) && strcmp(name, r->trace->threads[t->index].name)) {
		live_thread__rename(r, t, name, /*exec=*/t->pid == t->tid, time);
		t->io_at = 0;
	}
	/* Libraries come and go, but the maps of a large program are slow to read. */
	if (t->pid == t->tid && time - t->io_at >= (time - r->trace->start) / 8)
		unwinder__read_maps(r->unwinder, t->pid);
}

/* False if it is gone. */
static bool read_times(struct live_thread *t, s64 length, bool *switched)
{
	struct proc_schedstat schedstat = t->schedstat;
	struct proc_stat stat;

	if (!proc__stat(t->pid, t->tid, &stat) || strchr("ZX", stat.state))
		return false;
	/* A thread's first interval stands for that of the others, which were never met. */
	if (!proc__schedstat(t->pid, t->tid, &schedstat) || !t->stat.state) {
		double queued = schedstat.delay / (schedstat.run + schedstat.delay + 1.0);

		if (stat.state == 'R') {
			t->owed.delay += length * queued;
			t->owed.run += length * (1 - queued);
		}
		*switched = true;
	} else {
		t->owed.run += schedstat.run - t->schedstat.run;
		t->owed.delay += schedstat.delay - t->schedstat.delay;
		t->owed.kernel += (stat.system - t->stat.system) * NSEC_PER_SEC /
				  sysconf(_SC_CLK_TCK);
		*switched = schedstat.turns != t->schedstat.turns;
	}
	t->schedstat = schedstat;
	t->stat = stat;
	return true;
}

static void scan_thread(struct recorder *r, struct live_thread *t, u64 from, u64 to)
{
	bool was_blocked = t->state == LIVE__BLOCKED, switched, runs;
	s64 length = to - from, run, delay;
	u64 start = from;

	if (!read_times(t, length, &switched)) {
		plan(r, t, TRACE__EXIT, from);
		return;
	}
	runs = t->stat.state == 'R';
	if (was_blocked && !switched && !runs)
		return;
	note_name(r, t, from);
	questions__ask_io(r, t, to);

	delay = clamp(t->owed.delay, (s64)0, length);
	run = clamp(t->owed.run, (s64)0, length - delay);
	/* It has been at it all the time, and schedstat is behind. */
	if (runs && !was_blocked && !switched)
		run = length - delay;
	t->owed.delay -= delay;
	t->owed.run = max_t(s64, t->owed.run - run, -MAX_OWED);

	if (was_blocked)
		start = runs ? to - run - delay : to - (length + run + delay) / 2;
	if (was_blocked || t->state == LIVE__READY)
		plan(r, t, TRACE__SWITCH_IN, start);
	if (delay) {
		plan(r, t, TRACE__PREEMPTED, start);
		plan(r, t, TRACE__SWITCH_IN, start + delay);
	}
	/* Before its first tick, nothing says whether it is in the kernel. */
	if (run && t->stat.user + t->stat.system)
		plan_sample(r, t, start + delay + run / 2, run, runs);
	if (runs && !was_blocked && run + delay < length) {
		plan(r, t, TRACE__BLOCKED, start + delay + run);
		plan(r, t, TRACE__SWITCH_IN, to);
	}
	if (!runs)
		plan(r, t, TRACE__BLOCKED, start + delay + run);
}

static int compare_answers(const void *left, const void *right)
{
	const struct answer *a = left, *b = right;

	if (a->event.time != b->event.time)
		return a->event.time < b->event.time ? -1 : 1;
	return a->event.thread - b->event.thread;
}

static void take_planned(struct recorder *r)
{
	/* Until they are taken, this member keeps their order. */
	for (int i = 0; i < r->nr_answers; i++)
		r->answers[i].event.thread = i;
	if (r->nr_answers)
		qsort(r->answers, r->nr_answers, sizeof(*r->answers), compare_answers);

	for (int i = 0; i < r->nr_answers; i++) {
		const struct trace_entry *event = &r->answers[i].event;
		struct live_thread *t = followed__find(r, r->answers[i].tid);

		if (t && event->type >= TRACE__EXIT && event->type <= TRACE__BLOCKED)
			live_thread__enter(r, t, event->type, event->time, t->stat.cpu);
		else
			answer__take(r, &r->answers[i]);
	}
	r->nr_answers = 0;
}

/* It is not known when in the step a wait began. A timeout must not seem later than it is. */
static void ask_waits(struct recorder *r, u64 from, u64 to)
{
	for (size_t list = 0; list < ARRAY_SIZE(r->questions); list++) {
		struct live_thread *t, *next;

		list_for_each_entry_safe(t, next, &r->questions[list], question) {
			if (t->state == LIVE__BLOCKED) {
				t->since = from - (to - from);
				questions__ask_wait(r, t);
			}
			list_del_init(&t->question);
		}
	}
	for (int i = 0; i < r->nr_answers; i++)
		r->answers[i].event.time = to;
}

u64 scan__step(struct recorder *r)
{
	u64 from = r->stepped_at, to = proc__now();
	struct live_thread *t;

	r->trace->polled = true;
	r->trace->kernel_sampled = true;
	take_planned(r);
	if (r->setup.inherit)
		find_new_threads(r, from);
	list_for_each_entry(t, &r->alive, node) {
		scan_thread(r, t, from, to);
		if (t->owed.delay)
			r->preempted = t->tid;
	}
	take_planned(r);
	ask_waits(r, from, to);
	take_planned(r);
	return to;
}
