/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_TRACE_THIN_H
#define __PERF_ANALYSIS_TRACE_THIN_H

#include <linux/types.h>
#include <stdbool.h>

struct trace;

/*
 * How a flood of switches is thinned. Time is cut into cells. The start of each cell shows all the
 * switches of all threads, and stands for the rest of it, where only long waits and runs are kept.
 * The @kind of TRACE__FOLDED says how long a cell is, and what is long.
 */

#define THIN__SHOWN_BITS	21	/* 2 ms of each cell */
#define THIN__LONG_BITS		20	/* from 1 ms ... */
#define THIN__MAX_LONGER	4	/* ... to 17 ms */
#define THIN__LONGER		32	/* in @kind, one such doubling; the rest double the cell */

static inline int thin__cell_bits(u8 kind)
{
	return THIN__SHOWN_BITS + kind % THIN__LONGER;
}

static inline bool thin__shows(u8 kind, u64 time)
{
	return time % (1ULL << thin__cell_bits(kind)) < 1ULL << THIN__SHOWN_BITS;
}

static inline bool thin__is_long(u8 kind, u64 ns)
{
	return ns >> (THIN__LONG_BITS + kind / THIN__LONGER);
}

/*
 * By event: for a switch-in that ends a wait, 1 plus the nanoseconds since the thread was woken;
 * or 0 if nothing says. The caller frees it.
 */
u64 *trace__date_wakes(const struct trace *trace);

#endif /* __PERF_ANALYSIS_TRACE_THIN_H */
