/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PROBES_PATTERN_H
#define __PERF_ANALYSIS_PROBES_PATTERN_H

#include "analysis/symbols/frame.h"

/*
 * What the outcomes of one branch, or the addresses of one access, say of it. These are pure
 * functions. Each returns the cause and writes a sentence to @evidence; or WHY__COMPUTING if that
 * cause is ruled out; or WHY__UNKNOWN if the evidence does not decide.
 */

#define EVIDENCE_SIZE	256
#define MAX_PASSES	128

/* The outcomes or addresses of successive passes. */
struct burst {
	int nr;
	u64 values[MAX_PASSES];
};

/* One access to memory, as a rule from a sample of the clock. */
struct access {
	u64 address, time;
	/* The global variable there, or NULL. */
	const char *variable;
	int pid, tid;
	/* It writes, or what it reads is about to be written. */
	bool writes;
	/* Another thread ran at the same time; a burst has it too. */
	bool in_parallel, in_burst;
};

/* What was seen of one instruction, from all over the run. */
struct passes {
	struct burst *bursts;
	struct access *accesses;
	int nr_bursts, nr_accesses;
	/* How many bursts were started, and when the last was. */
	int tries;
	u64 last_try;
	/* Its loop only adds to its address, so the CPU need not wait to know the next. */
	bool is_stepped;
	/* What one pass accesses by the same registers, as if unrolled; and over how many bytes. */
	s64 bytes_used, span;
};

/* The bytes of a line, of the second level and of the last. Without them nothing misses or fits. */
struct caches {
	u64 line, second, last;
};

/* @what is "branch", whose outcomes are 0 and 1; or "call" or "jump", with their targets. */
enum why passes__mispredict(const struct passes *passes, const char *what, char *evidence);
enum why passes__miss(const struct passes *passes, const struct caches *caches, char *evidence);
/* Do other threads use its cache lines? @all are the accesses of all hot instructions. */
enum why passes__share(const struct passes *passes, const struct passes *all,
		       const struct caches *caches, char *evidence);

#endif /* __PERF_ANALYSIS_PROBES_PATTERN_H */
