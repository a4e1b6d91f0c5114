/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_STAT_LIVE_H
#define __PERF_CMD_STAT_LIVE_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

struct evlist;
struct option;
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
 * @interrupted: The signal that asked perf to end, or 0.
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
	const char *output, *pmu_filter;
	const atomic_int *interrupted;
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
int analysis__run(void);

/* Analyse the counts of the interval that ends at @ts, or the final ones; and print them. */
void analysis__print(struct timespec *ts, bool silent);

/* Draw and compare, and return the exit status. */
int analysis__exit(int status);

/*
 * Before any file is opened: put /dev/null in the place of a standard descriptor that is closed,
 * or the next file would get what is meant for it. For a child it stays closed.
 */
void runner__reserve_standard_fds(void);

/* The steps that @run takes. The first is before the fork; it returns 0 or -1, as does the next. */
int runner__begin(void);
/* The events are open, and the workload @pid is about to be let go; with none, it is -1. */
int runner__release(pid_t pid);
void runner__enable(bool enabled);
/* Do the options have perf end the workload before SIGTERM or SIGHUP ends perf? */
bool runner__ends_workload(void);
/* Is the run recorded? Then it has to be waited for with runner__poll(). */
bool runner__records(void);
/* As evlist__poll(), but it may time out as the workload ends. */
int runner__poll(struct evlist *evlist, int timeout_ms);
/* For the handler of SIGCHLD. */
void runner__reap(void);
/* perf has stopped following the run. @signalled: a signal may be why. */
void runner__stop(bool signalled);
/* The run's time has been taken; and then, its counts have been read. */
void runner__end(void);
void runner__amend_counts(void);

#endif /* __PERF_CMD_STAT_LIVE_H */
