// SPDX-License-Identifier: GPL-2.0
/* What 'perf top' needs beside the hooks of browse.c. */
#include <errno.h>
#include <string.h>

#include "analysis/core/readings.h"
#include "analysis/record/recorder.h"
#include "analysis/trace/trace.h"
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

/* For the wall clock of a process. */
static struct recorder *recorder;

int browse_top__add_events(struct perf_top *top)
{
	analysis_options.topdown |= stat_config.topdown_level && !analysis_options.wall_clock;
	/* With neither, that only refuses a -G that has no event. */
	if (!analysis_options.topdown && !analysis_options.wall_clock)
		return record_topdown__add_events(top->evlist, &top->record_opts);
	if (evlist__nr_entries(top->evlist)) {
		pr_err("-e cannot be used with %s: the list is of its own events only\n",
		       analysis_options.topdown ? "--topdown" : "--wall-clock");
		return -EINVAL;
	}
	if ((analysis_options.wall_clock && parse_event(top->evlist, "cpu-clock")) ||
	    record_topdown__add_events(top->evlist, &top->record_opts))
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
	browse__add_profile(&rec);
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
