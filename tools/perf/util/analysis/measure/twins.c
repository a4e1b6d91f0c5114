// SPDX-License-Identifier: GPL-2.0
#include "analysis/measure/twins.h"

#include <errno.h>
#include <stdlib.h>

#include "analysis/base/alloc.h"
#include "analysis/event/counters.h"
#include "analysis/event/cpu-model.h"
#include "analysis/event/event-evsel.h"
#include "evlist.h"
#include "evsel.h"
#include "target.h"

struct member {
	struct evsel *evsel;
	struct event_id id;
	bool beside_stalls;
};

static int list_members(struct evlist *evlist, const struct counters *c, struct member **members)
{
	struct evsel *evsel;
	int nr = 0;

	*members = must_alloc(0, sizeof(**members));
	evlist__for_each_entry(evlist, evsel) {
		struct member member = { .evsel = evsel };

		evsel__identify(evsel, c->model, /*env=*/NULL, &member.id);
		if (event_id__is_core(&member.id))
			*array__add(*members, nr) = member;
	}
	return nr;
}

static bool is_same(const struct member *a, const struct member *b)
{
	return a->evsel->cgrp == b->evsel->cgrp && event_id__equal(&a->id, &b->id);
}

static bool is_stall(const struct member *m)
{
	return m->id.kind == EVENT__FRONTEND_STALLS || m->id.kind == EVENT__BACKEND_STALLS;
}

static void leave_group(struct evsel *evsel)
{
	evsel__set_leader(evsel, evsel);
	evsel->core.nr_members = 0;
	evsel->weak_group = false;
}

/* A CPU is in one cgroup at a time, so the first cgroup's events stand for all. */
static bool all_fit(const struct member *members, int nr, const struct counters *c)
{
	const struct event_id **ids = must_alloc(nr, sizeof(*ids));
	int distinct = 0;
	bool fit;

	for (int i = 0; i < nr; i++) {
		int same = 0;

		while (same < distinct && !event_id__equal(ids[same], &members[i].id))
			same++;
		if (same == distinct)
			ids[distinct++] = &members[i].id;
	}
	fit = counters__fit(c, ids, distinct);
	free(ids);
	return fit;
}

static bool is_led_by_slots(const struct member *members, const struct member *m)
{
	while (m > members && m->evsel != evsel__leader(m->evsel))
		m--;
	return m->id.kind == EVENT__SLOTS;
}

void evlist__share_counters(struct evlist *evlist, const struct counters *c)
{
	struct member *members, *end;
	bool fit, *regroup;
	int nr;

	/* Elsewhere the stall events are the kernel's own, and cost what they always did. */
	if (!cpu_model__core(c->model, "")->maps_stalls)
		return;
	nr = list_members(evlist, c, &members);
	end = members + nr;
	fit = all_fit(members, nr, c);
	regroup = must_alloc(nr, sizeof(*regroup));
	for (struct member *m = members; m < end; m++) {
		for (struct member *other = members; other < end; other++)
			m->beside_stalls |= is_stall(other) &&
					    evsel__leader(other->evsel) == evsel__leader(m->evsel);
		regroup[m - members] = m->evsel->default_metricgroup &&
				       (fit || m->beside_stalls) && !is_led_by_slots(members, m);
	}
	for (struct member *m = members; m < end; m++) {
		if (!regroup[m - members])
			continue;
		leave_group(m->evsel);
		if (!fit && is_stall(m))
			m->evsel->supported = false;
		for (struct member *other = members; other < end && m->evsel->supported; other++) {
			if (!m->evsel->twin && !other->evsel->twin && is_same(m, other) &&
			    (other < m || !regroup[other - members]))
				m->evsel->twin = other->evsel;
		}
	}
	free(regroup);
	free(members);
}

void evlist__settle_twins(struct evlist *evlist, struct target *target)
{
	struct evsel *evsel;
	char unused[128];

	evlist__for_each_entry(evlist, evsel) {
		if (!evsel->twin)
			continue;
		evsel->supported = evsel->twin->supported;
		if (evsel->twin->core.attr.exclude_kernel && !evsel->core.attr.exclude_kernel)
			evsel__fallback(evsel, target, EACCES, unused, sizeof(unused));
	}
}
