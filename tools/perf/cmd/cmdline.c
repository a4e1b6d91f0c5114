// SPDX-License-Identifier: GPL-2.0
#include "cmdline.h"

#include <string.h>
#include <linux/string.h>
#include <subcmd/parse-options.h>

#include "analysis/output/command.h"

static const struct option *find_option(const struct option *option, int letter, const char *name)
{
	const struct option *abbreviated = NULL;
	size_t len = name ? strcspn(name, "=") : 0;

	for (; option->type != OPTION_END; option++) {
		if (!name ? option->short_name == letter :
			    option->long_name && !strncmp(option->long_name, name, len)) {
			if (!name || !option->long_name[len])
				return option;
			abbreviated = option;
		}
	}
	return abbreviated ?: option->parent ? find_option(option->parent, letter, name) : NULL;
}

static bool takes_value(const struct option *option)
{
	return option && option->type != OPTION_BOOLEAN && option->type != OPTION_INCR &&
	       !(option->flags & (PARSE_OPT_NOARG | PARSE_OPT_OPTARG));
}

/* Parsing it for real would open its files and set this run's options. */
void command__from_words(struct command *command, int argc, const char * const *argv,
			 const char *name, const struct option *options)
{
	bool after_record = strcmp(name, "stat");
	int at = 0;

	while (at < argc && strcmp(argv[at++], name))
		;
	for (; at < argc; at++) {
		const char *word = argv[at], *value;
		const struct option *option;

		if (!after_record && strlen(word) > 2 && strstarts("record", word)) {
			after_record = true;
			continue;
		}
		if (*word != '-' || !strcmp(word, "--")) {
			at += *word == '-';
			break;
		}
		do {
			bool is_long = strstarts(argv[at], "--");

			option = find_option(options, *++word, is_long ? argv[at] + 2 : NULL);
			value = !is_long ? word + !!*word :
				strchr(word, '=') ? strchr(word, '=') + 1 : "";
			if (takes_value(option) && !*value && at + 1 < argc)
				value = argv[++at];
			if (option && option->long_name)
				command__note_option(command, option->long_name, value);
			if (is_long)
				break;
		} while (!takes_value(option) && *value);
	}
	if (at < argc)
		command__set_workload(command, argc - at, argv + at);
}
