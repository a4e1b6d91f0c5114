// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/model.h"

#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/base/strings.h"
#include "util/hashmap.h"

const struct model_operand *model__find(const struct model *model, const char *name)
{
	long at;

	if (!hashmap__find(model->by_name, name, &at))
		return NULL;
	return &model->operands[at];
}

static struct model_operand *add_operand(struct model *model, enum model_operand_type type,
					 const char *name)
{
	long at = model->nr_operands;
	struct model_operand *operand = array__add(model->operands, model->nr_operands);

	operand->type = type;
	operand->name = must_strdup(name);
	operand->node = formulas__input(&model->formulas, at);
	if (type == MODEL__COUNT || type == MODEL__AGGR_NR || type == MODEL__HAS_EVENT)
		event_id__parse(&operand->id, name, &model->cpu, model->pmu);
	/* If this fails, the operand is only there twice. */
	if (type == MODEL__COUNT || type == MODEL__METRIC || type == MODEL__LITERAL)
		hashmap__add(model->by_name, operand->name, at);
	return operand;
}

int model__compile(struct model *model, const char *formula)
{
	return formulas__compile(&model->formulas, formula, &model->names);
}

/* A node may have a second form, for saved counts that left the cycles out. */
static int or_without_cycles(struct model *model, const char *name, int value)
{
	struct pmu_metric form;
	char other[256];
	int without;

	scnprintf(other, sizeof(other), "%s_without_cycles", name);
	if (value == FORMULA__NONE ||
	    !cpu_model__find_metric(&model->cpu, model->pmu, other, &form))
		return value;
	without = model__compile(model, form.metric_expr);
	return formulas__if(&model->formulas, model__compile(model, "has_event(cycles)"), value,
			    without);
}

/* Returns the index of its operand. */
static int add_formula(struct model *model, const char *name, const struct pmu_metric *entry)
{
	/* The operand comes first, so that a formula that refers to itself ends. */
	struct model_operand *operand = add_operand(model, MODEL__METRIC, name);
	int at = model->nr_operands - 1, value;
	struct pmu_metric form = *entry;
	char general[256];

	operand->entry = *entry;
	operand->level = pmu_metric__level(entry);
	if (model->general) {
		scnprintf(general, sizeof(general), "%s_general", entry->metric_name);
		cpu_model__find_metric(&model->cpu, model->pmu, general, &form);
	}
	value = model__compile(model, form.metric_expr);
	if (pmu_metric__level(entry) == 1)
		value = or_without_cycles(model, entry->metric_name, value);
	model->operands[at].value = value;
	return at;
}

/*
 * The node for a name like "cpu_core@MEM_INST_RETIRED.STLB_HIT_LOADS@R". A retire latency takes
 * sampling to measure, so only a mean in the table will do.
 */
static int resolve_latency(struct model *model, const char *name)
{
	const char *at = strchr(name, '@');
	const char *start = at ? at + 1 : name;
	struct pmu_event entry = {};
	char event[128], cure[256];

	scnprintf(event, sizeof(event), "%.*s", (int)strcspn(start, ":@"), start);
	cpu_model__find_event(&model->cpu, model->pmu, event, &entry);
	if (entry.retirement_latency_mean)
		return model__compile(model, entry.retirement_latency_mean);
	scnprintf(cure, sizeof(cure), "#mean latency of %s; -M with --record-tpebs measures it",
		  event);
	return add_operand(model, MODEL__UNKNOWABLE, cure)->node;
}

/*
 * The formulas halve the count of the core to get that of a thread. Unless whole cores are measured
 * the thread's own event is exact, and needs no privilege; only saved counts may lack it.
 */
static int or_own_thread(struct model *model, int of_core)
{
	int of_thread = model__compile(model, "2 * INT_MISC.RECOVERY_CYCLES");
	int use_core = model__compile(model,
				      "1 if #core_wide else (has_event(INT_MISC.RECOVERY_CYCLES_ANY) > has_event(INT_MISC.RECOVERY_CYCLES))");

	return formulas__if(&model->formulas, use_core, of_core, of_thread);
}

static int resolve(struct formula_names *names, enum expr_op op, const char *name)
{
	struct model *model = container_of(names, struct model, names);
	const struct model_operand *operand;
	struct pmu_metric entry;

	if (str_ends_with(name, ":R") || str_ends_with(name, "@R"))
		return resolve_latency(model, name);
	if (op == EXPR_OP__HAS_EVENT)
		return add_operand(model, MODEL__HAS_EVENT, name)->node;
	if (op != EXPR_OP__ID)
		return add_operand(model, MODEL__AGGR_NR, name)->node;

	operand = model__find(model, name);
	if (!operand && cpu_model__find_metric(&model->cpu, model->pmu, name, &entry)) {
		int at = add_formula(model, name, &entry);

		return model->operands[at].node;
	}
	if (!operand)
		operand = add_operand(model, MODEL__COUNT, name);
	if (!strcasecmp(name, "INT_MISC.RECOVERY_CYCLES_ANY"))
		return or_own_thread(model, operand->node);
	return operand->node;
}

static int resolve_literal(struct formula_names *names, const char *name)
{
	struct model *model = container_of(names, struct model, names);
	const struct model_operand *operand;

	/* The argument of strcmp_cpuid_str(). */
	if (*name != '#')
		return formulas__constant(&model->formulas, cpu_model__is_midr(&model->cpu, name));
	operand = model__find(model, name) ?: add_operand(model, MODEL__LITERAL, name);
	return operand->node;
}

struct model *model__new(const struct cpu_model *cpu, const char *pmu, bool general)
{
	struct model *model = must_alloc(1, sizeof(*model));

	model->cpu = *cpu;
	model->pmu = must_strdup(pmu);
	model->general = general;
	model->names = (struct formula_names){ .resolve = resolve, .machine = resolve_literal };
	model->by_name = name_map__new();
	return model;
}

void model__delete(struct model *model)
{
	for (int i = 0; i < model->nr_operands; i++)
		free(model->operands[i].name);
	hashmap__free(model->by_name);
	formulas__exit(&model->formulas);
	free(model->operands);
	free(model->metrics);
	free(model->pmu);
	free(model);
}

struct model_metric *model__add(struct model *model, const struct pmu_metric *entry,
				enum metric_origin origin)
{
	struct model_metric metric = { .origin = origin, .threshold = FORMULA__NONE, .parent = -1 };
	const struct model_operand *known = model__find(model, entry->metric_name);

	if (known && known->type == MODEL__METRIC)
		metric.operand = known - model->operands;
	else
		metric.operand = add_formula(model, entry->metric_name, entry);
	if (entry->metric_threshold)
		metric.threshold = model__compile(model, entry->metric_threshold);
	*array__add(model->metrics, model->nr_metrics) = metric;
	return &model->metrics[model->nr_metrics - 1];
}

struct selection {
	struct model *model;
	const char *name;
	int node;	/* the one that they are leads of, or -1 */
	bool matched;
};

static int add_if_named(const struct pmu_metric *entry, void *data)
{
	struct selection *s = data;

	if (!pmu_metric__is_named(entry, s->name))
		return 0;
	s->matched = true;
	/* A metric can be in two of the groups. */
	for (int i = 0; i < s->model->nr_metrics; i++) {
		if (s->model->metrics[i].parent == s->node &&
		    !strcmp(model__value(s->model, i)->entry.metric_name, entry->metric_name))
			return 0;
	}
	if (s->node >= 0)
		model__add(s->model, entry, METRIC__LEAD)->parent = s->node;
	else if (cpu_model__pmu_matches(entry->pmu, s->model->pmu))
		model__add(s->model, entry, METRIC__TABLE);
	return 0;
}

static int add_row(const struct pmu_metric *entry,
		   const struct pmu_metrics_table *table __maybe_unused, void *data)
{
	return add_if_named(entry, data);
}

void model__add_leads(struct model *model, const char *list, int node)
{
	char *copy = must_strdup(list), *rest = copy;
	struct selection s = { .model = model, .node = node };

	while ((s.name = strsep(&rest, ";")))
		cpu_model__iterate_metrics(&model->cpu, model->pmu, add_if_named, &s);
	free(copy);
}

char *model__add_named(struct model *model, const char *list)
{
	char *copy = must_strdup(list), *rest = copy, *unknown = NULL;
	struct selection s = { .model = model, .node = -1 };

	while ((s.name = strsep(&rest, ","))) {
		s.matched = false;
		pmu_metrics_table__for_each_metric(model->cpu.metrics, add_row, &s);
		pmu_metrics_table__for_each_metric(pmu_metrics_table__default(), add_row, &s);
		if (!s.matched && !unknown)
			unknown = must_strdup(s.name);
	}
	free(copy);
	return unknown;
}
