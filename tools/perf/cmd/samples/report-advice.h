/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_SAMPLES_REPORT_ADVICE_H
#define __PERF_CMD_SAMPLES_REPORT_ADVICE_H

#include <stdbool.h>

struct command;
struct perf_session;
struct recording;
struct view;

/* What a recording lacks for 'perf report --topdown', and the command that records it. */

/* Does some tree have the events of a node of this level? */
bool view__has_level(const struct view *view, int level);

/* Do the samples say what the profile's keys sort by? Returns 0, or -1 after printing an error. */
int advise_on_keys(const struct recording *rec, const struct command *command);

/*
 * Say what the view's trees lack, if anything. Returns -1 if that is all of level 1, or of a level
 * that was asked for; else 0.
 */
int advise_on_events(struct perf_session *session, const struct command *command,
		     const struct view *view);

/* Print @problem, and the command that records the wall clock. */
void advise_on_waits(const struct command *command, const char *problem);

#endif /* __PERF_CMD_SAMPLES_REPORT_ADVICE_H */
