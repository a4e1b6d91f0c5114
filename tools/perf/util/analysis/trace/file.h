/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_TRACE_FILE_H
#define __PERF_ANALYSIS_TRACE_FILE_H

#include <stdbool.h>

struct evlist;
struct evsel;
struct perf_sample;
struct trace;
union perf_event;

/*
 * A trace in perf.data. Any perf reads the samples, with their call chains. The whole trace, names
 * and lines too, is the raw data of the samples of a dummy event, so it is analysed again without
 * the program's files.
 */

/* The names of the events: the clock, where threads waited, and the trace. */
#define TRACE__CLOCK	"cpu-clock"
#define TRACE__WAITS	"wall_waits"
#define TRACE__BYTES	"wall_trace"

/*
 * Write a whole recording to @fd, an empty regular file. Its header gets this command line, such as
 * { "stat", "--locate", "./app" }, with its secrets masked. Returns 0 or -errno.
 */
int trace__write_file(const struct trace *trace, int fd, int argc, const char **argv);

/* Give one of those events, or a counter of the trace, the sample type that it is written with. */
void evsel__config_trace(struct evsel *evsel);

/**
 * struct trace_output - Where the records of a trace go.
 * @clock: The event of the clock's samples, or NULL to leave them out. Each event has an id.
 * @waits: That of TRACE__WAITS.
 * @bytes: That of TRACE__BYTES.
 * @counters: Optional: by the indices of the trace's counters, with NULL after the last.
 * @shared: The kernel writes to the recording too, so it has the threads' names and JIT mappings.
 * @write: Takes a record. Returns 0, or an error that ends the writing.
 * @data: For @write.
 */
struct trace_output {
	struct evsel *clock, *waits, *bytes, **counters;
	bool shared;
	int (*write)(void *data, union perf_event *event);
	void *data;
};

/* For a recording whose header is another's to write. Returns 0, or the error of @write. */
int trace__write_records(const struct trace *trace, const struct trace_output *output);

/* Collects a trace from the samples of a recording. */
struct trace_reader;

/* NULL if the recording with these events has no trace. */
struct trace_reader *trace_reader__new(struct evlist *evlist);
/* Show it every sample, before any filter. */
void trace_reader__add(struct trace_reader *reader, const struct perf_sample *sample);
/*
 * Free the reader. Returns the trace, whose counters are all the events of the recording; or NULL
 * after printing why it is not whole.
 */
struct trace *trace_reader__finish(struct trace_reader *reader);

#endif /* __PERF_ANALYSIS_TRACE_FILE_H */
