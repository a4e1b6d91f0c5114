// SPDX-License-Identifier: GPL-2.0
#include "analysis/print/display.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/core/result.h"
#include "analysis/core/shadow.h"
#include "analysis/source/readings-evlist.h"
#include "util/cgroup.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/format.h"
#include "util/metricgroup.h"
#include "util/pmu.h"
#include "util/pmus.h"

void evlist__print_result(struct evlist *evlist, const struct stat_result *result,
			  const struct perf_stat_config *config, struct target *target,
			  struct timespec *ts, int argc, const char **argv)
{
	struct perf_stat_config own = *config;

	own.result = result;
	evlist__print_counters(evlist, &own, target, ts, argc, argv);
}

struct perf_stat_aggr evsel__shown_count(const struct evsel *evsel,
					 const struct perf_stat_config *config, int aggr_idx)
{
	const struct readings *r;
	const struct count *count;

	if (!config->result || !config->result->of_passes)
		return evsel->stats->aggr[aggr_idx];
	r = &config->result->readings;
	count = readings__count(r, readings__index(r, evsel), aggr_idx);
	return (struct perf_stat_aggr){
		.counts = { .val = count->value, .ena = count->enabled, .run = count->running },
		.nr = count->nr,
	};
}

double evsel__shown_noise(const struct evsel *evsel, const struct perf_stat_config *config)
{
	const struct readings *r;

	if (!config->result || !config->result->of_passes)
		return stddev_stats(&evsel->stats->res_stats);
	r = &config->result->readings;
	if (!r->noise || config->aggr_mode != AGGR_GLOBAL)
		return 0;
	return r->noise[readings__index(r, evsel)];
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
		struct metric_text text;

		if (config->result->metrics.items[at].key != mexp)
			continue;
		text = text_of(config, at, aggr_idx);
		if (evsel->default_metricgroup && is_text(config) && !config->metric_only)
			shadow__stall_text(mexp->metric_name, text.value, &text);
		return print_one(config, at, aggr_idx, text, out);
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
