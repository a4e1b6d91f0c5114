// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/shadow.h"

#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/metrics.h"
#include "util/format.h"

struct binder {
	struct formula_names names;
	struct metrics *m;
	const struct shadow *shadow;
};

static int resolve(struct formula_names *names, enum expr_op op __maybe_unused, const char *id)
{
	struct binder *b = container_of(names, struct binder, names);
	const struct shadow_operand *operand = b->shadow->operands;
	struct formulas *f = &b->m->formulas;
	int sum;

	while (strcmp(operand->name, id))
		operand++;
	if (operand->elapsed)
		return metrics__operand(b->m, OPERAND__ELAPSED, -1, 1, NULL);
	if (!operand->nr_events)
		return formulas__constant(f, operand->constant);
	sum = metrics__operand(b->m, OPERAND__COUNT, operand->events[0], 1, NULL);
	for (int i = 1; i < operand->nr_events; i++) {
		int count = metrics__operand(b->m, OPERAND__COUNT, operand->events[i], 1, NULL);

		sum = formulas__binary(f, EXPR_OP__ADD, sum, count);
	}
	return sum;
}

static bool is_shown(const struct metrics *m, const struct shadow_rule *rule,
		     const struct stat_event *event)
{
	for (int i = 0; i < m->nr; i++) {
		const struct metric *other = &m->items[i];

		if (other->origin == METRIC__TABLE && !other->hidden &&
		    name_list__has(rule->names, other->name) &&
		    other->exclude == event->id.exclude && !strcmp(other->pmu, event->id.pmu))
			return true;
	}
	return false;
}

static void add_shadow(struct metrics *m, int index, const struct shadow *shadow)
{
	struct binder binder = { .names.resolve = resolve, .m = m, .shadow = shadow };
	const struct stat_event *event = &m->r->events[index];
	const struct shadow_rule *rule = shadow->rule;

	metrics__add(m, (struct metric){
		.origin = METRIC__SHADOW,
		.name = must_printf("%.*s", (int)strcspn(rule->names, ";"), rule->names),
		.unit = must_strdup(rule->unit),
		.scale = shadow_rule__is_percent(rule) ? 100 : 1,
		.value = formulas__compile(&m->formulas, rule->formula, &binder.names),
		.threshold = FORMULA__NONE,
		.event = index,
		.key = rule,
		.percent = shadow_rule__is_percent(rule),
		.level = rule->level,
		.domain = rule->level ? "slots" : NULL,
		.pmu = event->id.pmu,
		.cgroup = event->cgroup,
		.exclude = event->id.exclude,
	});
}

void metrics__add_shadows(struct metrics *m)
{
	const struct readings *r = m->r;

	for (int index = 0; index < r->nr_events; index++) {
		struct shadow found[SHADOW__MAX_LINES];
		int nr;

		if (!r->events[index].typed)
			continue;
		nr = shadows__find(r->events, r->nr_events, index, r->model.vendor, found);
		for (int i = 0; i < nr; i++) {
			if (!is_shown(m, found[i].rule, &r->events[index]))
				add_shadow(m, index, &found[i]);
		}
	}
}

bool shadow__is_rate(const struct metric *metric)
{
	return shadow_rule__is_rate(metric->key);
}

struct metric_text metric__text(const struct metric *metric, const struct metric_value *value,
				bool for_reader)
{
	static const char * const formats[] = {
		"%8.0f", "%8.1f", "%8.2f", "%8.3f", "%8.4f", "%8.5f", "%8.6f",
	};
	enum metric_threshold_classify color = METRIC_THRESHOLD_UNKNOWN;
	int decimals;

	if (metric->origin == METRIC__SHADOW)
		return shadow_rule__text(metric->key, value->value);
	/* Programs have always had one decimal if the title starts with a unit, else two. */
	decimals = *metric->title == *metric->name && !*metric->unit ? 2 : 1;
	if (for_reader && !metric->percent)
		decimals = format__decimals(value->value, decimals);
	if (value->over >= 0)
		color = value->over ? METRIC_THRESHOLD_BAD : METRIC_THRESHOLD_GOOD;
	return (struct metric_text){
		value->value, decimals, metric->title, formats[decimals], color,
	};
}
