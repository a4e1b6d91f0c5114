// SPDX-License-Identifier: GPL-2.0
#include "default-stalls.h"

#include <errno.h>
#include <string.h>

#include "evlist.h"
#include "evsel.h"
#include "metricgroup.h"
#include "pmus.h"
#include "print-events.h"

/* In the order in which they are printed. */
enum { MISSES, BRANCHES, CYCLES, INSTRUCTIONS, FRONTEND, BACKEND, NR_EVENTS };

/* As the metrics in pmu-events/arch/common spell them. */
static const char * const ids[NR_EVENTS] = {
	"branch-misses", "branches", "cpu-cycles", "instructions",
	"stalled-cycles-frontend", "stalled-cycles-backend",
};

/* Which of those it is, or -1. */
static int index_of(const struct evsel *evsel)
{
	for (int i = 0; evsel->default_show_events && i < NR_EVENTS; i++) {
		if (!strcmp(evsel__metric_id(evsel), ids[i]))
			return i;
	}
	return -1;
}

static bool opens(const struct evsel *evsel)
{
	return is_event_supported(evsel->core.attr.type, evsel->core.attr.config);
}

static void use_kept_events(struct metric_expr *mexp, struct evsel **kept)
{
	for (struct evsel **event = mexp->metric_events; *event; event++) {
		if (index_of(*event) >= 0)
			*event = kept[index_of(*event)];
	}
}

/* Move the metrics that are printed beside @evsel to the evsels that stay. */
static int move_metrics(struct evsel *evsel, struct evsel **kept, bool cgroups)
{
	struct rblist *metrics = evlist__metric_events(evsel->evlist);
	struct metric_event *from = metricgroup__lookup(metrics, evsel, /*create=*/false);
	struct metric_expr *mexp, *next;

	if (!from)
		return 0;
	list_for_each_entry_safe(mexp, next, &from->head, nd) {
		struct evsel *beside = index_of(evsel) < 0 ? evsel : kept[index_of(evsel)];
		struct metric_event *to;

		use_kept_events(mexp, kept);
		if (!strcmp(mexp->metric_name, "stalled_cycles_per_instruction"))
			beside = kept[INSTRUCTIONS];
		if (beside == evsel)
			continue;
		to = metricgroup__lookup(metrics, beside, /*create=*/true);
		if (!to)
			return -ENOMEM;
		to->is_default = true;
		/* It is to come last. Each copy reverses the list, and cgroups make a second. */
		if (cgroups)
			list_move_tail(&mexp->nd, &to->head);
		else
			list_move(&mexp->nd, &to->head);
	}
	if (list_empty(&from->head))
		rblist__remove_node(metrics, &from->nd);
	return 0;
}

static void make_group(struct evsel **first, int nr)
{
	for (int i = 0; i < nr; i++) {
		evsel__set_leader(first[i], *first);
		first[i]->core.nr_members = 0;
		first[i]->weak_group = nr > 1;
	}
	if (nr > 1)
		(*first)->core.nr_members = nr;
}

int evlist__merge_default_events(struct evlist *evlist, bool detailed, bool cgroups)
{
	struct evsel *kept[NR_EVENTS] = {}, *evsel, *next;

	/* Of each, keep the first that has a metric beside it. */
	evlist__for_each_entry(evlist, evsel) {
		if (index_of(evsel) >= 0 && !kept[index_of(evsel)] &&
		    metricgroup__lookup(evlist__metric_events(evlist), evsel, /*create=*/false))
			kept[index_of(evsel)] = evsel;
	}
	for (int i = 0; i < NR_EVENTS; i++) {
		if (!kept[i])
			return 0;
	}
	if (perf_pmus__num_core_pmus() > 1 || !opens(kept[BACKEND]) || !opens(kept[FRONTEND]))
		return 0;

	evlist__for_each_entry(evlist, evsel) {
		if (move_metrics(evsel, kept, cgroups))
			return -ENOMEM;
	}
	evlist__for_each_entry_safe(evlist, next, evsel) {
		if (index_of(evsel) >= 0 && evsel != kept[index_of(evsel)]) {
			evlist__remove(evlist, evsel);
			evsel__put(evsel);
		}
	}
	for (int i = 1; i < NR_EVENTS; i++)
		list_move(&kept[i]->core.node, &kept[i - 1]->core.node);

	make_group(&kept[MISSES], 2);
	/* With many turns, events in different groups may never be counted at the same time. */
	if (detailed) {
		make_group(&kept[CYCLES], 4);
	} else {
		make_group(&kept[CYCLES], 2);
		make_group(&kept[FRONTEND], 1);
		make_group(&kept[BACKEND], 1);
	}
	return 0;
}
