/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_BROWSE_TOP_H
#define __PERF_CMD_BROWSE_TOP_H

#include "cmd/browse/browse.h"

struct perf_top;

/* What 'perf top' needs beside browse.h. Each int is 0, or negative after printing an error. */

extern const struct option top_topdown_options[];

/* In place of parse_cgroups(): -G may come before events that --topdown will add. */
int browse_top__parse_cgroups(const struct option *opt, const char *names, int unset);

/* Once the target is known: enable browsing and add its events, if the options ask for it. */
int browse_top__add_events(struct perf_top *top);

/* In place of browse__open(), once the events are open. */
int browse_top__open(struct perf_top *top);

/* Once its threads have ended. */
void browse_top__stop_watching(void);

/* For browse.c: browse__add() for a live sample of the clock. */
int browse_top__add_clock(struct hist_entry_iter *iter, struct addr_location *al, int max_stack,
			  void *arg);

/* For top.c: divide the target's elapsed time, and say what a sample stands for. */
int browse_top__start_watching(struct perf_top *top);
void browse_top__weigh(int tid, double period, double *running, double *runnable);

#endif /* __PERF_CMD_BROWSE_TOP_H */
