// SPDX-License-Identifier: GPL-2.0
/* From events to the states of each thread. Whatever comes, as after lost records, they add up. */
#include <math.h>
#include <string.h>

#include "analysis/path/timeline.h"
#include "analysis/symbols/stacks.h"
#include "util/intlist.h"

/* A burst of probes is preempted only so often. */
#define MAX_PROBED_SPANS 256

struct builder {
	struct timeline *tl;
	const struct trace *trace;
	struct {
		int command;
		struct lane_run *run;	/* the one that it is in, or NULL */
		int own_lane;		/* plus 1 */
		bool found_ready;	/* nothing has shown yet that it runs */
	} *threads;
	s8 *spins;			/* by stack: 1, -1, or 0 until it is known */
	double throttled;
};

struct span *spans__before(const struct spans *spans, int thread, u64 time)
{
	const struct thread_spans *row = &spans->threads[thread];
	int nr = count_below(row->items, row->nr, start, time);

	return nr ? &row->items[nr - 1] : NULL;
}

static struct span *add_span(struct builder *b, int thread, u64 time, int state, int cpu)
{
	struct thread_spans *row = &b->tl->spans.threads[thread];
	struct span *span = array__add(row->items, row->nr);

	if (row->nr > 1)
		span[-1].end = time;
	*span = (struct span){
		.start = time, .end = b->trace->end, .command = b->threads[thread].command,
		.waker = -1, .cpu = cpu, .state = state,
	};
	return span;
}

/* Go on in the same state, in a new span. */
static struct span *cut_span(struct builder *b, int thread, u64 time)
{
	struct span *span = timeline__last(b->tl, thread);

	if (time <= span->start || span->folded)
		return span;
	span = add_span(b, thread, time, span->state, span->cpu);
	span->spins = span[-1].spins;
	return span;
}

static void end_run(struct builder *b, int thread, u64 time)
{
	if (b->threads[thread].run)
		b->threads[thread].run->end = time;
	b->threads[thread].run = NULL;
	b->threads[thread].found_ready = false;
}

/* If that CPU has another thread, its switch-out was lost. */
static void clear_cpu(struct builder *b, int cpu, u64 time)
{
	const struct lane *lane = &b->tl->lanes[cpu];
	const struct lane_run *last = lane->nr ? &lane->runs[lane->nr - 1] : NULL;

	if (last && b->threads[last->thread].run == last) {
		end_run(b, last->thread, time);
		add_span(b, last->thread, time, SPAN__BLOCKED, -1);
	}
}

static struct span *enter(struct builder *b, int thread, u64 time, int state, int cpu)
{
	struct timeline *tl = b->tl;
	struct lane *lane;

	end_run(b, thread, time);
	if (state != SPAN__RUNNING)
		return add_span(b, thread, time, state, cpu);
	if (cpu >= 0 && !b->trace->polled) {
		clear_cpu(b, cpu, time);
		lane = &tl->lanes[cpu];
	} else {
		if (!b->threads[thread].own_lane) {
			array__add(tl->lanes, tl->nr_lanes);
			b->threads[thread].own_lane = tl->nr_lanes;
		}
		lane = &tl->lanes[b->threads[thread].own_lane - 1];
	}
	b->threads[thread].run = array__add(lane->runs, lane->nr);
	*b->threads[thread].run = (struct lane_run){ time, b->trace->end, thread };
	return add_span(b, thread, time, state, cpu);
}

static void note_fork(struct builder *b, int parent)
{
	if (parent >= 0 && timeline__last(b->tl, parent))
		timeline__last(b->tl, parent)->wakes = true;
}

/* @queued is as trace__date_wakes() gives it. */
static void switch_in(struct builder *b, int thread, u64 time, int cpu, u64 queued)
{
	const struct thread_spans *row = &b->tl->spans.threads[thread];
	struct span *last = timeline__last(b->tl, thread);
	bool spins = false;

	if (b->threads[thread].found_ready) {
		last->state = SPAN__RUNNABLE;
		end_run(b, thread, last->start);
	}
	if (last && last->state == SPAN__BLOCKED && queued > 1)
		last = enter(b, thread, time - min(queued - 1, time - last->start),
			     SPAN__RUNNABLE, cpu);
	if (last && last->state == SPAN__RUNNABLE) {
		last->cpu = cpu;
		spins = row->nr > 1 && last[-1].spins;
	}
	enter(b, thread, time, SPAN__RUNNING, cpu)->spins = spins;
}

/* It was on that CPU, whatever the records so far say. */
static void make_run(struct builder *b, int thread, u64 time, int cpu)
{
	struct span *last = timeline__last(b->tl, thread);

	if (!last || last->state != SPAN__RUNNING || last->folded) {
		switch_in(b, thread, time, cpu, 0);
	} else if (last->cpu < 0 && cpu >= 0) {
		last->cpu = cpu;
		enter(b, thread, time, SPAN__RUNNING, cpu);
	}
	b->threads[thread].found_ready = false;
}

static bool spins_at(struct builder *b, int stack)
{
	const char *evidence;

	if (stack && !b->spins[stack])
		b->spins[stack] = stacks__why(b->trace->stacks, stack, &evidence) == WHY__SPINNING ?
				  1 : -1;
	return b->spins[stack] > 0;
}

static void add_tick(struct builder *b, struct ticks *ticks, const struct trace_entry *event)
{
	*array__add(ticks->items, ticks->nr) = (struct tick){
		.time = event->time, .ns = event->value, .stack = event->stack,
		.command = b->threads[event->thread].command,
		.kernel = event->kind == SAMPLE__KERNEL,
		.spins = spins_at(b, event->stack),
	};
}

static void take_sample(struct builder *b, const struct trace_entry *event)
{
	struct life *life = &b->tl->lives[event->thread];
	const struct frame *frame = stacks__frame(b->trace->stacks, event->stack);
	bool spins = spins_at(b, event->stack);
	u64 since = event->value;

	if (life->ticks.nr)
		since = min(since, event->time - life->ticks.items[life->ticks.nr - 1].time);
	add_tick(b, &life->ticks, event);
	if (frame && !spins && frame->instruction == INSTRUCTION__SYSCALL)
		add_tick(b, &life->hints[HINT__SYSCALL], event);
	if (b->trace->polled)
		return;
	make_run(b, event->thread, event->time, event->cpu);
	/* It began or stopped spinning about half way between two samples. */
	if (timeline__last(b->tl, event->thread)->spins != spins)
		cut_span(b, event->thread, event->time - since / 2)->spins = spins;
}

static void take_probed(struct builder *b, int thread, u64 time, u64 ns)
{
	struct thread_spans *row = &b->tl->spans.threads[thread];
	struct ticks *ticks = &b->tl->lives[thread].ticks;
	int last;

	if (timeline__last(b->tl, thread)->state == SPAN__RUNNING)
		cut_span(b, thread, time);
	last = row->nr - 2;
	for (int i = last; ns && i >= 0 && i > last - MAX_PROBED_SPANS && !row->items[i].folded;
	     i--) {
		u64 ran = span__ran(&row->items[i]);
		struct span *span;

		if (ran > ns) {
			array__add(row->items, row->nr);
			span = &row->items[i];
			memmove(span + 1, span, (row->nr - i - 1) * sizeof(*span));
			span->end -= ns;
			span[1].start = span->end;
			i++;
		}
		span = &row->items[i];
		if (!ran)
			continue;
		span->probed = true;
		span->spins = false;
		ns -= min(ns, ran);
		while (ticks->nr && ticks->items[ticks->nr - 1].time > span->start)
			ticks->nr--;
	}
}

static void take_event(struct builder *b, const struct trace_entry *event, u64 queued)
{
	u64 time = event->time;
	int thread = event->thread, cpu = event->cpu;
	struct span *last = timeline__last(b->tl, thread);
	struct life *life = &b->tl->lives[thread];
	bool waits = last && last->state == SPAN__BLOCKED;

	switch (event->type) {
	case TRACE__FOUND:
		if (last)
			break;
		enter(b, thread, time, event->value ? SPAN__RUNNING : SPAN__BLOCKED, cpu);
		b->threads[thread].found_ready = event->value;
		break;
	case TRACE__FORK:
		if (!last)
			enter(b, thread, time, SPAN__RUNNABLE, -1);
		note_fork(b, b->trace->threads[thread].parent);
		break;
	case TRACE__EXEC:
		b->threads[thread].command = event->object;
		if (last && last->state == SPAN__RUNNING)
			cut_span(b, thread, time)->command = event->object;
		break;
	case TRACE__EXIT:
		make_run(b, thread, time, cpu);
		end_run(b, thread, time);
		timeline__last(b->tl, thread)->end = time;
		life->exited = true;
		break;
	case TRACE__SWITCH_IN:
		switch_in(b, thread, time, cpu, queued);
		break;
	case TRACE__PREEMPTED:
	case TRACE__BLOCKED:
		make_run(b, thread, time, cpu);
		enter(b, thread, time,
		      event->type == TRACE__BLOCKED ? SPAN__BLOCKED : SPAN__RUNNABLE, cpu);
		break;
	case TRACE__WAKE:
		if (waits && event->object != thread) {
			last->traced = true;
			last->waker = event->object;
		}
		break;
	case TRACE__SAMPLE:
		take_sample(b, event);
		break;
	case TRACE__FAULT:
		add_tick(b, &life->hints[HINT__FAULT], event);
		break;
	case TRACE__IN_KERNEL:
		add_tick(b, &life->hints[HINT__CALL], event);
		break;
	case TRACE__POLL:
		if (!waits)
			break;
		last->again = event->kind == WAIT__POLL_AGAIN && (last->again || !last->polled);
		last->kind = event->kind == WAIT__POLL_AGAIN ? WAIT__POLL : event->kind;
		last->polled = last->kind != WAIT__UNKNOWN;
		last->deadline = event->value;
		last->stack = event->stack ?: last->stack;
		last->object = event->object ?: last->object;
		break;
	case TRACE__PROBED:
		if (last)
			take_probed(b, thread, time, event->value);
		break;
	case TRACE__FOLDED:
		last = enter(b, thread, time, SPAN__RUNNING, -1);
		last->folded = true;
		last->ran = event->value;
		b->tl->folds = max(b->tl->folds, event->kind);
		break;
	default:
		break;
	}
}

static void read_events(struct builder *b)
{
	const struct trace *trace = b->trace;
	u64 *queued = trace__date_wakes(trace), now = trace->start;
	struct timeline *tl = b->tl;

	for (int i = 0; i < trace->nr_events; i++)
		tl->nr_cpus = max(tl->nr_cpus, trace->events[i].cpu + 1);
	while (tl->nr_lanes < tl->nr_cpus)
		array__add(tl->lanes, tl->nr_lanes);
	for (int i = 0; i < trace->nr_events; i++) {
		struct trace_entry event = trace->events[i];

		now = min(max(event.time, now), trace->end);
		event.time = now;
		if (event.type == TRACE__THROTTLE) {
			b->throttled += event.value;
		} else if (event.type == TRACE__LOST) {
			tl->lost += event.value;
			/* A thread whose exit was lost must not go on for ever. */
			if (event.cpu >= 0)
				clear_cpu(b, event.cpu, now);
		} else if (!tl->lives[event.thread].exited) {
			take_event(b, &event, queued[i]);
		}
	}
	free(queued);
}

int timeline__process(const struct timeline *tl, int pid)
{
	const struct int_node *node = intlist__find(tl->processes, pid);

	return node ? (struct life *)node->priv - tl->lives : -1;
}

/* A thread that has the number of its process begins a new one, if the number is used again. */
static void add_life(struct timeline *tl, int thread)
{
	const struct trace_thread *t = &tl->spans.trace->threads[thread];
	struct int_node *node = tl->processes ? intlist__findnew(tl->processes, t->pid) : NULL;

	if (!node)
		out_of_memory();
	if (!node->priv || t->pid == t->tid)
		node->priv = &tl->lives[thread];
	tl->lives[thread].process = timeline__process(tl, t->pid);
	tl->lives[thread].killer = thread;
}

/* For how long the CPUs had none of its threads, although one was ready. cpu.stat sums alike. */
static double time_behind_others(const struct timeline *tl)
{
	double ns = 0;

	for (int number = 0; number < tl->nr_lanes; number++) {
		const struct lane *lane = &tl->lanes[number];

		for (int i = 0; i < lane->nr; i++) {
			const struct lane_run *run = &lane->runs[i];
			const struct span *wait;

			wait = spans__before(&tl->spans, run->thread, run->start);
			if (wait && wait->state == SPAN__RUNNABLE)
				ns += run->start - max(wait->start, i ? run[-1].end : 0);
		}
	}
	for (int thread = 0; thread < tl->spans.trace->nr_threads; thread++) {
		const struct span *last = timeline__last(tl, thread);

		if (last && last->state == SPAN__RUNNABLE)
			ns += last->end - last->start;
	}
	return ns;
}

struct spans *spans__new(const struct trace *trace)
{
	struct timeline *tl = must_alloc(1, sizeof(*tl));
	struct builder b = { .tl = tl, .trace = trace };

	tl->spans.trace = trace;
	tl->nr_threads = trace->nr_threads;
	tl->spans.threads = must_alloc(trace->nr_threads, sizeof(*tl->spans.threads));
	tl->lives = must_alloc(trace->nr_threads, sizeof(*tl->lives));
	b.threads = must_alloc(trace->nr_threads, sizeof(*b.threads));
	b.spins = must_alloc(stacks__nr(trace->stacks), sizeof(*b.spins));
	tl->processes = intlist__new(NULL);
	for (int i = 0; i < trace->nr_threads; i++) {
		b.threads[i].command = trace->threads[i].command;
		add_life(tl, i);
	}
	read_events(&b);
	free(b.threads);
	free(b.spins);
	timeline__find_wakers(tl);
	timeline__judge_waits(tl);
	for (int i = 0; i < trace->nr_threads; i++) {
		if (tl->spans.threads[i].nr && trace->period && !trace->kernel_sampled &&
		    !trace->polled)
			timeline__add_missed_ticks(tl, i);
	}
	if (b.throttled)
		tl->throttled = fmin(b.throttled / time_behind_others(tl), 1);
	return &tl->spans;
}

void spans__delete(struct spans *spans)
{
	struct timeline *tl;

	if (!spans)
		return;
	tl = container_of(spans, struct timeline, spans);
	for (int i = 0; i < tl->nr_threads; i++) {
		free(spans->threads[i].items);
		free(tl->lives[i].ticks.items);
		for (int kind = 0; kind < HINT__MAX; kind++)
			free(tl->lives[i].hints[kind].items);
	}
	for (int i = 0; i < tl->nr_lanes; i++)
		free(tl->lanes[i].runs);
	intlist__delete(tl->processes);
	free(tl->lanes);
	free(tl->lives);
	free(spans->threads);
	free(tl);
}
