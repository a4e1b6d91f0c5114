/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SITES_H
#define __PERF_ANALYSIS_SITES_H

#include "analysis/base/index.h"
#include "analysis/sites/code.h"

struct hit;
struct profile;

/*
 * From samples to something to edit. Each sample is charged to the nearest line of the user's own
 * on its call chain, through inlined functions and libraries. Without such a line it goes to the
 * nearest function of theirs, then to the function that it fell in, then to its file.
 *
 *	struct sites sites = {};
 *
 *	for (int i = 0; i < profile->nr_hits; i++)
 *		sites__add(&sites, profile, &profile->hits[i], NULL);
 *	sites__finish(&sites);
 *	...
 *	sites__exit(&sites);
 *
 * The hits may come from several recordings, each of which may be closed once it has been added.
 */

#define ROUTE__CALLERS	3

/**
 * struct route - How a site is reached, and what it calls. A stripped function is "[its file]".
 * @callers: Of the site's function, the nearest first; NULL after the last.
 * @callee: What the own line calls on the way to the leaf, or NULL if it is the leaf.
 * @indirect: There are more functions between that and the leaf.
 */
struct route {
	const char *callers[ROUTE__CALLERS];
	const char *callee;
	bool indirect;
};

/**
 * struct site - A place that samples are charged to. Where they differ, it has what most have.
 * @own: The frame of the user's, or NULL. It has no file if there are no line tables.
 * @text: The source of that line, without its indentation; or NULL.
 * @leaf: The innermost frame in user space, if there is one. It may be @own.
 * @symbol: The function that @leaf is inlined into, or its own; NULL in a stripped file.
 * @route: The way through @own to @leaf.
 * @waits: Its samples are of waits, not of running.
 * @cause: What it waits for, or why it is in the kernel: "a page fault". Else NULL.
 * @instruction: The kind that most of a timer's samples waited for.
 * @lacking: The binary whose symbols or line tables would say more, or NULL.
 * @weight: The sum of its hits'.
 * @cause_weight: The part of that which has @cause.
 * @instruction_weight: Likewise, for @instruction.
 * @samples: How many.
 * @ways: Private.
 * @nr_ways: Private.
 */
struct site {
	const struct code_frame *own;
	const char *text;
	const struct code_frame *leaf;
	const char *symbol;
	struct route route;
	bool waits;
	const char *cause;
	enum instruction_kind instruction;
	const struct binary *lacking;
	double weight, cause_weight, instruction_weight;
	long samples;
	struct way *ways;
	int nr_ways;
};

/**
 * struct sites - A zeroed one is empty.
 * @items: All of them. Once finished, from the largest down.
 * @nr: How many.
 * @weight: The sum of theirs.
 * @samples: Likewise.
 * @code: What their frames and strings belong to.
 * @keys: Private.
 * @index: Private.
 */
struct sites {
	struct site *items;
	int nr;
	double weight;
	long samples;
	struct code code;
	struct site_key *keys;
	struct index index;
};

/*
 * Charge a hit of @profile. @wait is what it waited for, such as "a lock", or NULL if it ran.
 * Samples of the clock that ran in user space go to the instruction that they waited for.
 */
void sites__add(struct sites *sites, const struct profile *profile, const struct hit *hit,
		const char *wait);

/* Fill the sites in and sort them. Nothing can be added afterwards. */
void sites__finish(struct sites *sites);
void sites__exit(struct sites *sites);

static inline double site__percent(const struct sites *sites, const struct site *site)
{
	return 100 * site->weight / sites->weight;
}

#endif /* __PERF_ANALYSIS_SITES_H */
