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
	struct strbuf *events;
	const struct event_id **ids;
	int nr, general, level;
};

bool plan__fits(const struct plan *plan, const struct event_id *const *ids, int nr, bool ask)
{
	struct counters counters = { plan->model, plan->smt, plan->watchdog };

	return counters__fit(&counters, ids, nr) &&
	       (!ask || !plan->fits || plan->fits(ids, nr, plan->data));
}

static void write_event(struct strbuf *events, struct wanted_event *item, const char *opening)
{
	strbuf_addf(events, "%s%s%s", events->len ? "," : "", opening, item->text);
	zfree(&item->text);
}

/* They are weak: one that the kernel refuses after all is counted event by event. */
static void close_group(struct group *group)
{
	if (group->nr)
		strbuf_addstr(group->events, "}:W");
	group->nr = 0;
	group->general = 0;
}

/* A group is counted all at once, so level 1 gets one to itself and siblings share the rest. */
static void add_to_group(struct group *group, const struct plan *plan, struct wanted_event *item)
{
	struct counters counters = { plan->model, plan->smt, plan->watchdog };
	bool general = !counters__is_free(&counters, &item->id);
	bool limited = group->level > 1 || !counters__general(&counters, item->id.pmu);
	/* A guest that is shown no SMT may still have only one thread's counters. */
	bool ask = group->general >= PLAN__GROUP_SIZE;

	group->ids[group->nr] = &item->id;
	if (general && ((group->level == 1 && item->level > 1) ||
			(limited && group->general == PLAN__GROUP_SIZE) ||
			!plan__fits(plan, group->ids, group->nr + 1, ask))) {
		close_group(group);
		group->level = item->level;
		group->ids[0] = &item->id;
	}
	write_event(group->events, item, group->nr++ ? "" : "{");
	group->general += general;
}

/* The kernel's share is worth a counter only if that makes nothing take turns. */
static void want_kernel_cycles(struct wanted *list)
{
	const struct event_id **ids = must_alloc(list->nr + 1, sizeof(*ids));
	struct counters counters = { list->plan->model, list->plan->smt, list->plan->watchdog };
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

static void write_groups(struct strbuf *events, struct wanted *list)
{
	struct counters counters = { list->plan->model, list->plan->smt, list->plan->watchdog };
	struct group group = { .events = events, .level = 1 };

	if (list->plan->kernel_share_at && list->plan->kernel)
		want_kernel_cycles(list);
	group.ids = must_alloc(list->nr + 1, sizeof(*group.ids));
	/* Slots leads, and the perf_metrics follow it. */
	for (int pass = 0; list->nr && pass < 3; pass++) {
		for (struct wanted_event *item = list->items; item < list->items + list->nr;
		     item++) {
			if (!event_id__is_core(&item->id) ||
			    pass != (item->id.kind == EVENT__SLOTS ? 0 :
				     event_id__is_perf_metric(&item->id) ? 1 : 2))
				continue;
			if (pass < 2 ||
			    (!item->alone && (!counters__is_free(&counters, &item->id) ||
					      (item->level == 1 &&
					       item->id.kind != EVENT__INSTRUCTIONS))))
				add_to_group(&group, list->plan, item);
		}
	}
	close_group(&group);
	for (int i = 0; i < list->nr; i++) {
		if (list->items[i].text)
			write_event(events, &list->items[i], "");
	}
	free(group.ids);
}

char *plan__write(struct plan *plan, const struct request *request,
		  void (*write)(struct strbuf *events, struct wanted *list))
{
	static const char * const pmus[] = { "", "cpu_core", "cpu_atom" };
	bool hybrid = cpu_model__is_hybrid(plan->model), exists = !request->topdown, tsc = false;
	struct strbuf events = STRBUF_INIT;

	for (size_t i = 0; i < ARRAY_SIZE(pmus); i++) {
		struct wanted list = { .plan = plan, .pmu = pmus[i], .has_tsc = tsc };

		if (hybrid != !!i ||
		    (hybrid && plan->pmu_filter && strcmp(plan->pmu_filter, pmus[i])))
			continue;
		exists |= wanted__add_request(&list, request);
		plan->measurable |= list.measurable;
		for (int j = 0; j < list.nr; j++)
			plan->uses_general |= list.items[j].id.kind == EVENT__GENERAL_SLOTS;
		tsc = list.has_tsc;
		write(&events, &list);
		wanted__exit(&list);
	}
	if (exists)
		return strbuf_detach(&events, NULL) ?: must_strdup("");
	strbuf_release(&events);
	return NULL;
}

char *plan__events(struct plan *plan, const struct request *request)
{
	return plan__write(plan, request, write_groups);
}
