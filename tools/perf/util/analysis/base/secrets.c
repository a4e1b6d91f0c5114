// SPDX-License-Identifier: GPL-2.0
#include "analysis/base/secrets.h"

#include <stdbool.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "strbuf.h"
#include "string2.h"
#include "util/format.h"

#define MASK		"***"
#define BLANKS		" \t\n"
#define CONTINUATION	"\\\n"

static const char * const secret_names[] = {
	"auth", "authorization", "bearer", "cookie", "credential", "credentials", "key", "pass",
	"passphrase", "passwd", "password", "pw", "pwd", "secret", "secrets", "sig", "signature",
	"token",
};

/* Options that take a secret, and whose names do not say so. It may follow in the same word. */
static const struct {
	const char *name, *option;
	bool or_next;
	bool runs_command;	/* whose options are its own: "sshpass -p x ssh -p 22" */
} programs[] = {
	{ "mysql*", "-p", .or_next = false },
	{ "mariadb*", "-p", .or_next = false },
	{ "sshpass", "-p", .or_next = true, .runs_command = true },
	{ "redis-*", "-a", .or_next = true },
	{ "mongo*", "-p", .or_next = true },
	{ "ldap*", "-w", .or_next = true },
	{ "curl", "-b", .or_next = true },
	{ "zip", "-P", .or_next = true },
	{ "unzip", "-P", .or_next = true },
	{ "7z*", "-p", .or_next = false },
};

/* A secret name has to end a part of @name: PGPASSWORD and tokenValue, but not --tokenizer. */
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

/* USER:PASSWORD@HOST, which curl and database drivers take without a scheme; or NULL. */
static char *mask_bare_url(const char *word)
{
	const char *colon = word + strcspn(word, ":/@"), *host = strrchr(colon, '@');

	if (*colon != ':' || colon[1] == '/' || !host || strstarts(host, "@sha256:"))
		return NULL;
	return must_printf("%.*s:" MASK "%s", (int)(colon - word), word, host);
}

/* Pass the dash and those of curl's letters that take no value: "-sSu" is "u". */
static const char *skip_flags(const char *word)
{
	return *word == '-' ? word + 1 + strspn(word + 1, "#012346BGIJLNORSZafgijklnpqsv") : "";
}

/* As curl has them: USER:PASSWORD, after the option or in one word with it. But not UID:GID. */
static bool is_login(const char *before, const char *word)
{
	const char *login = word;

	if (strglobmatch(skip_flags(word), "[uU]?*") || strglobmatch(word, "--*user=*"))
		login = word[1] == '-' ? strchr(word, '=') + 1 : skip_flags(word) + 1;
	else if (strcasecmp(skip_flags(before), "u") && !strglobmatch(before, "--*user"))
		return false;
	return strchr(login, ':') && login[strspn(login, "0123456789:")];
}

/* Alone, or after other letters: "-rP" for "-P". */
static bool ends_in_option(const char *word, const char *option)
{
	return word[0] == '-' && isalpha(word[1]) && word[strlen(word) - 1] == option[1];
}

/* @named has a bit for each program whose name has come. */
static char *mask_option(unsigned int *named, const char *before, const char *word)
{
	const char *program = word + strlen(word);
	char *masked = NULL;

	/* In a script, no blank need come before a command. */
	while (program > word && !strchr("/;&|(`", program[-1]))
		program--;
	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		const char *option = programs[i].option;
		bool is_next = programs[i].or_next && ends_in_option(before, option);

		if (*named & BIT(i) && (is_next || (strstarts(word, option) && word[2]))) {
			if (programs[i].runs_command)
				*named &= ~BIT(i);
			masked = masked ?: must_printf("%s" MASK, is_next ? "" : option);
		}
		if (strglobmatch(program, programs[i].name))
			*named |= BIT(i);
	}
	return masked;
}

/* In "password=a@b" the '@' may start a host, or be part of the secret. */
static bool has_at_in_value(const char *word)
{
	const char *value = find_value(word);

	while (value && value[-1] != '=')
		value = find_value(value);
	return value && strchr(value, '@');
}

static char *mask_word(unsigned int *named, const char *before, const char *word)
{
	char *masked = mask_option(named, before, word), *cut;
	const char *value;

	if (masked)
		return masked;
	if (wants_secret(before) && !strstarts(word, "--"))
		return must_strdup(MASK);
	if (is_login(before, word))
		return must_printf("%.*s:" MASK, (int)strcspn(word, ":"), word);
	/* In a script, a blank ends the value of a variable. In any other word it is part of it. */
	if (strpbrk(word, BLANKS) && (!strcmp(before, "-c") || !find_value(word)))
		return secrets__mask_line(word);
	cut = mask_bare_url(word);
	masked = mask_urls(cut ?: word);
	free(cut);
	cut = strstr(masked, MASK);
	if (cut && has_at_in_value(word))
		cut[strlen(MASK)] = '\0';
	value = find_value(masked);
	if (!value || !*value)
		return masked;
	cut = must_printf("%.*s" MASK, (int)(value - masked), masked);
	free(masked);
	return cut;
}

static const char *skip_blanks(const char *line)
{
	line += strspn(line, BLANKS);
	while (strstarts(line, CONTINUATION))
		line += 1 + strspn(line + 1, BLANKS);
	return line;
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
		else if (quote != '\'' && strstarts(line, CONTINUATION))
			line++;
		else if (*line == '\\' && quote != '\'' && line[1])
			*word++ = *++line;
		else
			*word++ = *line;
	}
	*word = '\0';
	return line;
}

/* A secret that a command makes goes on to the end of that command: TOKEN=$(echo x). */
static const char *end_of_secret(const char *start, const char *end)
{
	const char *at = start;
	bool backquoted = false;
	int depth = 0;

	for (; *at && (at < end || depth || backquoted); at++) {
		if (*at == '(' && (depth || (at > start && at[-1] == '$')))
			depth++;
		else if (*at == ')' && depth)
			depth--;
		else if (*at == '`')
			backquoted = !backquoted;
	}
	return at + strcspn(at, BLANKS);
}

/* The secret is one word further on: "Authorization: Basic x", or "password = x" in a script. */
static bool puts_secret_off(const char *before, const char *word)
{
	if (strglobmatch_nocase(before, "*authorization:"))
		return true;
	return !strcmp(word, "=") && says_secret(before, before + strlen(before));
}

char *secrets__mask_line(const char *line)
{
	char *word = must_strdup(line), *before = must_alloc(strlen(line) + 1, 1);
	struct strbuf result = STRBUF_INIT;
	unsigned int named = 0;
	bool due = false;

	do {
		const char *start = skip_blanks(line), *end = read_word(start, word);
		const char *quote;
		char *masked;

		if (!*word)
			masked = must_strdup("");
		else if (due)
			masked = must_strdup(MASK);
		else
			masked = mask_word(&named, before, word);
		quote = strpbrk(masked, BLANKS) ? "'" : "";
		if (strcmp(masked, word)) {
			strbuf_addf(&result, "%.*s%s%s%s", (int)(start - line), line, quote, masked,
				    quote);
			end = end_of_secret(start, end);
		} else {
			strbuf_addf(&result, "%.*s", (int)(end - line), line);
		}
		free(masked);
		due = puts_secret_off(before, word);
		strcpy(before, word);
		line = end;
	} while (*line);
	free(before);
	free(word);
	return strbuf_detach(&result, NULL) ?: must_strdup("");
}

char **secrets__mask_words(int argc, const char * const *argv)
{
	char **words = must_alloc(argc + 1, sizeof(*words));
	unsigned int named = 0;

	for (int i = 0; i < argc; i++)
		words[i] = mask_word(&named, i ? argv[i - 1] : "", argv[i]);
	return words;
}

char *secrets__mask(int argc, const char * const *argv)
{
	char **words = secrets__mask_words(argc, argv), *line;
	size_t size;
	FILE *out = must_memstream(&line, &size);

	for (int i = 0; i < argc; i++)
		fprintf(out, "%s%s", i ? " " : "", words[i]);
	fclose(out);
	argv_free(words);
	strreplace(line, '\n', ' ');
	return format__clean(line);
}
