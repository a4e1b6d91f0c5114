/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_SAMPLES_RECORD_WALL_CLOCK_H
#define __PERF_CMD_SAMPLES_RECORD_WALL_CLOCK_H

#include <stdbool.h>

#include "util/synthetic-events.h"

struct evlist;
struct record_opts;
struct wall_recorder;

/*
 * 'perf record --wall-clock'; see source/ledger.h for what it writes. Without the option, these do
 * nothing. Each int is 0, or -1 after printing an error.
 */

/* Check the options, and add the events. @switches_output: --switch-output was given. */
int record_wall_clock__add_events(struct evlist *evlist, struct record_opts *opts,
				  bool switches_output);

/* After evlist__config(). */
void record_wall_clock__config(struct evlist *evlist);

/* Start to watch, just before the workload is let go or the events are enabled. */
int wall_recorder__start(struct wall_recorder **recorder, struct evlist *evlist,
			 const struct record_opts *opts);

/* Stop, write what was seen, and free it. @exited: the workload ended by itself. */
int wall_recorder__finish(struct wall_recorder *recorder, bool exited, struct evlist *evlist,
			  const struct perf_tool *tool, perf_event__handler_t write);

#endif /* __PERF_CMD_SAMPLES_RECORD_WALL_CLOCK_H */
