/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_EVLIST_SOURCE_H
#define __PERF_ANALYSIS_EVLIST_SOURCE_H

#include "analysis/core/readings.h"
#include "analysis/source/source.h"

struct evlist;
struct evsel;
struct perf_env;
struct perf_stat_config;
struct timespec;
struct wall_times;

/**
 * struct evlist_source - The counts in an evlist: of live counters, or of 'perf stat record'.
 * @source: The interface.
 * @evlist: The events.
 * @config: How they are aggregated.
 * @env: The header of the recording, or NULL for this machine.
 * @model: For a recording, if not empty: overrides the header's.
 * @smt: For a recording, if known: overrides the header's.
 * @columns: Optional, and its own: what metricgroup.c makes of "TopdownLn". stat-display.c then
 *           prints those nodes. Scripts rely on their order, which only metricgroup.c can tell.
 * @passes: The counts of a run's passes so far, if it is measured in passes.
 * @wall_times: Optional: where each round has its times, for --wall-clock.
 * @pending: The evlist has a round that has not been read.
 * @timestamp: Its end, if it is an interval; else NaN.
 * @seconds: Its length.
 * @user_seconds: The workload's CPU time in it, or NaN.
 * @system_seconds: Likewise.
 * @peak_memory: See struct readings.
 * @paused: How long the events had been disabled for at the last interval.
 */
struct evlist_source {
	struct source source;
	struct evlist *evlist;
	struct perf_stat_config *config;
	struct perf_env *env;
	struct cpu_model model;
	enum smt_state smt;
	struct evlist *columns;
	struct readings passes;
	const struct wall_times *wall_times;
	bool pending;
	double timestamp, seconds, user_seconds, system_seconds, peak_memory, paused;
};

/* Set up one that started zeroed. */
void evlist_source__init(struct evlist_source *s, struct evlist *evlist,
			 struct perf_stat_config *config, struct perf_env *env);
void evlist_source__exit(struct evlist_source *s);

/* Start a run in passes. The evlist is not opened: each pass loads its counts into @s->passes. */
void evlist_source__start_passes(struct evlist_source *s);

/* The evlist now has the interval that ends at @ts or, if that is NULL, the mean run. */
void evlist_source__offer(struct evlist_source *s, const struct timespec *ts);

#endif /* __PERF_ANALYSIS_EVLIST_SOURCE_H */
