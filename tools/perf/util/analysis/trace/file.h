/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_TRACE_FILE_H
#define __PERF_ANALYSIS_TRACE_FILE_H

#include <stddef.h>

struct evlist;
struct perf_sample;
struct trace;

/*
 * A trace as bytes, which are the same on any machine. In perf.data they are the raw data of the
 * samples of a dummy event, names and lines too, so it needs none of the program's files.
 */

/* The names of the events: the clock, where threads waited, and the trace. */
#define TRACE__CLOCK	"cpu-clock"
#define TRACE__WAITS	"wall_waits"
#define TRACE__BYTES	"wall_trace"

/* Returns bytes that the caller frees. */
char *trace__encode(const struct trace *trace, size_t *size);
/*
 * Bytes may follow the trace. It has no counters, but its samples of them are of events 1 to
 * @nr_evsels - 1. Returns NULL, and what is wrong in *@problem, unless it is whole and consistent.
 */
struct trace *trace__decode(const void *bytes, size_t size, int nr_evsels, const char **problem);

/* Collects a trace from the samples of a recording. NULL if these events have none. */
struct trace_reader *trace_reader__new(struct evlist *evlist);
/* Show it every sample, before any filter. */
void trace_reader__add(struct trace_reader *reader, const struct perf_sample *sample);
/*
 * Free the reader. Returns the trace, whose counters are all the events of the recording; or NULL
 * after printing why it is not whole.
 */
struct trace *trace_reader__finish(struct trace_reader *reader);

#endif /* __PERF_ANALYSIS_TRACE_FILE_H */
