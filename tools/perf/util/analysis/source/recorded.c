// SPDX-License-Identifier: GPL-2.0
#include "analysis/source/recorded.h"

#include <string.h>
#include <linux/string.h>
#include <perf/cpumap.h>

#include "analysis/base/alloc.h"
#include "analysis/core/readings.h"
#include "util/env.h"
#include "util/evlist.h"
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
