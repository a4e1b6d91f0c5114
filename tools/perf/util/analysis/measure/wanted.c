// SPDX-License-Identifier: GPL-2.0
/* From a request to the events of its plan and, if they are to be sampled, their periods. */
#include <string.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/metrics-table.h"
#include "analysis/core/model.h"
#include "analysis/measure/planner.h"
#include "analysis/tree/models.h"
#include "analysis/tree/view.h"
#include "pmu-events/topdown-tables.h"

/* Slots in a cycle, where they are unknown. */
#define USUAL_WIDTH		4
/* A flush of the pipeline costs some 10 cycles, and so does a miss. */
#define FLUSH_WORTH		10
/* The crystal clock ticks once in 100 cycles or so, and only corrects for the sibling. */
#define XCLK_PER_PERIOD		(1.0 / 25)
/* A sample of any other event stands for the slots of half a period of cycles. */
#define SLOTS_PER_PERIOD	0.5
#define MIN_PERIOD		101
/* Counts this small leave every node between the bounds that its formula may clamp it to. */
#define SMALL_COUNT		0.01
#define STEP			0.000001
#define SAME_WITHIN		0.01

static bool can_have(const struct plan *plan, const struct planned_event *event)
{
	const struct event_id *id = &event->id;

	/* Uncore events do not follow a task. */
	if (id->type == EVENT_TYPE_NAMED && !id->kind && !plan->system_wide &&
	    !strstarts(event->name, "msr@"))
		return false;
	if (id->config & EVENT_X86_ANY && plan->own_thread &&
	    plan->model->vendor == CPU_VENDOR__INTEL)
		return false;
	return !plan->target || probe__usable(plan, event);
}

/* The event's name is copied. */
static bool add_event(struct plan *plan, struct planned_event event)
{
	struct planned_event *copy;

	for (int i = 0; i < plan->nr_events; i++) {
		if (plan->events[i]->id.config == event.id.config &&
		    event_id__equal(&plan->events[i]->id, &event.id))
			return true;
	}
	/* Without the TSC, reference cycles or the CPU itself tell its frequency. */
	if (event_id__is_tsc(&event.id) && !plan->kernel)
		return true;
	if (!can_have(plan, &event))
		return false;
	copy = must_alloc(1, sizeof(*copy));
	*copy = event;
	copy->name = must_strdup(event.name);
	*array__add(plan->events, plan->nr_events) = copy;
	plan->uses_general |= event.id.kind == EVENT__GENERAL_SLOTS;
	return true;
}

bool plan__want(struct plan *plan, const char *pmu, const char *name, int level, bool alone)
{
	struct planned_event event = { .name = name, .pmu = pmu, .level = level, .alone = alone };

	event_id__parse(&event.id, name, plan->model, pmu);
	return add_event(plan, event);
}

/* False if it cannot be had. */
static bool add_operand(struct plan *plan, const struct table_binder *b, const char *name,
			int level, bool alone)
{
	const struct model_operand *known;

	/* The elapsed time needs no event, and none can give a literal. */
	if (!name || *name == '#')
		return !name;
	known = model__find(b->model, name);
	if (!known)
		return plan__want(plan, b->pmu, name, level, alone);
	return add_event(plan, (struct planned_event){ known->id, name, b->pmu, level, alone, 0 });
}

/* Does the table's MetricConstraint forbid a group of this node's events? */
static bool forbids_group(const struct plan *plan, int grouping)
{
	return grouping == MetricNoGroupEvents ||
	       (grouping == MetricNoGroupEventsNmi && plan->watchdog) ||
	       (grouping == MetricNoGroupEventsSmt && plan->smt);
}

static bool add_operands(struct plan *plan, const struct table_binder *b, int node, int level,
			 bool no_group)
{
	struct metrics *m = b->m;
	int nr = metrics__inputs(m, node);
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
				!add_operand(plan, b, operand->missing, level, alone);
		operand->event_asked = true;
		all &= !operand->event_refused;
	}
	return all;
}

static void add_level(struct plan *plan, struct table_binder *b, int level, bool thresholds)
{
	for (int i = 0; i < b->model->nr_metrics; i++) {
		const struct model_operand *node = model__value(b->model, i);
		bool no_group = level > 1 && forbids_group(plan, node->entry.event_grouping);

		if (b->model->metrics[i].origin != METRIC__TREE || node->level != level)
			continue;
		if (thresholds)
			add_operands(plan, b, table_binder__threshold(b, i), level, no_group);
		else if (add_operands(plan, b, table_binder__value(b, i), level, no_group))
			plan->measurable = true;
	}
}

/* A guest often has neither slots nor perf_metrics. */
static bool needs_general_forms(const struct plan *plan, const char *pmu)
{
	struct planned_event retiring = { .name = "topdown-retiring", .pmu = pmu };
	struct pmu_metric entry;

	if (!cpu_model__find_metric(plan->model, pmu, "tma_retiring_general", &entry))
		return false;
	event_id__parse(&retiring.id, retiring.name, plan->model, pmu);
	return plan->general || !can_have(plan, &retiring);
}

static void add_metrics(struct plan *plan, struct table_binder *b, enum metric_origin origin,
			int level)
{
	for (int i = 0; i < b->model->nr_metrics; i++) {
		if (b->model->metrics[i].origin == origin)
			add_operands(plan, b, table_binder__value(b, i), level,
				     /*no_group=*/false);
	}
}

/*
 * What to look at under the nodes that end above the request's level. Samples are too few for that.
 * Under a node that cannot be had, they are all there is, and so are wanted at any level.
 */
static void add_leads(struct plan *plan, struct table_binder *b, int level)
{
	for (int i = 0; i < b->model->nr_metrics; i++) {
		int node = b->model->metrics[i].parent, at;
		bool has_node;

		if (b->model->metrics[i].origin != METRIC__LEAD)
			continue;
		at = model__value(b->model, node)->level;
		if (at > level)
			continue;
		has_node = add_operands(plan, b, table_binder__value(b, node), at,
					/*no_group=*/false);
		if (has_node && (at == level || plan->period))
			continue;
		if (add_operands(plan, b, table_binder__value(b, i), at + 1, /*no_group=*/false))
			plan->measurable = true;
	}
}

static const struct event_id *id_of(const struct table_binder *b, int operand)
{
	const char *name = b->m->operands[operand].missing;
	const struct model_operand *known = name ? model__find(b->model, name) : NULL;

	return known && known->type == MODEL__COUNT ? &known->id : NULL;
}

/*
 * How fast the formula @node moves with the count of @operand, in one made-up cycle of a thread
 * that is alone on its core. @mix, 0 or 1, varies all other counts.
 */
static double slope(const struct table_binder *b, int node, int operand, double width, int mix)
{
	struct formulas *f = &b->m->formulas;
	double before;

	for (int i = 0; i < b->m->nr_operands; i++) {
		const struct event_id *id = id_of(b, i);
		double *count = &f->values[b->m->operands[i].node];

		if (!id || (id->kind >= EVENT__CYCLES && id->kind <= EVENT__XCLK_ALONE))
			*count = 1;
		else if (id->kind == EVENT__GENERAL_SLOTS)
			*count = width;
		else
			*count = SMALL_COUNT / (mix ? 2 + i * i : 1 + i);
	}
	formulas__keep(f, node);
	formulas__evaluate(f);
	before = f->values[node];
	f->values[b->m->operands[operand].node] += STEP;
	formulas__evaluate(f);
	return fabs(f->values[node] - before) / STEP;
}

/*
 * How many cycles' worth of slots one count adds to a node, or takes from it; or 0 if that depends
 * on other counts. The formulas tell, so it needs no knowledge of the event.
 */
static double worth_of(struct table_binder *b, const struct event_id *id, double width)
{
	double worth = 0;

	for (int operand = 0; operand < b->m->nr_operands; operand++) {
		if (!id_of(b, operand) || !event_id__equal(id_of(b, operand), id))
			continue;
		for (int i = 0; i < b->model->nr_metrics; i++) {
			const struct model_operand *row = model__value(b->model, i);
			double one, other;

			if (b->model->metrics[i].origin != METRIC__TREE ||
			    row->level > b->max_level)
				continue;
			one = slope(b, table_binder__value(b, i), operand, width, 0);
			other = slope(b, table_binder__value(b, i), operand, width, 1);
			if (fabs(one - other) <= SAME_WITHIN * one)
				worth = fmax(worth, one * atoi(row->entry.unit) / 100);
		}
	}
	return worth;
}

/*
 * A sample stands for about as many slots whatever its event. The shares add up to 1, so the
 * number of samples hardly depends on the workload, and a small correction term gets few.
 */
static double relative_period(struct table_binder *b, const struct planned_event *event)
{
	double width = cpu_model__core(&b->model->cpu, b->pmu)->width ?: USUAL_WIDTH, worth;
	const struct event_id *id = &event->id;

	if (id->kind == EVENT__XCLK || id->kind == EVENT__XCLK_ALONE)
		return XCLK_PER_PERIOD;
	if (id->kind == EVENT__GENERAL_SLOTS)
		return width;
	if (id->kind == EVENT__CYCLES)
		return 1;
	worth = worth_of(b, id, width);
	/* Below a tree of one level, all that is sampled is misses, in place of a missing node. */
	if (event->level > 1 && id->kind != EVENT__INSTRUCTIONS && b->model->metrics[0].lead)
		worth = fmax(worth, FLUSH_WORTH);
	if (worth)
		return SLOTS_PER_PERIOD / worth;
	/* The formulas only have it in a ratio. Unless it is known to be rare, it may be a slot. */
	for (int i = 0; topdown_flushes[i]; i++) {
		struct event_id flush;

		event_id__parse(&flush, topdown_flushes[i], &b->model->cpu, b->pmu);
		if (event_id__equal(&flush, id))
			return SLOTS_PER_PERIOD / FLUSH_WORTH;
	}
	return event_id__counts_cycles(id) ? 1 : SLOTS_PER_PERIOD * width;
}

/* A prime period keeps step with no loop and no other event. */
static u64 next_prime(u64 n)
{
	for (u64 divisor = 2; divisor * divisor <= n; divisor++) {
		if (n % divisor == 0) {
			n++;
			divisor = 1;
		}
	}
	return n;
}

/* Each event samples on its own period, to tell apart functions that alternate quickly. */
static void set_periods(struct plan *plan, struct table_binder *b, int first)
{
	int nr = plan->nr_events - first;
	/* Deeper levels have more events, and must not take more samples for that. */
	double period = plan->period * fmax(1, (nr - 4) / 6.0);

	for (int i = 0; i < nr; i++) {
		struct planned_event *event = plan->events[first + i];
		/* Events of one unit get periods a thousandth apart. */
		double own = period * (1 + i / 1000.0) * relative_period(b, event);

		event->period = next_prime(fmax(own, MIN_PERIOD));
	}
}

static void add_tree(struct plan *plan, struct table_binder *b, const struct request *request)
{
	for (int level = 1; level <= request->level; level++) {
		add_level(plan, b, level, /*thresholds=*/false);
		add_level(plan, b, level, /*thresholds=*/true);
	}
	add_leads(plan, b, request->level);
	if (request->causes)
		add_metrics(plan, b, METRIC__CAUSE, request->level + 1);
}

static void add_named(struct plan *plan, struct table_binder b, const char *names)
{
	struct model *model = model__new(plan->model, b.pmu, b.general);

	free(model__add_named(model, names));
	table_binder__bind(&b, model);
	add_metrics(plan, &b, METRIC__TABLE, /*level=*/2);
	table_binder__exit(&b);
	model__delete(model);
	plan__want(plan, b.pmu, "duration_time", 0, true);
}

bool plan__want_request(struct plan *plan, const char *pmu, const struct request *request)
{
	/* Bound to no events, a formula has a missing operand for each that it needs. */
	struct readings none = { .model = *plan->model, .on_host = true };
	struct metrics m = { .r = &none };
	struct table_binder b = {
		.m = &m, .pmu = pmu, .cgroup = "", .smt = plan->smt, .core_wide = plan->core_wide,
		.general = needs_general_forms(plan, pmu), .max_level = request->level,
	};
	int first = plan->nr_events;
	struct models own = {};
	bool exists = false;

	if (request->topdown) {
		table_binder__bind(&b, models__get(request->models ?: &own, plan->model, pmu,
						   b.general, request));
		exists = b.model->nr_metrics;
		add_tree(plan, &b, request);
	}
	if (request->metrics)
		add_named(plan, b, request->metrics);
	for (int i = first; i < plan->nr_events; i++) {
		if (event_id__is_perf_metric(&plan->events[i]->id))
			plan__want(plan, pmu, "slots", 1, false);
	}
	if (exists) {
		plan__want(plan, pmu, "cycles", 0, true);
		plan__want(plan, pmu, "instructions", 0, true);
	}
	if (exists && plan->period)
		set_periods(plan, &b, first);
	table_binder__exit(&b);
	models__exit(&own);
	metrics__exit(&m);
	return exists;
}
