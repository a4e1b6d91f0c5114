// SPDX-License-Identifier: GPL-2.0
#include "analysis/wall/watch.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/timerfd.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <perf/threadmap.h>

#include "analysis/base/alloc.h"
#include "analysis/wall/census.h"
#include "analysis/wall/quota.h"
#include "analysis/wall/switches.h"
#include "debug.h"
#include "dwarf-regs.h"
#include "trace/beauty/syscalltbl.h"

/*
 * A sample costs a guest some 15 microseconds. 900 of them, in two seconds, put user time within
 * 3.5 points at worst, at two standard errors. The period is in step with no round number.
 */
#define CLOCK_PERIOD	2237113

/* Steps come four times as often as threads block, within these bounds. */
#define MIN_PAUSE	NSEC_PER_MSEC
#define MAX_PAUSE	(20 * NSEC_PER_MSEC)
#define RATE_MEMORY	(50.0 * NSEC_PER_MSEC)
/* A wait between two steps may be the only one, so the run so far is this many pauses long. */
#define MIN_STEPS	25
/* Past this many blocks in RATE_MEMORY, waits are too short to be caught and the CPUs are busy. */
#define MANY_BLOCKS	1000
#define BUSY_PAUSE	(4 * NSEC_PER_MSEC)
/* A step stops asking /proc after this long, and a pause is several times what that took. */
#define MAX_ASKING	(500 * NSEC_PER_USEC)
#define PAUSE_RATIO	4
/* If perf lost its CPU during a read, nobody knows what time the answer is of. */
#define MAX_READ	(250 * NSEC_PER_USEC)
#define MAX_TRIES	3
#define QUOTA_PAUSE	(20 * NSEC_PER_MSEC)
#define MAX_CGROUP_PAUSE (250 * NSEC_PER_MSEC)
/* The shortest slice there is. It gets perf a CPU soon after its timer, but no more of that CPU. */
#define SHORT_SLICE	(100 * NSEC_PER_USEC)
/* /proc/stat counts in ticks, and a few of them are no measure. */
#define MIN_STOLEN_TICKS 3

struct wall_watch {
	struct wall_target target;
	int timer;
	unsigned short seed[3];
	u64 busy_ticks, stolen_ticks;
	bool has_short_slice;
	struct census *census;
	struct wall_times before_census;

	struct switches *switches;
	struct wall_engine *engine;
	struct program program;
	struct wall_event *answers;	/* from /proc, to be merged with the next records */
	int nr_answers;
	u64 started_at, stepped_at;
	double blocks;			/* in about the last RATE_MEMORY */
	bool root_runs;
	struct quota quota;
	struct wall_event preempted;	/* the last, if there was one since @cgroup_at */
	u64 quota_at, cgroup_at;
};

/* Set the calling thread's slice; 0 is the default. Kernels before 6.12 ignore it. */
static bool set_slice(u64 ns)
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
		return false;
	attr.runtime = ns;
	return !syscall(syscalltbl__id(EM_HOST, "sched_setattr"), 0, &attr, 0);
}

/* The pause is random, or steps would keep time with the program's own timers. */
static void set_timer(struct wall_watch *w, double mean)
{
	u64 ns = mean * (0.5 + erand48(w->seed));
	struct itimerspec when = { .it_value = { ns / NSEC_PER_SEC, ns % NSEC_PER_SEC } };

	timerfd_settime(w->timer, 0, &when, NULL);
}

static void take_record(struct wall_watch *w, const struct wall_event *event)
{
	bool leader = event->pid == event->tid;

	/* The fork is all that would be seen of it. */
	if (event->type == WALL_EVENT__FORK && !w->target.inherit)
		return;
	if (event->type == WALL_EVENT__BLOCKED)
		w->blocks++;
	else if (event->type == WALL_EVENT__PREEMPTED)
		w->preempted = *event;
	else if (event->type == WALL_EVENT__FORK && leader)
		program__add(&w->program, event->pid);
	else if (event->type == WALL_EVENT__EXIT && leader)
		program__remove(&w->program, event->pid);
	if (event->tid == w->target.workload)
		w->root_runs = event->type != WALL_EVENT__EXIT;
	wall_engine__add(w->engine, event);
}

/* Returns the time up to which the engine now has all events. */
static u64 drain(struct wall_watch *w)
{
	u64 now = proc__now();
	struct wall_event event;

	switches__refresh(w->switches);
	for (int i = 0; i < w->nr_answers; i++) {
		while (switches__next(w->switches, w->answers[i].time, &event))
			take_record(w, &event);
		wall_engine__add(w->engine, &w->answers[i]);
	}
	w->nr_answers = 0;
	while (switches__next(w->switches, now, &event))
		take_record(w, &event);
	return now;
}

static void ask(struct wall_watch *w, const struct wall_question *q, enum wall_event_type type)
{
	struct proc_schedstat stat;
	struct wall_event answer;
	struct wall_call call;

	for (int tries = 1;; tries++) {
		u64 start = proc__now();

		answer = (struct wall_event){ .type = type, .pid = q->pid, .tid = q->tid };
		if (type == WALL_EVENT__POLL) {
			if (!program__poll(&w->program, &answer, &call))
				return;
		} else {
			if (!proc__schedstat(q->pid, q->tid, &stat))
				return;
			answer.value = stat.delay;
		}
		answer.time = proc__now();
		if (answer.time - start <= MAX_READ || tries == MAX_TRIES)
			break;
	}
	if (type == WALL_EVENT__POLL && call.sp && w->target.polled)
		w->target.polled(w->target.data, &answer, &call);
	*array__add(w->answers, w->nr_answers) = answer;
}

static void ask_about_quota(struct wall_watch *w)
{
	struct wall_event event = { .type = WALL_EVENT__THROTTLE };
	u64 pause;

	event.value = quota__throttled(&w->quota);
	event.time = proc__now();
	if (event.value)
		*array__add(w->answers, w->nr_answers) = event;
	w->quota_at = event.time;
	/* A program that changes its cgroup mostly does so as it starts. */
	pause = min_t(u64, (event.time - w->started_at) / 4, MAX_CGROUP_PAUSE);
	if (!w->preempted.tid || event.time - w->cgroup_at < pause)
		return;
	quota__follow(&w->quota, w->preempted.pid, w->preempted.tid);
	w->preempted.tid = 0;
	w->cgroup_at = event.time;
}

static void ask_all(struct wall_watch *w, u64 budget)
{
	u64 start = proc__now();
	struct wall_question question;

	while (proc__now() - start < budget && wall_engine__next_question(w->engine, &question)) {
		if (question.poll)
			ask(w, &question, WALL_EVENT__POLL);
		if (question.delay)
			ask(w, &question, WALL_EVENT__DELAY);
	}
}

/* The kernel takes the events off a set-user-ID program when it starts. */
static bool has_lost_workload(const struct wall_watch *w)
{
	struct proc_stat stat;

	return w->target.workload && !w->root_runs && switches__ended(w->switches) &&
	       proc__stat(w->target.workload, 0, &stat) && !stat.exiting;
}

static u64 cpu_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (u64)time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static void step_census(struct wall_watch *w)
{
	u64 start = cpu_time();

	census__count(w->census);
	set_timer(w, fmax(3 * MIN_PAUSE, 20 * (cpu_time() - start)));
}

static double choose_pause(const struct wall_watch *w, u64 asking)
{
	double pause = fmin(RATE_MEMORY / fmax(4 * w->blocks, 1), MAX_PAUSE);

	pause = fmin(pause, (w->stepped_at - w->started_at) / MIN_STEPS);
	if (w->blocks > MANY_BLOCKS)
		pause = BUSY_PAUSE;
	pause = fmax(pause, PAUSE_RATIO * fmin(asking, MAX_ASKING));
	return fmax(pause, MIN_PAUSE);
}

void wall_watch__step(struct wall_watch *w)
{
	u64 now;

	if (w->census) {
		step_census(w);
		return;
	}
	now = drain(w);
	if (has_lost_workload(w)) {
		wall_engine__cut(w->engine, now, /*follow=*/false, &w->before_census);
		w->census = census__new(&w->target);
	}
	w->blocks *= exp(-(double)(now - w->stepped_at) / RATE_MEMORY);
	w->stepped_at = now;
	if (now - w->quota_at >= QUOTA_PAUSE)
		ask_about_quota(w);
	now = proc__now();
	ask_all(w, MAX_ASKING);
	set_timer(w, choose_pause(w, proc__now() - now));
}

int wall_watch__fd(const struct wall_watch *w)
{
	return w->timer;
}

/* Only the whole machine's is known, so the program is taken to have had its part of that. */
static double stolen_part(struct wall_watch *w)
{
	u64 busy = w->busy_ticks, stolen = w->stolen_ticks;

	if (!proc__steal(&w->busy_ticks, &w->stolen_ticks) ||
	    w->stolen_ticks < stolen + MIN_STOLEN_TICKS || w->busy_ticks < busy)
		return 0;
	stolen = w->stolen_ticks - stolen;
	return (double)stolen / (stolen + w->busy_ticks - busy);
}

void wall_watch__cut(struct wall_watch *w, bool follow, struct wall_times *times)
{
	if (w->census) {
		census__count(w->census);
		census__cut(w->census, /*service=*/!w->target.workload, times);
		for (int time = 0; time < WALL__MAX; time++)
			times->ns[time] += fmax(w->before_census.ns[time], 0);
		w->before_census = (struct wall_times){};
	} else {
		drain(w);
		ask_about_quota(w);
		ask_all(w, 10 * MAX_ASKING);
		wall_engine__cut(w->engine, drain(w), follow, times);
	}
	times->ns[WALL__STOLEN] = times->ns[WALL__RUNNING] * stolen_part(w);
}

/* Records from before now still come, and correct a state that changed while it was read. */
static void find_threads(struct wall_watch *w)
{
	struct perf_thread_map *threads = w->target.threads;

	for (int i = 0; i < perf_thread_map__nr(threads); i++) {
		struct wall_event found = { .type = WALL_EVENT__FOUND, .cpu = -1 };
		struct proc_stat stat;

		found.tid = perf_thread_map__pid(threads, i);
		found.pid = proc__process_of(found.tid);
		if (!found.pid || !proc__stat(found.pid, found.tid, &stat) || stat.exiting)
			continue;
		found.value = stat.state == 'R';
		*array__add(w->answers, w->nr_answers) = found;
		program__add(&w->program, found.pid);
	}
	w->stepped_at = proc__now();
	for (int i = 0; i < w->nr_answers; i++) {
		w->answers[i].time = w->stepped_at;
		wall_engine__add(w->engine, &w->answers[i]);
	}
	w->nr_answers = 0;
}

static bool follow_switches(struct wall_watch *w)
{
	struct wall_setup setup = {
		.root = w->target.workload,
		.period = w->target.no_clock ? 0 : CLOCK_PERIOD,
		.charge = w->target.charge,
		.data = w->target.data,
	};

	w->switches = switches__open(&w->target, setup.period);
	if (!w->switches) {
		pr_debug("Cannot follow the switches: %m\n");
		return false;
	}
	w->engine = wall_engine__new(&setup);
	w->stepped_at = proc__now();
	if (w->target.workload)
		program__add(&w->program, w->target.workload);
	else
		find_threads(w);
	if (w->program.nr_pids)
		quota__follow(&w->quota, w->program.pids[0], 0);
	w->started_at = w->stepped_at;
	return true;
}

struct wall_watch *wall_watch__start(const struct wall_target *target)
{
	struct wall_watch *w = must_alloc(1, sizeof(*w));
	u64 now = proc__now();

	w->target = *target;
	memcpy(w->seed, &now, sizeof(w->seed));
	w->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (w->timer >= 0 && !follow_switches(w))
		w->census = census__new(target);
	if (!w->switches && !w->census) {
		int error = w->timer < 0 ? errno : ESRCH;

		wall_watch__stop(w);
		errno = error;
		return NULL;
	}
	proc__steal(&w->busy_ticks, &w->stolen_ticks);
	w->has_short_slice = set_slice(SHORT_SLICE);
	set_timer(w, MIN_PAUSE);
	return w;
}

void wall_watch__stop(struct wall_watch *w)
{
	if (!w)
		return;
	/* The next workload would inherit it. */
	if (w->has_short_slice)
		set_slice(0);
	if (w->timer >= 0)
		close(w->timer);
	census__delete(w->census);
	switches__close(w->switches);
	wall_engine__delete(w->engine);
	quota__exit(&w->quota);
	free(w->answers);
	free(w);
}
