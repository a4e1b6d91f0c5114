/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_METRICS_H
#define __PERF_ANALYSIS_METRICS_H

#include <math.h>

#include "analysis/core/readings.h"
#include "util/formula.h"

struct pmu_metric;

/*
 * Every metric of a run, wherever its formula came from: a shadow metric, -M or a top-down
 * node. They are added once; each set of counts then gives a value and a verdict per scope.
 */

enum operand_type {
	OPERAND__COUNT,		/* the count times @factor */
	OPERAND__LONGEST,	/* the same, of the scope where it is largest: for duration_time */
	OPERAND__CONSTANT,	/* @factor if the event was counted, else 0: source_count() */
	OPERAND__AGGR_NR,
	OPERAND__SENT,		/* the mean of a sender's percentages, times @factor */
	OPERAND__PER_SECOND,	/* the count over the time that it was enabled */
	OPERAND__ELAPSED,	/* seconds, with no event */
	OPERAND__MISSING,	/* @missing, which is not among the events */
};

/* Flags of operands and of the values made from them, beside COUNT__*. */
#define VALUE__SENT	0x80	/* a sender's figure */
#define VALUE__ABSENT	0x40	/* not counted here, and that is no fault */
#define VALUE__TICKED	0x08	/* a cycles or slots count is above 0 */
#define VALUE__NONZERO	0x10	/* any other count is */
#define VALUE__APART	0x20	/* operands were counted at different times */

/**
 * struct operand - An input of the formulas.
 * @type: How its value is found.
 * @event: Its event, or -1.
 * @factor: See enum operand_type.
 * @missing: The name that the formula has for a missing one.
 * @node: Its node in the graph.
 * @used: A metric depends on it.
 * @event_asked: For the planner: it has looked for an event for @missing ...
 * @event_refused: ... and found none.
 */
struct operand {
	enum operand_type type;
	int event;
	double factor;
	char *missing;
	int node;
	bool used, event_asked, event_refused;
};

enum metric_origin {
	METRIC__SHADOW,
	METRIC__TABLE,
	METRIC__TREE,
	METRIC__CAUSE,
	METRIC__LEAD,	/* only in a model; in a result it is METRIC__TABLE, with @lead */
	METRIC__WALL,
};

/**
 * struct metric - A formula and how to show it.
 * @origin: Where it is from.
 * @name: Such as "tma_retiring" or "insn_per_cycle".
 * @unit: Such as "%" or "insn per cycle".
 * @title: For a table's metric, both as perf prints them: "%  tma_retiring".
 * @scale: What its formula is multiplied by.
 * @value: The node of its formula, or FORMULA__NONE.
 * @threshold: The node of its threshold, or FORMULA__NONE.
 * @event: The event it is printed beside, or -1.
 * @key: What the code that added it knows it by.
 * @percent: It is a percentage.
 * @level: Its top-down level, or 0.
 * @domain: For a top-down node, what it is a share of: "slots", "cycles", "stalls" or "uops".
 * @uncorrected: The events that its formula has small corrections from are missing.
 * @hidden: It is there only to be checked, because a metric that is shown rests on it.
 * @lead: It is shown under a node of the tree, as what to look at next.
 * @pmu: With @cgroup and @exclude, what it measures.
 * @cgroup: See @pmu.
 * @exclude: See @pmu.
 * @family: Set by metrics__add(): the first metric of its top-down tree.
 * @of_slots: Set by metrics__add(): @domain is "slots".
 * @operands: Set by metrics__add(): those it can depend on.
 * @nr_operands: How many.
 * @branches: Set by metrics__add(): which of them it does depend on varies with the counts.
 */
struct metric {
	enum metric_origin origin;
	char *name, *unit, *title;
	double scale;
	int value, threshold, event;
	const void *key;
	bool percent;
	int level;
	const char *domain;
	bool uncorrected, hidden, lead;
	const char *pmu, *cgroup;
	u8 exclude;
	int family;
	bool of_slots;
	int *operands, nr_operands;
	bool branches;
};

/**
 * struct metric_value - A metric in one scope.
 * @value: Scaled. NaN unless the verdict is ok or suspect.
 * @share: The least part of the time that an operand was counted for.
 * @verdict: An enum verdict.
 * @flags: COUNT__* and VALUE__* of the operands it depended on.
 * @over: 1 if over its threshold, 0 if not, -1 if there is no telling.
 */
struct metric_value {
	double value;
	float share;
	u8 verdict, flags;
	s8 over;
};

static inline void metric_value__withhold(struct metric_value *value, enum verdict verdict)
{
	value->verdict = verdict;
	value->value = NAN;
	value->over = -1;
}

/**
 * struct metrics - The set. Zero it and set @r.
 * @r: The counts.
 * @findings: Where doubts of the values go. Only needed to evaluate them.
 * @formulas: The graph.
 * @operands: Its inputs.
 * @nr_operands: How many.
 * @items: The metrics.
 * @nr: How many.
 * @values: By scope, SCOPE__REST included, then metric.
 * @noise: Their standard errors, or NULL.
 * @shaky: Likewise, for samples: noise could take it to either side of its threshold.
 * @state: By operand, what the last evaluation saw of it.
 * @scratch: Room for a list of operands, for any caller of formulas__inputs().
 */
struct metrics {
	struct readings *r;
	struct findings *findings;
	struct formulas formulas;
	struct operand *operands;
	int nr_operands;
	struct metric *items;
	int nr;
	struct metric_value *values;
	double *noise;
	bool *shaky;
	struct operand_state *state;
	int *scratch;
};

static inline struct metric_value *metrics__value(const struct metrics *m, int metric, int scope)
{
	return &m->values[(size_t)scope * m->nr + metric];
}

/* Is it at level 1 of a tree of cycles, whose nodes overlap and so do not add up? */
bool metric__overlaps(const struct metric *metric);

/* The standard error of a value, or NaN. */
double metrics__noise(const struct metrics *m, int metric, int scope);

void metrics__exit(struct metrics *m);

/* The node for an operand. @missing is copied. */
int metrics__operand(struct metrics *m, enum operand_type type, int event, double factor,
		     const char *missing);

/* The node for #system_tsc_freq: from the counts of @cgroup if they tell, else from the host. */
int metrics__tsc_frequency(struct metrics *m, const char *cgroup);

/*
 * The node for an event's count as the tables' formulas take it, with CPU times in seconds.
 * @of_thread: they are those for one thread of two, which halve what counts for the whole core.
 */
int metrics__count(struct metrics *m, int event, bool of_thread);

/* List in @m->scratch the operands that @node can depend on. Returns how many. */
int metrics__inputs(struct metrics *m, int node);

/* A top-down node's name without Intel's "tma_". */
const char *node_name__bare(const char *name);

/* The bare name that a node has on most CPUs: "retiring" for Ampere's "retired_fraction". */
const char *node_name__usual(const char *name);

/* What the node of this bare name is a share of, or NULL if the tables know no such node. */
const char *node_name__domain(const char *name);

/* The top-down level of a table's entry, or 0 if it is not a node that is a percentage. */
int pmu_metric__level(const struct pmu_metric *entry);

/* Fill in name, unit, title, scale, level and domain from a table's entry. */
void metric__describe(struct metric *metric, const struct pmu_metric *entry);

/* Add a metric, whose strings the set then owns. Returns its index. */
int metrics__add(struct metrics *m, struct metric metric);

/*
 * If metric @user rests on @node, the value of the table's top-down node @name, and that is not in
 * the set yet: add it as a hidden metric, so that the checks see it.
 */
void metrics__add_hidden(struct metrics *m, int user, const char *name, int node);

/* Compute every metric in one scope. The graph keeps that scope's values until the next call. */
void metrics__evaluate(struct metrics *m, int scope);

/* Estimate @noise and @shaky from the counts' own noise, as if those varied independently. */
void metrics__propagate_noise(struct metrics *m);

/* The name of the first of these operands that is missing or cannot be opened here, or NULL. */
const char *metrics__lacks(const struct metrics *m, const int *operands, int nr);

static inline const char *metric__lacks(const struct metrics *m, const struct metric *metric)
{
	return metrics__lacks(m, metric->operands, metric->nr_operands);
}

/* Add a finding about a metric, as findings__add() does. */
__printf(6, 7) void metrics__report(struct metrics *m, int metric, int scope, enum check check,
				    enum verdict verdict, const char *format, ...);

#endif /* __PERF_ANALYSIS_METRICS_H */
