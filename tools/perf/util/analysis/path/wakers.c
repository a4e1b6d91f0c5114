// SPDX-License-Identifier: GPL-2.0
/*
 * Who ended each wait. As a rule no record says, so it is the thread that the kind of wait allows,
 * and whose run, block or exit lies closest to the wake-up.
 */
#include "analysis/path/wakers.h"

#include "analysis/symbols/stacks.h"

/* How many spans of a thread are looked at, before the one that it is in and after. */
#define MAX_SPANS	4
/* Two costs that are closer than this do not tell a waker from another. */
#define TOO_CLOSE	(NEAR / 16)
#define NEVER		UINT64_MAX

/* CPU time from @time in @run, forwards or backwards, to a wait, a birth or an exit; up to NEAR. */
static u64 edge_of(const struct search *s, int thread, const struct span *run, u64 time, int step)
{
	const struct span *end = step < 0 ? s->tl->spans.threads[thread].items :
					    timeline__last(s->tl, thread);
	u64 ran = step < 0 ? time - run->start : run->end - time;

	if (run->folded)
		return 0;
	for (int i = 0; i < MAX_SPANS && ran < NEAR; i++) {
		if (run == end)
			return step < 0 || s->tl->lives[thread].exited ? ran : NEAR;
		run += step;
		if (run->state == SPAN__BLOCKED)
			return ran;
		ran += span__ran(run);
	}
	return NEAR;
}

/* Find the run of a thread that is closest to the wake-up. The time of that may be too early. */
static void consider(struct search *s, int thread)
{
	struct candidate c = { .thread = thread, .gap = NEVER };
	u64 woken = s->wait->end, time;
	struct span *run, *last, *at;

	if (thread < 0 || thread == s->thread || !s->actors[thread].at ||
	    s->tl->lives[thread].keeps_house)
		return;
	at = s->actors[thread].at;
	last = timeline__last(s->tl, thread);
	for (run = s->actors[thread].run ?: at;
	     c.gap && run <= last && run - at <= MAX_SPANS && run->start <= s->resumed; run++) {
		u64 gap = max(woken, run->start) - min(woken, run->end);

		/* A process is still being taken apart after its exit record. */
		if (run->state != SPAN__RUNNING || gap > c.gap ||
		    run->end + (timeline__exits(s->tl, thread, run) ? FAR : 0) < s->wait->start)
			continue;
		c.gap = gap;
		c.run = run;
	}
	if (!c.run)
		return;
	if (s->wait->kind == WAIT__CHILD && timeline__exits(s->tl, thread, last) &&
	    last->state == SPAN__RUNNING && last->end > woken && last->end <= s->resumed) {
		c.gap = 0;
		c.run = last;
	}
	time = min(max(woken, c.run->start), c.run->end);
	c.edge = edge_of(s, thread, c.run, time, 1);
	if (c.edge > time - c.run->start)
		c.edge = min(c.edge, edge_of(s, thread, c.run, time, -1));
	s->candidates[s->nr_candidates++] = c;
}

static void consider_list(struct search *s, struct list_head *list, int most)
{
	struct actor *actor;

	list_for_each_entry(actor, list, node) {
		if (!most--)
			break;
		consider(s, actor - s->actors);
	}
}

void search__start(struct search *s, int thread, struct span *wait)
{
	const struct actor *actor = &s->actors[thread];
	int peer = s->trace->objects[wait->object].peer;

	s->thread = thread;
	s->wait = wait;
	s->resumed = wait->end;
	if (wait != timeline__last(s->tl, thread) && wait[1].state == SPAN__RUNNABLE)
		s->resumed = wait[1].end;
	s->nr_candidates = 0;
	consider_list(s, &s->running, MAX_RUNNING);
	consider_list(s, &s->stopped, MAX_STOPPED);
	/* Among many threads, these may be too far down the lists. */
	if (s->trace->nr_threads <= MAX_STOPPED)
		return;
	consider(s, actor->waker);
	consider(s, actor->partner);
	consider(s, s->actors[s->tl->lives[thread].process].dead_child);
	consider(s, peer ? timeline__process(s->tl, peer) : -1);
}

static bool is_child(const struct search *s, int child, int parent)
{
	const struct life *lives = s->tl->lives;
	int maker = s->trace->threads[lives[child].process].parent;

	return maker >= 0 && lives[maker].process == lives[parent].process;
}

bool search__has_ended(const struct search *s, const struct candidate *c)
{
	return timeline__exits(s->tl, c->thread, c->run) && c->run->end <= s->resumed &&
	       s->tl->lives[c->thread].process != s->tl->lives[s->thread].process;
}

/* Its files are closed and SIGCHLD comes once it has been taken apart, for which it needs a CPU. */
static bool is_exiting(const struct search *s, const struct candidate *c)
{
	return search__has_ended(s, c) && c->run->end + NEAR_EXIT >= s->wait->start;
}

const struct candidate *search__near(const struct search *s)
{
	const struct candidate *near = NULL;

	for (const struct candidate *c = s->candidates; c < s->candidates + s->nr_candidates; c++) {
		if (c->edge < NEAR && c->gap <= (search__has_ended(s, c) ? NEAR_EXIT : NEAR) &&
		    (!near || c->gap + c->edge < near->gap + near->edge))
			near = c;
	}
	return near;
}

static void cost_of_child(const struct search *s, struct candidate *c)
{
	const struct life *life = &s->tl->lives[c->thread];
	bool child = is_child(s, c->thread, s->thread);
	bool is_new = s->actors[s->tl->lives[s->thread].process].child == c->thread &&
		      s->tl->spans.threads[c->thread].items->start + FAR > s->wait->end;
	bool may_stop = c->edge < NEAR && !s->exits;

	c->sure = child;
	if (child && search__has_ended(s, c) && !s->actors[life->process].reaped)
		c->cost = c->gap;
	/* vfork() also ends with an exec(). An older child that just runs on comes last. */
	else if (child && c->gap <= FAR)
		c->cost = c->gap + c->edge + (is_new || may_stop ? NEAR_EXIT : FAR);
	else if (!s->wait->polled && c->gap <= NEAR && c->edge < NEAR)
		c->cost = c->gap + c->edge + 2 * NEAR_EXIT;
}

/* How unlikely it is that a candidate ended the wait. The cost stays NEVER if it cannot have. */
static void cost_of(const struct search *s, struct candidate *c)
{
	const struct actor *self = &s->actors[s->thread], *other = &s->actors[c->thread];
	const struct span *wait = s->wait;
	const struct trace_object *object = &s->trace->objects[wait->object];
	u64 bits = object_bits(s->trace, wait->object), limit = NEAR;
	bool sibling = s->tl->lives[c->thread].process == s->tl->lives[s->thread].process;
	bool is_lock = wait_kind__is_mutex(wait->kind) || wait->kind == WAIT__FILE_LOCK;
	bool is_futex = wait_kind__is_mutex(wait->kind) || wait->kind == WAIT__FUTEX;
	bool shares = bits && (other->objects & bits) == bits;
	bool is_peer = object->peer == s->trace->threads[c->thread].pid;
	bool partner = self->partner == c->thread && self->votes >= PARTNER_VOTES;
	bool child = is_child(s, c->thread, s->thread);
	bool has_peer = object->peer && object->peer != s->trace->threads[s->thread].pid;
	bool signals = child && is_exiting(s, c) && !is_futex && !has_peer &&
		       !s->actors[s->tl->lives[c->thread].process].reaped;
	/* A server that reads what this thread sends may well run on after its answer. */
	bool answers = other->asker == s->thread && object->kind == OBJECT__SOCKET && !object->peer;
	/* Beside a pipe, a poll may have a descriptor by which the other threads wake it. */
	bool nudges = wait->kind == WAIT__OWN_PIPE && sibling && wait->object && !object->id;
	bool beats = other->timers >= 2 && !partner && !timeline__exits(s->tl, c->thread, c->run);

	if (wait->kind == WAIT__OWN_PIPE && sibling && wait->polled && !nudges)
		return;
	/* Only for a wait that must end inside can the waker be a thread that just runs on. */
	c->sure = is_peer || (is_futex && sibling) || (wait->kind == WAIT__OWN_PIPE && !sibling) ||
		  (shares && (is_lock || is_futex || object->kind == OBJECT__PIPE));
	/* The network may keep data for longer than its sender runs. */
	if (is_peer && object->kind != OBJECT__PIPE && wait->polled && !search__has_ended(s, c))
		limit = 2 * NEAR_EXIT;
	/* Of many short waits, schedstat dates each only roughly. */
	else if (c->sure || signals ||
		 (partner && (!wait->polled || object->kind == OBJECT__PIPE)))
		limit = FAR;
	else if ((c->edge >= NEAR && !answers) || beats)
		return;
	else if (partner || search__has_ended(s, c))
		limit = NEAR_EXIT + (wait->end - wait->start) / 100;
	if (c->gap > limit)
		return;
	c->sure |= nudges || partner || (child && search__has_ended(s, c)) ||
		   wait->kind == WAIT__SLEEP ||
		   (!wait->polled && (child || is_child(s, s->thread, c->thread)));
	c->cost = c->gap + c->edge / 4;
	/* A heartbeat is often near by chance, and a thread that never waits seldom wakes. */
	c->cost += beats ? 2 * NEAR : 0;
	c->cost += other->waits ? 0 : 2 * TOO_CLOSE;
	c->cost += c->sure ? 0 : NEAR;
	if (!is_peer && !nudges && (object->peer || (bits && !shares && wait->kind != WAIT__FUTEX)))
		c->cost += NEAR;
	/* A process that has had nothing to do with it comes after one that is slow to exit. */
	if (s->exits && !sibling && !is_peer && !shares && !partner && self->waker != c->thread &&
	    !search__has_ended(s, c))
		c->cost += 8 * NEAR_EXIT;
}

/* It waited for a thread that works, or that would if it had a CPU or was not asleep. */
static void cost_of_spin(const struct search *s, struct candidate *c)
{
	const struct span *at = s->actors[c->thread].at;
	bool sibling = s->tl->lives[c->thread].process == s->tl->lives[s->thread].process;
	bool is_idle = at->state == SPAN__BLOCKED && at->kind != WAIT__SLEEP &&
		       at->kind != WAIT__DISK;

	if (c->gap > (is_idle || !sibling ? NEAR_EXIT : FAR))
		return;
	c->sure = sibling && s->actors[c->thread].timers < 2;
	c->cost = c->gap + (c->run->spins ? NEAR : 0) + (c->sure ? 0 : NEAR_EXIT);
}

/* The function that a candidate was in, as far as samples say. */
static const char *function_of(const struct search *s, const struct candidate *c)
{
	const struct tick *tick = ticks__nearest(&s->tl->lives[c->thread].ticks, s->wait->end, 0,
						 NEVER);

	return tick && tick->stack ? stacks__frame(s->trace->stacks, tick->stack)->symbol : NULL;
}

static void set_waker(struct search *s, const struct candidate *c)
{
	struct span *wait = s->wait;

	wait->waker = s->tl->lives[c->thread].killer;
	if (!timeline__exits(s->tl, c->thread, c->run))
		wait->waker = c->thread;
	/* It cannot have been woken before its waker ran. */
	if (c->run->start > wait->end && !wait->spins) {
		wait->end = min_t(u64, c->run->end, c->run->start + NEAR);
		wait->end = min(wait->end, s->resumed);
		wait[1].start = wait->end;
	}
	wait->woken = wait->spins ? wait->end : min(wait->end, c->run->end);
	wait->brief = !c->sure;
	wait->guessed = !c->sure;
	c->run->wakes = true;
	s->actors[s->thread].waker = c->thread;
	if (!wait_kind__is_read(wait->kind) && search__has_ended(s, c) &&
	    is_child(s, c->thread, s->thread))
		s->actors[s->tl->lives[c->thread].process].reaped = true;
}

void search__choose(struct search *s)
{
	struct candidate *end = s->candidates + s->nr_candidates, *best = NULL;
	int peer = s->trace->objects[s->wait->object].peer;

	s->exits = false;
	for (struct candidate *c = s->candidates; c < end; c++) {
		if (s->trace->threads[c->thread].pid == peer || is_child(s, c->thread, s->thread))
			s->exits |= is_exiting(s, c);
	}
	for (struct candidate *c = s->candidates; c < end; c++) {
		c->cost = NEVER;
		if (best && c->gap > best->cost + TOO_CLOSE)
			continue;
		/* The scheduler's word holds, but its event is gone before a thread is. */
		if (s->wait->traced && !timeline__exits(s->tl, c->thread, c->run))
			continue;
		if (s->wait->spins)
			cost_of_spin(s, c);
		else if (s->wait->kind == WAIT__CHILD)
			cost_of_child(s, c);
		else
			cost_of(s, c);
		if (c->cost < (best ? best->cost : NEVER))
			best = c;
	}
	if (!best)
		return;
	set_waker(s, best);
	/* It does not matter which of two threads it was, if they run on in the same code. */
	for (struct candidate *c = s->candidates; c < end && best->edge >= NEAR; c++) {
		if (c->thread != best->thread && c->cost < best->cost + TOO_CLOSE &&
		    (c->run->command != best->run->command ||
		     function_of(s, c) != function_of(s, best)))
			s->wait->guessed = true;
	}
}
