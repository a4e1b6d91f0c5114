// SPDX-License-Identifier: GPL-2.0
/* --drilldown and --no-multiplex: several runs of a command, or several windows on a service. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/measure/passes.h"
#include "analysis/measure/host.h"
#include "cmd/stat/live-state.h"
#include "evlist.h"
#include "evsel.h"
#include "target.h"

static int run_pass(struct evlist *evlist, void *data)
{
	struct live *live = data;
	struct stat_command *command = &live->command;
	struct evlist *whole = *command->evlist;
	struct experiment experiment = live__experiment(live, command->argv);
	int status = evlist__initialize_ctlfd(evlist, stat_config.ctl_fd, stat_config.ctl_fd_ack);

	if (status)
		return -1;
	*command->evlist = evlist;
	evlist__first(evlist)->ignore_missing_thread = command->target->pid;
	status = live__run(live, command->argv);
	*command->evlist = whole;
	evlist__finalize_ctlfd(evlist);
	if (*command->interrupted)
		passes__stop(live->passes, "perf was interrupted");
	else if (experiment__target_has_ended(&experiment))
		passes__stop(live->passes, "the process ended");
	/* --timeout ends each run with SIGTERM, and is no failure of the workload. */
	if (stat_config.timeout && status == -(128 + SIGTERM))
		return 0;
	return status;
}

static void take_counts(int event, struct evsel *counted, void *data)
{
	struct live *live = data;

	evlist_source__merge(&live->source, event, counted);
}

/* Fall back to user space for all passes at once, or the first would differ from the others. */
static void fall_back_now(struct live *live)
{
	struct evsel *evsel;
	char unused[128];

	evlist__for_each_entry(*live->command.evlist, evsel) {
		if (evsel->core.is_pmu_core && !evsel->core.attr.exclude_kernel)
			evsel__fallback(evsel, live->command.target, EACCES, unused,
					sizeof(unused));
	}
}

/* Every window counts the cycles and level 1, which show whether the target has changed. */
static bool is_in_every_window(const struct stat_event *event, bool of_level1)
{
	if (!event_id__is_core(&event->id) || event->id.exclude & EVENT_EXCLUDE_USER)
		return false;
	return event->id.kind == EVENT__CYCLES || (of_level1 && !event->typed);
}

static int use_windows(struct live *live)
{
	struct view *view = &live->session.view;
	struct drilldown start = {};
	const struct readings *r;
	bool *level1;

	if (!live->command.argc && !stat_config.timeout)
		stat_config.timeout = DEFAULT_WINDOW_MS;
	if (live__read_run(live, view, NAN, /*tally=*/false))
		return -1;
	r = &view->result->readings;
	if (view->topdown)
		level1 = drilldown__events(&start, view->topdown, 0);
	else
		level1 = must_alloc(r->nr_events, sizeof(*level1));
	for (int i = 0; i < r->nr_events; i++)
		level1[i] = is_in_every_window(&r->events[i], level1[i]);
	passes__use_windows(live->passes, level1);
	free(level1);
	return 0;
}

int reruns__start(struct live *live)
{
	const struct stat_command *command = &live->command;
	struct experiment experiment = live__experiment(live, command->argv);
	/* With -a or -C, a command other than sleep is the workload, and is run again. */
	bool windows = target__has_task(command->target) || !command->argc ||
		       experiment__is_timer(&experiment);

	if (!probe__kernel())
		fall_back_now(live);
	live->passes = passes__new(*command->evlist, &stat_config, command->target,
				   live->session.options->no_multiplex,
				   (struct pass_ops){ run_pass, take_counts, live });
	return windows ? use_windows(live) : 0;
}

static int judge_so_far(struct live *live)
{
	struct view *view = &live->session.view;

	if (live__read_run(live, view, avg_stats(stat_config.walltime_nsecs_stats) / 1e9,
			   /*tally=*/false))
		return -1;
	drilldown__prune(&live->drill, view->topdown);
	view__evaluate(view);
	return 0;
}

/* Count the children of the node that @step is under; step 0 is level 1. */
static int measure_step(struct live *live, int step)
{
	bool *wanted = drilldown__events(&live->drill, live->session.view.topdown, step);
	char *purpose;
	int status;

	if (step)
		purpose = must_printf("level %d under %s", step + 1, live->drill.path[step - 1]);
	else
		purpose = must_strdup("level 1");
	status = passes__measure(live->passes, wanted, purpose);
	free(wanted);
	free(purpose);
	return status;
}

/* Judge what @step has counted, and add the bottleneck to the path if it has children. */
static int extend_path(struct live *live, int step)
{
	struct view *view = &live->session.view;
	bool cut_off = passes__unfinished(live->passes);

	/* A level that was cut off is left out, and the result is of those above it. */
	if (cut_off && step)
		live->drill.depth--;
	/* Opening the events may have changed what they are. */
	view__exit(view);
	if (judge_so_far(live))
		return -1;
	if (!cut_off)
		drilldown__advance(&live->drill, view->topdown);
	drilldown__prune(&live->drill, view->topdown);
	return 0;
}

/* The first run finds the path, and the others of -r follow it. */
static int drill_down(struct live *live)
{
	int status = 0;

	if (!live->session.view.result)
		status = judge_so_far(live);
	for (int step = 0; step <= live->drill.depth && !status; step++) {
		status = measure_step(live, step);
		if (!status && !live->runs)
			status = extend_path(live, step);
	}
	return status;
}

int reruns__run(struct live *live)
{
	struct stats *times = stat_config.walltime_nsecs_stats, before = *times;
	double mean;
	int status;

	init_stats(times);
	passes__reset(live->passes);
	evlist_source__start_passes(&live->source);
	if (live->session.options->drilldown)
		status = drill_down(live);
	else
		status = passes__measure(live->passes, /*wanted=*/NULL, "no multiplexing");
	/* To -r and --table, the passes are one run that took as long as they did on average. */
	mean = avg_stats(times);
	*times = before;
	update_stats(times, mean);
	if (stat_config.walltime_run_table)
		stat_config.walltime_run[live->run_idx] = mean;
	return status;
}
