/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PROBES_FUNCTION_H
#define __PERF_ANALYSIS_PROBES_FUNCTION_H

#include "analysis/probes/pattern.h"
#include "analysis/symbols/instruction.h"

struct stacks;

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

/**
 * struct sighting - Where and when an instruction last ran.
 * @time: Of the sample.
 * @start: The address of the function in that process.
 * @pid: The process.
 * @tid: The thread.
 * @thread: Its index in the trace.
 * @in_parallel: Another thread ran at the same time.
 */
struct sighting {
	u64 time, start;
	int pid, tid, thread;
	bool in_parallel;
};

/**
 * struct facts - What is known of one instruction.
 * @first: The first instruction of the innermost loop that has it, or else of the function.
 * @last: The last.
 * @samples: How many waited for it.
 * @entries: For a call, how many landed at the start of what it called.
 * @sighting: The last of those.
 * @accesses: Its addresses.
 * @outcomes: Of a branch, 1 for taken; else its targets, from the start of the function.
 * @tries: How many bursts were started for @accesses, and for @outcomes.
 * @last_try: When the last one was.
 * @why: From functions__judge().
 * @evidence: For @why.
 * @branch: The index of the mispredicted branch that its samples and entries belong to, or -1.
 * @distance: From that branch, in instructions.
 * @in_doubt: Its samples may have a cause that was neither shown nor ruled out.
 */
struct facts {
	int first, last;
	int samples, entries;
	struct sighting sighting;
	struct passes accesses, outcomes;
	int tries[2];
	u64 last_try[2];
	enum why why;
	const char *evidence;
	int branch, distance;
	bool in_doubt;
};

/**
 * struct function - Its code, and what is known of it.
 * @module: What it is in.
 * @start: As a frame's address.
 * @insns: None if it could not be decoded.
 * @samples: How many it has had, with those at the start of what it called.
 * @facts: For each instruction, after function__watch(); else NULL.
 * @cases: Then too: the instructions that an indirect jump may go to.
 * @nr_cases: How many.
 */
struct function {
	const struct module *module;
	u64 start;
	struct instructions insns;
	int samples;
	struct facts *facts;
	int *cases, nr_cases;
};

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

/* Fill in the why, evidence and branch of all facts. The sentences belong to @stacks. */
void functions__judge(struct function *functions, int nr, int total, const struct caches *caches,
		      struct stacks *stacks);

#endif /* __PERF_ANALYSIS_PROBES_FUNCTION_H */
