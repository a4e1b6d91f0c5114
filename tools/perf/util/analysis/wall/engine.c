// SPDX-License-Identifier: GPL-2.0
/* Moves time on, and shares each instant among the threads that run or could run. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/wall/state.h"

/* A thread that has exited is kept for a while: it may have woken one that has yet to run. */
#define MAX_GONE	64
/* Samples that leave user time a larger standard error, as a part of the whole, say nothing. */
#define MAX_ERROR	0.06

static const enum wall_time stall_times[STALL__MAX] = {
	[WAIT__UNKNOWN] = WALL__BLOCKED,
	[WAIT__HIDDEN] = WALL__BLOCKED,
	[WAIT__OTHER] = WALL__BLOCKED,
	[WAIT__SLEEP] = WALL__SLEEP,
	[WAIT__DISK] = WALL__DISK,
	[WAIT__FILE_LOCK] = WALL__LOCK,
	[WAIT__MUTEX] = WALL__LOCK,
	[WAIT__FUTEX] = WALL__LOCK,
	[WAIT__CHILD] = WALL__BLOCKED,
	[WAIT__SIGNAL] = WALL__BLOCKED,
	[WAIT__OWN_PIPE] = WALL__PEER,
	[WAIT__OUTSIDE] = WALL__PEER,
	[WAIT__PEER] = WALL__PEER,
	[WAIT__POLL] = WALL__PEER,
	[WAIT__ACCEPT] = WALL__PEER,
	[WAIT__TIMEOUT] = WALL__SLEEP,
	[STALL__WAKING] = WALL__RUNNABLE,
	[STALL__TEARDOWN] = WALL__KERNEL,
};

static bool is_idle(enum wait_kind kind, bool service, long nr_reads)
{
	if (kind == WAIT__ACCEPT)
		return true;
	/* One that keeps getting data is as likely to be held up by their sender. */
	if (wait_kind__is_read(kind))
		return service && nr_reads < 2;
	return service && (kind == WAIT__POLL || kind == WAIT__TIMEOUT || kind == WAIT__FUTEX ||
			   kind == WAIT__SIGNAL);
}

void wall_times__add_waits(struct wall_times *times, const double *waits, bool service,
			   long nr_reads)
{
	for (int kind = 0; kind < WAIT__MAX; kind++) {
		times->ns[WALL__BLOCKED] += waits[kind];
		if (stall_times[kind] != WALL__BLOCKED)
			times->ns[stall_times[kind]] += waits[kind];
		if (is_idle(kind, service, nr_reads))
			times->ns[WALL__IDLE] += waits[kind];
	}
	times->ns[WALL__HIDDEN] += waits[WAIT__HIDDEN];
}

static void advance(struct wall_engine *e, u64 time)
{
	int nr = e->nr_running + e->nr_ready;
	double passed, each;

	if (!e->now) {
		e->now = time;
		e->cut_at = time;
	}
	if (time <= e->now)
		return;
	passed = time - e->now;
	if (nr) {
		each = passed / nr;
		e->share += each;
		e->times.ns[WALL__RUNNING] += each * e->nr_running;
		e->times.ns[WALL__RUNNABLE] += each * e->nr_ready;
		e->times.ns[WALL__ON_CPU] += passed * e->nr_running;
		e->quota.ready += each * e->nr_ready;
		e->quota.threads = max(e->quota.threads, nr);
	} else if (e->nr_alive || e->setup.root) {
		e->stalled += passed;
		cover__add(e, e->now, time);
	}
	e->now = time;
}

static struct wall_cpu *find_cpu(struct wall_engine *e, int cpu)
{
	while (e->nr_cpus <= cpu)
		array__add(e->cpus, e->nr_cpus);
	return &e->cpus[cpu];
}

/* For how long the program's own threads have had a CPU. */
static u64 busy_time(struct wall_engine *e, int number)
{
	const struct wall_cpu *cpu;

	if (number < 0)
		return 0;
	cpu = find_cpu(e, number);
	return cpu->busy + (cpu->thread ? e->now - cpu->since : 0);
}

/* Charge a thread what it has had since it entered its state, and start it afresh. */
static void settle(struct wall_engine *e, struct wall_thread *t)
{
	struct wall_stretch stretch = {
		.pid = t->pid, .tid = t->tid, .start = t->since, .end = e->now,
		.ns = e->share - t->share_at,
	};
	u64 length = e->now - t->since, unsampled = min(length, t->unsampled);

	t->since = e->now;
	t->share_at = e->share;
	if (!length || (t->state != THREAD__RUNNING && t->state != THREAD__READY))
		return;
	if (t->state == THREAD__RUNNING) {
		stretch.state = WALL__RUNNING;
		t->on_cpu += length;
		t->unsampled -= unsampled;
		t->sampled_share += stretch.ns * (length - unsampled) / length;
		e->unsampled += stretch.ns * unsampled / length;
	} else {
		u64 busy = busy_time(e, t->cpu);

		stretch.state = WALL__RUNNABLE;
		stretch.cookie = t->wait.woken == stretch.start ? t->wait.cookie : 0;
		e->times.ns[WALL__QUEUED] += stretch.ns * (busy - t->busy_at) / length;
		t->busy_at = busy;
	}
	if (e->setup.charge)
		e->setup.charge(e->setup.data, &stretch);
}

static void enter(struct wall_engine *e, struct wall_thread *t, enum thread_state state, int cpu);

static void take_cpu(struct wall_engine *e, struct wall_thread *t, int number)
{
	struct wall_cpu *cpu = find_cpu(e, number);
	u64 bit = BIT_ULL(number % 64);

	/* Its switch-out was lost, or exec() has given it the number of its process. */
	if (cpu->thread)
		enter(e, cpu->thread, THREAD__BLOCKED, number);
	cpu->thread = t;
	cpu->since = e->now;
	t->cpu = number;
	/* Each CPU has a clock for the thread, and on average half a period is left on it. */
	if (!(t->cpus_seen & bit))
		t->unsampled += e->setup.period / 2;
	t->cpus_seen |= bit;
	e->quota.cpus |= bit;
}

static void enter(struct wall_engine *e, struct wall_thread *t, enum thread_state state, int cpu)
{
	if (t->state == THREAD__RUNNING && t->cpu >= 0) {
		e->cpus[t->cpu].busy = busy_time(e, t->cpu);
		e->cpus[t->cpu].thread = NULL;
	}
	if (t->state == THREAD__RUNNING)
		t->runs[0][1] = e->now;
	if (t->state == THREAD__RUNNING || t->state == THREAD__NEW || state == THREAD__RUNNING)
		list_move(&t->recent, &e->recent);
	settle(e, t);
	e->nr_running += (state == THREAD__RUNNING) - (t->state == THREAD__RUNNING);
	e->nr_ready += (state == THREAD__READY) - (t->state == THREAD__READY);
	e->nr_alive += (t->state == THREAD__NEW) - (state == THREAD__GONE);
	t->state = state;
	t->cpu = cpu;

	if (state == THREAD__RUNNING) {
		memcpy(t->runs[1], t->runs[0], sizeof(t->runs[0]));
		t->runs[0][0] = e->now;
		t->runs[0][1] = UINT64_MAX;
		if (cpu >= 0)
			take_cpu(e, t, cpu);
	} else if (state == THREAD__READY) {
		t->busy_at = busy_time(e, cpu);
	} else if (state == THREAD__BLOCKED) {
		t->wait = (struct wait){
			.start = e->now, .first_stall = e->cover.tail, .unresolved = true,
		};
	}
}

void wall_engine__wake(struct wall_engine *e, struct wall_thread *t, u64 time, int cpu)
{
	advance(e, time);
	if (t->state != THREAD__BLOCKED)
		return;
	enter(e, t, THREAD__READY, cpu);
	t->wait.woken = e->now;
	t->wait.measured = true;
}

void wall_engine__forget(struct wall_engine *e, struct wall_thread *t)
{
	struct wall_thread *current = NULL;

	hashmap__find(&e->threads, (long)t->tid, &current);
	if (current == t)
		hashmap__delete(&e->threads, (long)t->tid, NULL, NULL);
	e->cached[(unsigned int)t->tid % THREAD_CACHE] = NULL;
	if (t->state == THREAD__GONE)
		list_del(&t->gone);
	list_del(&t->recent);
	list_del(&t->ahead.question);
	free(t);
}

/* A new thread has the past of the one that made it; if that is unknown, of the last to run. */
static void inherit(struct wall_engine *e, struct wall_thread *t, int parent_tid)
{
	struct wall_thread *parent = NULL;

	hashmap__find(&e->threads, (long)parent_tid, &parent);
	if (parent)
		t->parent_pid = parent->pid == t->pid ? parent->parent_pid : parent->pid;
	else if (!list_empty(&e->recent))
		parent = list_first_entry(&e->recent, struct wall_thread, recent);
	if (parent)
		t->chain = parent->chain;
}

static void exit_thread(struct wall_engine *e, struct wall_thread *t)
{
	enter(e, t, THREAD__GONE, -1);
	if (t->on_cpu < e->setup.period)
		e->unsampled += t->sampled_share;
	chain__exit(e, t);
	list_add_tail(&t->gone, &e->gone);
	if (e->nr_gone < MAX_GONE)
		e->nr_gone++;
	else
		wall_engine__forget(e, list_first_entry(&e->gone, struct wall_thread, gone));
}

/* cpu.stat adds up the time of all the CPUs on which the cgroup was throttled. */
static void throttle(struct wall_engine *e, double ns)
{
	int cpus = max(min_t(int, hweight64(e->quota.cpus), e->quota.threads), 1);

	e->times.ns[WALL__THROTTLED] += fmin(ns / cpus, e->quota.ready);
	e->quota.ready -= fmin(ns / cpus, e->quota.ready);
	e->quota.threads = e->nr_running + e->nr_ready;
	e->quota.cpus = 0;
	for (int cpu = 0; cpu < e->nr_cpus; cpu++) {
		if (e->cpus[cpu].thread)
			e->quota.cpus |= BIT_ULL(cpu % 64);
	}
}

/* A thread whose exit was lost must not go on taking its share. The others soon have a record. */
static void lose(struct wall_engine *e, const struct wall_event *event)
{
	struct wall_thread *t = event->cpu < 0 ? NULL : find_cpu(e, event->cpu)->thread;

	e->times.ns[WALL__LOST] += event->value;
	if (t)
		enter(e, t, THREAD__BLOCKED, -1);
	list_for_each_entry(t, &e->recent, recent) {
		if (t->state == THREAD__READY)
			enter(e, t, THREAD__BLOCKED, -1);
	}
}

void wall_engine__apply(struct wall_engine *e, struct wall_thread *t,
			const struct wall_event *event)
{
	advance(e, event->time);
	if (t && t->state == THREAD__NEW)
		inherit(e, t, event->type == WALL_EVENT__FORK ? event->value : 0);
	switch (event->type) {
	case WALL_EVENT__SWITCH_IN:
		if (t->wait.unresolved)
			chain__end_wait(e, t);
		enter(e, t, THREAD__RUNNING, event->cpu);
		break;
	case WALL_EVENT__FORK:
		enter(e, t, THREAD__READY, event->cpu);
		break;
	case WALL_EVENT__PREEMPTED:
	case WALL_EVENT__BLOCKED:
		/* It was on that CPU, whatever the records so far say. */
		if (event->cpu >= 0 && find_cpu(e, event->cpu)->thread != t)
			enter(e, t, THREAD__RUNNING, event->cpu);
		enter(e, t, event->type == WALL_EVENT__BLOCKED ? THREAD__BLOCKED : THREAD__READY,
		      event->cpu);
		break;
	case WALL_EVENT__EXIT:
		exit_thread(e, t);
		break;
	case WALL_EVENT__SAMPLE:
		if (t->state != THREAD__RUNNING || t->cpu < 0)
			enter(e, t, THREAD__RUNNING, event->cpu);
		e->times.ns[WALL__USER] += (double)event->value / (e->nr_running + e->nr_ready);
		break;
	case WALL_EVENT__POLL:
		t->wait.kind = event->kind;
		t->wait.deadline = event->value;
		t->wait.cookie = event->cookie;
		break;
	case WALL_EVENT__THROTTLE:
		throttle(e, event->value);
		break;
	case WALL_EVENT__LOST:
		lose(e, event);
		break;
	default:
		break;
	}
}

static double user_time(const struct wall_engine *e, const struct wall_times *times)
{
	double running = times->ns[WALL__RUNNING], sampled = running - e->unsampled;
	double share = running / wall_times__elapsed(times), part, nr, likely;

	if (!e->setup.period || (sampled < running / 2 && share > WALL__SMALL_SHARE))
		return NAN;
	if (sampled <= 0)
		return 0;
	part = fmin(times->ns[WALL__USER] / sampled, 1);
	nr = times->ns[WALL__ON_CPU] * (sampled / running) / e->setup.period;
	/* Laplace's rule: a few samples that all agree are no proof. */
	likely = (part * nr + 1) / (nr + 2);
	if (share * sqrt(likely * (1 - likely) / (nr + 1)) > MAX_ERROR)
		return NAN;
	return running * part;
}

static void split_running(const struct wall_engine *e, struct wall_times *times, double teardown)
{
	double user = user_time(e, times);

	times->ns[WALL__RUNNING] += teardown;
	times->ns[WALL__ON_CPU] += teardown;
	times->ns[WALL__USER] = user;
	times->ns[WALL__KERNEL] = times->ns[WALL__RUNNING] - user;
}

static void charge_stall(const struct wall_engine *e, struct stall *stall)
{
	stall->stretch.state = stall_times[stall->kind];
	e->setup.charge(e->setup.data, &stall->stretch);
}

void wall_engine__divide(struct wall_engine *e, u64 time, bool follow, struct wall_times *times)
{
	struct wall_thread *t, *root = &e->last_exit;
	const double *stalls = e->cover.ns;
	/* What did not start with perf, or had to be stopped, is taken for a service. */
	bool service = !e->setup.root || (!follow && !e->nr_cuts && root->pid);
	double surplus;

	advance(e, time);
	list_for_each_entry(t, &e->recent, recent) {
		settle(e, t);
		if (t->state == THREAD__BLOCKED && t->wait.kind == WAIT__MUTEX)
			e->times.ns[WALL__ON_MUTEX] += e->now - max(t->wait.start, e->cut_at);
	}
	if (root->pid)
		chain__end_run(e);
	cover__settle(e);
	if (follow && root->pid && !e->nr_cuts) {
		stalls = root->chain.ns;
		for (int link = root->chain.last; link; link = e->links[link - 1].before)
			charge_stall(e, &e->links[link - 1]);
	} else {
		for (int i = 0; i < e->cover.nr_settled; i++)
			charge_stall(e, &e->cover.settled[i]);
	}

	*times = e->times;
	wall_times__add_waits(times, stalls, service, e->nr_reads);
	times->ns[WALL__RUNNABLE] += stalls[STALL__WAKING];
	split_running(e, times, stalls[STALL__TEARDOWN]);
	/* Throttling is counted when it ends, which may be in the next interval. */
	surplus = fmax(times->ns[WALL__THROTTLED] - times->ns[WALL__RUNNABLE], 0);
	times->ns[WALL__THROTTLED] -= surplus;
	times->ns[WALL__QUEUED] = fmin(times->ns[WALL__QUEUED],
				       times->ns[WALL__RUNNABLE] - times->ns[WALL__THROTTLED]);

	e->times = (struct wall_times){ .ns[WALL__THROTTLED] = surplus };
	memset(e->cover.ns, 0, sizeof(e->cover.ns));
	e->cover.nr_settled = 0;
	e->unsampled = 0;
	e->cut_at = e->now;
	e->nr_reads = 0;
	e->nr_cuts++;
}
