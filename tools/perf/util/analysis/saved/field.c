// SPDX-License-Identifier: GPL-2.0
/* What the layouts share: reading a number, and telling what a field is. */
#include "analysis/saved/parser.h"

/* Is there a decimal mark or a separator here, with more digits after it? */
static inline bool is_mark(const char *at)
{
	return (*at == '.' || *at == ',' || *at == '\'' || *at == ' ' || *at == '_') &&
	       isdigit(at[1]);
}

bool saved__is_number(const char *text)
{
	if (!isdigit(*text))
		return false;
	do {
		while (isdigit(*++text))
			;
	} while (is_mark(text));
	if (tolower(*text) == 'e' && isdigit(text[1 + (text[1] == '+' || text[1] == '-')]))
		text += 2 + strspn(text + 2, DIGITS);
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
		      char decimal)
{
	const char *first = text;

	if (*mark != '.' && *mark != ',')
		return false;
	while (isdigit(*first))
		first++;
	if (first != mark)
		return *first != *mark;
	if (end - mark != 4 || mark - text > 3 || *text == '0' || *end || kind == NUMBER__SMALL)
		return true;
	if (!decimal)
		return kind == NUMBER__WHOLE ? false : -1;
	if (decimal != *mark)
		return false;
	/* A spreadsheet may have given a whole number three decimals. */
	return kind == NUMBER__WHOLE && strncmp(mark + 1, "000", 3) ? -1 : true;
}

/* Returns where the digits end. Each that does not fit is a power of ten. */
static inline const char *add_digits(const char *text, u64 *digits, int *power)
{
	for (; *text >= '0' && *text <= '9'; text++) {
		if (*digits <= (~0ULL - 9) / 10)
			*digits = *digits * 10 + (*text - '0');
		else
			++*power;
	}
	return text;
}

double saved__number(const char *text, enum number_kind kind, char *decimal)
{
	const char *end, *mark = NULL;
	double value, unit = 1;
	int fraction, power = 0;
	u64 digits = 0;

	if (!isdigit(*text))
		return NAN;
	end = add_digits(text, &digits, &power);
	/* Nearly all are only digits. */
	if (!*end && !power)
		return digits;
	while (is_mark(end)) {
		mark = end;
		end = add_digits(mark + 1, &digits, &power);
	}
	if (*end && !saved__is_number(text))
		return NAN;
	fraction = mark ? is_decimal(text, mark, end, kind, *decimal) : false;
	if (fraction < 0)
		return NUMBER__AMBIGUOUS;
	if (mark && !well_grouped(text, fraction ? mark : end))
		return NAN;
	if (fraction)
		*decimal = *mark;
	else if (mark && (*mark == '.' || *mark == ','))
		*decimal = *mark == '.' ? ',' : '.';
	while (fraction && ++mark < end)
		unit *= 10;
	value = digits / unit;
	if (*end || power)
		value *= pow(10, power + (*end ? atof(end + 1) : 0));
	return isfinite(value) ? value : NAN;
}

double saved__small(const char *text)
{
	char decimal = 0;

	return saved__number(text, NUMBER__SMALL, &decimal);
}

double saved__percentage(const char *text)
{
	char number[32];

	strlcpy(number, text, min(sizeof(number), strcspn(text, "%?") + 1));
	return *number == '-' ? -saved__small(number + 1) : saved__small(number);
}

int saved__int(const char *text)
{
	return min(strtoul(text, NULL, 10), 1UL << 20);
}

bool saved__is_count(const char *text)
{
	if (*text == '<')
		return name_list__has("<not counted>;<not supported>", text);
	return saved__is_number(text);
}

bool saved__has_cpu_count(const char *scope)
{
	return (toupper(*scope) == 'S' || toupper(*scope) == 'N') && isdigit(scope[1]) &&
	       (!strchr(scope, '-') || isalpha(strrchr(scope, '-')[1]));
}

bool saved__is_label(const char *text)
{
	bool letter = false;

	for (; *text && !(text[0] == ' ' && (text[1] == '[' || text[1] == '(')); text++) {
		if (isalpha(*text) || *text == ':')
			letter = true;
		else if (*text != '_' && isascii(*text) && !isdigit(*text) &&
			 !strchr("-./=,*?[]!@+", *text))
			return false;
	}
	return letter;
}

bool saved_parser__knows(const struct saved_parser *parser, const char *label)
{
	struct event_id id;

	return event_id__parse(&id, label, parser->model, "") != LABEL__UNKNOWN || id.kind;
}

bool saved_parser__is_unit(const struct saved_parser *parser, const char *word, const char *next)
{
	if (!saved__is_label(next))
		return false;
	if (name_list__has("msec;ns;Joules;MiB;Bytes;MB;GB;KB;mJ;mW;W;V;A;'C;rpm;MHz;usec", word))
		return true;
	return !strpbrk(word, "._:/-") && !saved_parser__knows(parser, word) &&
	       (strpbrk(next + 1, "_:") || saved_parser__knows(parser, next));
}
