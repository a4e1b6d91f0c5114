// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/result.h"

#include <stdlib.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/bounds.h"
#include "analysis/core/checks.h"
#include "analysis/core/shares.h"

/* A result, and what stat_result__prepare() works out for it by event. */
struct prepared {
	struct stat_result result;
	struct limits *limits;
	struct metric_list *beside;
};

static struct prepared *prepared(const struct stat_result *result)
{
	return container_of(result, struct prepared, result);
}

struct stat_result *stat_result__new(void)
{
	struct stat_result *result = must_alloc(1, sizeof(struct prepared));

	readings__init(&result->readings);
	result->metrics.r = &result->readings;
	return result;
}

const struct metric_list *stat_result__beside(const struct stat_result *result, int event)
{
	return &prepared(result)->beside[event];
}

void stat_result__delete(struct stat_result *result)
{
	if (!result)
		return;
	for (int event = 0; prepared(result)->beside && event < result->readings.nr_events; event++)
		free(prepared(result)->beside[event].metrics);
	free(prepared(result)->beside);
	free(result->columns.metrics);
	free(prepared(result)->limits);
	metrics__exit(&result->metrics);
	findings__exit(&result->findings);
	readings__exit(&result->readings);
	free(result);
}

void stat_result__prepare(struct stat_result *result, bool checked)
{
	struct metric_list *lists = must_alloc(result->readings.nr_events, sizeof(*lists));

	prepared(result)->beside = lists;
	for (int i = 0; i < result->metrics.nr; i++) {
		const struct metric *metric = &result->metrics.items[i];
		struct metric_list *list;

		if (metric->event < 0)
			continue;
		list = &lists[metric->event];
		*array__add(list->metrics, list->nr) = i;
	}
	if (checked)
		prepared(result)->limits = limits__new(&result->readings);
}

static bool uses_core_events(const struct metrics *m)
{
	for (int i = 0; i < m->nr_operands; i++) {
		const struct operand *operand = &m->operands[i];

		if (operand->used && operand->event >= 0 &&
		    event_id__is_core(&m->r->events[operand->event].id))
			return true;
	}
	return false;
}

void stat_result__evaluate(struct stat_result *result)
{
	struct metrics *m = &result->metrics;

	findings__next(&result->findings);
	readings__weigh_cores(m->r);
	readings__mark_partial(m->r);
	if (m->r->kind == READINGS__SAMPLES)
		metrics__propagate_noise(m);
	else if (prepared(result)->limits)
		readings__check(m->r, prepared(result)->limits, &result->findings,
				uses_core_events(m));
	for (int scope = 0; m->nr && scope < m->r->nr_scopes; scope++) {
		metrics__evaluate(m, scope, &result->findings);
		metrics__check_shares(m, scope, &result->findings);
	}
}
