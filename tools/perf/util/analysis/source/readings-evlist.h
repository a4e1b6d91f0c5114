/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_READINGS_EVLIST_H
#define __PERF_ANALYSIS_READINGS_EVLIST_H

#include "analysis/core/readings.h"
#include "analysis/event/event-id.h"
#include "stat.h"

struct perf_env;

/*
 * Readings from an evlist. @env is the header of the perf.data file that it came from, or NULL
 * for counters on this machine.
 */

/* Set the model and the SMT state from a header, unless they are set. */
void readings__describe_machine(struct readings *r, const struct perf_env *env);

/* For 'perf stat record': that, and how much of the machine was measured. */
void readings__describe_recorded(struct readings *r, struct perf_env *env, struct evlist *evlist,
				 const struct perf_stat_config *config);

/*
 * Add the events and places to readings that have a model. Do it once the counters have been
 * opened, which can change their exclude bits and names. @config may be NULL: one scope.
 */
void readings__add_evlist(struct readings *r, struct evlist *evlist,
			  struct perf_stat_config *config, struct perf_env *env);

/* The same without readings__alloc(), so that events with no evsel can follow. */
void readings__add_evsels(struct readings *r, struct evlist *evlist,
			  struct perf_stat_config *config, struct perf_env *env);

/* Copy the counts that perf_stat_process_counter() left. */
void readings__load_evlist(struct readings *r);

/* The same for one event, from any evsel that counted it with the same aggregation. */
void readings__load_evsel(struct readings *r, int event, struct evsel *evsel);

enum scope_kind aggr_mode__scope_kind(enum aggr_mode mode);

/* The index of @evsel in @r->events, or -1. */
int readings__index(const struct readings *r, const struct evsel *evsel);

#endif /* __PERF_ANALYSIS_READINGS_EVLIST_H */
