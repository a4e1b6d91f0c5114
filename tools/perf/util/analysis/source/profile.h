/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PROFILE_H
#define __PERF_ANALYSIS_PROFILE_H

#include <stdbool.h>
#include <linux/types.h>

#include "analysis/base/index.h"
#include "analysis/core/scope.h"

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
 * @weight: The sum of their periods.
 * @squares: And of the squares of those, which is its variance.
 * @samples: How many.
 */
struct hit {
	struct origin origin;
	struct evsel *evsel;
	s64 spot;
	double weight, squares;
	long samples;
};

/**
 * struct profile - Set the first four, and zero the rest.
 * @keys: What hits are told apart by, beside their spots: BIT() of each enum scope_kind.
 * @chains: Follow the call chains. Otherwise no spot has a caller.
 * @needs_parent: Drop the samples whose chains have nothing that matches --parent.
 * @max_stack: How many frames of a chain to follow.
 * @start: The time of the first sample.
 * @spots: The spots.
 * @nr_spots: How many.
 * @hits: The hits.
 * @nr_hits: How many.
 * @has_chains: Some spot has a caller.
 * @spot_index: Private.
 * @hit_index: Private.
 * @names: Private: see profile__name().
 * @chain: Private: room for the frames of one sample.
 */
struct profile {
	unsigned int keys;
	bool chains, needs_parent;
	int max_stack;
	u64 start;
	struct spot *spots;
	int nr_spots;
	struct hit *hits;
	int nr_hits;
	bool has_chains;
	struct index spot_index, hit_index;
	struct strlist *names;
	struct spot *chain;
};

/* Add a sample that machine__resolve() has made @al of, unless a filter drops it. 0 or -errno. */
int profile__add(struct profile *p, struct perf_sample *sample, struct addr_location *al);
void profile__exit(struct profile *p);

/* A copy of @name that lasts as long as the profile. Equal names give one pointer. */
const char *profile__name(struct profile *p, const char *name);

/* The spot of the function that a hit is charged to: never an inlined one. */
int profile__function(const struct profile *p, const struct hit *hit);

/* The function that called the one at @spot, never an inlined one; or -1. */
int profile__caller(const struct profile *p, int spot);

/* What to call a frame: its function or, in brackets, its file. It is a profile__name(). */
const char *profile__frame_name(struct profile *p, int spot);

/* The short name of a spot's file. */
const char *spot__file(const struct spot *spot);

#endif /* __PERF_ANALYSIS_PROFILE_H */
