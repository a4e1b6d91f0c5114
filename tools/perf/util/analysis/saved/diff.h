/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SAVED_DIFF_H
#define __PERF_ANALYSIS_SAVED_DIFF_H

#include <stdbool.h>
#include <stddef.h>

struct cpu_model;

/* Before and after, pasted as a diff: with '-' and '+', or with '<' and '>'. */

/**
 * struct saved_diff - How a diff marks its lines. Set @model, and zero the rest.
 * @model: To recognise labels by.
 * @plain: It has '<' and '>'.
 * @quotes: How many '>' of a mail's quoting come before those.
 * @seen: Which sides, before and after, have had a line of perf's.
 */
struct saved_diff {
	const struct cpu_model *model;
	bool plain;
	int quotes;
	bool seen[2];
};

/* Is it a line of perf's with a sign before it? That side is then @seen. */
bool saved_diff__look(struct saved_diff *diff, const char *line);

/* The same for every line. Returns true if both sides have been seen. */
bool saved_diff__scan(struct saved_diff *diff, const char *text);

/* The text of one side: its own lines and the common ones, with the other's left blank. */
char *saved_diff__side(const struct saved_diff *diff, const char *text, bool after);

#endif /* __PERF_ANALYSIS_SAVED_DIFF_H */
