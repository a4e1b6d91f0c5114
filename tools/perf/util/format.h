/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_FORMAT_H
#define __PERF_FORMAT_H

#include <locale.h>
#include <stdbool.h>
#include <stdio.h>

struct strbuf;

/* Numbers and text, written so that the program reading them gets them back unchanged. */

#define FORMAT_FIXED_LEN 64

/**
 * format__fixed() - Write what "%.*f" writes in the C locale.
 * @buf: Room for FORMAT_FIXED_LEN bytes.
 * @value: The number.
 * @decimals: 0 to 9.
 *
 * Return: The length.
 */
int format__fixed(char *buf, double value, int decimals);

/* Decimals that show three digits of @value, and at least @least. */
int format__decimals(double value, int least);

/* Write a number, or @unknown if it is not finite. */
void format__number(FILE *out, double value, int decimals, const char *unknown);

/*
 * The name of a task, symbol or file can be any bytes. A writer puts a '?' for a byte that is not
 * UTF-8 and for a control character, unless its format has an escape for it.
 */

/* Write a name for a terminal. Of the control characters it keeps the tab; the second, newlines. */
void format__text(FILE *out, const char *text);
void format__lines(FILE *out, const char *text);

/* Make @text what format__text() would write, which is as long. Returns it. */
char *format__clean(char *text);

/* For "%.*s": how many bytes of @text make whole characters, up to @most. */
int format__cut(const char *text, int most);

/* Write a JSON string, or null. */
void format__json(FILE *out, const char *text);

/* Write a CSV field, quoted if need be and never as something a spreadsheet would run. */
void format__csv(FILE *out, const char *text, const char *sep);

void format__xml(FILE *out, const char *text);

/* Write the value of a label in Prometheus's text format, without its quotes. */
void format__label(FILE *out, const char *text);

/* Append a space and @word, quoted for a POSIX shell if need be. */
void format__shell(struct strbuf *command, const char *word);

/* Write @text in lines of at most 80 columns, the first after @first, the rest after @rest. */
void format__wrap(FILE *out, const char *first, const char *rest, const char *text);

/* Make '.' the decimal point until the result is given to uselocale(). */
locale_t format__use_c_locale(void);

#endif /* __PERF_FORMAT_H */
