// SPDX-License-Identifier: GPL-2.0
#include "analysis/saved/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/types.h>

static bool is_mark(char c)
{
	return c == '.' || c == ',' || c == '\'' || c == ' ' || c == '_';
}

/* The end of the digits and marks that @text starts with. */
static const char *mantissa_end(const char *text)
{
	while (isdigit(*text) || (is_mark(*text) && isdigit(text[1])))
		text++;
	return text;
}

bool saved_number__is(const char *text)
{
	if (!isdigit(*text))
		return false;
	text = mantissa_end(text);
	if (tolower(*text) == 'e' && isdigit(text[1 + (text[1] == '+' || text[1] == '-')]))
		text += 2 + strspn(text + 2, "0123456789");
	return !*text;
}

/* Groups are of three digits, or in India of two before the last. */
static bool well_grouped(const char *text, const char *end)
{
	char mark = 0;
	int digits = 0;

	for (; text < end; text++) {
		if (isdigit(*text)) {
			digits++;
			continue;
		}
		if (digits > 3 || (mark && (digits < 2 || mark != *text)))
			return false;
		mark = *text;
		digits = 0;
	}
	return !mark || digits == 3;
}

/* Is @mark, the last one, the decimal mark? Returns -1 if there is no telling. */
static int is_decimal(const char *text, const char *mark, const char *end, enum number_kind kind,
		      const struct number_style *style)
{
	const char *first = text + strspn(text, "0123456789");

	if (*mark != '.' && *mark != ',')
		return false;
	if (first != mark)
		return *first != *mark;
	if (end - mark != 4 || mark - text > 3 || *text == '0' || *end || kind == NUMBER__SMALL)
		return true;
	if (!style->decimal)
		return kind == NUMBER__WHOLE ? false : -1;
	if (style->decimal != *mark)
		return false;
	/* A spreadsheet may have given a whole number three decimals. */
	return kind == NUMBER__WHOLE && strncmp(mark + 1, "000", 3) ? -1 : true;
}

enum number_status saved_number__parse(const char *text, enum number_kind kind,
				       struct number_style *style, double *value)
{
	const char *end, *mark, *at;
	double whole = 0, fraction = 0, unit = 1;
	u64 digits = 0;
	int decimal;

	for (at = text; isdigit(*at) && at - text < 19; at++)
		digits = digits * 10 + (*at - '0');
	*value = digits;
	if (!*at && at != text)
		return NUMBER__OK;
	/* Most of the rest are perf's own "100.00" and timestamps. */
	if (*at == '.' && at != text && kind == NUMBER__SMALL) {
		for (end = at + 1; isdigit(*end) && end - text < 19; end++, unit *= 10)
			digits = digits * 10 + (*end - '0');
		if (!*end && unit > 1) {
			style->decimal = '.';
			*value = digits / unit;
			return NUMBER__OK;
		}
		unit = 1;
	}
	if (!saved_number__is(text))
		return NUMBER__NOT_ONE;

	end = mantissa_end(at);
	for (mark = end - 1; mark > text && isdigit(*mark); mark--)
		;
	decimal = mark > text ? is_decimal(text, mark, end, kind, style) : false;
	if (decimal < 0)
		return NUMBER__AMBIGUOUS;
	if (!well_grouped(text, decimal ? mark : end))
		return NUMBER__NOT_ONE;
	if (decimal)
		style->decimal = *mark;
	else if (*mark == '.' || *mark == ',')
		style->decimal = *mark == '.' ? ',' : '.';

	for (at = text; at < (decimal ? mark : end); at++) {
		if (isdigit(*at))
			whole = whole * 10 + (*at - '0');
	}
	for (at++; at < end && unit < 1e15; at++, unit *= 10)
		fraction = fraction * 10 + (*at - '0');
	*value = whole + fraction / unit;
	if (*end)
		*value *= pow(10, strtol(end + 1, NULL, 10));
	return isfinite(*value) ? NUMBER__OK : NUMBER__NOT_ONE;
}
