/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PROFILE_READER_H
#define __PERF_ANALYSIS_PROFILE_READER_H

#include "analysis/profile/recording.h"

/* All of one event, whatever the filters: the sum of its periods, and its count at the end. */
struct event_total {
	double sampled, counted;
	bool has_count;
};

/* How far a recording has been read. */
struct sample_reader {
	/* NULL until the events are known: a pipe has them later than a file. */
	void (*add)(struct recording *rec, struct perf_sample *sample, struct addr_location *al);
	/* Optional: do other samples refer to this one? */
	bool (*is_needed)(const struct perf_sample *sample);
	/* Optional: add what was held back, and free @state. */
	void (*finish)(struct recording *rec);
	void *state;
	struct trace_reader *trace;	/* if there is one, the samples count for nothing */
	u64 start;			/* the time of the first sample */
	struct evsel *clock;		/* gives the running time; or NULL if cycles do */
	double cycles, seconds;		/* all of those, and how long they took */
	struct event_total *totals;	/* by the index of an evsel */
	int nr_totals;
	int nr_coarsened;		/* a timeline's entries when it was last coarsened */
	bool inlines;			/* what symbol_conf.inline_name was */
};

struct event_total *sample_reader__total(struct sample_reader *reader, const struct evsel *evsel);

/*
 * A sample as an entry, whose stack is -1 if a filter drops it. With @follow the thread's callchain
 * cursor is left with the chain, from the innermost frame.
 */
struct profile_entry recording__place(struct recording *rec, struct perf_sample *sample,
				      struct addr_location *al, bool follow);

/* Take the reading over if the recording is of format 3, which has waits but no trace. */
void version3__start(struct recording *rec);

#endif /* __PERF_ANALYSIS_PROFILE_READER_H */
