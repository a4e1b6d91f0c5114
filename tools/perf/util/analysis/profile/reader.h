/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PROFILE_READER_H
#define __PERF_ANALYSIS_PROFILE_READER_H

#include "analysis/profile/recording.h"

/* All of one event, whatever the filters: the sum of its periods, and its count at the end. */
struct event_total {
	double sampled, counted;
	bool has_count;
};

/**
 * struct sample_reader - How far a recording has been read.
 * @add: Takes a sample. It is NULL until the events are known: a pipe has them later than a file.
 * @is_needed: Optional: do other samples refer to this one?
 * @finish: Optional: adds what @add has held back, and frees @state.
 * @state: For those.
 * @trace: Collects the trace, if there is one. The samples then count for nothing.
 * @start: The time of the first sample.
 * @clock: The event that gives the running time, or NULL if cycles do.
 * @cycles: The sum of the periods of those.
 * @seconds: How long they took, going by their frequency.
 * @totals: By the index of an evsel.
 * @nr_totals: How many.
 * @nr_coarsened: How many entries a timeline had when it was last made coarser.
 * @inlines: What symbol_conf.inline_name was.
 */
struct sample_reader {
	int (*add)(struct recording *rec, struct perf_sample *sample, struct addr_location *al);
	bool (*is_needed)(const struct perf_sample *sample);
	void (*finish)(struct recording *rec);
	void *state;
	struct trace_reader *trace;
	u64 start;
	struct evsel *clock;
	double cycles, seconds;
	struct event_total *totals;
	int nr_totals, nr_coarsened;
	bool inlines;
};

struct event_total *sample_reader__total(struct sample_reader *reader, const struct evsel *evsel);

/*
 * Give @entry the keys and the stack of a sample; the stack -1 if a filter drops it. With @follow
 * the thread's callchain cursor is left with the chain, from the innermost frame. 0 or -ENOMEM.
 */
int recording__place(struct recording *rec, struct perf_sample *sample, struct addr_location *al,
		     bool follow, struct profile_entry *entry);

/* Take the reading over if the recording is of format 3, which has waits but no trace. */
void version3__start(struct recording *rec);

#endif /* __PERF_ANALYSIS_PROFILE_READER_H */
