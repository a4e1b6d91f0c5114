// SPDX-License-Identifier: GPL-2.0
/* A run that is recorded and not counted. It leaves the counts and their times as they are. */
#include <signal.h>

#include "analysis/base/alloc.h"
#include "analysis/trace/trace.h"
#include "cmd/stat/live-state.h"
#include "evlist.h"
#include "stat.h"
#include "target.h"

bool live__may_set_switches(const struct live *live)
{
	return target__none(live->command.target) && !live->session.options->nr_conditions;
}

static int run_uncounted(struct live *live, const char **argv)
{
	struct stats times = *stat_config.walltime_nsecs_stats;
	struct evlist *counted = *live->command.evlist, *none = evlist__new();
	struct perf_stat_config config = stat_config;
	int argc = 0, status = -1;

	if (!none)
		out_of_memory();
	while (argv[argc])
		argc++;
	stat_config.null_run = true;
	stat_config.walltime_run_table = false;
	*live->command.evlist = none;
	if (evlist__create_maps(none, live->command.target) >= 0 &&
	    !evlist__initialize_ctlfd(none, stat_config.ctl_fd, stat_config.ctl_fd_ack))
		status = live->command.run(argc, argv, /*run_idx=*/0);

	evlist__finalize_ctlfd(none);
	evlist__put(none);
	*live->command.evlist = counted;
	stat_config = config;
	*stat_config.walltime_nsecs_stats = times;
	/* --timeout ends it with SIGTERM, and is no failure of the workload. */
	if (stat_config.timeout && status == -(128 + SIGTERM))
		return 0;
	return status;
}

struct trace *live__record(struct live *live, const char **argv, const struct recorder_setup *how)
{
	struct live_wall wall = { .how = *how, .switches = live__may_set_switches(live) };
	struct runner *runner = live->command.runner;
	struct run_watcher *watcher = runner->watcher;

	live_wall__init(&wall, &live->command);
	runner->run = (struct run){};
	runner__finish(runner, run_uncounted(live, argv));
	live_wall__take(&wall);
	runner->watcher = watcher;
	if (runner->run.end == RUN__DONE)
		return wall.trace;
	trace__delete(wall.trace);
	return NULL;
}
