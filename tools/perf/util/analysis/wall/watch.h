/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_WALL_WATCH_H
#define __PERF_ANALYSIS_WALL_WATCH_H

#include <stdbool.h>

#include "analysis/wall/engine.h"
#include "analysis/wall/proc.h"

struct perf_thread_map;

/*
 * Watches a live program: it opens events for switches and samples, looks in /proc at the threads
 * that have switched, and feeds the engine. Where perf_event_open() is refused, it makes do with
 * /proc. Start, step and stop it in one thread, which should have little else to do.
 */

/**
 * struct wall_target - What to watch.
 * @workload: A child that has yet to exec, from when it does; or 0.
 * @threads: Otherwise these, from now.
 * @only_threads: Those are not all the threads of their processes, as with -t.
 * @inherit: Their new threads and children too.
 * @no_clock: Take no samples, and leave user and kernel time unknown.
 * @polled: Optional. Called at once for each poll that /proc answered; it may set the cookie.
 * @charge: Optional. As in struct wall_setup.
 * @data: For those two.
 */
struct wall_target {
	int workload;
	struct perf_thread_map *threads;
	bool only_threads, inherit, no_clock;
	void (*polled)(void *data, struct wall_event *poll, const struct wall_call *call);
	void (*charge)(void *data, const struct wall_stretch *stretch);
	void *data;
};

struct wall_watch;

/* Returns NULL, and sets errno, if not even /proc shows the target. */
struct wall_watch *wall_watch__start(const struct wall_target *target);

/* A descriptor that is readable when the next step is due. A step never waits. */
int wall_watch__fd(const struct wall_watch *watch);
void wall_watch__step(struct wall_watch *watch);

/* Divide the time since the start or the last cut. @follow is as for wall_engine__cut(). */
void wall_watch__cut(struct wall_watch *watch, bool follow, struct wall_times *times);

void wall_watch__stop(struct wall_watch *watch);

#endif /* __PERF_ANALYSIS_WALL_WATCH_H */
