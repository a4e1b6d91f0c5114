/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_STAT_LIVE_STATE_H
#define __PERF_CMD_STAT_LIVE_STATE_H

#include "analysis/base/progress.h"
#include "analysis/profile/recording.h"
#include "analysis/record/recorder.h"
#include "analysis/run/sides.h"
#include "analysis/sites/location.h"
#include "analysis/source/evlist-source.h"
#include "cmd/stat/live.h"
#include "cmd/stat/session.h"

/*
 * What the files of a live 'perf stat' share. live.c calls the loops in against.c, reruns.c and
 * locate.c, and all of them call runner.c.
 */

/* How long each run lasts if there is no workload and no --timeout. */
#define DEFAULT_WINDOW_MS 1000

/**
 * struct live - Its state, which lasts until perf exits.
 * @session: The views and the printer.
 * @command: What builtin-stat.c has.
 * @source: The evlist, as readings.
 * @host: This machine.
 * @run: The run in hand, or the last.
 * @how: What to record of each counted run, with --wall-clock or if it asks for stacks.
 * @times: Those of the last interval or run that was recorded without stacks.
 * @trace: That of the last run that was recorded with them.
 * @passes: For --drilldown and --no-multiplex.
 * @sides: For --against, how its command and the workload are started.
 * @progress: Of a gate or a comparison.
 * @steps: How many runs that has counted.
 * @planned: How many it will have, unless more turn out to be needed.
 * @runs: How many runs of -r have been made.
 * @deepest: The level to which the bottleneck may be followed.
 * @locates: It has --locate, and not --against.
 * @has_windows: And follows the bottleneck down in windows.
 * @started: Nothing was wrong with the command.
 * @finished: The view is at its final counts.
 * @failure: The first bad status of the workload.
 * @locate_status: The exit status, if --locate has failed.
 */
struct live {
	struct analysis_session session;
	struct stat_command command;
	struct evlist_source source;
	struct readings host;
	struct run run;
	struct recorder_setup how;
	struct wall_times times;
	struct trace *trace;
	struct passes *passes;
	struct sides sides;
	struct progress progress;
	int steps, planned, runs, deepest;
	bool locates, has_windows, started, finished;
	int failure, locate_status;
};

/* live-events.c: a plan for this machine and these options; and can it count level 1? */
struct plan live__plan(const struct live *live);
bool live__can_count(const struct live *live, u64 period);
int live__add_events(struct live *live, int (*add_default_events)(void));

/* runner.c: every run of a workload. Set it up once nothing else needs standard input. */
void runner__start(struct live *live);
/* Count one run of @argv, which ends in NULL. Returns as command.run does. */
int runner__count(const char **argv);
/* The same for a run of --warmup, which leaves no counts. */
int runner__warm_up(const char **argv);
/* Record one run, and count nothing. Returns 0, or an exit status after saying why and @so what. */
int runner__record(const char **argv, const struct recorder_setup *how, const char *so);
/* Once the counts of an interval have been read: make its times. */
void runner__take_times(void);
/* One more of the planned runs, which are called @name, is over. */
void runner__step(const char *name);
/* Read the evlist's counts into @view, as the mean run so far. With @tally, as one of several. */
int runner__read(struct live *live, struct view *view, bool tally);
/* May Node and the JVM be given the switches with which they name their code? */
bool runner__sets_switches(void);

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

/*
 * --locate. The run that is counted is recorded too, so the tree and the lines are of one run. Only
 * where several runs were asked for is one more made, to be recorded.
 */

/* Before the session is set up: ask for the trees that this machine and target can have. */
void locate__choose_trees(const struct live *live, struct analysis_options *options);
/* The events were refused. If that is for want of counters, print the command that needs none. */
void locate__suggest(const struct live *live);
void locate__start(struct live *live);
/* After a run that has left a trace, and before its counts are evaluated. */
void locate__take_run(struct live *live);
/* Once the session's view is final, and before it is printed. */
void locate__finish(struct live *live);

#define WINDOWS__TICK_MS 100

/* locate-windows.c. False for whole CPUs, and for several scopes. */
bool windows__start(struct live *live);
/* As the run starts, and while it lasts. False once there is nothing more to do. */
bool windows__tick(struct recorder *recorder);
/* After the run: if the windows were like the whole of it, add their levels to its tree. */
void windows__deepen_tree(struct live *live);
/* Of the final tree: say what became of its deeper levels, and give the lines of the event. */
void windows__report(const struct topdown *topdown, struct location *location);

#endif /* __PERF_CMD_STAT_LIVE_STATE_H */
