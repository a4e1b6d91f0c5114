/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_THIS_MACHINE_H
#define __PERF_ANALYSIS_THIS_MACHINE_H

struct perf_stat_config;
struct readings;

/* Describe this machine, and how much of it @config measures. */
void readings__describe_host(struct readings *r, const struct perf_stat_config *config);

#endif /* __PERF_ANALYSIS_THIS_MACHINE_H */
