/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_STAT_LIVE_H
#define __PERF_CMD_STAT_LIVE_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

struct evlist;
struct option;
struct runner;
struct target;
struct timespec;

/* The analysis of a live 'perf stat', as builtin-stat.c sees it, in the order of the calls. */

/**
 * struct stat_command - What builtin-stat.c has, beside stat_config.
 * @evlist: Its events. Another list is put here for each of several runs.
 * @target: What it measures.
 * @argc: The workload.
 * @argv: The workload.
 * @nr_words: The whole command line.
 * @words: The whole command line.
 * @options: The table that it was parsed with.
 * @topdown: --topdown, which other options imply. Set only for -M TopdownLn to lay the output out.
 * @chose_metric_only: --metric-only or its opposite was given.
 * @other_metrics: An option such as -T has chosen the metrics.
 * @record: It is 'perf stat record'.
 * @output: The name of the output file, or NULL.
 * @pmu_filter: From --cputype, or NULL.
 * @pre: From --pre, or NULL.
 * @post: From --post, or NULL.
 * @sync: From --sync.
 * @interrupted: The signal that asked perf to end, or 0.
 * @runner: What @run tells of each step.
 * @stop: Ends the run, and its workload.
 * @run: Runs the workload once, with --pre and --post.
 */
struct stat_command {
	struct evlist **evlist;
	struct target *target;
	int argc;
	const char **argv;
	int nr_words;
	const char **words;
	const struct option *options;
	bool *topdown;
	bool chose_metric_only, other_metrics, record;
	const char *output, *pmu_filter, *pre, *post;
	bool sync;
	const atomic_int *interrupted;
	struct runner *runner;
	void (*stop)(void);
	int (*run)(int argc, const char **argv, int run_idx);
};

/* True to go on. Otherwise there is nothing more to do, and @status is the exit status. */
bool analysis__configure(const struct stat_command *command, int *status);

/* Add top-down's events, then the defaults. These two return nonzero after printing an error. */
int analysis__add_events(int (*add_default_events)(void));

/* After the events have their CPUs, and before they have counts. */
int analysis__start(void);

/* Is there something left to do when the run is over, which a signal must not cut off? */
bool analysis__needs_ending(void);

/* One run of -r, which may be several of the workload. Returns as @run does. */
int analysis__run(int run_idx);

/* Analyse the counts of the interval that ends at @ts, or the final ones; and print them. */
void analysis__print(struct timespec *ts, bool silent);

/* Draw and compare, and return the exit status. */
int analysis__exit(int status);

#endif /* __PERF_CMD_STAT_LIVE_H */
