/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_CHECKS_H
#define __PERF_ANALYSIS_CHECKS_H

#include <stdbool.h>

struct findings;
struct limits;
struct metrics;
struct readings;

/*
 * The trust checks on counts. Each source is checked before it is added to anything; a count
 * that fails gets a COUNT__* flag, as does its scope's, and a finding says why.
 */

/* Less than this many cycles is mostly exec(), the loader and perf's own system calls. */
#define CHECKS__MIN_CYCLES 1e6

/* @weak: also look for counts that are possible but poor; only a ratio is harmed by those. */
void readings__check(struct readings *r, const struct limits *limits, struct findings *findings,
		     bool weak);

/*
 * The trust checks on top-down values, in the scope that was just evaluated: counts that are
 * each possible can still make a share that is not. It clamps, marks or withholds such a value,
 * and withholds those computed from it.
 */
void metrics__check_shares(struct metrics *m, int scope);

#endif /* __PERF_ANALYSIS_CHECKS_H */
