/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_STAT_SINKS_H
#define __PERF_CMD_STAT_SINKS_H

#include <stdbool.h>
#include <stddef.h>

struct analysis_options;
struct analysis_session;

/*
 * Where a result goes besides the printer: a picture, a file for Prometheus, a comparison, a gate.
 * A new output is its option in options.c, and a row of the table in sinks.c.
 */

/**
 * struct sink - One output. It needs @file or @wanted; all else is optional.
 * @file: The file that the options have it write, or NULL if they do not ask for it. No input and
 *        no other output may be that file.
 * @wanted: For one that writes no file: do the options ask for it?
 * @state_size: The size of its state, which starts zeroed.
 * @round: Takes each interval or run, in the session's view. Returns 0, or -1 after an error.
 * @finish: Takes the final view. Returns 0, an exit status, or -1 if it could not write.
 * @exit: Frees what its state points to.
 */
struct sink {
	const char *(*file)(const struct analysis_options *options);
	bool (*wanted)(const struct analysis_options *options);
	size_t state_size;
	int (*round)(struct analysis_session *s, void *state);
	int (*finish)(struct analysis_session *s, void *state);
	void (*exit)(void *state);
};

/* Is any asked for? Then the counts are needed even with --quiet, and after SIGTERM. */
bool sinks__any(const struct analysis_options *options);

/* The file of the @n'th sink that writes one, counting from 0; NULL after the last. */
const char *sinks__file(const struct analysis_options *options, int n);

/* Give each the round in hand. If one fails, the session's @failed is set and none gets more. */
void sinks__round(struct analysis_session *s);

/* Give each the final view, in the order of the table. Returns the first exit status but 0. */
int sinks__finish(struct analysis_session *s);

void sinks__exit(struct analysis_session *s);

#endif /* __PERF_CMD_STAT_SINKS_H */
