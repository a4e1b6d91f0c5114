/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SITES_LOCKS_H
#define __PERF_ANALYSIS_SITES_LOCKS_H

#include "analysis/sites/sites.h"

struct profile;
struct spans;

/**
 * struct contended_lock - A mutex that the critical path waited for.
 * @object: The trace's.
 * @taken: Where threads waited for it, and for how long. They are not on the path themselves.
 * @held: What ran while it was held and the path waited.
 */
struct contended_lock {
	int object;
	struct sites taken, held;
};

/* Find those that matter, the worst first, given the profile of the path. Returns how many. */
int contended_locks__find(struct contended_lock **locks, const struct spans *spans,
			  const struct profile *profile);
void contended_locks__delete(struct contended_lock *locks, int nr);

#endif /* __PERF_ANALYSIS_SITES_LOCKS_H */
