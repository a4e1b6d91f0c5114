// SPDX-License-Identifier: GPL-2.0
#include "cmd/browse/top.h"

#include <errno.h>
#include <string.h>

#include "addr_location.h"
#include "analysis/core/this-machine.h"
#include "cgroup.h"
#include "cmd/browse/state.h"
#include "cmd/options/options.h"
#include "cmd/samples/topdown.h"
#include "debug.h"
#include "env.h"
#include "evlist.h"
#include "hist.h"
#include "parse-events.h"
#include "sample.h"
#include "sort.h"
#include "stat.h"
#include "util/session.h"
#include "util/top.h"

/* The argument of a -G that came before any event. */
static const char *early_cgroup;

int browse_top__parse_cgroups(const struct option *opt, const char *names, int unset)
{
	if (evlist__nr_entries(*(struct evlist **)opt->value))
		return parse_cgroups(opt, names, unset);
	early_cgroup = names;
	return 0;
}

int browse_top__add_events(struct perf_top *top)
{
	struct option opt = { .value = &top->evlist };
	bool wanted = analysis_options.topdown || analysis_options.wall_clock;

	if (!wanted && stat_config.topdown_level) {
		analysis_options.topdown = true;
		wanted = true;
	}
	if (!wanted && early_cgroup) {
		pr_err("must define events before cgroups\n");
		return -EINVAL;
	}
	if (!wanted)
		return 0;
	if (evlist__nr_entries(top->evlist)) {
		pr_err("-e cannot be used with %s: the list is of its own events only\n",
		       analysis_options.topdown ? "--topdown" : "--wall-clock");
		return -EINVAL;
	}
	if (early_cgroup && !target__has_cpu(&top->record_opts.target)) {
		pr_err("cgroup monitoring only available in system-wide mode\n");
		return -EINVAL;
	}
	if (early_cgroup && strchr(early_cgroup, ',')) {
		pr_err("-G takes one cgroup here. For several, use --all-cgroups --sort cgroup,sym\n");
		return -EINVAL;
	}
	if (analysis_options.wall_clock && parse_event(top->evlist, "cpu-clock"))
		return -EINVAL;
	if (!analysis_options.wall_clock && record_topdown__add_events(top->evlist, &top->record_opts))
		return -EINVAL;
	if (early_cgroup && parse_cgroups(&opt, early_cgroup, /*unset=*/0))
		return -EINVAL;
	browse__enable();
	sort_order = sort_order ?: "sym,dso";
	return 0;
}

int browse_top__open(struct perf_top *top)
{
	struct readings host = {};

	if (!browse.enabled)
		return 0;
	/* The session has no header to say what the machine is. */
	readings__describe_host(&host, &stat_config);
	analysis_options.model = host.model;
	analysis_options.smt = host.smt;
	perf_env__read_pmu_mappings(perf_session__env(top->session));
	if (browse__open(top->session))
		return -EINVAL;
	top->sym_evsel = browse.list;
	if (analysis_options.wall_clock) {
		browse.rec.profile.user_only = browse.list->core.attr.exclude_kernel;
		browse.rec.profile.has_waits = target__has_task(&top->record_opts.target);
	}
	if (browse.rec.profile.has_waits && browse_top__start_watching(top)) {
		ui__error("Cannot start the thread that watches the waits\n");
		return -EINVAL;
	}
	return browse__update();
}

int browse_top__add_clock(struct hist_entry_iter *iter, struct addr_location *al, int max_stack,
			  void *arg)
{
	const struct perf_sample *sample = iter->sample;
	bool in_kernel = sample->cpumode == PERF_RECORD_MISC_KERNEL;
	double running, runnable;
	struct addr_location own;
	int err = 0;

	browse_top__weigh(sample->tid, sample->period, &running, &runnable);
	/* With --children, adding moves a location from caller to caller. */
	addr_location__init(&own);
	addr_location__copy(&own, al);
	if (runnable >= 1)
		err = browse__add_as(iter, &own, max_stack, arg, WALL__RUNNABLE, runnable);
	addr_location__exit(&own);
	if (err)
		return err;
	return browse__add_as(iter, al, max_stack, arg, in_kernel ? WALL__KERNEL : WALL__USER,
			      running);
}
