// SPDX-License-Identifier: GPL-2.0
/* The critical path of made-up traces. Times are in milliseconds, and each case lasts for 100. */
#include <math.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/path/path.h"
#include "analysis/path/spans.h"
#include "analysis/symbols/stacks.h"
#include "analysis/trace/trace.h"
#include "debug.h"
#include "tests.h"

/* Threads, and their CPUs. The last two are processes of their own. */
enum { MAIN, HELPER, WORKER, CHILD, SERVER, NR_THREADS };
/* Stacks. */
enum { NOWHERE, PARSE, LOG, SPIN, READ, PARKED, NR_STACKS };

struct step {
	double time, value;
	enum trace_type type;
	int thread, kind, object, stack;
	double until;
	bool wakes;
};

#define STEP(at, what, who, ...) { .time = at, .type = TRACE__##what, .thread = who, __VA_ARGS__ }
#define SPAWN(time, thread)	STEP(time, FORK, thread)
#define IN(time, thread)	STEP(time, SWITCH_IN, thread)
#define PREEMPT(time, thread)	STEP(time, PREEMPTED, thread)
#define EXIT(time, thread)	STEP(time, EXIT, thread)
#define DELAY(time, thread, total)	STEP(time, DELAY, thread, .value = total)
#define TIMED(time, thread, on, ms)	STEP(time, POLL, thread, .kind = WAIT__##on, .value = ms)
#define WAIT(time, thread, on)	TIMED(time, thread, on, 0)
/* These two come after a switch-in at the same time. */
#define AGAIN(at, who, on, ms)	STEP(at, POLL, who, .kind = WAIT__##on, .value = ms, .wakes = true)
#define END(time, thread)	STEP(time, EXIT, thread, .wakes = true)
#define BEAT(time)		AGAIN(time, HELPER, SLEEP, 30)
#define PARK(ms)	STEP(0, POLL, MAIN, .kind = WAIT__POLL, .value = ms, .stack = PARKED)
/* A sample in the middle of each millisecond. */
#define RUN(from, to, thread, at)	STEP(from, SAMPLE, thread, .until = to, .stack = at)

/* Each list has what is to be checked; but with any of @ms, all of level 1 and the causes are. */
static const struct path_case {
	char name[100];	/* a pointer here would have every perf command relocate 25 pages */
	struct step steps[40];
	double ms[WALL__MAX], threads[NR_THREADS], stacks[NR_STACKS], off_path[NR_STACKS];
	struct {
		int flag;
		double ms;
	} flagged;
	bool attached, one_cpu, hidden;
	bool nested;	/* SERVER is a child of CHILD */
	bool monitor;	/* HELPER has the name of Go's */
} cases[] = {
	{
		"schedstat tells the wait for a CPU from the sleep before it",
		{ DELAY(1, MAIN, 5), WAIT(10, MAIN, SLEEP), IN(70, MAIN), DELAY(80, MAIN, 25) },
		.ms = { [WALL__RUNNING] = 40, [WALL__RUNNABLE] = 20, [WALL__SLEEP] = 40 },
	}, {
		"a thread that nobody waits for is off the path",
		{ SPAWN(0, WORKER), PREEMPT(20, WORKER), END(60, WORKER) },
		.ms = { [WALL__RUNNING] = 100, [WALL__ON_CPU] = 120 }, .threads = { [MAIN] = 100 },
	}, {
		"with no exit, an instant is shared by those that run or could run",
		{ SPAWN(0, WORKER), PREEMPT(20, WORKER), END(60, WORKER) }, .attached = true,
		.ms = { [WALL__RUNNING] = 80, [WALL__RUNNABLE] = 20 },
	}, {
		"a heartbeat and an idle thread count for nothing",
		{ SPAWN(0, HELPER), SPAWN(0, WORKER), BEAT(0), WAIT(0, WORKER, FUTEX),
		  WAIT(0, MAIN, OUTSIDE), BEAT(30), BEAT(60), BEAT(90), IN(100, MAIN) },
		.ms = { [WALL__PEER] = 100 },
	}, {
		"nor does a heartbeat that is near the end of a wait by chance",
		{ SPAWN(0, HELPER), BEAT(0), WAIT(0, MAIN, PEER), BEAT(30), BEAT(60), BEAT(90),
		  IN(90, MAIN) },
		.ms = { [WALL__PEER] = 90, [WALL__RUNNING] = 10 },
	}, {
		"nor a thread that just runs on beside a wait for a peer",
		{ SPAWN(0, HELPER), WAIT(0, MAIN, PEER), IN(90, MAIN) },
		.ms = { [WALL__PEER] = 90, [WALL__RUNNING] = 10 },
	}, {
		"unless the scheduler says that it was the waker",
		{ SPAWN(0, HELPER), WAIT(0, MAIN, PEER), STEP(80, WAKE, MAIN, .object = HELPER),
		  IN(90, MAIN) },
		.ms = { [WALL__RUNNABLE] = 10, [WALL__RUNNING] = 90 }, .threads = { [HELPER] = 80 },
	}, {
		"a runtime's chores are known by their thread's name, and wake nobody",
		{ SPAWN(0, HELPER), SPAWN(0, WORKER), WAIT(0, MAIN, FUTEX), WAIT(0, HELPER, SLEEP),
		  BEAT(50), IN(50, MAIN) },
		.monitor = true, .threads = { [WORKER] = 50 },
	}, {
		"a listener does not count",
		{ SPAWN(0, HELPER), WAIT(0, HELPER, OUTSIDE), WAIT(0, MAIN, SLEEP), IN(100, MAIN) },
		.ms = { [WALL__SLEEP] = 100 },
	}, {
		"nor one that dies with the process, and gets a CPU late",
		{ SPAWN(0, HELPER), WAIT(0, HELPER, SIGNAL), WAIT(0, MAIN, SLEEP), END(90, MAIN),
		  END(100, HELPER) },
		.ms = { [WALL__SLEEP] = 90, [WALL__RUNNING] = 10 },
	}, {
		"with no exit to start from, timers come last",
		{ SPAWN(0, HELPER), WAIT(0, HELPER, OUTSIDE), WAIT(0, MAIN, SLEEP) },
		.attached = true, .ms = { [WALL__PEER] = 100, [WALL__IDLE] = 100 },
	}, {
		"but before a wait that one of its own threads ended",
		{ SPAWN(0, CHILD), WAIT(0, MAIN, OWN_PIPE), WAIT(0, CHILD, SLEEP), IN(100, CHILD),
		  IN(100, MAIN) },
		.attached = true, .ms = { [WALL__SLEEP] = 100 },
	}, {
		"a service's heartbeat comes after its worker's timer",
		{ SPAWN(0, HELPER), SPAWN(0, WORKER), WAIT(0, MAIN, FUTEX), BEAT(0),
		  TIMED(10, WORKER, SLEEP, 40), BEAT(30), IN(50, WORKER),
		  TIMED(60, WORKER, SLEEP, 50), BEAT(60), BEAT(90) },
		.attached = true, .threads = { [WORKER] = 100 },
	}, {
		"a thread that is made for one request is not idle while it sleeps",
		{ SPAWN(0, WORKER), WAIT(0, MAIN, ACCEPT), WAIT(0, WORKER, SLEEP),
		  END(40, WORKER) },
		.attached = true,
		.ms = { [WALL__SLEEP] = 40, [WALL__PEER] = 60, [WALL__IDLE] = 60 },
	}, {
		"nor while it polls for an answer",
		{ SPAWN(0, WORKER), WAIT(0, MAIN, ACCEPT), WAIT(0, WORKER, POLL), END(40, WORKER) },
		.attached = true, .ms = { [WALL__PEER] = 100, [WALL__IDLE] = 60 },
	}, {
		"a process that another one keeps waiting is not idle",
		{ SPAWN(0, CHILD), SPAWN(0, SERVER), WAIT(0, MAIN, POLL), WAIT(0, CHILD, POLL),
		  TIMED(0, SERVER, POLL, 90), AGAIN(90, SERVER, POLL, 0), IN(90, CHILD) },
		.attached = true, .ms = { [WALL__SLEEP] = 90, [WALL__RUNNING] = 10 },
		.threads = { [SERVER] = 90 },
	}, {
		"a joined worker held it up for all of its life",
		{ SPAWN(0, WORKER), WAIT(0, WORKER, DISK), WAIT(0, MAIN, SLEEP),
		  AGAIN(40, MAIN, FUTEX, 0), END(100, WORKER), IN(100, MAIN) },
		.ms = { [WALL__DISK] = 100 },
	}, {
		"a joined heartbeat did so for the rest of one beat",
		{ SPAWN(0, HELPER), BEAT(0), WAIT(0, MAIN, OUTSIDE), BEAT(30), BEAT(60),
		  AGAIN(80, MAIN, FUTEX, 0), END(90, HELPER), IN(90, MAIN) },
		.ms = { [WALL__PEER] = 80, [WALL__SLEEP] = 10, [WALL__RUNNING] = 10 },
	}, {
		"and a background thread for just the join",
		{ SPAWN(0, HELPER), WAIT(0, MAIN, SLEEP), AGAIN(33, MAIN, SLEEP, 0),
		  AGAIN(66, MAIN, SLEEP, 0), AGAIN(98, MAIN, FUTEX, 0), EXIT(100, HELPER),
		  IN(100, MAIN) },
		.ms = { [WALL__SLEEP] = 98, [WALL__RUNNING] = 2 },
	}, {
		"even if no poll saw the join, which is about as long as a sleep",
		{ SPAWN(0, HELPER), WAIT(0, MAIN, SLEEP), AGAIN(91, MAIN, SLEEP, 0),
		  AGAIN(93.5, MAIN, SLEEP, 0), AGAIN(96, MAIN, SLEEP, 0), IN(98.5, MAIN),
		  STEP(98.5, BLOCKED, MAIN), EXIT(100, HELPER), IN(100, MAIN) },
		.ms = { [WALL__SLEEP] = 98.5, [WALL__RUNNING] = 1.5 },
	}, {
		"also after the join of a worker",
		{ SPAWN(0, HELPER), SPAWN(0, WORKER), WAIT(0, MAIN, FUTEX), EXIT(98, WORKER),
		  AGAIN(98, MAIN, FUTEX, 0), EXIT(100, HELPER), IN(100, MAIN) },
		.threads = { [WORKER] = 98, [HELPER] = 2 },
	}, {
		"a poller is held up by the worker that ends in its last sleep",
		{ SPAWN(0, WORKER), WAIT(0, MAIN, SLEEP), AGAIN(33, MAIN, SLEEP, 0),
		  AGAIN(66, MAIN, SLEEP, 0), EXIT(90, WORKER), IN(100, MAIN) },
		.ms = { [WALL__SLEEP] = 10, [WALL__RUNNING] = 90 }, .threads = { [WORKER] = 90 },
	}, {
		"or while it waits for a CPU after that",
		{ SPAWN(0, WORKER), DELAY(0, MAIN, 0), WAIT(0, MAIN, SLEEP),
		  AGAIN(30, MAIN, SLEEP, 0), AGAIN(60, MAIN, SLEEP, 0), DELAY(61, MAIN, 0),
		  EXIT(95, WORKER), IN(100, MAIN), DELAY(100, MAIN, 10) },
		.ms = { [WALL__RUNNABLE] = 10, [WALL__RUNNING] = 90 },
	}, {
		"it is in doubt if that one was preempted just before its exit",
		{ SPAWN(0, WORKER), WAIT(0, MAIN, SLEEP), AGAIN(33, MAIN, SLEEP, 0),
		  AGAIN(66, MAIN, SLEEP, 0), PREEMPT(90, WORKER), AGAIN(99, MAIN, FUTEX, 0),
		  END(100, WORKER), IN(100, MAIN) },
		.flagged = { PART__GUESSED, 99 },
	}, {
		"but not by one that ended earlier",
		{ SPAWN(0, WORKER), WAIT(0, MAIN, SLEEP), AGAIN(25, MAIN, SLEEP, 0),
		  AGAIN(50, MAIN, SLEEP, 0), EXIT(60, WORKER), AGAIN(75, MAIN, SLEEP, 0),
		  IN(100, MAIN) },
		.ms = { [WALL__SLEEP] = 100 },
	}, {
		"a poller that starts another worker has done with the one before",
		{ SPAWN(0, WORKER), WAIT(0, MAIN, SLEEP), AGAIN(25, MAIN, SLEEP, 0),
		  AGAIN(50, MAIN, SLEEP, 0), EXIT(70, WORKER), IN(75, MAIN), SPAWN(76, CHILD),
		  WAIT(76, MAIN, SLEEP), IN(100, MAIN) },
		.threads = { [WORKER] = 70 },
	}, {
		"a shell's sleeps are children, each of which it waits for",
		{ SPAWN(0, SERVER), SPAWN(0, HELPER), WAIT(0, MAIN, FUTEX), WAIT(0, HELPER, SLEEP),
		  END(30, HELPER), IN(30, MAIN), SPAWN(30, WORKER), WAIT(30, MAIN, FUTEX),
		  WAIT(30, WORKER, SLEEP), END(60, WORKER), IN(60, MAIN), SPAWN(60, CHILD),
		  WAIT(60, MAIN, CHILD), WAIT(60, CHILD, SLEEP), EXIT(90, SERVER), END(100, CHILD),
		  IN(100, MAIN) },
		.ms = { [WALL__SLEEP] = 10, [WALL__RUNNING] = 90 }, .threads = { [SERVER] = 90 },
	}, {
		"a wait for a child is for one that was slow to exit, before one that runs on",
		{ SPAWN(0, SERVER), SPAWN(0, CHILD), WAIT(0, MAIN, CHILD), WAIT(0, CHILD, SLEEP),
		  END(90, CHILD), IN(100, MAIN) },
		.ms = { [WALL__SLEEP] = 90, [WALL__RUNNING] = 10 },
	}, {
		"or that is killed next",
		{ SPAWN(0, SERVER), SPAWN(0, CHILD), WAIT(0, MAIN, CHILD), WAIT(0, CHILD, SLEEP),
		  END(90, CHILD), IN(99.9, MAIN), EXIT(100, SERVER) },
		.ms = { [WALL__SLEEP] = 90, [WALL__RUNNING] = 10 },
	}, {
		"and so is the end of its pipe",
		{ SPAWN(0, SERVER), SPAWN(0, CHILD), WAIT(0, MAIN, OWN_PIPE), WAIT(0, CHILD, SLEEP),
		  END(95, CHILD), IN(100, MAIN) },
		.ms = { [WALL__SLEEP] = 95, [WALL__RUNNING] = 5 },
	}, {
		"timeouts since a request are waits for its answer, but not those before it",
		{ TIMED(0, MAIN, POLL_AGAIN, 30), AGAIN(30, MAIN, POLL, 30),
		  AGAIN(60, MAIN, POLL_AGAIN, 30), AGAIN(90, MAIN, POLL_AGAIN, 30), IN(100, MAIN) },
		.ms = { [WALL__SLEEP] = 30, [WALL__PEER] = 70 },
	}, {
		"a thread ticks until the worker wakes it",
		{ SPAWN(0, WORKER), TIMED(0, WORKER, SLEEP, 35), TIMED(0, MAIN, FUTEX, 40),
		  AGAIN(35, WORKER, SLEEP, 35), AGAIN(40, MAIN, FUTEX, 40),
		  AGAIN(70, WORKER, SLEEP, 30), AGAIN(80, MAIN, FUTEX, 40), END(100, WORKER),
		  IN(100, MAIN) },
		.threads = { [WORKER] = 100 },
	}, {
		"or times out once, and then waits for the worker",
		{ SPAWN(0, WORKER), TIMED(0, MAIN, FUTEX, 90), AGAIN(90, MAIN, FUTEX, 0),
		  WAIT(91, WORKER, FUTEX), IN(91, MAIN) },
		.threads = { [WORKER] = 91 },
	}, {
		"a parked thread's timer counts only while no other thread works",
		{ SPAWN(0, WORKER), PARK(50), WAIT(40, WORKER, FUTEX), IN(50, MAIN),
		  WAIT(60, MAIN, DISK), IN(70, MAIN) },
		.ms = { [WALL__RUNNING] = 80, [WALL__SLEEP] = 10, [WALL__DISK] = 10 },
	}, {
		"unless it leads straight to the exit",
		{ SPAWN(0, WORKER), PARK(90), IN(90, MAIN) },
		.ms = { [WALL__RUNNING] = 10, [WALL__SLEEP] = 90 },
	}, {
		"a producer that sleeps holds its consumer up",
		{ SPAWN(0, WORKER), WAIT(0, WORKER, FUTEX), WAIT(0, MAIN, SLEEP),
		  AGAIN(30, MAIN, SLEEP, 0), IN(30, WORKER), RUN(30, 50, WORKER, PARSE),
		  WAIT(50, WORKER, FUTEX), AGAIN(60, MAIN, SLEEP, 0), IN(60, WORKER),
		  RUN(60, 80, WORKER, PARSE), WAIT(80, WORKER, FUTEX), AGAIN(90, MAIN, FUTEX, 0),
		  IN(90, WORKER), RUN(90, 100, WORKER, PARSE), EXIT(100, WORKER), IN(100, MAIN) },
		.ms = { [WALL__SLEEP] = 90, [WALL__RUNNING] = 10 }, .stacks = { [PARSE] = 10 },
		.off_path = { [PARSE] = 40 },
	}, {
		"the path has what ran under a lock, and not what ran beside it",
		{ SPAWN(0, WORKER), RUN(0, 50, WORKER, PARSE), RUN(0, 20, MAIN, LOG),
		  WAIT(20, MAIN, MUTEX), IN(50, MAIN), RUN(50, 100, MAIN, PARSE),
		  RUN(50, 70, WORKER, LOG), WAIT(70, WORKER, MUTEX) },
		.stacks = { [PARSE] = 100 }, .off_path = { [LOG] = 40 },
		.ms = { [WALL__RUNNING] = 100, [WALL__ON_MUTEX] = 60 },
		.flagged = { PART__HOLDING, 30 },
	}, {
		"a thread that spins waits",
		{ SPAWN(0, WORKER), RUN(0, 10, MAIN, LOG), RUN(10, 80, MAIN, SPIN),
		  RUN(80, 100, MAIN, LOG), RUN(0, 80, WORKER, PARSE), EXIT(80, WORKER) },
		.stacks = { [PARSE] = 80, [LOG] = 20 }, .off_path = { [SPIN] = 70, [LOG] = 10 },
		.flagged = { PART__SPUN_FOR, 70 },
	}, {
		"time behind its own thread is that thread's",
		{ PREEMPT(20, MAIN), SPAWN(20, WORKER), RUN(20, 50, WORKER, PARSE),
		  PREEMPT(50, WORKER), IN(60, MAIN) },
		.one_cpu = true, .stacks = { [PARSE] = 30 }, .flagged = { PART__QUEUED, 30 },
		.ms = { [WALL__RUNNING] = 90, [WALL__RUNNABLE] = 10, [WALL__SATURATED] = 30 },
	}, {
		"of two threads that run on, the waker is a guess",
		{ SPAWN(0, HELPER), SPAWN(0, WORKER), WAIT(0, MAIN, FUTEX), RUN(0, 90, HELPER, LOG),
		  RUN(0, 90, WORKER, PARSE), IN(80, MAIN) },
		.flagged = { PART__GUESSED, 80 },
	}, {
		"a futex is a timer if it runs to its timeout, and else a lock",
		{ TIMED(0, MAIN, FUTEX, 30), AGAIN(30, MAIN, FUTEX, 500), IN(100, MAIN) },
		.ms = { [WALL__SLEEP] = 30, [WALL__LOCK] = 70 },
	}, {
		"what follows a child's exit record is running time",
		{ SPAWN(0, CHILD), WAIT(0, MAIN, CHILD), WAIT(0, CHILD, SLEEP), END(60, CHILD),
		  IN(100, MAIN) },
		.ms = { [WALL__SLEEP] = 60, [WALL__RUNNING] = 40 },
	}, {
		"a parent that an alarm wakes waited for what its child did",
		{ SPAWN(0, CHILD), WAIT(0, MAIN, SIGNAL), WAIT(0, CHILD, DISK), IN(100, MAIN) },
		.ms = { [WALL__DISK] = 100 },
	}, {
		"even if it then stops that one, whose wait so ends after its own",
		{ SPAWN(0, CHILD), SPAWN(0, SERVER), WAIT(0, MAIN, SIGNAL), WAIT(0, CHILD, CHILD),
		  TIMED(0, SERVER, SLEEP, 500), IN(90, MAIN), PREEMPT(90.01, MAIN),
		  END(90.5, CHILD), END(90.51, SERVER), IN(91, MAIN) },
		.ms = { [WALL__SLEEP] = 90, [WALL__RUNNABLE] = 0.99, [WALL__RUNNING] = 9.01 },
		.nested = true,
	}, {
		"a wait that no poll saw is like the last one of its length",
		{ WAIT(0, MAIN, DISK), IN(50, MAIN), STEP(50, BLOCKED, MAIN), IN(100, MAIN) },
		.ms = { [WALL__DISK] = 100 },
	}, {
		"throttling is a part of runnable",
		{ PREEMPT(20, MAIN), IN(90, MAIN), STEP(95, THROTTLE, -1, .value = 60) },
		.ms = { [WALL__RUNNING] = 30, [WALL__RUNNABLE] = 70, [WALL__THROTTLED] = 60 },
	}, {
		"missed ticks are the kernel's, in the call that was seen between them",
		{ RUN(0, 20, MAIN, PARSE), STEP(50, IN_KERNEL, MAIN, .stack = READ),
		  RUN(80, 100, MAIN, PARSE) },
		.ms = { [WALL__RUNNING] = 100, [WALL__USER] = 40, [WALL__KERNEL] = 60 },
		.stacks = { [PARSE] = 40, [READ] = 60 },
	}, {
		"but a long gap is not that of a call from another time",
		{ STEP(10, IN_KERNEL, MAIN, .stack = READ), RUN(0, 20, MAIN, PARSE),
		  RUN(80, 100, MAIN, PARSE) },
		.stacks = { [PARSE] = 40, [NOWHERE] = 60 },
	}, {
		"probes, and the waits behind them, are left out",
		{ SPAWN(0, WORKER), WAIT(0, MAIN, FUTEX), STEP(60, PROBED, WORKER, .value = 25),
		  EXIT(100, WORKER), IN(100, MAIN) },
		.ms = { [WALL__RUNNING] = 75 },
	}, {
		"a hidden wait leaves the causes unknown",
		{ WAIT(0, MAIN, HIDDEN), IN(100, MAIN) }, .hidden = true,
		.ms = { [WALL__HIDDEN] = 100 },
	}, {
		"one thread ran alone before two did",
		{ SPAWN(60, CHILD) },
		.ms = { [WALL__RUNNING] = 100, [WALL__SERIAL] = 60, [WALL__SERIAL_END] = 60 },
	},
};

static u64 at_ms(double ms)
{
	return NSEC_PER_SEC + llround(ms * NSEC_PER_MSEC);
}

static struct trace *new_trace(bool attached, double ms)
{
	struct trace *trace = trace__new(stacks__new(LINES__NONE));
	const struct module *module = stacks__module_of_map(trace->stacks, NULL);
	static const char * const names[NR_STACKS] = {
		"", "parse", "log", "spin", "read", "runtime.netpoll",
	};

	for (int stack = PARSE; stack < NR_STACKS; stack++)
		stacks__add_frame(trace->stacks, NOWHERE, &(struct frame){
			.module = module, .address = stack, .function = names[stack],
			.symbol = names[stack], .why = stack == SPIN ? WHY__SPINNING : WHY__UNKNOWN,
			.owner = stack == PARKED ? OWNER__RUNTIME : OWNER__KERNEL,
		});
	for (int thread = 0; thread < NR_THREADS; thread++)
		*array__add(trace->threads, trace->nr_threads) = (struct trace_thread){
			.pid = 1 + (thread < CHILD ? MAIN : thread), .tid = 1 + thread,
			.parent = thread == MAIN ? -1 : MAIN,
		};
	trace->start = at_ms(0);
	trace->end = at_ms(ms);
	trace->root = attached ? -1 : MAIN;
	trace->exited = !attached;
	trace__add(trace, &(struct trace_entry){ .time = at_ms(0), .value = 1, .cpu = -1 });
	return trace;
}

static void add_step(struct trace *trace, const struct step *step, enum trace_type type, int cpu)
{
	struct trace_entry event = {
		.time = at_ms(step->time), .value = step->value * NSEC_PER_MSEC,
		.thread = step->thread, .stack = step->stack, .object = step->object, .cpu = cpu,
		.type = type, .kind = step->kind,
	};

	if (type != step->type)
		event.value = 0;
	if (type == TRACE__POLL && event.value)
		event.value += event.time;
	if (type == TRACE__SAMPLE) {
		trace->period = NSEC_PER_MSEC;
		event.value = trace->period;
	}
	/* Keep them in the order of time. */
	array__add(trace->events, trace->nr_events);
	for (int i = trace->nr_events - 1;; i--) {
		if (!i || trace->events[i - 1].time <= event.time) {
			trace->events[i] = event;
			break;
		}
		trace->events[i] = trace->events[i - 1];
	}
}

/* A new thread gets a CPU at once, and a poll comes as soon as its thread has blocked. */
static void play(struct trace *trace, struct step step, bool one_cpu)
{
	int cpu = one_cpu ? 0 : step.thread;

	if (step.type == TRACE__SAMPLE) {
		for (step.time += 0.5; step.time < step.until; step.time++)
			add_step(trace, &step, TRACE__SAMPLE, cpu);
		return;
	}
	if (step.wakes)
		add_step(trace, &step, TRACE__SWITCH_IN, cpu);
	if (step.type == TRACE__POLL)
		add_step(trace, &step, TRACE__BLOCKED, cpu);
	add_step(trace, &step, step.type, cpu);
	if (step.type == TRACE__FORK)
		add_step(trace, &step, TRACE__SWITCH_IN, cpu);
}

static bool is_near(const char *name, const char *what, int which, double ns, double ms)
{
	if (fabs(ns / NSEC_PER_MSEC - ms) < 0.01)
		return true;
	pr_debug("%s: %s %d has %f ms, not %f\n", name, what, which, ns / NSEC_PER_MSEC, ms);
	return false;
}

static bool has_times(const struct path_case *c, const double *ns)
{
	bool any = false, right = true;

	for (int time = 0; time < WALL__MAX; time++)
		any |= c->ms[time] > 0;
	for (int time = 0; any && time < WALL__MAX; time++) {
		bool is_cause = time > WALL__BLOCKED && time < WALL__NR_NODES;

		if (c->hidden && is_cause)
			right &= isnan(ns[time]);
		else if (c->ms[time] || is_cause || time == WALL__RUNNING ||
			 time == WALL__RUNNABLE || time == WALL__IDLE)
			right &= is_near(c->name, wall_time__label(time), time, ns[time],
					 c->ms[time]);
	}
	return right;
}

static bool has_parts(const struct path_case *c, const struct path *path)
{
	double threads[NR_THREADS] = {}, stacks[NR_STACKS] = {}, off_path[NR_STACKS] = {};
	double all = 0, flagged = 0;
	bool right = true;

	for (const struct part *p = path->parts; p < path->parts + path->nr_parts; p++) {
		all += p->ns;
		threads[p->thread] += p->ns;
		flagged += p->flags & c->flagged.flag ? p->ns : 0;
		stacks[p->stack] += p->node <= WALL__KERNEL ? p->ns : 0;
	}
	for (int i = 0; i < path->nr_off_path; i++)
		off_path[path->off_path[i].stack] += path->off_path[i].ns;
	for (int i = 0; i < NR_THREADS; i++)
		right &= !c->threads[i] || is_near(c->name, "thread", i, threads[i], c->threads[i]);
	for (int i = 0; i < NR_STACKS; i++) {
		right &= !c->stacks[i] || is_near(c->name, "stack", i, stacks[i], c->stacks[i]);
		right &= !c->off_path[i] || is_near(c->name, "off", i, off_path[i], c->off_path[i]);
	}
	right &= is_near(c->name, "flag", c->flagged.flag, flagged, c->flagged.ms);
	return right && is_near(c->name, "sum", 0, all,
				wall_times__elapsed(&path->times) / NSEC_PER_MSEC);
}

static void find_path(struct path *path, const struct trace *trace)
{
	struct spans *spans = spans__new(trace);

	path__init(path, spans);
	spans__delete(spans);
}

static int test_cases(void)
{
	bool right = true;

	for (const struct path_case *c = cases; c < cases + ARRAY_SIZE(cases); c++) {
		struct trace *trace = new_trace(c->attached, 100);
		struct path path;

		if (c->nested)
			trace->threads[SERVER].parent = CHILD;
		if (c->monitor)
			trace->threads[HELPER].name = TRACE__GO_MONITOR;
		for (const struct step *step = c->steps; step->type; step++)
			play(trace, *step, c->one_cpu);
		if (!c->attached)
			play(trace, (struct step)EXIT(100, MAIN), c->one_cpu);
		find_path(&path, trace);
		right &= has_times(c, path.times.ns);
		right &= has_parts(c, &path);
		path__exit(&path);
		trace__delete(trace);
	}
	return right ? TEST_OK : TEST_FAIL;
}

/* Whatever comes, as after lost records, the time is all there once and no part is negative. */
static int test_any_events(void)
{
	unsigned short seed[3] = {};

	for (int trial = 0; trial < 60; trial++) {
		struct trace *trace = new_trace(trial % 2, 500);
		struct step step = {};
		struct path path;
		double elapsed;

		while (step.time < 500) {
			step.time += nrand48(seed) % 4 / 8.0;
			step.type = nrand48(seed) % (TRACE__LOST + 1);
			step.thread = step.type < TRACE__THROTTLE ? nrand48(seed) % NR_THREADS : -1;
			step.value = nrand48(seed) % 4;
			step.kind = step.type == TRACE__FOLDED ? 1 : nrand48(seed) % WAIT__MAX;
			step.stack = nrand48(seed) % NR_STACKS;
			step.object = step.type == TRACE__WAKE ? nrand48(seed) % NR_THREADS : 0;
			/* These two take time away. */
			if ((step.type != TRACE__EXIT && step.type != TRACE__PROBED) || trial >= 40)
				add_step(trace, &step, step.type, nrand48(seed) % 3 - 1);
		}
		if (trial % 3 == 0)
			trace__thin(trace, 500);
		find_path(&path, trace);
		trace__delete(trace);
		elapsed = wall_times__elapsed(&path.times) / NSEC_PER_MSEC;
		TEST_ASSERT_VAL("sum", elapsed < 500.01);
		TEST_ASSERT_VAL("sum", trial >= 40 || elapsed > 499.99);
		for (int time = 0; time < WALL__MAX; time++)
			TEST_ASSERT_VAL(wall_time__label(time), !(path.times.ns[time] < 0));
		path__exit(&path);
	}
	return TEST_OK;
}

/*
 * In each round of 0.1 ms, MAIN runs for 0.05, CHILD for 0.03, and two wake-ups take 0.01 each.
 * After every 1,000 rounds, MAIN waits 25 ms for the disk.
 */
static struct trace *ping_pong(bool attached, int stalls)
{
	struct trace *trace = new_trace(attached, stalls * 125);
	double time = 0;

	play(trace, (struct step)SPAWN(0, CHILD), false);
	play(trace, (struct step)WAIT(0, CHILD, OWN_PIPE), false);
	for (int round = 1; round <= 1000 * stalls; round++, time += 0.1) {
		const struct step steps[] = {
			WAIT(time + 0.05, MAIN, OWN_PIPE), IN(time + 0.06, CHILD),
			WAIT(time + 0.09, CHILD, OWN_PIPE), IN(time + 0.1, MAIN),
		};

		for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
			play(trace, steps[i], false);
		if (round % 1000)
			continue;
		play(trace, (struct step)WAIT(time + 0.1, MAIN, DISK), false);
		time += 25;
		play(trace, (struct step)IN(time + 0.1, MAIN), false);
	}
	return trace;
}

static int test_thinning(void)
{
	const int stalls = 20, limit = 10000;

	for (int attached = 0; attached < 2; attached++) {
		struct trace *trace = ping_pong(attached, stalls);
		double *ns, point = stalls * 125.0 * NSEC_PER_MSEC / 100, child = 0;
		struct path path;
		int waits = 0;

		/* The second time, it has to fold what is folded already. */
		trace__thin(trace, 4 * limit);
		trace__thin(trace, limit);
		TEST_ASSERT_VAL("events", trace->thinned && trace->nr_events <= limit);
		find_path(&path, trace);
		trace__delete(trace);
		for (const struct part *p = path.parts; p < path.parts + path.nr_parts; p++) {
			waits += p->node == WALL__DISK ? p->waits : 0;
			child += p->thread == CHILD && p->node == WALL__RUNNING ? p->ns : 0;
		}
		ns = path.times.ns;
		TEST_ASSERT_EQUAL("long waits", waits, stalls);
		TEST_ASSERT_VAL("disk", is_near("thinned", "disk", 0, ns[WALL__DISK], 25 * stalls));
		TEST_ASSERT_VAL("running", fabs(ns[WALL__RUNNING] / point - 64) < 1);
		TEST_ASSERT_VAL("runnable", fabs(ns[WALL__RUNNABLE] / point - 16) < 1);
		TEST_ASSERT_VAL("on CPU", fabs(ns[WALL__ON_CPU] / point - 64) < 0.1);
		TEST_ASSERT_VAL("child", fabs(child / point - 24) < 1);
		path__exit(&path);
	}
	return TEST_OK;
}

static int test_merging(void)
{
	struct trace *trace = new_trace(/*attached=*/false, 4000);
	struct path path;

	/* It is in the kernel for the last quarter. */
	play(trace, (struct step)RUN(0, 3000, MAIN, PARSE), false);
	trace__thin(trace, 1000);
	trace__thin(trace, 400);
	TEST_ASSERT_VAL("events", trace->nr_events <= 400);
	find_path(&path, trace);
	trace__delete(trace);
	TEST_ASSERT_VAL("user", fabs(path.times.ns[WALL__USER] / NSEC_PER_SEC - 3) < 0.04);
	path__exit(&path);
	return TEST_OK;
}

static int test_intervals(void)
{
	const struct step steps[] = {
		SPAWN(0, HELPER), SPAWN(0, CHILD), EXIT(10, HELPER), WAIT(20, MAIN, CHILD),
		WAIT(30, CHILD, DISK),
	};
	const struct trace_mark marks[] = {
		{ at_ms(25), at_ms(50), .thread = CHILD }, { at_ms(40), at_ms(45), .thread = MAIN },
		{ at_ms(45), at_ms(60), .thread = -1, .pid = 1 + CHILD },
	};
	struct trace *trace = new_trace(/*attached=*/true, 100);
	struct spans *spans;
	struct path path;

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		play(trace, steps[i], false);
	spans = spans__new(trace);
	path__init_marks(&path, spans, marks, ARRAY_SIZE(marks));
	spans__delete(spans);
	TEST_ASSERT_VAL("marks", is_near("marks", "running", 0, path.times.ns[WALL__RUNNING], 5));
	TEST_ASSERT_VAL("marks", is_near("marks", "disk", 0, path.times.ns[WALL__DISK], 30));
	path__exit(&path);
	trace__delete(trace);
	return TEST_OK;
}

static int test__analysis_wall_clock(struct test_suite *test __maybe_unused,
				     int subtest __maybe_unused)
{
	if (test_cases() || test_any_events() ||
	    test_thinning() || test_merging() ||
	    test_intervals())
		return TEST_FAIL;
	return TEST_OK;
}

DEFINE_SUITE("Stat analysis: dividing elapsed time", analysis_wall_clock);
