/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_RECORD_QUOTA_H
#define __PERF_ANALYSIS_RECORD_QUOTA_H

#include <linux/types.h>

/* Throttling by a cgroup's quota of CPU time, in v1 or v2. To a thread it is just a preemption. */

#define QUOTA__MAX_LEVELS 4

/* The cgroup that is followed, and those of it and its ancestors that have a quota. Zero it. */
struct quota {
	char *cgroup;
	struct {
		char *stat;
		u64 throttled;
	} levels[QUOTA__MAX_LEVELS];
	int nr_levels;
	u64 found_at;
};

/* Follow the cgroup that this thread is in now. */
void quota__follow(struct quota *quota, int pid, int tid);

/* The nanoseconds of throttling that have ended since the last call, summed over the CPUs. */
u64 quota__throttled(struct quota *quota);

void quota__exit(struct quota *quota);

#endif /* __PERF_ANALYSIS_RECORD_QUOTA_H */
