// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/metrics.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "analysis/base/alloc.h"
#include "pmu-events/topdown-tables.h"
#include "tool_pmu.h"
#include "tsc.h"

/*
 * Two groups that ran for less than the whole time between them may never have run together.
 * The margin lets two groups that take turns pass.
 */
#define MIN_OVERLAP 0.9
/*
 * Groups take turns of 4 ms or less, so in this time each has seen a program's phases 25 times.
 * That keeps a top-down share within 2 points; see "Rough runs" in the manual.
 */
#define MANY_TURNS_NS 1e8

struct operand_state {
	float share;
	int group;
	u8 flags, if_nonzero;
	bool few_turns;
};

int metrics__operand(struct metrics *m, enum operand_type type, int event, double factor,
		     const char *missing)
{
	int node;

	for (int i = m->nr_operands - 1; i >= 0; i--) {
		const struct operand *operand = &m->operands[i];

		if (operand->event == event && operand->type == type && operand->factor == factor &&
		    (!missing || !strcasecmp(operand->missing, missing)))
			return operand->node;
	}
	node = formulas__input(&m->formulas, m->nr_operands);
	m->scratch = array__make_room(m->scratch, m->nr_operands, sizeof(*m->scratch));
	m->state = array__make_room(m->state, m->nr_operands, sizeof(*m->state));
	if (event >= 0) {
		enum event_kind kind = m->r->events[event].id.kind;
		bool ticks = kind == EVENT__SLOTS || kind == EVENT__GENERAL_SLOTS ||
			     (kind >= EVENT__CLOCK && kind <= EVENT__XCLK_ALONE);

		m->state[m->nr_operands].group = m->r->events[event].group;
		m->state[m->nr_operands].if_nonzero = ticks ? VALUE__TICKED : VALUE__NONZERO;
	}
	*array__add(m->operands, m->nr_operands) = (struct operand){
		.type = type, .event = event, .factor = factor, .node = node,
		.missing = missing ? must_strdup(missing) : NULL,
	};
	return node;
}

int metrics__tsc_frequency(struct metrics *m, const char *cgroup)
{
	const struct readings *r = m->r;
	int tsc = -1, ref = -1, clock = -1, ticks;
	double host = r->on_host ? arch_get_tsc_freq() : 0;

	for (int i = 0; i < r->nr_events; i++) {
		const struct stat_event *event = &r->events[i];

		if (!event->supported || strcmp(event->cgroup, cgroup))
			continue;
		if (event_id__is_tsc(&event->id))
			tsc = i;
		else if (event->id.kind == EVENT__CLOCK)
			clock = i;
		else if (event->id.kind == EVENT__REF_CYCLES && r->per_task)
			ref = i;
	}
	/* Reference cycles are the TSC's while a task runs, less those of any level left out. */
	ticks = tsc;
	if (tsc < 0 && ref >= 0 && (!host || !r->events[ref].id.exclude))
		ticks = ref;
	if (ticks >= 0 && r->timed)
		return metrics__operand(m, OPERAND__PER_SECOND, ticks, 1, NULL);
	if (ticks >= 0 && clock >= 0)
		return formulas__binary(&m->formulas, EXPR_OP__DIV,
					metrics__operand(m, OPERAND__COUNT, ticks, 1, NULL),
					metrics__operand(m, OPERAND__COUNT, clock, 1 / 1e9, NULL));
	/* With no events yet, this is a plan, and the TSC is wanted if it can be had. */
	if (host && r->nr_events)
		return formulas__constant(&m->formulas, host);
	return metrics__operand(m, OPERAND__MISSING, -1, 1, "msr@tsc@");
}

/*
 * Samples of groups that took turns are each of another part of the time. A group's own cycles say
 * how large a part, so every count is scaled to the cycles of all groups together.
 */
static int scaled_count(struct metrics *m, int event)
{
	const struct stat_event *events = m->r->events;
	struct formulas *f = &m->formulas;
	double factor = events[event].id.kind == EVENT__CPU_TIME ? 1 / 1e9 : 1;
	int count = metrics__operand(m, OPERAND__COUNT, event, factor, NULL);
	int per = events[event].per, total = formulas__constant(f, 0);

	if (per < 0)
		return count;
	for (int i = 0; i < m->r->nr_events; i++) {
		if (events[i].per == i && !strcmp(events[i].id.pmu, events[event].id.pmu))
			total = formulas__binary(f, EXPR_OP__ADD, total,
						 metrics__operand(m, OPERAND__COUNT, i, 1, NULL));
	}
	if (per == event)
		return total;
	per = metrics__operand(m, OPERAND__COUNT, per, 1, NULL);
	return formulas__binary(f, EXPR_OP__MUL, total,
				formulas__binary(f, EXPR_OP__DIV, count, per));
}

/* Does it count for a whole core, so that Intel's formulas before Ice Lake halve it under SMT? */
static bool is_halved(const struct event_id *id, const struct cpu_model *model)
{
	/* uops_executed.core, offcore_requests_buffer.sq_full and core_power.lvl*_turbo_license */
	static const u16 of_core[] = { 0x02b1, 0x01b2, 0x0728, 0x1828, 0x2028 };
	bool halved = id->kind == EVENT__RECOVERY_CYCLES && id->any;

	for (size_t i = 0; i < ARRAY_SIZE(of_core); i++)
		halved |= id->type == PERF_TYPE_RAW && (u16)id->config == of_core[i];
	return halved && cpu_model__core(model, id->pmu)->family == CORE__FOUR_WIDE;
}

int metrics__count(struct metrics *m, int event, bool of_thread)
{
	struct formulas *f = &m->formulas;
	int count = scaled_count(m, event), alone, xclk, factor;

	if (!of_thread || !is_halved(&m->r->events[event].id, &m->r->model))
		return count;
	alone = readings__partner(m->r, event, EVENT__XCLK_ALONE);
	xclk = readings__partner(m->r, event, EVENT__XCLK);
	if (alone < 0 || xclk < 0)
		return count;
	/* A thread has half of its core's events only while the sibling runs, and else all. */
	factor = formulas__binary(f, EXPR_OP__DIV, scaled_count(m, alone), scaled_count(m, xclk));
	factor = formulas__binary(f, EXPR_OP__ADD, formulas__constant(f, 1), factor);
	return formulas__binary(f, EXPR_OP__MUL, count, factor);
}

int metrics__inputs(struct metrics *m, int node)
{
	return formulas__inputs(&m->formulas, node, /*taken=*/false, m->scratch, NULL);
}

int metrics__add(struct metrics *m, struct metric metric)
{
	struct formulas *f = &m->formulas;
	int nr = metrics__inputs(m, metric.threshold);

	while (nr--)
		m->operands[m->scratch[nr]].used = true;
	nr = formulas__inputs(f, metric.value, false, m->scratch, &metric.branches);
	metric.nr_operands = nr;
	metric.operands = must_alloc(nr, sizeof(int));
	while (nr--) {
		metric.operands[nr] = m->scratch[nr];
		m->operands[m->scratch[nr]].used = true;
	}
	formulas__keep(f, metric.value);
	formulas__keep(f, metric.threshold);

	metric.of_slots = metric.domain && !strcmp(metric.domain, "slots");
	for (metric.family = 0; metric.level && metric.family < m->nr; metric.family++) {
		const struct metric *other = &m->items[metric.family];

		if (other->level && other->origin == metric.origin &&
		    other->exclude == metric.exclude && !strcmp(other->pmu, metric.pmu) &&
		    !strcmp(other->cgroup, metric.cgroup))
			break;
	}
	zfree(&m->values);
	*array__add(m->items, m->nr) = metric;
	return m->nr - 1;
}

void metrics__exit(struct metrics *m)
{
	for (int i = 0; i < m->nr; i++) {
		free(m->items[i].name);
		free(m->items[i].unit);
		free(m->items[i].title);
		free(m->items[i].operands);
	}
	for (int i = 0; i < m->nr_operands; i++)
		free(m->operands[i].missing);
	formulas__exit(&m->formulas);
	free(m->operands);
	free(m->items);
	free(m->values);
	free(m->noise);
	free(m->shaky);
	free(m->state);
	free(m->scratch);
}

const char *metrics__lacks(const struct metrics *m, const int *operands, int nr)
{
	for (int i = 0; i < nr; i++) {
		const struct operand *operand = &m->operands[operands[i]];

		if (operand->missing)
			return operand->missing;
		if (operand->event >= 0 && !m->r->events[operand->event].supported)
			return m->r->events[operand->event].label;
	}
	return NULL;
}

double metrics__noise(const struct metrics *m, int metric, int scope)
{
	if (!m->noise || scope >= m->r->nr_scopes || isnan(metrics__value(m, metric, scope)->value))
		return NAN;
	/* The "+-" beside a sender's figure is that of an event. */
	if (metrics__value(m, metric, scope)->flags & VALUE__SENT)
		return NAN;
	return m->noise[(size_t)scope * m->nr + metric];
}

void metrics__report(struct metrics *m, int metric, int scope, enum check check,
		     enum verdict verdict, const char *format, ...)
{
	const struct place *place = &m->r->scopes[scope];
	const char *cgroup = m->items[metric].cgroup ?: "";
	const char *in = place->kind < SCOPE__FUNCTION ? "On" : "In";
	struct finding *finding = findings__add(m->findings, (struct finding){
		.check = check, .verdict = verdict, .event = -1, .metric = metric, .scope = scope,
		.where = place->name, .cgroup = cgroup,
	});
	char text[512];
	va_list args;

	if (!finding)
		return;
	va_start(args, format);
	vscnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (place->kind != SCOPE__ALL)
		finding->text = must_printf("%s %s%s%s, %s", in, place->name,
					    *cgroup ? " in cgroup " : "", cgroup, text);
	else if (*cgroup)
		finding->text = must_printf("In cgroup %s, %s", cgroup, text);
	else
		finding->text = must_strdup(text);
}

/* A tool event is read on one CPU, and time is the same on all. */
static const struct count *longest(const struct readings *r, int event)
{
	const struct count *count = readings__count(r, event, 0), *best = count;

	/* The first CPU's scope is nearly always the first. */
	for (int scope = 1; !(best->running && best->value) && scope < r->nr_scopes; scope++) {
		if (count[scope].running)
			best = &count[scope];
	}
	return best;
}

static void load_operands(struct metrics *m, int scope)
{
	const struct readings *r = m->r;

	for (int i = 0; i < m->nr_operands; i++) {
		const struct operand *operand = &m->operands[i];
		struct operand_state *state = &m->state[i];
		double *value = &m->formulas.values[operand->node];
		const struct count *count;

		if (!operand->used)
			continue;
		state->share = 1;
		state->few_turns = false;
		if (operand->event < 0) {
			*value = operand->type == OPERAND__ELAPSED ? r->seconds : NAN;
			state->flags = isnan(*value) ? VALUE__ABSENT : 0;
			continue;
		}
		if (operand->type == OPERAND__LONGEST)
			count = longest(r, operand->event);
		else
			count = readings__count(r, operand->event, scope);
		state->flags = count->flags;
		if (!count->running) {
			bool counts_counters = operand->type == OPERAND__CONSTANT ||
					       operand->type == OPERAND__AGGR_NR;

			*value = counts_counters ? 0 : NAN;
			if (!(count->flags & COUNT__INVALID))
				state->flags |= VALUE__ABSENT;
			state->share = 0;
		} else if (operand->type <= OPERAND__LONGEST) {
			*value = count->value * operand->factor;
			state->flags |= count->value ? state->if_nonzero : 0;
			state->share = count__coverage(count);
			state->few_turns = state->share < 1 &&
					   !r->events[operand->event].in_window &&
					   (!r->timed || count->running < MANY_TURNS_NS);
		} else if (operand->type == OPERAND__SENT) {
			*value = count->value / count->running * operand->factor;
			state->flags |= VALUE__SENT | VALUE__NONZERO;
			state->share = count__coverage(count);
		} else if (operand->type == OPERAND__PER_SECOND) {
			*value = count->value / count->enabled * 1e9;
		} else if (operand->type == OPERAND__CONSTANT) {
			*value = operand->factor;
		} else {
			*value = count->nr ?: 1;
		}
	}
}

/*
 * Set a value's flags and share from its operands. It is VALUE__APART if two of their groups may
 * never have run together, and either @strict is set or a group had only a few turns.
 */
static void weigh(const struct metrics *m, const int *operands, int nr, bool strict,
		  struct metric_value *value)
{
	float least = 1, other = 1;
	int group = -1;
	u8 flags = 0;

	for (int i = 0; i < nr; i++) {
		const struct operand_state *state = &m->state[operands[i]];

		flags |= state->flags;
		strict |= state->few_turns;
		if (state->share < least) {
			if (state->group != group)
				other = least;
			least = state->share;
			group = state->group;
		} else if (state->share < other && state->group != group) {
			other = state->share;
		}
	}
	value->share = least;
	value->flags = flags | (strict && least + other < MIN_OVERLAP ? VALUE__APART : 0);
}

/* @any_flags are those of all the operands together. */
static s8 over_threshold(struct metrics *m, int node, u8 any_flags)
{
	struct metric_value basis;

	if (node == FORMULA__NONE || isnan(m->formulas.values[node]))
		return -1;
	if (!m->formulas.values[node] || !(any_flags & (COUNT__INVALID | VALUE__ABSENT)))
		return m->formulas.values[node] != 0;
	weigh(m, m->scratch, formulas__inputs(&m->formulas, node, true, m->scratch, NULL), false,
	      &basis);
	return basis.flags & (COUNT__INVALID | VALUE__ABSENT) ? -1 : 1;
}

void metrics__evaluate(struct metrics *m, int scope)
{
	bool reported_apart = false;
	u8 any_flags = 0;

	if (!m->values)
		m->values = must_alloc((m->r->nr_scopes + 1UL) * m->nr, sizeof(*m->values));
	load_operands(m, scope);
	formulas__evaluate(&m->formulas);
	for (int i = 0; i < m->nr_operands; i++)
		any_flags |= m->state[i].flags;

	for (int i = 0; i < m->nr; i++) {
		const struct metric *metric = &m->items[i];
		struct metric_value *value = metrics__value(m, i, scope);
		bool strict = !metric->domain && !metric->lead;
		double number = NAN;

		if (metric->value != FORMULA__NONE)
			number = m->formulas.values[metric->value] * metric->scale;
		weigh(m, metric->operands, metric->nr_operands, strict, value);
		/* An operand was flagged: look again, at only the branches that were taken. */
		if (metric->branches && value->flags & ~(VALUE__TICKED | VALUE__NONZERO))
			weigh(m, m->scratch,
			      formulas__inputs(&m->formulas, metric->value, true, m->scratch, NULL),
			      strict, value);

		if (value->flags & COUNT__INVALID) {
			metric_value__withhold(value, VERDICT__INVALID);
			continue;
		}
		if (value->flags & VALUE__ABSENT || !isfinite(number)) {
			metric_value__withhold(value, VERDICT__UNAVAILABLE);
			continue;
		}
		value->verdict = VERDICT__OK;
		if (value->flags & (COUNT__SUSPECT | VALUE__APART) || metric->uncorrected)
			value->verdict = VERDICT__SUSPECT;
		value->value = number;
		value->over = over_threshold(m, metric->threshold, any_flags);
		if (metric->hidden)
			continue;
		if (value->flags & VALUE__APART && !reported_apart) {
			reported_apart = true;
			metrics__report(m, i, scope, CHECK__MULTIPLEXED, VERDICT__SUSPECT,
					"the operands of some metrics, that of %s for one, took turns on the counters, and were counted for as little as %.0f %% of the time",
					metric->origin != METRIC__SHADOW ? metric->name :
					m->r->events[metric->event].label, 100 * value->share);
		}
		if (metric->uncorrected)
			metrics__report(m, i, scope, CHECK__UNCORRECTED, VERDICT__SUSPECT,
					"%s lacks the events that correct the perf_metrics",
					metric->name);
	}
}

/* Note how far each value goes when one count moves by @step, which is two standard errors. */
static void nudge(struct metrics *m, const struct operand *operand, double step, const double *base,
		  double *moved, bool *shaky)
{
	double *values = m->formulas.values, count = values[operand->node];

	values[operand->node] = fmax(count + step, 0);
	formulas__evaluate(&m->formulas);
	values[operand->node] = count;
	for (int i = 0; i < m->nr; i++) {
		const struct metric *metric = &m->items[i];

		if (metric->value != FORMULA__NONE)
			moved[i] =
				fmax(moved[i], fabs(values[metric->value] - base[metric->value]));
		if (metric->threshold != FORMULA__NONE)
			shaky[i] |= !values[metric->threshold] != !base[metric->threshold];
	}
}

void metrics__propagate_noise(struct metrics *m)
{
	const struct readings *r = m->r;
	double *base = must_alloc(m->formulas.nr, sizeof(*base));
	double *moved = must_alloc(m->nr, sizeof(*moved));

	free(m->noise);
	free(m->shaky);
	m->noise = must_alloc((size_t)r->nr_scopes * m->nr, sizeof(*m->noise));
	m->shaky = must_alloc((size_t)r->nr_scopes * m->nr, sizeof(*m->shaky));
	for (int scope = 0; m->nr && scope < r->nr_scopes; scope++) {
		double *noise = m->noise + (size_t)scope * m->nr;
		bool *shaky = m->shaky + (size_t)scope * m->nr;

		load_operands(m, scope);
		formulas__evaluate(&m->formulas);
		memcpy(base, m->formulas.values, m->formulas.nr * sizeof(*base));
		for (int at = 0; at < m->nr_operands; at++) {
			const struct operand *operand = &m->operands[at];
			double step;

			if (!operand->used || operand->type != OPERAND__COUNT)
				continue;
			step = 2 * operand->factor *
			       r->noise[(size_t)operand->event * r->nr_scopes + scope];
			/* Both ways, because a max() in a formula can hide either. */
			memset(moved, 0, m->nr * sizeof(*moved));
			nudge(m, operand, step, base, moved, shaky);
			nudge(m, operand, -step, base, moved, shaky);
			for (int i = 0; i < m->nr; i++)
				noise[i] += moved[i] * moved[i];
		}
		for (int i = 0; i < m->nr; i++)
			noise[i] = sqrt(noise[i]) / 2 * m->items[i].scale;
	}
	free(moved);
	free(base);
}
