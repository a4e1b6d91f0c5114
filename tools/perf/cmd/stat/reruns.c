// SPDX-License-Identifier: GPL-2.0
/* --drilldown and --no-multiplex: several runs of a command, or several windows on a service. */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/measure/drilldown.h"
#include "analysis/measure/passes.h"
#include "analysis/measure/host.h"
#include "analysis/source/readings-evlist.h"
#include "cmd/stat/live-state.h"
#include "evlist.h"
#include "evsel.h"
#include "target.h"

static struct drilldown drill;

static int run_pass(struct evlist *evlist, void *data)
{
	struct live *live = data;
	struct stat_command *command = &live->command;
	struct evlist *whole = *command->evlist;
	int status = evlist__initialize_ctlfd(evlist, stat_config.ctl_fd, stat_config.ctl_fd_ack);

	if (status)
		return -1;
	*command->evlist = evlist;
	evlist__first(evlist)->ignore_missing_thread = command->target->pid;
	status = runner__count(command->argv);
	*command->evlist = whole;
	evlist__finalize_ctlfd(evlist);
	if (*command->interrupted)
		passes__stop(live->passes, "perf was interrupted");
	else if (target__has_ended(command->target, whole))
		passes__stop(live->passes, "the process ended");
	return status;
}

static void take_counts(int event, struct evsel *counted, void *data)
{
	struct live *live = data;

	readings__load_evsel(&live->source.passes, event, counted);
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
	const struct readings *r;
	bool *level1;

	if (!live->command.argc && !stat_config.timeout)
		stat_config.timeout = DEFAULT_WINDOW_MS;
	if (runner__read(live, view, /*tally=*/false))
		return -1;
	r = &view->result->readings;
	if (view->topdown)
		level1 = drilldown__events(&drill, view->topdown, 0);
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
	/* With -a or -C, a command other than sleep is the workload, and is run again. */
	bool windows = target__has_task(command->target) || !command->argc ||
		       target__is_timed_by(command->target, command->argv);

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

	if (runner__read(live, view, /*tally=*/false))
		return -1;
	drilldown__prune(&drill, view->topdown);
	view__evaluate(view);
	return 0;
}

/* Count the children of the node that @step is under; step 0 is level 1. */
static int measure_step(struct live *live, int step)
{
	bool *wanted = drilldown__events(&drill, live->session.view.topdown, step);
	char *purpose;
	int status;

	if (step)
		purpose = must_printf("level %d under %s", step + 1, drill.path[step - 1]);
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
		drill.depth--;
	/* Opening the events may have changed what they are. */
	view__exit(view);
	if (judge_so_far(live))
		return -1;
	if (!cut_off)
		drilldown__advance(&drill, view->topdown);
	drilldown__prune(&drill, view->topdown);
	return 0;
}

int reruns__run(struct live *live)
{
	int status = 0;

	passes__reset(live->passes);
	evlist_source__start_passes(&live->source);
	if (!live->session.options->drilldown)
		return passes__measure(live->passes, /*wanted=*/NULL, "no multiplexing");
	if (!live->session.view.result)
		status = judge_so_far(live);
	for (int step = 0; step <= drill.depth && !status; step++) {
		status = measure_step(live, step);
		/* The first run finds the path, and the others of -r follow it. */
		if (!status && !live->runs)
			status = extend_path(live, step);
	}
	return status;
}
