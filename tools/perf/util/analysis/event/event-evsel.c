// SPDX-License-Identifier: GPL-2.0
#include "analysis/event/event-id.h"

#include <stdlib.h>
#include <string.h>
#include <linux/string.h>

#include "analysis/event/cpu-model.h"
#include "env.h"
#include "evsel.h"
#include "pmu.h"
#include "pmus.h"
#include "tool_pmu.h"

/* A perf.data header lists its PMUs as "type:name", each with its terminator. */
static const char *recorded_pmu(struct perf_env *env, u32 type)
{
	const char *entry = env->pmu_mappings;

	for (int i = 0; i < env->nr_pmu_mappings; i++, entry += strlen(entry) + 1) {
		char *name;

		if (strtoul(entry, &name, 10) == type)
			return name + 1;
	}
	return type == PERF_TYPE_RAW ? "cpu" : "";
}

/* The event's core PMU as event_id.pmu has it, or NULL if it is on another. */
static const char *core_pmu(const struct evsel *evsel, struct perf_env *env)
{
	const struct perf_event_attr *attr = &evsel->core.attr;
	bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	const char *name;

	if (evsel->retire_lat)
		return NULL;
	if (!env) {
		if (!evsel->pmu || !evsel->pmu->is_core)
			return NULL;
		name = evsel->pmu->name;
		return strstarts(name, "cpu_") || perf_pmus__num_core_pmus() > 1 ? name : "";
	}
	name = recorded_pmu(env, generic ? (attr->config >> PERF_PMU_TYPE_SHIFT ?: PERF_TYPE_RAW) :
				 attr->type);
	if (strstarts(name, "cpu_"))
		return name;
	return generic || !strcmp(name, "cpu") || strstarts(name, "armv") ? "" : NULL;
}

void evsel__identify(struct evsel *evsel, const struct cpu_model *model, struct perf_env *env,
		     struct event_id *id)
{
	const struct perf_event_attr *attr = &evsel->core.attr;
	const char *pmu = core_pmu(evsel, env);

	*id = (struct event_id){ .type = attr->type, .config = attr->config };
	if (pmu) {
		strlcpy(id->pmu, pmu, sizeof(id->pmu));
		id->config1 = attr->config1;
		if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
			id->config &= PERF_HW_EVENT_MASK;
		else
			id->type = PERF_TYPE_RAW;
	} else if (attr->type == PERF_PMU_TYPE_TOOL) {
		*id = (struct event_id){ .type = EVENT_TYPE_NAMED };
		strlcpy(id->name, tool_pmu__event_to_str(attr->config) ?: "", sizeof(id->name));
	} else if (attr->type != PERF_TYPE_SOFTWARE) {
		event_id__parse(id, evsel__name(evsel), model, "");
		if (id->type == EVENT_TYPE_NAMED)
			return;
		/* Named like a core event, but it is none. */
		*id = (struct event_id){ .type = EVENT_TYPE_NAMED };
		event_name__normalize(id->name, evsel__name(evsel), sizeof(id->name));
		return;
	}
	if (id->type != EVENT_TYPE_NAMED)
		id->exclude = attr->exclude_user * EVENT_EXCLUDE_USER |
			      attr->exclude_kernel * EVENT_EXCLUDE_KERNEL |
			      attr->exclude_host * EVENT_EXCLUDE_HOST |
			      attr->exclude_guest * EVENT_EXCLUDE_GUEST |
			      attr->exclude_idle * EVENT_EXCLUDE_IDLE;
	event_id__classify(id, model);
	id->any |= evsel->percore;

	/* On a CPU we have no encodings for, the alias that it was opened by still tells. */
	if (pmu && !env && !id->kind) {
		enum event_kind kind = event_kind__of_generic(evsel->alternate_hw_config);

		if (!id->cmask || kind == EVENT__FRONTEND_STALLS || kind == EVENT__BACKEND_STALLS)
			id->kind = kind;
	}
}
