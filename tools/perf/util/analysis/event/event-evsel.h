/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_EVENT_EVSEL_H
#define __PERF_ANALYSIS_EVENT_EVSEL_H

#include "analysis/event/event-id.h"

struct evsel;
struct perf_env;

/* @env is the header of the perf.data file that @evsel came from, or NULL for this machine. */
void evsel__identify(struct evsel *evsel, const struct cpu_model *model, struct perf_env *env,
		     struct event_id *id);

#endif /* __PERF_ANALYSIS_EVENT_EVSEL_H */
