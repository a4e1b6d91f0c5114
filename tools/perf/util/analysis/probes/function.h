/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PROBES_FUNCTION_H
#define __PERF_ANALYSIS_PROBES_FUNCTION_H

#include "analysis/probes/code.h"
#include "analysis/probes/pattern.h"
#include "analysis/symbols/instruction.h"

/*
 * A function that has samples: its instructions, what was seen of each, and why they are slow.
 *
 * When a branch is mispredicted the CPU starts afresh at the right successor, and all waits for the
 * first instructions there. So the time of a branch is in the samples that land after it.
 */

/* Samples within so many instructions of a branch show what it cost, and within so many are its. */
#define LANDING	2
#define SHADOW	8
/* Longer code may be slow to fetch, which nothing here would see. */
#define LONGEST_LOOP	512
#define MAX_REACHED	256

/*
 * Where and when an instruction last ran. @start is the address of the function in that process,
 * and @thread an index in the trace.
 */
struct sighting {
	u64 time, start;
	int pid, tid, thread;
	bool in_parallel;
};

/* What is known of one instruction. */
struct facts {
	/* The innermost loop that has it, or else the function. */
	int first, last;
	/* How many waited for it; and for a call, how many landed at the start of its callee. */
	int samples, entries;
	struct sighting sighting;
	/* The outcomes of a branch are 1 for taken; else they are targets, as offsets. */
	struct passes accesses, outcomes;
	enum why why;
	const char *evidence;
	/* The mispredicted branch that its samples and entries belong to, or -1; and how far. */
	int branch, distance;
	/* Its samples may have a cause that was neither shown nor ruled out. */
	bool in_doubt;
};

struct function {
	struct function *next;
	const struct module *module;
	u64 start;
	struct instructions insns;
	/* With those at the start of what it called; and the time of the last. */
	int samples;
	u64 seen;
	/* From function__watch(): each instruction's, and those that an indirect jump may go to. */
	struct facts *facts;
	int *cases, nr_cases;
};

/* The instruction @at of a function, or with a @function of NULL none. */
struct place {
	struct function *function;
	int at;
};

/* That of the innermost frame of @stack. */
struct place code__find(struct code *code, int stack);
/* The call that led to @stack, if its instruction @at is among the first that ran after it. */
struct place code__find_call(struct code *code, int stack, int at);
/* Count a sample for its function. Returns the facts of its instruction, if that is watched. */
struct facts *place__count_sample(struct place place, u64 time);

void function__watch(struct function *function);
void function__exit(struct function *function);

/* Do the registers still give the address of this access when it has been made? */
bool function__keeps_address(const struct function *function, int at);
/* Does it write, or read what one of the next instructions writes? */
bool function__writes(const struct function *function, int at);
/* What functions__judge() found, or else what the instruction itself shows. */
enum why function__why(const struct function *function, int at, const char **evidence);

/* Instructions in the order of their distances from a branch. */
struct reached {
	int nr;
	int at[MAX_REACHED], distance[MAX_REACHED];
};

/* What is less than @limit after this branch, or indirect call or jump. Returns its samples. */
int function__reach(const struct function *function, int at, int limit, struct reached *reached);
/* How many samples landed at this instruction, if a branch went there. */
int function__landings_at(const struct function *function, int at);
/* How many samples landed after this one, if it may be mispredicted. @last gets the latest. */
int function__landings(const struct function *function, int at, struct sighting *last);

/* Fewer samples than this, of @total, are not worth a probe or a word. */
static inline bool is_hot(int samples, int total)
{
	return samples >= 4 && samples >= total / 100;
}

/* This machine's. */
struct caches caches__read(void);
/* Fill in the why, evidence and branch of all facts. The sentences belong to @stacks. */
void functions__judge(struct function *functions, int total, const struct caches *caches,
		      struct stacks *stacks);

#endif /* __PERF_ANALYSIS_PROBES_FUNCTION_H */
