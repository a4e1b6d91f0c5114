// SPDX-License-Identifier: GPL-2.0
#include "analysis/measure/host.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/measure/probe.h"
#include "analysis/tree/view.h"
#include "debug.h"
#include "evlist.h"
#include "util.h"

static bool can_open(const char *event, const struct event_id *id, const void *target)
{
	/* Parsing costs more than opening, and an x86 encoding needs none. */
	if (strstr(event, "/event=") && id->type == PERF_TYPE_RAW)
		return probe__group(&id, 1, 0, target);
	return !probe__event(event, target);
}

static bool can_group(const struct event_id *const *ids, int nr, const void *target)
{
	/* If the first cannot be opened by its encoding, the kernel has nothing to say. */
	return probe__group(ids, nr, 0, target) || !probe__group(ids, 1, 0, target);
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
		.usable = can_open,
		.fits = can_group,
		.data = target,
	};

	/* Counting for the other thread takes CAP_PERFMON, and a hypervisor never allows it. */
	if (plan.smt && cpu_model__core(&host->model, "")->family == CORE__FOUR_WIDE &&
	    probe__event("cpu/event=0x3c,any=1/", target) &&
	    !probe__event("cpu/event=0x3c/", target)) {
		plan.own_thread = true;
		plan.core_wide = false;
	}
	return plan;
}

bool host__can_count(const struct readings *host, const struct target *target)
{
	struct request request = { .topdown = true, .level = 1 };
	int err = probe__event("cycles", target);
	struct plan plan;
	char *events;
	bool some;

	if (!err)
		return true;
	/* A hypervisor can allow some events and not others. */
	plan = host__plan(host, target);
	events = plan__events(&plan, &request);
	some = events && *events;
	free(events);
	if (!some)
		probe__explain(err, target);
	return some;
}

int host__add_events(struct evlist *evlist, const struct plan *plan, char *events)
{
	struct evlist *own = evlist__new();
	int err = -1;

	if (!events)
		pr_err("Topdown requested but perf has no top-down metrics for this CPU (%s).\n",
		       plan->model->id);
	else if (!plan->measurable)
		pr_err("No top-down node can be measured: the kernel refuses an event of each. Most likely a hypervisor allows only some events.\n"
		       "Have it pass the whole PMU through, or use bare metal. 'perf stat --td-events' lists what is needed.\n");
	else if (!own || evlist__parse_quietly(own, events))
		pr_err("Cannot set up the top-down events: %s\n", events);
	else
		err = 0;
	if (!err)
		evlist__splice_list_tail(evlist, &evlist__core(own)->entries);
	evlist__put(own);
	free(events);
	return err;
}
