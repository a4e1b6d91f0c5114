/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_EXPORT_FIREFOX_TABLES_H
#define __PERF_ANALYSIS_EXPORT_FIREFOX_TABLES_H

#include <stdio.h>

struct stacks;

/* The tables that the threads of a Firefox profile share: strings, functions, frames and stacks. */
struct firefox_tables;

struct firefox_tables *firefox_tables__new(struct stacks *stacks);
void firefox_tables__delete(struct firefox_tables *tables);
/* These return the row, which is added if it is new. @text is a string of the stacks. */
int firefox_tables__string(struct firefox_tables *tables, const char *text);
/* Its innermost frame has the category. */
int firefox_tables__stack(struct firefox_tables *tables, int stack, int category);
/* As the member "shared" of a JSON object. */
void firefox_tables__print(const struct firefox_tables *tables, FILE *out);

/* A further member of a table, of @nr ints that are @stride bytes apart. -1 is null. */
void firefox__column(FILE *out, const char *name, const int *first, size_t stride, int nr);
/* One in which each row has the same JSON. */
void firefox__constant(FILE *out, const char *name, const char *json, int nr);

#endif /* __PERF_ANALYSIS_EXPORT_FIREFOX_TABLES_H */
