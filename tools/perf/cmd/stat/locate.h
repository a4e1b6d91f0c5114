/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_STAT_LOCATE_H
#define __PERF_CMD_STAT_LOCATE_H

#include "analysis/profile/recording.h"
#include "analysis/sites/location.h"

struct analysis_options;
struct analysis_session;
struct live;

/*
 * --locate. The run that is counted is recorded too, so the tree and the lines are of one run. Only
 * where several runs were asked for is one more made, to be recorded.
 */

/**
 * struct locate - What --locate found.
 * @location: The answer.
 * @rec: Its trace, path and profile; it has no trace if nothing was recorded.
 * @windows: With a PMU and one run, what follows the bottleneck down; else NULL.
 * @status: The exit status.
 */
struct locate {
	struct location location;
	struct recording rec;
	struct windows *windows;
	int status;
};

/* Before the session is set up: ask for the trees that this machine and target can have. */
void locate__choose_trees(const struct live *live, struct analysis_options *options);
/* The events were refused. If that is for want of counters, print the command that needs none. */
void locate__suggest(const struct live *live);

/* Before the first run. It sets the session's @locate. */
void locate__start(struct live *live);
/* After a counted run, and before its counts are evaluated. */
void locate__take_run(struct live *live);
/* Once the session's view is final, and before it is printed. */
void locate__finish(struct live *live);
/* Under the trees. In JSON, the sites are in their line instead. */
void locate__print(struct analysis_session *s);
void locate__delete(struct locate *locate);

#endif /* __PERF_CMD_STAT_LOCATE_H */
