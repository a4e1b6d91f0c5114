// SPDX-License-Identifier: GPL-2.0
#include "analysis/measure/plan.h"

#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "analysis/base/alloc.h"
#include "analysis/event/counters.h"
#include "analysis/measure/wanted.h"
#include "analysis/tree/view.h"
#include "strbuf.h"

struct group {
	const struct event_id **ids;
	int nr, general, level;
};

struct counters plan__counters(const struct plan *plan)
{
	return (struct counters){ plan->model, plan->smt, plan->watchdog };
}

int plan__general_needed(const struct plan *plan, const struct event_id *const *ids, int nr)
{
	struct counters counters = plan__counters(plan);
	int general = 0;

	for (int i = 0; i < nr; i++)
		general += !counters__is_free(&counters, ids[i]);
	return general;
}

bool plan__fits(const struct plan *plan, const struct event_id *const *ids, int nr, bool ask)
{
	struct counters counters = plan__counters(plan);

	if (plan->counters && plan__general_needed(plan, ids, nr) > plan->counters)
		return false;
	return counters__fit(&counters, ids, nr) &&
	       (!ask || !plan->fits || plan->fits(ids, nr, plan->data));
}

struct planned_event *plan__add(struct plan *plan, const struct planned_event *event, bool leads)
{
	struct planned_event *added = array__add(plan->events, plan->nr_events);

	*added = *event;
	added->name = must_strdup(event->name);
	added->group = leads ? plan->nr_events : added[-1].group;
	return added;
}

static bool has_room(const struct group *group, const struct plan *plan,
		     const struct planned_event *item)
{
	struct counters counters = plan__counters(plan);
	bool limited = group->level > 1 || !counters__general(&counters, item->id.pmu);

	/* A group is counted all at once, so level 1 gets one to itself. */
	if (group->level == 1 && item->level > 1)
		return false;
	if (limited && group->general == PLAN__GROUP_SIZE)
		return false;
	group->ids[group->nr] = &item->id;
	return plan__fits(plan, group->ids, group->nr + 1, /*ask=*/plan->refused);
}

static void add_to_group(struct group *group, struct plan *plan, const struct planned_event *item)
{
	struct counters counters = plan__counters(plan);
	bool general = !counters__is_free(&counters, &item->id);

	if (general && !has_room(group, plan, item))
		*group = (struct group){ .ids = group->ids, .level = item->level };
	plan__add(plan, item, /*leads=*/!group->nr);
	group->ids[group->nr++] = &item->id;
	group->general += general;
}

/* Count cycles:k, for the kernel's share of the time, only if that causes no multiplexing. */
static void want_kernel_cycles(struct wanted *list)
{
	const struct event_id **ids = must_alloc(list->nr + 1, sizeof(*ids));
	struct counters counters = plan__counters(list->plan);
	struct event_id kernel;
	int nr = 0;

	for (int i = 0; i < list->nr; i++) {
		if (event_id__is_core(&list->items[i].id) &&
		    list->items[i].level <= list->plan->kernel_share_at)
			ids[nr++] = &list->items[i].id;
	}
	event_id__parse(&kernel, "cycles:k", list->plan->model, list->pmu);
	ids[nr++] = &kernel;
	if (counters__general(&counters, list->pmu) &&
	    plan__fits(list->plan, ids, nr, /*ask=*/true))
		wanted__add(list, "cycles:k", 0, true);
	free(ids);
}

/* The order of counted events. */
enum place { PLACE__SLOTS, PLACE__PERF_METRIC, PLACE__GROUPED, PLACE__ALONE };

static enum place place_of(const struct plan *plan, const struct planned_event *item)
{
	struct counters counters = plan__counters(plan);

	if (item->id.kind == EVENT__SLOTS)
		return PLACE__SLOTS;
	if (event_id__is_perf_metric(&item->id))
		return PLACE__PERF_METRIC;
	if (item->alone || !event_id__is_core(&item->id))
		return PLACE__ALONE;
	if (item->level == 1 && item->id.kind != EVENT__INSTRUCTIONS)
		return PLACE__GROUPED;
	/* Outside a group, an event with a counter of its own is never multiplexed. */
	return counters__is_free(&counters, &item->id) ? PLACE__ALONE : PLACE__GROUPED;
}

static void group_counted(struct wanted *list, struct plan *plan)
{
	struct group group = { .level = 1 };

	if (plan->kernel_share_at && plan->kernel)
		want_kernel_cycles(list);
	group.ids = must_alloc(list->nr + 1, sizeof(*group.ids));
	for (enum place place = PLACE__SLOTS; place <= PLACE__ALONE; place++) {
		for (int i = 0; i < list->nr; i++) {
			const struct planned_event *item = &list->items[i];

			if (place_of(plan, item) != place)
				continue;
			if (place == PLACE__ALONE)
				plan__add(plan, item, /*leads=*/true)->group = PLANNED__NO_GROUP;
			else
				add_to_group(&group, plan, item);
		}
	}
	free(group.ids);
}

/* Returns true if the request has a tree on this PMU. */
static bool plan_pmu(struct plan *plan, const struct request *request, const char *pmu)
{
	struct wanted list = { .plan = plan, .pmu = pmu };
	bool exists;

	for (int i = 0; i < plan->nr_events; i++)
		list.has_tsc |= event_id__is_tsc(&plan->events[i].id);
	exists = wanted__add_request(&list, request);
	plan->measurable |= list.measurable;
	for (int i = 0; i < list.nr; i++)
		plan->uses_general |= list.items[i].id.kind == EVENT__GENERAL_SLOTS;
	if (plan->period)
		wanted__group_sampled(&list, plan);
	else
		group_counted(&list, plan);
	wanted__exit(&list);
	return exists;
}

static bool is_wanted(const struct plan *plan, const char *pmu)
{
	if (plan->pmu_filter)
		return !strcmp(plan->pmu_filter, pmu);
	/* Only some Arrow Lakes have cpu_lowpower, so plan for it only if we can ask the host. */
	return strcmp(pmu, "cpu_lowpower") || plan->usable;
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
	for (int i = 0; i < plan->nr_events; i++)
		free(plan->events[i].name);
	zfree(&plan->events);
	plan->nr_events = 0;
	plan->measurable = false;
	plan->uses_general = false;
}

char *plan__events(struct plan *plan, const struct request *request)
{
	struct strbuf text = STRBUF_INIT;
	bool exists = plan__make(plan, request);

	planned_events__write(plan->events, plan->nr_events, &text);
	plan__exit(plan);
	if (exists)
		return strbuf_detach(&text, NULL) ?: must_strdup("");
	strbuf_release(&text);
	return NULL;
}
