/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERF_STAT_WORKLOADS_H
#define PERF_STAT_WORKLOADS_H

/**
 * struct workload - A loop with one known bottleneck.
 * @name: For the command line.
 * @step: A little of it, far less than a millisecond.
 * @prepare: Optional: what should not be counted.
 */
struct workload {
	const char *name;
	void (*step)(void);
	void (*prepare)(void);
};

/* The last has no name. */
extern const struct workload workloads[];

/* Returns it ready to run, and gives this task its name; or NULL. */
const struct workload *workload_find(const char *name);
void workload_run(const struct workload *workload, int milliseconds);

#endif /* PERF_STAT_WORKLOADS_H */
