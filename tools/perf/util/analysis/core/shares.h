/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SHARES_H
#define __PERF_ANALYSIS_SHARES_H

struct findings;
struct metrics;

/*
 * The trust checks on top-down values, in the scope that was just evaluated: counts that are
 * each possible can still make a share that is not. It clamps, marks or withholds such a value,
 * and withholds those computed from it.
 */
void metrics__check_shares(struct metrics *m, int scope, struct findings *findings);

#endif /* __PERF_ANALYSIS_SHARES_H */
