/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_WALL_SWITCHES_H
#define __PERF_ANALYSIS_WALL_SWITCHES_H

#include <stdbool.h>

#include "analysis/wall/event.h"

struct wall_target;

/*
 * The kernel's records of a program's switches, forks, exits and clock samples, merged from all
 * CPUs in the order of time. They take no privilege at perf_event_paranoid 2. The exec() of a
 * workload comes as WALL_EVENT__FOUND.
 */

struct switches;

/* @period: of the samples, or 0 for none. Returns NULL, and sets errno, if that is refused. */
struct switches *switches__open(const struct wall_target *target, u64 period);
void switches__close(struct switches *switches);

/* See what the kernel has written, and give it back the room of what has been read. */
void switches__refresh(struct switches *switches);

/* Take the next event, if there is one from before @until. */
bool switches__next(struct switches *switches, u64 until, struct wall_event *event);

/* Has the kernel taken the events off a workload, and all its children? */
bool switches__ended(const struct switches *switches);

#endif /* __PERF_ANALYSIS_WALL_SWITCHES_H */
