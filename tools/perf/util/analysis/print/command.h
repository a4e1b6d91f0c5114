/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_COMMAND_H
#define __PERF_ANALYSIS_COMMAND_H

#include <stdbool.h>

struct strbuf;

/**
 * struct command - What was measured, for the title and for the commands that we suggest.
 * @title: Such as "'./bench 10'" or "'system wide'". It has no secrets: see base/secrets.h.
 * @target: The options that chose what to measure, quoted, each after a space.
 * @experiment: Likewise, the other options that a second 'perf stat' has to repeat.
 * @workload: Its words likewise, or NULL.
 * @timeout: In milliseconds, or 0.
 * @masked: The suggested commands are for a picture, so they have none either.
 */
struct command {
	char *title, *target, *experiment, *workload;
	int timeout;
	bool masked;
};

void command__exit(struct command *command);

/* Set @workload, and a @title if there is none yet. */
void command__set_workload(struct command *command, int argc, const char * const *argv);

/* Keep perf stat's option of this long name, if it says what is measured or how. */
void command__note_option(struct command *command, const char *name, const char *value);

/* Start again from the title of saved output. */
void command__from_title(struct command *command, const char *title);

/* Append this perf's name, @words, and the target and workload; with @stat, the experiment too. */
void command__repeat(const struct command *command, struct strbuf *line, const char *words,
		     bool stat);

#endif /* __PERF_ANALYSIS_COMMAND_H */
