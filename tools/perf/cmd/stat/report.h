/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_STAT_REPORT_H
#define __PERF_CMD_STAT_REPORT_H

#include "stat.h"

struct evlist;
struct option;
struct perf_env;
struct timespec;

/* The analysis of 'perf stat report', as builtin-stat.c sees it. Each int is an exit status. */

#define ANALYSIS__PERF_DATA (-1)

/* Take "FILE" or "BEFORE AFTER" for *@input and --baseline. */
int analysis__report_arguments(const char **input, int argc, const char **argv);

/*
 * Take the options and, if the input is saved text, CSV or JSON, do all the rest. Otherwise it
 * returns ANALYSIS__PERF_DATA, and the caller reads *@input and calls the functions below.
 */
int analysis__report(const char **input, enum aggr_mode aggr_mode, const char *output);

/* Print a run or interval of perf.data, which is in the evlist. @stat_options are perf stat's. */
int analysis__report_round(struct evlist *evlist, struct perf_env *env, struct timespec *ts,
			   const struct option *stat_options);

int analysis__report_end(int status);

/* @take gets each run or interval, in the evlist and stat_config; and returns 0 to go on. */
struct round_reader {
	int (*take)(struct round_reader *reader, struct evlist *evlist, struct perf_env *env,
		    struct timespec *ts);
};

/* In builtin-stat.c: read a file of 'perf stat record', aggregated by @mode. Returns 0 if whole. */
int stat__read_recording(const char *path, enum aggr_mode mode, struct round_reader *reader);

#endif /* __PERF_CMD_STAT_REPORT_H */
