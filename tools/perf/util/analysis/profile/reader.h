/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PROFILE_READER_H
#define __PERF_ANALYSIS_PROFILE_READER_H

#include "analysis/profile/recording.h"

struct version3;

/* What the files that read samples share. */

/**
 * struct sample_reader - How far a recording has been read.
 * @stacks: Those of the samples.
 * @start: The time of the first sample.
 * @clock: The event that gives the running time, or NULL if cycles do.
 * @cycles: The sum of the periods of those.
 * @seconds: How long they took, going by their frequency.
 * @trace: Collects the trace, if there is one.
 * @version3: Divides the time, if the recording is of that format.
 * @nr_coarsened: How many entries a timeline had when it was last made coarser.
 * @has_events: The events have been looked at. Through a pipe, they come with the first sample.
 * @inlines: What symbol_conf.inline_name was.
 */
struct sample_reader {
	struct stacks *stacks;
	u64 start;
	struct evsel *clock;
	double cycles, seconds;
	struct trace_reader *trace;
	struct version3 *version3;
	int nr_coarsened;
	bool has_events, inlines;
};

/*
 * Give @entry the keys and the stack of a sample; the stack -1 if a filter drops it. With @follow
 * the thread's callchain cursor is left with the chain, from the innermost frame. 0 or -ENOMEM.
 */
int recording__place(struct recording *rec, struct perf_sample *sample, struct addr_location *al,
		     bool follow, struct profile_entry *entry);

/* If @rec is to be a timeline, give its profile the keys and the quantum for a run of @ns, or 0. */
void recording__start_timeline(struct recording *rec, u64 ns);
/* Find the critical path of the recording's trace, and add it. 0, or -1 after an error. */
int recording__add_path(struct recording *rec);
/* Free that, and the trace if it is from a file. */
void recording__free_path(struct recording *rec);

/* @file may be NULL. */
void recording_file__delete(struct recording_file *file);

/* The recordings of --wall-clock that have no trace. */
bool evlist__is_version3(struct evlist *evlist);
/* Do other samples refer to this one? */
bool version3__needs(const struct perf_sample *sample);
int version3__add(struct recording *rec, struct perf_sample *sample, struct addr_location *al);
void version3__finish(struct recording *rec);

#endif /* __PERF_ANALYSIS_PROFILE_READER_H */
