/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_STAT_LOCATE_H
#define __PERF_CMD_STAT_LOCATE_H

#include "analysis/core/wall-times.h"
#include "analysis/run/runner.h"
#include "analysis/tree/view.h"

struct analysis_options;
struct analysis_session;
struct live;

/* --locate: one more run, which samples what the trees point to. */

/**
 * struct sampling - What a run samples, with call chains. One of the first three is set.
 * @event: An event, as -e takes it.
 * @topdown: The events of level 1.
 * @wall_clock: Running and waiting.
 * @flat: With the last two: more samples, and whole call chains only for the waits.
 * @frequency: Of the wall clock's samples, if not the usual one.
 * @cgroup: Only in this one; or NULL.
 */
struct sampling {
	const char *event;
	bool topdown, wall_clock, flat;
	unsigned int frequency;
	const char *cgroup;
};

/*
 * Sample one run of @argv into @file, with the options of this 'perf stat' that say what is
 * measured. It takes at most 20 MB for a second of CPU time. Returns as runner__record().
 */
enum run_end locate__record(struct live *live, const struct sampling *sampling, const char *file,
			    const char * const *argv);

/* Make an empty file for a recording, under a name that nothing has. NULL after an error. */
char *locate__new_file(const struct analysis_session *s);

/**
 * struct locate - What --locate found.
 * @location: The answer.
 * @rec: The recording, which is open if @location has a file.
 * @table: If all of level 1 was sampled, its shares by function.
 * @status: The exit status.
 */
struct locate { int status; };

/* Before the session is set up: ask for the trees that this machine and target can have. */
void locate__choose_trees(const struct live *live, struct analysis_options *options);

/* The events were refused. If that is for want of counters, print the command that needs none. */
void locate__suggest(const struct live *live);

/* Once the session's view is final, and before it is printed. It sets the session's @locate. */
void locate__run(struct live *live);

/* Under the trees. In JSON, the sites are in their line instead. */
void locate__print(struct analysis_session *s);

void locate__delete(struct locate *locate);

/* The steps of locate__run(). Each that samples returns as locate__record(). */

/* Sample the workload into the location's file and, if that went well, read it. */
enum run_end locate__sample(struct live *live, struct locate *l, const struct sampling *sampling);

/* Likewise for one event, and add all its hits to the sites. */
enum run_end locate__sample_event(struct live *live, struct locate *l, const char *event);

/* What to follow of the elapsed time: WALL__USER, WALL__KERNEL, WALL__BLOCKED or a child of it. */
enum wall_time locate__choose_time(const struct live *live, struct location *location);
enum run_end locate__follow_time(struct live *live, struct locate *l, enum wall_time time);

#endif /* __PERF_CMD_STAT_LOCATE_H */
