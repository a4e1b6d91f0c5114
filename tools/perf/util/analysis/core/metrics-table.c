// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/metrics-table.h"

#include <limits.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "analysis/base/alloc.h"
#include "analysis/core/model.h"
#include "util/tool_pmu.h"

#define NO_VALID_FORMULA "#valid formula"

static int find_event(const struct table_binder *b, struct event_id id)
{
	const struct readings *r = b->m->r;
	bool core = event_id__is_core(&id);
	int event;

	if (core)
		strlcpy(id.pmu, b->pmu, sizeof(id.pmu));
	event = readings__find(r, &id, b->cgroup);
	if (id.type != EVENT_TYPE_NAMED && b->exclude && (core || event < 0)) {
		id.exclude |= b->exclude;
		event = readings__find(r, &id, b->cgroup);
	}
	/* Formulas want raw counts, and saved Joules or MiB cannot be turned back into those. */
	if (event >= 0 && !r->events[event].evsel && !id.kind && *r->events[event].unit)
		return -1;
	return event;
}

int table_binder__event(const struct table_binder *b, enum event_kind kind, u8 exclude)
{
	for (int i = 0; i < b->m->r->nr_events; i++) {
		const struct stat_event *event = &b->m->r->events[i];

		if (event->id.kind == kind && event->supported &&
		    !strcmp(event->cgroup, b->cgroup) &&
		    (kind == EVENT__CLOCK ||
		     (event->id.exclude == exclude && !strcmp(event->id.pmu, b->pmu))))
			return i;
	}
	return -1;
}

void table_binder__bind(struct table_binder *b, const struct model *model)
{
	b->model = model;
	b->copies = must_alloc(model->formulas.nr, sizeof(*b->copies));
	for (int i = 0; i < model->formulas.nr; i++)
		b->copies[i] = FORMULA__NONE;
}

void table_binder__exit(struct table_binder *b)
{
	zfree(&b->copies);
}

static int missing(struct table_binder *b, const char *name)
{
	return metrics__operand(b->m, OPERAND__MISSING, -1, 1, name);
}

/* #target_cpu only ever chooses between the two clocks. */
static bool has_task_clock(const struct readings *r)
{
	for (int i = 0; i < r->nr_events; i++) {
		if (r->events[i].id.kind == EVENT__CLOCK &&
		    r->events[i].id.config == PERF_COUNT_SW_TASK_CLOCK)
			return true;
	}
	return false;
}

static int bind_literal(struct table_binder *b, const char *name)
{
	const struct readings *r = b->m->r;
	struct formulas *f = &b->m->formulas;
	bool slots = !strcasecmp(name, "#slots");

	if (!strcasecmp(name, "#smt_on"))
		return formulas__constant(f, b->smt);
	if (!strcasecmp(name, "#core_wide"))
		return formulas__constant(f, b->core_wide);
	if (!strcasecmp(name, "#target_cpu"))
		return formulas__constant(f, !has_task_clock(r));
	if (!strcasecmp(name, "#system_tsc_freq"))
		return metrics__tsc_frequency(b->m, b->cgroup);
	if (r->on_host && (!slots || tool_pmu__cpu_slots_per_cycle())) {
		double value = expr__get_literal(name, &(struct expr_scanner_ctx){});

		return isnan(value) ? missing(b, NO_VALID_FORMULA) : formulas__constant(f, value);
	}
	if (slots && cpu_model__core(&r->model, b->pmu)->width)
		return formulas__constant(f, cpu_model__core(&r->model, b->pmu)->width);
	if (!strcasecmp(name, "#has_pmem"))
		return formulas__constant(f, 0);
	return missing(b, name);
}

static int bind_event(struct table_binder *b, const struct model_operand *operand)
{
	const struct readings *r = b->m->r;
	const struct event_id *id = &operand->id;
	int event = find_event(b, *id);
	bool supported = event >= 0 && r->events[event].supported;

	if (id->kind == EVENT__DURATION)
		return metrics__operand(b->m, OPERAND__ELAPSED, -1, 1, NULL);
	if (operand->type == MODEL__HAS_EVENT) {
		/* The planner binds to no events, and assumes that any core event can be had. */
		bool has = r->nr_events ? supported : event_id__is_core(id);

		if (!has)
			b->absent = operand->name;
		return formulas__constant(&b->m->formulas, has);
	}
	if (b->no_corrections && !supported && !event_id__is_perf_metric(id))
		return formulas__constant(&b->m->formulas, id->kind == EVENT__SLOTS);
	if (event < 0)
		return missing(b, operand->name);
	if (operand->type == MODEL__AGGR_NR)
		return metrics__operand(b->m, OPERAND__AGGR_NR, event, 1, NULL);
	return metrics__count(b->m, event, b->smt && !b->core_wide);
}

/* Returns @node if the counts can give it, or else the saved file's own percentage, if any. */
static int or_sent(struct table_binder *b, const struct pmu_metric *entry, int node)
{
	const struct readings *r = b->m->r;
	int nr = metrics__inputs(b->m, node);
	bool from_counts = !metrics__lacks(b->m, b->m->scratch, nr);

	for (int i = 0; i < nr; i++)
		from_counts &= b->m->operands[b->m->scratch[i]].type != OPERAND__SENT;
	for (int i = 0; !from_counts && i < r->nr_events; i++) {
		const struct stat_event *event = &r->events[i];

		if (event->id.kind == EVENT__SENT_SHARE && !strcmp(event->id.pmu, b->pmu) &&
		    !strcmp(event->cgroup, b->cgroup) &&
		    !strcmp(event->id.name, node_name__bare(entry->metric_name)))
			return metrics__operand(b->m, OPERAND__SENT, i,
						1.0 / (atoi(entry->unit ?: "1") ?: 1), NULL);
	}
	return node;
}

static int copy_value(struct table_binder *b, int node);

static int bind_metric(struct table_binder *b, const struct model_operand *operand)
{
	int node;

	if (operand->value == FORMULA__NONE)
		return missing(b, NO_VALID_FORMULA);
	/* A formula that refers to itself finds this NaN, and so does not recurse for ever. */
	b->copies[operand->node] = formulas__constant(&b->m->formulas, NAN);
	node = copy_value(b, operand->value);
	if (b->m->r->kind == READINGS__SHARES && !b->no_sent)
		return or_sent(b, &operand->entry, node);
	return node;
}

static int bind_operand(int number, void *data)
{
	struct table_binder *b = data;
	const struct model_operand *operand = &b->model->operands[number];

	if (operand->type == MODEL__METRIC)
		return bind_metric(b, operand);
	if (operand->type == MODEL__LITERAL)
		return bind_literal(b, operand->name);
	if (operand->type == MODEL__UNKNOWABLE)
		return missing(b, operand->name);
	return bind_event(b, operand);
}

static int copy_value(struct table_binder *b, int node)
{
	struct formula_copy copy = {
		&b->model->formulas, &b->m->formulas, b->copies, bind_operand, b
	};

	return formulas__copy(&copy, node);
}

int table_binder__value(struct table_binder *b, int metric)
{
	return copy_value(b, model__value(b->model, metric)->node);
}

static int bind_in_threshold(int number, void *data)
{
	struct table_binder *b = data;
	const struct model_operand *operand = &b->model->operands[number];

	if (b->max_level && operand->level > b->max_level)
		return formulas__constant(&b->m->formulas, NAN);
	return copy_value(b, operand->node);
}

int table_binder__threshold(struct table_binder *b, int metric)
{
	struct formula_copy copy = {
		&b->model->formulas, &b->m->formulas, NULL, bind_in_threshold, b
	};
	int node = b->model->metrics[metric].threshold;

	return node == FORMULA__NONE ? FORMULA__NONE : formulas__copy(&copy, node);
}

bool table_binder__lacks(struct table_binder *b, int metric)
{
	int nr = metrics__inputs(b->m, table_binder__value(b, metric));

	return metrics__lacks(b->m, b->m->scratch, nr);
}

/* How many metrics lack an event in this variant of the formulas. */
static int count_lacking(struct table_binder b, bool smt, bool core_wide, int level)
{
	struct metrics scratch = { .r = b.m->r };
	int lacking = 0;

	b.m = &scratch;
	b.smt = smt;
	b.core_wide = core_wide;
	b.no_sent = true;
	table_binder__bind(&b, b.model);
	for (int i = 0; i < b.model->nr_metrics; i++) {
		if (!level || (b.model->metrics[i].origin == METRIC__TREE &&
			       model__value(b.model, i)->level <= level))
			lacking += table_binder__lacks(&b, i);
	}
	table_binder__exit(&b);
	metrics__exit(&scratch);
	return lacking;
}

enum smt_state table_binder__choose(struct table_binder *b, int level)
{
	const struct readings *r = b->m->r;
	/* In order of preference. Without SMT, a thread is a whole core. */
	const struct { bool smt, core_wide; } variants[] = {
		{ true, r->whole_cores }, { true, !r->whole_cores },
		{ false, r->smt != SMT__ON }, { false, r->smt == SMT__ON },
	};
	int fewest[2] = { INT_MAX, INT_MAX };	/* without SMT, and with it */

	for (size_t i = 0; i < ARRAY_SIZE(variants); i++) {
		bool smt = variants[i].smt;
		int lacking;

		if (smt && r->smt == SMT__OFF)
			continue;
		lacking = count_lacking(*b, smt, variants[i].core_wide, level);
		if (lacking < min(fewest[0], fewest[1])) {
			b->smt = smt;
			b->core_wide = variants[i].core_wide;
		}
		fewest[smt] = min(fewest[smt], lacking);
		if (!lacking && r->smt != SMT__UNKNOWN)
			break;
	}
	if (r->smt != SMT__UNKNOWN || fewest[0] == fewest[1] || (!b->smt && !b->core_wide))
		return SMT__UNKNOWN;
	return b->smt ? SMT__ON : SMT__OFF;
}

int table_binder__add(struct table_binder *b, int index, struct metric metric)
{
	metric__describe(&metric, &model__value(b->model, index)->entry);
	metric.origin = b->model->metrics[index].origin;
	metric.key = b->model->metrics[index].key;
	metric.event = -1;
	metric.pmu = b->pmu;
	metric.cgroup = b->cgroup;
	metric.exclude = b->exclude;
	b->absent = NULL;
	metric.value = table_binder__value(b, index);
	/* The 0 of "... if has_event(x) else 0" is no measurement. */
	if (b->absent && b->m->formulas.nodes[metric.value].op == EXPR_OP__NUMBER)
		metric.value = missing(b, b->absent);
	metric.threshold = table_binder__threshold(b, index);
	return metrics__add(b->m, metric);
}

static bool is_of_a_core(const struct stat_event *event)
{
	return event_id__is_core(&event->id) || event->id.kind == EVENT__SENT_SHARE;
}

static bool same_tree(const struct stat_event *event, const struct table_binder *b)
{
	return is_of_a_core(event) && !strcmp(event->id.pmu, b->pmu) &&
	       !strcmp(event->cgroup, b->cgroup);
}

/* The binder for the PMU and cgroup of @first, which is the first event of those. */
static struct table_binder binder_for(struct metrics *m, const struct stat_event *first)
{
	struct table_binder b = { .m = m, .pmu = first->id.pmu, .cgroup = first->cgroup };
	int votes[256] = {};

	for (const struct stat_event *event = first; event < m->r->events + m->r->nr_events;
	     event++) {
		if (!same_tree(event, &b) || !event_id__is_core(&event->id))
			continue;
		votes[event->id.exclude]++;
		if (votes[event->id.exclude] > votes[b.exclude])
			b.exclude = event->id.exclude;
	}
	b.general = table_binder__event(&b, EVENT__GENERAL_SLOTS, b.exclude) >= 0 &&
		    table_binder__event(&b, EVENT__RETIRING, b.exclude) < 0;
	return b;
}

int metrics__binders(struct metrics *m, struct table_binder **binders)
{
	int nr = 0;

	*binders = NULL;
	for (int i = 0; i < m->r->nr_events; i++) {
		const struct stat_event *event = &m->r->events[i];
		int at = 0;

		while (at < nr && !same_tree(event, &(*binders)[at]))
			at++;
		if (at == nr && is_of_a_core(event))
			*array__add(*binders, nr) = binder_for(m, event);
	}
	if (!nr)
		*array__add(*binders, nr) =
			(struct table_binder){ .m = m, .pmu = "", .cgroup = "" };
	return nr;
}

/* Add all of a model of -M, each metric to be printed beside the first event in its formula. */
static void add_all(struct table_binder *b)
{
	struct metrics *m = b->m;
	int first = m->nr;

	for (int i = 0; i < b->model->nr_metrics; i++) {
		int at = table_binder__add(b, i, (struct metric){});
		struct metric *metric = &m->items[at];

		for (int j = 0; j < metric->nr_operands && metric->event < 0; j++)
			metric->event = m->operands[metric->operands[j]].event;
	}
	for (int i = 0; i < b->model->nr_operands; i++) {
		const struct model_operand *operand = &b->model->operands[i];

		for (int user = first; operand->level && user < first + b->model->nr_metrics;
		     user++)
			metrics__add_hidden(m, user, operand->name, b->copies[operand->node]);
	}
}

char *metrics__add_named(struct metrics *m, const char *list)
{
	struct table_binder *binders;
	int nr = metrics__binders(m, &binders);
	char *unknown = NULL;

	for (struct table_binder *b = binders; b < binders + nr; b++) {
		struct model *model = model__new(&m->r->model, b->pmu, b->general);

		free(unknown);
		unknown = model__add_named(model, list);
		table_binder__bind(b, model);
		table_binder__choose(b, /*level=*/0);
		add_all(b);
		table_binder__exit(b);
		model__delete(model);
	}
	free(binders);
	return unknown;
}
