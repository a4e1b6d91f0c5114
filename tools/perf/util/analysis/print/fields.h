/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PRINT_FIELDS_H
#define __PERF_ANALYSIS_PRINT_FIELDS_H

#include <stdbool.h>
#include <stdio.h>

struct printer;

/**
 * struct fields - Writes lines of JSON or of CSV, from the same calls.
 * @out: The stream.
 * @sep: CSV's separator, or NULL for JSON.
 * @prefix: What each line starts with.
 * @before: What the next field has to follow.
 * @header: In this line, CSV gets the keys instead of the values.
 * @len: How much of @text is still to be written.
 * @text: There can be millions of fields of a few bytes: a call to stdio for each would dominate.
 */
struct fields {
	FILE *out;
	const char *sep, *prefix, *before;
	bool header;
	size_t len;
	char text[1024];
};

/* With @header, CSV starts with a line of keys. */
void fields__init(struct fields *f, const struct printer *p, bool header);
void fields__end_line(struct fields *f);
/* Only for a caller that writes to @out itself, in the middle of a line. */
void fields__flush(struct fields *f);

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
