// SPDX-License-Identifier: GPL-2.0
/*
 * Who ended each wait. As a rule no record says, so it is the thread that the kind of wait allows,
 * and whose run, block or exit lies closest to the wake-up.
 */
#include <linux/hash.h>
#include <linux/list.h>
#include <stdlib.h>

#include "analysis/path/timeline.h"
#include "analysis/symbols/stacks.h"

/* A timer is set a little before its thread leaves the CPU. */
#define TIMER_LEAD	(100 * NSEC_PER_USEC)
/* How many threads that run, or that have stopped, are looked at; and how many spans of each. */
#define MAX_RUNNING	32
#define MAX_STOPPED	12
#define MAX_CANDIDATES	(MAX_RUNNING + MAX_STOPPED + 4)
#define MAX_SPANS	4
/* Two costs that are closer than this do not tell a waker from another. */
#define TOO_CLOSE	(NEAR / 16)
#define NEVER		UINT64_MAX
/* A thread that was closest to this many wake-ups in a row is not there by chance. */
#define PARTNER_VOTES	2
#define MAX_VOTES	4

/* The last polled waits: by whether a thread was near their end, and by length. */
#define LENGTHS 10
struct examples {
	const struct span *waits[2][LENGTHS];
};

struct actor {
	struct span *at;	/* the span that it is in, or was in last */
	struct list_head node;
	u64 objects;		/* a Bloom filter of those that it ever waits for */
	int partner, votes;	/* the thread that is mostly near when it wakes */
	int waker, asker;	/* its last; and the last that ended a wait for a socket */
	int child, dead_child;	/* of a process, the last to start and to end */
	int timers;		/* how many waits in a row were for those */
	u64 died;		/* of a process that is exiting, when its last thread did */
	bool waits, timed_out, reaped;
	struct examples examples;
};

struct candidate {
	int thread;
	struct span *run;
	u64 gap;		/* from that to the wake-up */
	u64 edge;		/* CPU time from there to its block or exit, or back to its wake-up */
	u64 cost;
	bool sure;
};

struct search {
	struct timeline *tl;
	const struct trace *trace;
	struct actor *actors;
	struct list_head running, stopped;	/* the last to change first */
	struct examples examples;
	/* The wait in hand, and when its thread got a CPU again. */
	int thread;
	struct span *wait;
	u64 resumed;
	struct candidate candidates[MAX_CANDIDATES];
	int nr_candidates;
};

static u64 object_bits(const struct trace *trace, int object)
{
	u64 hash = (trace->objects[object].id ?: (u64)object) * GOLDEN_RATIO_64;

	return object ? 1ULL << (hash >> 58) | 1ULL << (hash >> 52 & 63) : 0;
}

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
	struct span *first, *last, *at;

	if (thread < 0 || thread == s->thread || !s->actors[thread].at)
		return;
	at = s->actors[thread].at;
	first = s->tl->spans.threads[thread].items;
	last = timeline__last(s->tl, thread);
	for (struct span *run = at - first > MAX_SPANS ? at - MAX_SPANS : first;
	     run <= last && run - at <= MAX_SPANS && run->start <= s->resumed; run++) {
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
	time = min(max(woken, c.run->start), c.run->end);
	c.edge = min(edge_of(s, thread, c.run, time, 1), edge_of(s, thread, c.run, time, -1));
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

static void find_candidates(struct search *s, int thread, struct span *wait)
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

/* Is it the exit of another process? */
static bool has_ended(const struct search *s, const struct candidate *c)
{
	return timeline__exits(s->tl, c->thread, c->run) && c->run->end <= s->resumed &&
	       s->tl->lives[c->thread].process != s->tl->lives[s->thread].process;
}

/* The thread that woke, blocked or exited closest to the wake-up, if any did; or NULL. */
static const struct candidate *find_near(const struct search *s)
{
	const struct candidate *near = NULL;

	for (const struct candidate *c = s->candidates; c < s->candidates + s->nr_candidates; c++) {
		if (c->edge < NEAR && c->gap <= (has_ended(s, c) ? NEAR_EXIT : NEAR) &&
		    (!near || c->gap + c->edge < near->gap + near->edge))
			near = c;
	}
	return near;
}

static void cost_of_child(const struct search *s, struct candidate *c)
{
	const struct life *life = &s->tl->lives[c->thread];
	bool child = is_child(s, c->thread, s->thread);

	c->sure = child;
	if (child && has_ended(s, c) && !s->actors[life->process].reaped)
		c->cost = c->gap;
	/* vfork() also ends with an exec(). */
	else if (child && c->gap <= FAR)
		c->cost = c->gap + c->edge + NEAR_EXIT;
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
	/* SIGCHLD comes once the child has been taken apart, for which it needs a CPU. */
	bool signals = child && has_ended(s, c) && !is_futex && !object->peer &&
		       !s->actors[s->tl->lives[c->thread].process].reaped;
	/* A server that reads what this thread sends may well run on after its answer. */
	bool answers = other->asker == s->thread && object->kind == OBJECT__SOCKET && !object->peer;
	bool beats = other->timers >= 2 && !partner && !timeline__exits(s->tl, c->thread, c->run);

	if (wait->kind == WAIT__OWN_PIPE && sibling && wait->polled)
		return;
	/* Only for a wait that must end inside can the waker be a thread that just runs on. */
	c->sure = is_peer || (is_futex && sibling) || (wait->kind == WAIT__OWN_PIPE && !sibling) ||
		  (shares && (is_lock || is_futex || object->kind == OBJECT__PIPE));
	/* The network may keep data for longer than its sender runs. */
	if (is_peer && object->kind != OBJECT__PIPE && wait->polled)
		limit = 2 * NEAR_EXIT;
	/* Of many short waits, schedstat dates each only roughly. */
	else if (c->sure || (partner && !wait->polled) || signals)
		limit = FAR;
	else if ((c->edge >= NEAR && !answers) || beats)
		return;
	else if (partner || has_ended(s, c))
		limit = NEAR_EXIT + (wait->end - wait->start) / 100;
	if (c->gap > limit)
		return;
	c->sure |= partner || (child && has_ended(s, c)) || wait->kind == WAIT__SLEEP ||
		   (!wait->polled && (child || is_child(s, s->thread, c->thread)));
	c->cost = c->gap + c->edge / 4;
	/* A heartbeat is often near by chance, and a thread that never waits has no part in this. */
	c->cost += beats ? 2 * NEAR : 0;
	c->cost += other->waits ? 0 : 2 * TOO_CLOSE;
	c->cost += c->sure ? 0 : NEAR;
	if (!is_peer && (object->peer || (bits && !shares && wait->kind != WAIT__FUTEX)))
		c->cost += NEAR;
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
	if (!wait_kind__is_read(wait->kind) && has_ended(s, c) && is_child(s, c->thread, s->thread))
		s->actors[s->tl->lives[c->thread].process].reaped = true;
}

static void choose_waker(struct search *s)
{
	struct candidate *end = s->candidates + s->nr_candidates, *best = NULL;

	for (struct candidate *c = s->candidates; c < end; c++) {
		c->cost = NEVER;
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

/* From under 32 microseconds to over 8 milliseconds, by powers of two. */
static int length_of(const struct span *wait)
{
	int length = 0;

	for (u64 ns = (wait->end - wait->start) >> 15; ns && length < LENGTHS - 1; ns >>= 1)
		length++;
	return length;
}

/*
 * Most short waits fall between two polls. Each takes the cause of the last one like it that was
 * polled: unlike a mix of all polls, that favours neither long waits nor another phase.
 */
static void guess_kind(struct search *s, int thread, struct span *wait, bool near, bool reaps)
{
	static const struct {
		bool own, alike;
		int reach;
	} tries[] = {
		{ true, true, 1 }, { true, false, 0 }, { true, true, LENGTHS }, { false, true, 1 },
		{ true, false, 2 }, { false, true, LENGTHS }, { false, false, 2 },
	};
	const struct span *example = NULL;
	int length = length_of(wait);

	for (size_t try = 0; try < ARRAY_SIZE(tries) && !example; try++) {
		const struct examples *from = tries[try].own ? &s->actors[thread].examples :
							       &s->examples;

		for (int i = 0; i <= 2 * tries[try].reach && !example; i++) {
			int at = i % 2 ? length + (i + 1) / 2 : length - i / 2;

			if (at >= 0 && at < LENGTHS && (tries[try].alike || !reaps))
				example = from->waits[near == tries[try].alike][at];
			/* A timer is of much the same length each time. */
			if (example && wait_kind__is_timer(example->kind) && abs(at - length) > 2)
				example = NULL;
		}
	}
	if (!example)
		return;
	wait->kind = example->kind;
	if (example->command == wait->command) {
		wait->stack = example->stack;
		wait->object = example->object;
	}
}

static bool ran_to_timeout(const struct search *s, bool near)
{
	const struct span *wait = s->wait;

	if (s->resumed + TIMER_LEAD < wait->deadline || wait->waker >= 0)
		return false;
	/* It got its CPU after the deadline, but may have been woken before. */
	if (wait->end + 2 * TIMER_LEAD >= wait->deadline)
		return true;
	return !near && (wait->kind == WAIT__FUTEX || s->actors[s->thread].timed_out);
}

static bool may_end_inside(const struct search *s)
{
	const struct span *wait = s->wait;
	int peer = s->trace->objects[wait->object].peer;

	/* Only a signal cuts a sleep short. */
	if (wait->kind == WAIT__SLEEP)
		return s->resumed + TIMER_LEAD < wait->deadline;
	if (peer && wait->kind != WAIT__OWN_PIPE && timeline__process(s->tl, peer) < 0)
		return false;
	return wait->kind != WAIT__DISK && wait->kind != WAIT__OUTSIDE &&
	       wait->kind != WAIT__TIMEOUT;
}

/* A parent that a signal woke, as in timeout(1), was held up by whatever held its child up. */
static void follow_child(struct search *s)
{
	int child = s->actors[s->tl->lives[s->thread].process].child;

	while (child >= 0 && s->actors[child].at->end >= s->wait->end) {
		s->wait->waker = child;
		s->wait->woken = s->wait->end;
		child = s->actors[child].at->kind == WAIT__CHILD ? s->actors[child].child : -1;
	}
}

/* It waited for data that TCP held back. That is the fault of their sender, which waits too. */
static bool follow_sender(struct search *s)
{
	const struct trace_object *objects = s->trace->objects;
	const struct actor *other;
	int nr = 0;

	if (objects[s->wait->object].kind != OBJECT__SOCKET)
		return false;
	list_for_each_entry(other, &s->stopped, node) {
		if (nr++ == MAX_STOPPED)
			break;
		if (s->trace->threads[other - s->actors].pid == objects[s->wait->object].peer &&
		    other->at->state == SPAN__BLOCKED && other->at->end >= s->wait->end &&
		    objects[other->at->object].kind == OBJECT__HELD_BACK) {
			s->wait->waker = other - s->actors;
			s->wait->woken = s->wait->end;
			return true;
		}
	}
	return false;
}

static void vote(struct actor *actor, const struct candidate *near)
{
	if (near && (!actor->votes || near->thread == actor->partner)) {
		actor->partner = near->thread;
		actor->votes = min(actor->votes + 1, MAX_VOTES);
	} else if (actor->votes) {
		actor->votes--;
	}
}

static void end_wait(struct search *s, int thread, struct span *wait)
{
	struct actor *actor = &s->actors[thread];
	const struct candidate *near;

	find_candidates(s, thread, wait);
	near = find_near(s);
	if (wait->deadline && wait->kind != WAIT__SLEEP && wait->kind != WAIT__GIL) {
		actor->timed_out = ran_to_timeout(s, near);
		if (actor->timed_out)
			wait->kind = WAIT__TIMEOUT;
	}
	if (wait->polled) {
		actor->examples.waits[!!near][length_of(wait)] = wait;
		s->examples.waits[!!near][length_of(wait)] = wait;
	} else if (!wait->kind) {
		guess_kind(s, thread, wait, near, near && has_ended(s, near));
	}
	/* The scheduler names the thread that an interrupt came upon, too. */
	if (wait->polled && !may_end_inside(s))
		wait->waker = -1;
	if (wait->waker >= 0) {
		wait->woken = wait->end;
		if (s->actors[wait->waker].at)
			s->actors[wait->waker].at->wakes = true;
	} else if (may_end_inside(s) && !follow_sender(s)) {
		choose_waker(s);
		vote(actor, near);
	}
	if (wait->waker >= 0 && (wait->kind == WAIT__PEER || wait->kind == WAIT__POLL))
		actor->asker = wait->waker;
	if (wait->waker < 0 && (wait->kind == WAIT__SIGNAL || wait->kind == WAIT__CHILD))
		follow_child(s);
	if (wait->waker < 0 && wait_kind__is_timer(wait->kind))
		actor->timers++;
	else if (wait->end - wait->start > NEAR)
		actor->timers = 0;
	if (wait[1].state == SPAN__RUNNABLE) {
		wait[1].stack = wait->stack;
		wait[1].object = wait->object;
	}
}

/* A wait that has not ended is likely to turn out as the thread's last one did. */
static void leave_open(struct search *s, int thread, struct span *wait)
{
	const struct actor *actor = &s->actors[thread];

	wait->waker = -1;
	if (!wait->kind)
		guess_kind(s, thread, wait, /*near=*/false, /*reaps=*/false);
	if (wait->deadline && wait->kind != WAIT__SLEEP && wait->kind != WAIT__GIL &&
	    (actor->timed_out || wait->kind == WAIT__FUTEX))
		wait->kind = WAIT__TIMEOUT;
	else if (wait->kind == WAIT__PEER || wait->kind == WAIT__POLL)
		wait->guessed = actor->votes >= PARTNER_VOTES;
}

/* A thread that dies with its process held nothing up, though it may first wait for a CPU. */
static void end_thread(struct search *s, int thread, const struct span *last)
{
	struct life *life = &s->tl->lives[thread];
	struct actor *process = &s->actors[life->process];
	int parent = s->trace->threads[life->process].parent;
	u64 since, ran = 0;

	if (parent >= 0)
		s->actors[s->tl->lives[parent].process].dead_child = thread;
	if (thread == life->process)
		process->died = last->end;
	if (thread == life->process || !process->died || last->end > process->died + FAR)
		return;
	since = process->at->end;
	for (const struct span *span = last; span->end > since + NEAR_EXIT; span--) {
		if (span->state == SPAN__RUNNING)
			ran += span->end - max(span->start, since);
		if (ran > 2 * NEAR_EXIT ||
		    (span->deadline && !span->folded && span->deadline <= span->end + TIMER_LEAD &&
		     s->actors[thread].timers < 3))
			return;
		if (span == s->tl->spans.threads[thread].items)
			break;
	}
	life->killer = life->process;
	process->died = last->end;
}

static void take_change(struct search *s, const struct change *change)
{
	struct actor *actor = &s->actors[change->thread];
	struct span *left = change->left, *entered = change->entered;
	int parent = s->trace->threads[change->thread].parent;

	if (left && left->state == SPAN__BLOCKED && entered) {
		end_wait(s, change->thread, left);
	} else if (left && left->state == SPAN__BLOCKED) {
		leave_open(s, change->thread, left);
	} else if (left && left->spins) {
		find_candidates(s, change->thread, left);
		choose_waker(s);
	}
	if (!left && s->tl->lives[change->thread].process == change->thread && parent >= 0)
		s->actors[s->tl->lives[parent].process].child = change->thread;
	if (!entered && s->tl->lives[change->thread].exited)
		end_thread(s, change->thread, left);
	actor->at = entered ?: left;
	if (entered && entered->state == SPAN__RUNNING)
		list_move(&actor->node, &s->running);
	else if (!left || left->state == SPAN__RUNNING)
		list_move(&actor->node, &s->stopped);
}

void timeline__find_wakers(struct timeline *tl)
{
	struct search s = { .tl = tl, .trace = tl->spans.trace };
	struct change change;
	struct sweep sweep;

	s.actors = must_alloc(tl->nr_threads, sizeof(*s.actors));
	INIT_LIST_HEAD(&s.running);
	INIT_LIST_HEAD(&s.stopped);
	for (int thread = 0; thread < tl->nr_threads; thread++) {
		const struct thread_spans *row = &tl->spans.threads[thread];
		struct actor *actor = &s.actors[thread];

		*actor = (struct actor){ .partner = -1, .waker = -1, .asker = -1, .child = -1, .dead_child = -1 };
		INIT_LIST_HEAD(&actor->node);
		for (int i = 0; i < row->nr; i++) {
			actor->objects |= object_bits(s.trace, row->items[i].object);
			actor->waits |= row->items[i].state == SPAN__BLOCKED;
			tl->lives[thread].ran += span__ran(&row->items[i]);
		}
	}
	sweep__init(&sweep, tl, 0);
	while (sweep__next(&sweep, &change))
		take_change(&s, &change);
	sweep__exit(&sweep);
	free(s.actors);
}
