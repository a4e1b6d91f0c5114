/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_STALL_EVENTS_H
#define __PERF_ANALYSIS_STALL_EVENTS_H

struct perf_pmu;

/*
 * Give a core PMU stalled-cycles-frontend and -backend, if this CPU has encodings for them and
 * the running kernel does not map them.
 */
void perf_pmu__add_stall_events(struct perf_pmu *pmu);

#endif /* __PERF_ANALYSIS_STALL_EVENTS_H */
