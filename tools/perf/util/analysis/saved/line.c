// SPDX-License-Identifier: GPL-2.0
/* Undoing what mail, tickets and terminals do to a line, and finding its format. */
#include "analysis/saved/parser.h"

size_t saved__to_plain(char *line, size_t len)
{
	static const char * const replacements[][2] = {
		{ "\xef\xbb\xbf", "" }, { "\xc2\xa0", " " }, { "\xe2\x80\xaf", " " },
		{ "\xe2\x80\x89", " " }, { "\xe2\x80\x99", "'" }, { "\xc2\xb1", "+-" },
		{ "\xe2\x94\x82", "|" },
		/* Arm's topdown-tool puts this double angle before its bottleneck. */
		{ "\xc2\xbb", " " },
	};
	unsigned char odd = 0;
	char *to = line;

	for (size_t i = 0; i < len; i++)
		odd |= (line[i] & 0x80) | (line[i] == '\033');
	if (!odd)
		return len;
	for (const char *from = line; *from;) {
		size_t i = 0;

		if (from[0] == '\033' && from[1] == '[') {
			from += 2 + strspn(from + 2, "0123456789;?");
			from += !!*from;
			continue;
		}
		while (i < ARRAY_SIZE(replacements) && !strstarts(from, replacements[i][0]))
			i++;
		if (i == ARRAY_SIZE(replacements)) {
			*to++ = *from++;
		} else {
			from += strlen(replacements[i][0]);
			to = mempcpy(to, replacements[i][1], strlen(replacements[i][1]));
		}
	}
	*to = '\0';
	return to - line;
}

/* A spreadsheet that took the whole line for one cell saves it in quotes. */
static void unquote_line(char *line, size_t len)
{
	size_t to = 0;

	if (len < 2 || line[0] != '"' || line[len - 1] != '"')
		return;
	for (size_t i = 1; i < len - 1; i++) {
		if (line[i] == '"' && line[++i] != '"')
			return;
	}
	for (size_t i = 1; i < len - 1; i++) {
		line[to++] = line[i];
		i += line[i] == '"';
	}
	line[to] = '\0';
}

/* The length of the quoting, of mail or of a commit message, that a line starts with. */
static size_t quoting(const char *line)
{
	size_t len = strspn(line, " >|");

	/* A documentation patch adds its lines. */
	if (line[len] == '+' &&
	    (isspace(line[len + 1]) || !line[len + 1] || isdigit(line[len + 1])))
		len += 1 + strspn(line + len + 1, " \t");
	return len;
}

/* A number, perhaps after a sign or a place, and then the name of an event. */
static bool looks_like_a_count(const struct saved_parser *parser, const char *line)
{
	char copy[256], *rest = copy, *word;
	bool after_number = false;

	strlcpy(copy, line, sizeof(copy));
	if (*line == '#' || strcasestr(copy, " seconds "))
		return false;
	for (int i = 0; i < 8 && (word = strsep(&rest, " \t;")); i += !!*word) {
		if (after_number && isalpha(*word) && strlen(word) > 3 &&
		    parser->in_text && strpbrk(word, "._-/"))
			return true;
		if (after_number && isalpha(*word) && saved_parser__knows(parser, word))
			return parser->in_text || strpbrk(word, "._-/") || !rest || *rest == ' ';
		if (*word && !name_list__has("msec;ns", word))
			after_number = isdigit(word[*word == '-']);
	}
	return parser->in_text && isdigit(*line);
}

bool saved_parser__line(struct saved_parser *parser, char *line, size_t len)
{
	unquote_line(line, len);
	if (!isdigit(*line) && !(*line == '|' && *parser->sep == '|'))
		line += quoting(line);
	parser->unused = false;
	if (*line == '[' && line[1] == '-' && strstr(line, "-]{+") && strpbrk(line, DIGITS)) {
		saved_parser__fail(parser,
				   "a diff by words; paste one by lines, without --word-diff");
		return false;
	}
	if (parser->table.layout && saved_parser__table(parser, line))
		return true;
	/* The last CSV line's separator is by far the likeliest, so it goes first. */
	if (*parser->sep && *line != '{' && saved_parser__csv(parser, parser->sep, line))
		return true;
	if (saved_parser__json(parser, line) || saved_parser__text(parser, line))
		return true;
	parser->after_row = false;
	if (saved_parser__node(parser, line) || saved_parser__table(parser, line) ||
	    saved_parser__find_separator(parser, line))
		return true;
	parser->unused |= looks_like_a_count(parser, line);
	return false;
}
