/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_STAT_LOCATE_WINDOWS_H
#define __PERF_CMD_STAT_LOCATE_WINDOWS_H

#include <stdbool.h>

struct location;
struct readings;
struct recorder;
struct request;
struct stat_command;
struct topdown;

/*
 * --locate with a PMU, in one run. The command's own events count for all of it. Beside them, each
 * deeper level of the bottleneck is counted for one window while level 1 holds still, and then the
 * bottleneck's event is sampled.
 */
struct windows;

#define WINDOWS__TICK_MS 100

/* To go as deep as @request says. NULL for whole CPUs, and for several scopes. */
struct windows *windows__new(const struct stat_command *command, const struct readings *host,
			     const struct request *request);
void windows__delete(struct windows *w);

/* As the run starts, and while it lasts. False once there is nothing more to do. */
bool windows__tick(struct windows *w, struct recorder *recorder);

/*
 * After the run: if the windows were like the whole of it, add their events to the command's, with
 * counts that are scaled to the whole. Returns how deep its tree, of @level levels, then is.
 */
int windows__add_events(struct windows *w, int level);
/* Fit a tree with those events to the path that was taken. The levels to @level stay whole. */
void windows__prune(const struct windows *w, struct topdown *topdown, int level);

/* Of the final tree: say what became of its deeper levels, and give the lines of the event. */
void windows__report(const struct windows *w, const struct topdown *topdown,
		     struct location *location);

#endif /* __PERF_CMD_STAT_LOCATE_WINDOWS_H */
