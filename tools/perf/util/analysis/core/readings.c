// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/readings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "pmu-events/pmu-events.h"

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

/* The longest that any event of a PMU was counted for is the time on that kind of core. */
static double time_on(const struct readings *r, const char *pmu, int scope)
{
	double most = 0;

	for (int i = 0; i < r->nr_events; i++) {
		const struct count *count = readings__count(r, i, scope);

		if (count->running && !strcmp(r->events[i].id.pmu, pmu))
			most = fmax(most, count__share(count));
	}
	return most;
}

void readings__weigh_cores(struct readings *r)
{
	static const char * const pmus[] = { "cpu_core", "cpu_atom", "cpu_lowpower" };
	bool hybrid = false;

	for (int i = 0; i < r->nr_events; i++)
		hybrid |= strstarts(r->events[i].id.pmu, "cpu_");
	if (!hybrid || (r->on_host && !r->per_task))
		return;
	for (int scope = 0; scope < r->nr_scopes; scope++) {
		double times[ARRAY_SIZE(pmus)], sum = 0;

		for (size_t p = 0; p < ARRAY_SIZE(pmus); p++) {
			times[p] = time_on(r, pmus[p], scope);
			sum += times[p];
		}
		/* Whole CPUs of both kinds count all the time, and saved counts may be of those. */
		for (size_t p = 0; sum < 1.02 && p < ARRAY_SIZE(pmus); p++) {
			for (int i = 0; i < r->nr_events; i++) {
				if (!strcmp(r->events[i].id.pmu, pmus[p]))
					readings__count(r, i, scope)->elsewhere = 1 - times[p];
			}
		}
	}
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
		if (found < 0 || (r->events[i].supported && !r->events[found].supported))
			found = i;
	}
	return found;
}

static void look_up(struct stat_event *event, const struct cpu_model *model)
{
	/* How jevents.py keeps the "Errata" field. */
	static const char marker[] = "Spec update: ";
	const char *label = event->label;
	struct pmu_event entry;
	char base[128];

	event->name = label;
	scnprintf(base, sizeof(base), "%.*s", (int)strcspn(label, ":"), label);
	if (!cpu_model__find_event(model, event->id.pmu, base, &entry) &&
	    !event_id__find_entry(&event->id, model, &entry))
		return;
	if (strchr(label, '=') || (*label == 'r' && !strpbrk(label, "._-")))
		event->name = entry.name;
	event->errata = strstr(entry.desc ?: "", marker);
	if (event->errata)
		event->errata += strlen(marker);
}

const char *stat_event__name(struct stat_event *event, const struct cpu_model *model)
{
	if (!event->name)
		look_up(event, model);
	return event->name;
}

const char *stat_event__errata(struct stat_event *event, const struct cpu_model *model)
{
	stat_event__name(event, model);
	return event->errata;
}

void readings__mark_partial(struct readings *r)
{
	if (r->sources == r->scopes || r->round == ROUND__TOTAL)
		return;
	for (int event = 0; event < r->nr_events; event++) {
		const struct count *count = readings__source(r, event, 0);

		/* On a hybrid CPU, an event stops while its task is on the other kind of core. */
		if (*r->events[event].id.pmu && r->per_task)
			continue;
		for (int source = 0; source < r->nr_sources; source++, count++) {
			struct count *sum;

			if (count->running >= count->enabled * COUNT__MIN_COVERAGE)
				continue;
			sum = readings__count(r, event, r->sources[source].scope);
			/* A thread that hardly ran adds too little to the sum to matter. */
			if (!r->per_task || count->enabled > sum->enabled / 100)
				sum->flags |= COUNT__PARTIAL;
		}
	}
}

bool readings__is_halved(const struct readings *r, int event, int *alone, int *xclk)
{
	/* uops_executed.core, offcore_requests_buffer.sq_full and core_power.lvl*_turbo_license */
	static const u16 of_core[] = { 0x02b1, 0x01b2, 0x0728, 0x1828, 0x2028 };
	const struct event_id *id = &r->events[event].id;
	bool halved = id->kind == EVENT__RECOVERY_CYCLES && id->any;

	for (size_t i = 0; i < ARRAY_SIZE(of_core); i++)
		halved |= id->type == PERF_TYPE_RAW && (u16)id->config == of_core[i];
	if (!halved || cpu_model__core(&r->model, id->pmu)->family != CORE__FOUR_WIDE)
		return false;
	*alone = readings__partner(r, event, EVENT__XCLK_ALONE);
	*xclk = readings__partner(r, event, EVENT__XCLK);
	return *alone >= 0 && *xclk >= 0;
}
