// SPDX-License-Identifier: GPL-2.0
#include "analysis/source/readings-evlist.h"

#include <string.h>
#include <linux/kernel.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>

#include "analysis/base/alloc.h"
#include "util/cgroup.h"
#include "util/env.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/stat.h"

/* The header has a list of CPUs for each core, each with its terminator. */
static bool has_smt(const struct perf_env *env)
{
	const char *core = env->sibling_threads;

	for (int i = 0; i < env->nr_sibling_threads; i++, core += strlen(core) + 1) {
		if (strpbrk(core, ",-"))
			return true;
	}
	return false;
}

void readings__describe_machine(struct readings *r, const struct perf_env *env)
{
	if (!*r->model.id && env->cpuid)
		cpu_model__init(&r->model, env->cpuid);
	if (!r->smt && env->nr_sibling_threads)
		r->smt = has_smt(env) ? SMT__ON : SMT__OFF;
}

void readings__describe_recorded(struct readings *r, struct perf_env *env, struct evlist *evlist,
				 const struct perf_stat_config *config)
{
	struct perf_cpu_map *cpus = evlist__core(evlist)->user_requested_cpus;
	const char *core = env->sibling_threads;

	readings__describe_machine(r, env);
	r->per_task = perf_cpu_map__is_any_cpu_or_is_empty(cpus);
	r->siblings_measured = !r->per_task || r->smt == SMT__OFF;
	for (int i = 0; !r->per_task && i < env->nr_sibling_threads;
	     i++, core += strlen(core) + 1) {
		struct perf_cpu_map *threads = perf_cpu_map__new(core);

		if (perf_cpu_map__has(cpus, perf_cpu_map__min(threads)) !=
		    perf_cpu_map__has(cpus, perf_cpu_map__max(threads)))
			r->siblings_measured = false;
		perf_cpu_map__put(threads);
	}
	r->whole_cores = r->smt == SMT__OFF ||
			 (r->siblings_measured && config->aggr_mode != AGGR_NONE);
}

static char *thread_name(struct perf_thread_map *threads, int idx)
{
	return must_printf("%s-%d", perf_thread_map__comm(threads, idx) ?: "thread",
			   perf_thread_map__pid(threads, idx));
}

enum scope_kind aggr_mode__scope_kind(enum aggr_mode mode)
{
	static const enum scope_kind kinds[AGGR_MAX] = {
		[AGGR_NONE] = SCOPE__CPU, [AGGR_THREAD] = SCOPE__THREAD, [AGGR_CORE] = SCOPE__CORE,
		[AGGR_CACHE] = SCOPE__CACHE, [AGGR_CLUSTER] = SCOPE__CLUSTER,
		[AGGR_DIE] = SCOPE__DIE, [AGGR_SOCKET] = SCOPE__SOCKET, [AGGR_NODE] = SCOPE__NODE,
	};

	return kinds[mode];
}

static char *scope_name(enum aggr_mode mode, struct aggr_cpu_id id, struct perf_thread_map *threads)
{
	switch (mode) {
	case AGGR_NONE:
		return must_printf("CPU%d", id.cpu.cpu);
	case AGGR_CORE:
		return must_printf("S%d-D%d-C%d", id.socket, id.die, id.core);
	case AGGR_CACHE:
		return must_printf("S%d-D%d-L%d-ID%d", id.socket, id.die, id.cache_lvl, id.cache);
	case AGGR_CLUSTER:
		return must_printf("S%d-D%d-CLS%d", id.socket, id.die, id.cluster);
	case AGGR_DIE:
		return must_printf("S%d-D%d", id.socket, id.die);
	case AGGR_SOCKET:
		return must_printf("S%d", id.socket);
	case AGGR_NODE:
		return must_printf("N%d", id.node);
	case AGGR_THREAD:
		return thread_name(threads, id.thread_idx);
	case AGGR_GLOBAL:
	case AGGR_UNSET:
	case AGGR_MAX:
	default:
		return place__whole().name;
	}
}

static void add_places(struct readings *r, struct evlist *evlist, struct perf_stat_config *config)
{
	struct perf_cpu_map *cpus = evlist__core(evlist)->user_requested_cpus;
	struct perf_thread_map *threads = evlist__core(evlist)->threads;
	enum aggr_mode mode = config->aggr_mode;
	struct perf_cpu cpu;
	unsigned int idx;
	int scope;

	cpu_aggr_map__for_each_idx(scope, config->aggr_map) {
		*array__add(r->scopes, r->nr_scopes) = (struct place){
			.name = scope_name(mode, config->aggr_map->map[scope], threads),
			.kind = aggr_mode__scope_kind(mode),
			.nr_cpus = mode == AGGR_NONE,
		};
	}
	if (mode == AGGR_NONE || mode == AGGR_THREAD || !r->nr_scopes)
		return;
	if (perf_cpu_map__is_any_cpu_or_is_empty(cpus)) {
		for (int i = 0;
		     perf_thread_map__nr(threads) > 1 && i < perf_thread_map__nr(threads); i++)
			*array__add(r->sources, r->nr_sources) = (struct place){
				.name = thread_name(threads, i), .kind = SCOPE__THREAD,
			};
		return;
	}
	scope = 0;
	perf_cpu_map__for_each_cpu(cpu, idx, cpus) {
		struct aggr_cpu_id id = config->aggr_get_id(config, cpu);

		for (int left = r->nr_scopes;
		     left && !aggr_cpu_id__equal(&id, &config->aggr_map->map[scope]); left--)
			scope = (scope + 1) % r->nr_scopes;
		*array__add(r->sources, r->nr_sources) = (struct place){
			.name = must_printf("CPU%d", cpu.cpu), .kind = SCOPE__CPU,
			.scope = scope, .nr_cpus = 1,
		};
		r->scopes[scope].nr_cpus++;
	}
}

void readings__add_evsels(struct readings *r, struct evlist *evlist,
			  struct perf_stat_config *config, struct perf_env *env)
{
	struct evsel *evsel;

	r->timed = true;
	evlist__for_each_entry(evlist, evsel) {
		const char *cgroup = evsel->cgrp ? evsel->cgrp->name : "";
		struct stat_event *event = readings__add_event(r, evsel__name(evsel), evsel->unit,
							       cgroup);

		evsel__identify(evsel, &r->model, env, &event->id);
		event->evsel = evsel;
		event->scale = evsel->scale;
		event->group = evsel__leader(evsel)->core.idx;
		event->supported = evsel->supported;
		event->typed = !evsel->metric_leader && !evsel->metric_id &&
			       !evsel->default_metricgroup;
		/* Merged, it is the sum over both kinds of core. */
		if (config && config->hybrid_merge && config->aggr_mode != AGGR_NONE &&
		    event->typed && !evsel->first_wildcard_match && !strchr(event->label, '/'))
			strcpy(event->id.pmu, *event->id.pmu ? "merged" : "");
	}
	if (config && config->aggr_map)
		add_places(r, evlist, config);
	else
		*array__add(r->scopes, r->nr_scopes) = place__whole();
}

void readings__add_evlist(struct readings *r, struct evlist *evlist,
			  struct perf_stat_config *config, struct perf_env *env)
{
	readings__add_evsels(r, evlist, config, env);
	readings__alloc(r);
}

static void load_sources(struct readings *r, int event, struct evsel *evsel)
{
	struct perf_cpu_map *cpus = evlist__core(evsel->evlist)->user_requested_cpus;
	bool by_cpu = r->sources[0].nr_cpus;
	struct perf_cpu cpu;
	unsigned int idx;

	memset(readings__source(r, event, 0), 0, r->nr_sources * sizeof(struct count));
	if (!event_id__is_core(&r->events[event].id) || !evsel->supported)
		return;
	perf_cpu_map__for_each_cpu(cpu, idx, evsel__cpus(evsel)) {
		int source = idx;

		if (by_cpu && perf_cpu_map__cpu(cpus, idx).cpu != cpu.cpu)
			source = perf_cpu_map__idx(cpus, cpu);
		for (int thread = 0; thread < perf_thread_map__nr(evsel->core.threads); thread++) {
			const struct perf_counts_values *raw = perf_counts(evsel->counts, idx,
									   thread);
			struct count count = { raw->val, raw->ena, raw->run, 1, 0, 0 };
			int at = by_cpu ? source : thread;

			if (at >= 0 && at < r->nr_sources)
				count__add(readings__source(r, event, at), &count);
		}
	}
}

void readings__load_evsel(struct readings *r, int event, struct evsel *evsel)
{
	struct count *count = readings__count(r, event, 0);

	if (!evsel->stats || !evsel->stats->aggr)
		return;
	for (int scope = 0; scope < min(r->nr_scopes, evsel->stats->nr_aggr); scope++) {
		const struct perf_stat_aggr *aggr = &evsel->stats->aggr[scope];

		count[scope] = (struct count){
			aggr->counts.val, aggr->counts.ena, aggr->counts.run, aggr->nr, 0, 0
		};
	}
	if (r->sources != r->scopes)
		load_sources(r, event, evsel);
}

void readings__load_evlist(struct readings *r)
{
	for (int event = 0; event < r->nr_events; event++) {
		struct evsel *evsel = r->events[event].evsel;

		if (!evsel)
			continue;
		r->events[event].supported = evsel->supported;
		readings__load_evsel(r, event, evsel);
	}
}

int readings__index(const struct readings *r, const struct evsel *evsel)
{
	int at = evsel->core.idx;

	if (at < r->nr_events && r->events[at].evsel == evsel)
		return at;
	for (at = r->nr_events - 1; at >= 0 && r->events[at].evsel != evsel; at--)
		;
	return at;
}
