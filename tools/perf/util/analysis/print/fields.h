/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_FIELDS_H
#define __PERF_ANALYSIS_FIELDS_H

#include <stdbool.h>
#include <stddef.h>

struct printer;

/* A record that is written as JSON or as CSV from one list. */

enum field_type { FIELD__TEXT, FIELD__NUMBER, FIELD__TRUTH };

/* NULL, NaN and -1 are unknown, and JSON then omits an @extra field. */
struct field {
	const char *key;
	enum field_type type;
	const char *text;
	double number;
	int decimals;
	bool extra;
};

#define FIELD_TEXT(key, text, extra)	{ key, FIELD__TEXT, text, 0, 0, extra }
#define FIELD_TRUTH(key, truth, extra)	{ key, FIELD__TRUTH, NULL, truth, 0, extra }
#define FIELD_NUMBER(key, number, decimals, extra) \
	{ key, FIELD__NUMBER, NULL, number, decimals, extra }

/* Print fields as JSON or CSV. Until @p->rows is set, CSV gets their keys: its header. */
void printer__fields(const struct printer *p, const struct field *fields, size_t nr, bool first);

#endif /* __PERF_ANALYSIS_FIELDS_H */
