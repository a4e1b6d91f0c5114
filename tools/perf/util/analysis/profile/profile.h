/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PROFILE_PROFILE_H
#define __PERF_ANALYSIS_PROFILE_PROFILE_H

#include <linux/types.h>
#include <stdbool.h>

#include "analysis/base/index.h"

struct evsel;
struct part;
struct stacks;
struct trace;

/*
 * Samples or parts of the critical path, folded by keys. Tables, sites, flame graphs, annotation
 * and comparisons are all sums over its entries, so they agree.
 */

/**
 * struct profile_entry - All that has the same keys. A key that the profile lacks is 0.
 * @comm: The thread's name. Equal names are one pointer.
 * @cgroup: Its id.
 * @slice: How many times the profile's @quantum had passed since the start.
 * @tid: The thread.
 * @cpu: The CPU.
 * @measure: Which of the profile's measures @weight is in.
 * @stack: Where, or 0 if that is not known.
 * @object: From a trace: what it waited for, or the lock that it held.
 * @command: From a trace: the object of its command line.
 * @node: For time: as in struct part.
 * @flags: For time: as in struct part.
 * @weight: The sum: of nanoseconds, or of the periods of samples.
 * @squares: And of the squares of the samples' weights, which is its variance.
 * @samples: How many.
 * @waits: How many waits.
 * @longest: The longest of those, in nanoseconds.
 */
struct profile_entry {
	const char *comm;
	u64 cgroup, slice;
	int tid, cpu, measure, stack, object, command, node, flags;
	double weight, squares;
	long samples, waits;
	u64 longest;
};

/**
 * struct profile - Set the first three, and zero the rest.
 * @stacks: Those of the entries. It does not own them.
 * @keys: What entries are told apart by, beside their code: BIT() of each enum scope_kind.
 * @quantum: For SCOPE__TIME, in nanoseconds.
 * @entries: The entries.
 * @nr_entries: How many.
 * @index: Finds an entry by its keys.
 * @measures: What weights are in: the periods of an event or, with no event, nanoseconds.
 * @nr_measures: How many.
 */
struct profile {
	struct stacks *stacks;
	unsigned int keys;
	u64 quantum;
	struct profile_entry *entries;
	int nr_entries;
	struct index index;
	struct measure {
		struct evsel *evsel;
	} *measures;
	int nr_measures;
};

/* The one after @entry, or with NULL the first; NULL after the last. */
static inline struct profile_entry *profile__next(const struct profile *p,
						  const struct profile_entry *entry)
{
	int at = entry ? entry - p->entries + 1 : 0;

	return at < p->nr_entries ? &p->entries[at] : NULL;
}

/* It declares "entry". */
#define profile__for_each_entry(p) \
	for (struct profile_entry *entry = NULL; (entry = profile__next(p, entry));)

/* Zero the keys of @entry that are not among @keys. */
void profile_entry__keep(struct profile_entry *entry, unsigned int keys);

/* The index of the measure of an event, or with NULL that of time. It is added if it is new. */
int profile__measure(struct profile *p, struct evsel *evsel);
/* Add @entry to the one that has its keys, less those that the profile lacks. */
void profile__add(struct profile *p, struct profile_entry entry);

/* Add parts of a path of @trace, whose stacks the profile has, in the measure of time. */
void profile__add_parts(struct profile *p, const struct trace *trace, const struct part *parts,
			int nr);
/* Add the trace's samples of one of its counters, in the measure of that event. */
void profile__add_counter(struct profile *p, const struct trace *trace, int counter);
/* Fold the entries anew. @rewrite may change each, or return false to drop it. */
void profile__rewrite(struct profile *p, bool (*rewrite)(struct profile_entry *entry, void *data),
		      void *data);
void profile__exit(struct profile *p);

/* The stack of the function that an entry is charged to: see stacks__function(). */
int profile__function(const struct profile *p, const struct profile_entry *entry);

/* Is it of time, and not of events? */
static inline bool profile__is_time(const struct profile *p)
{
	return p->nr_measures && !p->measures->evsel;
}

#endif /* __PERF_ANALYSIS_PROFILE_PROFILE_H */
