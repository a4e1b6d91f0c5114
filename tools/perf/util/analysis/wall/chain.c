// SPDX-License-Identifier: GPL-2.0
/*
 * Whose wait held the program up. To follow wake-ups back from the exit would take all of them, so
 * each thread carries the answer for a program that ends with it: a wait that ended from outside
 * is added to that, and a thread that another one woke takes over the waker's.
 *
 * No record names the waker. It is the thread that ran closest to the wake-up, if the kind of wait
 * allows for one.
 */
#include <math.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/wall/state.h"

/* How long after its waker's run a wake-up may come: through an idle CPU of a guest ... */
#define NEAR		(200 * NSEC_PER_USEC)
/* ... from a process that closes its files after its exit record ... */
#define NEAR_EXIT	(2 * NSEC_PER_MSEC)
/* ... and if only a thread of the program can have ended the wait. */
#define FAR		(50 * NSEC_PER_MSEC)
/* A timer is set a little before its thread leaves the CPU. */
#define TIMER_LEAD	(100 * NSEC_PER_USEC)
#define MAX_CANDIDATES	24

static bool is_heartbeat(const struct wall_thread *t)
{
	return t->timers >= 2;
}

/* How far from the wake-up of @wait the thread ran, if it did so during the wait. */
static u64 distance(const struct wall_thread *t, const struct wait *wait)
{
	u64 least = UINT64_MAX;

	for (int i = 0; i < 2; i++) {
		u64 on = t->runs[i][0], off = t->runs[i][1];

		if (off < wait->start)
			break;
		if (wait->woken < on)
			least = min(least, on - wait->woken);
		else if (wait->woken > off)
			least = min(least, wait->woken - off);
		else
			least = 0;
	}
	return least;
}

/* How unlikely it is that @other woke @t from a wait of this kind; UINT64_MAX if it cannot have. */
static u64 cost_of(const struct wall_thread *t, const struct wall_thread *other,
		   enum wait_kind kind)
{
	bool sibling = other->pid == t->pid, ended = other->state == THREAD__GONE && !sibling;
	u64 cost = distance(other, &t->wait), limit = NEAR;

	if (kind == WAIT__CHILD) {
		/* It may have been exiting already; and vfork() also ends with an exec(). */
		if (ended && other->parent_pid == t->pid && !other->reaped)
			return max(t->wait.woken, other->since) - min(t->wait.woken, other->since);
		return sibling || cost > FAR ? UINT64_MAX : cost + NEAR_EXIT;
	}
	if (kind == WAIT__OWN_PIPE && sibling)
		return UINT64_MAX;
	if (kind == WAIT__OWN_PIPE || (sibling && (kind == WAIT__FUTEX || kind == WAIT__MUTEX)))
		limit = FAR;
	else if (ended)
		limit = NEAR_EXIT + (t->wait.woken - t->wait.start) / 100;
	if (cost > limit)
		return UINT64_MAX;
	/* A heartbeat is often near by chance, the more so if the wake-up's time is a guess. */
	if (is_heartbeat(other))
		cost += t->wait.measured ? NEAR : NEAR_EXIT;
	return cost;
}

static struct wall_thread *find_waker(struct wall_engine *e, const struct wall_thread *t,
				      enum wait_kind kind)
{
	struct wall_thread *other, *best = NULL;
	u64 least = UINT64_MAX;
	int nr = 0;

	list_for_each_entry(other, &e->recent, recent) {
		u64 cost = other == t ? UINT64_MAX : cost_of(t, other, kind);

		if (cost < least) {
			least = cost;
			best = other;
		}
		if (!least || ++nr == MAX_CANDIDATES)
			break;
	}
	return best;
}

/* From under 32 microseconds to over 2 milliseconds, by powers of two. */
static int length_class(u64 ns)
{
	int class = 0;

	for (ns >>= 15; ns && class < WAIT_LENGTHS - 1; ns >>= 1)
		class++;
	return class;
}

static bool find_example(const struct wait_examples *examples, bool near, int length, int reach,
			 struct wait *wait)
{
	for (int i = 0; i <= 2 * reach; i++) {
		int at = i % 2 ? length + (i + 1) / 2 : length - i / 2;

		if (at < 0 || at >= WAIT_LENGTHS || !examples->kinds[near][at])
			continue;
		wait->kind = examples->kinds[near][at];
		wait->cookie = examples->cookies[near][at];
		return true;
	}
	return false;
}

/*
 * Most short waits fall between two polls. Each takes the cause of the last one like it that was
 * polled: unlike a mix of all polls, that favours neither long waits nor another phase.
 */
static void guess_kind(const struct wall_engine *e, struct wall_thread *t, bool near, int length)
{
	const struct { bool near; int reach; } tries[] = {
		{ near, 1 }, { near, WAIT_LENGTHS }, { !near, 2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(tries); i++) {
		if (find_example(&t->examples, tries[i].near, length, tries[i].reach, &t->wait) ||
		    find_example(&e->examples, tries[i].near, length, tries[i].reach, &t->wait))
			return;
	}
}

static void keep_example(struct wait_examples *examples, bool near, int length,
			 const struct wait *wait)
{
	examples->kinds[near][length] = wait->kind;
	examples->cookies[near][length] = wait->cookie;
}

static void add_link(struct wall_engine *e, struct chain *chain, struct stall link)
{
	if (!e->setup.charge || !e->setup.root)
		return;
	link.before = chain->last;
	*array__add(e->links, e->nr_links) = link;
	chain->last = e->nr_links;
}

static void add_wait(struct wall_engine *e, struct chain *chain, const struct wall_thread *t,
		     int kind, double ns)
{
	struct stall link = {
		.stretch = {
			.pid = t->pid, .tid = t->tid, .start = t->wait.start, .end = t->wait.woken,
			.ns = ns, .cookie = t->wait.cookie,
		},
		.kind = kind,
	};

	if (ns <= 0)
		return;
	if (t->state == THREAD__GONE) {
		link.stretch.start = t->since;
		link.stretch.end = t->since + ns;
		link.stretch.cookie = 0;
	}
	chain->ns[kind] += ns;
	chain->stalled += ns;
	add_link(e, chain, link);
}

/* Keep the past of @chain, and take from @other only what came after it. */
static void borrow(struct wall_engine *e, struct chain *chain, const struct chain *other)
{
	double ns = other->stalled - chain->stalled, more = 0;

	for (int kind = 0; kind < STALL__MAX; kind++)
		more += fmax(other->ns[kind] - chain->ns[kind], 0);
	for (int kind = 0; more > 0 && kind < STALL__MAX; kind++)
		chain->ns[kind] += fmax(other->ns[kind] - chain->ns[kind], 0) * ns / more;
	chain->stalled = other->stalled;
	for (int at = other->last; at && ns > 0; at = e->links[at - 1].before) {
		struct stall link = e->links[at - 1];

		link.stretch.ns = fmin(link.stretch.ns, ns);
		ns -= link.stretch.ns;
		add_link(e, chain, link);
	}
}

/*
 * To take a process apart takes less than it took to build, but a loaded machine stretches that.
 * A longer silence is a set-user-ID program, for which the kernel also writes an exit record.
 */
static int kind_after_exit(const struct wall_thread *gone, double ns)
{
	if (ns > 4 * FAR + 4 * gone->on_cpu)
		return WAIT__HIDDEN;
	return STALL__TEARDOWN;
}

/* @sure: the waker is beyond doubt. A wrong one must not cost more than this one wait. */
static void take_over(struct wall_engine *e, struct wall_thread *t, struct wall_thread *waker,
		      bool sure)
{
	double during = waker->chain.stalled - t->chain.stalled, after;
	const struct wall_thread *owner = t;
	/* A thread that timed out until this wake-up was waiting for the waker all along. */
	bool was_ticking = t->wait.deadline && t->timers;
	int kind = STALL__WAKING;

	/* To wait out one beat, as when a heartbeat is joined, does not make the others count. */
	if (is_heartbeat(waker) && during < 2 * waker->timer_length && !was_ticking)
		sure = false;
	if (during > 0 && sure)
		t->chain = waker->chain;
	else if (during > 0)
		borrow(e, &t->chain, &waker->chain);

	after = e->stalled - t->chain.stalled;
	if (after <= 0)
		return;
	if (waker->state == THREAD__GONE) {
		owner = waker;
		kind = kind_after_exit(waker, after);
	}
	add_wait(e, &t->chain, owner, kind, after);
	cover__claim_last(&e->cover, owner, kind, after);
}

static bool is_for_peer(enum wait_kind kind)
{
	return kind == WAIT__PEER || kind == WAIT__POLL || kind == WAIT__ACCEPT ||
	       kind == WAIT__OWN_PIPE;
}

/* Is it a wait that, as a rule, only a thread of the program ends? */
static bool is_sure(enum wait_kind kind, const struct wall_thread *waker)
{
	if (kind == WAIT__SIGNAL)
		return waker->state == THREAD__GONE;
	return kind == WAIT__FUTEX || kind == WAIT__MUTEX || kind == WAIT__CHILD ||
	       kind == WAIT__SLEEP;
}

/* The thread that ended a wait, or NULL if none did. @near is the one that ran closest to that. */
static struct wall_thread *choose_waker(struct wall_engine *e, struct wall_thread *t,
					struct wall_thread *near, bool polled)
{
	enum wait_kind kind = t->wait.kind;

	if (kind == WAIT__DISK || kind == WAIT__OUTSIDE || kind == WAIT__TIMEOUT)
		return NULL;
	/* Only a signal cuts a sleep short. */
	if (kind == WAIT__SLEEP && (!polled || e->now + TIMER_LEAD >= t->wait.deadline))
		return NULL;
	if (kind == WAIT__CHILD || kind == WAIT__OWN_PIPE || kind == WAIT__FUTEX ||
	    kind == WAIT__MUTEX)
		return find_waker(e, t, kind);
	/* Of many short waits schedstat dates each only roughly, so go by who ended the last. */
	if (!near && !polled && t->woken_inside && is_for_peer(kind))
		return find_waker(e, t, WAIT__OWN_PIPE) ?: find_waker(e, t, WAIT__FUTEX);
	/* If no thread was near the last few times, a heartbeat that is near now is by chance. */
	if (!near) {
		t->outside = min(t->outside + 1, 3);
	} else if (t->outside) {
		t->outside--;
		if (is_heartbeat(near))
			return NULL;
	}
	return near;
}

static bool ran_to_timeout(const struct wall_engine *e, const struct wall_thread *t, bool near)
{
	const struct wait *wait = &t->wait;

	if (e->now + TIMER_LEAD < wait->deadline)
		return false;
	/* It got its CPU after the deadline, but may have been woken before. */
	if (wait->woken + 2 * TIMER_LEAD >= wait->deadline)
		return true;
	return !near && (wait->kind == WAIT__FUTEX || t->timed_out);
}

static struct wall_thread *find_child(struct wall_engine *e, int pid)
{
	struct wall_thread *other;
	int nr = 0;

	list_for_each_entry(other, &e->recent, recent) {
		if (other->parent_pid == pid && other->pid != pid && other->state != THREAD__GONE)
			return other;
		if (++nr == MAX_CANDIDATES)
			break;
	}
	return NULL;
}

/* A parent that an alarm woke, as in timeout(1), was held up by whatever held its child up. */
static void follow_child(struct wall_engine *e, struct wall_thread *t)
{
	struct wall_thread *child = find_child(e, t->pid), cut;

	while (child && child->wait.unresolved && child->wait.kind == WAIT__CHILD)
		child = find_child(e, child->pid);
	if (!child)
		return;
	if (child->chain.stalled > t->chain.stalled)
		t->chain = child->chain;
	/* Its own wait goes on. */
	cut = *child;
	cut.wait.woken = t->wait.woken;
	add_wait(e, &t->chain, &cut, cut.wait.kind, e->stalled - t->chain.stalled);
}

void chain__end_wait(struct wall_engine *e, struct wall_thread *t)
{
	double stalled = e->stalled - t->chain.stalled;
	struct wait *wait = &t->wait;
	bool polled = wait->kind != WAIT__UNKNOWN;
	struct wall_thread *near, *waker;
	int length;

	wait->unresolved = false;
	wait->woken = wait->woken ?: e->now;
	/* Most of a busy program's waits hold nothing up, and then only a mutex would matter. */
	if (!stalled && !polled && !e->has_mutex && !e->setup.charge)
		return;
	e->has_mutex |= wait->kind == WAIT__MUTEX;
	length = length_class(wait->woken - wait->start);
	near = find_waker(e, t, WAIT__UNKNOWN);
	if (wait->deadline && wait->kind != WAIT__SLEEP) {
		t->timed_out = ran_to_timeout(e, t, near);
		if (t->timed_out)
			wait->kind = WAIT__TIMEOUT;
	}
	if (polled) {
		keep_example(&t->examples, near, length, wait);
		keep_example(&e->examples, near, length, wait);
	} else {
		guess_kind(e, t, near, length);
	}

	waker = choose_waker(e, t, near, polled);
	if (is_for_peer(wait->kind))
		t->woken_inside = waker;
	if (!waker) {
		if (wait->kind == WAIT__SIGNAL)
			follow_child(e, t);
		add_wait(e, &t->chain, t, wait->kind, e->stalled - t->chain.stalled);
		cover__claim(&e->cover, t, wait->kind);
		e->nr_reads += wait_kind__is_read(wait->kind);
	} else {
		take_over(e, t, waker, polled && is_sure(wait->kind, waker));
		waker->reaped |= wait->kind == WAIT__CHILD && waker->state == THREAD__GONE;
	}
	if (waker && wait->kind == WAIT__MUTEX && wait->woken > e->cut_at)
		e->times.ns[WALL__ON_MUTEX] += wait->woken - max(wait->start, e->cut_at);

	if (!waker && (wait->kind == WAIT__SLEEP || wait->kind == WAIT__TIMEOUT)) {
		t->timers = min(t->timers + 1, 2);
		t->timer_length = wait->woken - wait->start;
	} else if (stalled > NEAR) {
		t->timers = 0;
	}
}

/* A thread that is killed in a wait may first wait for a CPU, and its schedstat goes with it. */
static bool dies_with(const struct wall_engine *e, const struct wall_thread *t,
		      const struct wall_thread *leader)
{
	double after = e->stalled - leader->chain.stalled;
	bool timed_out = t->wait.deadline && t->wait.deadline <= t->wait.woken + TIMER_LEAD;

	if (leader->state != THREAD__GONE)
		return false;
	if (after < NEAR_EXIT)
		return true;
	return t->wait.start < leader->since && after < FAR && (!timed_out || is_heartbeat(t));
}

void chain__exit(struct wall_engine *e, struct wall_thread *t)
{
	struct wall_thread *leader = NULL;

	/* Threads that die with their process held nothing up, and the last wakes the parent. */
	hashmap__find(&e->threads, (long)t->pid, &leader);
	if (leader && leader != t && dies_with(e, t, leader)) {
		double after = e->stalled - leader->chain.stalled;

		t->chain = leader->chain;
		t->timers = leader->timers;
		t->on_cpu += leader->on_cpu;
		add_wait(e, &t->chain, t, STALL__TEARDOWN, after);
	}
	if (t->pid == e->setup.root)
		e->last_exit = *t;
}

void chain__end_run(struct wall_engine *e)
{
	struct wall_thread *last = &e->last_exit;
	double after = e->stalled - last->chain.stalled;
	int kind = kind_after_exit(last, after);

	add_wait(e, &last->chain, last, kind, after);
	if (kind == STALL__TEARDOWN)
		cover__claim_last(&e->cover, last, kind, after);
}
