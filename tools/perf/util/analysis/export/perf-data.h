/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_EXPORT_PERF_DATA_H
#define __PERF_ANALYSIS_EXPORT_PERF_DATA_H

#include <stdbool.h>

struct evsel;
struct trace;
union perf_event;

/*
 * Writes a trace as perf.data. Any perf reads the samples and the waits, with their call chains.
 * The whole trace goes along as trace/file.h describes.
 */

/*
 * Write a whole recording to @fd, an empty regular file. Its header gets this command line, such as
 * { "stat", "--locate", "./app" }, with its secrets masked. Returns 0 or -errno.
 */
int trace__write_file(const struct trace *trace, int fd, int argc, const char **argv);

/**
 * struct trace_output - Where the records of a trace go.
 * @clock: The event of the clock's samples, or NULL to leave them out. Each event has an id.
 * @waits: That of TRACE__WAITS.
 * @bytes: That of TRACE__BYTES.
 * @shared: The kernel writes to the recording too, so it has the threads' names and JIT mappings.
 * @write: Takes a record. Returns 0, or an error that ends the writing.
 * @data: For @write.
 */
struct trace_output {
	struct evsel *clock, *waits, *bytes;
	bool shared;
	int (*write)(void *data, union perf_event *event);
	void *data;
};

/* For a recording whose header is another's to write. Returns 0, or the error of @write. */
int trace__write_records(const struct trace *trace, const struct trace_output *output);
/* Give one of its events the sample type that it is written with. */
void evsel__config_trace(struct evsel *evsel);

#endif /* __PERF_ANALYSIS_EXPORT_PERF_DATA_H */
