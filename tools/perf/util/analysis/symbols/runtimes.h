/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SYMBOLS_RUNTIMES_H
#define __PERF_ANALYSIS_SYMBOLS_RUNTIMES_H

#include "analysis/symbols/frame.h"

struct stacks;

/*
 * Node and the JVM name the code that they compile only if they are told to. For a workload that
 * is to be sampled, and not under a gate:
 *
 *	runtimes__set_switches(argv);
 *	fork, and exec the workload
 *	runtimes__unset_switches();
 *	record, and name the frames
 *	runtimes__clean_up(stacks);
 */

/* Add them to this process's environment, before any that the user has set, so that those win. */
void runtimes__set_switches(const char * const *argv);
void runtimes__unset_switches(void);
/* Remove the files that they made the recorded processes write, unless the user asked for them. */
void runtimes__clean_up(const struct stacks *stacks);

/* As "NODE_OPTIONS=...", for a shell; NULL if the language was given none. */
const char *runtimes__switches(enum language language);

#endif /* __PERF_ANALYSIS_SYMBOLS_RUNTIMES_H */
