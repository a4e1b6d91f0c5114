/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_METRICS_TABLE_H
#define __PERF_ANALYSIS_METRICS_TABLE_H

#include "analysis/core/metrics.h"

struct model;

/*
 * Binding a model to readings. Its operands are matched with their events by encoding, and its
 * formulas are copied into a set of metrics with all that is constant for those events folded.
 * An event that the readings lack becomes a missing operand, so binding to no events lists
 * those that are needed.
 */

/**
 * struct table_binder - Set @m to @no_sent, zero the rest, and call table_binder__bind().
 * @m: The set that gets the formulas.
 * @pmu: With @cgroup and @exclude, whose events to use.
 * @cgroup: See @pmu.
 * @exclude: See @pmu.
 * @smt: What #smt_on is.
 * @core_wide: What #core_wide is.
 * @general: The events are those of a model without perf_metrics.
 * @no_corrections: Take a missing event for 0.
 * @no_sent: Leave aside the percentages that a saved file gave.
 * @max_level: If not 0: to a threshold, the top-down nodes below this level are unknown.
 * @model: The model.
 * @copies: By node of the model's graph, that of the set's, once it has been copied.
 * @absent: The last event that has_event() did not find.
 */
struct table_binder {
	struct metrics *m;
	const char *pmu, *cgroup;
	u8 exclude;
	bool smt, core_wide, general, no_corrections, no_sent;
	int max_level;
	const struct model *model;
	int *copies;
	const char *absent;
};

/*
 * @model has to last until table_binder__exit(); what was added to the set does not need it. A copy
 * of a binder can be bound anew, for another variant of the formulas.
 */
void table_binder__bind(struct table_binder *b, const struct model *model);
void table_binder__exit(struct table_binder *b);

/* Its first supported event of this kind and these exclude bits, or any clock; else -1. */
int table_binder__event(const struct table_binder *b, enum event_kind kind, u8 exclude);

/* The nodes in the set's graph for the value and the threshold of the model's @metric. */
int table_binder__value(struct table_binder *b, int metric);
int table_binder__threshold(struct table_binder *b, int metric);

/* Does the value of the model's @metric depend on an event that is missing or unsupported? */
bool table_binder__lacks(struct table_binder *b, int metric);

/**
 * table_binder__choose() - Set @smt and @core_wide to suit the events that there are.
 * @b: A binder that has added nothing yet.
 * @level: Go by the model's tree down to this level; or, with 0, by the metrics of -M.
 *
 * Return: The SMT state that the events show, if the readings did not know it.
 */
enum smt_state table_binder__choose(struct table_binder *b, int level);

/* Add the model's metric @index to the set. @metric has what the model does not. */
int table_binder__add(struct table_binder *b, int index, struct metric metric);

/*
 * Make an unbound binder for each PMU and cgroup that has core events, with their commonest
 * exclude bits; or for no PMU, if none has. Returns how many. The caller frees the array.
 */
int metrics__binders(struct metrics *m, struct table_binder **binders);

/*
 * Add the metrics and groups of a list like -M's, for every PMU and cgroup. Returns the first
 * unknown name, which the caller frees, or NULL.
 */
char *metrics__add_named(struct metrics *m, const char *list);

#endif /* __PERF_ANALYSIS_METRICS_TABLE_H */
