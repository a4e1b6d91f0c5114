/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_LINES_H
#define __PERF_ANALYSIS_LINES_H

#include <linux/compiler.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

/*
 * From an address to its line, and those of the calls that it was inlined into.
 *
 * srcline.c does that too, but walks a whole unit for each address, and finds no unit in what
 * clang wrote. Here a unit is walked once, and only if an address falls in it, so the size of
 * the debug information hardly matters. Nothing is fetched from a debuginfod server.
 */

/**
 * struct source_line - A line of a function.
 * @function: Its name, or NULL if unknown.
 * @file: The path, absolute unless the compiler was told otherwise; or NULL if unknown.
 * @line: From 1; 0 if unknown.
 */
struct source_line {
	char *function, *file;
	int line;
};

struct line_tables;

#ifdef HAVE_LIBDW_SUPPORT

#define LINE_TABLES__SUPPORTED 1

/* NULL if the file has none. */
struct line_tables *line_tables__open(const char *path);
void line_tables__close(struct line_tables *tables);
/* Is the .dwo file of @addr missing? Then its line is known, but not what was inlined where. */
bool line_tables__lack_split_file(const struct line_tables *tables, u64 addr);

/**
 * line_tables__find() - Look an address up.
 * @tables: The tables.
 * @addr: As objdump has it.
 * @lines: Gets an array, from the innermost inlined function to the one that was called. The
 *         caller frees it, and the strings in it.
 *
 * Return: Its length, which is 0 if the tables do not cover @addr.
 */
int line_tables__find(struct line_tables *tables, u64 addr, struct source_line **lines);

#else

#define LINE_TABLES__SUPPORTED 0

static inline struct line_tables *line_tables__open(const char *path __maybe_unused)
{
	return NULL;
}

static inline bool line_tables__lack_split_file(const struct line_tables *tables __maybe_unused,
						u64 addr __maybe_unused)
{
	return false;
}

static inline void line_tables__close(struct line_tables *tables __maybe_unused)
{
}

static inline int line_tables__find(struct line_tables *tables __maybe_unused,
				    u64 addr __maybe_unused,
				    struct source_line **lines __maybe_unused)
{
	return 0;
}

#endif /* HAVE_LIBDW_SUPPORT */

#endif /* __PERF_ANALYSIS_LINES_H */
