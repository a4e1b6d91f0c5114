// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <malloc.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>
#include <sys/eventfd.h>

#include "analysis/record/internal.h"
#include "debug.h"
#include "dwarf-regs.h"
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
/* A program that changes its cgroup mostly does so as it starts, so this grows with the run. */
#define MIN_QUOTA_PAUSE	(10.0 * NSEC_PER_MSEC)
#define MAX_QUOTA_PAUSE	(250.0 * NSEC_PER_MSEC)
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

/* Returns the nanoseconds until the next. @jitter is random, or it would keep time with timers. */
static u64 step(struct recorder *r, double jitter)
{
	u64 start = r->scanning ? clock__read(CLOCK_THREAD_CPUTIME_ID) : 0, wanted = 0;
	double pause;

	catch_up(r);
	if (r->setup.cpus)
		return STACKS_PAUSE;
	pause = clamp((r->stepped_at - r->trace->start) / 4.0, MIN_QUOTA_PAUSE, MAX_QUOTA_PAUSE);
	if (r->stepped_at - r->throttled_at >= pause)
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

static void *record(void *data)
{
	struct recorder *r = data;
	struct pollfd *fds = must_alloc(1 + r->nr_rings, sizeof(*fds));
	unsigned short seed[3] = { getpid() };
	u64 pause = MIN_PAUSE;
	bool listens = true;

	shorten_slice();
	for (int i = 0; i <= r->nr_rings; i++)
		fds[i] = (struct pollfd){ i ? r->rings[i - 1].map.fd : r->stop, POLLIN, 0 };
	for (;;) {
		struct timespec timeout = { pause / NSEC_PER_SEC, pause % NSEC_PER_SEC };

		ppoll(fds, listens ? 1 + r->nr_rings : 1, &timeout, NULL);
		if (fds->revents)
			break;
		for (int i = 1; i <= r->nr_rings; i++) {
			if (fds[i].revents & POLLHUP)
				fds[i].fd = -1;
		}
		pthread_mutex_lock(&r->lock);
		pause = step(r, 0.5 + erand48(seed));
		/* With stacks, each sample would wake it. A timer does for a large buffer. */
		listens = !r->unwinder || unwinder__is_urgent(r->unwinder) ||
			  r->ring_size < SMALL_BUFFER;
		pthread_mutex_unlock(&r->lock);
	}
	free(fds);
	return NULL;
}

/*
 * Since the last call. Only the whole machine's is known, so the program is taken to have had its
 * part of that.
 */
static double stolen_part(struct recorder *r)
{
	enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL };
	u64 ticks[STEAL + 1], busy = r->busy_ticks, stolen = r->stolen_ticks;
	char text[256], *at = text + strlen("cpu");

	if (proc__read(0, 0, "stat", text, sizeof(text)) < strlen("cpu"))
		return 0;
	for (int i = 0; i <= STEAL; i++)
		ticks[i] = strtoull(at, &at, 10);
	r->busy_ticks = ticks[USER] + ticks[NICE] + ticks[SYSTEM] + ticks[IRQ] + ticks[SOFTIRQ];
	r->stolen_ticks = ticks[STEAL];
	if (r->stolen_ticks < stolen + MIN_STOLEN_TICKS || r->busy_ticks < busy)
		return 0;
	stolen = r->stolen_ticks - stolen;
	return (double)stolen / (stolen + r->busy_ticks - busy);
}

/* Returns 0 or -errno. */
static int begin(struct recorder *r)
{
	struct live_thread *t;
	sigset_t all, old;
	int err;

	if (!r->setup.cpus)
		followed__add_target(r);
	if (!r->setup.cpus && !r->trace->nr_threads)
		return -ESRCH;
	err = events__open(r);
	if (err && r->setup.cpus)
		return err;
	if (err) {
		pr_debug("Cannot follow the switches: %s\n", strerror(-err));
		events__close(r);
		r->scanning = true;
		r->trace->period = SCAN_PAUSE;
	}

	r->trace->start = proc__now();
	r->stepped_at = r->trace->start;
	r->enabled_at = r->trace->start;
	/* Earlier records still come, and correct a state that changed while it was read. */
	list_for_each_entry(t, &r->alive, node) {
		struct proc_stat stat;

		if (!r->setup.workload && !(proc__stat(t->pid, t->tid, &stat) && stat.state == 'R'))
			t->state = LIVE__BLOCKED;
		if (!r->setup.workload || r->scanning)
			live_thread__enter(r, t, TRACE__FOUND, r->trace->start, /*cpu=*/-1);
		r->preempted = r->preempted ?: t->tid;
	}
	questions__ask_quota(r);
	stolen_part(r);

	r->stop = eventfd(0, EFD_CLOEXEC);
	if (r->stop < 0)
		return -errno;
	/* The signals are for the main thread. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = -pthread_create(&r->thread, NULL, record, r);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (err)
		close(r->stop);
	return err;
}

/* Free all but the trace, once that has its names and its marks. */
static struct trace *finish(struct recorder *r)
{
	struct trace *trace = r->trace;
	struct live_thread *t, *next;

	/* A service goes on, and has no more use for the events. */
	events__close(r);
	if (r->unwinder) {
		trace__thin(trace, fmin(fmax(r->cpu_ns / NS_PER_EVENT, MIN_EVENTS), INT_MAX));
		probes__finish(r->probes);
		markers__read(r);
		probes__delete(r->probes);
		unwinder__delete(r->unwinder);
	}
	list_for_each_entry_safe(t, next, &r->alive, node)
		free(t);
	free(r->rings);
	free(r->pending);
	free(r->opened);
	free(r->answers);
	free(r->cgroup);
	free(r->markers);
	free(r);
	return trace;
}

struct recorder *recorder__start(const struct recorder_setup *setup)
{
	struct recorder *r = must_alloc(1, sizeof(*r));
	int err;

#ifdef M_MMAP_THRESHOLD
	/* Or glibc raises it as large arrays are freed, and the next ones grow by leaving holes. */
	mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
	r->setup = *setup;
	r->trace = trace__new(stacks__new(LINES__PROGRAM));
	r->trace->whole_cpus = setup->cpus;
	r->max_events = setup->stacks ? MAX_EVENTS : MAX_TREE_EVENTS;
	pthread_mutex_init(&r->lock, NULL);
	INIT_LIST_HEAD(&r->alive);
	for (int list = 0; list < ASK__MAX; list++)
		INIT_LIST_HEAD(&r->questions[list]);
	if (setup->stacks) {
		r->unwinder = unwinder__new(r->trace->stacks);
		r->probes = probes__new(r->trace, r->unwinder, setup->probing);
	}

	err = begin(r);
	if (!err)
		return r;
	trace__delete(finish(r));
	errno = -err;
	return NULL;
}

int recorder__sample(struct recorder *r, struct evlist *counters)
{
	int err;

	pthread_mutex_lock(&r->lock);
	catch_up(r);
	err = r->scanning ? -EACCES : events__open_counters(r, counters);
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
	if (r->setup.cpus || r->scanning)
		return;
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
		end_enabled(r, now);
		r->enabled_at = 0;
		r->pauses = true;
	}
	pthread_mutex_unlock(&r->lock);
}

static void cut(struct recorder *r, u64 now)
{
	static u64 switch_cost;
	struct trace *trace = r->trace;

	look(r);
	questions__ask_quota(r);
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
	if (r->unwinder)
		probes__finish(r->probes);
	return r->trace;
}

void recorder__resume(struct recorder *r)
{
	if (r->enabled_at)
		r->enabled_at = r->trace->end;
	followed__restart(r);
	pthread_mutex_unlock(&r->lock);
}

void recorder__end(struct recorder *r)
{
	u64 now = proc__now();

	eventfd_write(r->stop, 1);
	pthread_join(r->thread, NULL);
	close(r->stop);
	r->stop = -1;
	cut(r, now);
}

struct trace *recorder__stop(struct recorder *r, bool exited)
{
	if (r->stop >= 0)
		recorder__end(r);
	r->trace->exited = exited;
	return finish(r);
}
