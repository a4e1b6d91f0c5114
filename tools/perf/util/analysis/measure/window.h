/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_WINDOW_H
#define __PERF_ANALYSIS_WINDOW_H

#include <stdbool.h>

struct evlist;
struct evsel;
struct readings;
struct target;

/*
 * Counts of a stretch of a run that goes on. The events that the run counts anyway are read from
 * it. The others are opened on its threads for one window, and from then on are taken to come as
 * often, for each cycle, as they did in that.
 */
struct window;

/* Make planned events like the run's own: hidden, and at the same privilege levels. */
void window__prepare(struct evlist *evlist, struct target *target);

/* @r, of one scope and from an evlist, gets the counts. @run is open on the tasks. */
struct window *window__new(struct readings *r, struct evlist *run);

/* Open those of @wanted that have no count yet, on @pmu's cores. Returns how many, or -errno. */
int window__open(struct window *w, const bool *wanted, const char *pmu, const int *tids,
		 int nr_tids);
/* If the window has had time enough on the counters: end it, load the readings and return true. */
bool window__read(struct window *w);
/* Drop the counts of all the events that were opened. */
void window__forget(struct window *w);

/* Once the run's own counts are final: load the readings with those of the whole run. */
void window__load_whole(struct window *w);
/* After that, add the events that were opened to @run, with those counts. False if none were. */
bool window__add_events(struct window *w, struct evlist *run);
/* Is it one of those? */
bool window__has(const struct window *w, const struct evsel *evsel);

#endif /* __PERF_ANALYSIS_WINDOW_H */
