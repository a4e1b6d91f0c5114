/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SITES_REGIONS_H
#define __PERF_ANALYSIS_SITES_REGIONS_H

#include <linux/types.h>

#include "analysis/sites/sites.h"

struct spans;
struct trace_mark;

/*
 * The regions of a run: those that the program marked, or else the requests of a service. It is a
 * pure function of the spans, which have to outlive it. Times are in nanoseconds.
 */

/* A site of the slowest instances, and what each had there that a typical one did not. */
struct slow_site {
	const struct site *site;
	double extra;
};

/**
 * struct slowest - The instances that were slow beyond noise, and not just for want of a CPU.
 * @marks: At most 2 % of all.
 * @nr: How many.
 * @extra: How much longer than a typical one they took, on average.
 * @sites: All their sites.
 * @named: Those that explain it, from the largest down.
 * @nr_named: How many; 1 at least.
 */
struct slowest {
	struct trace_mark *marks;
	int nr;
	double extra;
	struct sites sites;
	struct slow_site *named;
	int nr_named;
};

/**
 * struct region - All the instances of one name. Their times leave out what probes took.
 * @name: As marked.
 * @count: How many.
 * @total: Their sum.
 * @median: Of their times.
 * @p99: Their 99th percentile, by the nearest rank.
 * @max: The longest.
 * @slowest: NULL if they differ only by noise.
 */
struct region {
	const char *name;
	int count;
	u64 total, median, p99, max;
	struct slowest *slowest;
};

/**
 * struct regions - A zeroed one is empty.
 * @trace: What they are of.
 * @items: From the largest total down.
 * @nr: How many.
 * @requests: The marks of the region "request", if the program did not make them itself.
 * @nr_requests: How many.
 */
struct regions {
	const struct trace *trace;
	struct region *items;
	int nr;
	struct trace_mark *requests;
	int nr_requests;
};

/* All of them, or with --region only the one with that @name. */
void regions__init(struct regions *regions, const struct spans *spans, const char *name);
void regions__exit(struct regions *regions);

#endif /* __PERF_ANALYSIS_SITES_REGIONS_H */
