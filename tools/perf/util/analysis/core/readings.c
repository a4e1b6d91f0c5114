// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/readings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "pmu-events/pmu-events.h"
#include "util/cgroup.h"
#include "util/smt.h"
#include "util/stat.h"

const char *scope_kind__name(enum scope_kind kind)
{
	static const char * const names[] = {
		"all", "cpu", "thread", "core", "cache", "cluster", "die", "socket", "node",
		"function", "dso", "comm", "srcline", "cgroup", "time", "rest",
	};

	return names[kind];
}

struct place place__whole(void)
{
	return (struct place){ .name = must_strdup(scope_kind__name(SCOPE__ALL)) };
}

void readings__init(struct readings *r)
{
	*r = (struct readings){
		.seconds = NAN, .user_seconds = NAN, .system_seconds = NAN, .timestamp = NAN,
		.peak_memory = NAN,
		.runs = 1,
	};
}

void readings__set_round(struct readings *r, double timestamp)
{
	r->round = isnan(timestamp) ? ROUND__RUN : ROUND__INTERVAL;
	r->timestamp = timestamp;
}

void readings__describe_host(struct readings *r, const struct perf_stat_config *config)
{
	cpu_model__init_host(&r->model);
	r->on_host = true;
	r->smt = smt_on() ? SMT__ON : SMT__OFF;
	r->per_task = config->aggr_mode == AGGR_THREAD ||
		      (!config->system_wide && !config->user_requested_cpu_list);
	r->siblings_measured = r->smt == SMT__OFF ||
			       (!r->per_task &&
				core_wide(config->system_wide, config->user_requested_cpu_list));
	/* The two threads of a core need not be in the same cgroup, unless that is the root. */
	r->whole_cores = r->smt == SMT__OFF ||
			 (r->siblings_measured && config->aggr_mode != AGGR_NONE &&
			  (config->cgroup_list ? !strcmp(config->cgroup_list, "/") : !nr_cgroups));
}

static void free_places(struct place *places, int nr)
{
	while (nr--) {
		free(places[nr].name);
		free(places[nr].dso);
	}
	free(places);
}

void readings__exit(struct readings *r)
{
	for (int i = 0; i < r->nr_events; i++) {
		free(r->events[i].label);
		free(r->events[i].unit);
		free(r->events[i].cgroup);
	}
	free(r->events);
	if (r->sources != r->scopes) {
		free_places(r->sources, r->nr_sources);
		free(r->source_counts);
	}
	free_places(r->scopes, r->nr_scopes + !!r->rest);
	free(r->rest);
	free(r->counts);
	free(r->noise);
	readings__init(r);
}

struct stat_event *readings__add_event(struct readings *r, const char *label, const char *unit,
				       const char *cgroup)
{
	struct stat_event *event = array__add(r->events, r->nr_events);

	event->label = must_strdup(label);
	event->unit = must_strdup(unit ?: "");
	event->cgroup = must_strdup(cgroup ?: "");
	event->scale = 1;
	event->per = -1;
	event->group = r->nr_events - 1;
	return event;
}

void readings__alloc(struct readings *r)
{
	r->counts = must_alloc(readings__size(r), sizeof(*r->counts));
	r->rest = must_alloc(r->nr_events, sizeof(*r->rest));
	r->scopes = array__make_room(r->scopes, r->nr_scopes, sizeof(*r->scopes));
	r->scopes[r->nr_scopes] =
		(struct place){ .name = must_strdup("rest"), .kind = SCOPE__REST };
	for (int i = 0; i < r->nr_scopes; i++)
		r->scopes[i].scope = i;
	if (r->nr_sources) {
		r->source_counts = must_alloc((size_t)r->nr_events * r->nr_sources,
					      sizeof(*r->counts));
	} else {
		r->sources = r->scopes;
		r->nr_sources = r->nr_scopes;
		r->source_counts = r->counts;
	}
}

int readings__find(const struct readings *r, const struct event_id *id, const char *cgroup)
{
	int found = -1;

	for (int i = 0; i < r->nr_events; i++) {
		if (!event_id__equal(&r->events[i].id, id) || strcmp(r->events[i].cgroup, cgroup))
			continue;
		if (r->events[i].supported)
			return i;
		if (found < 0)
			found = i;
	}
	return found;
}

const char *stat_event__name(struct stat_event *event, const struct cpu_model *model)
{
	/* How jevents.py keeps the "Errata" field. */
	static const char marker[] = "Spec update: ";
	const char *label = event->label;
	struct pmu_event entry;
	char base[128];

	if (event->name)
		return event->name;
	event->name = label;
	scnprintf(base, sizeof(base), "%.*s", (int)strcspn(label, ":"), label);
	if (!cpu_model__find_event(model, event->id.pmu, base, &entry) &&
	    !event_id__find_entry(&event->id, model, &entry))
		return label;
	if (strchr(label, '=') || (*label == 'r' && !strpbrk(label, "._-")))
		event->name = entry.name;
	event->errata = strstr(entry.desc ?: "", marker);
	if (event->errata)
		event->errata += strlen(marker);
	return event->name;
}
