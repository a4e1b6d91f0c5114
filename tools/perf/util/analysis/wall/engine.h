/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_WALL_ENGINE_H
#define __PERF_ANALYSIS_WALL_ENGINE_H

#include <stdbool.h>

#include "analysis/core/wall-times.h"
#include "analysis/wall/event.h"

/*
 * Divides elapsed time, given the events of a program's threads. It reads no file and no clock.
 *
 * Each instant is shared equally by the threads that run or could run. When none can, it goes to
 * the wait that held the program up, which is found by following the wake-ups back from its exit.
 * With no exit to start from, it goes to a wait that none of its own threads ended, timers last.
 *
 *   events -> wakes.c -----------> engine.c -------------> chain.c, cover.c
 *             when each wait ended  who shares each instant  whose wait it was
 *
 * Its memory grows with the number of threads alive, and not with time.
 */

/**
 * struct wall_stretch - Time that was charged to one thread.
 * @pid: The process.
 * @tid: The thread.
 * @state: WALL__RUNNING, which samples have to split; WALL__KERNEL, after the thread's exit record;
 *         WALL__RUNNABLE; a child of WALL__BLOCKED; or WALL__BLOCKED if no cause is known.
 * @start: When the thread entered that state.
 * @end: When it left it.
 * @ns: Its share of the elapsed time between the two.
 * @cookie: For a wait, and for the runnable stretch after it: that of a poll of it, or else of the
 *          thread's last polled wait of about that length. Otherwise 0.
 */
struct wall_stretch {
	int pid, tid;
	enum wall_time state;
	u64 start, end;
	double ns;
	u64 cookie;
};

/**
 * struct wall_setup - What the engine is to do.
 * @root: The process whose exit ends the run, if the events are of its whole life; else 0.
 * @period: Of the clock's samples in nanoseconds, or 0 if there are none.
 * @charge: Optional. Takes every stretch; their @ns add up to the elapsed time. Those of running
 *          and runnable threads come in the order of their ends, up to a second late.
 *          The waits come at the cut, and are kept until then.
 * @data: For @charge.
 */
struct wall_setup {
	int root;
	u64 period;
	void (*charge)(void *data, const struct wall_stretch *stretch);
	void *data;
};

struct wall_engine;

struct wall_engine *wall_engine__new(const struct wall_setup *setup);
void wall_engine__delete(struct wall_engine *engine);

/* Events come in the order of their times, and the first starts the clock. */
void wall_engine__add(struct wall_engine *engine, const struct wall_event *event);

/**
 * wall_engine__cut() - Divide the time since the last cut.
 * @engine: The engine.
 * @time: Where to cut; with 0, at the last event.
 * @follow: Follow the wake-ups back from the root's exit, if that was seen and this is the first
 *          cut. Say no if it was killed from outside.
 * @times: The result.
 */
void wall_engine__cut(struct wall_engine *engine, u64 time, bool follow, struct wall_times *times);

/**
 * struct wall_question - A thread that has switched since it was last asked about.
 * @pid: The process.
 * @tid: The thread.
 * @delay: A WALL_EVENT__DELAY would help.
 * @poll: So would a WALL_EVENT__POLL.
 */
struct wall_question {
	int pid, tid;
	bool delay, poll;
};

/* For a live source: take the next thread that is worth a look in /proc. False if there is none. */
bool wall_engine__next_question(struct wall_engine *engine, struct wall_question *question);

/*
 * For a source that sees only which waits there are now: the higher a wait's rank, the better its
 * claim to the time. @timed says that it has a timeout, which may change its @kind.
 */
int wait_kind__rank(enum wait_kind *kind, bool timed);

/* If running is no more than this part of the time, any split of it is near enough. */
#define WALL__SMALL_SHARE 0.10

/*
 * Add blocked time, given by enum wait_kind. A @service is idle while it waits for work; @nr_reads
 * is how many of its reads and writes a peer has ended meanwhile.
 */
void wall_times__add_waits(struct wall_times *times, const double *waits, bool service,
			   long nr_reads);

#endif /* __PERF_ANALYSIS_WALL_ENGINE_H */
