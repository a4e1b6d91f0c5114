// SPDX-License-Identifier: GPL-2.0
#include "analysis/run/sides.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "util/format.h"
#include "util/strbuf.h"
#include "util/util.h"

/* How much of a shell a line needs. */
enum line_kind {
	LINE__WORDS,		/* none: it is a program and its arguments */
	LINE__ONE_PROGRAM,	/* for redirections or expansions, after which it can exec */
	LINE__SCRIPT,
};

struct words {
	const char **argv;
	int argc;
};

char *find_program(const char *name)
{
	const char *path = getenv("PATH") ?: "/bin:/usr/bin";

	if (strchr(name, '/'))
		return must_strdup(name);
	do {
		int len = strcspn(path, ":");
		char *file = must_printf("%.*s%s%s", len, path, len ? "/" : "", name);
		struct stat info;

		if (!stat(file, &info) && S_ISREG(info.st_mode) && !access(file, X_OK))
			return file;
		free(file);
		path += len;
	} while (*path++);
	return NULL;
}

/* Can execvp() run @word? Not if it is an assignment, or only a builtin of the shell. */
static bool is_program(const char *word)
{
	char *file = word && !strchr(word, '=') ? find_program(word) : NULL;
	bool found = file;

	free(file);
	return found;
}

static void add_word(struct words *words, const char *word)
{
	*array__add(words->argv, words->argc) = must_strdup(word);
}

static const char **end_words(struct words *words)
{
	*array__add(words->argv, words->argc) = NULL;
	return words->argv;
}

static void free_words(const char **argv)
{
	for (int i = 0; argv && argv[i]; i++)
		free((char *)argv[i]);
	free(argv);
}

/* What the character at @at needs, inside @quote or, if that is 0, outside any. */
static enum line_kind kind_of_char(const char *at, char quote, char before)
{
	if (quote == '\'')
		return LINE__WORDS;
	if (*at == '`' || *at == '\\' || strstarts(at, "$("))
		return LINE__SCRIPT;
	if (*at == '$')
		return LINE__ONE_PROGRAM;
	if (quote)
		return LINE__WORDS;
	if (*at == '&' && (before == '>' || before == '<'))
		return LINE__ONE_PROGRAM;
	if (strchr("|&;()\n", *at))
		return LINE__SCRIPT;
	if (strchr("<>*?[~#{", *at))
		return LINE__ONE_PROGRAM;
	return LINE__WORDS;
}

/* Split @line into words, which are what a shell would make of it if it is LINE__WORDS. */
static enum line_kind split(const char *line, const char ***argv)
{
	char *word = must_alloc(strlen(line) + 1, 1), quote = 0, before = 0;
	enum line_kind kind = LINE__WORDS;
	struct words words = {};
	bool in_word = false;
	int len = 0;

	for (const char *at = line; *at || in_word; at += !!*at) {
		if (!*at || (!quote && (*at == ' ' || *at == '\t'))) {
			word[len] = '\0';
			if (in_word)
				add_word(&words, word);
			in_word = false;
			len = 0;
		} else if (*at == quote) {
			quote = 0;
		} else if (!quote && (*at == '\'' || *at == '"')) {
			quote = *at;
			in_word = true;
		} else {
			kind = max(kind, kind_of_char(at, quote, before));
			word[len++] = *at;
			in_word = true;
		}
		before = *at;
	}
	free(word);
	*argv = end_words(&words);
	if (quote || !is_program(**argv))
		return LINE__SCRIPT;
	return kind;
}

/* Is it like sh -c 'script', or bash -ec 'script'? */
static bool is_shell_command(const char * const *argv)
{
	static const char * const shells[] = { "sh", "ash", "bash", "dash", "ksh", "zsh" };

	if (!argv[0] || !argv[1] || !argv[2] || argv[1][0] != '-' || argv[1][1] == '-' ||
	    !strchr(argv[1], 'c') || argv[2][0] == '-')
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(shells); i++) {
		if (!strcmp(perf_basename(argv[0]), shells[i]))
			return true;
	}
	return false;
}

static const char **copy_words(const char * const *argv)
{
	struct words words = {};

	while (*argv)
		add_word(&words, *argv++);
	return end_words(&words);
}

static const char **shell_command(const char * const *shell, const char *script)
{
	return copy_words((const char *[]){ shell[0], shell[1], script, NULL });
}

static bool can_exec(const char *script)
{
	const char **argv;
	bool can = split(script, &argv) != LINE__SCRIPT;

	free_words(argv);
	return can;
}

/* Have a shell become the program that it runs. False if it cannot. */
static bool make_exec(const char **shell)
{
	const char *script = shell[2];

	if (strstarts(skip_spaces(script), "exec "))
		return can_exec(skip_spaces(script) + strlen("exec "));
	if (!can_exec(script))
		return false;
	shell[2] = must_printf("exec %s", skip_spaces(script));
	free((char *)script);
	return true;
}

static void use_shell_for_both(struct sides *sides, const char *line, const char * const *workload)
{
	static const char * const shell[] = { "sh", "-c" };
	struct strbuf script = STRBUF_INIT;

	while (*workload)
		format__shell(&script, *workload++);
	sides->argv[0] = shell_command(shell, line);
	sides->argv[1] = shell_command(shell, script.buf);
	strbuf_release(&script);
	/* A shell may fork for a command with a redirection, and not for one without. */
	if (can_exec(sides->argv[0][2]) && can_exec(sides->argv[1][2])) {
		make_exec(sides->argv[0]);
		make_exec(sides->argv[1]);
	}
}

bool sides__init(struct sides *sides, const char *line, const char * const *workload,
		 bool no_inherit)
{
	const char **words;
	bool plain = split(line, &words) == LINE__WORDS;

	if (is_shell_command(workload) && !(plain && is_shell_command(words))) {
		sides->argv[0] = shell_command(workload, line);
		sides->argv[1] = copy_words(workload);
	} else if (plain && is_program(workload[0])) {
		sides->argv[0] = copy_words(words);
		sides->argv[1] = copy_words(workload);
	} else {
		use_shell_for_both(sides, line, workload);
	}
	free_words(words);
	for (int i = 0; i < 2 && no_inherit; i++) {
		if (is_shell_command(sides->argv[i]) && !make_exec(sides->argv[i]))
			return false;
	}
	return true;
}

void sides__exit(struct sides *sides)
{
	for (int i = 0; i < 2; i++) {
		free_words(sides->argv[i]);
		sides->argv[i] = NULL;
	}
}
