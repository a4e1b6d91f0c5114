// SPDX-License-Identifier: GPL-2.0
#include "cmd/browse/top.h"

#include <errno.h>
#include <string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/readings.h"
#include "analysis/record/recorder.h"
#include "analysis/trace/trace.h"
#include "cgroup.h"
#include "cmd/browse/state.h"
#include "cmd/options/options.h"
#include "cmd/samples/topdown.h"
#include "debug.h"
#include "evlist.h"
#include "hist.h"
#include "parse-events.h"
#include "sort.h"
#include "stat.h"
#include "util/top.h"

/* The argument of a -G that came before any event. */
static const char *early_cgroup;
/* For the wall clock of a process. */
static struct recorder *recorder;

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
	if (!analysis_options.wall_clock &&
	    record_topdown__add_events(top->evlist, &top->record_opts))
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
	if (browse__open(top->session))
		return -EINVAL;
	top->sym_evsel = browse.list;
	browse.rec.user_only = browse.list->core.attr.exclude_kernel;
	if (analysis_options.wall_clock && target__has_task(&top->record_opts.target)) {
		recorder = recorder__start(&(struct recorder_setup){
			.threads = evlist__core(top->evlist)->threads,
			.only_threads = !top->record_opts.target.pid,
			.inherit = !top->record_opts.no_inherit,
			.stacks = true,
		});
		if (!recorder) {
			ui__error("Cannot follow the target's waits: %s\n", strerror(errno));
			return -EINVAL;
		}
		browse.rec.has_waits = true;
	}
	return browse__update();
}

void browse_top__collect(void)
{
	struct recording rec = { .profile.keys = browse.rec.profile.keys };
	struct hists *hists;

	if (!recorder)
		return;
	hists = evsel__hists(browse.list);
	profile__measure(&rec.profile, NULL);
	recording__use_trace(&rec, recorder__hold(recorder));
	mutex_lock(&hists->lock);
	if (browse__add_profile(&rec))
		out_of_memory();
	mutex_unlock(&hists->lock);
	browse.rec.path.times = rec.path.times;
	recording__close(&rec);
	recorder__resume(recorder);
}

void browse_top__stop(void)
{
	if (recorder)
		trace__delete(recorder__stop(recorder, /*exited=*/false));
}
