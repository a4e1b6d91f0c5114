/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PROBES_CODE_H
#define __PERF_ANALYSIS_PROBES_CODE_H

#include "analysis/base/index.h"

/* The functions that have samples at @stacks, each decoded once. The rest starts as zeros. */
struct code {
	struct stacks *stacks;
	struct function *functions;
	struct known_address *addresses;
	int nr_addresses;
	struct index index;
};

void code__exit(struct code *code);
/*
 * The stack of the instruction that a timer's sample at @stack is the time of. Its frame has its
 * instruction, why and evidence, and is named by the next stacks__name().
 */
int code__blame(struct code *code, int stack);

#endif /* __PERF_ANALYSIS_PROBES_CODE_H */
