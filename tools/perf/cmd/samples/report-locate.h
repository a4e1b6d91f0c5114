/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_SAMPLES_REPORT_LOCATE_H
#define __PERF_CMD_SAMPLES_REPORT_LOCATE_H

struct analysis_session;
struct recording;

/* 'perf report --locate': what 'perf stat --locate' says of a run, from its recording. 0 or -1. */
int report_locate__print(struct analysis_session *s, const struct recording *rec);

#endif /* __PERF_CMD_SAMPLES_REPORT_LOCATE_H */
