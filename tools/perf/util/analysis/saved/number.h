/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SAVED_NUMBER_H
#define __PERF_ANALYSIS_SAVED_NUMBER_H

#include <stdbool.h>

/*
 * Numbers as any locale or spreadsheet writes them: 1,234,567.89, 1.234.567,89, 1 234 567,
 * 1'234'567, 12,34,567 and 1.23457E+6.
 */

/* The decimal mark that a file has shown so far: '.', ',' or 0. */
struct number_style {
	char decimal;
};

enum number_status {
	NUMBER__OK,
	NUMBER__NOT_ONE,
	NUMBER__AMBIGUOUS,	/* 1,234 could be either */
};

enum number_kind {
	NUMBER__ANY,
	NUMBER__WHOLE,		/* a count of events: 1.234 is not a fraction */
	NUMBER__SMALL,		/* seconds or a percentage: 1.234 is not grouped */
};

/* Does it look like a number? It may still be a malformed one. */
bool saved_number__is(const char *text);

/* Read it if it is only digits, as nearly all are. */
static inline bool saved_number__digits(const char *text, double *value)
{
	unsigned long long digits = 0;
	int len;

	for (len = 0; text[len] >= '0' && text[len] <= '9' && len < 19; len++)
		digits = digits * 10 + (text[len] - '0');
	*value = digits;
	return len && !text[len];
}

/* Read all of @text, and learn from it which decimal mark the file has. */
enum number_status saved_number__parse(const char *text, enum number_kind kind,
				       struct number_style *style, double *value);

#endif /* __PERF_ANALYSIS_SAVED_NUMBER_H */
