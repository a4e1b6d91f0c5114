// SPDX-License-Identifier: GPL-2.0
#include "analysis/compare/compare.h"

#include <math.h>
#include <string.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/core/shadow.h"
#include "analysis/core/wall-times.h"
#include "analysis/tree/view.h"
#include "util/evsel.h"

/* These happen only in the kernel, and read 0 for a user who may not count there. */
static bool is_blind(const struct stat_event *event, u8 levels)
{
	if (event->id.type == PERF_TYPE_SOFTWARE)
		return event->id.exclude & EVENT_EXCLUDE_KERNEL &&
		       (event->id.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
			event->id.config == PERF_COUNT_SW_CPU_MIGRATIONS ||
			event->id.config == PERF_COUNT_SW_CGROUP_SWITCHES);
	return levels & EVENT_EXCLUDE_KERNEL && event->id.type == EVENT_TYPE_NAMED &&
	       strchr(event->label, ':') != strrchr(event->label, ':') &&
	       !strstarts(event->label, "syscalls:") && !strchr(event->label, '.');
}

/* Go by the label, not the attributes: saved --all-user counts have only that. */
static u8 levels_of(const struct stat_event *event, const struct cpu_model *model)
{
	struct event_id id;

	/* A clock runs in the kernel whatever it is told. */
	if (event->id.kind == EVENT__CLOCK)
		return 0;
	if (str_ends_with(event->label, ":u"))
		return EVENT_EXCLUDE_KERNEL;
	event_id__parse(&id, event->label, model, "");
	return id.exclude & (EVENT_EXCLUDE_USER | EVENT_EXCLUDE_KERNEL);
}

/* What is the same in every scope. An event that is to be left out gets no @id. */
static struct quantity *describe_events(const struct readings *r)
{
	struct quantity *events = must_alloc(r->nr_events, sizeof(*events));

	for (int i = 0; i < r->nr_events; i++) {
		const struct stat_event *event = &r->events[i];
		struct quantity *q = &events[i];

		*q = (struct quantity){
			.unit = event->unit, .pmu = event->id.pmu, .cgroup = event->cgroup,
			.repeat = readings__find(r, &event->id, event->cgroup) != i,
			.levels = levels_of(event, &r->model), .scale = event->scale,
		};
		q->fell_back = event->evsel ? event->evsel->fallenback_eacces :
					      q->levels & EVENT_EXCLUDE_KERNEL;
		if (is_blind(event, q->levels))
			q->obstacle = "happens only in the kernel, which was not counted";
		/* Skip the copies that metrics open. Those of -e may have different filters. */
		if (event->id.kind != EVENT__SENT_SHARE && (!q->repeat || event->typed))
			q->id = &event->id;
	}
	/* These are there for the findings. */
	for (int time = WALL__NR_NODES; time < WALL__MAX; time++) {
		if (readings__wall_event(r, time) >= 0)
			events[readings__wall_event(r, time)].id = NULL;
	}
	return events;
}

static const char *obstacle_of(const struct count *count)
{
	if (count->flags & COUNT__PARTIAL)
		return "was not counted, or barely, in some run, interval or CPU";
	if (count->running && count__coverage(count) < COUNT__MIN_COVERAGE)
		return "was counted for under a tenth of the time";
	return NULL;
}

static void add_event(struct side *side, struct quantity q, int event, int scope)
{
	const struct readings *r = &side->view->result->readings;
	const struct count *count = readings__count(r, event, scope);

	q.name = must_strdup(r->events[event].label);
	q.scope = r->scopes[scope].name;
	q.whole = r->scopes[scope].kind == SCOPE__ALL;
	q.verdict = count__verdict(count);
	q.value = q.verdict < VERDICT__INVALID ? count->value * q.scale : NAN;
	q.error = r->noise ? r->noise[(size_t)event * r->nr_scopes + scope] * q.scale : NAN;
	q.obstacle = q.obstacle ?: obstacle_of(count);
	*array__add(side->quantities, side->nr) = q;
}

/* A shadow metric is named for its event only where there could be several of it. */
static char *metric_name(const struct readings *r, const struct metric *metric)
{
	bool several = !strcmp(metric->name, "of_cycles");

	for (int i = 0; metric->origin == METRIC__SHADOW && metric->exclude && i < r->nr_events;
	     i++)
		several |= event_id__is_core(&r->events[i].id) &&
			   r->events[i].id.exclude != metric->exclude;
	return several ? must_printf("%s:%s", r->events[metric->event].label, metric->name) :
			 must_strdup(metric->name);
}

static void add_metric(struct side *side, const struct quantity *events, int index, int scope,
		       int first)
{
	const struct metrics *m = &side->view->result->metrics;
	const struct metric *metric = &m->items[index];
	const struct metric_value *value = metrics__value(m, index, scope);
	struct quantity q = {
		.name = metric_name(m->r, metric),
		.unit = metric->percent ? "%" : "",
		.scope = m->r->scopes[scope].name,
		.pmu = metric->pmu,
		.cgroup = metric->cgroup,
		.whole = m->r->scopes[scope].kind == SCOPE__ALL,
		.percent = metric->percent,
		.scale = 1,
		.value = value->value,
		.error = metrics__noise(m, index, scope),
		.verdict = value->verdict,
	};

	for (int i = 0; i < metric->nr_operands; i++) {
		int event = m->operands[metric->operands[i]].event;

		if (event < 0)
			continue;
		q.obstacle = q.obstacle ?: events[event].obstacle;
		q.obstacle = q.obstacle ?: obstacle_of(readings__count(m->r, event, scope));
		q.levels |= events[event].levels;
	}
	for (int i = first; i < side->nr; i++) {
		const struct quantity *same = &side->quantities[i];

		q.repeat |= !strcmp(same->name, q.name) && !strcmp(same->pmu, q.pmu) &&
			    !strcmp(same->cgroup, q.cgroup);
	}
	*array__add(side->quantities, side->nr) = q;
}

static void add_time(struct side *side, const char *name, double value, double error)
{
	*array__add(side->quantities, side->nr) = (struct quantity){
		.name = must_strdup(name), .unit = "", .scope = scope_kind__name(SCOPE__ALL),
		.pmu = "", .cgroup = "", .whole = true, .scale = 1, .value = value, .error = error,
		.verdict = isnan(value) ? VERDICT__UNAVAILABLE : VERDICT__OK,
	};
}

void side__init(struct side *side, const struct view *view, bool all)
{
	const struct stat_result *result = view->result;
	const struct tally *tally = &view->tally;
	struct quantity *events;
	const struct readings *r;

	*side = (struct side){ .view = view };
	if (!result)
		return;
	r = &result->readings;
	events = describe_events(r);
	side->runs = r->runs;
	for (int scope = 0; scope < r->nr_scopes; scope++) {
		int first;

		for (int i = 0; i < r->nr_events; i++) {
			if (events[i].id && (all || r->nr_scopes == 1 ||
					     readings__count(r, i, scope)->nr))
				add_event(side, events[i], i, scope);
		}
		first = side->nr;
		/* A rate only says again what the count and the clock do. */
		for (int i = 0; i < result->metrics.nr; i++) {
			if (!result->metrics.items[i].hidden &&
			    !shadow__is_rate(&result->metrics.items[i]))
				add_metric(side, events, i, scope, first);
		}
	}
	add_time(side, "seconds", r->seconds, r->seconds_noise ?: NAN);
	if (all || !isnan(r->user_seconds)) {
		add_time(side, "user_seconds", r->user_seconds,
			 moments__error(&tally->user_seconds, tally->runs));
		add_time(side, "system_seconds", r->system_seconds,
			 moments__error(&tally->system_seconds, tally->runs));
	}
	if (all || !isnan(r->peak_memory)) {
		add_time(side, "peak_memory", r->peak_memory,
			 moments__error(&tally->peak_memory, tally->runs));
		side->quantities[side->nr - 1].unit = "bytes";
	}
	free(events);
}

void side__exit(struct side *side)
{
	while (side->nr)
		free(side->quantities[--side->nr].name);
	free(side->quantities);
}

const struct quantity *side__find(const struct side *side, const char *name)
{
	for (int i = side->nr; i--;) {
		if (side->quantities[i].whole && !strcmp(side->quantities[i].name, name))
			return &side->quantities[i];
	}
	return NULL;
}
