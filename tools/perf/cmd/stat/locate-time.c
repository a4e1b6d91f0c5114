// SPDX-License-Identifier: GPL-2.0
/* --locate: follow the largest part of the elapsed time. */
#include <math.h>
#include <stdlib.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/measure/probe.h"
#include "analysis/run/input.h"
#include "analysis/tree/wall-clock.h"
#include "cmd/stat/live-state.h"
#include "cmd/stat/locate.h"
#include "target.h"

/* A shorter run is mostly exec() and exit(), whatever the program is. */
#define MIN_RUNNING_NS		(20 * NSEC_PER_MSEC)
/* If the kernel may not be sampled: how many user-space samples to take a second of CPU time. */
#define ENTRY_SAMPLES		400

/* The part of the running time that was in user space, or NaN. */
static double user_part(const struct readings *r)
{
	struct wall_times times;

	readings__get_wall_times(r, 0, &times);
	if (isnan(times.ns[WALL__USER]))
		return r->user_seconds / (r->user_seconds + r->system_seconds);
	return times.ns[WALL__USER] / times.ns[WALL__RUNNING];
}

/* 'perf record --wall-clock' takes only whole runs. */
static bool can_record_waits(const struct live *live)
{
	return live->session.view.wall && !live->command.target->initial_delay &&
	       stat_config.ctl_fd < 0;
}

static bool is_starved(int bottleneck)
{
	return bottleneck == WALL__RUNNABLE || bottleneck == WALL__THROTTLED;
}

enum wall_time locate__choose_time(const struct live *live, struct location *location)
{
	const struct view *view = &live->session.view;
	const struct readings *r = &view->result->readings;
	struct wall_times times;
	int node;

	if (!view->wall)
		return stat_config.all_kernel ? WALL__KERNEL : WALL__USER;
	readings__get_wall_times(r, 0, &times);
	node = view->wall->trees->outcomes[0].bottleneck;
	/* What waits for a CPU either runs or wakes up, whichever it does more. */
	if (is_starved(node) && times.ns[WALL__BLOCKED] > times.ns[WALL__RUNNING] &&
	    !wall_times__are_idle(&times))
		node = WALL__BLOCKED;
	if (node >= WALL__BLOCKED && can_record_waits(live))
		return node;
	if (node >= WALL__BLOCKED)
		location__note(location, "no-waits", VERDICT__OK,
			       "Waits cannot be recorded with -D or --control, so these sites are of the running time.");
	if (stat_config.all_kernel)
		return WALL__KERNEL;
	if (stat_config.all_user || (!can_record_waits(live) && !probe__kernel()))
		return WALL__USER;
	if (user_part(r) < 0.5 && times.ns[WALL__RUNNING] > MIN_RUNNING_NS)
		return WALL__KERNEL;
	return WALL__USER;
}

static const char *wait_of(enum wall_time time)
{
	static const char * const waits[WALL__NR_NODES] = {
		[WALL__BLOCKED] = "something unknown",
		[WALL__SLEEP] = "a timer",
		[WALL__LOCK] = "a lock",
		[WALL__DISK] = "the disk",
		[WALL__PEER] = "a pipe, socket or terminal",
	};

	return waits[time];
}

static bool is_part_of(enum wall_time state, enum wall_time time)
{
	if (time == WALL__BLOCKED)
		return state >= WALL__BLOCKED;
	if (time == WALL__USER)
		return state == WALL__USER || state == WALL__RUNNING;
	return state == time;
}

/* Why there may be few samples of @time, if not for the length of the run. */
static const char *why_few(const struct profile *profile, enum wall_time time)
{
	static const char wait_is_gone[] = {
		"The second run, which was sampled, did not wait as the first did. Make each run meet the same wait, or record a single run with 'perf record --wall-clock'."
	};
	static const char tasks_are_short[] = {
		"Most of the time is in processes or threads that end before their first sample, so it goes to starting and ending them. Start fewer: 'perf report --wall-clock --sort comm' on the recording names them."
	};
	double of_time = 0, running = 0, unsampled = 0;

	for (int i = 0; i < profile->nr_hits; i++) {
		const struct hit *hit = &profile->hits[i];

		if (is_part_of(hit->state, time))
			of_time += hit->weight;
		if (hit->state > WALL__KERNEL)
			continue;
		running += hit->weight;
		if (spot__is_nowhere(&profile->spots[hit->spot]))
			unsampled += hit->weight;
	}
	if (time >= WALL__BLOCKED && !of_time)
		return wait_is_gone;
	if (time < WALL__BLOCKED && unsampled > fmax(running / 2, MIN_RUNNING_NS))
		return tasks_are_short;
	return NULL;
}

/* A sample weighs its share of the elapsed time, so serial code counts for more than parallel. */
static enum run_end sample_wall_clock(struct live *live, struct locate *l, enum wall_time time)
{
	const struct profile *profile = &l->rec.profile;
	struct sampling sampling = { .wall_clock = true };
	bool hidden = time == WALL__KERNEL && !probe__kernel();
	enum run_end end;

	/* Only the ticks that fall in user space take room, so the clock can tick faster. */
	if (hidden)
		sampling.frequency = ENTRY_SAMPLES /
				     (user_part(&live->session.view.result->readings) + 0.01);
	/* Input that came slowly would otherwise be there at once, and its wait be gone. */
	if (time >= WALL__BLOCKED)
		input__keep_pace(live->command.runner->input);
	end = locate__sample(live, l, &sampling);
	if (end != RUN__DONE)
		return end;
	if (hidden)
		location__note(&l->location, "kernel-hidden", VERDICT__SUSPECT,
			       "You may not sample the kernel, so these shares go by how often each fault and system call happens, not by how long it takes. For their times, run as root or set kernel.perf_event_paranoid to 1.");
	l->location.event = must_strdup("wall-clock");
	l->location.why_few = why_few(profile, time);
	for (int i = 0; i < profile->nr_hits; i++) {
		const struct hit *hit = &profile->hits[i];

		if (is_part_of(hit->state, time) && hit->weight > 0)
			sites__add(&l->location.sites, profile, hit, wait_of(hit->state));
	}
	return end;
}

static char *heading_of(const struct view *view, enum wall_time time)
{
	const char *why = "", *more = "";
	int bottleneck;

	if (!view->wall)
		return must_strdup("Sampled the clock. Whole CPUs have no tree without counters.");
	bottleneck = view->wall->trees->outcomes[0].bottleneck;
	if (time >= WALL__BLOCKED)
		return must_printf("The calls that wait, in shares of %s:",
				   topdown__metric(view->wall->trees, time)->name);
	if (is_starved(bottleneck))
		why = "What waits for a CPU is the code that runs. ";
	if (time == WALL__KERNEL)
		return must_printf("%sThe system calls and faults, in shares of wall_kernel:", why);
	if (!view__counted(view))
		more = " A PMU would add what holds the CPU up.";
	return must_printf("%sSampled the clock, in shares of wall_user.%s", why, more);
}

enum run_end locate__follow_time(struct live *live, struct locate *l, enum wall_time time)
{
	const struct view *view = &live->session.view;
	enum run_end end;

	if (can_record_waits(live) && (time >= WALL__BLOCKED || !stat_config.all_kernel))
		end = sample_wall_clock(live, l, time);
	else if (time == WALL__KERNEL)
		end = locate__sample_event(live, l, "cpu-clock:k");
	else
		end = locate__sample_event(live, l, "cpu-clock:u");
	if (end != RUN__DONE)
		return end;
	if (view->wall)
		l->location.node = topdown__metric(view->wall->trees, time)->name;
	l->location.heading = heading_of(view, time);
	return end;
}
