/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_WEIGHER_H
#define __PERF_ANALYSIS_WEIGHER_H

#include "analysis/source/profile.h"

struct thread;

/*
 * How a profile of the wall clock gets its hits; only profile.c calls this. The ledger says how
 * much of the elapsed time a thread had in each window, and its samples of that window say where.
 */

/* Take the next sample, in the order of time. Returns 0 or -errno. */
int weigher__add(struct profile *p, struct perf_sample *sample, struct addr_location *al);

/* Charge what is left, and free the weigher. */
void weigher__finish(struct profile *p);

/* The rest is what it needs of others. */

/* Set the origin, event and spot of a hit; the spot to -1 if a filter drops it. 0 or -errno. */
int profile__place(struct profile *p, struct perf_sample *sample, struct addr_location *al,
		   bool follow, struct hit *hit);

/* Add a hit to the one like it, unless its spot is -1 or a filter drops its function. */
void profile__charge(struct profile *p, const struct hit *hit);

/*
 * A copy of a stack comes with no frame pointer, and unwinding stops at the first function that
 * needs one: @spot. Returns what it must have been, or 0.
 */
u64 sample__guess_frame_pointer(const struct perf_sample *sample, struct thread *thread,
				const struct spot *spot);

#endif /* __PERF_ANALYSIS_WEIGHER_H */
