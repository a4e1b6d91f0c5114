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

/* Before each refresh: add the elapsed time since the last. */
void browse_top__collect(void);

/* Once its threads have ended. */
void browse_top__stop(void);

#endif /* __PERF_CMD_BROWSE_TOP_H */
