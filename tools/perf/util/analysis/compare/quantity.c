// SPDX-License-Identifier: GPL-2.0
#include "analysis/compare/quantity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/core/shadow.h"
#include "analysis/core/wall-times.h"
#include "analysis/tree/view.h"
#include "util/evsel.h"

#define LEVELS (EVENT_EXCLUDE_USER | EVENT_EXCLUDE_KERNEL)

/* What is the same in every scope. */
struct event_facts {
	bool skip, repeat;
	u8 levels;
};

/* These happen only in the kernel, and read 0 for a user who may not count there. */
static bool is_blind(const struct stat_event *event, const struct event_facts *facts)
{
	if (event->id.type == PERF_TYPE_SOFTWARE)
		return event->id.exclude & EVENT_EXCLUDE_KERNEL &&
		       (event->id.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
			event->id.config == PERF_COUNT_SW_CPU_MIGRATIONS ||
			event->id.config == PERF_COUNT_SW_CGROUP_SWITCHES);
	return facts->levels & EVENT_EXCLUDE_KERNEL && event->id.type == EVENT_TYPE_NAMED &&
	       strchr(event->label, ':') != strrchr(event->label, ':') &&
	       !strstarts(event->label, "syscalls:") && !strchr(event->label, '.');
}

static const char *obstacle_of(const struct readings *r, const struct event_facts *facts, int event,
			       int scope)
{
	const struct count *count = readings__count(r, event, scope);

	if (is_blind(&r->events[event], &facts[event]))
		return "happens only in the kernel, which was not counted";
	if (count->flags & COUNT__PARTIAL)
		return "was not counted, or barely, in some run, interval or CPU";
	if (count->running && count__coverage(count) < COUNT__MIN_COVERAGE)
		return "was counted for under a tenth of the time";
	return NULL;
}

static void add_events(struct side *side, const struct event_facts *facts, int scope, bool all)
{
	const struct readings *r = &side->view->result->readings;

	for (int i = 0; i < r->nr_events; i++) {
		const struct stat_event *event = &r->events[i];
		const struct count *count = readings__count(r, i, scope);
		enum verdict verdict = count__verdict(count);
		double noise = r->noise ? r->noise[(size_t)i * r->nr_scopes + scope] : NAN;

		if (facts[i].skip || (r->nr_scopes > 1 && !count->nr && !all))
			continue;
		*array__add(side->quantities, side->nr) = (struct quantity){
			.name = must_strdup(event->label),
			.unit = event->unit,
			.scope = r->scopes[scope].name,
			.pmu = event->id.pmu,
			.cgroup = event->cgroup,
			.id = &event->id,
			.whole = r->scopes[scope].kind == SCOPE__ALL,
			.repeat = facts[i].repeat,
			.fell_back = event->evsel ? event->evsel->fallenback_eacces :
						    facts[i].levels & EVENT_EXCLUDE_KERNEL,
			.levels = facts[i].levels,
			.scale = event->scale,
			.value = verdict < VERDICT__INVALID ? count->value * event->scale : NAN,
			.error = noise * event->scale,
			.verdict = verdict,
			.obstacle = obstacle_of(r, facts, i, scope),
		};
	}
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

static void add_metric(struct side *side, const struct event_facts *facts, int index, int scope,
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
		q.obstacle = q.obstacle ?: obstacle_of(m->r, facts, event, scope);
		q.levels |= facts[event].levels;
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

static struct event_facts *find_facts(const struct readings *r)
{
	struct event_facts *facts = must_alloc(r->nr_events, sizeof(*facts));

	for (int i = 0; i < r->nr_events; i++) {
		const struct stat_event *event = &r->events[i];
		const char *suffix = strrchr(event->label, ':');
		struct event_id id;

		/* Go by the label, not the attributes: saved --all-user counts have only that. */
		event_id__parse(&id, event->label, &r->model, "");
		facts[i].levels = suffix && !strcmp(suffix, ":u") ? EVENT_EXCLUDE_KERNEL :
								    id.exclude & LEVELS;
		/* A clock runs in the kernel whatever it is told. */
		if (event->id.kind == EVENT__CLOCK)
			facts[i].levels = 0;
		facts[i].repeat = readings__find(r, &event->id, event->cgroup) != i;
		/* Skip the copies that metrics open. Those of -e may have different filters. */
		facts[i].skip = event->id.kind == EVENT__SENT_SHARE ||
				(facts[i].repeat && !event->typed);
	}
	/* These are there for the findings. */
	for (int time = WALL__NR_NODES; time < WALL__MAX; time++) {
		if (readings__wall_event(r, time) >= 0)
			facts[readings__wall_event(r, time)].skip = true;
	}
	return facts;
}

void side__init(struct side *side, const struct view *view, bool all)
{
	const struct stat_result *result = view->result;
	const struct tally *tally = &view->tally;
	struct event_facts *facts;
	const struct readings *r;

	*side = (struct side){ .view = view };
	if (!result)
		return;
	r = &result->readings;
	facts = find_facts(r);
	side->runs = r->runs;
	for (int scope = 0; scope < r->nr_scopes; scope++) {
		int first;

		add_events(side, facts, scope, all);
		first = side->nr;
		/* A rate only says again what the count and the clock do. */
		for (int i = 0; i < result->metrics.nr; i++) {
			if (!result->metrics.items[i].hidden &&
			    !shadow__is_rate(&result->metrics.items[i]))
				add_metric(side, facts, i, scope, first);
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
	free(facts);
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
