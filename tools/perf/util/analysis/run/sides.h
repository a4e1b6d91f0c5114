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
 * struct sides - It lasts as long as the command, and is not freed.
 * @argv: What to run for the line, then for the workload. Each list ends in NULL.
 * @words: The line, split.
 * @script: The workload as a line, if it gets a shell.
 */
struct sides {
	const char **argv[2], **words;
	char *script;
};

/*
 * With @no_inherit, only the process that perf starts is counted, so a shell has to exec its
 * command. Returns false if it cannot.
 */
bool sides__init(struct sides *sides, const char *line, const char * const *workload,
		 bool no_inherit);

/* The file that execvp() would run for @name, which the caller frees; or NULL. */
char *find_program(const char *name);

#endif /* __PERF_ANALYSIS_SIDES_H */
