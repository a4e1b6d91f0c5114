// SPDX-License-Identifier: GPL-2.0
#include "analysis/record/recorder.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/eventfd.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/record/internal.h"
#include "analysis/symbols/stacks.h"
#include "analysis/symbols/unwinder.h"
#include "debug.h"
#include "dwarf-regs.h"
#include "evlist.h"
#include "evsel.h"
#include "trace/beauty/syscalltbl.h"

/* Steps come four times as often as threads block, within these bounds. */
#define MIN_PAUSE	NSEC_PER_MSEC
#define MAX_PAUSE	(20 * NSEC_PER_MSEC)
#define STACKS_PAUSE	(5 * NSEC_PER_MSEC)
#define SCAN_PAUSE	(3 * NSEC_PER_MSEC)
#define RATE_MEMORY	(50.0 * NSEC_PER_MSEC)
/* A wait between two steps may be the only one, so the run so far is this many pauses long. */
#define MIN_STEPS	25
/* Past this many blocks in RATE_MEMORY, waits are too short to be caught and the CPUs are busy. */
#define MANY_BLOCKS	1000
#define BUSY_PAUSE	(4 * NSEC_PER_MSEC)
/* A step stops asking /proc after this long, and a pause is several times what that took. */
#define MAX_ASKING	(500 * NSEC_PER_USEC)
#define PAUSE_RATIO	4
#define SCAN_RATIO	20
#define QUOTA_PAUSE	(20 * NSEC_PER_MSEC)
/* The shortest slice there is. It gets perf a CPU soon after its timer, but no more of that CPU. */
#define SHORT_SLICE	(100 * NSEC_PER_USEC)
/* /proc/stat counts in ticks, and a few of them are no measure. */
#define MIN_STOLEN_TICKS 3
/* With its spans and its path, an event takes some 150 bytes. The tree alone needs fewer. */
#define MAX_EVENTS	1000000
#define MAX_TREE_EVENTS	250000
/* An event takes about five bytes in a recording, which is to have 1 MB for a second of CPU. */
#define NS_PER_EVENT	(NSEC_PER_SEC / 120000)
#define MIN_EVENTS	100000
#define SMALL_BUFFER	(512 << 10)
/* With fewer switches a second, even 20 microseconds for each are not a tenth of the time. */
#define MANY_SWITCHES	5000

/* Kernels before 6.12 ignore it. */
static void shorten_slice(void)
{
	/* struct sched_attr, which the C library may or may not have. */
	struct {
		u32 size, policy;
		u64 flags;
		s32 nice;
		u32 priority;
		u64 runtime, deadline, period;
	} attr;

	/* The headers in tools/ have the numbers of only a few calls. */
	if (syscall(syscalltbl__id(EM_HOST, "sched_getattr"), 0, &attr, sizeof(attr), 0) ||
	    attr.policy != SCHED_OTHER)
		return;
	attr.runtime = SHORT_SLICE;
	syscall(syscalltbl__id(EM_HOST, "sched_setattr"), 0, &attr, 0);
}

static double choose_pause(const struct recorder *r, u64 asking)
{
	double pause = RATE_MEMORY / fmax(4 * r->blocks, 1);

	pause = fmin(pause, r->unwinder ? STACKS_PAUSE : MAX_PAUSE);
	pause = fmin(pause, (r->stepped_at - r->trace->start) / MIN_STEPS);
	if (r->blocks > MANY_BLOCKS)
		pause = BUSY_PAUSE;
	pause = fmax(pause, PAUSE_RATIO * fmin(asking, MAX_ASKING));
	return fmax(pause, MIN_PAUSE);
}

static void catch_up(struct recorder *r)
{
	u64 now = r->scanning ? scan__step(r) : records__drain(r);

	r->blocks *= exp(-(double)(now - r->stepped_at) / RATE_MEMORY);
	r->stepped_at = now;
	if (r->trace->nr_events < r->max_events)
		return;
	trace__thin(r->trace, r->max_events / 2);
	/* Long waits are all kept, and must not be gone over again at each step. */
	if (r->trace->nr_events > r->max_events * 3L / 4)
		r->max_events = min_t(long, 2L * r->max_events, INT_MAX / 2);
}

/* Returns the nanoseconds until the next. They are random, or it would keep time with timers. */
static u64 step(struct recorder *r)
{
	double pause, jitter = 0.5 + erand48(r->seed);
	u64 start = r->scanning ? clock__read(CLOCK_THREAD_CPUTIME_ID) : 0, wanted = 0;

	catch_up(r);
	if (r->setup.cpus)
		return STACKS_PAUSE;
	if (r->stepped_at - r->quota_at >= QUOTA_PAUSE)
		questions__ask_quota(r);
	if (r->scanning) {
		u64 took = start ? clock__read(CLOCK_THREAD_CPUTIME_ID) - start : 0;

		return jitter * fmax(SCAN_PAUSE, SCAN_RATIO * took);
	}

	start = proc__now();
	questions__ask(r, MAX_ASKING);
	pause = jitter * choose_pause(r, proc__now() - start);
	if (r->probes)
		wanted = probes__step(r->probes, proc__now());
	return wanted ? fmin(wanted, pause) : pause;
}

/* With stacks, each sample would wake the recorder. Its timer is enough for a large buffer. */
static bool listens_to_buffers(const struct recorder *r)
{
	return !r->unwinder || unwinder__is_urgent(r->unwinder) ||
	       (r->rings && rings__size(r->rings) < SMALL_BUFFER);
}

static void *record(void *data)
{
	struct recorder *r = data;
	struct pollfd *fds = NULL;
	u64 pause = MIN_PAUSE;
	bool listens = true;
	int nr = 0;

	shorten_slice();
	*array__add(fds, nr) = (struct pollfd){ r->stop, POLLIN, 0 };
	if (r->rings)
		rings__add_fds(r->rings, &fds, &nr);

	for (;;) {
		struct timespec timeout = { pause / NSEC_PER_SEC, pause % NSEC_PER_SEC };

		ppoll(fds, listens ? nr : 1, &timeout, NULL);
		if (fds->revents)
			break;
		for (int i = 1; i < nr; i++) {
			if (fds[i].revents & POLLHUP)
				fds[i].fd = -1;
		}
		pthread_mutex_lock(&r->lock);
		pause = step(r);
		listens = listens_to_buffers(r);
		pthread_mutex_unlock(&r->lock);
	}
	free(fds);
	return NULL;
}

/* Records from before now still come, and correct a state that changed while it was read. */
static void find_states(struct recorder *r)
{
	struct live_thread *t;

	list_for_each_entry(t, &r->alive, node) {
		struct proc_stat stat;

		if (r->trace->root < 0 && !(proc__stat(t->pid, t->tid, &stat) && stat.state == 'R'))
			t->state = LIVE__BLOCKED;
		live_thread__enter(r, t, TRACE__FOUND, r->trace->start, /*cpu=*/-1);
	}
}

static void free_recorder(struct recorder *r)
{
	rings__delete(r->rings);
	if (r->unwinder) {
		probes__delete(r->probes);
		unwinder__delete(r->unwinder);
	}
	marker_files__read(&r->markers, /*trace=*/NULL);
	followed__exit(r);
	quota__exit(&r->quota);
	if (r->stop >= 0)
		close(r->stop);
	free(r->answers);
	free(r);
}

/* Returns 0 or -errno. The signals are for the main thread. */
static int begin(struct recorder *r)
{
	sigset_t all, old;
	int err;

	r->newest = proc__newest();
	if (!r->setup.cpus)
		followed__add_target(r);
	if (!r->setup.cpus && !r->trace->nr_threads)
		return -ESRCH;

	err = events__open(r);
	if (err && r->setup.cpus)
		return err;
	if (err) {
		pr_debug("Cannot follow the switches: %s\n", strerror(-err));
		rings__delete(r->rings);
		r->rings = NULL;
		r->scanning = true;
		r->trace->period = SCAN_PAUSE;
	}

	r->trace->start = proc__now();
	r->stepped_at = r->trace->start;
	r->enabled_at = r->trace->start;
	memcpy(r->seed, &r->trace->start, sizeof(r->seed));
	if (!r->setup.workload || r->scanning)
		find_states(r);
	if (r->trace->nr_threads)
		quota__follow(&r->quota, r->trace->threads->pid, 0);
	proc__steal(&r->busy_ticks, &r->stolen_ticks);

	r->stop = eventfd(0, EFD_CLOEXEC);
	if (r->stop < 0)
		return -errno;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = -pthread_create(&r->thread, NULL, record, r);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return err;
}

struct recorder *recorder__start(const struct recorder_setup *setup)
{
	struct recorder *r = must_alloc(1, sizeof(*r));
	int err;

	r->setup = *setup;
	r->stop = -1;
	r->trace = trace__new(stacks__new(LINES__PROGRAM));
	r->trace->whole_cpus = setup->cpus;
	r->max_events = setup->stacks ? MAX_EVENTS : MAX_TREE_EVENTS;
	pthread_mutex_init(&r->lock, NULL);
	followed__init(r);
	if (setup->stacks) {
		r->unwinder = unwinder__new(r->trace->stacks);
		r->probes = probes__new(r->trace, r->unwinder, setup->probing);
	}

	err = begin(r);
	if (err) {
		struct trace *trace = r->trace;

		free_recorder(r);
		trace__delete(trace);
		errno = -err;
		return NULL;
	}
	return r;
}

int recorder__sample(struct recorder *r, struct evsel *evsel)
{
	struct evsel *copy = evsel__clone(evsel);
	int err = -EACCES;

	if (!r->trace->counters)
		r->trace->counters = evlist__new();
	if (!copy || !r->trace->counters)
		out_of_memory();

	pthread_mutex_lock(&r->lock);
	evsel__set_leader(copy, copy);
	evlist__add(r->trace->counters, copy);
	catch_up(r);
	if (!r->scanning)
		err = events__open_counter(r, copy);
	if (err) {
		evlist__remove(r->trace->counters, copy);
		evsel__put(copy);
	}
	pthread_mutex_unlock(&r->lock);
	return err;
}

int recorder__threads(struct recorder *r, int **tids)
{
	int nr;

	pthread_mutex_lock(&r->lock);
	catch_up(r);
	nr = followed__list(r, tids);
	pthread_mutex_unlock(&r->lock);
	return nr;
}

static void look(struct recorder *r)
{
	catch_up(r);
	if (r->setup.cpus)
		return;
	questions__ask_quota(r);
	if (!r->scanning)
		questions__ask(r, 10 * MAX_ASKING);
	catch_up(r);
}

void recorder__look(struct recorder *r)
{
	pthread_mutex_lock(&r->lock);
	look(r);
	pthread_mutex_unlock(&r->lock);
}

static void end_enabled(struct recorder *r, u64 now)
{
	*array__add(r->trace->marks, r->trace->nr_marks) = (struct trace_mark){
		.start = r->enabled_at ?: now, .end = now, .thread = -1,
		.name = stacks__string(r->trace->stacks, TRACE__ENABLED),
	};
}

void recorder__enable(struct recorder *r, bool enabled)
{
	u64 now = proc__now();

	pthread_mutex_lock(&r->lock);
	if (enabled && !r->enabled_at) {
		r->enabled_at = now;
	} else if (!enabled && r->enabled_at) {
		/* With -D they are off before anything has happened. */
		if (r->stepped_at > r->trace->start || r->pauses)
			end_enabled(r, now);
		r->enabled_at = 0;
		r->pauses = true;
	}
	pthread_mutex_unlock(&r->lock);
}

/* Only the whole machine's is known, so the program is taken to have had its part of that. */
static double stolen_part(struct recorder *r)
{
	u64 busy = r->busy_ticks, stolen = r->stolen_ticks;

	if (!proc__steal(&r->busy_ticks, &r->stolen_ticks) ||
	    r->stolen_ticks < stolen + MIN_STOLEN_TICKS || r->busy_ticks < busy)
		return 0;
	stolen = r->stolen_ticks - stolen;
	return (double)stolen / (stolen + r->busy_ticks - busy);
}

static void cut(struct recorder *r, u64 now)
{
	static u64 switch_cost;
	struct trace *trace = r->trace;

	look(r);
	trace->end = now;
	if (trace->root >= 0 && trace->nr_events && trace->events->type == TRACE__FOUND)
		trace->start = trace->events->time;
	if (r->pauses)
		end_enabled(r, now);
	trace->stolen = stolen_part(r);

	if (!switch_cost && r->nr_switches > (now - trace->start) / (NSEC_PER_SEC / MANY_SWITCHES) +
					     MANY_SWITCHES / 10)
		switch_cost = events__switch_cost() ?: 1;
	trace->overhead = r->nr_switches * switch_cost;
	r->nr_switches = 0;
}

struct trace *recorder__hold(struct recorder *r)
{
	pthread_mutex_lock(&r->lock);
	cut(r, proc__now());
	if (r->unwinder) {
		unwinder__finish(r->unwinder);
		probes__finish(r->probes);
	}
	return r->trace;
}

void recorder__resume(struct recorder *r)
{
	int *moved = must_alloc(r->trace->nr_threads, sizeof(*moved));
	struct hashmap_entry *entry;
	size_t bucket;

	if (r->enabled_at)
		r->enabled_at = r->trace->end;
	trace__restart(r->trace, r->trace->end, moved);
	/* Intervals may go on for months, and each new pipe or lock is an object. */
	if (!r->unwinder) {
		trace__drop_objects(r->trace);
		memset(r->files, 0, sizeof(r->files));
	}
	hashmap__for_each_entry(&r->threads, entry, bucket) {
		struct live_thread *t = entry->pvalue;

		if (t->index >= 0)
			t->index = moved[t->index];
	}
	free(moved);
	pthread_mutex_unlock(&r->lock);
}

void recorder__end(struct recorder *r)
{
	u64 now = proc__now();

	eventfd_write(r->stop, 1);
	pthread_join(r->thread, NULL);
	cut(r, now);
	r->ended = true;
}

struct trace *recorder__stop(struct recorder *r, bool exited)
{
	struct trace *trace = r->trace;

	if (!r->ended)
		recorder__end(r);
	trace->exited = exited;
	/* A service goes on, and has no more use for the events. */
	rings__delete(r->rings);
	r->rings = NULL;

	if (r->unwinder) {
		u64 limit = max_t(u64, r->cpu_ns / NS_PER_EVENT, MIN_EVENTS);

		if ((u64)trace->nr_events > limit)
			trace__thin(trace, limit);
		unwinder__finish(r->unwinder);
		probes__finish(r->probes);
		marker_files__read(&r->markers, trace);
	}
	free_recorder(r);
	return trace;
}
