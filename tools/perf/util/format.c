// SPDX-License-Identifier: GPL-2.0
#include "format.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>

#include "util/strbuf.h"

#define LINE_WIDTH 80

locale_t format__use_c_locale(void)
{
	static locale_t c_locale;

	if (!c_locale)
		c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	return uselocale(c_locale);
}

int format__fixed(char *buf, double value, int decimals)
{
	static const double powers[] = { 1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9 };
	double scaled = fabs(value) * powers[decimals];
	u64 units = scaled < 1e12 ? scaled : 0;
	double fraction = scaled - units;
	char digits[16];
	int nr = 0, len = 0;

	/* Counts are whole, and too large to be scaled. */
	if (decimals && scaled >= 1e12 && fabs(value) < 1e12 && value == trunc(value)) {
		len = format__fixed(buf, value, 0);
		buf[len++] = '.';
		memset(buf + len, '0', decimals);
		buf[len + decimals] = '\0';
		return len + decimals;
	}
	/* The product is off by up to 1e-4, so only printf can round a near tie. */
	if (!(scaled < 1e12) || fabs(fraction - 0.5) < 0.001) {
		locale_t old = format__use_c_locale();

		len = scnprintf(buf, FORMAT_FIXED_LEN, "%.*f", decimals, value);
		uselocale(old);
		return len;
	}
	for (units += fraction > 0.5; units || nr <= decimals; units /= 10)
		digits[nr++] = '0' + units % 10;
	if (signbit(value))
		buf[len++] = '-';
	while (nr) {
		if (nr == decimals)
			buf[len++] = '.';
		buf[len++] = digits[--nr];
	}
	buf[len] = '\0';
	return len;
}

int format__decimals(double value, int least)
{
	int decimals = 0;

	for (value = fabs(value); value && value < 100 && decimals < 6; value *= 10)
		decimals++;
	return max(decimals, least);
}

void format__number(FILE *out, double value, int decimals, const char *unknown)
{
	char buf[FORMAT_FIXED_LEN];

	if (isfinite(value))
		fwrite_unlocked(buf, 1, format__fixed(buf, value, decimals), out);
	else
		fputs(unknown, out);
}

/*
 * The length of the character at @text; 0 if it is none by RFC 3629, or one that XML forbids. A
 * task's name is cut at any byte, and a symbol's can be any bytes.
 */
static int utf8_length(const char *text)
{
	static const u32 least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const u8 *bytes = (const u8 *)text;
	int len = 0;
	u32 code;

	if (*bytes < 0x80)
		return 1;
	while (*bytes & (0x80 >> len))
		len++;
	if (len < 2 || len > 4)
		return 0;
	code = *bytes & (0x7f >> len);
	for (int i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < least[len] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ||
	    code == 0xfffe || code == 0xffff)
		return 0;
	return len;
}

/* The code of the control character at @text, or 0. Terminals obey U+0080 to U+009F as well. */
static int control_code(const char *text)
{
	const u8 *bytes = (const u8 *)text;

	if (*bytes < ' ' || *bytes == 0x7f)
		return *bytes;
	if (*bytes == 0xc2 && bytes[1] >= 0x80 && bytes[1] <= 0x9f)
		return bytes[1];
	return 0;
}

/* As utf8_length(), but also 0 for a control character that is not in @allowed. */
static int printable_length(const char *text, const char *allowed)
{
	if (control_code(text) && !strchr(allowed, *text))
		return 0;
	return utf8_length(text);
}

char *format__clean(char *text)
{
	for (char *at = text; *at;) {
		int len = printable_length(at, "\t");

		if (!len)
			*at = '?';
		at += len ?: 1;
	}
	return text;
}

enum syntax { TEXT, LINES, JSON, XML, CSV, LABEL };

/* The control characters that each has as they are, and the characters that it escapes. */
static const struct {
	const char *allowed, *special;
} syntaxes[] = {
	[TEXT] = { "\t", "" },
	[LINES] = { "\t\n", "" },
	[JSON] = { "", "\"\\" },
	[XML] = { "", "<>&\"'" },
	[CSV] = { "\t\r\n", "\"" },
	[LABEL] = { "\t", "\"\\\n" },
};

/* Is it ASCII that no syntax escapes? The quotes and '&' come before '('. */
static bool is_plain(unsigned char c)
{
	return c == ' ' || (c >= '(' && c < 0x7f && c != '\\' && c != '<' && c != '>');
}

/* Write what stands for the character at @text, and return its length. */
static int escape(FILE *out, const char *text, enum syntax syntax)
{
	int code = control_code(text);

	if (syntax == JSON && utf8_length(text)) {
		fprintf(out, "\\u%04x", code ?: *text);
		return utf8_length(text);
	}
	if (!strchr(syntaxes[syntax].special, *text))
		fputc('?', out);
	else if (syntax == XML)
		fprintf(out, "&#%d;", *text);
	else
		fprintf(out, "%c%c", syntax == CSV ? '"' : '\\', *text == '\n' ? 'n' : *text);
	return 1;
}

static void write_as(FILE *out, const char *text, size_t size, enum syntax syntax)
{
	const char *end = text + size, *at = text;

	while (at < end) {
		int len = is_plain(*at);

		if (!len && !strchr(syntaxes[syntax].special, *at))
			len = printable_length(at, syntaxes[syntax].allowed);
		at += len;
		if (len)
			continue;
		fwrite_unlocked(text, 1, at - text, out);
		at += escape(out, at, syntax);
		text = at;
	}
	fwrite_unlocked(text, 1, at - text, out);
}

void format__text(FILE *out, const char *text)
{
	write_as(out, text, strlen(text), TEXT);
}

void format__lines(FILE *out, const char *text)
{
	write_as(out, text, strlen(text), LINES);
}

int format__cut(const char *text, int most)
{
	int len = 0;

	while (text[len]) {
		int next = len + (utf8_length(text + len) ?: 1);

		if (next > most)
			break;
		len = next;
	}
	return len;
}

void format__json(FILE *out, const char *text)
{
	if (!text) {
		fputs("null", out);
		return;
	}
	putc_unlocked('"', out);
	write_as(out, text, strlen(text), JSON);
	putc_unlocked('"', out);
}

void format__label(FILE *out, const char *text)
{
	write_as(out, text, strlen(text), LABEL);
}

void format__xml(FILE *out, const char *text)
{
	write_as(out, text, strlen(text), XML);
}

void format__csv(FILE *out, const char *text, const char *sep)
{
	bool formula = *text && strchr("=+-@", *text);

	if (!formula && !strpbrk(text, "\"\r\n") && !(*sep && strstr(text, sep))) {
		format__text(out, text);
		return;
	}
	fputs(formula ? "\"'" : "\"", out);
	write_as(out, text, strlen(text), CSV);
	fputc('"', out);
}

void format__shell(struct strbuf *command, const char *word)
{
	bool plain = *word;

	for (const char *c = word; *c; c++)
		plain &= isascii(*c) && (isalnum(*c) || strchr("_-+=.,/:@%", *c));
	strbuf_addstr(command, plain ? " " : " '");
	while (*word) {
		int len = printable_length(word, "\t\n");

		if (!len)
			strbuf_addf(command, "'\"$(printf '\\%03o')\"'", (u8)*word);
		else if (*word == '\'')
			strbuf_addstr(command, "'\\''");
		else
			strbuf_add(command, word, len);
		word += len ?: 1;
	}
	if (!plain)
		strbuf_addch(command, '\'');
}

void format__wrap(FILE *out, const char *first, const char *rest, const char *text)
{
	for (const char *prefix = first; *text; prefix = rest) {
		size_t room = LINE_WIDTH - 1 - strlen(prefix), len = strlen(text);

		if (len > room) {
			const char *space = memrchr(text, ' ', room + 1);

			len = space ? (size_t)(space - text) : strcspn(text, " ");
		}
		fputs(prefix, out);
		write_as(out, text, len, LINES);
		fputc('\n', out);
		text += len + strspn(text + len, " ");
	}
}
