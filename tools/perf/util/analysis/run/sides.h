/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SIDES_H
#define __PERF_ANALYSIS_SIDES_H

#include <stdbool.h>

/*
 * The two commands of --against. One is a line for a shell and the other a list of words, and
 * they have to start alike, or one would pay for a shell that the other does without:
 *
 *   --against      workload        the line runs as       the workload runs as
 *   'a -1'         b -9            a -1                   b -9
 *   'a <f'         sh -c 'b <f'    sh -c 'a <f'           sh -c 'b <f'
 *   'a <f'         b               sh -c 'exec a <f'      sh -c 'exec b'
 *   'a | c'        b               sh -c 'a | c'          sh -c 'b'
 */

/**
 * struct sides - A zeroed one is empty.
 * @argv: The line's words, then the workload's. Each list ends in NULL.
 */
struct sides {
	const char **argv[2];
};

/**
 * sides__init() - Decide how to start both.
 * @sides: Gets the words.
 * @line: The shell command.
 * @workload: Up to a NULL.
 * @no_inherit: Only the process that perf starts is counted, so a shell has to exec its command.
 *
 * Return: False if, with @no_inherit, only a shell would be counted.
 */
bool sides__init(struct sides *sides, const char *line, const char * const *workload,
		 bool no_inherit);
void sides__exit(struct sides *sides);

/* The file that execvp() would run for @name, which the caller frees; or NULL. */
char *find_program(const char *name);

#endif /* __PERF_ANALYSIS_SIDES_H */
