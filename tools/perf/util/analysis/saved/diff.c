// SPDX-License-Identifier: GPL-2.0
#include "analysis/saved/diff.h"

#include <string.h>
#include <linux/ctype.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"

/* Where a line's sign is, if it has one and something that is not a rule of dashes follows. */
static const char *find_sign(const char *line)
{
	line += strspn(line, " \t>|");
	return (*line == '-' || *line == '+') && line[1] != *line ? line : NULL;
}

static const char *next_line(const char *line)
{
	line = strchrnul(line, '\n');
	return line + !!*line;
}

bool saved__is_diff(const char *text)
{
	bool seen[2] = {};

	for (; *text; text = next_line(text)) {
		const char *sign = find_sign(text), *rest;

		if (!sign)
			continue;
		rest = sign + 1 + strspn(sign + 1, " \t");
		/* A list in prose has one blank after its dash, and a negative number none. */
		if (isdigit(*rest) ? rest > sign + 2 || strspn(rest, "0123456789,.") > 6 :
				     strstarts(rest, "tma_") || (*rest == '#' && rest > sign + 2))
			seen[*sign == '+'] = true;
	}
	return seen[0] && seen[1];
}

char *saved__side_of_diff(const char *text, char sign)
{
	char *side = must_strdup(text), *line = side;

	for (; *line; line += next_line(line) - line) {
		const char *own = find_sign(line);

		if (own)
			memset(line, ' ',
			       *own == sign ? (size_t)(own - line) + 1 : strcspn(line, "\n"));
	}
	return side;
}
