// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/result.h"

#include <math.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/bounds.h"
#include "analysis/core/checks.h"

struct stat_result *stat_result__new(void)
{
	struct stat_result *result = must_alloc(1, sizeof(*result));

	readings__init(&result->readings);
	result->metrics.r = &result->readings;
	result->metrics.findings = &result->findings;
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
	struct metric_list *lists = must_alloc(result->readings.nr_events, sizeof(*lists));

	for (int i = 0; i < result->metrics.nr; i++) {
		int event = result->metrics.items[i].event;

		if (event >= 0)
			*array__add(lists[event].metrics, lists[event].nr) = i;
	}
	result->beside = lists;
	if (checked)
		result->limits = limits__new(&result->readings);
}

/* The longest that any event of a PMU was counted for is the time on that kind of core. */
static double time_on(const struct readings *r, const char *pmu, int scope)
{
	double most = 0;

	for (int i = 0; i < r->nr_events; i++) {
		const struct count *count = readings__count(r, i, scope);

		if (count->running && !strcmp(r->events[i].id.pmu, pmu))
			most = fmax(most, count__share(count));
	}
	return most;
}

/* Set each count's @elsewhere, for a task on a hybrid CPU. */
static void weigh_cores(struct readings *r)
{
	static const char * const pmus[] = { "cpu_core", "cpu_atom", "cpu_lowpower" };
	bool hybrid = false;

	for (int i = 0; i < r->nr_events; i++)
		hybrid |= strstarts(r->events[i].id.pmu, "cpu_");
	if (!hybrid || (r->on_host && !r->per_task))
		return;
	for (int scope = 0; scope < r->nr_scopes; scope++) {
		double times[ARRAY_SIZE(pmus)], sum = 0;

		for (size_t p = 0; p < ARRAY_SIZE(pmus); p++) {
			times[p] = time_on(r, pmus[p], scope);
			sum += times[p];
		}
		/* Whole CPUs of both kinds count all the time, and saved counts may be of those. */
		for (size_t p = 0; sum < 1.02 && p < ARRAY_SIZE(pmus); p++) {
			for (int i = 0; i < r->nr_events; i++) {
				if (!strcmp(r->events[i].id.pmu, pmus[p]))
					readings__count(r, i, scope)->elsewhere = 1 - times[p];
			}
		}
	}
}

/* Flag each sum that has a source which was barely counted. */
static void mark_partial(struct readings *r)
{
	if (r->sources == r->scopes || r->round == ROUND__TOTAL)
		return;
	for (int event = 0; event < r->nr_events; event++) {
		const struct count *count = readings__source(r, event, 0);

		/* On a hybrid CPU, an event stops while its task is on the other kind of core. */
		if (*r->events[event].id.pmu && r->per_task)
			continue;
		for (int source = 0; source < r->nr_sources; source++, count++) {
			struct count *sum;

			if (count->running >= count->enabled * COUNT__MIN_COVERAGE)
				continue;
			sum = readings__count(r, event, r->sources[source].scope);
			/* A thread that hardly ran adds too little to the sum to matter. */
			if (!r->per_task || count->enabled > sum->enabled / 100)
				sum->flags |= COUNT__PARTIAL;
		}
	}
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
	weigh_cores(m->r);
	mark_partial(m->r);
	if (m->r->kind == READINGS__SAMPLES)
		metrics__propagate_noise(m);
	else if (result->limits)
		readings__check(m->r, result->limits, &result->findings, uses_core_events(m));
	for (int scope = 0; m->nr && scope < m->r->nr_scopes; scope++) {
		metrics__evaluate(m, scope);
		metrics__check_shares(m, scope);
	}
}
