/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_METRICS_EVLIST_H
#define __PERF_ANALYSIS_METRICS_EVLIST_H

struct evlist;
struct metric_expr;
struct metrics;
struct perf_stat_config;
struct stat_result;

/* The metrics of -M and of the default run, which metricgroup.c has given events of their own. */

/* Add all those of the readings' evsels. */
void metrics__add_evlist(struct metrics *m, const struct perf_stat_config *config);

/* For a tool that has no source: compute them from the evlist's counts. *@kept starts as NULL. */
void evlist__compute_metrics(struct evlist *evlist, struct perf_stat_config *config,
			     struct stat_result **kept);

/* The bare value of one formula, unscaled and unchecked, in the first scope. */
double metric_expr__evaluate(const struct metric_expr *mexp);

#endif /* __PERF_ANALYSIS_METRICS_EVLIST_H */
