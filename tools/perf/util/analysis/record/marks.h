/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_RECORD_MARKS_H
#define __PERF_ANALYSIS_RECORD_MARKS_H

#include <linux/types.h>
#include <stdbool.h>

struct trace;

/*
 * Marker files, as samply has them: marker-PID.txt or marker-PID-TID.txt, with a line
 * "START END NAME" for each instance of a region, in nanoseconds of CLOCK_MONOTONIC.
 */

/* Those that the program has mapped, held open. A zeroed one is empty. */
struct marker_files {
	struct marker_file *items;
	int nr;
	s64 offset;	/* of the clock of a process in a time namespace, or 0 */
};

/* Process @pid has mapped @path, which may be any file. Returns whether it is a marker file. */
bool marker_files__mapped(struct marker_files *files, int pid, const char *path);
/*
 * Once the trace has its threads and its end: add the marks of those files, and of the files of
 * its processes in the working folder and $TMPDIR. A line that cannot be read adds an object of the
 * kind OBJECT__BAD_MARK. It leaves @files empty; with no @trace, that is all it does.
 */
void marker_files__read(struct marker_files *files, struct trace *trace);

#endif /* __PERF_ANALYSIS_RECORD_MARKS_H */
