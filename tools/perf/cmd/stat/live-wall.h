/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_STAT_LIVE_WALL_H
#define __PERF_CMD_STAT_LIVE_WALL_H

#include "analysis/core/wall-times.h"
#include "analysis/run/runner.h"

struct stat_command;

/**
 * struct live_wall - --wall-clock, beside each counted run of 'perf stat'.
 * @watcher: What the runner calls.
 * @command: What builtin-stat.c has.
 * @watch: While a run lasts.
 * @enabled: The counters are, so the time counts.
 * @sum: The time of this run that no interval has had.
 * @times: The last interval or run.
 */
struct live_wall {
	struct run_watcher watcher;
	const struct stat_command *command;
	struct wall_watch *watch;
	bool enabled;
	struct wall_times sum, times;
};

/* Watch the command's runs from now on. */
void live_wall__init(struct live_wall *wall, const struct stat_command *command);

/* Make @times those since the last interval. */
void live_wall__end_interval(struct live_wall *wall);

#endif /* __PERF_CMD_STAT_LIVE_WALL_H */
