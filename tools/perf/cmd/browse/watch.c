// SPDX-License-Identifier: GPL-2.0
/*
 * 'perf top --wall-clock' on a process. A thread of its own divides the elapsed time. It adds the
 * waits to the list, and finds what each thread's samples of the clock are worth.
 */
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <perf/threadmap.h>

#include "addr_location.h"
#include "analysis/wall/engine.h"
#include "analysis/record/proc.h"
#include "analysis/wall/watch.h"
#include "cmd/browse/state.h"
#include "cmd/browse/top.h"
#include "evlist.h"
#include "hashmap.h"
#include "hist.h"
#include "machine.h"
#include "thread.h"
#include "util/session.h"
#include "util/top.h"

/* A wait reaches the list no later than this, even if it goes on. */
#define CUT_PAUSE	(250 * NSEC_PER_MSEC)

/**
 * struct thread_time - What a thread did lately: at each cut, the past counts for half.
 * @on_cpu: For how long it ran.
 * @running: Its part of the elapsed time in that.
 * @runnable: And in waiting for a CPU, after it was preempted.
 */
struct thread_time {
	double on_cpu, running, runnable;
};

static size_t tid_hash(long key, void *ctx __maybe_unused)
{
	return key;
}

static bool tid_equal(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

/* browse.lock guards @done and @times. */
static struct {
	pthread_t thread;
	bool started, done;
	struct hashmap times;
} watcher = { .times = { .hash_fn = tid_hash, .equal_fn = tid_equal } };

/* At the address @ip of a thread, or with 0 at none. */
static void add_time(int pid, int tid, u64 ip, enum wall_time state, double ns)
{
	struct machine *machine = &browse.rec.session->machines.host;
	struct thread *thread = machine__findnew_thread(machine, pid, tid);
	struct hit hit = { .state = state, .weight = ns, .origin.cpu = -1 };
	struct hists *hists = evsel__hists(browse.list);
	struct spot spot = { .caller = -1 };
	struct addr_location al;

	if (!thread)
		return;
	addr_location__init(&al);
	if (ip) {
		spot.sym = thread__find_symbol(thread, PERF_RECORD_MISC_USER, ip, &al);
		spot.map = al.map;
		spot.addr = al.addr;
	}
	mutex_lock(&hists->lock);
	browse__add_time(thread, &spot, 0, &hit);
	mutex_unlock(&hists->lock);
	addr_location__exit(&al);
	thread__put(thread);
}

static void polled(void *data __maybe_unused, struct wall_event *poll, const struct wall_call *call)
{
	/* After a system call, the address is that of the next instruction. */
	poll->cookie = call->nr < 0 ? call->ip : call->ip - 1;
}

static void charge(void *data __maybe_unused, const struct wall_stretch *stretch)
{
	bool preempted = stretch->state == WALL__RUNNABLE && !stretch->cookie;
	struct thread_time *time;
	long tid = stretch->tid;

	if (stretch->state != WALL__RUNNING && !preempted) {
		add_time(stretch->pid, stretch->tid, stretch->cookie, stretch->state, stretch->ns);
		return;
	}
	mutex_lock(&browse.lock);
	if (!hashmap__find(&watcher.times, tid, &time)) {
		time = zalloc(sizeof(*time));
		if (time && hashmap__add(&watcher.times, tid, time))
			zfree(&time);
	}
	if (time && stretch->state == WALL__RUNNING) {
		time->on_cpu += stretch->end - stretch->start;
		time->running += stretch->ns;
	} else if (time) {
		time->runnable += stretch->ns;
	}
	mutex_unlock(&browse.lock);
}

/* Keep @part of the past, and forget the threads of which less than a nanosecond is left. */
static void decay_times(double part)
{
	struct hashmap_entry *entry, *next;
	size_t bucket;

	hashmap__for_each_entry_safe(&watcher.times, entry, next, bucket) {
		struct thread_time *time = entry->pvalue;

		*time = (struct thread_time){
			time->on_cpu * part, time->running * part, time->runnable * part,
		};
		if (time->on_cpu + time->runnable < 1) {
			hashmap__delete(&watcher.times, entry->key, NULL, NULL);
			free(time);
		}
	}
}

/* Returns false once it is time to stop. */
static bool cut(struct wall_watch *watch, int tid)
{
	struct profile *p = &browse.rec.profile;
	struct wall_times times;
	bool done;

	wall_watch__cut(watch, /*follow=*/false, &times);
	if (p->user_only && times.ns[WALL__KERNEL] > 0)
		add_time(/*pid=*/-1, tid, /*ip=*/0, WALL__KERNEL, times.ns[WALL__KERNEL]);
	mutex_lock(&browse.lock);
	decay_times(0.5);
	for (int time = 0; time < WALL__MAX; time++)
		p->totals.ns[time] = p->totals.ns[time] * 0.9 + fmax(times.ns[time], 0);
	done = watcher.done;
	mutex_unlock(&browse.lock);
	return !done;
}

static int watch_target(const struct perf_top *top)
{
	struct wall_target target = {
		.threads = evlist__core(top->evlist)->threads,
		.only_threads = !top->record_opts.target.pid,
		.inherit = !top->record_opts.no_inherit,
		/* If the list's own clock sees the kernel, that splits the running time. */
		.no_clock = !browse.rec.profile.user_only,
		.polled = polled,
		.charge = charge,
	};
	struct wall_watch *watch = wall_watch__start(&target);

	if (!watch)
		return -errno;
	do {
		struct pollfd due = { .fd = wall_watch__fd(watch), .events = POLLIN };

		for (u64 start = proc__now(); proc__now() - start < CUT_PAUSE;) {
			if (poll(&due, 1, CUT_PAUSE / NSEC_PER_MSEC) > 0)
				wall_watch__step(watch);
		}
	} while (cut(watch, perf_thread_map__pid(target.threads, 0)));
	wall_watch__stop(watch);
	return 0;
}

static void *watcher_thread(void *top)
{
	watch_target(top);
	return NULL;
}

int browse_top__start_watching(struct perf_top *top)
{
	int err = pthread_create(&watcher.thread, NULL, watcher_thread, top);

	watcher.started = !err;
	return -err;
}

void browse_top__stop_watching(void)
{
	if (!watcher.started)
		return;
	mutex_lock(&browse.lock);
	watcher.done = true;
	mutex_unlock(&browse.lock);
	pthread_join(watcher.thread, NULL);
	decay_times(0);
	hashmap__clear(&watcher.times);
}

void browse_top__weigh(int tid, double period, double *running, double *runnable)
{
	struct thread_time *time;

	*running = period;
	*runnable = 0;
	mutex_lock(&browse.lock);
	if (hashmap__find(&watcher.times, (long)tid, &time) && time->on_cpu) {
		*running = period * time->running / time->on_cpu;
		*runnable = period * time->runnable / time->on_cpu;
	}
	mutex_unlock(&browse.lock);
}
