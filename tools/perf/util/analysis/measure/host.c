// SPDX-License-Identifier: GPL-2.0
#include "analysis/measure/host.h"

#include <errno.h>

#include "analysis/base/alloc.h"
#include "analysis/measure/planner.h"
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
#include "target.h"
#include "util.h"

/* A prime, to keep out of step with the program's own timers. */
#define EVENT_FREQUENCY 997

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
		.target = target,
	};

	if (plan.smt && cpu_model__core(&host->model, "")->family == CORE__FOUR_WIDE &&
	    refuses_any_thread(target)) {
		plan.own_thread = true;
		plan.core_wide = false;
	}
	return plan;
}

/* Is there anything to count at all? If not, say why. */
static bool can_count(struct plan *plan)
{
	struct request request = { .topdown = true, .level = 1 };
	bool cpus = target__has_cpu(plan->target);
	int err = probe__cycles(plan->target);

	/* A hypervisor can allow some events and not others. */
	if (!err || (plan__make(plan, &request) && plan->nr_groups))
		return true;
	if (err == EACCES || err == EPERM)
		pr_err("Top-down needs hardware counters, and you may not use them%s: kernel.perf_event_paranoid is %d.\n"
		       "Run as root or with CAP_PERFMON, or: sudo sysctl kernel.perf_event_paranoid=%d\n",
		       cpus ? " on whole CPUs" : "", perf_event_paranoid(), cpus ? 0 : 2);
	else
		pr_err("Top-down needs hardware counters, and this machine has no PMU: most likely it is a virtual machine that hides it (kernel.perf_event_paranoid is not the cause).\n"
		       "Turn on its virtual PMU or use bare metal; or analyse counts from another machine: perf stat report --topdown -i FILE\n");
	return false;
}

/* Open each group once. An event that is alone and not encoded has been tried already. */
static bool kernel_takes(const struct plan *plan)
{
	for (const struct event_group *g = plan->groups; g < plan->groups + plan->nr_groups; g++) {
		if ((g->nr > 1 || plan__is_encoded(plan, g->ids[0])) &&
		    !probe__group(g->ids, g->nr, 0, plan->target))
			return false;
	}
	return true;
}

/* If the group that needs the most general counters does not run, their number; else 0. */
static int too_many_counters(const struct plan *plan)
{
	const struct event_group *largest = NULL;
	int most = 0;

	for (const struct event_group *g = plan->groups; g < plan->groups + plan->nr_groups; g++) {
		if (plan__general_needed(plan, g) > most) {
			most = plan__general_needed(plan, g);
			largest = g;
		}
	}
	return largest && !probe__runs(largest) ? most : 0;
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

/* The evsel that the parser would make of an encoded event's text, in a fraction of the time. */
static struct evsel *new_evsel(const struct plan *plan, const struct planned_event *event, int idx)
{
	const struct event_id *id = &event->id;
	struct perf_pmu *pmu = probe__pmu(id);
	bool kernel_only = id->exclude & EVENT_EXCLUDE_USER;
	struct perf_event_attr attr = {
		.type = pmu->type, .config = id->config, .config1 = id->config1,
		.sample_period = event->period, .exclude_user = kernel_only,
		.exclude_kernel = id->exclude && !kernel_only, .exclude_hv = !!id->exclude,
	};
	char *label = plan__label(plan, event);
	struct evsel *evsel;

	event_attr_init(&attr);
	evsel = parse_events__add_event(idx, &attr, /*name=*/NULL, /*metric_id=*/NULL, pmu);
	if (!evsel)
		out_of_memory();
	evsel->name = label ?: plan__text(plan, event);
	evsel->use_config_name = label;
	if (event->period) {
		/* Without the term, evsel__config() would give it the frequency of -F. */
		struct evsel_config_term *term = must_alloc(1, sizeof(*term));

		term->type = EVSEL__CONFIG_TERM_PERIOD;
		term->val.period = event->period;
		list_add_tail(&term->list, &evsel->config_terms);
	}
	return evsel;
}

static int add_group(struct evlist *evlist, const struct plan *plan,
		     const struct event_group *group)
{
	struct strbuf text = STRBUF_INIT;
	struct evsel *leader = NULL;
	bool encoded = true;
	int err;

	for (int i = 0; i < group->nr; i++)
		encoded &= plan__is_encoded(plan, group->ids[i]);
	if (!encoded) {
		plan__write(plan, group, &text);
		err = evlist__parse_quietly(evlist, text.buf);
		if (err)
			pr_err("Cannot set up the top-down events: %s\n", text.buf);
		strbuf_release(&text);
		return err;
	}
	for (int i = 0; i < group->nr; i++) {
		struct evsel *evsel = new_evsel(plan, group__event(group, i),
						evlist__nr_entries(evlist));

		leader = leader ?: evsel;
		evsel->weak_group = !group->alone && !plan->period;
		evsel__set_leader(evsel, leader);
		evlist__add(evlist, evsel);
		leader->core.nr_members += !group->alone;
	}
	return 0;
}

int host__add_events(struct evlist *evlist, struct plan *plan, const struct request *request)
{
	bool exists = plan__make(plan, request);

	if (!plan->measurable || !kernel_takes(plan)) {
		plan->refused = true;
		if (!can_count(plan))
			return -1;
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
	for (int i = 0; i < plan->nr_groups; i++) {
		if (add_group(evlist, plan, &plan->groups[i]))
			return -1;
	}
	return 0;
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
