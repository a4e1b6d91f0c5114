/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_METRICS_EVLIST_H
#define __PERF_ANALYSIS_METRICS_EVLIST_H

struct evsel;
struct metric_expr;
struct metrics;
struct perf_stat_config;

/* The metrics of -M and of the default run, which metricgroup.c has given events of their own. */

/* Add one to be printed beside @evsel. Its key is @mexp. @evsel and @config may be NULL. */
int metrics__add_expr(struct metrics *m, const struct metric_expr *mexp, struct evsel *evsel,
		      const struct perf_stat_config *config);

/* Add all those of the readings' evsels. */
void metrics__add_evlist(struct metrics *m, const struct perf_stat_config *config);

#endif /* __PERF_ANALYSIS_METRICS_EVLIST_H */
