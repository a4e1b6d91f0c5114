// SPDX-License-Identifier: GPL-2.0
/*
 * With no exit to walk back from, each instant is shared by the threads that run, or that wait
 * for a CPU behind other programs. When there is none, it goes to the best of the waits.
 */
#include <linux/list.h>

#include "analysis/path/timeline.h"

/* The share of a running thread changes, so its time is cut after this many samples. */
#define MAX_PERIODS	16
#define MAX_HOPS	8
/* A thread that was made for one request has no more spans than this after a wait. */
#define MAX_HANDLING	64
/* Of two timers, that of a thread which has just worked for this long is the less idle. */
#define MIN_WORK	(200 * NSEC_PER_USEC)

/* The lists that a thread may be on. Those of waits go from the worst claim to the best. */
enum rank {
	RANK__NONE,
	RANK__INSIDE,		/* one of its own threads ends the wait */
	RANK__OTHER,
	RANK__TIMER,
	RANK__WORKERS_TIMER,
	RANK__ACCEPT,
	RANK__PEER,
	RANK__SERVING,		/* a sleep or a read, in the middle of a request */
	RANK__LOCK,
	RANK__HELD_UP,		/* it has work to do, and its waker is in the way */
	RANK__DISK,
	RANK__RUNNING,
	RANK__READY,
	RANK__MAX,
};

static const u8 ranks[WAIT__MAX] = {
	[WAIT__HIDDEN] = RANK__OTHER,		[WAIT__OTHER] = RANK__OTHER,
	[WAIT__TIMEOUT] = RANK__TIMER,		[WAIT__SLEEP] = RANK__TIMER,
	[WAIT__ACCEPT] = RANK__ACCEPT,		[WAIT__POLL] = RANK__PEER,
	[WAIT__PEER] = RANK__PEER,		[WAIT__OUTSIDE] = RANK__PEER,
	[WAIT__OWN_PIPE] = RANK__PEER,		[WAIT__FUTEX] = RANK__LOCK,
	[WAIT__MUTEX] = RANK__LOCK,		[WAIT__GIL] = RANK__LOCK,
	[WAIT__FILE_LOCK] = RANK__LOCK,		[WAIT__DISK] = RANK__DISK,
};

struct member {
	const struct span *span;
	struct list_head node;
	enum rank rank;
	u64 since;
	double share;		/* of the program or its CPU, at @since */
	int part;		/* that of its wait, plus 1 */
};

struct cpu_queue {
	int nr_running, nr_ready;
	double share, share_at;	/* the program's share, counted only while it has not that CPU */
};

struct sharing {
	struct draft *draft;
	const struct timeline *tl;
	struct member *members;
	struct list_head lists[RANK__MAX];
	struct cpu_queue *cpus;	/* one more than there are, for threads with no known CPU */
	int nr_busy, nr_behind;
	double share;		/* what a thread that was always busy would have got */
	u64 now, cut_at;
	bool is_service;
	int last_exit;
};

/*
 * A worker that waits for its next job, a parent and a reader of a log are not held up. Nor is a
 * thread that is woken only to be killed.
 */
static bool is_held_up(const struct timeline *tl, int thread, const struct span *wait)
{
	bool sibling = tl->lives[thread].process == tl->lives[wait->waker].process;

	if (wait->spins || wait_kind__is_mutex(wait->kind) || wait->kind == WAIT__FILE_LOCK)
		return true;
	if (sibling || (tl->lives[thread].exited && timeline__last(tl, thread) - wait <= 2))
		return false;
	return wait->kind == WAIT__POLL || wait->kind == WAIT__PEER || wait->kind == WAIT__FUTEX;
}

/* Unlike a heartbeat, its thread was just handed work, or ends when this is done. */
static bool is_serving(const struct timeline *tl, int thread, const struct span *wait)
{
	const struct span *first = tl->spans.threads[thread].items;
	const struct span *last = timeline__last(tl, thread);
	const struct trace_thread *threads = tl->spans.trace->threads;
	const struct life *life = &tl->lives[thread];
	int parent = threads[thread].parent;
	/* An event loop and a forked server poll for work, but a read with a timeout polls too. */
	bool polls = wait->kind == WAIT__POLL;
	/* A child that runs another program, such as sleep(1), may be a script's heartbeat. */
	bool is_handler = life->process != thread ||
			  (!polls && parent >= 0 && wait->command == threads[parent].command);

	if (life->keeps_house)
		return false;
	if (is_handler && life->exited && life->killer == thread && last - wait < MAX_HANDLING &&
	    last->end + FAR < tl->spans.trace->end)
		return true;
	if (polls)
		return false;
	while (wait-- > first) {
		if (wait->state == SPAN__BLOCKED && wait->polled)
			return wait->kind == WAIT__FUTEX && wait->waker >= 0;
	}
	return false;
}

static enum rank rank_of(const struct timeline *tl, int thread, const struct span *span)
{
	enum rank rank = ranks[span->kind];

	if (span->waker >= 0 && !wait_kind__is_timer(span->kind))
		return is_held_up(tl, thread, span) ? RANK__HELD_UP : RANK__INSIDE;
	if (span->state != SPAN__BLOCKED)
		return span->state == SPAN__RUNNING ? RANK__RUNNING : RANK__READY;
	if (span == timeline__last(tl, thread) &&
	    (span->guessed || span->kind == WAIT__FUTEX || span->kind == WAIT__OWN_PIPE ||
	     wait_kind__is_mutex(span->kind)))
		return RANK__INSIDE;
	if ((span->kind == WAIT__SLEEP || span->kind == WAIT__PEER || span->kind == WAIT__POLL) &&
	    span->polled && is_serving(tl, thread, span))
		return RANK__SERVING;
	if (rank == RANK__TIMER && span != tl->spans.threads[thread].items &&
	    span__ran(span - 1) > MIN_WORK)
		return RANK__WORKERS_TIMER;
	return rank;
}

static struct cpu_queue *queue_of(struct sharing *s, const struct span *span)
{
	struct cpu_queue *cpu = &s->cpus[span->cpu + 1];

	if (!cpu->nr_running)
		cpu->share += s->share - cpu->share_at;
	cpu->share_at = s->share;
	return cpu;
}

/* Count a thread that runs or could run in, or with a @step of -1 out. */
static void count(struct sharing *s, const struct member *m, int step)
{
	struct cpu_queue *cpu = queue_of(s, m->span);

	*(cpu->nr_running ? &s->nr_behind : &s->nr_busy) -= cpu->nr_ready;
	if (m->rank == RANK__READY) {
		cpu->nr_ready += step;
	} else {
		s->nr_busy += step;
		cpu->nr_running += m->span->cpu < 0 ? 0 : step;
	}
	*(cpu->nr_running ? &s->nr_behind : &s->nr_busy) += cpu->nr_ready;
}

/* Charge such a thread what it has had, and start it afresh. */
static void settle(struct sharing *s, struct member *m)
{
	double share = m->rank == RANK__READY ? queue_of(s, m->span)->share : s->share;
	struct part *part = NULL;

	if (s->now > m->since && share > m->share)
		part = draft__add(s->draft, m - s->members, m->span, m->since, s->now);
	if (part)
		part->ns = share - m->share;
	m->since = s->now;
	m->share = share;
}

static bool is_idle(const struct sharing *s, const struct span *wait)
{
	if (wait->waker >= 0 && timeline__last(s->tl, wait->waker)->end > wait->end + FAR)
		return false;
	/* One that keeps getting data is as likely to be held up by their sender. */
	if (wait_kind__is_read(wait->kind))
		return s->is_service && s->tl->nr_reads < 2;
	return s->is_service && (wait->kind == WAIT__POLL || wait->kind == WAIT__TIMEOUT ||
				 wait->kind == WAIT__FUTEX || wait->kind == WAIT__SIGNAL);
}

/* Nothing was busy until @end. The pieces of one wait are one part. */
static void charge_stall(struct sharing *s, u64 end)
{
	struct path *path = s->draft->path;
	int rank = RANK__DISK;
	struct member *m;
	struct part *part;

	while (rank >= 0 && list_empty(&s->lists[rank]))
		rank--;
	if (rank < 0) {
		if (s->last_exit >= 0 && s->tl->spans.trace->root >= 0)
			draft__add_teardown(s->draft, s->last_exit, s->now, end);
		return;
	}
	m = list_first_entry(&s->lists[rank], struct member, node);
	for (int i = 0; rank == RANK__HELD_UP && i < MAX_HOPS; i++) {
		if (m->span->waker < 0 || !s->members[m->span->waker].span)
			break;
		m = &s->members[m->span->waker];
	}
	if (m->part) {
		path->parts[m->part - 1].ns += end - s->now;
		path->parts[m->part - 1].end = end;
		return;
	}
	part = draft__add(s->draft, m - s->members, m->span, s->now, end);
	if (!part || m->span->state != SPAN__BLOCKED)
		return;
	m->part = path->nr_parts;
	part->waits = 1;
	if (rank == RANK__HELD_UP)
		part->flags &= ~PART__IDLE;
	else if (rank != RANK__SERVING && is_idle(s, m->span))
		part->flags |= PART__IDLE;
}

static void advance(struct sharing *s, const struct change *change)
{
	const struct span *wait = change->left;
	u64 time = change->time, woken = time, period = s->tl->spans.trace->period;
	struct member *m;

	if (time <= s->now)
		return;
	if (s->nr_busy) {
		s->share += (double)(time - s->now) / s->nr_busy;
		s->draft->path->times.ns[WALL__SATURATED] +=
			(double)(time - s->now) * s->nr_behind / (s->nr_busy + s->nr_behind);
	} else {
		if (wait && wait->waker >= 0 && !wait_kind__is_timer(wait->kind))
			woken = min(max(wait->woken, s->now), time);
		if (woken > s->now)
			charge_stall(s, woken);
		if (woken < time)
			draft__add_gap(s->draft, change->thread, wait, woken, time);
	}
	s->now = time;
	if (!period || time - s->cut_at < MAX_PERIODS * period)
		return;
	list_for_each_entry(m, &s->lists[RANK__RUNNING], node)
		settle(s, m);
	s->cut_at = time;
}

static void take_change(void *data, const struct change *change)
{
	struct sharing *s = data;
	struct member *m = &s->members[change->thread];
	const struct span *span = change->entered;

	advance(s, change);
	if (m->span && m->rank >= RANK__RUNNING) {
		settle(s, m);
		count(s, m, -1);
	}
	if (m->span)
		list_del(&m->node);
	*m = (struct member){ .span = span, .since = s->now };
	if (!span) {
		s->last_exit = change->thread;
		return;
	}
	m->rank = rank_of(s->tl, change->thread, span);
	list_add_tail(&m->node, &s->lists[m->rank]);
	if (m->rank >= RANK__RUNNING) {
		count(s, m, 1);
		settle(s, m);
	}
}

void draft__share(struct draft *draft, u64 start, u64 end)
{
	const struct timeline *tl = draft->tl;
	int root = tl->spans.trace->root;
	struct sharing s = {
		.draft = draft, .tl = tl, .now = start, .cut_at = start, .last_exit = -1,
		.members = must_alloc(tl->nr_threads, sizeof(*s.members)),
		.cpus = must_alloc(tl->nr_cpus + 1, sizeof(*s.cpus)),
		/* What did not start with perf, or had to be stopped, is taken for a service. */
		.is_service = root < 0 || tl->lives[root].exited,
	};

	for (int rank = 0; rank < RANK__MAX; rank++)
		INIT_LIST_HEAD(&s.lists[rank]);
	timeline__sweep(tl, start, end, take_change, &s);
	for (int thread = 0; thread < tl->nr_threads; thread++)
		take_change(&s, &(struct change){ .time = end, .thread = thread });
	free(s.members);
	free(s.cpus);
}
