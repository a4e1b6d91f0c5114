/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SITES_COMMANDS_H
#define __PERF_ANALYSIS_SITES_COMMANDS_H

struct part;
struct spans;

/*
 * The commands of a run. Those of one program that differ only in their operands are folded into
 * one, unless one of them stands out.
 */

/**
 * struct run_command - A command, or several that are alike.
 * @text: With its arguments, as far as they are known; "..." stands for those that differ.
 * @object: The trace's object of the first.
 * @count: How often it was started.
 * @ns: Its time on the critical path.
 * @cpu_ns: Its CPU time, on the path or not.
 */
struct run_command {
	char *text;
	int object;
	long count;
	double ns, cpu_ns;
};

/**
 * struct run_commands - All of them.
 * @items: From the largest on the path down.
 * @nr: How many.
 * @first_alike: By the object of a trace's command: the @object of its item.
 */
struct run_commands {
	struct run_command *items;
	int nr, *first_alike;
};

void run_commands__init(struct run_commands *commands, const struct spans *spans,
			const struct part *parts, int nr_parts);
/* The text of the item that a trace's command is in, or NULL. */
const char *run_commands__text(const struct run_commands *commands, int object);
void run_commands__exit(struct run_commands *commands);

#endif /* __PERF_ANALYSIS_SITES_COMMANDS_H */
