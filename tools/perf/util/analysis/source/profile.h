/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PROFILE_H
#define __PERF_ANALYSIS_PROFILE_H

#include <stdbool.h>
#include <linux/types.h>

#include "analysis/base/index.h"
#include "analysis/core/scope.h"
#include "analysis/core/wall-times.h"

struct addr_location;
struct perf_sample;

/*
 * The samples of a recording, added up by call chain. Tables, flame graphs and source lines are
 * all sums over its hits. Unlike hists, it depends on no global sort order, so any number of
 * profiles can exist at once.
 */

/**
 * struct spot - An address, as reached by way of its callers.
 * @dso: The file that it is in, or NULL if it was not mapped.
 * @sym: Its function, or NULL. With symbol_conf.inline_name, it may be an inlined one.
 * @addr: Relative to @map, as in struct addr_location. A caller's is within its call instruction.
 * @caller: The spot that called it, which comes earlier in the array; or -1.
 * @map: One of the mappings of @dso, or NULL.
 */
struct spot {
	struct dso *dso;
	struct symbol *sym;
	u64 addr;
	s64 caller;
	struct map *map;
};

/**
 * struct origin - Who took a sample. A field that the profile has no key for is 0.
 * @comm: Also for SCOPE__THREAD. Equal names are one pointer.
 * @cgroup: Its id.
 * @slice: How many times symbol_conf.time_quantum had passed since the start.
 * @tid: The thread.
 * @cpu: The CPU.
 */
struct origin {
	const char *comm;
	u64 cgroup, slice;
	int tid, cpu;
};

/**
 * struct hit - The samples of one event at one spot.
 * @origin: Who took them.
 * @evsel: The event.
 * @spot: The innermost frame.
 * @state: For the wall clock: a leaf of its tree, or the parent if the leaf is not known.
 * @in_call: For the wall clock: the time is that of a system call or a fault.
 * @weight: The sum of their periods. For the wall clock, nanoseconds of the elapsed time.
 * @squares: And of the squares of those, which is its variance.
 * @samples: How many.
 */
struct hit {
	struct origin origin;
	struct evsel *evsel;
	int spot;
	u16 state, in_call;
	double weight, squares;
	long samples;
};

/**
 * struct profile - Set the first five, and zero the rest.
 * @keys: What hits are told apart by, beside their spots: BIT() of each enum scope_kind.
 * @wall_clock: Weigh by elapsed time. Without waits, that is the time in a clock or in cycles.
 * @chains: Follow the call chains. Otherwise no spot has a caller.
 * @needs_parent: Drop the samples whose chains have nothing that matches --parent.
 * @max_stack: How many frames of a chain to follow.
 * @start: The time of the first sample.
 * @spots: The spots.
 * @nr_spots: How many.
 * @hits: The hits.
 * @nr_hits: How many.
 * @has_chains: Some spot has a caller.
 * @has_waits: For the wall clock: it is a recording of 'perf record --wall-clock'.
 * @totals: Then, the times of the whole run.
 * @clock: For the wall clock: the event that gives the running time, or NULL if cycles do.
 * @timeless: There are no cycles either.
 * @user_only: That takes no samples in the kernel.
 * @nominal: Nothing says how long the cycles took, and they count as 3 to a nanosecond.
 * @is_time: Private: by the index of an evsel, whether it gives running time.
 * @nr_events: Private.
 * @weigher: Private.
 * @spot_index: Private.
 * @hit_index: Private.
 * @names: Private: see profile__name().
 * @chain: Private: room for the frames of one sample.
 */
struct profile {
	unsigned int keys;
	bool wall_clock, chains, needs_parent;
	int max_stack;
	u64 start;
	struct spot *spots;
	int nr_spots;
	struct hit *hits;
	int nr_hits;
	bool has_chains, has_waits;
	struct wall_times totals;
	struct evsel *clock;
	bool timeless, user_only, nominal;
	bool *is_time;
	int nr_events;
	struct weigher *weigher;
	struct index spot_index, hit_index;
	struct strlist *names;
	struct spot *chain;
};

/* Add a sample that machine__resolve() has made @al of, unless a filter drops it. 0 or -errno. */
int profile__add(struct profile *p, struct perf_sample *sample, struct addr_location *al);

/* After the last sample. */
void profile__finish(struct profile *p);
void profile__exit(struct profile *p);

/* A copy of @name that lasts as long as the profile. Equal names give one pointer. */
const char *profile__name(struct profile *p, const char *name);

/*
 * The spot of the function that a hit is charged to: never an inlined one. For time in a call, it
 * is the code that asked for it, outside the kernel and the language's own libraries.
 */
int profile__function(const struct profile *p, const struct hit *hit);

/* The function that called the one at @spot, never an inlined one; or -1. */
int profile__caller(const struct profile *p, int spot);

/* What to call a frame: its function or, in brackets, its file. It is a profile__name(). */
const char *profile__frame_name(struct profile *p, int spot);

/* Does it stand for time of which there is no sample? */
static inline bool spot__is_nowhere(const struct spot *spot)
{
	return !spot->dso && !spot->addr;
}

/* The short name of a spot's file. */
const char *spot__file(const struct spot *spot);

#endif /* __PERF_ANALYSIS_PROFILE_H */
