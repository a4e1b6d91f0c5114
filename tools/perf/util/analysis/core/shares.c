// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/checks.h"
#include "analysis/core/metrics.h"

/* All in percentage points. Less than this does not show in one decimal. */
#define ROUNDING		0.05
/* The perf_metrics' steps and the formulas' corrections come to about this much ... */
#define TOLERANCE		5.0
/* ... and operands that were counted at different times to this. */
#define MULTIPLEXING_TOLERANCE	15.0
#define LEVEL1_NODES		4

struct shares {
	struct metrics *m;
	struct metric_value *values;
	int scope;
	u8 *doubts;	/* by node of the graph, once there is one: the verdicts passed on it */
};

static void doubt(struct shares *s, int metric, enum verdict verdict)
{
	const struct metrics *m = s->m;

	if (verdict >= VERDICT__INVALID)
		metric_value__withhold(&s->values[metric], verdict);
	else
		s->values[metric].verdict = max_t(u8, s->values[metric].verdict, verdict);
	/* Do not mark a constant: every formula that has the same number shares its node. */
	if (!m->items[metric].nr_operands)
		return;
	s->doubts = s->doubts ?: must_alloc(m->formulas.nr, 1);
	s->doubts[m->items[metric].value] |= 1 << verdict;
}

/* Whatever rests on a value that was withheld or doubted inherits that. */
static void pass_doubts_on(struct shares *s)
{
	formulas__spread(&s->m->formulas, s->doubts);
	for (int i = 0; i < s->m->nr; i++) {
		u8 doubts = isnan(s->values[i].value) ? 0 : s->doubts[s->m->items[i].value];

		if (doubts & 1 << VERDICT__INVALID)
			metric_value__withhold(&s->values[i], VERDICT__INVALID);
		else if (doubts & 1 << VERDICT__UNAVAILABLE)
			metric_value__withhold(&s->values[i], VERDICT__UNAVAILABLE);
		else if (doubts)
			s->values[i].verdict = VERDICT__SUSPECT;
	}
}

/* How far sampling alone can take a value. */
static double slack(const struct shares *s, int metric)
{
	return s->m->r->kind == READINGS__SAMPLES ?
	       3 * fmax(metrics__noise(s->m, metric, s->scope), 0) : 0;
}

static bool in_level(const struct metrics *m, int metric, int family, int level)
{
	return m->items[metric].level == level && m->items[metric].family == family;
}

/* With -e and -M, the same node can be there several times. */
static bool is_repeat(const struct metrics *m, int metric)
{
	const struct metric *self = &m->items[metric];

	for (int i = self->family; self->origin != METRIC__TREE && i < metric; i++) {
		if (in_level(m, i, self->family, self->level) &&
		    !strcmp(m->items[i].name, self->name))
			return true;
	}
	return false;
}

static const char *likely_cause(const struct readings *r, const char *pmu)
{
	static const char * const causes[] = {
		"Its events were likely counted at different times or not at all, or the CPU model is wrong. Count them in one group",
		"One thread of a core was likely measured against the slots of both, or the CPU model is wrong. Measure whole cores with -a --per-core",
	};
	bool may_have_smt = r->smt != SMT__OFF && r->model.vendor != CPU_VENDOR__ARM &&
		!(cpu_model__core(&r->model, pmu)->family & (CORE__ATOM | CORE__LION_COVE));

	return causes[may_have_smt];
}

/* An event of a node that is 0 because that event is; or -1. */
static int zero_event(const struct shares *s, int metric)
{
	const struct metrics *m = s->m;

	for (int i = 0; s->values[metric].value == 0 && i < m->items[metric].nr_operands; i++) {
		const struct operand *operand = &m->operands[m->items[metric].operands[i]];

		if (operand->type == OPERAND__COUNT &&
		    !readings__count(m->r, operand->event, s->scope)->value)
			return operand->event;
	}
	return -1;
}

/* Events that counted nothing explain the missing slots, and the other nodes can stand. */
static bool withhold_zeros(struct shares *s, int family, double sum)
{
	struct metrics *m = s->m;
	char names[256];
	int len = 0;

	for (int i = family; m->r->kind != READINGS__SAMPLES && i < m->nr; i++) {
		int event = in_level(m, i, family, 1) ? zero_event(s, i) : -1;

		if (event < 0)
			continue;
		len += scnprintf(names + len, sizeof(names) - len, "%s%s", len ? " and " : "",
				 m->r->events[event].label);
		doubt(s, i, VERDICT__INVALID);
	}
	if (len)
		metrics__report(m, family, s->scope, CHECK__LEVEL_SUM, VERDICT__INVALID,
				"%s counted 0, so level 1 adds up to %.0f %% of slots. The encoding is likely wrong for this CPU: try a newer perf and kernel",
				names, sum);
	return len;
}

/* Every event of level 1 counted 0. @ticked: but the cycles or the slots did not. */
static void withhold_family(struct shares *s, int family, bool ticked)
{
	struct metrics *m = s->m;
	/* A CPU that slept through an interval counts nothing, and that is no fault. */
	bool idle = !ticked && (m->r->nr_scopes > 1 || readings__is_interval(m->r) ||
				*m->items[family].cgroup);

	for (int i = family; i < m->nr; i++) {
		if (!m->items[i].level || m->items[i].family != family)
			continue;
		if (idle)
			metric_value__withhold(&s->values[i], VERDICT__UNAVAILABLE);
		else
			doubt(s, i, VERDICT__INVALID);
	}
	if (!idle)
		metrics__report(m, family, s->scope, CHECK__ALL_ZERO, VERDICT__INVALID,
				"every event that level 1 is made of counted 0");
}

/* Doubt the shares of slots from @level down. */
static void doubt_slots(struct shares *s, int family, int level, enum verdict verdict)
{
	for (int i = family; i < s->m->nr; i++) {
		const struct metric *metric = &s->m->items[i];

		if (metric->of_slots && metric->family == family && metric->level >= level &&
		    s->values[i].verdict < VERDICT__INVALID)
			doubt(s, i, verdict);
	}
}

static void check_level1(struct shares *s, int family)
{
	struct metrics *m = s->m;
	double sum = 0, tolerance = TOLERANCE;
	int nr = 0, unknown = 0;
	enum verdict verdict;
	u8 flags = 0;

	for (int i = family; i < m->nr; i++) {
		if (!in_level(m, i, family, 1) || is_repeat(m, i))
			continue;
		nr++;
		unknown += isnan(s->values[i].value);
		flags |= s->values[i].flags;
		sum += fmax(s->values[i].value, 0);
		tolerance += slack(s, i);
	}
	if (nr >= LEVEL1_NODES && m->r->kind != READINGS__SAMPLES &&
	    !(flags & (VALUE__NONZERO | VALUE__ABSENT | COUNT__INVALID))) {
		withhold_family(s, family, flags & VALUE__TICKED);
		return;
	}
	/* Shares of cycles overlap, and can add up to anything. */
	if (fabs(sum - 100) <= tolerance || metric__overlaps(&m->items[family]))
		return;
	/* If a node of level 1 is missing, the others may add up to less than 100 %. */
	if (sum < 100 && (unknown || nr < LEVEL1_NODES))
		return;
	if (sum < 100 && withhold_zeros(s, family, sum))
		return;

	verdict = fabs(sum - 100) > MULTIPLEXING_TOLERANCE ? VERDICT__INVALID : VERDICT__SUSPECT;
	metrics__report(m, family, s->scope, CHECK__LEVEL_SUM, verdict,
			"level 1 adds up to %.0f %% of slots, not 100 %%. %s", sum,
			likely_cause(m->r, m->items[family].pmu));
	doubt_slots(s, family, /*level=*/0, verdict);
}

/* Even where noise can explain it, shares that add up to far over the whole would only mislead. */
static void check_excess(struct shares *s, int family, int level)
{
	struct metrics *m = s->m;
	double shown = 0, tolerance = TOLERANCE;

	for (int i = family; i < m->nr; i++) {
		if (in_level(m, i, family, level) && m->items[i].of_slots &&
		    s->values[i].value > 0 && !is_repeat(m, i)) {
			shown += min(s->values[i].value, 100.0);
			tolerance += slack(s, i);
		}
	}
	if (shown <= 100 + MULTIPLEXING_TOLERANCE)
		return;
	if (shown <= 100 + tolerance) {
		metrics__report(m, family, s->scope, CHECK__FEW_SAMPLES, VERDICT__SUSPECT,
				"too few samples make level %d add up to %.0f %% of slots, so it is withheld",
				level, shown);
		doubt_slots(s, family, level, VERDICT__UNAVAILABLE);
	} else {
		metrics__report(m, family, s->scope, CHECK__LEVEL_SUM, VERDICT__INVALID,
				"level %d adds up to %.0f %% of slots, not 100 %%. %s", level,
				shown, likely_cause(m->r, m->items[family].pmu));
		doubt_slots(s, family, level, VERDICT__INVALID);
	}
}

/* Name the first of the node's events that has an erratum, if any has. */
static void find_erratum(const struct metrics *m, const struct metric *metric, char *text, int size)
{
	for (int i = 0; i < metric->nr_operands && !*text; i++) {
		int at = m->operands[metric->operands[i]].event;
		struct stat_event *event = at < 0 ? NULL : &m->r->events[at];

		if (event && stat_event__name(event, &m->r->model) && event->errata)
			scnprintf(text, size, "; its event %s has erratum %.*s", event->name,
				  (int)strcspn(event->errata, "("), event->errata);
	}
}

static void check_range(struct shares *s, int index)
{
	const struct metric *metric = &s->m->items[index];
	struct metric_value *value = &s->values[index];
	double number = value->value, excess = fmax(-number, number - 100) - slack(s, index);
	bool overshoots = number > 100 && !metric->of_slots;
	enum verdict verdict = VERDICT__SUSPECT;
	char erratum[160] = "";

	if (!overshoots)
		value->value = number < 0 ? 0 : 100;
	if (excess < ROUNDING)
		return;
	/* Deeper nodes are differences of estimates, and can be out by any amount. */
	if (metric->of_slots && (metric->level == 1 || metric->level == 2) &&
	    excess > (value->share < 1 ? MULTIPLEXING_TOLERANCE : TOLERANCE))
		verdict = VERDICT__INVALID;
	doubt(s, index, verdict);
	if (number < 0)
		find_erratum(s->m, metric, erratum, sizeof(erratum));
	if (overshoots)
		metrics__report(s->m, index, s->scope, CHECK__OVERSHOOT, verdict,
				"%s came to %.0f %% of %s, more than 100 %%", metric->name, number,
				metric->domain);
	else
		metrics__report(s->m, index, s->scope, CHECK__NODE_RANGE, verdict,
				"%s came to %.1f %% of %s, outside 0 to 100 %%, and is %s%s",
				metric->name, number, metric->domain,
				verdict == VERDICT__INVALID ? "withheld" : "clamped", erratum);
}

void metrics__check_shares(struct metrics *m, int scope)
{
	struct shares s = { m, metrics__value(m, 0, scope), scope, NULL };

	for (int i = 0; i < m->nr; i++) {
		struct metric_value *value = &s.values[i];

		if (!m->items[i].level && m->items[i].origin != METRIC__CAUSE)
			continue;
		/* Those of the wall clock add up by the way in which they are made. */
		if (m->items[i].origin == METRIC__WALL)
			continue;
		if (m->items[i].level && m->items[i].family == i) {
			check_level1(&s, i);
			if (m->r->kind == READINGS__SAMPLES)
				check_excess(&s, i, 1);
			/* Below level 2, siblings overlap. */
			check_excess(&s, i, 2);
		}
		/* max(0 / 0, 0) is 0, but a CPU that did nothing has no shares. */
		if (value->verdict < VERDICT__INVALID && m->items[i].nr_operands &&
		    !(value->flags & (VALUE__TICKED | VALUE__NONZERO)))
			metric_value__withhold(value, VERDICT__UNAVAILABLE);
		/* Nor is bad speculation 0, where the nodes that it is the rest of are 0 / 0. */
		if (m->items[i].level == 1 && value->verdict == VERDICT__UNAVAILABLE &&
		    m->r->kind == READINGS__SAMPLES && !(value->flags & VALUE__ABSENT))
			doubt(&s, i, VERDICT__UNAVAILABLE);
		if (value->value < 0 || value->value > 100)
			check_range(&s, i);
		else if (value->value == 0)
			value->value = 0;	/* not -0 */
	}
	if (s.doubts)
		pass_doubts_on(&s);
	free(s.doubts);
}
