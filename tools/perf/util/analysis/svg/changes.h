/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SVG_CHANGES_H
#define __PERF_ANALYSIS_SVG_CHANGES_H

struct function_diff;
struct story;

/* Three chapters: a differential flame graph, the functions with their lines, and what helps. */
void story__changes(struct story *story, const struct function_diff *diff);

/* A whole picture: the totals and the verdict, then those. 0, or -1 after printing an error. */
int function_diff__draw(const struct function_diff *diff, const char *path);

#endif /* __PERF_ANALYSIS_SVG_CHANGES_H */
