/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_EXPORT_FIREFOX_H
#define __PERF_ANALYSIS_EXPORT_FIREFOX_H

struct recording;

/*
 * --firefox: the Firefox Profiler's processed format, with a track for each thread. @rec was read
 * as a timeline, and its first measure is written. A stack ends at the function that it is charged
 * to, and what ran off the critical path weighs nothing, so the totals are the table's. Marks
 * become markers. @title may be NULL. Returns 0, or -1 after printing an error.
 */
int firefox__write(const char *file, const char *title, const struct recording *rec);

#endif /* __PERF_ANALYSIS_EXPORT_FIREFOX_H */
