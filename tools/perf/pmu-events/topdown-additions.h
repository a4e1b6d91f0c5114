/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TOPDOWN_ADDITIONS_H
#define __PERF_TOPDOWN_ADDITIONS_H

#include <stddef.h>

#include "pmu-events.h"
#include "topdown-tables.h"

/* For writing a struct topdown_addition. Each macro but METRICS() gives fields of one metric. */

#define METRICS(...)		((const struct pmu_metric []){ __VA_ARGS__, {} })

#define ROOT(name)		.metric_name = name, .metric_group = "TopdownL1"
#define CHILD(name, level, parent) \
	.metric_name = name, .metric_group = "TopdownL" #level ";" parent "_group"

/* Its formula gives a fraction. */
#define PERCENT			.unit = "100%"

/* The event to sample for a node, in the words of Intel's tables. */
#define SAMPLE(event)		.long_desc = "Sample with: " event

/*
 * In a formula: event @a, or else @b if the counts have only that. A plan has @a. Since @b is never
 * opened, it can be spelled with '_' for '-', which would need escaping.
 */
#define EITHER(a, b) \
	"(" #a " if has_event(" #a ") else (" #b " if has_event(" #b ") else " #a "))"

/* Misses in a thousand instructions. The names and groups are those of Arm's tables. */
#define MPKI(name, group, what, misses) {				\
	.metric_name = name, .metric_group = group, .unit = "1MPKI",	\
	.metric_expr = "1000 * " misses " / instructions",		\
	.desc = what " in a thousand instructions",			\
}

/* Each takes the CPU's own event, and falls back on the generic one. */
#define BRANCH_MISSES(event)							\
	MPKI("branch_mpki", "Branch_Effectiveness", "Mispredicted branches",	\
	     EITHER(event, branch_misses))
#define L1I_MISSES(event)							\
	MPKI("l1i_cache_mpki", "L1I_Cache_Effectiveness", "Misses of code in L1",	\
	     EITHER(event, l1_icache_load_misses))
#define ITLB_MISSES(event)							\
	MPKI("itlb_mpki", "ITLB_Effectiveness", "Misses of code in the TLB",	\
	     EITHER(event, itlb_load_misses))
#define L1D_MISSES(event)							\
	MPKI("l1d_cache_mpki", "L1D_Cache_Effectiveness", "Misses of data in L1",	\
	     EITHER(event, l1_dcache_load_misses))
#define DTLB_MISSES(event)							\
	MPKI("dtlb_mpki", "DTLB_Effectiveness", "Misses of data in the TLB",	\
	     EITHER(event, dtlb_load_misses))
#define LLC_MISSES(event)							\
	MPKI("ll_cache_read_mpki", "LL_Cache_Effectiveness", "Reads from memory",	\
	     EITHER(event, llc_load_misses))
#define L2_MISSES(event)							\
	MPKI("l2_cache_mpki", "L2_Cache_Effectiveness", "Misses in L2", #event)

#endif /* __PERF_TOPDOWN_ADDITIONS_H */
