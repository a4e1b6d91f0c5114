/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PATH_TIMELINE_H
#define __PERF_ANALYSIS_PATH_TIMELINE_H

#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/base/index.h"
#include "analysis/path/path.h"
#include "analysis/path/spans.h"
#include "analysis/trace/trace.h"

/*
 * What the files of this folder share.
 *
 *   trace -> spans.c, ticks.c -> waits.c, joins.c --> walk.c or busy.c -> parts.c -> path.c
 *            states and samples  who ended each wait  whose time it is    at which stack
 */

/* How long after its waker's run a wake-up may come: through an idle CPU of a guest ... */
#define NEAR		(200 * NSEC_PER_USEC)
/* ... from a process that closes its files after its exit record ... */
#define NEAR_EXIT	(2 * NSEC_PER_MSEC)
/* ... and if only a thread of the program can have ended the wait. */
#define FAR		(50 * NSEC_PER_MSEC)

/* A sample of the clock that stands for @ns of CPU time, or one that was missed in the kernel. */
struct tick {
	u64 time, ns;
	int stack, command;
	bool kernel, spins;
};

struct ticks {
	struct tick *items;
	int nr;
};

/* What else shows where a thread was in the kernel, from the best evidence to the worst. */
enum { HINT__CALL, HINT__FAULT, HINT__SYSCALL, HINT__MAX };

struct life {
	struct ticks ticks, hints[HINT__MAX];
	int process;		/* the first thread of that */
	int killer;		/* the thread whose exit took this one with it, or itself */
	int fork;		/* if it has no sample, the stack of a slow fork() that made it */
	u64 ran;
	bool exited;
	bool keeps_house;	/* a runtime's thread for chores, by its stack or name */
};

/* Runs that do not overlap, in order: those on one CPU, or those of one thread on no known CPU. */
struct lane {
	struct lane_run {
		u64 start, end;
		int thread;
	} *runs;
	int nr;
};

struct timeline {
	struct spans spans;
	struct life *lives;
	int nr_threads;
	struct lane *lanes;		/* by CPU, and then the others */
	int nr_lanes, nr_cpus;
	struct intlist *processes;	/* by its number, the life of the first thread of each */
	double throttled;		/* the part of the waiting behind others that was that */
	double lost, on_mutex, on_gil;
	long nr_reads;			/* that a peer has ended */
	u8 folds;			/* the @kind of TRACE__FOLDED, or 0 */
};

static inline const struct timeline *spans__timeline(const struct spans *spans)
{
	return container_of(spans, const struct timeline, spans);
}

/* The last span of a thread, or NULL. */
static inline struct span *timeline__last(const struct timeline *tl, int thread)
{
	const struct thread_spans *row = &tl->spans.threads[thread];

	return row->nr ? &row->items[row->nr - 1] : NULL;
}

/* Was @span the last thing that the thread did? */
static inline bool timeline__exits(const struct timeline *tl, int thread, const struct span *span)
{
	return tl->lives[thread].exited && span == timeline__last(tl, thread);
}

static inline bool wait_kind__is_timer(enum wait_kind kind)
{
	return kind == WAIT__SLEEP || kind == WAIT__TIMEOUT;
}

static inline bool wait_kind__is_mutex(enum wait_kind kind)
{
	return kind == WAIT__MUTEX || kind == WAIT__GIL;
}

static inline bool wait_kind__is_read(enum wait_kind kind)
{
	return kind == WAIT__OWN_PIPE || kind == WAIT__OUTSIDE || kind == WAIT__PEER;
}

/* spans.c: the first thread of the process with this number, or -1. */
int timeline__process(const struct timeline *tl, int pid);

/* ticks.c: add those that a thread missed; and find the one in (@from, @to] nearest to @time. */
void timeline__add_missed_ticks(struct timeline *tl, int thread);
const struct tick *ticks__nearest(const struct ticks *ticks, u64 time, u64 from, u64 to);

/* sweep.c: a thread goes from the span @left to the span @entered. Either may be NULL. */
struct change {
	u64 time;
	struct span *left, *entered;
	int thread;
};

/* Show @take all the changes from @start to @end, in order. The first enter the spans under way. */
void timeline__sweep(const struct timeline *tl, u64 start, u64 end,
		     void (*take)(void *data, const struct change *change), void *data);

/* waits.c and joins.c */
void timeline__find_wakers(struct timeline *tl);
void timeline__judge_waits(struct timeline *tl);

/*
 * A path in the making. Its running time has the node WALL__RUNNING and no stack yet, and folded
 * time has the node FOLDED.
 */
#define FOLDED WALL__MAX

struct draft {
	const struct timeline *tl;
	struct path *path;
	struct trace_mark *intervals;	/* they do not overlap, and the latest is first */
	int nr_intervals;
};

/* parts.c: add the time from @start to @end of a span, or return NULL if it does not count. */
struct part *draft__add(struct draft *draft, int thread, const struct span *span, u64 start,
			u64 end);
/* Add time in which @wait had yet to end, although its waker had done its part. */
void draft__add_gap(struct draft *draft, int thread, const struct span *wait, u64 start, u64 end);
/* Add time after the exit record of a thread. */
void draft__add_teardown(struct draft *draft, int thread, u64 start, u64 end);
/* Give the running time its stacks, and find what ran off the path. */
void draft__divide(struct draft *draft);

/* serial.c: set WALL__SERIAL and those after it, if few threads ran for much of the run. */
void timeline__find_serial(const struct timeline *tl, double *ns);

/* walk.c: walk back through each interval from its thread; or with none, from the exit. */
void draft__walk(struct draft *draft);
/* busy.c: share each instant of an interval. */
void draft__share(struct draft *draft, u64 start, u64 end);

#endif /* __PERF_ANALYSIS_PATH_TIMELINE_H */
