/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_COUNTER_H
#define __PERF_ANALYSIS_COUNTER_H

#include "table.h"

#define MSR_TYPE	20		/* as in the script "machine" */
#define TSC_HZ		2e9

/* An open event. */
struct counter {
	struct row key;
	const struct row *row;
	__u64 read_format, value, step;
	double enabled, running;
	int leader, next;	/* indices; @next is the group's next member, or 0 */
	bool open, general, fixed, varies, trial;
	int reads, rounds;	/* in the rough mode: of it, and simulated for it */
	double exact;		/* there, @value before it is rounded */
};

/* Index 0 is unused. */
extern struct counter *counters;
extern int nr_counters;

/* Simulate the next run or interval of the CPU or task that @c is on, for all its counters. */
void rough__simulate(const struct counter *c);

#endif /* __PERF_ANALYSIS_COUNTER_H */
