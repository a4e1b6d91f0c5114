/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERF_STAT_WORKLOADS_H
#define PERF_STAT_WORKLOADS_H

/**
 * struct workload - A loop with one known bottleneck.
 * @name: For the command line.
 * @nodes: The top-down node of level 1 or 2 that it is bound by, as each CPU calls it, without
 *         "tma_". They are separated by spaces, and the first that a tree has holds. NULL if the
 *         node varies.
 * @prepare: Optional: what should not be counted.
 * @step: About a millisecond of it.
 */
struct workload {
	const char *name, *nodes;
	void (*prepare)(void);
	void (*step)(void);
};

/* The last has no name. */
extern const struct workload workloads[];

/* Prepared to run, or NULL. */
const struct workload *workload_find(const char *name);
void workload_run(const struct workload *workload, int milliseconds);

#endif /* PERF_STAT_WORKLOADS_H */
