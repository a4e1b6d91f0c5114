// SPDX-License-Identifier: GPL-2.0
#include "cmd/stat/live-wall.h"

#include <limits.h>
#include <linux/kernel.h>

#include "analysis/wall/watch.h"
#include "cmd/stat/live.h"
#include "debug.h"
#include "evlist.h"
#include "stat.h"
#include "target.h"

static struct live_wall *self(struct run_watcher *watcher)
{
	return container_of(watcher, struct live_wall, watcher);
}

static int start(struct run_watcher *watcher, pid_t pid)
{
	struct live_wall *wall = self(watcher);
	struct target *measured = wall->command->target;
	struct wall_target target = {
		.workload = target__has_task(measured) ? 0 : pid,
		.threads = evlist__core(*wall->command->evlist)->threads,
		.only_threads = !measured->pid && measured->tid,
		.inherit = !stat_config.no_inherit,
	};

	wall->watch = wall_watch__start(&target);
	if (!wall->watch) {
		pr_err("--wall-clock: neither perf_event_open() nor /proc shows the %s: %m\n",
		       target.workload ? "workload" : "process");
		return -1;
	}
	wall->enabled = !measured->initial_delay;
	wall->sum = (struct wall_times){};
	watcher->fd = wall_watch__fd(wall->watch);
	return 0;
}

static void cut(struct live_wall *wall)
{
	const struct runner *runner = wall->command->runner;
	struct wall_times times;

	wall_watch__cut(wall->watch, !runner->run.outlived && !*runner->interrupted, &times);
	for (int time = 0; wall->enabled && time < WALL__MAX; time++)
		wall->sum.ns[time] += times.ns[time];
}

static void enable(struct run_watcher *watcher, bool enabled)
{
	struct live_wall *wall = self(watcher);

	if (enabled != wall->enabled)
		cut(wall);
	wall->enabled = enabled;
}

static void tick(struct run_watcher *watcher)
{
	wall_watch__step(self(watcher)->watch);
}

static void end(struct run_watcher *watcher)
{
	struct live_wall *wall = self(watcher);

	cut(wall);
	wall_watch__stop(wall->watch);
	wall->watch = NULL;
	wall->times = wall->sum;
}

void live_wall__init(struct live_wall *wall, const struct stat_command *command)
{
	wall->watcher = (struct run_watcher){
		.start = start, .enable = enable, .tick = tick, .end = end, .tick_ms = INT_MAX,
	};
	wall->command = command;
	command->runner->watcher = &wall->watcher;
}

void live_wall__end_interval(struct live_wall *wall)
{
	if (wall->watch)
		cut(wall);
	wall->times = wall->sum;
	wall->sum = (struct wall_times){};
}
