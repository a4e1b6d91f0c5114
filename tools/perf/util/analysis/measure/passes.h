/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PASSES_H
#define __PERF_ANALYSIS_PASSES_H

#include <stdbool.h>

struct evlist;
struct evsel;
struct findings;
struct perf_stat_config;
struct target;

/*
 * Measuring an evlist a part at a time. Each pass runs the workload with copies of some of the
 * events, and yields their counts. The evlist itself is never opened.
 */

struct passes;

/**
 * struct pass_ops - What the caller does with a pass.
 * @run: Runs the workload once with @evlist open, and returns its exit status.
 * @yield: Takes the counts in @counted, which are those of the whole evlist's @event'th.
 * @data: For both.
 */
struct pass_ops {
	int (*run)(struct evlist *evlist, void *data);
	void (*yield)(int event, struct evsel *counted, void *data);
	void *data;
};

/* Call it before the evlist has counts. @exclusive: give every event a counter to itself. */
struct passes *passes__new(struct evlist *evlist, struct perf_stat_config *config,
			   struct target *target, bool exclusive, struct pass_ops ops);
void passes__delete(struct passes *passes);

/*
 * The target is not run again, but goes on: the passes are windows of its time. @level1, by
 * position in the evlist, are counted in every window, to see whether it changed between them.
 */
void passes__use_windows(struct passes *passes, const bool *level1);

/* Make the pass in hand the last. @why completes "the rest was not measured, because ...". */
void passes__stop(struct passes *passes, const char *why);

/* Why some events that were asked for have not been counted; or NULL. */
const char *passes__unfinished(const struct passes *passes);

/* Forget what has been counted, for the next run of -r. */
void passes__reset(struct passes *passes);

/**
 * passes__measure() - Count events that have not been counted yet, in the fewest passes.
 * @passes: The passes.
 * @wanted: By position in the evlist; NULL for all.
 * @purpose: What to tell a user who is watching.
 *
 * Return: 0, or the status of the workload, which is not run again once it has failed.
 */
int passes__measure(struct passes *passes, const bool *wanted, const char *purpose);

/* Add a finding if the passes did not see the same behaviour, or stopped early. */
void passes__report(const struct passes *passes, struct findings *findings);

#endif /* __PERF_ANALYSIS_PASSES_H */
