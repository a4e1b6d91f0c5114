/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_TRACE_FILE_H
#define __PERF_ANALYSIS_TRACE_FILE_H

#include "tool.h"

struct evlist;
struct perf_sample;
struct trace;

/*
 * A trace in perf.data. Any perf reads the samples, with their call chains. The whole trace, names
 * and lines too, is the raw data of the samples of a dummy event, so it is analysed again without
 * the program's files.
 */

/* Write a whole recording to @fd, with this command line in its header. Returns 0 or -errno. */
int trace__write_file(const struct trace *trace, int fd, int argc, const char **argv);

/* Collects a trace from the samples of a recording. */
struct trace_reader;

/* NULL if the recording with these events has no trace. */
struct trace_reader *trace_reader__new(struct evlist *evlist);
/* Show it every sample, before any filter. */
void trace_reader__add(struct trace_reader *reader, const struct perf_sample *sample);
/* Free the reader. Returns the trace, or NULL after printing why it is not whole. */
struct trace *trace_reader__finish(struct trace_reader *reader);

#endif /* __PERF_ANALYSIS_TRACE_FILE_H */
