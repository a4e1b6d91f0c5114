/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_STAT_PICTURE_H
#define __PERF_CMD_STAT_PICTURE_H

struct analysis_session;
struct function_diff;

/*
 * --svg with --locate or a comparison: the answer and what helps; then the time, the timeline, the
 * tree, the findings and the flame graph, as far as the session and the optional @changes have
 * them. Returns 0, or -1 after printing an error.
 */
int analysis_session__tell(struct analysis_session *s, const struct function_diff *changes);

#endif /* __PERF_CMD_STAT_PICTURE_H */
