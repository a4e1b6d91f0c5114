// SPDX-License-Identifier: GPL-2.0
#include "analysis/wall/census.h"

#include <dirent.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/bitmap.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <perf/threadmap.h>

#include "analysis/base/alloc.h"
#include "analysis/wall/quota.h"
#include "hashmap.h"
#include "perf.h"

/* schedstat moves in jumps, so it splits the active time only over this long. */
#define WINDOW		(100 * NSEC_PER_MSEC)
/* With more threads ending than this, what they did after they were last seen adds up. */
#define FEW_THREADS	4
/* User and system time are counted in ticks, and fewer than this say little of their ratio. */
#define MIN_TICKS	10

struct counted_thread {
	struct proc_schedstat stat;
	unsigned int round;
	u64 wait_start;
	struct wall_event wait;		/* as it was first seen; of no kind if there is none */
	double charged;			/* to that wait */
};

/* One count. */
struct round {
	int nr_threads, nr_ready, nr_on_mutex, rank;
	DECLARE_BITMAP(cpus, MAX_NR_CPUS);
	u64 user, system;
	struct counted_thread *best;
	enum wait_kind kind;
};

/**
 * struct sums - What the counts since the last cut come to.
 * @active: The time in which some thread could run.
 * @running: The part of it that schedstat says they did.
 * @ready: The same time, summed over those threads.
 * @run: From schedstat, as is @delay.
 * @delay: See @run.
 * @queued: The share of those that were on a CPU's queue with another.
 * @throttled: From the cgroup.
 * @on_mutex: As WALL__ON_MUTEX.
 * @waits: By kind.
 * @nr_ended: How many threads ended.
 * @nr_reads: How many reads did.
 */
struct sums {
	double active, running, ready, run, delay, queued, throttled, on_mutex, waits[WAIT__MAX];
	long nr_ended, nr_reads;
};

struct census {
	struct wall_target target;
	int *roots, nr_roots;
	struct hashmap threads;
	struct program program, found;
	struct quota quota;
	unsigned int round;
	u64 now, window_start, user, system, cut_user, cut_system;
	int window_cpus;
	struct sums sums, window;	/* the second is the first as of the window's start */
};

static size_t hash_tid(long tid, void *ctx __maybe_unused)
{
	return tid;
}

static bool equal_tids(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

/* Whether a poll runs to its timeout is known only afterwards. */
static void end_wait(struct census *c, struct counted_thread *t, u64 now)
{
	u64 deadline = t->wait.value + (t->wait.flags & WALL_EVENT__RELATIVE ? t->wait_start : 0);

	if (t->wait.value && now >= deadline && t->wait.kind != WAIT__FUTEX &&
	    t->wait.kind != WAIT__SLEEP) {
		double ns = fmin(t->charged, c->sums.waits[t->wait.kind]);

		c->sums.waits[t->wait.kind] -= ns;
		c->sums.waits[WAIT__TIMEOUT] += ns;
	}
	c->sums.nr_reads += wait_kind__is_read(t->wait.kind);
	t->wait = (struct wall_event){};
	t->charged = 0;
}

static void count_wait(struct census *c, struct round *r, struct counted_thread *t, int pid,
		       int tid)
{
	struct wall_event poll = { .type = WALL_EVENT__POLL, .pid = pid, .tid = tid };
	struct wall_call call;
	enum wait_kind kind;
	int rank;

	if (!t->wait.kind || !t->stat.turns) {
		if (!program__poll(&c->program, &poll, &call))
			return;
		t->wait = poll;
		t->wait_start = c->now;
	}
	kind = t->wait.kind;
	r->nr_on_mutex += kind == WAIT__MUTEX;
	rank = wait_kind__rank(&kind, t->wait.value);
	if (rank > r->rank) {
		r->rank = rank;
		r->kind = kind;
		r->best = t;
	}
}

static void count_thread(struct census *c, struct round *r, int pid, int tid)
{
	struct proc_schedstat times;
	struct counted_thread *t;
	struct proc_stat stat;

	if (!proc__stat(pid, tid, &stat))
		return;
	if (!hashmap__find(&c->threads, (long)tid, &t)) {
		t = must_alloc(1, sizeof(*t));
		hashmap__add(&c->threads, (long)tid, t);
	}
	t->round = c->round;
	r->nr_threads += !stat.exiting;
	if (proc__schedstat(pid, tid, &times)) {
		if (c->round > 1 && times.run >= t->stat.run && times.delay >= t->stat.delay) {
			c->sums.run += times.run - t->stat.run;
			c->sums.delay += times.delay - t->stat.delay;
		}
		if (times.turns != t->stat.turns || stat.state == 'R')
			end_wait(c, t, proc__now());
		t->stat = times;
	}
	if (stat.state == 'R') {
		r->nr_ready++;
		__set_bit(stat.cpu % MAX_NR_CPUS, r->cpus);
	} else {
		count_wait(c, r, t, pid, tid);
	}
}

static void count_process(struct census *c, struct round *r, int pid)
{
	char path[PATH_MAX];
	struct proc_stat stat;
	struct dirent *entry;
	DIR *dir;

	if (!proc__stat(pid, 0, &stat))
		return;
	r->user += stat.user;
	r->system += stat.system;
	program__add(&c->found, pid);
	scnprintf(path, sizeof(path), "%s/%d/task", procfs__mountpoint(), pid);
	dir = opendir(path);
	while (dir && (entry = readdir(dir))) {
		int tid = atoi(entry->d_name), child;
		FILE *children;

		if (!tid || (!c->target.inherit && c->target.workload && tid != pid))
			continue;
		count_thread(c, r, pid, tid);
		if (!c->target.inherit)
			continue;
		scnprintf(path, sizeof(path), "%s/%d/task/%d/children", procfs__mountpoint(), pid,
			  tid);
		children = fopen(path, "re");
		if (!children)
			continue;
		while (fscanf(children, "%d", &child) == 1)
			count_process(c, r, child);
		fclose(children);
	}
	if (dir)
		closedir(dir);
}

static void forget_ended(struct census *c)
{
	struct hashmap_entry *entry, *next;
	size_t bucket;

	hashmap__for_each_entry_safe(&c->threads, entry, next, bucket) {
		struct counted_thread *t = entry->pvalue;

		if (t->round == c->round)
			continue;
		end_wait(c, t, c->now);
		hashmap__delete(&c->threads, entry->key, NULL, NULL);
		free(t);
		c->sums.nr_ended++;
	}
}

static void end_window(struct census *c)
{
	double run = c->sums.run - c->window.run, delay = c->sums.delay - c->window.delay;
	double active = c->sums.active - c->window.active;

	c->sums.running += run + delay > 0 ? active * run / (run + delay) : active;
	c->sums.throttled += quota__throttled(&c->quota) / fmax(c->window_cpus, 1);
	quota__follow(&c->quota, c->roots[0], 0);
	c->window = c->sums;
	c->window_start = c->now;
	c->window_cpus = 0;
}

void census__count(struct census *c)
{
	u64 now = proc__now();
	double passed = now - c->now;
	struct round r = {};
	int cpus;

	c->round++;
	c->found = (struct program){};
	for (int i = 0; i < c->nr_roots; i++) {
		if (c->target.only_threads)
			count_thread(c, &r, c->roots[i], c->roots[i]);
		else
			count_process(c, &r, c->roots[i]);
	}
	memcpy(c->program.pids, c->found.pids, sizeof(c->found.pids));
	c->program.nr_pids = c->found.nr_pids;
	c->program.nr_unlisted = c->found.nr_unlisted;
	c->now = now;
	c->user = max(c->user, r.user);
	c->system = max(c->system, r.system);
	cpus = bitmap_weight(r.cpus, MAX_NR_CPUS);
	c->window_cpus = max(c->window_cpus, cpus);

	c->sums.on_mutex += passed * r.nr_on_mutex;
	c->sums.ready += passed * r.nr_ready;
	if (r.nr_ready) {
		c->sums.active += passed;
		c->sums.queued += passed * (r.nr_ready - cpus) / r.nr_ready;
	} else if (r.best) {
		c->sums.waits[r.kind] += passed;
		r.best->charged += passed;
	} else if (r.nr_threads || c->target.workload) {
		/* It woke up between two looks, or is on its way out. */
		c->sums.active += passed;
		c->sums.ready += passed;
	}
	forget_ended(c);
	if (now - c->window_start >= WINDOW)
		end_window(c);
}

/* Where schedstat and the ticks have all that happened, they are better than counts of states. */
static void correct(struct sums *s, double ticked, double elapsed)
{
	if (s->nr_ended > FEW_THREADS || !s->run) {
		s->run = fmax(s->run, ticked);
		s->running = s->ready ? s->active * fmin(s->run / s->ready, 1) : 0;
	} else if (s->ready < 1.1 * s->active + 1) {
		double threads = s->active ? s->ready / s->active : 1;

		s->active = fmin((s->run + s->delay) / threads, elapsed);
		s->running = s->active * s->run / (s->run + s->delay);
	}
}

void census__cut(struct census *c, bool service, struct wall_times *times)
{
	double user = c->user - c->cut_user, ticks = user + c->system - c->cut_system;
	double blocked = 0, elapsed, *ns = times->ns;
	struct sums *s = &c->sums;

	end_window(c);
	for (int kind = 0; kind < WAIT__MAX; kind++)
		blocked += s->waits[kind];
	elapsed = s->active + blocked;
	correct(s, ticks * NSEC_PER_SEC / sysconf(_SC_CLK_TCK), elapsed);

	*times = (struct wall_times){};
	for (int kind = 0; blocked && kind < WAIT__MAX; kind++)
		s->waits[kind] *= (elapsed - s->active) / blocked;
	wall_times__add_waits(times, s->waits, service, s->nr_reads);
	ns[WALL__BLOCKED] = elapsed - s->active;
	ns[WALL__RUNNING] = s->running;
	ns[WALL__RUNNABLE] = fmax(s->active - s->running, 0);
	ns[WALL__USER] = ticks ? s->running * user / ticks : s->running / 2;
	if (ticks < MIN_TICKS && s->running > WALL__SMALL_SHARE * elapsed)
		ns[WALL__USER] = NAN;
	ns[WALL__KERNEL] = s->running - ns[WALL__USER];
	ns[WALL__THROTTLED] = fmin(s->throttled, ns[WALL__RUNNABLE]);
	ns[WALL__QUEUED] = fmin(s->queued, ns[WALL__RUNNABLE] - ns[WALL__THROTTLED]);
	ns[WALL__ON_CPU] = s->run;
	ns[WALL__ON_MUTEX] = s->on_mutex;
	ns[WALL__POLLED] = elapsed;

	c->sums = (struct sums){};
	c->window = c->sums;
	c->cut_user = c->user;
	c->cut_system = c->system;
}

struct census *census__new(const struct wall_target *target)
{
	struct census *c = must_alloc(1, sizeof(*c));
	struct wall_times ignored;

	c->target = *target;
	hashmap__init(&c->threads, hash_tid, equal_tids, NULL);
	if (target->workload)
		*array__add(c->roots, c->nr_roots) = target->workload;
	for (int i = 0; !target->workload && i < perf_thread_map__nr(target->threads); i++) {
		int tid = perf_thread_map__pid(target->threads, i);

		if (target->only_threads || proc__process_of(tid) == tid)
			*array__add(c->roots, c->nr_roots) = tid;
	}
	if (c->nr_roots)
		census__count(c);
	if (!hashmap__size(&c->threads)) {
		census__delete(c);
		return NULL;
	}
	census__cut(c, false, &ignored);
	return c;
}

void census__delete(struct census *c)
{
	if (!c)
		return;
	c->round++;
	forget_ended(c);
	hashmap__clear(&c->threads);
	quota__exit(&c->quota);
	free(c->roots);
	free(c);
}
