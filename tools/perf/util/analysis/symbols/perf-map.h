/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SYMBOLS_PERF_MAP_H
#define __PERF_ANALYSIS_SYMBOLS_PERF_MAP_H

#include "analysis/symbols/binary.h"

/* The names that a JIT gives its code: see tools/perf/Documentation/jit-interface.txt. */

/* The module of the code that the live process @pid writes, in @language if that is known. */
struct binary *perf_map__binary(struct stacks *stacks, int pid, enum language language);
/* Read its map for these frames, which are in the order of their addresses. */
void perf_map__name_frames(struct binary *binary, struct frame **frames, int nr);
/*
 * Take a name in a map apart, into the function, the file and the line of @frame:
 *
 *	JS:*distance /home/u/hot.js:2:18
 *	double app.Hot.distance(double[])
 *	py::distance:/home/u/hot.py
 */
void perf_map__name_frame(struct binary *binary, struct frame *frame, const char *name);
/* The file that a Java class is in by convention: "app/Hot.java" for "app.Hot$1.run". */
const char *java__file_of(struct stacks *stacks, const char *method);

#endif /* __PERF_ANALYSIS_SYMBOLS_PERF_MAP_H */
