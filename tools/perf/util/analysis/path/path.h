/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PATH_PATH_H
#define __PERF_ANALYSIS_PATH_PATH_H

#include <linux/types.h>
#include <stdbool.h>

#include "analysis/core/wall-times.h"

struct spans;
struct trace_mark;

/*
 * The critical path: each instant of the elapsed time, charged to what held the program up. It is
 * found by walking back from the exit, through a thread while it runs or waits for something
 * outside, and over to its waker where one of the program's own threads ended its wait. With no
 * exit, each instant is shared by the threads that were busy. It is a pure function of the spans.
 */

/* The flags of a part. */
#define PART__IN_CALL	0x1	/* a wait, a system call or a fault: see stacks__function() */
#define PART__IDLE	0x2	/* a service waited for work */
#define PART__QUEUED	0x4	/* this thread ran, while the one on the path waited for its CPU */
#define PART__HOLDING	0x8	/* it held the lock @object, for which the path waited */
#define PART__GUESSED	0x10	/* the path came here by way of a waker that is a guess */
#define PART__SPUN_FOR	0x20	/* the thread on the path spun, and this is what it waited for */

/**
 * struct part - Some time of one thread, in one node of the tree and at one stack.
 * @start: When it began.
 * @end: When it ended.
 * @ns: How much of the elapsed time it stands for. Off the path, it is CPU time.
 * @thread: The index of the trace's thread.
 * @stack: Where, or 0 if that is not known.
 * @object: What it waited for, or 0.
 * @lock: The object of the mutex that it held while the path waited for that, or 0.
 * @command: The object of the thread's command line.
 * @samples: How many samples or polls it rests on.
 * @waits: For a wait: how many it stands for. That is 1, or 0 for a further piece, unless folded.
 * @cpu: Where it ran, or -1.
 * @node: A leaf of the tree, as an enum wall_time; or its parent if the leaf is not known.
 * @flags: PART__IN_CALL and the others.
 */
struct part {
	u64 start, end;
	double ns;
	int thread, stack, object, lock, command, samples, waits;
	s16 cpu;
	u8 node, flags;
};

/**
 * struct path - Its parts, and what they come to.
 * @parts: Those on the path, in any order. They add up to the elapsed time.
 * @nr_parts: How many.
 * @off_path: What ran without holding the program up.
 * @nr_off_path: How many.
 * @times: The sums of @parts by node, and what the findings rest on.
 * @busy: There was no exit to walk back from, so the shares are of busy time.
 */
struct path {
	struct part *parts;
	int nr_parts;
	struct part *off_path;
	int nr_off_path;
	struct wall_times times;
	bool busy;
};

/* Of the whole run; or, if it has TRACE__ENABLED marks, of the time in those. */
void path__init(struct path *path, const struct spans *spans);
/*
 * Of the time inside these marks, which may nest and overlap. Each is walked back from its end, on
 * its thread. A million of them, one at a time or all at once, cost no more than the whole run.
 */
void path__init_marks(struct path *path, const struct spans *spans, const struct trace_mark *marks,
		      int nr);
void path__exit(struct path *path);

#endif /* __PERF_ANALYSIS_PATH_PATH_H */
