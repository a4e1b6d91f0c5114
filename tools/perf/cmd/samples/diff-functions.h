/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_SAMPLES_DIFF_FUNCTIONS_H
#define __PERF_CMD_SAMPLES_DIFF_FUNCTIONS_H

#include <stdbool.h>

#include "cmd/options/options.h"

/* --topdown and --wall-clock for 'perf diff'. */

/* Was one of those options given? */
bool diff_functions__wanted(void);

/*
 * Compare the files that are left on the command line, and return the exit status. @unsupported:
 * an option of 'perf diff' was given that this cannot follow.
 */
int diff_functions__run(int argc, const char **argv, bool unsupported);

#endif /* __PERF_CMD_SAMPLES_DIFF_FUNCTIONS_H */
