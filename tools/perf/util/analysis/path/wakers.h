/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PATH_WAKERS_H
#define __PERF_ANALYSIS_PATH_WAKERS_H

#include <linux/hash.h>
#include <linux/list.h>

#include "analysis/path/timeline.h"

/* waits.c goes over the waits in the order of their ends, and asks wakers.c who ended each. */

/* How many threads that run, or that have stopped, are looked at. */
#define MAX_RUNNING	32
#define MAX_STOPPED	8
#define MAX_CANDIDATES	(MAX_RUNNING + MAX_STOPPED + 4)
/* A thread that was closest to this many wake-ups in a row is not there by chance. */
#define PARTNER_VOTES	2

/* The last polled waits: by whether a thread was near their end, and by length. */
#define LENGTHS 10
struct examples {
	const struct span *waits[2][LENGTHS];
};

struct actor {
	struct span *at;	/* the span that it is in, or was in last */
	struct span *run;	/* the last of those in which it ran, or NULL */
	struct list_head node;
	u64 objects;		/* a Bloom filter of those that it ever waits for */
	int partner, votes;	/* the thread that is mostly near when it wakes */
	int waker, asker;	/* its last; and the last that ended a wait for a socket */
	int child, dead_child;	/* of a process, the last to start and to end */
	int timers;		/* how many waits in a row were for those */
	u64 died;		/* of a process that is exiting, when its last thread did */
	bool waits, timed_out, reaped;
	struct examples examples;
	const struct span *unwound;	/* its last wait of which a poll got the stack */
};

struct candidate {
	int thread;
	struct span *run;
	u64 gap;		/* from that to the wake-up */
	u64 edge;		/* CPU time from there to its block or exit, or its own wake-up */
	u64 cost;
	bool sure;
};

struct search {
	struct timeline *tl;
	const struct trace *trace;
	struct actor *actors;
	struct list_head running, stopped;	/* the last to change first */
	struct examples examples;
	u64 *last_polled;	/* by stack: the start of the last wait that a poll saw there */
	/* The wait in hand, and when its thread got a CPU again. */
	int thread;
	struct span *wait;
	u64 resumed;
	struct candidate candidates[MAX_CANDIDATES];
	int nr_candidates;
	bool exits;		/* one of them is a child or the peer, and is just exiting */
};

static inline u64 object_bits(const struct trace *trace, int object)
{
	u64 hash = (trace->objects[object].id ?: (u64)object) * GOLDEN_RATIO_64;

	return object ? 1ULL << (hash >> 58) | 1ULL << (hash >> 52 & 63) : 0;
}

/* Take a wait or a spin in hand, and find the threads that ran during it. */
void search__start(struct search *s, int thread, struct span *wait);
/* The one that woke, blocked or exited closest to the wake-up, if any did; or NULL. */
const struct candidate *search__near(const struct search *s);
/* Is its run the exit of another process? */
bool search__has_ended(const struct search *s, const struct candidate *c);
/* Give the wait the likeliest waker that its kind allows, if there is one. */
void search__choose(struct search *s);

#endif /* __PERF_ANALYSIS_PATH_WAKERS_H */
