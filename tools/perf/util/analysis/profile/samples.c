// SPDX-License-Identifier: GPL-2.0
#include "analysis/profile/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/event/counters.h"
#include "analysis/event/event-id.h"
#include "analysis/profile/reader.h"
#include "analysis/source/readings-evlist.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "evlist.h"
#include "evsel.h"
#include "util/session.h"

/*
 * N samples of an event that is sampled at random have a variance of N. Adding to it keeps the
 * error honest where N is small, and 0 samples no longer mean "exactly 0".
 */
#define EXTRA_SAMPLES	3
/* Fewer samples lost or missing than this cannot move a share by a point. */
#define MAX_LOST	0.01
/* Of the time. Less is not worth a note. */
#define MIN_UNSAMPLED	0.1

/*
 * A new task starts each inherited event with a full period, and what it has counted since its
 * last sample is lost when it exits. A build or a script so loses most of its rare events. The
 * counters themselves miss nothing, and 'perf record --topdown' ends with their counts. With
 * those, only the parts are wrong, and not the whole.
 */
enum bias { BIAS__NONE, BIAS__IN_PARTS, BIAS__IN_ALL };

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

/* Only an event of the cores gets a column, unless it is the one that @sizes the scopes. */
static void add_event(struct sample_table *t, struct perf_env *env, struct evsel *evsel, bool sizes)
{
	struct sample_column *column = &t->columns[profile__measure(&t->rec->profile, evsel)];
	struct stat_event *event;
	struct event_id id;

	evsel__identify(evsel, &t->r->model, env, &id);
	column->sizes = sizes || id.kind == EVENT__CYCLES;
	if (column->event >= 0 || !(sizes || event_id__is_core(&id)))
		return;
	column->event = t->r->nr_events;
	event = readings__add_event(t->r, evsel__name(evsel), "", "");
	event->id = id;
	event->evsel = evsel;
	event->group = evsel__leader(evsel)->core.idx;
	event->supported = true;
	event->typed = true;
}

static void add_events(struct sample_table *t, struct perf_env *env)
{
	struct profile *p = &t->rec->profile;
	struct evsel *evsel, *first = NULL;

	evlist__for_each_entry(t->rec->evlist, evsel) {
		t->columns[profile__measure(p, evsel)].event = -1;
		add_event(t, env, evsel, /*sizes=*/false);
	}
	find_denominators(t->r);
	/* Without cycles, sizes are in the first event that has samples. */
	profile__for_each_entry(p) {
		evsel = p->measures[entry->measure].evsel;
		if (t->columns[entry->measure].sizes)
			return;
		if (!first || evsel->core.idx < first->core.idx)
			first = evsel;
	}
	if (first)
		add_event(t, env, first, /*sizes=*/true);
}

void sample_table__init(struct sample_table *t, struct recording *rec, struct view *view)
{
	struct perf_env *env = rec->session ? perf_session__env(rec->session) : NULL;
	int nr = rec->evlist ? evlist__nr_entries(rec->evlist) : 0;
	struct readings *r = view__renew(view);

	*t = (struct sample_table){ rec, view, r, must_alloc(nr + 1, sizeof(*t->columns)) };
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

void sample_table__alloc(struct sample_table *t)
{
	readings__alloc(t->r);
	t->r->noise = must_alloc(readings__size(t->r), sizeof(*t->r->noise));
}

void sample_table__add(struct sample_table *t, int scope, const struct profile_entry *entry)
{
	int event = t->columns[entry->measure].event, parent = WALL__BLOCKED;
	struct readings *r = t->r;

	if (event < 0)
		return;
	r->scopes[scope].samples += entry->samples;
	r->scopes[scope].size += sample_table__size(t, entry);
	if (!profile__is_time(&t->rec->profile)) {
		readings__count(r, event, scope)->value += entry->weight;
		readings__count(r, event, scope)->enabled += entry->samples;
		r->noise[(size_t)event * r->nr_scopes + scope] += entry->squares;
		return;
	}
	/* The events are numbered as the times are. */
	if (entry->node < WALL__BLOCKED)
		parent = entry->node < WALL__RUNNABLE ? WALL__RUNNING : WALL__RUNNABLE;
	readings__count(r, parent, scope)->value += entry->weight;
	if (entry->node != parent)
		readings__count(r, entry->node, scope)->value += entry->weight;
}

/* Some times are known only of the whole run, and a scope gets its part of them. */
static void take_parts(struct wall_times *own, const struct wall_times *totals)
{
	static const struct {
		enum wall_time part, of;
	} parts[] = {
		{ WALL__THROTTLED, WALL__RUNNABLE }, { WALL__QUEUED, WALL__RUNNABLE },
		{ WALL__ON_CPU, WALL__RUNNING }, { WALL__STOLEN, WALL__RUNNING },
		{ WALL__HIDDEN, WALL__BLOCKED },
	};
	double share = wall_times__elapsed(own) / fmax(wall_times__elapsed(totals), 1);

	for (int time = WALL__NR_NODES; time < WALL__MAX; time++)
		own->ns[time] = totals->ns[time] * share;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		own->ns[parts[i].part] = totals->ns[parts[i].part] * own->ns[parts[i].of] /
					 fmax(totals->ns[parts[i].of], 1);
}

static void finish_times(const struct recording *rec, struct readings *r)
{
	for (int scope = 0; scope < r->nr_scopes; scope++) {
		struct wall_times times;

		for (int time = 0; time < WALL__MAX; time++)
			times.ns[time] = readings__count(r, time, scope)->value;
		if (rec->has_waits)
			take_parts(&times, &rec->path.times);
		else
			times.ns[WALL__ON_CPU] = NAN;
		/* That a service is idle is no reason to hide what a function waits for. */
		if (scope)
			times.ns[WALL__IDLE] = 0;
		if (times.ns[WALL__RUNNING] && !times.ns[WALL__USER] && !times.ns[WALL__KERNEL]) {
			times.ns[WALL__USER] = NAN;
			times.ns[WALL__KERNEL] = NAN;
		}
		readings__set_wall_times(r, scope, &times);
	}
	if (!rec->nominal)
		r->seconds = r->scopes->size / NSEC_PER_SEC;
}

/* Say what the samples of time do not tell, and withhold it. */
static void limit_times(const struct recording *rec, struct view *view)
{
	const struct readings *r = &view->result->readings;
	bool is_by_code = r->scopes[r->nr_scopes > 1].dso;
	double unsampled = 0, guessed = 0;

	profile__for_each_entry(&rec->profile) {
		if (!entry->stack)
			unsampled += entry->weight / r->scopes->size;
		else if (rec->user_only && entry->node == WALL__KERNEL)
			guessed += entry->weight / r->scopes->size;
	}
	if (is_by_code && unsampled > MIN_UNSAMPLED)
		findings__report(&view->result->findings, CHECK__UNSAMPLED, VERDICT__OK,
				 "no sample says where %.0f %% of the time went", 100 * unsampled);
	if (is_by_code && guessed > MIN_UNSAMPLED)
		findings__report(&view->result->findings, CHECK__KERNEL_HIDDEN, VERDICT__OK,
				 "%.0f %% of the time was in the kernel, and is shared out by how often each call is made, so a slow call that is rare is missed",
				 100 * guessed);
	/* The shares within a row are not of samples alone, so they have no standard error. */
	zfree(&view->result->metrics.noise);
	for (int scope = 0; view->wall && !rec->has_waits && scope <= r->nr_scopes; scope++) {
		int first = rec->user_only ? WALL__KERNEL : WALL__RUNNABLE;

		for (int node = first; node < WALL__NR_NODES; node++) {
			struct metric_value *value = topdown__value(view->wall->trees, node, scope);

			value->value = NAN;
			value->verdict = VERDICT__UNAVAILABLE;
			value->over = -1;
		}
	}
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

static enum bias find_bias(const struct recording *rec, const struct readings *r, const u32 *seen)
{
	double tasks = 1.0 + seen[PERF_RECORD_FORK] + seen[PERF_RECORD_COMM];
	double samples = 0, missing = 0;
	bool counted = true, unfiltered = true;

	if (!rec->reader || r->nr_events < 2 || seen[PERF_RECORD_EXIT] < 2)
		return BIAS__NONE;
	for (int event = 0; event < r->nr_events; event++) {
		const struct evsel *evsel = r->events[event].evsel;
		const struct event_total *total = sample_reader__total(rec->reader, evsel);
		double period = evsel->core.attr.sample_period, lost;

		/* A CPU's events never restart, and a frequency starts with a period of 1. */
		if (!evsel->core.attr.inherit || evsel->core.attr.freq || !period)
			return BIAS__NONE;
		/* A task loses under a period on each CPU. More is a count of something else. */
		lost = (total->counted - total->sampled) / period;
		counted &= total->has_count && lost >= -1 &&
			   lost <= tasks * (perf_session__env(rec->session)->nr_cpus_avail ?: 1);
		missing = fmax(missing, lost);
		if (r->events[event].id.kind == EVENT__CYCLES)
			samples = fmax(samples, total->sampled / period);
		unfiltered &= readings__count(r, event, 0)->value == total->sampled;
	}
	/* Guess half a period for each task. PERF_SAMPLE_CPU suggests -a or -C, which lose none. */
	if (!counted && r->events->evsel->core.attr.sample_type & PERF_SAMPLE_CPU)
		return BIAS__NONE;
	if (!counted)
		missing = seen[PERF_RECORD_EXIT] / 2.0;
	/* What is under a standard error is in the stated ones. */
	if (missing <= fmax(samples * MAX_LOST, sqrt(samples + 1)))
		return BIAS__NONE;
	return unfiltered && counted ? BIAS__IN_PARTS : BIAS__IN_ALL;
}

static void report_bias(struct view *view, enum bias bias, u32 exits)
{
	struct findings *findings = &view->result->findings;
	const struct readings *r = &view->result->readings;
	int first = bias == BIAS__IN_PARTS;	/* scope 0 is the whole */

	for (int i = 0; view->topdown && i < view->topdown->nr_trees; i++) {
		for (int scope = first; scope <= r->nr_scopes; scope++) {
			view->topdown->trees[i].outcomes[scope].bottleneck = -1;
			view->topdown->trees[i].outcomes[scope].undecided = true;
		}
	}
	for (int scope = 0; scope < (findings->by_scope ? r->nr_scopes : 1); scope++) {
		bool is_right = findings->by_scope && scope < first;
		struct finding *finding = findings__add(findings, (struct finding){
			.check = CHECK__SHORT_TASKS, .event = -1, .metric = -1, .scope = scope,
			.verdict = is_right ? VERDICT__OK : VERDICT__SUSPECT,
			.where = r->scopes[scope].name,
		});

		if (finding)
			finding->text = must_printf("%u tasks ended between two samples; %s", exits,
						    bias == BIAS__IN_ALL ? "no row is right" :
						    "only the row of the whole is right, as it is from the counts at exit");
	}
}

static void finish_counts(const struct sample_table *t, int event, bool suspect, enum bias bias)
{
	struct readings *r = t->r;
	const struct evsel *evsel = r->events[event].evsel;
	struct count *whole = readings__count(r, event, 0);
	double *noise = r->noise + (size_t)event * r->nr_scopes;
	double usual = evsel->core.attr.freq ? 0 : evsel->core.attr.sample_period;

	if (whole->enabled)
		usual = whole->value / whole->enabled;
	for (int scope = 0; scope < r->nr_scopes; scope++) {
		struct count *count = readings__count(r, event, scope);
		double period = count->enabled ? count->value / count->enabled : usual;

		noise[scope] = sqrt(noise[scope] + EXTRA_SAMPLES * period * period);
		count->enabled = 1;
		count->running = 1;
		count->nr = 1;
		if (suspect || bias == BIAS__IN_ALL || (bias && scope))
			count->flags = COUNT__SUSPECT;
	}
	if (bias == BIAS__IN_PARTS) {
		whole->value = sample_reader__total(t->rec->reader, evsel)->counted;
		*noise = 0;
	}
}

int sample_table__evaluate(struct sample_table *t, const struct request *request)
{
	const struct events_stats *stats = t->rec->evlist ? evlist__stats(t->rec->evlist) :
							    &(struct events_stats){};
	double lost = max(stats->total_lost, stats->total_lost_samples);
	bool is_time = profile__is_time(&t->rec->profile), untimed = false;
	bool lost_many = lost > t->r->scopes->samples * MAX_LOST;
	u32 throttles = stats->nr_events[PERF_RECORD_THROTTLE];
	struct findings *findings = &t->view->result->findings;
	enum bias bias = BIAS__NONE;
	int status;

	zfree(&t->columns);
	/* Samples that were lost are missing too, and have a finding of their own. */
	if (is_time)
		finish_times(t->rec, t->r);
	else if (!lost_many)
		bias = find_bias(t->rec, t->r, stats->nr_events);
	for (int event = 0; !is_time && event < t->r->nr_events; event++) {
		bool own = is_untimed(t->r, t->r->events[event].id.pmu);

		finish_counts(t, event, own || throttles || lost_many, bias);
		untimed |= own;
	}
	status = view__prepare(t->view, request);
	if (status)
		return status;
	stat_result__prepare(t->view->result, /*checked=*/true);
	view__finish(t->view, /*means=*/false);

	if (untimed)
		findings__report(findings, CHECK__UNTIMED, VERDICT__SUSPECT,
				 "the recording has more events than the CPU has counters");
	if (lost)
		findings__report(findings, CHECK__LOST_SAMPLES,
				 lost_many ? VERDICT__SUSPECT : VERDICT__OK,
				 "%.0f samples were lost, beside the %ld that were kept", lost,
				 t->r->scopes->samples);
	if (throttles)
		findings__report(findings, CHECK__THROTTLED, VERDICT__SUSPECT,
				 "the kernel throttled sampling %u times", throttles);
	if (bias)
		report_bias(t->view, bias, stats->nr_events[PERF_RECORD_EXIT]);
	if (is_time)
		limit_times(t->rec, t->view);
	return 0;
}
