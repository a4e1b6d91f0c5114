/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_FILE_H
#define __PERF_ANALYSIS_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* Files that are written whole, and never over one that is still to be read. */

/* Are they one regular file, or would they be once made? "-" is standard input; NULL is none. */
bool file__same(const char *a, const char *b);

/* The pictures and exports. Each is a row of the table in file.c. */
enum export_kind {
	EXPORT__SVG,
	EXPORT__PROMETHEUS,
	EXPORT__FIREFOX,
	EXPORT__FOLDED,
};

/*
 * An option whose file name was forgotten takes the next word, which may be a recording or the
 * program. So an export replaces only an empty file, or one of its own kind. Check that before any
 * work is done. @path may be NULL. This and the next return 0, or -1 after printing an error.
 */
int file__check_export(const char *path, enum export_kind kind);

/*
 * Check once more, and give @path these contents. A regular file, or one that links lead to, is
 * replaced at once or not at all, and keeps its owner and mode. One that may be written but not
 * replaced, such as another user's, is written over once the space is there. A read-only one is
 * refused.
 */
int file__export(const char *path, enum export_kind kind, const char *data, size_t size);

/* For an export too large to hold: check once more, and open it. NULL after printing an error. */
FILE *file__start_export(const char *path, enum export_kind kind);
/* Close @out. Returns 0, or -1 after printing an error if not all was written. */
int file__end_export(FILE *out, const char *path, enum export_kind kind);

/* As fopen(path, "we"), but the file keeps what it has until there is something to write to it. */
FILE *file__open_output(const char *path);

#endif /* __PERF_ANALYSIS_FILE_H */
