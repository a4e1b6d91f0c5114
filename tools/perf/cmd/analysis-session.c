// SPDX-License-Identifier: GPL-2.0
#include "analysis-session.h"

#include <limits.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "analysis/core/result.h"
#include "analysis/measure/plan.h"
#include "debug.h"

void analysis_session__init(struct analysis_session *s, struct analysis_options *options,
			    const struct perf_stat_config *config, bool flat)
{
	struct printer *p = &s->printer;

	s->options = options;
	s->baseline_name = options->baseline ?: options->against;
	*p = (struct printer){
		.out = stderr,
		.format = config->json_output ? PRINT__JSON :
			  config->csv_output ? PRINT__CSV : PRINT__TEXT,
		.sep = config->csv_sep,
		.all = options->td_all,
		.no_counts = options->td_no_counts,
		.can_rerun = true,
		.locates = options->locate,
	};
	flat = (flat || p->format != PRINT__TEXT) && !options->drilldown && !options->bottlenecks &&
	       !options->td_no_counts;
	if (options->td_format)
		flat = options->td_format == TD_FORMAT__FLAT;
	p->layout = !options->topdown ? LAYOUT__COUNTS : flat ? LAYOUT__FLAT : LAYOUT__TREE;
	s->reader.request = (struct request){
		.topdown = options->topdown,
		.level = config->topdown_level,
		.causes = options->bottlenecks,
		.top = min_t(unsigned int, options->td_top, INT_MAX / 2),
		.shadows = !config->no_shadow_metrics,
		.by_scope = p->layout == LAYOUT__TREE && p->format == PRINT__JSON,
	};
}

void analysis_session__exit(struct analysis_session *s)
{
	view__exit(&s->view);
	view__exit(&s->baseline);
	pairs__exit(&s->pairs);
	timeline__exit(&s->timeline);
	prometheus__exit(&s->prometheus);
	printer__exit(&s->printer);
}

bool analysis_session__prints_counts(const struct analysis_session *s)
{
	return !quiet && (!s->baseline_name || s->printer.format == PRINT__TEXT);
}

void analysis_session__follow(struct analysis_session *s)
{
	bool interval = readings__is_interval(&s->view.result->readings);

	if (s->options->svg && interval)
		timeline__add(&s->timeline, s->view.topdown);
	/* The counters already have the intervals that a summary is of. */
	if (s->options->prometheus && !s->failed)
		s->failed = prometheus__write(&s->prometheus, s->options->prometheus,
					      s->view.topdown, interval || !s->saw_intervals);
	s->saw_intervals = interval;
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
	ruling = conditions__test(s->options->conditions, s->options->nr_conditions, &comparison);
	comparison__exit(&comparison);
	return ruling;
}

int analysis_session__write_failure(const struct analysis_session *s)
{
	return s->options->nr_conditions ? GATE__MISTAKE : EXIT_FAILURE;
}

static void print_comparison(struct analysis_session *s)
{
	struct comparison comparison;

	comparison__init(&comparison, &s->baseline, &s->view, &s->pairs, /*all=*/false);
	comparison__print(&comparison, s->baseline_name, &s->printer);
	if (!analysis_session__prints_counts(s))
		printer__findings(&s->printer, &s->view);
	comparison__exit(&comparison);
}

int analysis_session__conclude(struct analysis_session *s)
{
	struct picture picture = {
		.title = s->printer.command.title ?: "saved counts",
		.topdown = s->view.topdown,
		.before = s->baseline.topdown,
		.timeline = &s->timeline,
	};
	struct ruling ruling;

	if (s->failed || (s->options->svg && svg__write(s->options->svg, &picture)))
		return analysis_session__write_failure(s);
	if (s->baseline.result && !quiet)
		print_comparison(s);
	if (!s->options->nr_conditions)
		return 0;
	ruling = analysis_session__rule(s);
	ruling__print(&ruling);
	return ruling.status;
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
