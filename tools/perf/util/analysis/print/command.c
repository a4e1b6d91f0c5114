// SPDX-License-Identifier: GPL-2.0
#include "analysis/print/command.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/base/secrets.h"
#include "strbuf.h"
#include "util/format.h"

void command__exit(struct command *command)
{
	free(command->title);
	free(command->target);
	free(command->experiment);
	free(command->workload);
	memset(command, 0, sizeof(*command));
}

void command__set_workload(struct command *command, int argc, const char * const *argv)
{
	struct strbuf words = STRBUF_INIT;
	char *line = secrets__mask(argc, argv);

	for (int i = 0; i < argc; i++)
		format__shell(&words, argv[i]);
	free(command->workload);
	command->workload = strbuf_detach(&words, NULL);
	if (!command->title && argc)
		command->title = must_printf("'%s'", line);
	free(line);
}

/* The options that a suggested command repeats. Those that choose the target give a title. */
static const struct {
	const char *name, *option, *title;
	bool has_value, for_record;
} kept[] = {
	{ "all-cpus", "-a", "'system wide", false, true },
	{ "cpu", "-C", "'CPU(s) ", true, true },
	{ "pid", "-p", "process id '", true, true },
	{ "tid", "-t", "thread id '", true, true },
	{ "delay", "-D", NULL, true, true },
	{ "no-inherit", "-i", NULL, false, true },
	{ "control", "--control", NULL, true, true },
	{ "repeat", "-r", NULL, true, false },
	{ "no-aggr", "-A", NULL, false, false },
	{ "per-core", "--per-core", NULL, false, false },
	{ "per-cache", "--per-cache", NULL, false, false },
	{ "per-cluster", "--per-cluster", NULL, false, false },
	{ "per-die", "--per-die", NULL, false, false },
	{ "per-socket", "--per-socket", NULL, false, false },
	{ "per-node", "--per-node", NULL, false, false },
	{ "per-thread", "--per-thread", NULL, false, false },
	{ "setup", "--setup", NULL, true, false },
	{ "warmup", "--warmup", NULL, true, false },
	{ "pre", "--pre", NULL, true, false },
	{ "post", "--post", NULL, true, false },
	{ "sync", "-S", NULL, false, false },
	{ "timeout", "--timeout", NULL, true, false },
	{ "cputype", "--cputype", NULL, true, false },
	{ "td-top", "--td-top", NULL, true, false },
	{ "no-multiplex", "--no-multiplex", NULL, false, false },
};

void command__note_option(struct command *command, const char *name, const char *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++) {
		char **list = kept[i].for_record ? &command->target : &command->experiment;
		struct strbuf words = STRBUF_INIT;

		if (strcmp(name, kept[i].name))
			continue;
		strbuf_addf(&words, "%s %s", *list ?: "", kept[i].option);
		if (kept[i].has_value)
			format__shell(&words, value);
		else if (*value && !strcmp(name, "per-cache"))
			strbuf_addf(&words, "=%s", value);
		free(*list);
		*list = strbuf_detach(&words, NULL);
		if (kept[i].title && !command->title)
			command->title = must_printf("%s%s'", kept[i].title,
						     kept[i].has_value ? value : "");
	}
	if (!strcmp(name, "timeout"))
		command->timeout = atoi(value);
}

/* The title has the workload, though not how it was quoted. */
void command__from_title(struct command *command, const char *title)
{
	char *quoted = must_printf("%.*s", (int)max(strlen(title), 2UL) - 2, title + !!*title);
	char **argv;
	int argc;

	command__exit(command);
	if (strstarts(title, "'system wide")) {
		command__note_option(command, "all-cpus", "");
	} else if (strstarts(title, "'CPU(s) ")) {
		command__note_option(command, "cpu", quoted + strlen("CPU(s) "));
	} else if (*title) {
		char *line = secrets__mask_line(*title == '\'' ? quoted : title);

		command->title = must_printf(*title == '\'' ? "'%s'" : "%s", line);
		free(line);
		argv = *title == '\'' ? argv_split(quoted, &argc) : NULL;
		if (argv) {
			command__set_workload(command, argc, (const char * const *)argv);
			argv_free(argv);
		}
	}
	free(quoted);
}

void command__repeat(const struct command *command, struct strbuf *line, const char *words,
		     bool stat)
{
	/* As this perf was called, because another one on the PATH may not have these options. */
	format__shell(line, program_invocation_name);
	strbuf_addf(line, "%s%s%s", words, command->target ?: "",
		    stat ? command->experiment ?: "" : "");
	if (!stat && command->timeout && command->workload)
		strbuf_addf(line, " -- timeout %d.%03d%s", command->timeout / 1000,
			    command->timeout % 1000, command->workload);
	else if (!stat && command->timeout)
		strbuf_addf(line, " -- sleep %d.%03d", command->timeout / 1000,
			    command->timeout % 1000);
	else if (command->workload || !command->target)
		strbuf_addf(line, " --%s", command->workload ?: " ./your-command");
	if (command->masked) {
		char *masked = secrets__mask_line(line->buf);

		strbuf_setlen(line, 0);
		strbuf_addstr(line, masked);
		free(masked);
	}
}
