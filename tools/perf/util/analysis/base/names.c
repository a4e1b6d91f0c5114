// SPDX-License-Identifier: GPL-2.0
#include "analysis/base/names.h"

#include <stdbool.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"

#define RUST_HASH_DIGITS	16
/* Of "<<A as B>::C as D>". No compiler nests deeper, and each level takes stack. */
#define MAX_DEPTH		16

static bool is_word(char c)
{
	return isalnum(c) || c == '_';
}

/* The length of "operator<<" or the like at @at, whose brackets are part of the name; or 0. */
static size_t operator_length(const char *name, const char *at)
{
	static const char * const signs[] = {
		"<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "()", "<", ">",
	};
	size_t len = strlen("operator");

	if (!strstarts(at, "operator") || (at > name && is_word(at[-1])))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		if (strstarts(at + len, signs[i]))
			return len + strlen(signs[i]);
	}
	return 0;
}

/* What follows the bracket that closes the one at @at, or NULL. */
static const char *after_brackets(const char *name, const char *at)
{
	int angles = 0, parentheses = 0;

	do {
		size_t operator = operator_length(name, at);

		if (!*at)
			return NULL;
		if (operator) {
			at += operator;
			continue;
		}
		/* In parentheses, '<' may be a comparison. In Rust, "->" gives a result's type. */
		if (*at == '(')
			parentheses++;
		else if (*at == ')')
			parentheses--;
		else if (*at == '<' && !parentheses)
			angles++;
		else if (*at == '>' && !parentheses && at[-1] != '-')
			angles--;
		at++;
	} while (angles || parentheses);
	return at;
}

/* Java, Node and Python name some functions in angle brackets. Go has "main.(*T).Run". */
static bool is_part_of_name(const char *name, const char *start, const char *at)
{
	if (*at == '(')
		return at == start || strchr(".:&", at[-1]);
	return strstarts(at, "<init>") || strstarts(at, "<clinit>") ||
	       strstarts(at, "<anonymous>") || strstarts(name, "py::");
}

/* A name may follow its command's, and a space. So may the arguments of "operator<<". */
static bool starts_word(const char *start, const char *at)
{
	return at == start || (*at == '<' && at - start > 1 && at[-1] == ' ' &&
			       !strchr("<>=", at[-2]));
}

static bool is_rust_hash(const char *at)
{
	return strstarts(at, "::h") && strspn(at + 3, "0123456789abcdef") == RUST_HASH_DIGITS &&
	       !at[3 + RUST_HASH_DIGITS];
}

/* Copy from @at to @end without what is in brackets. Returns the end of the copy, or NULL. */
static char *copy_short(const char *name, const char *at, const char *end, char *out,
			int depth)
{
	const char *start = at;

	while (at < end && !is_rust_hash(at)) {
		size_t keep = operator_length(name, at);
		const char *after;

		if (strstarts(at, "[abi:") && strchr(at, ']')) {
			at = strchr(at, ']') + 1;
			continue;
		}
		if (keep || (*at != '<' && *at != '(')) {
			keep = keep ?: 1;
			out = mempcpy(out, at, keep);
			at += keep;
			continue;
		}
		after = after_brackets(name, at);
		if (!after || after > end || depth > MAX_DEPTH)
			return NULL;
		if (is_part_of_name(name, start, at)) {
			out = mempcpy(out, at, after - at);
		} else if (starts_word(start, at)) {
			/* Rust's "<Type as Trait>::method" is known by its type. */
			const char *as = at + 1;

			while (as && as < after - 1 && !strstarts(as, " as "))
				as = strchr("<(", *as) ? after_brackets(name, as) : as + 1;
			out = as ? copy_short(name, at + 1, as, out, depth + 1) : NULL;
			if (!out)
				return NULL;
		} else if (at - start > 2 && strstarts(at - 2, "::")) {
			/* Rust's "sort::<T>". */
			out -= 2;
		} else if (at[-1] == ' ') {
			/* "operator<< <char>". */
			out--;
		}
		if (*at == '(' && strstarts(after, " const"))
			after += strlen(" const");
		at = after;
	}
	return out;
}

char *symbol_name__shorten(const char *name)
{
	char *text = must_strdup(name);
	char *end = copy_short(name, name, name + strlen(name), text, 0);

	/* Python's "<module>" and "f.<locals>.g", and Java's "A.<init>", are no templates. */
	if (end && end > text && !strstr(name, ".<") && (*name != '<' || strstr(name, "::")))
		*end = '\0';
	else
		strcpy(text, name);
	return text;
}
