// SPDX-License-Identifier: GPL-2.0
#include "analysis/print/fields.h"

#include <math.h>

#include "analysis/base/alloc.h"
#include "analysis/print/print.h"
#include "util/format.h"

void fields__init(struct fields *f, const struct printer *p)
{
	*f = (struct fields){ .out = p->out, .sep = p->format == PRINT__CSV ? p->sep : NULL };
	f->line = must_memstream(&f->text, &f->len);
}

void fields__exit(struct fields *f)
{
	fclose(f->line);
	free(f->text);
}

/* There can be millions of fields, most of a few bytes: a call to stdio for each would dominate. */
static void put(FILE *out, const char *text)
{
	while (*text)
		putc_unlocked(*text++, out);
}

void fields__end_line(struct fields *f)
{
	put(f->line, f->sep ? "\n" : "}\n");
	fflush(f->line);
	put(f->out, f->sep ? "" : "{");
	fwrite_unlocked(f->text, 1, f->len, f->out);
	fseek(f->line, f->kept, SEEK_SET);
	f->started = f->kept;
	f->header = false;
}

void fields__keep(struct fields *f)
{
	f->kept = ftell(f->line);
}

void fields__forget(struct fields *f)
{
	rewind(f->line);
	f->kept = 0;
	f->started = false;
}

/* Returns whether a value has to follow. */
static bool put_key(struct fields *f, const char *key, bool known)
{
	if (f->started)
		put(f->line, f->sep ?: ", ");
	f->started = true;
	if (!f->sep) {
		put(f->line, "\"");
		put(f->line, key);
		put(f->line, known ? "\": " : "\": null");
	} else if (f->header) {
		put(f->line, key);
	}
	return known && !f->header;
}

/* Is it a name of ours, which CSV need not quote? */
static bool is_plain(const char *text, char sep)
{
	while (*text != sep && ((*text >= 'a' && *text <= 'z') || (*text >= '0' && *text <= '9') ||
				*text == '_' || *text == '%'))
		text++;
	return !*text;
}

void fields__text(struct fields *f, const char *key, const char *text)
{
	if (!put_key(f, key, text && *text))
		return;
	if (!f->sep)
		format__json(f->line, text);
	else if (is_plain(text, *f->sep))
		put(f->line, text);
	else
		format__csv(f->line, text, f->sep);
}

void fields__number(struct fields *f, const char *key, double number, int decimals)
{
	if (put_key(f, key, isfinite(number)))
		format__number(f->line, number, decimals, "");
}

void fields__truth(struct fields *f, const char *key, int truth)
{
	if (put_key(f, key, truth >= 0))
		put(f->line, truth ? "true" : "false");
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
	put(f->line, "[");
	f->started = false;
}

void fields__item(struct fields *f)
{
	put(f->line, f->started ? "}, {" : "{");
	f->started = false;
}

void fields__end_list(struct fields *f)
{
	put(f->line, f->started ? "}]" : "]");
	f->started = true;
}

void fields__texts(struct fields *f, const char *key, const char * const *texts, int nr)
{
	fields__list(f, key);
	for (int i = 0; i < nr; i++) {
		put(f->line, i ? ", " : "");
		format__json(f->line, texts[i]);
	}
	fields__end_list(f);
}
