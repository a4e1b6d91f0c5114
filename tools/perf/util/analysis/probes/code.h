/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PROBES_CODE_H
#define __PERF_ANALYSIS_PROBES_CODE_H

#include <linux/types.h>

#include "analysis/base/index.h"

/* The instruction @at of a function, or with a @function of -1 none, that has an address. */
struct place {
	u64 module, address;
	int function, at;
};

/* The functions that have samples at @stacks, each decoded once. The rest starts as zeros. */
struct code {
	struct stacks *stacks;
	struct function *functions;
	struct place *places;
	int nr_functions, nr_places;
	struct index function_index, place_index;
};

void code__exit(struct code *code);
/* That of the innermost frame of @stack. */
struct place code__find(struct code *code, int stack);
/* The call that led to @stack, if its instruction @at is among the first that ran after it. */
struct place code__find_call(struct code *code, int stack, int at);
/*
 * The stack of the instruction that a timer's sample at @stack is the time of. Its frame has its
 * instruction, why and evidence, and is named by the next stacks__name().
 */
int code__blame(struct code *code, int stack);

#endif /* __PERF_ANALYSIS_PROBES_CODE_H */
