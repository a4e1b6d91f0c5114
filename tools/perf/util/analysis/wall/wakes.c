// SPDX-License-Identifier: GPL-2.0
/*
 * No record says when a thread was woken, so its wait for a CPU would pass for blocking. schedstat
 * has the sum of those waits, a little later. Events are held back until then, and handed to
 * engine.c with the wake-ups among them.
 */
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/wall/state.h"

/* A wait for a CPU that is longer than either of these counts partly as blocking. */
#define MAX_LAG		NSEC_PER_SEC
#define MAX_ENTRIES	8192

/**
 * struct entry - An event that is held back.
 * @event: The event. For a switch-in after a wait, @value is the earliest that the wait can have
 *         ended, and @cookie its deadline.
 * @thread: Its thread, or NULL.
 * @open_before: For such a switch-in, the thread's @last_open at the time.
 */
struct entry {
	struct wall_event event;
	struct wall_thread *thread;
	u64 open_before;
};

struct wake {
	u64 time;
	struct wall_thread *thread;
	int cpu;
};

/* The entry of this number plus 1, if it is still held back. */
static struct entry *held(const struct backlog *b, u64 number)
{
	if (number <= b->head)
		return NULL;
	return &b->entries[(number - 1) % MAX_ENTRIES];
}

/* The wakes are a heap, the earliest on top. There is at most one for each entry. */
static void push_wake(struct backlog *b, const struct entry *in, u64 time)
{
	int at = b->nr_wakes++;

	for (; at && b->wakes[(at - 1) / 2].time > time; at = (at - 1) / 2)
		b->wakes[at] = b->wakes[(at - 1) / 2];
	b->wakes[at] = (struct wake){ time, in->thread, in->event.cpu };
}

static struct wake pop_wake(struct backlog *b)
{
	struct wake top = b->wakes[0], last = b->wakes[--b->nr_wakes];
	int at = 0;

	for (int child = 1; child < b->nr_wakes; child = 2 * at + 1) {
		if (child + 1 < b->nr_wakes && b->wakes[child + 1].time < b->wakes[child].time)
			child++;
		if (last.time <= b->wakes[child].time)
			break;
		b->wakes[at] = b->wakes[child];
		at = child;
	}
	b->wakes[at] = last;
	return top;
}

static void release_one(struct wall_engine *e)
{
	struct backlog *b = &e->backlog;
	const struct entry *entry = &b->entries[b->head++ % MAX_ENTRIES];

	while (b->nr_wakes && b->wakes->time <= entry->event.time) {
		struct wake wake = pop_wake(b);

		wall_engine__wake(e, wake.thread, wake.time, wake.cpu);
	}
	wall_engine__apply(e, entry->thread, &entry->event);
}

static struct entry *hold(struct wall_engine *e, struct wall_thread *t,
			  const struct wall_event *event)
{
	struct backlog *b = &e->backlog;
	struct entry *entry = &b->entries[b->tail++ % MAX_ENTRIES];

	*entry = (struct entry){ .event = *event, .thread = t };
	return entry;
}

/* How much of @delay the wait before a switch-in has room for. */
static double room_in(const struct entry *in, double delay)
{
	return min_t(double, in->event.time - in->event.value, delay);
}

/* Share out the delay that no preemption explains, among the waits since the last reading. */
static void take_delay(struct backlog *b, struct wall_thread *t, s64 total)
{
	double excess = total - t->ahead.delay, room = 0, part = 0;
	struct entry *in;

	for (in = held(b, t->ahead.last_open); in && excess > 0; in = held(b, in->open_before))
		room += room_in(in, excess);
	if (t->ahead.has_delay && room > 0)
		part = min(excess / room, 1.0);
	for (in = held(b, t->ahead.last_open); in && part; in = held(b, in->open_before))
		push_wake(b, in, in->event.time - (u64)(room_in(in, excess) * part));
	t->ahead.last_open = 0;

	/* A thread that is moved while it waits has a part of that wait counted early. */
	if (!t->ahead.has_delay || (excess > 0 && t->ahead.state == THREAD__RUNNING))
		t->ahead.delay = total;
	else
		t->ahead.delay += room * part;
	t->ahead.has_delay = true;
}

/* Its schedstat goes with it, but a wait that timed out is known to have ended then. */
static void wake_at_deadlines(struct backlog *b, struct wall_thread *t)
{
	for (struct entry *in = held(b, t->ahead.last_open); in; in = held(b, in->open_before)) {
		if (in->event.cookie >= in->event.value && in->event.cookie < in->event.time)
			push_wake(b, in, in->event.cookie);
	}
	t->ahead.last_open = 0;
}

static void switch_in(struct wall_engine *e, struct wall_thread *t, struct entry *in)
{
	struct entry *first = held(&e->backlog, t->ahead.entry);

	/* Only now is it known that it was waiting for a CPU, and for which. */
	if (first && t->ahead.state != THREAD__BLOCKED) {
		first->event.cpu = in->event.cpu;
		first->event.type = WALL_EVENT__FORK;
		t->ahead.state = THREAD__READY;
	}
	if (t->ahead.state == THREAD__READY)
		t->ahead.delay += in->event.time - t->ahead.since;
	if (t->ahead.state != THREAD__BLOCKED)
		return;
	in->event.value = min(max(t->ahead.since, t->ahead.blocked_at) + 1, in->event.time);
	in->event.cookie = t->ahead.deadline;
	if (t->ahead.sleeps && t->ahead.deadline < in->event.time)
		in->event.value = max(in->event.value, t->ahead.deadline);
	in->open_before = t->ahead.last_open;
	t->ahead.last_open = e->backlog.tail;
	t->ahead.wants_delay = true;
}

static void take_poll(struct wall_engine *e, struct wall_thread *t, struct wall_event *poll)
{
	if (t->ahead.state != THREAD__BLOCKED)
		return;
	if (poll->value && poll->flags & WALL_EVENT__RELATIVE)
		poll->value += t->ahead.since;
	t->ahead.blocked_at = poll->time;
	t->ahead.deadline = poll->value;
	t->ahead.sleeps = poll->kind == WAIT__SLEEP;
	hold(e, t, poll);
}

static struct wall_thread *find_thread(struct wall_engine *e, int tid)
{
	struct wall_thread **cached = &e->cached[(unsigned int)tid % THREAD_CACHE];

	if (*cached && (*cached)->tid == tid)
		return *cached;
	return hashmap__find(&e->threads, (long)tid, cached) ? *cached : NULL;
}

static struct wall_thread *new_thread(struct wall_engine *e, const struct wall_event *event)
{
	struct wall_thread *t = must_alloc(1, sizeof(*t));

	t->pid = event->pid;
	t->tid = event->tid;
	t->cpu = -1;
	t->ahead.has_delay = event->type == WALL_EVENT__FORK;
	INIT_LIST_HEAD(&t->ahead.question);
	INIT_LIST_HEAD(&t->recent);
	/* One that had this number before is among the recent, and is freed from there. */
	hashmap__set(&e->threads, (long)t->tid, t, NULL, NULL);
	e->cached[(unsigned int)t->tid % THREAD_CACHE] = t;
	return t;
}

static void take_change(struct wall_engine *e, struct wall_thread *t, struct wall_event *event)
{
	enum thread_state state = THREAD__READY;
	struct entry *entry = hold(e, t, event);

	if (event->type == WALL_EVENT__SWITCH_IN) {
		switch_in(e, t, entry);
		state = THREAD__RUNNING;
	} else if (event->type == WALL_EVENT__FOUND) {
		state = event->value ? THREAD__RUNNING : THREAD__BLOCKED;
		entry->event.value = 0;
		entry->event.type = event->value ? WALL_EVENT__SWITCH_IN : WALL_EVENT__BLOCKED;
	} else if (event->type == WALL_EVENT__BLOCKED) {
		state = THREAD__BLOCKED;
	} else if (event->type == WALL_EVENT__EXIT) {
		state = THREAD__GONE;
		/* The root's can still be read, until perf reaps it. */
		if (t->tid != e->setup.root)
			wake_at_deadlines(&e->backlog, t);
	}
	t->ahead.entry = t->ahead.state == THREAD__NEW ? e->backlog.tail : 0;
	t->ahead.state = state;
	t->ahead.since = event->time;
	t->ahead.blocked_at = 0;
	t->ahead.deadline = 0;
	t->ahead.wants_delay |= !t->ahead.has_delay;
	/* Among thousands of threads, the last to switch are the likeliest to matter. */
	list_move(&t->ahead.question, &e->questions[t->tid != t->pid]);
}

void wall_engine__add(struct wall_engine *e, const struct wall_event *given)
{
	struct backlog *b = &e->backlog;
	struct wall_event event = *given;
	struct wall_thread *t;
	bool alive;

	event.time = max(event.time, b->latest);
	b->latest = event.time;
	while (b->head < b->tail && (b->tail - b->head == MAX_ENTRIES ||
				     held(b, b->head + 1)->event.time + MAX_LAG < event.time))
		release_one(e);

	t = find_thread(e, event.tid);
	alive = t && t->ahead.state != THREAD__GONE;
	switch (event.type) {
	case WALL_EVENT__THROTTLE:
	case WALL_EVENT__LOST:
		hold(e, NULL, &event);
		break;
	case WALL_EVENT__SAMPLE:
		if (alive)
			hold(e, t, &event);
		break;
	case WALL_EVENT__POLL:
		if (alive)
			take_poll(e, t, &event);
		break;
	case WALL_EVENT__DELAY:
		if (t)
			take_delay(b, t, event.value);
		break;
	case WALL_EVENT__EXIT:
		if (alive)
			take_change(e, t, &event);
		break;
	case WALL_EVENT__FOUND:
	case WALL_EVENT__FORK:
		if (!alive)
			take_change(e, new_thread(e, &event), &event);
		break;
	default:
		take_change(e, alive ? t : new_thread(e, &event), &event);
	}
}

bool wall_engine__next_question(struct wall_engine *e, struct wall_question *question)
{
	while (!list_empty(&e->questions[0]) || !list_empty(&e->questions[1])) {
		struct list_head *list = &e->questions[list_empty(&e->questions[0])];
		struct wall_thread *t = list_first_entry(list, struct wall_thread, ahead.question);
		bool gone = t->ahead.state == THREAD__GONE;

		list_del_init(&t->ahead.question);
		*question = (struct wall_question){
			.pid = t->pid,
			.tid = t->tid,
			.delay = gone ? t->tid == e->setup.root : t->ahead.wants_delay,
			.poll = t->ahead.state == THREAD__BLOCKED,
		};
		t->ahead.wants_delay = false;
		if (question->delay || question->poll)
			return true;
	}
	return false;
}

void wall_engine__cut(struct wall_engine *e, u64 time, bool follow, struct wall_times *times)
{
	struct backlog *b = &e->backlog;

	while (b->head < b->tail)
		release_one(e);
	b->latest = max(b->latest, time);
	wall_engine__divide(e, b->latest, follow, times);
}

static size_t hash_tid(long tid, void *ctx __maybe_unused)
{
	return tid;
}

static bool equal_tids(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

struct wall_engine *wall_engine__new(const struct wall_setup *setup)
{
	struct wall_engine *e = must_alloc(1, sizeof(*e));

	e->setup = *setup;
	hashmap__init(&e->threads, hash_tid, equal_tids, NULL);
	INIT_LIST_HEAD(&e->questions[0]);
	INIT_LIST_HEAD(&e->questions[1]);
	INIT_LIST_HEAD(&e->recent);
	INIT_LIST_HEAD(&e->gone);
	e->backlog.entries = must_alloc(MAX_ENTRIES, sizeof(struct entry));
	e->backlog.wakes = must_alloc(MAX_ENTRIES, sizeof(struct wake));
	/* Fault it in now, and not bit by bit while the program is being timed. */
	memset(e->backlog.entries, 0, MAX_ENTRIES * sizeof(struct entry));
	return e;
}

void wall_engine__delete(struct wall_engine *e)
{
	if (!e)
		return;
	/* After this, every thread is among the recent. */
	while (e->backlog.head < e->backlog.tail)
		release_one(e);
	while (!list_empty(&e->recent))
		wall_engine__forget(e, list_first_entry(&e->recent, struct wall_thread, recent));
	hashmap__clear(&e->threads);
	cover__exit(&e->cover);
	free(e->backlog.entries);
	free(e->backlog.wakes);
	free(e->cpus);
	free(e->links);
	free(e);
}
