// SPDX-License-Identifier: GPL-2.0
/* Which events a live 'perf stat' counts, beside those that were typed. */
#include <errno.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/event/event-id.h"
#include "analysis/measure/host.h"
#include "cmd/stat/live-state.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "metricgroup.h"
#include "pmus.h"
#include "qualifiers.h"
#include "target.h"

struct plan live__plan(const struct live *live)
{
	struct plan plan = host__plan(&live->host, live->command.target);

	plan.pmu_filter = live->command.pmu_filter;
	plan.kernel &= !stat_config.all_user && !stat_config.all_kernel;
	return plan;
}

bool live__can_count(const struct live *live, u64 period)
{
	struct request request = { .topdown = true, .level = 1 };
	struct plan plan = live__plan(live);
	bool can;

	plan.period = period;
	/* Try each event, as a hypervisor can allow some and not others. */
	plan.refused = true;
	can = plan__make(&plan, &request) && plan.measurable && plan.nr_events;
	plan__exit(&plan);
	return can;
}

/* Is it a command that perf had before the tree, whose output scripts may be reading? */
static bool has_metric_only_layout(const struct live *live, const char *group)
{
	const struct analysis_options *options = live->session.options;
	const struct stat_command *command = &live->command;

	if (live->session.printer.layout != LAYOUT__FLAT || options->svg || options->drilldown ||
	    options->td_top || analysis_options__compare(options))
		return false;
	if (command->record || command->other_metrics || command->target->use_bpf)
		return false;
	return metricgroup__has_metric_or_groups(command->pmu_filter ?: "all", group);
}

/* Have stat-display.c print the deepest level, as it prints -M TopdownLn. */
static int choose_flat_layout(struct live *live, const struct plan *plan)
{
	struct analysis_session *s = &live->session;
	bool counts_too = live->command.chose_metric_only && !stat_config.metric_only;
	const char *pmu = live->command.pmu_filter;
	char group[16];

	scnprintf(group, sizeof(group), "TopdownL%d", s->reader.request.level);
	/* metricgroup.c knows none of the planner's stand-ins for events that cannot be had. */
	if (plan->uses_general || (counts_too && plan->own_thread) ||
	    !has_metric_only_layout(live, group))
		return 0;
	s->printer.layout = LAYOUT__COUNTS;
	/* --no-metric-only asks to see the events of -M, so builtin-stat.c adds those instead. */
	if (counts_too) {
		*live->command.topdown = true;
		return 0;
	}
	stat_config.metric_only = true;
	live->source.columns = evlist__new();
	if (!live->source.columns)
		return -ENOMEM;
	return metricgroup__parse_groups(live->source.columns, pmu ?: "all", /*cputype_filter=*/pmu,
					 group, /*metric_no_group=*/false,
					 /*metric_no_merge=*/false, /*metric_no_threshold=*/true,
					 stat_config.user_requested_cpu_list,
					 stat_config.system_wide,
					 stat_config.hardware_aware_grouping);
}

static int add_tree_events(struct live *live, struct evlist *evlist)
{
	struct analysis_session *s = &live->session;
	struct request *request = &s->reader.request;
	struct plan plan = live__plan(live);
	struct evlist *planned = evlist__new();
	struct evsel *evsel;
	int err;

	if (!planned)
		return -ENOMEM;
	/* Every event that is left out gives the others more time on the counters. */
	request->deepest_only = s->printer.layout == LAYOUT__FLAT &&
				!analysis_options__export(s->options) &&
				!analysis_options__compare(s->options) &&
				!s->options->drilldown && !request->top && !live->command.record;
	/* The user's own events need counters too, and the planner does not know them. */
	if (evlist__empty(evlist))
		plan.kernel_share_at = s->options->drilldown ? 1 : request->level + request->causes;
	err = host__add_events(planned, &plan, request);
	if (!err && live->host.per_task)
		err = host__add_task_clock(planned);
	if (!err)
		err = choose_flat_layout(live, &plan);
	/* stat-display.c hides them, as it does the events of the default metrics. */
	evlist__for_each_entry(planned, evsel)
		evsel->default_metricgroup = true;
	if (!err && !*live->command.topdown)
		evlist__splice_list_tail(evlist, &evlist__core(planned)->entries);
	evlist__put(planned);
	plan__exit(&plan);
	return err;
}

/* It needs no counts, but a run needs one event that opens, even where the kernel refuses all. */
static int add_wall_clock_events(struct evlist *evlist, bool defaults)
{
	int first = evlist__nr_entries(evlist);
	struct evsel *evsel;

	if ((defaults && host__add_task_clock(evlist)) ||
	    evlist__parse_quietly(evlist, "duration_time"))
		return -1;
	evlist__for_each_entry(evlist, evsel) {
		if (first > 0)
			first--;
		else
			evsel->default_metricgroup = true;
	}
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
		if (!me)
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
		/* User space may be all that a user can count. The kernel alone will not do. */
		if (!wanted.exclude)
			id.exclude &= EVENT_EXCLUDE_USER;
		strcpy(id.pmu, wanted.pmu);
		if (event_id__equal(&id, &wanted) || !strcasecmp(evsel__name(evsel), name))
			return true;
	}
	return false;
}

int live__add_events(struct live *live, int (*add_default_events)(void))
{
	struct analysis_session *s = &live->session;
	struct evlist *evlist = *live->command.evlist;
	bool defaults = evlist__empty(evlist) && !s->reader.request.topdown &&
			!live->command.other_metrics && !stat_config.null_run;

	if (s->reader.request.topdown && add_tree_events(live, evlist))
		return -1;
	if (s->reader.request.wall_clock && !s->reader.request.topdown && !stat_config.null_run) {
		if (add_wall_clock_events(evlist, defaults))
			return -1;
		defaults = false;
	}
	if (add_default_events())
		return -1;
	if (defaults && s->printer.format == PRINT__TEXT &&
	    probe__cycles(live->command.target) == ENOENT)
		pr_warning("# This machine has no PMU, so there are no hardware counts: most likely it is a virtual machine that hides it\n");
	add_tsc(evlist, &live->host.model);
	/* A condition on an event that -e left out is met by counting it. Metrics do not parse. */
	for (int i = 0; i < s->options->nr_conditions; i++) {
		if (!is_counted(evlist, s->options->conditions[i].name, &live->host.model))
			evlist__parse_quietly(evlist, s->options->conditions[i].name);
	}
	return evlist__qualify_labels(evlist);
}
