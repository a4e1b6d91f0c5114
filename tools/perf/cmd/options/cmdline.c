// SPDX-License-Identifier: GPL-2.0
#include "cmd/options/cmdline.h"

#include <string.h>
#include <linux/string.h>
#include <subcmd/parse-options.h>

#include "analysis/event/cpu-model.h"
#include "analysis/print/command.h"
#include "strbuf.h"

static const struct option *find_option(const struct option *option, int letter, const char *name)
{
	const struct option *abbreviated = NULL;
	size_t len = name ? strcspn(name, "=") : 0;

	for (; option->type != OPTION_END; option++) {
		if (!name && option->short_name == letter)
			return option;
		if (name && option->long_name && !strncmp(option->long_name, name, len)) {
			if (!option->long_name[len])
				return option;
			abbreviated = option;
		}
	}
	if (abbreviated || !option->parent)
		return abbreviated;
	return find_option(option->parent, letter, name);
}

static bool takes_value(const struct option *option)
{
	return option && option->type != OPTION_BOOLEAN && option->type != OPTION_INCR &&
	       !(option->flags & (PARSE_OPT_NOARG | PARSE_OPT_OPTARG));
}

/*
 * Give @take each option of the word at @at, with its value. Parsing for real would open files and
 * set this run's options. Returns the last word that was used.
 */
static int read_word(int argc, const char * const *argv, int at, const struct option *options,
		     void (*take)(void *data, const char *name, const char *value), void *data)
{
	const char *word = argv[at], *value;
	bool is_long = strstarts(word, "--");
	const struct option *option;

	do {
		if (is_long) {
			option = find_option(options, 0, word + 2);
			value = strchr(word, '=') ? strchr(word, '=') + 1 : "";
		} else {
			word++;
			option = find_option(options, *word, NULL);
			value = *word ? word + 1 : "";
		}
		if (takes_value(option) && !*value && at + 1 < argc)
			value = argv[++at];
		if (option && option->long_name)
			take(data, option->long_name, value);
	} while (!is_long && !takes_value(option) && *value);
	return at;
}

/* Does a long option that this perf lacks take a value? Assume so if a "--" comes later. */
static bool takes_next_word(int argc, const char * const *argv, int at,
			    const struct option *options)
{
	if (!strstarts(argv[at], "--") || strchr(argv[at], '=') || at + 1 == argc ||
	    *argv[at + 1] == '-' || find_option(options, 0, argv[at] + 2))
		return false;
	/* A build of perf has these or not, by what it was built with. */
	if (name_list__has("--pfm-events;--clang-path;--clang-opt;--vmlinux", argv[at]))
		return true;
	for (int i = at + 2; i < argc && !strstarts(argv[at], "--no-"); i++) {
		if (!strcmp(argv[i], "--"))
			return true;
	}
	return false;
}

int cmdline__read(int argc, const char * const *argv, const char *name,
		  const struct option *options,
		  void (*take)(void *data, const char *name, const char *value), void *data)
{
	bool after_record = strcmp(name, "stat");
	int at = 0;

	while (at < argc && strcmp(argv[at++], name))
		;
	for (; at < argc; at++) {
		const char *word = argv[at];

		if (!after_record && strlen(word) > 2 && strstarts("record", word)) {
			after_record = true;
			continue;
		}
		if (*word != '-')
			return at;
		if (!strcmp(word, "--"))
			return at + 1;
		if (takes_next_word(argc, argv, at, options))
			at++;
		else
			at = read_word(argc, argv, at, options, take, data);
	}
	return at;
}

static void note_option(void *command, const char *name, const char *value)
{
	command__note_option(command, name, value);
}

void command__from_words(struct command *command, int argc, const char * const *argv,
			 const char *name, const struct option *options)
{
	int at = cmdline__read(argc, argv, name, options, note_option, command);

	if (at < argc)
		command__set_workload(command, argc - at, argv + at);
}

static void add_name(void *names, const char *name, const char *value __maybe_unused)
{
	strbuf_addf(names, "%s;", name);
}

char *cmdline__option_names(int argc, const char * const *argv, const struct option *options)
{
	struct strbuf names = STRBUF_INIT;

	for (int at = 1; at < argc && strcmp(argv[at], "--"); at++) {
		if (*argv[at] == '-')
			at = read_word(argc, argv, at, options, add_name, &names);
	}
	return strbuf_detach(&names, NULL);
}
