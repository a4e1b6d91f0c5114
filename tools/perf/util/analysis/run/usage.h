/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_RUN_USAGE_H
#define __PERF_ANALYSIS_RUN_USAGE_H

#include <stdbool.h>

struct evlist;
struct rusage;

/*
 * Without privilege perf falls back to counting user space. That has none of a task's context
 * switches, nor the faults of a read() into fresh memory. But the kernel tells any parent of both.
 */

/* Is it one of the events that the resource usage has too? */
bool usage__has(unsigned int type, unsigned long long config);

/* The most faults that @usage has beyond those of an event that fell back. */
double usage__unseen_faults(const struct rusage *usage, struct evlist *evlist);

/* Give each such event that fell back the count of @usage, and its name and levels as typed. */
void usage__amend(const struct rusage *usage, struct evlist *evlist);

#endif /* __PERF_ANALYSIS_RUN_USAGE_H */
