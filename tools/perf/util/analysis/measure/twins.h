/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_TWINS_H
#define __PERF_ANALYSIS_TWINS_H

struct counters;
struct evlist;
struct target;

/*
 * An event with a twin is never opened: it shows the twin's counts. So one counter can serve
 * several rows of output.
 */

/*
 * For the default events: open each encoding once, if they then all fit. If they do not, leave out
 * the stall events, so that those never cost the others any time on the counters.
 */
void evlist__share_counters(struct evlist *evlist, const struct counters *counters);

/* Once the events are open: a twin has the privilege levels and the fate of the one it follows. */
void evlist__settle_twins(struct evlist *evlist, struct target *target);

#endif /* __PERF_ANALYSIS_TWINS_H */
