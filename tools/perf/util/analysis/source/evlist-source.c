// SPDX-License-Identifier: GPL-2.0
#include "analysis/source/evlist-source.h"

#include <math.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/core/wall-times.h"
#include "analysis/source/metrics-evlist.h"
#include "analysis/source/readings-evlist.h"
#include "evlist.h"
#include "evsel.h"
#include "metricgroup.h"
#include "pmu.h"
#include "qualifiers.h"
#include "stat.h"

static struct evlist_source *self(struct source *source)
{
	return container_of(source, struct evlist_source, source);
}

static int next(struct source *source, struct view *view __maybe_unused)
{
	bool pending = self(source)->pending;

	self(source)->pending = false;
	return pending ? SOURCE__NEXT : SOURCE__END;
}

static int describe(struct source *source, struct stat_result *result, struct request *request)
{
	struct evlist_source *s = self(source);
	struct readings *r = &result->readings;

	if (s->env) {
		evlist__qualify_labels(s->evlist);
		r->model = s->model;
		r->smt = s->smt;
		readings__describe_recorded(r, s->env, s->evlist, s->config);
	} else {
		readings__describe_host(r, s->config);
	}
	evlist__uniquify_evsel_names(s->evlist, s->config);
	readings__add_evsels(r, s->evlist, s->config, s->env);
	if (s->wall_times)
		readings__add_wall_times(r);
	readings__alloc(r);
	metrics__add_evlist(&result->metrics, s->config);
	/* The columns of --metric-only are those of its metrics, if it has any. */
	request->shadows &= !s->config->iostat_run &&
			    !(s->config->metric_only && (result->metrics.nr || request->topdown));
	return 0;
}

/* Make the node that @mexp names a column: in each cgroup, the first that is none yet. */
static void add_columns(struct stat_result *result, const struct metric_expr *mexp,
			const struct perf_pmu *pmu, bool *taken)
{
	const char *cgroup = NULL;

	for (int i = 0; i < result->metrics.nr; i++) {
		const struct metric *node = &result->metrics.items[i];

		if (node->origin != METRIC__TREE || taken[i] ||
		    strcmp(node->name, mexp->metric_name) ||
		    (pmu && strstarts(pmu->name, "cpu_") && strcmp(node->pmu, pmu->name)) ||
		    (cgroup && !strcmp(node->cgroup, cgroup)))
			continue;
		*array__add(result->columns.metrics, result->columns.nr) = i;
		taken[i] = true;
		cgroup = node->cgroup;
	}
}

static void choose_columns(const struct evlist_source *s, struct stat_result *result)
{
	bool *taken = must_alloc(result->metrics.nr, sizeof(*taken));
	struct metric_expr *mexp;
	struct evsel *evsel;

	evlist__for_each_entry(s->columns, evsel) {
		struct metric_event *me = metricgroup__lookup(evlist__metric_events(s->columns),
							      evsel, /*create=*/false);

		/* perf stat's copy of the metrics reverses an event's. Cgroups make a second. */
		if (me && s->config->cgroup_list) {
			list_for_each_entry(mexp, &me->head, nd)
				add_columns(result, mexp, evsel->pmu, taken);
		} else if (me) {
			list_for_each_entry_reverse(mexp, &me->head, nd)
				add_columns(result, mexp, evsel->pmu, taken);
		}
	}
	free(taken);
}

static void load(struct source *source, struct view *view)
{
	const struct evlist_source *s = self(source);
	struct readings *r = &view->result->readings;

	if (s->columns && !view->result->columns.nr)
		choose_columns(s, view->result);
	readings__load_evlist(r);
	view->result->of_passes = s->passes.nr_events;
	if (view->result->of_passes) {
		memcpy(r->source_counts, s->passes.source_counts,
		       sizeof(*r->counts) * s->passes.nr_events * r->nr_sources);
		memcpy(r->counts, s->passes.counts,
		       sizeof(*r->counts) * readings__size(&s->passes));
	}
	if (s->wall_times)
		readings__set_wall_times(r, /*scope=*/0, s->wall_times);
	readings__set_round(r, s->timestamp);
	r->seconds = s->seconds;
	r->user_seconds = s->user_seconds;
	r->system_seconds = s->system_seconds;
	r->peak_memory = s->peak_memory;
}

void evlist_source__init(struct evlist_source *s, struct evlist *evlist,
			 struct perf_stat_config *config, struct perf_env *env)
{
	s->source = (struct source){ .next = next, .describe = describe, .load = load };
	s->evlist = evlist;
	s->config = config;
	s->env = env;
	s->timestamp = NAN;
	s->user_seconds = NAN;
	s->system_seconds = NAN;
	s->peak_memory = NAN;
}

void evlist_source__exit(struct evlist_source *s)
{
	evlist__put(s->columns);
	readings__exit(&s->passes);
}

void evlist_source__start_passes(struct evlist_source *s)
{
	readings__exit(&s->passes);
	readings__describe_host(&s->passes, s->config);
	readings__add_evlist(&s->passes, s->evlist, s->config, /*env=*/NULL);
}

void evlist_source__offer(struct evlist_source *s, const struct timespec *ts)
{
	double before = s->timestamp, paused = s->config->paused_nsecs / 1e9;

	s->pending = true;
	s->timestamp = ts ? ts->tv_sec + ts->tv_nsec / 1e9 : NAN;
	if (!ts)
		s->seconds = avg_stats(s->config->walltime_nsecs_stats) / 1e9;
	else if (before < s->timestamp)
		s->seconds = fmax(s->timestamp - before - (paused - s->paused), 0);
	else
		s->seconds = fmax(s->timestamp - paused, 0);
	s->paused = paused;
}
