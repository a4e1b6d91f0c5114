/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_INTERVAL_STREAM_H
#define __PERF_INTERVAL_STREAM_H

#include <stdatomic.h>
#include <stdio.h>

/*
 * A stream that collects an interval's output in memory, and writes it to @output when flushed.
 * Once *@ending is set, it gives up on a reader that has stopped reading.
 */
FILE *interval_stream(FILE *output, const atomic_int *ending);

#endif /* __PERF_INTERVAL_STREAM_H */
