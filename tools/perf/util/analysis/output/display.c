// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/display.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/base/format.h"
#include "analysis/core/result.h"
#include "analysis/core/shadow.h"
#include "analysis/source/metrics-evlist.h"
#include "analysis/source/readings-evlist.h"
#include "util/cgroup.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/metricgroup.h"
#include "util/pmu.h"
#include "util/pmus.h"

void evlist__compute_metrics(struct evlist *evlist, struct perf_stat_config *config)
{
	struct stat_result *result = config->result;

	if (!result || result->readings.nr_events != evlist__nr_entries(evlist)) {
		stat_result__delete(result);
		result = stat_result__new();
		readings__describe_host(&result->readings, config);
		readings__add_evlist(&result->readings, evlist, config, /*env=*/NULL);
		metrics__add_evlist(&result->metrics, config);
		stat_result__prepare(result, /*checked=*/false);
		config->result = result;
	}
	readings__load_evlist(&result->readings);
	stat_result__evaluate(result);
}

double metric_expr__evaluate(const struct metric_expr *mexp)
{
	struct stat_result *result = stat_result__new();
	struct metrics *m = &result->metrics;
	double value = 0;

	if (mexp->metric_events[0])
		readings__add_evlist(m->r, mexp->metric_events[0]->evlist, NULL, NULL);
	else
		*array__add(m->r->scopes, m->r->nr_scopes) = place__whole();
	metrics__add_expr(m, mexp, /*evsel=*/NULL, /*config=*/NULL);
	readings__load_evlist(m->r);
	metrics__evaluate(m, 0, &result->findings);
	if (m->items[0].value != FORMULA__NONE)
		value = m->formulas.values[m->items[0].value];
	stat_result__delete(result);
	return value;
}

static const struct metric_list *beside(const struct evsel *evsel,
					const struct perf_stat_config *config)
{
	static const struct metric_list none;
	int event = config->result ? readings__index(&config->result->readings, evsel) : -1;

	return event < 0 ? &none : stat_result__beside(config->result, event);
}

bool evsel__has_metrics(const struct evsel *evsel, const struct perf_stat_config *config)
{
	return beside(evsel, config)->nr;
}

static bool is_text(const struct perf_stat_config *config)
{
	return !config->csv_output && !config->json_output;
}

static struct metric_text text_of(const struct perf_stat_config *config, int metric, int scope)
{
	const struct metrics *m = &config->result->metrics;

	return metric__text(&m->items[metric], metrics__value(m, metric, scope), is_text(config));
}

static void print_one(struct perf_stat_config *config, int metric, int scope,
		      struct metric_text text, struct perf_stat_output_ctx *out)
{
	char marked[160];

	/* Only text has room to mark a doubt. The other formats have it in the findings. */
	if (is_text(config) && !config->metric_only &&
	    metrics__value(&config->result->metrics, metric, scope)->verdict == VERDICT__SUSPECT) {
		scnprintf(marked, sizeof(marked), "%s (?)", text.unit);
		text.unit = marked;
	}
	out->print_metric(config, out->ctx, text.color, text.format, text.unit, text.value);
}

void evsel__print_metric(const struct evsel *evsel, struct perf_stat_config *config,
			 const struct metric_expr *mexp, int aggr_idx,
			 struct perf_stat_output_ctx *out)
{
	const struct metric_list *list = beside(evsel, config);

	for (int i = 0; i < list->nr; i++) {
		int at = list->metrics[i];

		if (config->result->metrics.items[at].key == mexp)
			return print_one(config, at, aggr_idx, text_of(config, at, aggr_idx), out);
	}
}

bool stat_config__has_columns(const struct perf_stat_config *config)
{
	return config->result && config->result->columns.nr;
}

/* With -A, a CPU's row has only the columns of its own kind of core. */
static bool is_in_row(const struct perf_stat_config *config, const struct metric *metric, int scope)
{
	const struct perf_pmu *pmu;

	if (config->aggr_mode != AGGR_NONE || !*metric->pmu)
		return true;
	pmu = perf_pmus__find(metric->pmu);
	return pmu && perf_cpu_map__has(pmu->cpus, config->aggr_map->map[scope].cpu);
}

void print_columns(struct perf_stat_config *config, int aggr_idx, const struct cgroup *cgrp,
		   struct perf_stat_output_ctx *out)
{
	for (int i = 0; config->result && i < config->result->columns.nr; i++) {
		int at = config->result->columns.metrics[i];
		const struct metric *metric = &config->result->metrics.items[at];

		if (strcmp(metric->cgroup, cgrp ? cgrp->name : ""))
			continue;
		if (out->force_header || is_in_row(config, metric, aggr_idx))
			print_one(config, at, aggr_idx, text_of(config, at, aggr_idx), out);
	}
}

/* Groups of bare encodings come from programs such as toplev, which expect a row an event. */
static bool is_from_a_program(const struct metrics *m, const struct metric *metric)
{
	for (int i = 0; i < metric->nr_operands; i++) {
		int at = m->operands[metric->operands[i]].event;
		const struct stat_event *event = at < 0 ? NULL : &m->r->events[at];

		if (event && strstr(event->label, "/event=") &&
		    evsel__leader(event->evsel)->core.nr_members > 1)
			return true;
	}
	return false;
}

int evsel__print_shadows(const struct evsel *evsel, struct perf_stat_config *config, int aggr_idx,
			 int printed, struct perf_stat_output_ctx *out)
{
	const struct metric_list *list = beside(evsel, config);

	for (int i = 0; i < list->nr; i++) {
		const struct metrics *m = &config->result->metrics;
		const struct metric *metric = &m->items[list->metrics[i]];
		struct metric_text text;

		if (metric->origin != METRIC__SHADOW)
			continue;
		text = text_of(config, list->metrics[i], aggr_idx);
		/* Columns stay put under their headers, and a rate's unit does not. */
		if (config->metric_only ? shadow__is_rate(metric) : isnan(text.value))
			continue;
		if (printed && config->csv_output && is_from_a_program(m, metric))
			continue;
		if (printed++ && out->new_line)
			out->new_line(config, out->ctx);
		print_one(config, list->metrics[i], aggr_idx, text, out);
	}
	return printed;
}

void print_json_repeats(const struct perf_stat_config *config, FILE *out)
{
	const struct readings *r = config->result ? &config->result->readings : NULL;

	if (!r || r->runs < 2)
		return;
	fprintf(out, ", \"runs\" : %d, \"seconds\" : ", r->runs);
	format__number(out, r->seconds, 9, "0");
	fputs(", \"seconds-stderr\" : ", out);
	format__number(out, r->seconds_noise, 9, "0");
}
