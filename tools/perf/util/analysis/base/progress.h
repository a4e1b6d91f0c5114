/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_BASE_PROGRESS_H
#define __PERF_ANALYSIS_BASE_PROGRESS_H

#include <linux/types.h>

/*
 * A line on standard error that says how far a long job has come, and how long the rest will
 * take at the pace so far. It is shown only on a terminal, and only after two seconds:
 *
 *	# 12 of 40 runs, about 35 s left
 */

/**
 * struct progress - A zeroed one shows nothing.
 * @start: When the job began, by rdclock().
 * @last: When the line was last written.
 * @width: How many columns it took.
 */
struct progress {
	u64 start, last;
	int width;
};

void progress__start(struct progress *progress);

/* @done of @total steps are over. @steps is what to call them. It is cheap to call often. */
void progress__show(struct progress *progress, u64 done, u64 total, const char *steps);

/* Take the line away, before anything else is printed. The job may go on. */
void progress__clear(struct progress *progress);

#endif /* __PERF_ANALYSIS_BASE_PROGRESS_H */
