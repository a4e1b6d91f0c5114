/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_MODEL_H
#define __PERF_ANALYSIS_MODEL_H

#include "analysis/core/metrics.h"
#include "pmu-events/pmu-events.h"

/*
 * The formulas of one CPU and PMU, compiled once. A model knows no counts and no machine: each
 * name in a formula is an operand, which a binder (metrics-table.h) looks up in some readings.
 * It is built with model__add(), and is const from then on, so that the planner and any number
 * of results can share it.
 */

enum model_operand_type {
	MODEL__COUNT,		/* of an event */
	MODEL__AGGR_NR,		/* aggr_nr() or source_count() of it */
	MODEL__HAS_EVENT,
	MODEL__METRIC,		/* the value of another formula */
	MODEL__LITERAL,		/* such as #smt_on */
	MODEL__UNKNOWABLE,	/* no count can give it, and its name says why */
};

/**
 * struct model_operand - A name in the formulas.
 * @type: What it stands for.
 * @name: As the formula has it.
 * @node: Its input in the graph, whose number is the operand's index.
 * @id: For an event: what it is.
 * @entry: For a metric: its row in the table.
 * @value: For a metric: the node of its formula, or FORMULA__NONE if that does not parse.
 * @level: For a metric: its top-down level, or 0.
 */
struct model_operand {
	enum model_operand_type type;
	char *name;
	int node;
	struct event_id id;
	struct pmu_metric entry;
	int value, level;
};

/**
 * struct model_metric - A metric that was asked for.
 * @origin: What asked for it.
 * @operand: The operand that is its value, and has its row.
 * @threshold: The node of its threshold, or FORMULA__NONE.
 * @key: As in struct metric.
 * @parent: For a node of the tree: the index of its parent, or -1. For a lead: that of its node.
 * @has_children: For a node: in the tables, whether or not the model goes that deep.
 * @retires: For a node: it is retiring or a part of that.
 * @lead: For a node without children: what to look at under it, or NULL.
 * @sample_with: For a node: what follows "Sample with: " in its long description, or NULL.
 */
struct model_metric {
	enum metric_origin origin;
	int operand, threshold;
	const void *key;
	int parent;
	bool has_children, retires;
	const struct topdown_lead *lead;
	const char *sample_with;
};

/**
 * struct model - See above.
 * @cpu: Whose tables it is from.
 * @pmu: Empty unless the CPU is hybrid.
 * @general: It has a metric's "_general" form, which does without perf_metrics, where there is one.
 * @formulas: The graph.
 * @operands: Its inputs.
 * @nr_operands: How many.
 * @by_name: Finds them.
 * @names: Makes them, while a formula is compiled.
 * @metrics: What was asked for, in that order.
 * @nr_metrics: How many.
 */
struct model {
	struct cpu_model cpu;
	char *pmu;
	bool general;
	struct formulas formulas;
	struct model_operand *operands;
	int nr_operands;
	struct hashmap *by_name;
	struct formula_names names;
	struct model_metric *metrics;
	int nr_metrics;
};

struct model *model__new(const struct cpu_model *cpu, const char *pmu, bool general);
void model__delete(struct model *model);

/* Compile a row of a table, with its threshold. The result is valid until the next call. */
struct model_metric *model__add(struct model *model, const struct pmu_metric *entry,
				enum metric_origin origin);

/* Returns its node. model__find() then knows the names that it rests on. */
int model__compile(struct model *model, const char *formula);

/* Add the metrics and groups of a list like -M's. Returns the first unknown name, to be freed. */
char *model__add_named(struct model *model, const char *list);

/* Add those of a list that ';' separates, as the leads of the model's metric @node. */
void model__add_leads(struct model *model, const char *list, int node);

/* The count, metric or literal that the formulas have by this name, or NULL. */
const struct model_operand *model__find(const struct model *model, const char *name);

static inline const struct model_operand *model__value(const struct model *model, int metric)
{
	return &model->operands[model->metrics[metric].operand];
}

#endif /* __PERF_ANALYSIS_MODEL_H */
