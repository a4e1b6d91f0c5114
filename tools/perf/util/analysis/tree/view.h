/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_VIEW_H
#define __PERF_ANALYSIS_VIEW_H

#include <stdbool.h>
#include <linux/compiler.h>

#include "analysis/core/tally.h"
#include "analysis/tree/phases.h"

struct models;
struct readings;
struct stat_result;
struct topdown;

/**
 * struct request - What to compute from counts, wherever they come from.
 * @topdown: The trees.
 * @wall_clock: The tree of elapsed time, if the readings have its times.
 * @level: The depth of the first; 0 is as deep as the events allow.
 * @deepest_only: Only that level is shown. Leave out what it does not rest on, but for level 1.
 * @causes: Their tma_bottleneck_* metrics too.
 * @top: See struct topdown.
 * @metrics: As for -M, to be bound to the events that there are; or NULL.
 * @lenient: Pass over what this CPU has no formula for.
 * @shadows: The ratios beside events.
 * @by_scope: See struct findings.
 * @models: Optional: where the trees' models are kept, so that they are compiled only once.
 */
struct request {
	bool topdown, wall_clock;
	int level;
	bool deepest_only, causes;
	int top;
	const char *metrics;
	bool lenient, shadows, by_scope;
	struct models *models;
};

/* What keeps a request that is not lenient from being met. */
enum view_problem {
	VIEW__NO_PROBLEM,
	VIEW__NO_CAUSES,	/* the rest of the request is met */
	VIEW__NO_TREE,
	VIEW__UNKNOWN_METRIC,
};

/**
 * struct view - A result, its trees and its past. A zeroed one is empty.
 * @result: The result.
 * @topdown: Its trees, if they were asked for; else @wall, so that what takes any tree gets that.
 * @wall: Its tree of elapsed time, if that was asked for.
 * @tally: Its earlier intervals and runs.
 * @phases: Those of the intervals of its last run.
 * @problem: What view__prepare() found.
 * @unknown_metric: With VIEW__UNKNOWN_METRIC, its name.
 * @gap: Why it is not of all that was measured or saved, or empty.
 */
struct view {
	struct stat_result *result;
	struct topdown *topdown, *wall;
	struct tally tally;
	struct phases phases;
	enum view_problem problem;
	char unknown_metric[128], gap[256];
};

/* The trees of the counters, or NULL. */
static inline struct topdown *view__counted(const struct view *view)
{
	return view->topdown == view->wall ? NULL : view->topdown;
}

/* Make a new result, and return its readings for the caller to add events to. The past stays. */
struct readings *view__renew(struct view *view);
void view__exit(struct view *view);

/* Add what the request asks for. Nonzero with a problem: -EINVAL if the request is at fault. */
int view__prepare(struct view *view, const struct request *request);

/* Evaluate one interval, or one run of several. */
void view__evaluate(struct view *view);

/* Evaluate the final counts; with @means, the means of the runs. */
void view__finish(struct view *view, bool means);

/* Add an evaluated interval or run to the tally. */
void view__tally(struct view *view);

/* End the run that the tallied intervals make up, if there are any. */
void view__end_run(struct view *view);

/* Make a tallied view that of its total. */
void view__total(struct view *view);

/* Say that something is missing from the view. The first reason is kept. */
__printf(2, 3) void view__note_gap(struct view *view, const char *format, ...);

#endif /* __PERF_ANALYSIS_VIEW_H */
