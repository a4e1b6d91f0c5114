// SPDX-License-Identifier: GPL-2.0
#include "cmd/stat/live-wall.h"

#include <errno.h>
#include <limits.h>
#include <linux/kernel.h>

#include "analysis/path/path.h"
#include "analysis/path/spans.h"
#include "analysis/symbols/runtimes.h"
#include "analysis/trace/trace.h"
#include "cmd/stat/live.h"
#include "cmd/stat/locate-windows.h"
#include "debug.h"
#include "evlist.h"
#include "stat.h"
#include "target.h"

static struct live_wall *self(struct run_watcher *watcher)
{
	return container_of(watcher, struct live_wall, watcher);
}

static void begin(struct run_watcher *watcher)
{
	if (self(watcher)->switches)
		runtimes__set_switches();
}

static int start(struct run_watcher *watcher, pid_t pid)
{
	struct live_wall *wall = self(watcher);
	struct perf_evlist *evlist = evlist__core(*wall->command->evlist);
	struct target *target = wall->command->target;
	struct recorder_setup setup = wall->how;

	if (wall->switches)
		runtimes__unset_switches();
	if (target__has_task(target))
		setup.threads = evlist->threads;
	else if (target__has_cpu(target))
		setup.cpus = evlist->user_requested_cpus;
	else
		setup.workload = pid;
	setup.only_threads = !target->pid && target->tid;
	setup.inherit = !stat_config.no_inherit;
	setup.user_only = stat_config.all_user;

	wall->ended = false;
	wall->recorder = recorder__start(&setup);
	if (!wall->recorder && setup.cpus && errno == EACCES) {
		pr_err("You may not sample whole CPUs. Run as root or with CAP_PERFMON, or: sudo sysctl kernel.perf_event_paranoid=0\n");
		return -1;
	}
	if (!wall->recorder) {
		pr_err("Neither perf_event_open() nor /proc shows what is to be measured: %m\n");
		return -1;
	}
	if (target->initial_delay)
		recorder__enable(wall->recorder, false);
	if (wall->windows && windows__tick(wall->windows, wall->recorder))
		watcher->tick_ms = WINDOWS__TICK_MS;
	return 0;
}

static void enable(struct run_watcher *watcher, bool enabled)
{
	recorder__enable(self(watcher)->recorder, enabled);
}

static void tick(struct run_watcher *watcher)
{
	struct live_wall *wall = self(watcher);

	recorder__look(wall->recorder);
	if (wall->windows && !windows__tick(wall->windows, wall->recorder))
		watcher->tick_ms = INT_MAX;
}

static void end(struct run_watcher *watcher)
{
	recorder__end(self(watcher)->recorder);
	self(watcher)->ended = true;
}

void live_wall__init(struct live_wall *wall, const struct stat_command *command)
{
	wall->watcher = (struct run_watcher){
		.begin = begin, .start = start, .enable = enable, .tick = tick, .end = end,
		.tick_ms = INT_MAX,
	};
	wall->command = command;
	command->runner->watcher = &wall->watcher;
}

static void divide(const struct trace *trace, struct wall_times *times)
{
	struct spans *spans = spans__new(trace);
	struct path path;

	path__init(&path, spans);
	*times = path.times;
	path__exit(&path);
	spans__delete(spans);
}

void live_wall__take(struct live_wall *wall)
{
	const struct runner *runner;
	struct trace *trace;

	if (!wall->recorder)
		return;
	if (!wall->ended) {
		divide(recorder__hold(wall->recorder), &wall->times);
		recorder__resume(wall->recorder);
		return;
	}

	runner = wall->command->runner;
	trace = recorder__stop(wall->recorder, !runner->run.outlived && !*runner->interrupted);
	wall->recorder = NULL;
	if (wall->switches)
		runtimes__clean_up(trace->stacks);
	if (wall->how.stacks) {
		wall->trace = trace;
		return;
	}
	divide(trace, &wall->times);
	trace__delete(trace);
}
