// SPDX-License-Identifier: GPL-2.0
/*
 * With no exit to follow back from, a stall goes to the best of the waits that cover it. A wait
 * claims its stalls when it ends, if no thread of the program ended it. Those that are still going
 * on when the stalls have to be settled claim theirs by what they are likely to turn out to be.
 */
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/wall/state.h"

#define MAX_STALLS 2048

/* A wait that one of its own threads is likely to end gets only what no other wants. */
#define RANK_INSIDE 2
/* Of two timers, that of a thread which has just worked for this long is the less idle. */
#define RANK_TIMER		4
#define RANK_WORKERS_TIMER	5
#define MIN_WORK		(200 * NSEC_PER_USEC)

static const u8 ranks[STALL__MAX] = {
	[WAIT__UNKNOWN] = 1,
	[WAIT__CHILD] = 1,
	[WAIT__SIGNAL] = 1,
	[WAIT__HIDDEN] = 3,
	[WAIT__OTHER] = 3,
	[WAIT__TIMEOUT] = RANK_TIMER,
	[WAIT__SLEEP] = RANK_TIMER,
	[WAIT__ACCEPT] = 6,
	[WAIT__POLL] = 7,
	[WAIT__PEER] = 7,
	[WAIT__OUTSIDE] = 7,
	[WAIT__OWN_PIPE] = 7,
	[WAIT__FUTEX] = 8,
	[WAIT__MUTEX] = 8,
	[WAIT__FILE_LOCK] = 8,
	[WAIT__DISK] = 9,
	[STALL__WAKING] = 10,
	[STALL__TEARDOWN] = 10,
};

int wait_kind__rank(enum wait_kind *kind, bool timed)
{
	if (*kind == WAIT__FUTEX && timed)
		*kind = WAIT__TIMEOUT;
	if (*kind == WAIT__FUTEX || *kind == WAIT__MUTEX || *kind == WAIT__OWN_PIPE)
		return RANK_INSIDE;
	return ranks[*kind];
}

static int favour_worker(const struct wall_thread *t, int rank)
{
	if (rank == RANK_TIMER && t->runs[0][1] - t->runs[0][0] > MIN_WORK)
		return RANK_WORKERS_TIMER;
	return rank;
}

static void paint(struct cover *c, u64 from, const struct wall_thread *t, int kind, int rank)
{
	u64 done_from = c->painted[rank].from, done_to = c->painted[rank].to;

	from = max(from, c->head);
	for (u64 i = from; i < c->tail; i++) {
		struct stall *stall = &c->stalls[i % MAX_STALLS];

		/* Or many threads with long waits would each go over the same stalls. */
		if (i >= done_from && i < done_to) {
			i = done_to - 1;
		} else if (c->ranks[i % MAX_STALLS] < rank) {
			c->ranks[i % MAX_STALLS] = rank;
			stall->kind = kind;
			stall->stretch.pid = t->pid;
			stall->stretch.tid = t->tid;
			stall->stretch.cookie = t->state == THREAD__GONE ? 0 : t->wait.cookie;
		}
	}
	if (from > done_to || from < done_from)
		c->painted[rank].from = from;
	c->painted[rank].to = c->tail;
}

void cover__claim(struct cover *c, const struct wall_thread *t, int kind)
{
	if (t->wait.first_stall < c->tail)
		paint(c, t->wait.first_stall, t, kind, favour_worker(t, ranks[kind]));
}

void cover__claim_last(struct cover *c, const struct wall_thread *t, int kind, double ns)
{
	u64 from = c->tail;

	while (from > c->head && ns > 0.5)
		ns -= c->stalls[--from % MAX_STALLS].stretch.ns;
	paint(c, from, t, kind, ranks[kind]);
}

/* What a wait that has not ended is likely to turn out to be: what the thread's last one did. */
static int rank_open_wait(const struct wall_thread *t, enum wait_kind *kind)
{
	*kind = t->wait.kind;
	if (t->wait.deadline && t->timed_out && *kind != WAIT__SLEEP)
		*kind = WAIT__TIMEOUT;
	if (t->woken_inside && (*kind == WAIT__PEER || *kind == WAIT__POLL))
		return RANK_INSIDE;
	return favour_worker(t, wait_kind__rank(kind, t->wait.deadline));
}

static void settle_up_to(struct wall_engine *e, u64 end)
{
	const struct wall_thread *t, *oldest[COVER_RANKS] = {};
	struct cover *c = &e->cover;
	enum wait_kind kind;

	list_for_each_entry(t, &e->recent, recent) {
		int rank;

		if (!t->wait.unresolved)
			continue;
		rank = rank_open_wait(t, &kind);
		if (!oldest[rank] || t->wait.first_stall < oldest[rank]->wait.first_stall)
			oldest[rank] = t;
	}
	for (; c->head < end; c->head++) {
		struct stall *stall = &c->stalls[c->head % MAX_STALLS];

		for (int rank = COVER_RANKS - 1; rank > c->ranks[c->head % MAX_STALLS]; rank--) {
			t = oldest[rank];
			if (!t || t->wait.first_stall > c->head)
				continue;
			rank_open_wait(t, &kind);
			stall->kind = kind;
			stall->stretch.pid = t->pid;
			stall->stretch.tid = t->tid;
			stall->stretch.cookie = t->wait.cookie;
			break;
		}
		c->ns[stall->kind] += stall->stretch.ns;
		if (e->setup.charge)
			*array__add(c->settled, c->nr_settled) = *stall;
	}
}

void cover__settle(struct wall_engine *e)
{
	settle_up_to(e, e->cover.tail);
}

void cover__add(struct wall_engine *e, u64 start, u64 end)
{
	struct cover *c = &e->cover;

	if (!c->stalls) {
		c->stalls = must_alloc(MAX_STALLS, sizeof(*c->stalls));
		c->ranks = must_alloc(MAX_STALLS, sizeof(*c->ranks));
	}
	if (c->tail - c->head == MAX_STALLS)
		settle_up_to(e, c->head + MAX_STALLS / 2);
	c->stalls[c->tail % MAX_STALLS] = (struct stall){
		.stretch = { .start = start, .end = end, .ns = end - start },
	};
	c->ranks[c->tail++ % MAX_STALLS] = 0;
}

void cover__exit(struct cover *c)
{
	free(c->stalls);
	free(c->ranks);
	free(c->settled);
}
