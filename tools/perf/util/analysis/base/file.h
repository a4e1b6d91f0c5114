/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_FILE_H
#define __PERF_ANALYSIS_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* Files that are written whole, and never over one that is still to be read. */

/* Are they one regular file, or would they be once made? "-" is standard input; NULL is none. */
bool file__same(const char *a, const char *b);

/*
 * Give @path these contents. Returns 0, or -1 and errno. A regular file, or one that links lead
 * to, is replaced at once or not at all, and keeps its owner and mode. One that may be written but
 * not replaced, such as another user's, is written over once the space is there. A read-only one
 * is refused.
 */
int file__replace(const char *path, const char *data, size_t size);

/* As fopen(path, "we"), but the file keeps what it has until there is something to write to it. */
FILE *file__open_output(const char *path);

#endif /* __PERF_ANALYSIS_FILE_H */
