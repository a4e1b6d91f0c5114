/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SAMPLES_H
#define __PERF_ANALYSIS_SAMPLES_H

#include "analysis/core/readings.h"
#include "analysis/core/stacks.h"
#include "analysis/source/source.h"

struct callchain_cursor;
struct perf_sample;
struct perf_session;

/**
 * struct sample_source - The hists that 'perf report' has filled, as one round of readings.
 * @source: The interface.
 * @session: The recording.
 * @sort: The sort keys, which say what a scope is. The first scope is the whole.
 * @model: If not empty, overrides the header's.
 * @smt: Likewise.
 * @stacks: The call chains of the samples of cycles, if they were added.
 * @entries: Private: by scope less 1, the entry of the first event.
 * @read: Private.
 */
struct sample_source {
	struct source source;
	struct perf_session *session;
	const char *sort;
	struct cpu_model model;
	enum smt_state smt;
	struct stacks stacks;
	struct sample_entry *entries;
	bool read;
};

/* Set @session and @sort first, and @model and @smt if they were given. */
void sample_source__init(struct sample_source *s);
void sample_source__exit(struct sample_source *s);

/* The first of these sort keys that cannot make scopes, or NULL. The caller frees it. */
char *sort_keys__unknown(const char *sort);

/* Add the chain of a sample that has just been resolved. */
void sample_source__add_stack(struct sample_source *s, const struct perf_sample *sample,
			      struct callchain_cursor *cursor);

#endif /* __PERF_ANALYSIS_SAMPLES_H */
