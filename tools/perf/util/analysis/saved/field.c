// SPDX-License-Identifier: GPL-2.0
/* What the formats share: telling what a field is, and reading a count. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/saved/line.h"

bool saved__is_count(const char *text)
{
	return saved_number__is(text) || (*text == '<' && (!strcasecmp(text, "<not counted>") ||
							   !strcasecmp(text, "<not supported>")));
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

double saved_parser__small(struct saved_parser *parser, const char *text, bool learn)
{
	struct number_style unused = {};
	double value;

	return saved_number__parse(text, NUMBER__SMALL, learn ? &parser->style : &unused, &value) ?
	       NAN : value;
}

void saved_parser__note_pmu(struct saved_parser *parser, const char *label)
{
	const char *pmu = strstr(label, "cpu_");

	*parser->pmu = '\0';
	if (pmu && (strstarts(pmu, "cpu_core") || strstarts(pmu, "cpu_atom")))
		strlcpy(parser->pmu, pmu, sizeof("cpu_core"));
}

bool saved_parser__finish(struct saved_parser *parser, struct saved_row *row, const char *count)
{
	enum number_status status = NUMBER__OK;

	if (*count == '<') {
		row->value = NAN;
		row->unsupported = !strcasecmp(count, "<not supported>");
		row->certain = true;
	} else if (!saved_number__digits(count, &row->value)) {
		bool whole = (!*row->unit || !strcmp(row->unit, "ns")) &&
			     !strcasestr(row->label, "-clock");

		status = saved_number__parse(count, whole ? NUMBER__WHOLE : NUMBER__ANY,
					     &parser->style, &row->value);
		row->has_fraction = parser->style.decimal && strchr(count, parser->style.decimal);
		/* A later line of the same run may show the decimal mark. */
		if (status == NUMBER__AMBIGUOUS && !parser->style.decimal) {
			struct number_style grouping = { *strpbrk(count, ".,") == '.' ? ',' : '.' };

			row->mark = *strpbrk(count, ".,");
			status = saved_number__parse(count, NUMBER__ANY, &grouping, &row->value);
		}
		if (!status && whole && row->value != floor(row->value) && !parser->json &&
		    saved_parser__knows(parser, row->label))
			status = NUMBER__NOT_ONE;
	}
	if (status && !row->certain)
		return false;
	if (status == NUMBER__AMBIGUOUS)
		scnprintf(parser->error, sizeof(parser->error),
			  "'%.40s' for %.80s can be read two ways: with a decimal mark or a thousands separator. Write it without the separator, or with more decimals",
			  count, row->label);
	else if (status)
		scnprintf(parser->error, sizeof(parser->error),
			  "'%.40s' is not a count of %.80s: its digits are not grouped as in any locale",
			  count, row->label);
	else
		parser->row(parser, row);
	saved_parser__note_pmu(parser, row->label);
	return true;
}
