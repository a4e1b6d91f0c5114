// SPDX-License-Identifier: GPL-2.0
/* The engine, on made-up events. Times are in milliseconds, and each case lasts for 100. */
#include <math.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/wall/engine.h"
#include "debug.h"
#include "tests.h"

enum { MAIN = 1, HELPER, WORKER, CHILD };

struct step {
	double time;
	enum wall_event_type type;
	int tid;
	double value;
	enum wait_kind kind;
};

#define STEP(time, type, tid, value)	{ time, WALL_EVENT__##type, tid, value, WAIT__UNKNOWN }
#define START			STEP(0, FOUND, MAIN, 1)
#define SPAWN(time, tid)	STEP(time, FORK, tid, MAIN)
#define IN(time, tid)		STEP(time, SWITCH_IN, tid, 0)
#define PREEMPT(time, tid)	STEP(time, PREEMPTED, tid, 0)
#define EXIT(time, tid)		STEP(time, EXIT, tid, 0)
#define DELAY(time, tid, total)	STEP(time, DELAY, tid, total)
#define TIMED(time, tid, kind, timeout)	{ time, WALL_EVENT__POLL, tid, timeout, WAIT__##kind }
#define WAIT(time, tid, kind)	TIMED(time, tid, kind, 0)
#define BEAT(time)		TIMED(time, HELPER, SLEEP, 30)

static const struct {
	const char *name;
	int root;
	double ms[WALL__MAX];
	struct step steps[32];
} cases[] = {
	{
		"schedstat tells the wait for a CPU from the sleep before it", MAIN,
		{ [WALL__RUNNING] = 40, [WALL__RUNNABLE] = 20, [WALL__SLEEP] = 40 },
		{ START, DELAY(1, MAIN, 5), WAIT(10, MAIN, SLEEP), IN(70, MAIN),
		  DELAY(80, MAIN, 25), EXIT(100, MAIN) },
	}, {
		"an instant is shared by those that run or could run", MAIN,
		{ [WALL__RUNNING] = 80, [WALL__RUNNABLE] = 20 },
		{ START, SPAWN(0, WORKER), PREEMPT(20, WORKER), IN(60, WORKER),
		  EXIT(60, WORKER), EXIT(100, MAIN) },
	}, {
		"a heartbeat and an idle thread count for nothing", MAIN,
		{ [WALL__PEER] = 100 },
		{ START, SPAWN(0, HELPER), SPAWN(0, WORKER), BEAT(0), WAIT(0, WORKER, FUTEX),
		  WAIT(0, MAIN, OUTSIDE), IN(30, HELPER), BEAT(30), IN(60, HELPER), BEAT(60),
		  IN(90, HELPER), BEAT(90), IN(100, MAIN), EXIT(100, MAIN) },
	}, {
		"nor does a listener", MAIN,
		{ [WALL__SLEEP] = 100 },
		{ START, SPAWN(0, HELPER), WAIT(0, HELPER, OUTSIDE), WAIT(0, MAIN, SLEEP),
		  IN(100, MAIN), EXIT(100, MAIN) },
	}, {
		"nor one that dies with the process, and gets a CPU late", MAIN,
		{ [WALL__SLEEP] = 90, [WALL__RUNNING] = 10 },
		{ START, SPAWN(0, HELPER), WAIT(0, HELPER, SIGNAL), WAIT(0, MAIN, SLEEP),
		  IN(90, MAIN), EXIT(90, MAIN), IN(100, HELPER), EXIT(100, HELPER) },
	}, {
		"with no exit to start from, timers come last", 0,
		{ [WALL__PEER] = 100 },
		{ START, SPAWN(0, HELPER), WAIT(0, HELPER, OUTSIDE), WAIT(0, MAIN, SLEEP) },
	}, {
		"but before a wait that one of its own threads ended", 0,
		{ [WALL__SLEEP] = 100 },
		{ START, SPAWN(0, CHILD), WAIT(0, MAIN, OWN_PIPE), WAIT(0, CHILD, SLEEP),
		  IN(100, CHILD), IN(100, MAIN) },
	}, {
		"a joined worker held it up for all of its life", MAIN,
		{ [WALL__DISK] = 100 },
		{ START, SPAWN(0, WORKER), WAIT(0, WORKER, DISK), WAIT(0, MAIN, SLEEP),
		  IN(40, MAIN), WAIT(40, MAIN, FUTEX), IN(100, WORKER), EXIT(100, WORKER),
		  IN(100, MAIN), EXIT(100, MAIN) },
	}, {
		"a joined heartbeat did so for the rest of one beat", MAIN,
		{ [WALL__PEER] = 80, [WALL__SLEEP] = 10, [WALL__RUNNING] = 10 },
		{ START, SPAWN(0, HELPER), BEAT(0), WAIT(0, MAIN, OUTSIDE), IN(30, HELPER),
		  BEAT(30), IN(60, HELPER), BEAT(60), IN(80, MAIN), WAIT(80, MAIN, FUTEX),
		  IN(90, HELPER), EXIT(90, HELPER), IN(90, MAIN), EXIT(100, MAIN) },
	}, {
		"a futex is a timer if it runs to its timeout, and else a lock", MAIN,
		{ [WALL__SLEEP] = 30, [WALL__LOCK] = 70 },
		{ START, TIMED(0, MAIN, FUTEX, 30), IN(30, MAIN), TIMED(30, MAIN, FUTEX, 500),
		  IN(100, MAIN), EXIT(100, MAIN) },
	}, {
		"what follows a child's exit record is running time", MAIN,
		{ [WALL__SLEEP] = 60, [WALL__RUNNING] = 40 },
		{ START, SPAWN(0, CHILD), WAIT(0, MAIN, CHILD), WAIT(0, CHILD, SLEEP),
		  IN(60, CHILD), EXIT(60, CHILD), IN(100, MAIN), EXIT(100, MAIN) },
	}, {
		"a wait that no poll saw is like the last one of its length", MAIN,
		{ [WALL__DISK] = 100 },
		{ START, WAIT(0, MAIN, DISK), IN(50, MAIN), STEP(50, BLOCKED, MAIN, 0),
		  IN(100, MAIN), EXIT(100, MAIN) },
	}, {
		"throttling is a part of runnable", MAIN,
		{ [WALL__RUNNING] = 30, [WALL__RUNNABLE] = 70, [WALL__THROTTLED] = 60 },
		{ START, PREEMPT(20, MAIN), IN(90, MAIN), STEP(95, THROTTLE, 0, 60),
		  EXIT(100, MAIN) },
	},
};

static void add_stretch(void *sum, const struct wall_stretch *stretch)
{
	*(double *)sum += stretch->ns;
}

static void add_step(struct wall_engine *engine, const struct step *step)
{
	bool is_time = step->type != WALL_EVENT__FOUND && step->type != WALL_EVENT__FORK;
	struct wall_event event = {
		.time = NSEC_PER_SEC + step->time * NSEC_PER_MSEC,
		.value = step->value * (is_time ? NSEC_PER_MSEC : 1),
		.pid = step->tid == CHILD ? CHILD : MAIN,
		.tid = step->tid,
		.cpu = step->tid,
		.type = step->type,
		.kind = step->kind,
		.flags = WALL_EVENT__RELATIVE,
	};

	wall_engine__add(engine, &event);
}

/* A new thread gets a CPU at once, and a poll comes as soon as its thread has blocked. */
static void play(struct wall_engine *engine, const struct step *step)
{
	if (step->type == WALL_EVENT__POLL)
		add_step(engine, &(struct step)STEP(step->time, BLOCKED, step->tid, 0));
	add_step(engine, step);
	if (step->type == WALL_EVENT__FORK)
		add_step(engine, &(struct step)IN(step->time, step->tid));
}

static int test_cases(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		double charged = 0;
		struct wall_setup setup = {
			.root = cases[i].root, .charge = add_stretch, .data = &charged,
		};
		struct wall_engine *engine = wall_engine__new(&setup);
		struct wall_times times;

		for (const struct step *step = cases[i].steps; step->tid || step->type; step++)
			play(engine, step);
		wall_engine__cut(engine, NSEC_PER_SEC + 100 * NSEC_PER_MSEC, true, &times);
		wall_engine__delete(engine);
		for (int node = 0; node < WALL__NR_NODES; node++) {
			/* There are no samples, and blocked is what the others leave. */
			if (node == WALL__USER || node == WALL__KERNEL || node == WALL__BLOCKED ||
			    fabs(times.ns[node] / NSEC_PER_MSEC - cases[i].ms[node]) < 0.01)
				continue;
			pr_debug("%s: %s is %f\n", cases[i].name, wall_time__label(node),
				 times.ns[node] / NSEC_PER_MSEC);
			return TEST_FAIL;
		}
		TEST_ASSERT_VAL(cases[i].name, fabs(wall_times__elapsed(&times) - 1e8) < 10);
		TEST_ASSERT_VAL(cases[i].name, fabs(charged - 1e8) < 10);
	}
	return TEST_OK;
}

/* Whatever comes, as after lost records, the time is all there once and no part is negative. */
static int test_any_events(void)
{
	unsigned short seed[3] = {};

	for (int trial = 0; trial < 20; trial++) {
		struct wall_setup setup = { .root = MAIN, .period = NSEC_PER_MSEC };
		struct wall_engine *engine = wall_engine__new(&setup);
		struct step step = START;
		struct wall_times times;
		double elapsed;

		for (int i = 0; i < 20000; i++) {
			add_step(engine, &step);
			step.time += nrand48(seed) % 4 / 8.0;
			step.type = nrand48(seed) % (WALL_EVENT__LOST + 1);
			step.tid = MAIN + nrand48(seed) % CHILD;
			step.value = nrand48(seed) % (CHILD + 1);
			step.kind = nrand48(seed) % WAIT__MAX;
		}
		elapsed = step.time * NSEC_PER_MSEC;
		wall_engine__cut(engine, NSEC_PER_SEC + elapsed, trial % 2, &times);
		wall_engine__delete(engine);
		TEST_ASSERT_VAL("sum", fabs(wall_times__elapsed(&times) - elapsed) < NSEC_PER_MSEC);
		for (int time = 0; time < WALL__MAX; time++)
			TEST_ASSERT_VAL(wall_time__label(time), !(times.ns[time] < 0));
	}
	return TEST_OK;
}

static void add_workers_sleep(void *sum, const struct wall_stretch *stretch)
{
	if (stretch->tid == WORKER && stretch->state == WALL__SLEEP)
		*(double *)sum += stretch->ns / NSEC_PER_MSEC;
}

/* Two threads wait for timers. All the time in which neither runs is the worker's. */
static int test_whose_timer(void)
{
	static const struct {
		const char *name;
		int root;
		double ms;
		struct step steps[24];
	} timers[] = {
		{
			"a thread ticks until the worker wakes it", MAIN, 100,
			{ START, SPAWN(0, WORKER), TIMED(0, WORKER, SLEEP, 35),
			  TIMED(0, MAIN, FUTEX, 40), IN(35, WORKER), TIMED(35, WORKER, SLEEP, 35),
			  IN(40, MAIN), TIMED(40, MAIN, FUTEX, 40), IN(70, WORKER),
			  TIMED(70, WORKER, SLEEP, 30), IN(80, MAIN), TIMED(80, MAIN, FUTEX, 40),
			  IN(100, WORKER), EXIT(100, WORKER), IN(100, MAIN), EXIT(100, MAIN) },
		}, {
			"a service has a heartbeat", 0, 80,
			{ START, SPAWN(0, HELPER), SPAWN(0, WORKER), WAIT(0, MAIN, FUTEX), BEAT(0),
			  TIMED(10, WORKER, SLEEP, 40), IN(30, HELPER), BEAT(30), IN(50, WORKER),
			  TIMED(60, WORKER, SLEEP, 50), IN(60, HELPER), BEAT(60), IN(90, HELPER),
			  BEAT(90) },
		},
	};

	for (size_t i = 0; i < ARRAY_SIZE(timers); i++) {
		double ms = 0;
		struct wall_setup setup = {
			.root = timers[i].root, .charge = add_workers_sleep, .data = &ms,
		};
		struct wall_engine *engine = wall_engine__new(&setup);
		struct wall_times times;

		for (const struct step *step = timers[i].steps; step->tid; step++)
			play(engine, step);
		wall_engine__cut(engine, NSEC_PER_SEC + 100 * NSEC_PER_MSEC, true, &times);
		wall_engine__delete(engine);
		TEST_ASSERT_VAL(timers[i].name, fabs(ms - timers[i].ms) < 0.01);
	}
	return TEST_OK;
}

static int test__analysis_wall_clock(struct test_suite *test __maybe_unused,
				     int subtest __maybe_unused)
{
	if (test_cases() || test_whose_timer() || test_any_events())
		return TEST_FAIL;
	return TEST_OK;
}

DEFINE_SUITE("Stat analysis: dividing elapsed time", analysis_wall_clock);
