// SPDX-License-Identifier: GPL-2.0
#include "analysis/print/fields.h"

#include <math.h>
#include <stdio.h>

#include "analysis/print/print.h"
#include "util/format.h"

/* There can be millions of fields, most of a few bytes: a call to stdio for each would dominate. */
struct line {
	FILE *out;
	size_t len;
	char text[1024];
};

static void flush(struct line *line)
{
	fwrite_unlocked(line->text, 1, line->len, line->out);
	line->len = 0;
}

static inline void put(struct line *line, const char *text)
{
	for (; *text; text++) {
		if (line->len == sizeof(line->text))
			flush(line);
		line->text[line->len++] = *text;
	}
}

/* Copy it if it is a name of ours, which needs no quoting in either format. */
static bool put_plain(struct line *line, const char *text, const struct printer *p)
{
	size_t len = line->len;
	bool json = p->format == PRINT__JSON;
	char sep = json ? '"' : *p->sep;

	if (!json && *text < '0' && *text != '%')
		return false;
	line->text[len] = '"';
	for (len += json; *text; text++) {
		if (*text < '%' || *text > '~' || *text == '\\' || *text == '=' || *text == '@' ||
		    *text == sep || len + 1 >= sizeof(line->text))
			return false;
		line->text[len++] = *text;
	}
	line->text[len] = '"';
	line->len = len + json;
	return true;
}

static void put_value(struct line *line, const struct field *f, const struct printer *p)
{
	if (line->len + FORMAT_FIXED_LEN > sizeof(line->text))
		flush(line);
	if (f->type == FIELD__TRUTH) {
		put(line, f->number ? "true" : "false");
	} else if (f->type == FIELD__NUMBER) {
		line->len += format__fixed(line->text + line->len, f->number, f->decimals);
	} else if (!put_plain(line, f->text, p)) {
		flush(line);
		if (p->format == PRINT__JSON)
			format__json(p->out, f->text);
		else
			format__csv(p->out, f->text, p->sep);
	}
}

void printer__fields(const struct printer *p, const struct field *fields, size_t nr, bool first)
{
	bool json = p->format == PRINT__JSON;
	struct line line;

	line.out = p->out;
	line.len = 0;
	for (const struct field *f = fields; f < fields + nr; f++) {
		bool unknown = f->type == FIELD__TEXT ? !f->text || !*f->text :
			       f->type == FIELD__NUMBER ? !isfinite(f->number) : f->number < 0;

		if (json && unknown && f->extra)
			continue;
		if (json) {
			put(&line, first ? "\"" : ", \"");
			put(&line, f->key);
			put(&line, unknown ? "\": null" : "\": ");
		} else if (!first) {
			put(&line, p->sep);
		}
		first = false;
		if (!json && !p->rows)
			put(&line, f->key);
		else if (!unknown)
			put_value(&line, f, p);
	}
	flush(&line);
}
