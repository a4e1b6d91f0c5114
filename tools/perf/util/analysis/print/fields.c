// SPDX-License-Identifier: GPL-2.0
#include "analysis/print/fields.h"

#include <math.h>
#include <linux/ctype.h>

#include "analysis/print/print.h"
#include "util/format.h"

void fields__init(struct fields *f, const struct printer *p, bool header)
{
	*f = (struct fields){ .out = p->out, .sep = p->format == PRINT__CSV ? p->sep : NULL };
	f->header = header && f->sep;
	f->prefix = f->sep ? "" : "{";
	f->before = f->prefix;
}

void fields__flush(struct fields *f)
{
	fwrite_unlocked(f->text, 1, f->len, f->out);
	f->len = 0;
}

static inline void put(struct fields *f, const char *text)
{
	/* With f->len as the index, each byte would have to store and load it. */
	size_t len = f->len;

	for (; *text; text++) {
		if (len == sizeof(f->text)) {
			fwrite_unlocked(f->text, 1, len, f->out);
			len = 0;
		}
		f->text[len++] = *text;
	}
	f->len = len;
}

void fields__end_line(struct fields *f)
{
	put(f, f->sep ? "\n" : "}\n");
	fields__flush(f);
	f->before = f->prefix;
	f->header = false;
}

/* Returns whether a value has to follow. */
static bool put_key(struct fields *f, const char *key, bool known)
{
	/* A prefix is long, and nothing is held before it. */
	if (f->before == f->prefix && !f->len)
		fputs_unlocked(f->prefix, f->out);
	else
		put(f, f->before);
	f->before = f->sep ?: ", ";
	if (!f->sep) {
		put(f, "\"");
		put(f, key);
		put(f, known ? "\": " : "\": null");
	} else if (f->header) {
		put(f, key);
	}
	return known && !f->header;
}

static void put_text(struct fields *f, const char *text)
{
	const char *end = text, *quote = f->sep ? "" : "\"";

	/* Most are names of ours, which neither format has to escape. */
	while (((isascii(*end) && isalnum(*end)) || *end == '_' || *end == '%') &&
	       !(f->sep && *end == *f->sep))
		end++;
	if (!*end) {
		put(f, quote);
		put(f, text);
		put(f, quote);
		return;
	}
	fields__flush(f);
	if (f->sep)
		format__csv(f->out, text, f->sep);
	else
		format__json(f->out, text);
}

void fields__text(struct fields *f, const char *key, const char *text)
{
	if (put_key(f, key, text && *text))
		put_text(f, text);
}

void fields__number(struct fields *f, const char *key, double number, int decimals)
{
	char text[FORMAT_FIXED_LEN];

	if (put_key(f, key, isfinite(number))) {
		format__fixed(text, number, decimals);
		put(f, text);
	}
}

void fields__truth(struct fields *f, const char *key, int truth)
{
	if (put_key(f, key, truth >= 0))
		put(f, truth ? "true" : "false");
}

void fields__extra_text(struct fields *f, const char *key, const char *text)
{
	if (f->sep || (text && *text))
		fields__text(f, key, text);
}

void fields__extra_number(struct fields *f, const char *key, double number, int decimals)
{
	if (f->sep || isfinite(number))
		fields__number(f, key, number, decimals);
}

void fields__list(struct fields *f, const char *key)
{
	put_key(f, key, /*known=*/true);
	put(f, "[");
	f->before = "";
}

void fields__item(struct fields *f)
{
	put(f, *f->before ? "}, {" : "{");
	f->before = "";
}

void fields__end_list(struct fields *f)
{
	put(f, *f->before ? "}]" : "]");
	f->before = ", ";
}

void fields__texts(struct fields *f, const char *key, const char * const *texts, int nr)
{
	fields__list(f, key);
	for (int i = 0; i < nr; i++) {
		put(f, i ? ", " : "");
		put_text(f, texts[i]);
	}
	fields__end_list(f);
}
