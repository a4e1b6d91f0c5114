/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PROBE_H
#define __PERF_ANALYSIS_PROBE_H

#include <stdbool.h>
#include <linux/types.h>

struct event_id;
struct evlist;
struct evsel;
struct target;

/* Questions that only the kernel can answer, asked by opening events. */

/* 0 if the event, as -e takes it, can be opened on @target; else an errno. */
int probe__event(const char *event, const struct target *target);

/* Can these core events be opened by their encodings, as one group and with this precise_ip? */
bool probe__group(const struct event_id *const *ids, int nr, int precise,
		  const struct target *target);

/* The same as probe__event() for cycles, but with nothing to parse. */
int probe__cycles(const struct target *target);

/*
 * Does this group get on the counters? The kernel takes one that would fit if no counter were in
 * use, so it is run on perf itself for an instant. True as well if there is no telling.
 */
bool probe__runs(const struct event_id *const *ids, int nr);

/* May this user count in the kernel's code? */
bool probe__kernel(void);

/* Can these be on the counters together? True as well if there is no telling. */
bool probe__fits(struct evsel **evsels, int nr, const struct target *target);

/* Say why there can be no top-down, given that opening cycles failed with @err. */
void probe__explain(int err, const struct target *target);

/* parse_event(), for events that the user did not type and so needs no warning about. */
int evlist__parse_quietly(struct evlist *evlist, const char *events);

#endif /* __PERF_ANALYSIS_PROBE_H */
