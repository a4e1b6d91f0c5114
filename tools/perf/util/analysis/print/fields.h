/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PRINT_FIELDS_H
#define __PERF_ANALYSIS_PRINT_FIELDS_H

#include <stdbool.h>
#include <stdio.h>

struct printer;

/**
 * struct fields - Writes lines of JSON or of CSV, from the same calls.
 * @out: Takes each line whole, since it may have no buffer.
 * @sep: CSV's separator, or NULL for JSON.
 * @header: CSV gets the keys instead of the values.
 * @started: The line, list or item has something in it.
 * @line: The line so far.
 * @text: What @line has written.
 * @len: Its length.
 * @kept: How much of that starts the next line too.
 */
struct fields {
	FILE *out;
	const char *sep;
	bool header, started;
	FILE *line;
	char *text;
	size_t len, kept;
};

void fields__init(struct fields *f, const struct printer *p);
void fields__exit(struct fields *f);
void fields__end_line(struct fields *f);

/* Start each line with the fields so far, until they are forgotten. */
void fields__keep(struct fields *f);
void fields__forget(struct fields *f);

/* NULL, "", NaN and -1 are unknown: null in JSON, and empty in CSV. */
void fields__text(struct fields *f, const char *key, const char *text);
void fields__number(struct fields *f, const char *key, double number, int decimals);
void fields__truth(struct fields *f, const char *key, int truth);
/* JSON leaves these out if they are unknown. */
void fields__extra_text(struct fields *f, const char *key, const char *text);
void fields__extra_number(struct fields *f, const char *key, double number, int decimals);

/* For JSON only: a list of objects, whose fields each follow an item; and a list of strings. */
void fields__list(struct fields *f, const char *key);
void fields__item(struct fields *f);
void fields__end_list(struct fields *f);
void fields__texts(struct fields *f, const char *key, const char * const *texts, int nr);

#endif /* __PERF_ANALYSIS_PRINT_FIELDS_H */
