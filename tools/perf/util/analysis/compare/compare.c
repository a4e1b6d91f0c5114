// SPDX-License-Identifier: GPL-2.0
#include "analysis/compare/compare.h"

#include <math.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/base/strings.h"
#include "analysis/compare/statistics.h"
#include "analysis/core/result.h"
#include "analysis/core/shadow.h"
#include "analysis/core/wall-times.h"
#include "analysis/tree/view.h"
#include "hashmap.h"
#include "util/evsel.h"

/* When neither side says how many runs it had: few enough to err on the side of "noise". */
#define ASSUMED_RUNS 3
/* Of the normal distribution, for 5 %. Three stalls on one side and none on the other exceed it. */
#define QUANTILE 1.645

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

static bool same_quantity(const struct quantity *a, const struct quantity *b)
{
	if (strcmp(a->cgroup, b->cgroup) || !a->id != !b->id)
		return false;
	/* With --all-user, a saved label does not show its exclude bits. */
	return (a->id && event_id__equal(a->id, b->id)) ||
	       (!strcasecmp(a->name, b->name) && !strcmp(a->pmu, b->pmu) &&
		a->percent == b->percent);
}

/* A clock is in milliseconds or in nanoseconds, and is compared in the unit that it has now. */
static const char *make_alike(struct quantity *before, const struct quantity *after)
{
	if (before->id && before->id->kind == EVENT__CLOCK) {
		before->value *= after->scale / before->scale;
		before->error *= after->scale / before->scale;
		before->scale = after->scale;
		return NULL;
	}
	if (before->levels != after->levels &&
	    !(before->id && event_id__equal(before->id, after->id)))
		return "was counted at other privilege levels in the baseline";
	if (*before->unit && *after->unit && strcasecmp(before->unit, after->unit))
		return "has another unit in the baseline";
	return NULL;
}

static struct change compare(const struct comparison *c, struct quantity *before,
			     const struct quantity *after)
{
	struct change change = CHANGE__UNKNOWN(before, after);
	struct interval welch;

	if (!before || !after)
		return change;
	change.unlike = make_alike(before, after);
	if (!change.unlike)
		change.difference = after->value - before->value;
	if (isnan(change.difference + before->error + after->error) || c->before.runs < 2 ||
	    c->after.runs < 2)
		return change;
	welch = welch__test((struct estimate){ before->value, before->error, c->before.runs },
			    (struct estimate){ after->value, after->error, c->after.runs });
	change.low = welch.low;
	change.high = welch.high;
	change.p = welch.p;
	return change;
}

static struct change compare_pairs(struct comparison *c, const struct pairs *pairs, int at)
{
	struct quantity *sides[2] = { &c->before.quantities[at], &c->after.quantities[at] };
	struct change change = CHANGE__UNKNOWN(sides[0], sides[1]);
	int nr = pairs->nr[0] / pairs->width;
	double *before = must_alloc(3UL * nr, sizeof(*before));
	double *after = before + nr, *differences = after + nr;
	/* Noise and drift multiply times and counts, so those are compared by their ratios. */
	bool ratios = !sides[1]->percent;
	struct interval shift;
	struct estimate mean;

	for (int i = 0; i < nr; i++) {
		before[i] = pairs->values[0][(size_t)i * pairs->width + at];
		after[i] = pairs->values[1][(size_t)i * pairs->width + at];
		differences[i] = after[i] - before[i];
		ratios &= before[i] > 0 && after[i] > 0;
	}
	/* Ranks give a stall no more weight than any other run, but a user waits for all of it. */
	mean = estimate__of(differences, nr);
	change.means[0] = estimate__of(before, nr).mean;
	change.means[1] = estimate__of(after, nr).mean;
	change.means_differ = fabs(mean.mean) > QUANTILE * mean.error;
	if (!isnan(sides[0]->value + sides[1]->value + mean.mean)) {
		double typical, least;

		for (int i = 0; i < nr && ratios; i++)
			differences[i] = log(after[i] / before[i]);
		shift = paired__test(differences, nr);
		typical = median(before, nr);
		sides[0]->value = typical;
		sides[1]->value = median(after, nr);
		/* One pair can differ by more than the median, but nothing falls below 0. */
		least = typical > 0 && after[0] >= 0 ? -typical : -INFINITY;
		change.difference = ratios ? typical * expm1(shift.difference) :
					     fmax(shift.difference, least);
		change.low = ratios ? typical * expm1(shift.low) : fmax(shift.low, least);
		change.high = ratios ? typical * expm1(shift.high) : fmax(shift.high, least);
	}
	free(before);
	return change;
}

/* A scope's quantities are together, so a match is looked for among those of one scope. */
static void match(struct comparison *c)
{
	struct quantity *all = c->before.quantities;
	bool *matched = must_alloc(c->before.nr, sizeof(*matched));
	struct hashmap *starts = name_map__new();

	for (long i = 0; i < c->before.nr; i++)
		hashmap__add(starts, all[i].scope, i);
	for (const struct quantity *q = c->after.quantities; q < c->after.quantities + c->after.nr;
	     q++) {
		struct quantity *before = NULL;
		long at = c->before.nr;

		hashmap__find(starts, q->scope, &at);
		for (; !before && at < c->before.nr && !strcmp(all[at].scope, q->scope); at++) {
			if (!matched[at] && same_quantity(&all[at], q)) {
				before = &all[at];
				matched[at] = true;
			}
		}
		*array__add(c->changes, c->nr) = compare(c, before, q);
	}
	for (int i = 0; i < c->before.nr; i++) {
		if (!matched[i])
			*array__add(c->changes, c->nr) = compare(c, &all[i], NULL);
	}
	hashmap__free(starts);
	free(matched);
}

void comparison__init(struct comparison *c, const struct view *before, const struct view *after,
		      const struct pairs *pairs)
{
	*c = (struct comparison){ .paired = pairs->nr[0] > pairs->width, .last_look = pairs->last };
	side__init(&c->before, before, /*all=*/c->paired);
	side__init(&c->after, after, /*all=*/c->paired);
	if (c->paired) {
		for (int i = 0; i < c->after.nr; i++)
			*array__add(c->changes, c->nr) = compare_pairs(c, pairs, i);
		return;
	}
	/* Saved -x and older -j output lack the number of runs. Assume that of the other side. */
	if (!c->after.runs || (before->result && !c->before.runs)) {
		int known = max(c->before.runs, c->after.runs);

		c->assumed_runs = known > 1 ? known : ASSUMED_RUNS;
		c->before.runs = c->before.runs ?: c->assumed_runs;
		c->after.runs = c->after.runs ?: c->assumed_runs;
	}
	match(c);
}

void comparison__exit(struct comparison *c)
{
	side__exit(&c->before);
	side__exit(&c->after);
	free(c->changes);
}

void pairs__add(struct pairs *pairs, bool after, const struct view *view)
{
	struct side side;

	side__init(&side, view, /*all=*/true);
	pairs->width = side.nr;
	for (int i = 0; i < side.nr; i++)
		*array__add(pairs->values[after], pairs->nr[after]) = side.quantities[i].value;
	side__exit(&side);
}
