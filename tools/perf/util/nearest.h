/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NEAREST_H
#define __PERF_NEAREST_H

#include <stdio.h>

struct pmu_metrics_table;

#define NEAREST__MAX 3

/* The names closest to a misspelt one. Set @wanted, and zero the rest. */
struct nearest {
	const char *wanted;
	struct {
		char name[96];
		int distance;
	} best[NEAREST__MAX];
};

/* Consider a name, or each of a list like "Summary;TopdownL1". */
void nearest__offer(struct nearest *nearest, const char *names);

/* Write " Did you mean: ...?" if any came close, and end the line. */
void nearest__print(const struct nearest *nearest, FILE *out);

/* Do both for the metrics and groups of a table, and those common to all CPUs. */
void nearest__print_metrics(const char *wanted, const struct pmu_metrics_table *table, FILE *out);

#endif /* __PERF_NEAREST_H */
