/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_FILE_H
#define __PERF_ANALYSIS_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* Files that are written whole, and never over one that is still to be read. */

/* Are they one regular file, or would they be once made? "-" is standard input; NULL is none. */
bool file__same(const char *a, const char *b);

/*
 * Give @path these contents. A regular file is replaced at once or not at all. 0, or -1 and errno.
 */
int file__replace(const char *path, const char *data, size_t size);

#endif /* __PERF_ANALYSIS_FILE_H */
