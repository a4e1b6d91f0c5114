/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_INPUT_H
#define __PERF_ANALYSIS_INPUT_H

#include <stdbool.h>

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

/* Take them over, all but the descriptor @except. NULL if there are none. */
struct input *input__new(int except);

/* Give it back. This and the next four take NULL. */
void input__delete(struct input *input);

/* From now on, let a pipe keep a run waiting wherever its source kept an earlier one. */
void input__keep_pace(struct input *input);

/* While @held, those pauses do not begin, since there is no workload yet to wait. */
void input__hold_pauses(struct input *input, bool held);

/* Make each start from its beginning, for a child to inherit. 0, or a negative errno. */
int input__begin(struct input *input);

/* The child has ended. Returns 0 if it could read what the others did, or a negative errno. */
int input__end(struct input *input);

#endif /* __PERF_ANALYSIS_INPUT_H */
