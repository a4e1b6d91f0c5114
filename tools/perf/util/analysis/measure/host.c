// SPDX-License-Identifier: GPL-2.0
#include "analysis/measure/host.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "analysis/base/alloc.h"
#include "analysis/measure/probe.h"
#include "analysis/tree/sampling-event.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "debug.h"
#include "util/event.h"
#include "evlist.h"
#include "evsel.h"
#include "evsel_config.h"
#include "parse-events.h"
#include "pmu.h"
#include "pmus.h"
#include "strbuf.h"
#include "util.h"

/* A prime, to keep out of step with the program's own timers. */
#define EVENT_FREQUENCY 997

static struct perf_pmu *pmu_of(const struct planned_event *event)
{
	return perf_pmus__find(*event->pmu ? event->pmu : "cpu");
}

/*
 * Where there are no perf_metrics, their encodings can open and count nothing. The driver lists a
 * level's events together, so one stands for all.
 */
static bool is_listed(const struct planned_event *event)
{
	struct perf_pmu *pmu = pmu_of(event);
	const char *file = "events/slots";

	if (event->id.kind >= EVENT__HEAVY_OPS)
		file = "events/topdown-mem-bound";
	else if (event->id.kind >= EVENT__RETIRING)
		file = "events/topdown-be-bound";
	return pmu && perf_pmu__file_exists(pmu, file);
}

static bool is_usable(const struct plan *plan, const struct planned_event *event)
{
	const struct event_id *id = &event->id;
	bool listed = id->kind == EVENT__SLOTS || event_id__is_perf_metric(id);
	char *text;
	int err;

	if (*event->pmu && !pmu_of(event))
		return false;
	if (planned_event__is_encoded(event) && !listed)
		return !plan->refused || probe__group(&id, 1, 0, plan->data);
	if (planned_event__is_encoded(event) && !plan->refused)
		return is_listed(event);
	text = planned_event__text(event);
	err = probe__event(text, plan->data);
	free(text);
	return !err;
}

static bool can_group(const struct event_id *const *ids, int nr, const void *target)
{
	/* If the leader does not open on its own either, the failure is not the group's. */
	return probe__group(ids, nr, 0, target) || !probe__group(ids, 1, 0, target);
}

/* Counting for the other thread takes CAP_PERFMON, and a hypervisor never allows it. */
static bool refuses_any_thread(const struct target *target)
{
	const struct event_id *thread = &(struct event_id){ .type = PERF_TYPE_RAW, .config = 0x3c };
	const struct event_id *core = &(struct event_id){
		.type = PERF_TYPE_RAW, .config = 0x3c | EVENT_X86_ANY,
	};
	struct perf_pmu *pmu = perf_pmus__find("cpu");

	if (pmu && perf_pmu__has_format(pmu, "any") && probe__group(&core, 1, 0, target))
		return false;
	return probe__group(&thread, 1, 0, target);
}

struct plan host__plan(const struct readings *host, const struct target *target)
{
	struct plan plan = {
		.model = &host->model,
		.smt = host->smt == SMT__ON,
		.core_wide = host->whole_cores,
		.watchdog = sysctl__nmi_watchdog_enabled(),
		.system_wide = !host->per_task,
		.kernel = probe__kernel(),
		.usable = is_usable,
		.fits = can_group,
		.data = target,
	};

	if (plan.smt && cpu_model__core(&host->model, "")->family == CORE__FOUR_WIDE &&
	    refuses_any_thread(target)) {
		plan.own_thread = true;
		plan.core_wide = false;
	}
	return plan;
}

static bool can_count(struct plan plan)
{
	struct request request = { .topdown = true, .level = 1 };
	int err = probe__cycles(plan.data);
	bool some;

	if (!err)
		return true;
	/* A hypervisor can allow some events and not others. */
	plan.events = NULL;
	plan.nr_events = 0;
	plan.refused = true;
	some = plan__make(&plan, &request) && plan.nr_events;
	plan__exit(&plan);
	if (!some)
		probe__explain(err, plan.data);
	return some;
}

static bool are_encoded(const struct planned_event *events, int nr)
{
	for (int i = 0; i < nr; i++) {
		if (!planned_event__is_encoded(&events[i]))
			return false;
	}
	return true;
}

/* List the core events of the group at @first. Returns how many. */
static int list_group(const struct plan *plan, int first, const struct event_id **ids)
{
	int size = planned_event__group_size(&plan->events[first], plan->nr_events - first);
	int nr = 0;

	for (int i = first; i < first + size; i++) {
		/* One that is alone and not encoded has been tried already. */
		if (planned_event__is_encoded(&plan->events[i]) || size > 1)
			ids[nr++] = &plan->events[i].id;
	}
	return nr;
}

/* Open each group once. */
static bool kernel_takes(const struct plan *plan)
{
	const struct event_id **ids = must_alloc(plan->nr_events, sizeof(*ids));
	bool takes = true;

	for (int at = 0, nr; takes && at < plan->nr_events; at += nr ?: 1) {
		nr = list_group(plan, at, ids);
		takes = !nr || probe__group(ids, nr, 0, plan->data);
	}
	free(ids);
	return takes;
}

/* If the group that needs the most general counters does not run, their number; else 0. */
static int too_many_counters(const struct plan *plan)
{
	const struct event_id **ids = must_alloc(plan->nr_events, sizeof(*ids));
	int most = 0, largest = 0;

	for (int at = 0, nr; at < plan->nr_events; at += nr ?: 1) {
		int general;

		nr = list_group(plan, at, ids);
		general = plan__general_needed(plan, ids, nr);
		if (general > most) {
			most = general;
			largest = at;
		}
	}
	if (most && probe__runs(ids, list_group(plan, largest, ids)))
		most = 0;
	free(ids);
	return most;
}

/*
 * There may be fewer counters than the model has. A Skylake that is booted with nosmt keeps those
 * of one thread, and the watchdog or another program may have pinned some.
 */
static void fit_free_counters(struct plan *plan, const struct request *request)
{
	int needed;

	/* With several kinds of core, perf may just be running on another. */
	if (perf_pmus__num_core_pmus() > 1)
		return;
	needed = too_many_counters(plan);
	while (needed > 1 && needed - 1 != plan->counters) {
		plan->counters = needed - 1;
		plan__make(plan, request);
		needed = too_many_counters(plan);
	}
	/* Smaller groups were no cure, and the result will say what was not counted. */
	if (needed && plan->counters) {
		plan->counters = 0;
		plan__make(plan, request);
	}
}

/* The evsel that the parser would make of the event's text. */
static struct evsel *new_evsel(const struct planned_event *event, int idx)
{
	struct perf_event_attr attr = planned_event__attr(event);
	struct perf_pmu *pmu = pmu_of(event);
	char *label = planned_event__label(event);
	struct evsel *evsel;

	event_attr_init(&attr);
	attr.type = pmu->type;
	evsel = parse_events__add_event(idx, &attr, /*name=*/NULL, /*metric_id=*/NULL, pmu);
	if (!evsel) {
		free(label);
		return NULL;
	}
	evsel->name = label ?: planned_event__text(event);
	evsel->use_config_name = label;
	evsel->weak_group = event->group != PLANNED__NO_GROUP && !event->period;
	if (event->period) {
		/* Without the term, evsel__config() would give it the frequency of -F. */
		struct evsel_config_term *term = must_alloc(1, sizeof(*term));

		term->type = EVSEL__CONFIG_TERM_PERIOD;
		term->val.period = event->period;
		list_add_tail(&term->list, &evsel->config_terms);
	}
	return evsel;
}

static int add_by_name(struct evlist *evlist, const struct planned_event *events, int nr)
{
	struct strbuf text = STRBUF_INIT;
	int err;

	planned_events__write(events, nr, &text);
	err = evlist__parse_quietly(evlist, text.buf);
	if (err)
		pr_err("Cannot set up the top-down events: %s\n", text.buf);
	strbuf_release(&text);
	return err;
}

static int add_group(struct evlist *evlist, const struct planned_event *events, int nr)
{
	struct evsel *leader = NULL;

	if (!are_encoded(events, nr))
		return add_by_name(evlist, events, nr);
	for (int i = 0; i < nr; i++) {
		struct evsel *evsel = new_evsel(&events[i], evlist__nr_entries(evlist));

		if (!evsel)
			return -ENOMEM;
		leader = leader ?: evsel;
		evsel__set_leader(evsel, leader);
		evlist__add(evlist, evsel);
	}
	if (events->group != PLANNED__NO_GROUP)
		leader->core.nr_members = nr;
	return 0;
}

int host__add_events(struct evlist *evlist, struct plan *plan, const struct request *request)
{
	bool exists = plan__make(plan, request);
	int err = 0;

	if (!plan->measurable || !kernel_takes(plan)) {
		if (!can_count(*plan))
			return -1;
		plan->refused = true;
		plan__make(plan, request);
	}
	if (!exists) {
		pr_err("Topdown requested but perf has no top-down metrics for this CPU (%s).\n",
		       plan->model->id);
		return -1;
	}
	if (!plan->measurable) {
		pr_err("No top-down node can be measured: the kernel refuses an event of each. Most likely a hypervisor allows only some events.\n"
		       "Have it pass the whole PMU through, or use bare metal. 'perf stat --td-events' lists what is needed.\n");
		return -1;
	}
	fit_free_counters(plan, request);
	for (int at = 0, size; !err && at < plan->nr_events; at += size) {
		size = planned_event__group_size(&plan->events[at], plan->nr_events - at);
		err = add_group(evlist, &plan->events[at], size);
	}
	return err ? -1 : 0;
}

int host__add_task_clock(struct evlist *evlist)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK,
	};
	struct evsel *evsel;

	event_attr_init(&attr);
	evsel = parse_events__add_event(evlist__nr_entries(evlist), &attr, "task-clock",
					/*metric_id=*/NULL, perf_pmus__find("software"));
	if (!evsel)
		return -ENOMEM;
	evlist__add(evlist, evsel);
	return 0;
}

struct evlist *host__sampled_event(const struct topdown *topdown, bool precise, const char **node)
{
	struct evlist *evlist = evlist__new();
	struct strbuf event = STRBUF_INIT;
	struct evsel *evsel;
	int found = -1;

	if (!evlist)
		out_of_memory();
	if (topdown)
		found = topdown__sampling_event(topdown->worst.tree,
						row__outcome(&topdown->worst)->bottleneck, precise,
						&event);
	*node = NULL;
	if (found >= 0 && !evlist__parse_quietly(evlist, event.buf))
		*node = topdown__metric(topdown->worst.tree, found)->name;
	strbuf_release(&event);

	/* Intel's tables give each event a period of its own. */
	evlist__for_each_entry(evlist, evsel) {
		evsel->core.attr.freq = 1;
		evsel->core.attr.sample_freq = EVENT_FREQUENCY;
	}
	return evlist;
}
