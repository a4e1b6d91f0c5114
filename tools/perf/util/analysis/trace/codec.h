/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_TRACE_CODEC_H
#define __PERF_ANALYSIS_TRACE_CODEC_H

#include <stddef.h>

struct trace;

/* A trace as bytes, which are the same on any machine. */

/* Returns bytes that the caller frees. */
char *trace__encode(const struct trace *trace, size_t *size);

/*
 * Bytes may follow the trace. It has no counters, but its samples of them are of events 1 to
 * @nr_evsels - 1. Returns NULL, and what is wrong in *@problem, unless it is whole and consistent.
 */
struct trace *trace__decode(const void *bytes, size_t size, int nr_evsels, const char **problem);

#endif /* __PERF_ANALYSIS_TRACE_CODEC_H */
