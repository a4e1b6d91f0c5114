// SPDX-License-Identifier: GPL-2.0
/* From the events of a plan to its groups. */
#include <string.h>
#include <linux/zalloc.h>

#include "analysis/base/alloc.h"
#include "analysis/event/counters.h"
#include "analysis/measure/planner.h"
#include "analysis/tree/view.h"
#include "util/strbuf.h"

int plan__nr_general(const struct plan *plan, const char *pmu)
{
	return counters__general(&(struct counters){ plan->model, plan->smt, plan->watchdog }, pmu);
}

bool plan__is_general(const struct plan *plan, const struct event_id *id)
{
	return !counters__is_free(&(struct counters){ plan->model, plan->smt, plan->watchdog }, id);
}

int plan__general_needed(const struct plan *plan, const struct event_group *group)
{
	int general = 0;

	for (int i = 0; i < group->nr; i++)
		general += plan__is_general(plan, group->ids[i]);
	return general;
}

bool plan__fits(const struct plan *plan, const struct event_group *group, bool ask)
{
	struct counters counters = { plan->model, plan->smt, plan->watchdog };

	if (plan->counters && plan__general_needed(plan, group) > plan->counters)
		return false;
	return counters__fit(&counters, group->ids, group->nr) &&
	       (!ask || !plan->target || probe__fits(group, plan->target));
}

/* Would @group, which is a copy, fit with one more event? */
static bool fits_with(const struct plan *plan, struct event_group group, const struct event_id *id)
{
	group.ids[group.nr++] = id;
	return plan__fits(plan, &group, /*ask=*/plan->refused);
}

/* Count cycles:k, for the kernel's share of the time, only if that causes no multiplexing. */
static void want_kernel_cycles(struct plan *plan, int first, const char *pmu)
{
	struct event_group all = {};
	struct event_id kernel;

	for (int i = first; i < plan->nr_events && all.nr < PLAN__MAX_GROUP - 1; i++) {
		if (event_id__is_core(&plan->events[i]->id) &&
		    plan->events[i]->level <= plan->kernel_share_at)
			all.ids[all.nr++] = &plan->events[i]->id;
	}
	event_id__parse(&kernel, "cycles:k", plan->model, pmu);
	all.ids[all.nr++] = &kernel;
	if (plan__nr_general(plan, pmu) && plan__fits(plan, &all, /*ask=*/true))
		plan__want(plan, pmu, "cycles:k", 0, true);
}

/* The order of counted events. */
enum turn { TURN__SLOTS, TURN__PERF_METRIC, TURN__GROUPED, TURN__ALONE };

static enum turn turn_of(const struct plan *plan, const struct planned_event *event)
{
	if (event_id__is_of_slots(&event->id))
		return event->id.kind == EVENT__SLOTS ? TURN__SLOTS : TURN__PERF_METRIC;
	if (event->alone || !event_id__is_core(&event->id))
		return TURN__ALONE;
	if (event->level == 1 && event->id.kind != EVENT__INSTRUCTIONS)
		return TURN__GROUPED;
	/* Outside a group, an event with a counter of its own is never multiplexed. */
	return plan__is_general(plan, &event->id) ? TURN__GROUPED : TURN__ALONE;
}

static bool has_room(const struct plan *plan, const struct event_group *group,
		     const struct planned_event *event)
{
	bool of_level1 = group__event(group, 0)->level == 1 || !plan__is_general(plan, *group->ids);

	if (!plan__is_general(plan, &event->id))
		return true;
	/* A group is counted all at once, so level 1 gets one to itself. */
	if (of_level1 && event->level > 1)
		return false;
	if ((!of_level1 || !plan__nr_general(plan, event->id.pmu)) &&
	    plan__general_needed(plan, group) == PLAN__GROUP_SIZE)
		return false;
	return fits_with(plan, *group, &event->id);
}

static void group_counted(struct plan *plan, int first)
{
	struct event_group *group = NULL;

	for (enum turn turn = TURN__SLOTS; turn <= TURN__ALONE; turn++) {
		for (int i = first; i < plan->nr_events; i++) {
			const struct planned_event *event = plan->events[i];

			if (turn_of(plan, event) != turn)
				continue;
			if (!group || turn == TURN__ALONE || !has_room(plan, group, event))
				group = array__add(plan->groups, plan->nr_groups);
			group->ids[group->nr++] = &event->id;
			group->alone = turn == TURN__ALONE;
		}
	}
}

/* A sample does not say how long its group was on the counters, so each has cycles of its own. */
static void group_sampled(struct plan *plan, int first, const char *pmu)
{
	int limit = plan__nr_general(plan, pmu) ? PLAN__MAX_GROUP - 1 : PLAN__GROUP_SIZE;
	int first_group = plan->nr_groups;
	struct event_group cycles = {};

	for (int i = first; i < plan->nr_events; i++) {
		if (plan->events[i]->id.kind == EVENT__CYCLES)
			cycles = (struct event_group){ { &plan->events[i]->id }, .nr = 1 };
	}
	if (!cycles.nr)
		return;
	*array__add(plan->groups, plan->nr_groups) = cycles;
	for (int i = first; i < plan->nr_events; i++) {
		const struct event_id *id = &plan->events[i]->id;
		int at = first_group;

		if (id->kind == EVENT__CYCLES || !event_id__is_core(id))
			continue;
		while (plan->groups[at].nr > 1 &&
		       (plan->groups[at].nr > limit || !fits_with(plan, plan->groups[at], id))) {
			if (++at == plan->nr_groups)
				*array__add(plan->groups, plan->nr_groups) = cycles;
		}
		plan->groups[at].ids[plan->groups[at].nr++] = id;
	}
}

/* Returns true if the request has a tree on this PMU. */
static bool plan_pmu(struct plan *plan, const struct request *request, const char *pmu)
{
	int first = plan->nr_events;
	bool exists = plan__want_request(plan, pmu, request);

	if (plan->kernel_share_at && plan->kernel)
		want_kernel_cycles(plan, first, pmu);
	if (plan->period)
		group_sampled(plan, first, pmu);
	else
		group_counted(plan, first);
	return exists;
}

static bool is_wanted(const struct plan *plan, const char *pmu)
{
	if (plan->pmu_filter)
		return !strcmp(plan->pmu_filter, pmu);
	/* Only some Arrow Lakes have cpu_lowpower, so plan for it only if we can ask the host. */
	return strcmp(pmu, "cpu_lowpower") || plan->target;
}

bool plan__make(struct plan *plan, const struct request *request)
{
	bool exists = !request->topdown;

	plan__exit(plan);
	if (plan->period) {
		/* perf_metrics cannot be sampled, and any=1 would count the sibling's work. */
		plan->general = true;
		plan->own_thread = true;
		plan->core_wide = !plan->smt;
		plan->system_wide = false;
		plan->kernel = false;
	}
	if (!cpu_model__is_hybrid(plan->model))
		return plan_pmu(plan, request, "") || exists;
	for (int i = 0; i < CPU_MODEL__MAX_CORES && plan->model->cores[i]; i++) {
		const char *pmu = plan->model->cores[i]->pmu;

		if (is_wanted(plan, pmu))
			exists |= plan_pmu(plan, request, pmu);
	}
	return exists;
}

void plan__exit(struct plan *plan)
{
	while (plan->nr_events) {
		free((char *)plan->events[--plan->nr_events]->name);
		free(plan->events[plan->nr_events]);
	}
	zfree(&plan->events);
	zfree(&plan->groups);
	plan->nr_groups = 0;
	plan->measurable = false;
	plan->uses_general = false;
}

char *plan__events(struct plan *plan, const struct request *request)
{
	struct strbuf text = STRBUF_INIT;
	bool exists = plan__make(plan, request);

	for (int i = 0; exists && i < plan->nr_groups; i++)
		plan__write(plan, &plan->groups[i], &text);
	plan__exit(plan);
	if (!exists)
		return NULL;
	return strbuf_detach(&text, NULL) ?: must_strdup("");
}
