/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_QUANTITY_H
#define __PERF_ANALYSIS_QUANTITY_H

#include "analysis/core/findings.h"
#include "analysis/event/event-id.h"

struct view;

/**
 * struct quantity - An event, a metric or a time, in one scope of one result.
 * @name: Its label or name.
 * @unit: Or empty.
 * @scope: The name of the scope.
 * @pmu: Or empty.
 * @cgroup: Or empty.
 * @id: For an event; else NULL.
 * @whole: Its scope is the whole.
 * @percent: It is a percentage.
 * @repeat: An earlier event of its scope is the same one.
 * @fell_back: It is of user space only, and as far as is known nobody asked for that.
 * @levels: The privilege levels that the labels of its events exclude.
 * @scale: For an event, what its count was multiplied by.
 * @value: NaN if there is none.
 * @error: The standard error of a mean of runs, or NaN.
 * @verdict: Of the value.
 * @obstacle: Why no condition can be tested on the value, as the end of "it ..."; or NULL.
 */
struct quantity {
	char *name;
	const char *unit, *scope, *pmu, *cgroup;
	const struct event_id *id;
	bool whole, percent, repeat, fell_back;
	u8 levels;
	double scale, value, error;
	enum verdict verdict;
	const char *obstacle;
};

/**
 * struct side - The quantities of a view, scope by scope.
 * @view: The view; its result may be NULL.
 * @quantities: The quantities.
 * @nr: How many.
 * @runs: How many runs they are the mean of.
 */
struct side {
	const struct view *view;
	struct quantity *quantities;
	int nr, runs;
};

/* @all: also those of events that a scope has no count of, so that the list is always the same. */
void side__init(struct side *side, const struct view *view, bool all);
void side__exit(struct side *side);

/* The quantity of the whole with this name, or NULL. */
const struct quantity *side__find(const struct side *side, const char *name);

#endif /* __PERF_ANALYSIS_QUANTITY_H */
