// SPDX-License-Identifier: GPL-2.0
/*
 * A new task starts each inherited event with a full period, and what it has counted since its
 * last sample is lost when it exits. A build or a script so loses most of its rare events. The
 * counters themselves miss nothing, and 'perf record --topdown' ends with their counts.
 */
#include <math.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/profile/samples.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "evlist.h"
#include "evsel.h"
#include "util/session.h"

/* Fewer samples missing than this part of those of cycles cannot move a share by a point. */
#define MAX_MISSING 0.01

static const struct event_total *total_of(const struct sample_table *t, int event)
{
	static const struct event_total none;
	int at = t->r->events[event].evsel->core.idx;

	return at < t->rec->nr_totals ? &t->rec->totals[at] : &none;
}

static double records(const struct sample_table *t, enum perf_event_type type)
{
	return evlist__stats(t->rec->evlist)->nr_events[type];
}

/* Events of a CPU are never restarted, and one with a frequency starts with a period of 1. */
static bool restarts(const struct perf_event_attr *attr)
{
	return attr->inherit && !attr->freq && attr->sample_period;
}

static double periods_missing(const struct sample_table *t, int event)
{
	u64 period = t->r->events[event].evsel->core.attr.sample_period;
	const struct event_total *total = total_of(t, event);

	return (total->counted - total->sampled) / period;
}

/* A task loses less than a period on each CPU. Any more, and the counts are of something else. */
static bool has_counts(const struct sample_table *t)
{
	double tasks = 1 + records(t, PERF_RECORD_FORK) + records(t, PERF_RECORD_COMM);
	int cpus = perf_session__env(t->rec->session)->nr_cpus_avail ?: 1;

	for (int event = 0; event < t->r->nr_events; event++) {
		if (!total_of(t, event)->has_count || periods_missing(t, event) < -1 ||
		    periods_missing(t, event) > tasks * cpus)
			return false;
	}
	return true;
}

/* How many samples were lost at exits, by the event that lost the most. */
static double samples_missing(const struct sample_table *t)
{
	double most = 0;

	/* Guess half a period for each task. PERF_SAMPLE_CPU suggests -a or -C, which lose none. */
	if (!has_counts(t))
		return t->r->events->evsel->core.attr.sample_type & PERF_SAMPLE_CPU ?
		       0 : records(t, PERF_RECORD_EXIT) / 2;
	for (int event = 0; event < t->r->nr_events; event++)
		most = fmax(most, periods_missing(t, event));
	return most;
}

enum sample_bias sample_table__bias(const struct sample_table *t)
{
	const struct readings *r = t->r;
	bool unfiltered = true;
	double samples = 0;

	if (!t->rec->nr_totals || r->nr_events < 2 || records(t, PERF_RECORD_EXIT) < 2)
		return BIAS__NONE;
	for (int event = 0; event < r->nr_events; event++) {
		const struct perf_event_attr *attr = &r->events[event].evsel->core.attr;

		if (!restarts(attr))
			return BIAS__NONE;
		if (r->events[event].id.kind == EVENT__CYCLES)
			samples = fmax(samples, total_of(t, event)->sampled / attr->sample_period);
		unfiltered &= readings__count(r, event, 0)->value == total_of(t, event)->sampled;
	}
	/* What is under a standard error is in the stated ones. */
	if (samples_missing(t) <= fmax(samples * MAX_MISSING, sqrt(samples + 1)))
		return BIAS__NONE;
	return unfiltered && has_counts(t) ? BIAS__IN_PARTS : BIAS__IN_ALL;
}

void sample_table__correct(struct sample_table *t, enum sample_bias bias)
{
	int first = bias == BIAS__IN_PARTS ? 1 : 0;	/* scope 0 is the whole */
	struct readings *r = t->r;

	for (int event = 0; bias && event < r->nr_events; event++) {
		for (int scope = first; scope < r->nr_scopes; scope++)
			readings__count(r, event, scope)->flags |= COUNT__SUSPECT;
		if (bias == BIAS__IN_PARTS) {
			readings__count(r, event, 0)->value = total_of(t, event)->counted;
			r->noise[(size_t)event * r->nr_scopes] = 0;
		}
	}
}

static void add_finding(const struct sample_table *t, struct findings *findings, int scope,
			enum verdict verdict, const char *outcome)
{
	struct finding *finding = findings__add(findings, (struct finding){
		.check = CHECK__SHORT_TASKS, .verdict = verdict, .event = -1, .metric = -1,
		.scope = scope, .where = t->r->scopes[scope].name,
	});

	if (finding)
		finding->text = must_printf("%.0f tasks ended between two samples; %s",
					    records(t, PERF_RECORD_EXIT), outcome);
}

void sample_table__report_bias(const struct sample_table *t, enum sample_bias bias,
			       struct view *view)
{
	struct findings *findings = &view->result->findings;
	int first = bias == BIAS__IN_PARTS;

	if (!bias)
		return;
	for (int i = 0; view->topdown && i < view->topdown->nr_trees; i++) {
		for (int scope = first; scope <= t->r->nr_scopes; scope++) {
			struct topdown_outcome *outcome = &view->topdown->trees[i].outcomes[scope];

			outcome->bottleneck = -1;
			outcome->undecided = true;
		}
	}
	for (int scope = 0; scope < (findings->by_scope ? t->r->nr_scopes : 1); scope++) {
		if (bias == BIAS__IN_ALL)
			add_finding(t, findings, scope, VERDICT__SUSPECT, "no row is right");
		else
			add_finding(t, findings, scope,
				    scope || !findings->by_scope ? VERDICT__SUSPECT : VERDICT__OK,
				    "only the row of the whole is right, as it is from the counts at exit");
	}
}
