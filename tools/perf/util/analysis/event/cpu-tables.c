// SPDX-License-Identifier: GPL-2.0
/* A model's events and metrics: its vendor's tables, with what pmu-events adds to them. */
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/event/cpu-model.h"
#include "pmu-events/pmu-events.h"

bool cpu_model__pmu_matches(const char *table_pmu, const char *pmu)
{
	return !strstarts(table_pmu, "cpu_") || !strcmp(table_pmu, *pmu ? pmu : "cpu_core");
}

bool pmu_metric__is_named(const struct pmu_metric *metric, const char *name)
{
	return name_list__has(metric->metric_name, name) ||
	       name_list__has(metric->metric_group, name);
}

struct lookup {
	const char *pmu;
	void *found;
};

static int take_event(const struct pmu_event *event,
		      const struct pmu_events_table *table __maybe_unused, void *data)
{
	struct lookup *lookup = data;

	if (!cpu_model__pmu_matches(event->pmu, lookup->pmu))
		return PMU_EVENTS__NOT_FOUND;
	memcpy(lookup->found, event, sizeof(*event));
	return 1;
}

bool cpu_model__find_event(const struct cpu_model *model, const char *pmu, const char *name,
			   struct pmu_event *event)
{
	struct lookup lookup = { pmu, event };

	return pmu_events_table__find_event(model->events, NULL, name, take_event, &lookup) == 1 ||
	       pmu_events_table__find_event(perf_pmu__default_core_events_table(), NULL, name,
					    take_event, &lookup) == 1;
}

static int take_metric(const struct pmu_metric *metric,
		       const struct pmu_metrics_table *table __maybe_unused, void *data)
{
	struct lookup *lookup = data;

	if (!cpu_model__pmu_matches(metric->pmu, lookup->pmu))
		return PMU_METRICS__NOT_FOUND;
	memcpy(lookup->found, metric, sizeof(*metric));
	return 1;
}

/* The metrics of the model's addition @index, if it is for @pmu; or else NULL. */
static const struct pmu_metric *added(const struct cpu_model *model, int index, const char *pmu)
{
	const struct topdown_addition *addition = model->additions[index];

	if (!addition || (addition->pmus && !name_list__has(addition->pmus, pmu)))
		return NULL;
	return addition->metrics;
}

/* Apply the additions of that name to @metric. Returns the first that has a formula, or NULL. */
static const struct pmu_metric *amend(const struct cpu_model *model, const char *pmu,
				      const char *name, struct pmu_metric *metric)
{
	const struct pmu_metric *first = NULL;

	for (int i = 0; i < CPU_MODEL__MAX_ADDITIONS; i++) {
		for (const struct pmu_metric *row = added(model, i, pmu); row && row->metric_name;
		     row++) {
			if (strcmp(row->metric_name, name))
				continue;
			if (!first && row->metric_expr)
				first = row;
			metric->metric_name = row->metric_name;
			metric->metric_group = row->metric_group ?: metric->metric_group;
			metric->metric_expr = row->metric_expr ?: metric->metric_expr;
			metric->metric_threshold = row->metric_threshold ?:
						   metric->metric_threshold;
			metric->unit = row->unit ?: metric->unit;
			metric->desc = row->desc ?: metric->desc;
			metric->long_desc = row->long_desc ?: metric->long_desc;
		}
	}
	return first;
}

static bool find_in(const struct pmu_metrics_table *table, const char *pmu, const char *name,
		    struct pmu_metric *metric)
{
	struct lookup lookup = { pmu, metric };

	return pmu_metrics_table__find_metric(table, NULL, name, take_metric, &lookup) == 1;
}

bool cpu_model__find_metric(const struct cpu_model *model, const char *pmu, const char *name,
			    struct pmu_metric *metric)
{
	struct pmu_metric found = { .pmu = "default_core" };

	if (!find_in(model->metrics, pmu, name, &found))
		find_in(pmu_metrics_table__default(), pmu, name, &found);
	amend(model, pmu, name, &found);
	if (!found.metric_expr)
		return false;
	*metric = found;
	return true;
}

struct walk {
	const struct cpu_model *model;
	const char *pmu;
	int (*fn)(const struct pmu_metric *metric, void *data);
	void *data;
};

static int visit(const struct pmu_metric *entry,
		 const struct pmu_metrics_table *table __maybe_unused, void *data)
{
	const struct walk *walk = data;
	struct pmu_metric metric;

	if (!cpu_model__pmu_matches(entry->pmu, walk->pmu))
		return 0;
	metric = *entry;
	amend(walk->model, walk->pmu, entry->metric_name, &metric);
	return walk->fn(&metric, walk->data);
}

int cpu_model__iterate_metrics(const struct cpu_model *model, const char *pmu,
			       int (*fn)(const struct pmu_metric *metric, void *data), void *data)
{
	struct walk walk = { model, pmu, fn, data };
	int ret = pmu_metrics_table__for_each_metric(model->metrics, visit, &walk);

	for (int i = 0; i < CPU_MODEL__MAX_ADDITIONS; i++) {
		const struct pmu_metric *row = added(model, i, pmu);

		for (; !ret && row && row->metric_name; row++) {
			struct pmu_metric metric = { .pmu = "default_core" };

			/* Each metric once: not the vendor's again, nor one of an earlier row. */
			if (!find_in(model->metrics, pmu, row->metric_name, &metric) &&
			    amend(model, pmu, row->metric_name, &metric) == row)
				ret = fn(&metric, data);
		}
	}
	return ret;
}
