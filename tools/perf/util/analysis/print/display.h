/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_DISPLAY_H
#define __PERF_ANALYSIS_DISPLAY_H

#include <stdbool.h>
#include <stdio.h>

#include "util/stat.h"

struct cgroup;
struct metric_expr;

/* Have stat-display.c print the events of @evlist, with @result's metrics. */
void evlist__print_result(struct evlist *evlist, const struct stat_result *result,
			  const struct perf_stat_config *config, struct target *target,
			  struct timespec *ts, int argc, const char **argv);

/* The rest is what stat-display.c calls back, with the result in its copy of the config. */

/* An event's count, and the error of its mean over -r, whichever evsel was opened for it. */
struct perf_stat_aggr evsel__shown_count(const struct evsel *evsel,
					 const struct perf_stat_config *config, int aggr_idx);
double evsel__shown_noise(const struct evsel *evsel, const struct perf_stat_config *config);

bool evsel__has_metrics(const struct evsel *evsel, const struct perf_stat_config *config);

void evsel__print_metric(const struct evsel *evsel, struct perf_stat_config *config,
			 const struct metric_expr *mexp, int aggr_idx,
			 struct perf_stat_output_ctx *out);

/* @printed is how many metrics the event's line has had; the new number is returned. */
int evsel__print_shadows(const struct evsel *evsel, struct perf_stat_config *config, int aggr_idx,
			 int printed, struct perf_stat_output_ctx *out);

/* End a row of --metric-only, or its header, with the result's columns for @cgrp, or for none. */
void print_columns(struct perf_stat_config *config, int aggr_idx, const struct cgroup *cgrp,
		   struct perf_stat_output_ctx *out);
bool stat_config__has_columns(const struct perf_stat_config *config);

/* After a count of -j -r, what a baseline needs to judge noise: the runs, and the time's error. */
void print_json_repeats(const struct perf_stat_config *config, FILE *out);

#endif /* __PERF_ANALYSIS_DISPLAY_H */
