// SPDX-License-Identifier: GPL-2.0
#include "analysis/saved/diff.h"

#include <stdlib.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/ctype.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/saved/line.h"

static const char *next_line(const char *line)
{
	line = strchrnul(line, '\n');
	return *line ? line + 1 : line;
}

/* Where the line's sign is, or NULL. A rule of dashes and "<not counted>" start with none. */
static const char *find_sign(const struct saved_diff *diff, const char *line)
{
	int quotes = 0;

	for (; *line && strchr(" \t>|", *line); line++) {
		if (*line == '>' && diff->plain && quotes++ == diff->quotes)
			return line;
	}
	if (*line == '<')
		return line[1] == ' ' ? line : NULL;
	if ((*line == '-' || *line == '+') && line[1] != *line && !diff->plain)
		return line;
	return NULL;
}

static bool is_after(const char *sign)
{
	return *sign == '+' || *sign == '>';
}

static void ignore_row(struct saved_parser *parser __maybe_unused,
		       const struct saved_row *row __maybe_unused)
{
}

static void ignore_amendment(struct saved_parser *parser __maybe_unused,
			     double noise __maybe_unused, double share __maybe_unused)
{
}

static void ignore_boundary(struct saved_parser *parser __maybe_unused,
			    enum saved_break what __maybe_unused)
{
}

/* A list in prose has dashes too, so ask the reader what it makes of the line. */
static bool is_perfs(const struct saved_diff *diff, const char *text)
{
	struct saved_parser parser = {
		.row = ignore_row, .amend = ignore_amendment, .boundary = ignore_boundary,
		.model = diff->model,
	};
	size_t indent = strspn(text, " \t");
	char *line;
	bool perfs;

	/* A row of a table means nothing without its header, but it is indented as no list is. */
	if (indent > 1 && isdigit(text[indent]))
		return true;
	line = must_printf("%.*s", (int)strcspn(text, "\n"), text);
	perfs = saved_parser__line(&parser, line, strlen(line));
	saved_parser__exit(&parser);
	free(line);
	return perfs;
}

bool saved_diff__look(struct saved_diff *diff, const char *line)
{
	const char *sign = find_sign(diff, line);

	if (!sign || !is_perfs(diff, sign + 1))
		return false;
	if (*sign == '<' && !diff->plain) {
		diff->plain = true;
		for (; line < sign; line++)
			diff->quotes += *line == '>';
	}
	diff->seen[is_after(sign)] = true;
	return true;
}

bool saved_diff__scan(struct saved_diff *diff, const char *text)
{
	for (; *text; text = next_line(text))
		saved_diff__look(diff, text);
	return diff->seen[0] && diff->seen[1];
}

/* Such as "3,5c3,6", which plain diff puts above each change. */
static bool is_range(const char *line)
{
	size_t len;

	line += strspn(line, " >|");
	len = strspn(line, "0123456789,");
	return len && line[len] && strchr("acd", line[len]) && isdigit(line[len + 1]);
}

char *saved_diff__side(const struct saved_diff *diff, const char *text, bool after)
{
	char *side = must_strdup(text), *line = side;

	for (; *line; line += next_line(line) - line) {
		const char *sign = find_sign(diff, line);

		if (sign && is_after(sign) == after)
			memset(line, ' ', sign - line + 1);
		else if (sign || (diff->plain && is_range(line)))
			memset(line, ' ', strcspn(line, "\n"));
	}
	return side;
}
