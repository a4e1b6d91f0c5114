/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_RECORDED_H
#define __PERF_ANALYSIS_RECORDED_H

struct evlist;
struct perf_env;
struct perf_stat_config;
struct readings;

/* What the header of a perf.data file says of the run. */

/* Set the model and the SMT state, unless they are set. */
void readings__describe_machine(struct readings *r, const struct perf_env *env);

/* For 'perf stat record': that, and how much of the machine was measured. */
void readings__describe_recorded(struct readings *r, struct perf_env *env, struct evlist *evlist,
				 const struct perf_stat_config *config);

#endif /* __PERF_ANALYSIS_RECORDED_H */
