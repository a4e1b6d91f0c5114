/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_INPUT_H
#define __PERF_ANALYSIS_INPUT_H

/*
 * Standard input, the same for every run. A file is rewound. A pipe or socket is passed on as it
 * comes, and kept for the next run; its end is not waited for, and nothing is taken out of it
 * until a workload reads. A terminal or another device is left as it is.
 *
 * So are the other files and pipes that a workload inherits and can only read, as from <(cat f).
 * Sockets, what it can write to, and the pipe of make's jobserver are left as they are.
 *
 * Between runs standard input is /dev/null, so that no other child of perf takes any of it.
 */

struct input;

/* Take them over, all but the descriptor @except. NULL is the list of none. */
struct input *input__new(int except);

/* Make each start from its beginning, for a child to inherit. 0, or a negative errno. */
int input__begin(struct input *input);

/* The child has ended. Returns 0 if it could read what the others did, or a negative errno. */
int input__end(struct input *input);

#endif /* __PERF_ANALYSIS_INPUT_H */
