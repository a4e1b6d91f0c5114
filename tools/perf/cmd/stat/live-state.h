/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_STAT_LIVE_STATE_H
#define __PERF_CMD_STAT_LIVE_STATE_H

#include "analysis/base/progress.h"
#include "analysis/measure/drilldown.h"
#include "analysis/run/runner.h"
#include "analysis/run/sides.h"
#include "analysis/source/evlist-source.h"
#include "cmd/stat/live-wall.h"
#include "cmd/stat/live.h"
#include "cmd/stat/session.h"

/*
 * What the files of a live 'perf stat' share. Calls go one way: live.c calls the loops in
 * against.c, reruns.c and locate.c, and all of them call live-run.c.
 */

/* How long each run lasts if there is no workload and no --timeout. */
#define DEFAULT_WINDOW_MS 1000

/**
 * struct live - Its state.
 * @session: The views and the printer.
 * @command: What builtin-stat.c has.
 * @source: The evlist, as readings.
 * @host: This machine.
 * @passes: For --drilldown and --no-multiplex.
 * @drill: The way down so far.
 * @sides: For --against, how its command and the workload are started.
 * @wall: For --wall-clock.
 * @progress: Of a gate or a comparison.
 * @steps: How many runs that has counted.
 * @planned: How many it will have, unless more turn out to be needed.
 * @run_idx: Which run of -r this is.
 * @runs: How many have been made.
 * @chose_level: --td-level was given.
 * @started: Nothing was wrong with the command.
 * @finished: The view is at its final counts.
 * @setup_failed: So nothing was measured.
 * @failure: The first bad status of the workload.
 */
struct live {
	struct analysis_session session;
	struct stat_command command;
	struct evlist_source source;
	struct readings host;
	struct passes *passes;
	struct drilldown drill;
	struct sides sides;
	struct live_wall wall;
	struct progress progress;
	int steps, planned, run_idx, runs;
	bool chose_level, started, finished, setup_failed;
	int failure;
};

int live__add_events(struct live *live, int (*add_default_events)(void));

/* Set the runner up, once nothing else needs standard input. */
void live__start_runner(struct live *live);

/* Run the command of --setup, and return its exit status. */
int live__set_up(struct live *live);

/* What a run of @argv would measure, with the events that are in hand. */
struct experiment live__experiment(const struct live *live, const char **argv);

/* Count one run of @argv, which ends in NULL. Returns as command.run does; the runner has more. */
int live__run(struct live *live, const char **argv);

/*
 * Record one run of @argv, and count nothing. Returns its trace; or NULL if it did not end well,
 * and the runner then says how.
 */
struct trace *live__record(struct live *live, const char **argv, const struct recorder_setup *how);
/* May Node and the JVM be given the switches with which they name their code? */
bool live__may_set_switches(const struct live *live);

/* The same for a run of --warmup, which leaves no counts. */
int live__warm_up(struct live *live, const char **argv);

/* One more of the planned runs is over, with this status. */
void live__step(struct live *live, int status);

/* Read the evlist's counts into @view, as a run of this length. With @tally, as one of several. */
int live__read_run(struct live *live, struct view *view, double seconds, bool tally);

/* --drilldown and --no-multiplex. The second is one run of -r, and returns as command.run does. */
int reruns__start(struct live *live);
int reruns__run(struct live *live);

/* --against. The second makes all its runs, and returns as command.run does. */
int against__start(struct live *live);
int against__run(struct live *live);

/* If the gate is undecided on elapsed time and would not be on CPU time, print that command. */
void against__suggest_cpu_time(const struct live *live);

/* --against with --locate, once the counted runs have given @status. Returns the exit status. */
int against__locate(struct live *live, int status);

#endif /* __PERF_CMD_STAT_LIVE_STATE_H */
