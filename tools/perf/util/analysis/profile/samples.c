// SPDX-License-Identifier: GPL-2.0
#include "analysis/profile/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/event/counters.h"
#include "analysis/event/event-evsel.h"
#include "analysis/source/readings-evlist.h"
#include "analysis/tree/view.h"
#include "evlist.h"
#include "evsel.h"
#include "util/session.h"

/*
 * N samples of an event that is sampled at random have a variance of N. Adding to it keeps the
 * error honest where N is small, and 0 samples no longer mean "exactly 0".
 */
#define EXTRA_SAMPLES	3
/* Fewer samples lost than this cannot move a share by a point. */
#define MAX_LOST	0.01

/* Where a PMU has several groups and each has cycles, those say how long each was counted for. */
static void find_denominators(struct readings *r)
{
	for (int i = 0; i < r->nr_events; i++) {
		struct stat_event *event = &r->events[i];
		int own = readings__partner(r, i, EVENT__CYCLES), others = 0;

		for (int j = 0; j < r->nr_events; j++)
			others += r->events[j].id.kind == EVENT__CYCLES && j != own &&
				  r->events[j].id.exclude == event->id.exclude &&
				  !strcmp(r->events[j].id.pmu, event->id.pmu);
		if (others && own >= 0 && r->events[own].group == event->group)
			event->per = own;
	}
}

static void add_event(struct sample_table *t, struct evsel *evsel, const struct event_id *id)
{
	struct stat_event *event = readings__add_event(t->r, evsel__name(evsel), "", "");

	t->columns[profile__measure(&t->rec->profile, evsel)].event = t->r->nr_events - 1;
	event->id = *id;
	event->evsel = evsel;
	event->group = evsel__leader(evsel)->core.idx;
	event->supported = true;
	event->typed = true;
}

/* Without cycles, sizes are in the first event that has samples. */
static void choose_sizes(struct sample_table *t, struct perf_env *env)
{
	struct profile *p = &t->rec->profile;
	struct sample_column *column;
	struct evsel *first = NULL;
	struct event_id id;

	profile__for_each_entry(p) {
		struct evsel *evsel = p->measures[entry->measure].evsel;

		if (t->columns[entry->measure].sizes)
			return;
		if (!first || evsel->core.idx < first->core.idx)
			first = evsel;
	}
	if (!first)
		return;
	column = &t->columns[profile__measure(p, first)];
	column->sizes = true;
	evsel__identify(first, &t->r->model, env, &id);
	if (column->event < 0)
		add_event(t, first, &id);
}

static void add_events(struct sample_table *t, struct perf_env *env)
{
	struct evsel *evsel;

	evlist__for_each_entry(t->rec->evlist, evsel) {
		struct event_id id;

		evsel__identify(evsel, &t->r->model, env, &id);
		t->columns[profile__measure(&t->rec->profile, evsel)] =
			(struct sample_column){ .event = -1, .sizes = id.kind == EVENT__CYCLES };
		if (event_id__is_core(&id))
			add_event(t, evsel, &id);
	}
	find_denominators(t->r);
	choose_sizes(t, env);
}

void sample_table__init(struct sample_table *t, struct recording *rec, struct view *view)
{
	struct perf_env *env = rec->session ? perf_session__env(rec->session) : NULL;
	int nr = rec->evlist ? evlist__nr_entries(rec->evlist) : 0;
	struct readings *r = view__renew(view);

	*t = (struct sample_table){ rec, r, must_alloc(nr, sizeof(*t->columns)) };
	r->kind = READINGS__SAMPLES;
	r->model = rec->model;
	r->smt = rec->smt;
	if (env)
		readings__describe_machine(r, env);
	r->whole_cores = r->smt == SMT__OFF;
	if (profile__is_time(&rec->profile)) {
		readings__add_wall_times(r);
		t->columns->sizes = true;
	} else if (nr) {
		add_events(t, env);
	}
	*array__add(r->scopes, r->nr_scopes) = place__whole();
}

const struct frame *recording__frame(const struct recording *rec, int stack)
{
	static const struct module no_module = { .name = "[unknown]", .path = "[unknown]" };
	static const struct frame no_frame = { .module = &no_module };

	return stack ? stacks__frame(rec->profile.stacks, stack) : &no_frame;
}

bool recording__matches(const struct recording *rec, int stack)
{
	return !rec->function || strstr(recording__frame(rec, stack)->symbol ?: "", rec->function);
}

void sample_table__alloc(struct sample_table *t)
{
	readings__alloc(t->r);
	t->r->noise = must_alloc(readings__size(t->r), sizeof(*t->r->noise));
}

void sample_table__add(struct sample_table *t, int scope, const struct profile_entry *entry)
{
	int event = t->columns[entry->measure].event;
	struct readings *r = t->r;

	if (event < 0)
		return;
	r->scopes[scope].samples += entry->samples;
	r->scopes[scope].size += sample_table__size(t, entry);
	if (profile__is_time(&t->rec->profile)) {
		sample_table__add_time(t, scope, entry);
		return;
	}
	readings__count(r, event, scope)->value += entry->weight;
	readings__count(r, event, scope)->enabled += entry->samples;
	r->noise[(size_t)event * r->nr_scopes + scope] += entry->squares;
}

/* More events than counters, and nothing that says for how long each had one. */
static bool is_untimed(const struct readings *r, const char *pmu)
{
	const struct event_id **ids = must_alloc(r->nr_events, sizeof(*ids));
	struct counters counters = { &r->model, r->smt != SMT__OFF, false };
	bool timed = true, one_group = true;
	int nr = 0, group = -1;

	for (int i = 0; i < r->nr_events; i++) {
		if (strcmp(r->events[i].id.pmu, pmu) || !event_id__is_core(&r->events[i].id))
			continue;
		timed &= r->events[i].per >= 0;
		one_group &= !nr || r->events[i].group == group;
		group = r->events[i].group;
		ids[nr++] = &r->events[i].id;
	}
	timed |= one_group || counters__fit(&counters, ids, nr);
	free(ids);
	return !timed;
}

static double lost_samples(const struct sample_table *t)
{
	const struct events_stats *stats = evlist__stats(t->rec->evlist);

	return max(stats->total_lost, stats->total_lost_samples);
}

static bool lost_many(const struct sample_table *t)
{
	return lost_samples(t) > t->r->scopes->samples * MAX_LOST;
}

static u32 throttles(const struct sample_table *t)
{
	return evlist__stats(t->rec->evlist)->nr_events[PERF_RECORD_THROTTLE];
}

static void finish_counts(struct readings *r, int event, u32 flags)
{
	const struct perf_event_attr *attr = &r->events[event].evsel->core.attr;
	const struct count *whole = readings__count(r, event, 0);
	double *noise = r->noise + (size_t)event * r->nr_scopes;
	double usual = attr->freq ? 0 : attr->sample_period;

	if (whole->enabled)
		usual = whole->value / whole->enabled;
	for (int scope = 0; scope < r->nr_scopes; scope++) {
		struct count *count = readings__count(r, event, scope);
		double period = count->enabled ? count->value / count->enabled : usual;

		noise[scope] = sqrt(noise[scope] + EXTRA_SAMPLES * period * period);
		*count = (struct count){
			.value = count->value, .enabled = 1, .running = 1, .nr = 1, .flags = flags,
		};
	}
}

static void report(const struct sample_table *t, struct findings *findings)
{
	const struct readings *r = t->r;

	for (int event = 0; !profile__is_time(&t->rec->profile) && event < r->nr_events; event++) {
		if (is_untimed(r, r->events[event].id.pmu))
			findings__report(findings, CHECK__UNTIMED, VERDICT__SUSPECT,
					 "the recording has more events than the CPU has counters");
	}
	if (lost_samples(t))
		findings__report(findings, CHECK__LOST_SAMPLES,
				 lost_many(t) ? VERDICT__SUSPECT : VERDICT__OK,
				 "%.0f samples were lost, beside the %ld that were kept",
				 lost_samples(t), r->scopes->samples);
	if (throttles(t))
		findings__report(findings, CHECK__THROTTLED, VERDICT__SUSPECT,
				 "the kernel throttled sampling %u times", throttles(t));
}

static enum sample_bias finish_events(struct sample_table *t)
{
	/* Samples that were lost are missing too, and have a finding of their own. */
	enum sample_bias bias = lost_many(t) ? BIAS__NONE : sample_table__bias(t);
	struct readings *r = t->r;

	for (int event = 0; event < r->nr_events; event++) {
		bool suspect = is_untimed(r, r->events[event].id.pmu) || throttles(t) ||
			       lost_many(t);

		finish_counts(r, event, suspect ? COUNT__SUSPECT : 0);
	}
	sample_table__correct(t, bias);
	return bias;
}

int sample_table__evaluate(struct sample_table *t, const struct request *request,
			   struct view *view)
{
	bool is_time = profile__is_time(&t->rec->profile);
	enum sample_bias bias = BIAS__NONE;
	int status;

	if (is_time)
		sample_table__finish_times(t);
	else if (t->rec->evlist)
		bias = finish_events(t);
	status = view__prepare(view, request);
	if (!status) {
		stat_result__prepare(view->result, /*checked=*/true);
		view__finish(view, /*means=*/false);
		if (t->rec->evlist)
			report(t, &view->result->findings);
		sample_table__report_bias(t, bias, view);
	}
	if (!status && is_time)
		sample_table__limit_times(t, view);
	free(t->columns);
	return status;
}
