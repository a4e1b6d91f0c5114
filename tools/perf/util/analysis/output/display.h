/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_DISPLAY_H
#define __PERF_ANALYSIS_DISPLAY_H

#include <stdbool.h>

#include <stdio.h>

struct cgroup;
struct evlist;
struct evsel;
struct metric_expr;
struct perf_stat_config;
struct perf_stat_output_ctx;

/* How stat-display.c gets its metrics from config->result. */

/* Compute config->result from the evlist's counts, for a tool that does not make its own. */
void evlist__compute_metrics(struct evlist *evlist, struct perf_stat_config *config);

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

/* The bare value of one formula, unscaled and unchecked, in the first scope. */
double metric_expr__evaluate(const struct metric_expr *mexp);

#endif /* __PERF_ANALYSIS_DISPLAY_H */
