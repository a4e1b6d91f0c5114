// SPDX-License-Identifier: GPL-2.0
#include "cmd/stat/session.h"

#include <limits.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "analysis/core/result.h"
#include "analysis/measure/plan.h"
#include "debug.h"

static enum print_format format_of(const struct perf_stat_config *config)
{
	if (config->json_output)
		return PRINT__JSON;
	if (config->csv_output)
		return PRINT__CSV;
	return PRINT__TEXT;
}

static enum layout layout_of(const struct analysis_options *options, bool flat_by_default)
{
	if (options->wall_clock)
		return LAYOUT__TREE;
	if (!options->topdown)
		return LAYOUT__COUNTS;
	if (options->td_format == TD_FORMAT__FLAT)
		return LAYOUT__FLAT;
	if (options->td_format == TD_FORMAT__TREE || !flat_by_default)
		return LAYOUT__TREE;
	/* Columns have no place for what these add. */
	if (options->drilldown || options->locate || options->bottlenecks || options->td_no_counts)
		return LAYOUT__TREE;
	return LAYOUT__FLAT;
}

void analysis_session__init(struct analysis_session *s, struct analysis_options *options,
			    const struct perf_stat_config *config, bool flat)
{
	struct printer *p = &s->printer;

	s->options = options;
	s->baseline_name = options->baseline ?: options->against;
	*p = (struct printer){
		.out = stderr,
		.format = format_of(config),
		.sep = config->csv_sep,
		.all = options->td_all,
		.no_counts = options->td_no_counts,
		.can_rerun = true,
		.locates = options->locate,
	};
	p->layout = layout_of(options, flat || p->format != PRINT__TEXT);
	s->reader.request = (struct request){
		.topdown = options->topdown,
		.wall_clock = options->wall_clock,
		.level = config->topdown_level,
		.causes = options->bottlenecks,
		.top = min_t(unsigned int, options->td_top, INT_MAX / 2),
		.shadows = !config->no_shadow_metrics,
		.models = &s->models,
		.by_scope = p->layout == LAYOUT__TREE && p->format == PRINT__JSON,
	};
}

void analysis_session__exit(struct analysis_session *s)
{
	view__exit(&s->view);
	view__exit(&s->baseline);
	pairs__exit(&s->pairs);
	sinks__exit(s);
	models__exit(&s->models);
	printer__exit(&s->printer);
}

bool analysis_session__prints_counts(const struct analysis_session *s)
{
	if (s->options->against && verbose <= 0)
		return false;
	return !quiet && (!s->baseline_name || s->printer.format == PRINT__TEXT);
}

int analysis_session__prepare_gate(struct analysis_session *s, enum aggr_mode mode, bool report)
{
	struct comparison comparison;
	struct view none = {};
	int status = 0;

	comparison__init(&comparison, &none, &s->view, NULL, /*all=*/!report);
	for (int i = 0; i < s->options->nr_conditions && !status; i++)
		status = condition__check(&s->options->conditions[i], &comparison, report);
	comparison__exit(&comparison);
	if (!status && s->options->baseline && !s->baseline.result &&
	    analysis_session__read_baseline(s, mode))
		status = GATE__MISTAKE;
	return status;
}

struct ruling analysis_session__rule(const struct analysis_session *s)
{
	struct comparison comparison;
	struct ruling ruling;

	comparison__init(&comparison, &s->baseline, &s->view, &s->pairs, /*all=*/false);
	ruling = conditions__test(s->options->conditions, s->options->nr_conditions, &comparison,
				  &s->evidence);
	comparison__exit(&comparison);
	return ruling;
}

int analysis_session__write_failure(const struct analysis_session *s)
{
	return s->options->nr_conditions ? GATE__MISTAKE : EXIT_FAILURE;
}

int print_topdown_events(struct plan *plan, const struct request *request)
{
	struct request own = *request;
	char *events;

	own.level = own.level ?: 1;
	events = plan__events(plan, &own);
	if (!events) {
		print_model_needed(*plan->model->id ? "perf has no top-down metrics for this CPU." :
						"--td-events needs to know the CPU.");
		return GATE__MISTAKE;
	}
	puts(events);
	free(events);
	return 0;
}
