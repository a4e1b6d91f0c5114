// SPDX-License-Identifier: GPL-2.0
#include "cmd/stat/session.h"

#include <limits.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "analysis/base/secrets.h"
#include "analysis/core/call-tree.h"
#include "analysis/core/result.h"
#include "analysis/measure/plan.h"
#include "analysis/profile/recording.h"
#include "analysis/sites/location.h"
#include "debug.h"
#include "util/format.h"

/* Narrower boxes have no room for a name, and their towers would leave most of the graph empty. */
#define MIN_BOX_PERCENT 2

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
	if (options->baseline || options->against)
		s->baseline_name = secrets__mask_line(options->baseline ?: options->against);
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
	free(s->baseline_name);
	free(s->pairs.values[0]);
	free(s->pairs.values[1]);
	comparison__exit(&s->comparison);
	timeline__exit(&s->timeline);
	prometheus__exit(&s->prometheus);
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
	struct side side;
	int status = 0;

	side__init(&side, &s->view, /*all=*/!report);
	for (int i = 0; i < s->options->nr_conditions && !status; i++)
		status = condition__check(&s->options->conditions[i], &side, report);
	side__exit(&side);
	if (!status && s->options->baseline && !s->baseline.result &&
	    analysis_session__read_baseline(s, mode))
		status = GATE__MISTAKE;
	return status;
}

void analysis_session__compare(struct analysis_session *s)
{
	comparison__exit(&s->comparison);
	comparison__init(&s->comparison, &s->baseline, &s->view, &s->pairs);
	if (s->options->nr_conditions)
		s->ruling = conditions__test(s->options->conditions, s->options->nr_conditions,
					     &s->comparison, &s->evidence);
}

void analysis_session__round(struct analysis_session *s)
{
	bool interval = readings__is_interval(&s->view.result->readings);
	/* The counters already have the intervals that a summary is of. */
	bool is_new = interval || !s->after_interval;

	s->after_interval = interval;
	if (s->options->svg && interval)
		timeline__add(&s->timeline, s->view.topdown);
	if (s->options->prometheus && !s->failed)
		s->failed = prometheus__write(&s->prometheus, s->options->prometheus, &s->view,
					      is_new);
}

void analysis_session__print_sites(struct analysis_session *s)
{
	struct printer p = { .out = s->printer.out };

	if (s->printer.location_printed)
		return;
	/* Rows of CSV are all alike. */
	if (s->printer.format == PRINT__CSV) {
		fflush(p.out);
		p.out = stderr;
	}
	if (s->printer.format == PRINT__JSON) {
		p.format = PRINT__JSON;
		print_location_line(&p, s->printer.location);
	} else {
		print_location(&p, s->printer.location);
	}
	printer__exit(&p);
}

static void tell_findings(struct analysis_session *s, struct printer *p)
{
	const struct location *l = s->printer.location;
	bool doubted = false;

	printer__findings(p, &s->view);
	for (int i = 0; l && i < l->nr_notes; i++)
		doubted |= l->notes[i].verdict != VERDICT__OK;
	if (!ftell(p->out) && !doubted)
		fputs(" Nothing speaks against these numbers.\n", p->out);
}

static void tell_stacks(struct recording *rec, struct story *story)
{
	struct request request = { .wall_clock = true, .lenient = true };
	struct call_tree stacks = {};
	struct view boxes = {};

	if (!recording__stacks(rec, &request, MIN_BOX_PERCENT, &stacks, &boxes))
		story__flame(story, "The flame graph", boxes.topdown, &stacks);
	view__exit(&boxes);
	call_tree__exit(&stacks);
}

int analysis_session__tell(struct analysis_session *s, const struct function_diff *changes)
{
	const char *title = s->printer.command.title ?: "saved counts";
	const struct location *l = s->printer.location;
	/* One for text, whatever the session prints. It only borrows the command. */
	struct printer p = {
		.layout = LAYOUT__TREE, .all = s->printer.all, .can_rerun = s->printer.can_rerun,
		.no_precise = s->printer.no_precise, .locates = s->printer.locates,
		.command = s->printer.command, .location = l,
	};
	struct story story;

	p.command.masked = true;
	story__start(&story, s->baseline.result ? "What changed in %.*s" :
		     "Where the time of %.*s goes", format__cut(title, 80), title);
	if (s->baseline.result) {
		p.out = story__start_text(&story);
		comparison__print(&s->comparison, s->baseline_name, &p);
		story__end_text(&story, "The change");
	}
	if (l) {
		p.out = story__start_text(&story);
		print_location(&p, l);
		story__end_text(&story, "The lines");
	}
	if (changes) {
		story__changes(&story, changes);
	} else {
		p.out = story__start_text(&story);
		printer__advice(&p, &s->view);
		story__end_text(&story, "What helps");
	}
	story__trees(&story, "The time", s->view.wall, s->baseline.wall);
	if (l && l->spans)
		story__lanes(&story, "The timeline", l->spans, l->path, &l->regions);
	story__trees(&story, "The top-down tree", view__counted(&s->view),
		     view__counted(&s->baseline));
	p.out = story__start_text(&story);
	tell_findings(s, &p);
	story__end_text(&story, "Findings");
	if (l && l->trace)
		tell_stacks(s->recording, &story);
	return story__write(&story, s->options->svg);
}

static int draw(struct analysis_session *s)
{
	struct picture picture = {
		.title = s->printer.command.title ?: "saved counts",
		.topdown = s->view.topdown,
		.wall = s->view.wall,
		.timeline = &s->timeline,
	};

	if (s->recording || s->baseline.result)
		return analysis_session__tell(s, /*changes=*/NULL);
	return svg__write(s->options->svg, &picture);
}

static int export_profile(const struct analysis_session *s)
{
	const char *firefox = s->options->firefox, *folded = s->options->folded;

	if ((firefox || folded) && !(s->recording && s->printer.location->trace)) {
		pr_err("%s is not written, since --locate has no profile\n", firefox ?: folded);
		return -1;
	}
	if (firefox && firefox__write(firefox, s->printer.command.title, s->recording))
		return -1;
	return folded ? folded__write(folded, &s->recording->profile) : 0;
}

static void print_comparison(struct analysis_session *s)
{
	comparison__print(&s->comparison, s->baseline_name, &s->printer);
	if (analysis_session__prints_counts(s))
		return;
	/* A tree says more than its rows in the table do, but it is not the answer. */
	if (s->printer.format == PRINT__TEXT && s->printer.layout != LAYOUT__COUNTS)
		printer__view(&s->printer, &s->view);
	else
		printer__findings(&s->printer, &s->view);
}

static void print_ruling(const struct analysis_session *s)
{
	enum gate_status status = s->ruling.status;

	/* The verdict comes last, also where the counts go to standard error. */
	fflush(s->printer.out);
	for (int i = 0; i < s->options->nr_conditions && status == GATE__GOOD && !quiet; i++) {
		struct ruling own = conditions__test(&s->options->conditions[i], 1, &s->comparison,
						     &s->evidence);

		fprintf(stderr, "# Passed %s\n", own.reason);
	}
	if (*s->ruling.doubt && status != GATE__CANNOT_TELL)
		fprintf(stderr, "# %s, but %s\n", status ? "It holds" : "Passed", s->ruling.doubt);
	if (status)
		fprintf(stderr, "# %s %s\n", status == GATE__BAD ? "Failed" : "Cannot tell whether",
			s->ruling.reason);
}

int analysis_session__finish(struct analysis_session *s)
{
	if (analysis_options__compare(s->options))
		analysis_session__compare(s);
	if (s->failed || (s->options->svg && draw(s)) || export_profile(s))
		return analysis_session__write_failure(s);
	if (s->baseline.result && !quiet)
		print_comparison(s);
	if (s->options->nr_conditions)
		print_ruling(s);
	return s->ruling.status;
}

int analysis_session__flush(const struct analysis_session *s, FILE *out)
{
	if (!fflush(out) && !ferror(out))
		return 0;
	pr_err("Cannot write the output: %m\n");
	return analysis_session__write_failure(s);
}

int analysis_session__write_failure(const struct analysis_session *s)
{
	return s->options->nr_conditions ? GATE__MISTAKE : EXIT_FAILURE;
}

int analysis_session__print_events(struct analysis_session *s, struct plan plan, bool whole_cores)
{
	const struct analysis_options *options = s->options;
	char *events;

	/* They may well be for another user, or another machine. */
	plan.target = NULL;
	if (*options->model.id || options->smt) {
		plan.smt = options->smt != SMT__OFF;
		plan.core_wide = !plan.smt || whole_cores;
	}
	if (*options->model.id) {
		plan.model = &options->model;
		/* Most distributions have the watchdog on, and the groups then fit either way. */
		plan.watchdog = true;
		plan.kernel = true;
		plan.own_thread = false;
	}
	s->reader.request.level = s->reader.request.level ?: 1;
	events = plan__events(&plan, &s->reader.request);
	if (!events) {
		print_model_needed(*plan.model->id ? "perf has no top-down metrics for this CPU." :
						     "--td-events needs to know the CPU.");
		return GATE__MISTAKE;
	}
	puts(events);
	free(events);
	return 0;
}
