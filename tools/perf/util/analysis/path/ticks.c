// SPDX-License-Identifier: GPL-2.0
/*
 * A user may not sample the kernel, but the clock ticks there too: what is missing between two
 * samples of a thread was kernel time.
 */
#include <math.h>

#include "analysis/path/timeline.h"

/* Up to this many missed ticks may be any of the thread's frequent calls, within NEARBY. */
#define SHORT_GAP	8
#define NEARBY		(100 * NSEC_PER_MSEC)
/* A longer gap gets heavier ticks, and not more. */
#define MAX_MISSED	1024

/* A place in a thread's spans. */
struct cursor {
	const struct span *span, *first, *last;
	u64 time;
};

const struct tick *ticks__nearest(const struct ticks *ticks, u64 time, u64 from, u64 to)
{
	int at = count_below(ticks->items, ticks->nr, time, time);
	const struct tick *before = NULL, *after = NULL;

	if (at && ticks->items[at - 1].time > from)
		before = &ticks->items[at - 1];
	if (at < ticks->nr && ticks->items[at].time <= to)
		after = &ticks->items[at];
	if (before && after)
		return time - before->time < after->time - time ? before : after;
	return before ?: after;
}

/* Move on to the time @until, or until the thread has run for @most. Returns what it ran. */
static u64 advance(struct cursor *c, u64 until, u64 most)
{
	u64 ran = 0;

	for (;; c->span++) {
		u64 end = max(min(c->span->end, until), c->time);

		if (span__ran(c->span) && !c->span->folded) {
			end = c->time + min(end - c->time, most - ran);
			ran += end - c->time;
		}
		c->time = end;
		if (end >= until || ran == most || c->span == c->last)
			return ran;
	}
}

/* The way into a wait and out of it is kernel time of the call that waits. */
static int stack_of_wait(const struct cursor *c)
{
	if (c->span->end - c->span->start > NEAR / 4)
		return 0;
	if (c->span != c->last && c->span->end - c->time < c->time - c->span->start)
		return c->span[1].stack;
	return c->span == c->first ? 0 : c->span[-1].stack;
}

/* Never by counts of calls: one that is made seldom may have most of the time. */
static int find_stack(const struct life *life, const struct cursor *c, u64 from, u64 to,
		      bool is_short)
{
	const struct tick *hint = NULL;

	for (int kind = 0; kind < HINT__SYSCALL && !hint; kind++)
		hint = ticks__nearest(&life->hints[kind], c->time, from, to);
	if (!hint && stack_of_wait(c))
		return stack_of_wait(c);
	for (u64 reach = NEARBY / 64; is_short && !hint && reach <= NEARBY; reach *= 2) {
		for (int kind = 0; kind < HINT__MAX && !hint; kind++)
			hint = ticks__nearest(&life->hints[kind], c->time,
					      c->time - min(c->time, reach), c->time + reach);
	}
	return hint && hint->command == c->span->command ? hint->stack : 0;
}

/* A new process has to drop all that a slow fork() copied, whether it calls exec() or exits. */
static int stack_of_fork(const struct timeline *tl, int thread)
{
	u64 born = tl->spans.threads[thread].items->start, reach = 2 * tl->spans.trace->period;
	int parent = tl->spans.trace->threads[thread].parent;
	const struct tick *tick;

	if (parent < 0 || tl->lives[thread].process != thread)
		return 0;
	tick = ticks__nearest(&tl->lives[parent].ticks, born, born - min(born, reach), born);
	if (!tick || !tick->kernel || tick == tl->lives[parent].ticks.items)
		return 0;
	return tick[-1].stack == tick->stack ? tick->stack : 0;
}

/*
 * The gaps are uneven: each CPU has a clock for the thread, and threads of one program swap their
 * clocks at a switch. So what counts is the debt so far, and an early sample pays for a late one.
 */
void timeline__add_missed_ticks(struct timeline *tl, int thread)
{
	const struct span *first = tl->spans.threads[thread].items;
	struct cursor c = { first, first, timeline__last(tl, thread), first->start };
	double debt = 0, period = tl->spans.trace->period;
	struct life *life = &tl->lives[thread];
	int fork = stack_of_fork(tl, thread);
	struct ticks all = {};

	life->fork = life->ticks.nr ? 0 : fork;
	for (int i = 0; i <= life->ticks.nr; i++) {
		const struct tick *sample = i < life->ticks.nr ? &life->ticks.items[i] : NULL;
		u64 from = c.time, to = sample ? sample->time : c.last->end, gap;
		struct cursor at = c;
		double missed;
		int nr;

		gap = advance(&c, to, UINT64_MAX);
		debt += gap;
		if (sample) {
			debt -= sample->ns;
			period = max(sample->ns, tl->spans.trace->period);
		}
		missed = fmax(floor(debt / period + (sample ? 0.5 : 0)), 0);
		debt -= missed * period;
		nr = fmin(missed, MAX_MISSED);
		for (int k = 0; k < nr; k++) {
			int stack = i ? 0 : fork;

			advance(&at, to, gap / (nr + 1));
			stack = stack ?: find_stack(life, &at, from, to, nr <= SHORT_GAP);
			*array__add(all.items, all.nr) = (struct tick){
				.time = at.time, .ns = missed * period / nr, .kernel = true,
				.stack = stack, .command = at.span->command,
			};
		}
		if (sample)
			*array__add(all.items, all.nr) = *sample;
	}
	free(life->ticks.items);
	life->ticks = all;
}
