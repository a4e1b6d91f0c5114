// SPDX-License-Identifier: GPL-2.0
#include "analysis/measure/wanted.h"

#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/metrics-table.h"
#include "analysis/core/model.h"
#include "analysis/measure/plan.h"
#include "analysis/tree/models.h"
#include "analysis/tree/view.h"

static bool add_event(struct wanted *list, const char *name, const struct event_id *id, int level,
		      bool alone)
{
	const struct plan *plan = list->plan;
	struct planned_event event = {
		.id = *id, .model = plan->model, .pmu = list->pmu, .level = level, .alone = alone,
	};

	for (int i = 0; i < list->nr; i++) {
		if (list->items[i].id.config == id->config &&
		    event_id__equal(&list->items[i].id, id))
			return true;
	}
	/* Without the TSC, reference cycles or the CPU itself tell its frequency. */
	if (event_id__is_tsc(id) && (!plan->kernel || list->has_tsc))
		return true;
	/* Uncore events do not follow a task. */
	if (id->type == EVENT_TYPE_NAMED && !id->kind && !plan->system_wide &&
	    !strstarts(name, "msr@"))
		return false;
	if (id->config & EVENT_X86_ANY && plan->own_thread &&
	    plan->model->vendor == CPU_VENDOR__INTEL)
		return false;
	event.name = must_strdup(name);
	if (plan->usable && !plan->usable(plan, &event)) {
		free(event.name);
		return false;
	}
	list->has_tsc |= event_id__is_tsc(id);
	*array__add(list->items, list->nr) = event;
	return true;
}

bool wanted__add(struct wanted *list, const char *name, int level, bool alone)
{
	struct event_id id;

	event_id__parse(&id, name, list->plan->model, list->pmu);
	return add_event(list, name, &id, level, alone);
}

/* False if it cannot be had. */
static bool add_operand(struct wanted *list, const struct model *model, const char *name, int level,
			bool alone)
{
	const struct model_operand *known;

	/* The elapsed time needs no event, and none can give a literal. */
	if (!name)
		return true;
	if (*name == '#')
		return false;
	known = model__find(model, name);
	if (known)
		return add_event(list, name, &known->id, level, alone);
	return wanted__add(list, name, level, alone);
}

/* Does the table's MetricConstraint forbid a group of this node's events? */
static bool forbids_group(const struct plan *plan, int grouping)
{
	return grouping == MetricNoGroupEvents ||
	       (grouping == MetricNoGroupEventsNmi && plan->watchdog) ||
	       (grouping == MetricNoGroupEventsSmt && plan->smt);
}

static bool add_operands(struct wanted *list, const struct table_binder *b, int node, int level,
			 bool no_group)
{
	struct metrics *m = b->m;
	int nr = formulas__inputs(&m->formulas, node, false, m->scratch, NULL);
	bool all = true;

	for (int i = 0; i < nr; i++) {
		struct operand *operand = &m->operands[m->scratch[i]];
		/*
		 * Each event on its own takes a turn from level 1. A node with more events than a
		 * group has is never one group anyway; but beside the events of memory accesses,
		 * the driver's workaround for erratum HSD29 leaves room for none.
		 */
		bool alone = no_group && (nr <= PLAN__GROUP_SIZE + 1 ||
					  !strncasecmp(operand->missing ?: "", "mem_", 4));

		/* Nodes share most of their events, and each is looked into once. */
		if (!operand->event_asked)
			operand->event_refused =
				!add_operand(list, b->model, operand->missing, level, alone);
		operand->event_asked = true;
		all &= !operand->event_refused;
	}
	return all;
}

static void add_level(struct wanted *list, struct table_binder *b, int level, bool thresholds)
{
	for (int i = 0; i < b->model->nr_metrics; i++) {
		const struct model_operand *node = model__value(b->model, i);
		bool no_group = level > 1 && forbids_group(list->plan, node->entry.event_grouping);

		if (b->model->metrics[i].origin != METRIC__TREE || node->level != level)
			continue;
		if (thresholds)
			add_operands(list, b, table_binder__threshold(b, i), level, no_group);
		else if (add_operands(list, b, table_binder__value(b, i), level, no_group))
			list->measurable = true;
	}
}

/* A guest often has neither slots nor perf_metrics. */
static bool needs_general_forms(const struct wanted *list)
{
	const struct plan *plan = list->plan;
	struct wanted trial = { .plan = plan, .pmu = list->pmu };
	struct pmu_metric entry;
	char *name;
	bool needs;

	if (!cpu_model__find_metric(plan->model, list->pmu, "tma_retiring_general", &entry))
		return false;
	name = must_printf(*list->pmu ? "%s@topdown-retiring@" : "topdown-retiring", list->pmu);
	needs = plan->general || !wanted__add(&trial, name, 1, false);
	wanted__exit(&trial);
	free(name);
	return needs;
}

static void add_metrics(struct wanted *list, struct table_binder *b, enum metric_origin origin,
			int level)
{
	for (int i = 0; i < b->model->nr_metrics; i++) {
		if (b->model->metrics[i].origin == origin)
			add_operands(list, b, table_binder__value(b, i), level,
				     /*no_group=*/false);
	}
}

/*
 * What to look at under the nodes that end above the request's level. Samples are too few for that.
 * Under a node that cannot be had, they are all there is, and so are wanted at any level.
 */
static void add_leads(struct wanted *list, struct table_binder *b, int level)
{
	for (int i = 0; i < b->model->nr_metrics; i++) {
		int node = b->model->metrics[i].parent, at;
		bool has_node;

		if (b->model->metrics[i].origin != METRIC__LEAD)
			continue;
		at = model__value(b->model, node)->level;
		if (at > level)
			continue;
		has_node = add_operands(list, b, table_binder__value(b, node), at,
					/*no_group=*/false);
		if (has_node && (at == level || list->plan->period))
			continue;
		if (add_operands(list, b, table_binder__value(b, i), at + 1, /*no_group=*/false))
			list->measurable = true;
	}
}

/* False if the PMU has no tree. */
static bool add_tree(struct wanted *list, struct table_binder *b, const struct request *request)
{
	struct models own = {};
	const struct model *model = models__get(request->models ?: &own, list->plan->model, b->pmu,
						b->general, request);
	bool exists = model->nr_metrics;

	table_binder__bind(b, model);
	for (int level = 1; level <= request->level; level++) {
		add_level(list, b, level, /*thresholds=*/false);
		add_level(list, b, level, /*thresholds=*/true);
	}
	add_leads(list, b, request->level);
	if (list->plan->period)
		wanted__weigh(list, b, request->level);
	if (request->causes)
		add_metrics(list, b, METRIC__CAUSE, request->level + 1);
	table_binder__exit(b);
	models__exit(&own);
	return exists;
}

static void add_named(struct wanted *list, struct table_binder *b, const char *names)
{
	struct model *model = model__new(list->plan->model, b->pmu, b->general);

	free(model__add_named(model, names));
	table_binder__bind(b, model);
	add_metrics(list, b, METRIC__TABLE, /*level=*/2);
	table_binder__exit(b);
	model__delete(model);
	wanted__add(list, "duration_time", 0, true);
}

bool wanted__add_request(struct wanted *list, const struct request *request)
{
	const struct plan *plan = list->plan;
	/* Bound to no events, a formula has a missing operand for each that it needs. */
	struct readings none = { .model = *plan->model, .on_host = true };
	struct metrics m = { .r = &none };
	struct table_binder binder = {
		.m = &m, .pmu = list->pmu, .cgroup = "", .smt = plan->smt,
		.core_wide = plan->core_wide,
		.general = needs_general_forms(list), .max_level = request->level,
	};
	bool exists = request->topdown && add_tree(list, &binder, request);

	if (request->metrics)
		add_named(list, &binder, request->metrics);
	for (int i = 0; i < list->nr; i++) {
		if (event_id__is_perf_metric(&list->items[i].id))
			wanted__add(list, "slots", 1, false);
	}
	if (exists) {
		wanted__add(list, "cycles", 0, true);
		wanted__add(list, "instructions", 0, true);
	}
	metrics__exit(&m);
	return exists;
}

void wanted__exit(struct wanted *list)
{
	for (int i = 0; i < list->nr; i++)
		free(list->items[i].name);
	free(list->items);
}
