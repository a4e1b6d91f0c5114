/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_SAMPLES_RECORD_WALL_CLOCK_H
#define __PERF_CMD_SAMPLES_RECORD_WALL_CLOCK_H

#include <stdbool.h>

#include "util/synthetic-events.h"

struct evlist;
struct perf_data;
struct record_opts;
struct wall_recorder;

/*
 * 'perf record --wall-clock': the recorder runs beside perf record's own events, and its trace is
 * written at the end. Without the option there is no wall_recorder, and these do nothing. Each int
 * is 0, or -1 after printing an error.
 */

/* Check the options, and add the events. @switches_output: --switch-output was given. */
int wall_recorder__new(struct wall_recorder **recorder, struct evlist *evlist,
		       struct record_opts *opts, struct perf_data *data, bool switches_output);
/* The command line for the header: with the option, a copy of @argv with its secrets masked. */
const char **wall_recorder__mask(struct wall_recorder *recorder, int argc, const char **argv);
/* After evlist__config(). */
void wall_recorder__config(struct wall_recorder *recorder);
/* Once the events are open and the workload is ready to go, before anything is written. */
int wall_recorder__start(struct wall_recorder *recorder);
/* Whenever -D or --control may have enabled or disabled the events. */
void wall_recorder__follow(struct wall_recorder *recorder);
/* Stop, and write the trace. @exited: the workload ended by itself. */
int wall_recorder__finish(struct wall_recorder *recorder, bool exited, const struct perf_tool *tool,
			  perf_event__handler_t write);
void wall_recorder__delete(struct wall_recorder *recorder);

#endif /* __PERF_CMD_SAMPLES_RECORD_WALL_CLOCK_H */
