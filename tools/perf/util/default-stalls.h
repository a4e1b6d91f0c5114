/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DEFAULT_STALLS_H
#define __PERF_DEFAULT_STALLS_H

#include <stdbool.h>

struct evlist;

/**
 * evlist__merge_default_events() - Make room for the stall events in a plain 'perf stat'.
 * @evlist: The events of the default metrics, in the order in which they are printed.
 * @detailed: There are more events than counters anyway, as with -d.
 * @cgroups: The events will be copied for each cgroup of --for-each-cgroup.
 *
 * Each metric comes with events of its own, so that cycles are there four times. Where the CPU has
 * both stall events, keep one evsel of each event, for all the metrics. The two stall events then
 * take the counters of the second cycles and branches, and cost the others nothing.
 *
 * Return: 0, or -ENOMEM.
 */
int evlist__merge_default_events(struct evlist *evlist, bool detailed, bool cgroups);

#endif /* __PERF_DEFAULT_STALLS_H */
