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
 * @count: How often it was started.
 * @ns: Its time on the critical path.
 * @cpu_ns: Its CPU time, on the path or not.
 */
struct run_command {
	char *text;
	long count;
	double ns, cpu_ns;
};

/**
 * struct run_commands - All of them.
 * @items: From the largest on the path down.
 * @nr: How many.
 * @of_object: By the index of a trace's command: that of its item.
 */
struct run_commands {
	struct run_command *items;
	int nr, *of_object;
};

void run_commands__init(struct run_commands *commands, const struct spans *spans,
			const struct part *parts, int nr_parts);
void run_commands__exit(struct run_commands *commands);

#endif /* __PERF_ANALYSIS_SITES_COMMANDS_H */
