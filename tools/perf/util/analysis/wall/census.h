/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_WALL_CENSUS_H
#define __PERF_ANALYSIS_WALL_CENSUS_H

#include "analysis/wall/watch.h"

/*
 * Divides elapsed time with /proc alone, where perf_event_open() is refused: it goes over all of a
 * program's threads again and again, and charges the time since the last count to what it finds.
 * It sees no wake-ups, so among the waits it takes the best, timers last.
 */

struct census;

/* Returns NULL if /proc does not show the target. */
struct census *census__new(const struct wall_target *target);
void census__delete(struct census *census);

void census__count(struct census *census);

/* The times since the start or the last cut. A @service that waits for a peer is idle. */
void census__cut(struct census *census, bool service, struct wall_times *times);

#endif /* __PERF_ANALYSIS_WALL_CENSUS_H */
