/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_EXPORT_EXPORT_H
#define __PERF_ANALYSIS_EXPORT_EXPORT_H

#include <stdbool.h>

#include "analysis/base/index.h"
#include "analysis/base/strings.h"
#include "analysis/core/wall-times.h"

struct profile;
struct recording;
struct view;

/*
 * Files for other programs. Each int is 0, or -1 after printing an error. Of a profile, the first
 * measure is written, and a stack ends at the function that it is charged to.
 */

/*
 * --firefox: the Firefox Profiler's processed format, with a track for each thread. @rec was read
 * as a timeline. What ran off the critical path weighs nothing, so the totals are the table's.
 * Marks become markers. @title may be NULL.
 */
int firefox__write(const char *file, const char *title, const struct recording *rec);

/* --folded: a line "comm;main;parse 1200" for each stack. */
int folded__write(const char *file, const struct profile *profile);

/* The counters of each row, by its labels, and those of the wall clock. A zeroed one is empty. */
struct prometheus {
	struct totals *totals;
	int nr;
	struct index index;
	struct strings labels;
	struct wall_times times;
};

/* --prometheus: replace a file for node_exporter. @count: add the round to the counters. */
int prometheus__write(struct prometheus *state, const char *path, const struct view *view,
		      bool count);
void prometheus__exit(struct prometheus *state);

#endif /* __PERF_ANALYSIS_EXPORT_EXPORT_H */
