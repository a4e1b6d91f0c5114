/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_EXPORT_FOLDED_H
#define __PERF_ANALYSIS_EXPORT_FOLDED_H

struct profile;

/*
 * --folded: a line "comm;main;parse 1200" for each stack, with its weight in the profile's first
 * measure. A stack ends at the function that it is charged to. Returns 0, or -1 after an error.
 */
int folded__write(const char *file, const struct profile *profile);

#endif /* __PERF_ANALYSIS_EXPORT_FOLDED_H */
