// SPDX-License-Identifier: GPL-2.0
/* Which events a live 'perf stat' counts, beside those that were typed. */
#include <errno.h>
#include <string.h>

#include "analysis/base/alloc.h"
#include "analysis/event/event-evsel.h"
#include "analysis/measure/host.h"
#include "analysis/measure/probe.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "live-state.h"
#include "metricgroup.h"
#include "pmus.h"
#include "qualifiers.h"
#include "target.h"

/* Hide the events after the first @nr from stat-display.c, as it does those of default metrics. */
static void hide_events(struct evlist *evlist, int nr)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel)
		evsel->default_metricgroup |= nr-- <= 0;
}

static int add_tree_events(struct live *live, struct evlist *evlist)
{
	struct analysis_session *s = &live->session;
	const struct request *request = &s->reader.request;
	struct plan plan = host__plan(&live->host, live->command.target);
	int first = evlist__nr_entries(evlist), err;

	plan.pmu_filter = live->command.pmu_filter;
	plan.kernel &= !stat_config.all_user && !stat_config.all_kernel;
	/* The user's own events need counters too, and the planner does not know them. */
	if (!first)
		plan.kernel_share_at = s->options->drilldown ? 1 : request->level + request->causes;
	err = host__add_events(evlist, &plan, request);
	if (!err && live->host.per_task)
		err = host__add_task_clock(evlist);
	hide_events(evlist, first);
	/* metricgroup.c cannot parse the events of a table that this PMU lacks. */
	live->laid_out &= !plan.uses_general;
	plan__exit(&plan);
	return err;
}

/*
 * The flat layout is that of -M TopdownLn --metric-only, whose columns are in the order of its
 * events. So those are added too, though they are never opened.
 */
static int add_layout(struct live *live, struct evlist *evlist, int (*add_default_events)(void))
{
	int nr = evlist__nr_entries(evlist);
	struct evsel *evsel;

	*live->command.topdown = true;
	if (add_default_events())
		return -1;
	evlist__for_each_entry(evlist, evsel)
		evsel->layout_only = nr-- <= 0;
	return 0;
}

static bool uses_tsc(const struct metric_expr *mexp)
{
	bool uses = strstr(mexp->metric_expr, "#system_tsc_freq");

	for (const struct metric_ref *ref = mexp->metric_refs; ref && ref->metric_name; ref++)
		uses |= !!strstr(ref->metric_expr, "#system_tsc_freq");
	return uses;
}

/* Saved output has to say what the TSC's frequency was, and a guest's CPUID may not know it. */
static void add_tsc(struct evlist *evlist, const struct cpu_model *model)
{
	struct metric_expr *mexp;
	struct evsel *evsel;
	bool wanted = false;

	evlist__for_each_entry(evlist, evsel) {
		struct metric_event *me = metricgroup__lookup(evlist__metric_events(evlist), evsel,
							      /*create=*/false);
		struct event_id id;

		evsel__identify(evsel, model, /*env=*/NULL, &id);
		if (event_id__is_tsc(&id))
			return;
		if (!me || evsel->layout_only)
			continue;
		list_for_each_entry(mexp, &me->head, nd)
			wanted |= uses_tsc(mexp);
	}
	if (wanted && !stat_config.all_user && !stat_config.all_kernel && probe__kernel() &&
	    !evlist__parse_quietly(evlist, "msr/tsc/"))
		evlist__last(evlist)->metric_id = must_strdup("msr@tsc@");
}

static bool is_counted(struct evlist *evlist, const char *name, const struct cpu_model *model)
{
	struct event_id wanted, id;
	struct evsel *evsel;

	event_id__parse(&wanted, name, model, "");
	evlist__for_each_entry(evlist, evsel) {
		evsel__identify(evsel, model, /*env=*/NULL, &id);
		id.exclude = wanted.exclude ? id.exclude : 0;
		strcpy(id.pmu, wanted.pmu);
		if (event_id__equal(&id, &wanted) || !strcasecmp(evsel__name(evsel), name))
			return true;
	}
	return false;
}

/* A condition on an event that -e left out is met by counting it. Metrics do not parse. */
static void add_condition_events(struct evlist *evlist, const struct analysis_options *options,
				 const struct cpu_model *model)
{
	for (int i = 0; i < options->nr_conditions; i++) {
		if (!is_counted(evlist, options->conditions[i].name, model))
			evlist__parse_quietly(evlist, options->conditions[i].name);
	}
}

int live__add_events(struct live *live, int (*add_default_events)(void))
{
	struct analysis_session *s = &live->session;
	struct evlist *evlist = *live->command.evlist;
	bool defaults = evlist__empty(evlist) && !s->reader.request.topdown &&
			!live->command.other_metrics && !stat_config.null_run;

	if (s->reader.request.topdown && add_tree_events(live, evlist))
		return -1;
	if (live->laid_out ? add_layout(live, evlist, add_default_events) : add_default_events())
		return -1;
	if (defaults && s->printer.format == PRINT__TEXT &&
	    probe__cycles(live->command.target) == ENOENT)
		pr_warning("# This machine has no PMU, so there are no hardware counts: most likely it is a virtual machine that hides it\n");
	add_tsc(evlist, &live->host.model);
	add_condition_events(evlist, s->options, &live->host.model);
	return evlist__qualify_labels(evlist);
}
