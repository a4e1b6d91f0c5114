/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_METRICS_TABLE_H
#define __PERF_ANALYSIS_METRICS_TABLE_H

#include "analysis/core/metrics.h"

/*
 * Formulas from a model's tables, bound by encoding to whatever events the readings have. An
 * event that they lack becomes a missing operand, so binding to no events lists those needed.
 */

/**
 * struct table_binder - Set @m, @pmu, @cgroup and @exclude, and zero the rest.
 * @m: The set that gets the nodes.
 * @pmu: With @cgroup and @exclude, whose events to use.
 * @cgroup: See @pmu.
 * @exclude: See @pmu.
 * @smt: What #smt_on is.
 * @core_wide: What #core_wide is.
 * @general: Use a metric's "_general" form, which does without perf_metrics, where it has one.
 * @own_thread: Estimate what any=1 would count from this thread's own events.
 * @no_corrections: Take a missing event for 0.
 * @no_sent: Leave a sender's figures aside.
 * @max_level: While compiling a threshold: top-down nodes below this level are unknown.
 * @names: Private.
 * @known: Private: what each name resolved to.
 * @nr_known: Private.
 * @depth: Private.
 * @absent: Private: the last event that has_event() did not find.
 */
struct table_binder {
	struct metrics *m;
	const char *pmu, *cgroup;
	u8 exclude;
	bool smt, core_wide, general, own_thread, no_corrections, no_sent;
	int max_level;
	struct formula_names names;
	struct known_name *known;
	int nr_known, depth;
	char absent[96];
};

/* One with the same events and variant of the formulas, for another set. */
struct table_binder table_binder__like(const struct table_binder *b, struct metrics *m);
void table_binder__exit(struct table_binder *b);
int table_binder__compile(struct table_binder *b, const char *formula);

/* Does the node depend on an event that is missing or unsupported? */
bool table_binder__lacks(struct table_binder *b, int node);

/**
 * table_binder__choose() - Set the variant of the formulas to suit the events that there are.
 * @b: The binder.
 * @entries: The metrics wanted.
 * @nr: How many.
 *
 * Return: The SMT state that the events show, if the readings did not know it.
 */
enum smt_state table_binder__choose(struct table_binder *b, const struct pmu_metric *entries,
				    int nr);

/* Add a metric, with its threshold. @metric has what the entry does not. */
int table_binder__add(struct table_binder *b, const struct pmu_metric *entry, struct metric metric);

/*
 * Make a binder for each PMU and cgroup that has core events, with their commonest exclude
 * bits; or for no PMU, if none has. Returns how many. The caller frees the array.
 */
int metrics__binders(struct metrics *m, struct table_binder **binders);

/*
 * Add the metrics and groups of a list like -M's; with @choose, in the variant that suits the
 * events. Returns the first unknown name, which the caller frees, or NULL.
 */
char *table_binder__add_named(struct table_binder *b, const char *list, bool choose);

/* The same for every PMU and cgroup. */
char *metrics__add_named(struct metrics *m, const char *list);

#endif /* __PERF_ANALYSIS_METRICS_TABLE_H */
