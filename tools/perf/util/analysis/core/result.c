// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/result.h"

#include <stdlib.h>

#include "analysis/base/alloc.h"
#include "analysis/core/bounds.h"
#include "analysis/core/checks.h"
#include "analysis/core/shares.h"

struct stat_result *stat_result__new(void)
{
	struct stat_result *result = must_alloc(1, sizeof(*result));

	readings__init(&result->readings);
	result->metrics.r = &result->readings;
	return result;
}

void stat_result__delete(struct stat_result *result)
{
	if (!result)
		return;
	for (int event = 0; result->beside && event < result->readings.nr_events; event++)
		free(result->beside[event].metrics);
	free(result->beside);
	free(result->columns.metrics);
	free(result->limits);
	metrics__exit(&result->metrics);
	findings__exit(&result->findings);
	readings__exit(&result->readings);
	free(result);
}

void stat_result__prepare(struct stat_result *result, bool checked)
{
	result->beside = must_alloc(result->readings.nr_events, sizeof(*result->beside));
	for (int i = 0; i < result->metrics.nr; i++) {
		const struct metric *metric = &result->metrics.items[i];
		struct metric_list *list;

		if (metric->event < 0)
			continue;
		list = &result->beside[metric->event];
		*array__add(list->metrics, list->nr) = i;
	}
	if (checked)
		result->limits = limits__new(&result->readings);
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
	else if (result->limits)
		readings__check(m->r, result->limits, &result->findings, uses_core_events(m));
	for (int scope = 0; m->nr && scope < m->r->nr_scopes; scope++) {
		metrics__evaluate(m, scope, &result->findings);
		metrics__check_shares(m, scope, &result->findings);
	}
}
