/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_STAT_LIVE_WALL_H
#define __PERF_CMD_STAT_LIVE_WALL_H

#include "analysis/core/wall-times.h"
#include "analysis/record/recorder.h"
#include "analysis/run/runner.h"

struct stat_command;

/**
 * struct live_wall - The recorder, beside each run of 'perf stat'.
 * @watcher: What the runner calls.
 * @command: What builtin-stat.c has.
 * @how: What to record. The target is filled in for each run.
 * @switches: Give a workload the switches with which Node and the JVM name their code.
 * @windows: Optional: gets ticks while the run lasts.
 * @recorder: While a run lasts, and until it is finished.
 * @ended: Its run is over.
 * @times: Those of the last interval or run, unless that was recorded with stacks.
 * @trace: Then, its trace. Whoever takes it owns it.
 */
struct live_wall {
	struct run_watcher watcher;
	const struct stat_command *command;
	struct recorder_setup how;
	bool switches;
	struct windows *windows;
	struct recorder *recorder;
	bool ended;
	struct wall_times times;
	struct trace *trace;
};

/* Watch the command's runs from now on. */
void live_wall__init(struct live_wall *wall, const struct stat_command *command);
/* Once the counts of an interval or run have been read: make its @times or its @trace. */
void live_wall__take(struct live_wall *wall);

#endif /* __PERF_CMD_STAT_LIVE_WALL_H */
