// SPDX-License-Identifier: GPL-2.0
#include "analysis/base/secrets.h"

#include <stdbool.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "strbuf.h"
#include "util/format.h"

#define MASK	"***"
#define BLANKS	" \t\n"

static const char * const secret_names[] = {
	"auth", "authorization", "bearer", "cookie", "credential", "credentials", "key", "pass",
	"passphrase", "passwd", "password", "pw", "pwd", "secret", "secrets", "sig", "signature",
	"token",
};

/* One of those has to end a part of the name: PGPASSWORD and tokenValue, but not --tokenizer. */
static bool says_secret(const char *name, const char *end)
{
	for (const char *at = name; at < end; at++) {
		for (size_t i = 0; i < ARRAY_SIZE(secret_names); i++) {
			size_t len = strlen(secret_names[i]);

			if (len > (size_t)(end - at) || strncasecmp(at, secret_names[i], len))
				continue;
			if (!isalpha(at[len]) || (islower(at[len - 1]) && isupper(at[len])))
				return true;
		}
	}
	return false;
}

/* Where the value starts in a word such as --env=TOKEN=x or "X-Api-Key: x"; or NULL. */
static const char *find_value(const char *word)
{
	const char *name = word;

	for (const char *at = word; *at && !isspace(*at); at++) {
		if ((*at == '=' || (*at == ':' && at[1] != ':')) && says_secret(name, at))
			return at + 1;
		if (!isalnum(*at) && !strchr("_-.\"'", *at))
			name = at + 1;
	}
	return NULL;
}

static bool wants_secret(const char *word)
{
	const char *value = find_value(word);

	if (value)
		return !*value && value[-1] == ':';
	if (*word == '-' && !strchr(word, '='))
		return says_secret(word, word + strlen(word));
	/* As in a header, and in SQL. */
	return !strcasecmp(word, "bearer") || !strcmp(word, "PASSWORD");
}

/* Up to the last '@' of the host's part, or of the URL if a '/' seems to be in the password. */
static char *mask_urls(const char *word)
{
	struct strbuf masked = STRBUF_INIT;
	const char *url;

	while ((url = strstr(word, "://"))) {
		const char *user = url + strlen("://"), *colon = user + strcspn(user, ":/" BLANKS);
		bool port = *colon != ':' || colon[1 + strspn(colon + 1, "0123456789")] == '/';
		const char *host = memrchr(user, '@', strcspn(user, port ? "/" BLANKS : BLANKS));

		strbuf_addf(&masked, "%.*s%s", (int)(user - word), word, host ? MASK : "");
		word = host ?: user;
	}
	strbuf_addstr(&masked, word);
	return strbuf_detach(&masked, NULL);
}

/* As curl has them: USER:PASSWORD. */
static bool takes_login(const char *option)
{
	return !strcmp(option, "-u") || !strcmp(option, "-U") ||
	       (strstarts(option, "--") && str_ends_with(option, "user"));
}

static bool is_uid_and_gid(const char *word)
{
	return !word[strspn(word, "0123456789:")];
}

char *secrets__mask_word(const char *before, const char *word)
{
	const char *value;
	char *masked, *cut;

	if (wants_secret(before) && !strstarts(word, "--"))
		return must_strdup(MASK);
	if (takes_login(before) && strchr(word, ':') && !is_uid_and_gid(word))
		return must_printf("%.*s:" MASK, (int)strcspn(word, ":"), word);
	/* In a script, a blank ends the value of a variable. In any other word it is part of it. */
	if (strpbrk(word, BLANKS) && (!strcmp(before, "-c") || !find_value(word)))
		return secrets__mask_line(word);
	masked = mask_urls(word);
	value = find_value(masked);
	if (!value || !*value)
		return masked;
	cut = must_printf("%.*s" MASK, (int)(value - masked), masked);
	free(masked);
	return cut;
}

/* Copy the first word of @line without its quotes, and return where it ends. */
static const char *read_word(const char *line, char *word)
{
	char quote = 0;

	for (; *line && (quote || !strchr(BLANKS, *line)); line++) {
		if (*line == quote)
			quote = 0;
		else if (!quote && (*line == '\'' || *line == '"'))
			quote = *line;
		else if (*line == '\\' && quote != '\'' && line[1])
			*word++ = *++line;
		else
			*word++ = *line;
	}
	*word = '\0';
	return line;
}

char *secrets__mask_line(const char *line)
{
	char *word = must_strdup(line), *before = must_alloc(strlen(line) + 1, 1);
	struct strbuf result = STRBUF_INIT;

	do {
		const char *start = line + strspn(line, BLANKS), *end = read_word(start, word);
		char *masked = *word ? secrets__mask_word(before, word) : must_strdup("");
		const char *quote = strpbrk(masked, BLANKS) ? "'" : "";

		if (strcmp(masked, word))
			strbuf_addf(&result, "%.*s%s%s%s", (int)(start - line), line, quote, masked,
				    quote);
		else
			strbuf_addf(&result, "%.*s", (int)(end - line), line);
		free(masked);
		strcpy(before, word);
		line = end;
	} while (*line);
	free(before);
	free(word);
	return strbuf_detach(&result, NULL) ?: must_strdup("");
}

char *secrets__mask(int argc, const char * const *argv)
{
	char *line;
	size_t size;
	FILE *out = must_memstream(&line, &size);

	for (int i = 0; i < argc; i++) {
		char *masked = secrets__mask_word(i ? argv[i - 1] : "", argv[i]);

		fprintf(out, "%s%s", i ? " " : "", masked);
		free(masked);
	}
	fclose(out);
	strreplace(line, '\n', ' ');
	return format__clean(line);
}
