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

/*
 * Split @line into words, which are what a shell would make of it if it is LINE__WORDS. They are
 * one block with their list.
 */
static enum line_kind split(const char *line, const char ***argv)
{
	size_t most = strlen(line) + 1;
	const char **word = must_alloc(most, sizeof(*word) + 1);
	char *to = (char *)(word + most), quote = 0, before = 0;
	enum line_kind kind = LINE__WORDS;

	*argv = word;
	for (const char *at = line; *at; before = *at++) {
		if (!quote && (*at == ' ' || *at == '\t')) {
			if (*word) {
				word++;
				*to++ = '\0';
			}
			continue;
		}
		*word = *word ?: to;
		if (*at == quote) {
			quote = 0;
		} else if (!quote && (*at == '\'' || *at == '"')) {
			quote = *at;
		} else {
			kind = max(kind, kind_of_char(at, quote, before));
			*to++ = *at;
		}
	}
	return quote || !is_program(**argv) ? LINE__SCRIPT : kind;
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

static const char **copy_list(const char * const *argv)
{
	const char **copy = NULL;
	int nr = 0;

	do {
		*array__add(copy, nr) = *argv;
	} while (*argv++);
	return copy;
}

static const char **shell_command(const char *shell, const char *flags, const char *script)
{
	return copy_list((const char *[]){ shell, flags, script, NULL });
}

static bool can_exec(const char *script)
{
	const char **argv;
	bool can = split(script, &argv) != LINE__SCRIPT;

	free(argv);
	return can;
}

/* Have a shell become the program that it runs. False if it cannot. */
static bool make_exec(const char **shell)
{
	const char *script = skip_spaces(shell[2]);

	if (strstarts(script, "exec "))
		return can_exec(script + strlen("exec "));
	if (!can_exec(script))
		return false;
	shell[2] = must_printf("exec %s", script);
	return true;
}

bool sides__init(struct sides *sides, const char *line, const char * const *workload,
		 bool no_inherit)
{
	bool plain = split(line, &sides->words) == LINE__WORDS, exec = no_inherit;
	struct strbuf script = STRBUF_INIT;

	if (is_shell_command(workload) && !(plain && is_shell_command(sides->words))) {
		sides->argv[0] = shell_command(workload[0], workload[1], line);
		sides->argv[1] = copy_list(workload);
	} else if (plain && is_program(workload[0])) {
		sides->argv[0] = sides->words;
		sides->argv[1] = copy_list(workload);
	} else {
		while (*workload)
			format__shell(&script, *workload++);
		sides->script = script.buf;
		sides->argv[0] = shell_command("sh", "-c", line);
		sides->argv[1] = shell_command("sh", "-c", script.buf);
		/* A shell may fork for a command with a redirection, and not for one without. */
		exec |= can_exec(line) && can_exec(script.buf);
	}
	for (int i = 0; i < 2 && exec; i++) {
		if (is_shell_command(sides->argv[i]) && !make_exec(sides->argv[i]))
			return false;
	}
	return true;
}
