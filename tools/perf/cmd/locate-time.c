// SPDX-License-Identifier: GPL-2.0
/* --locate: follow the largest part of the elapsed time. */
#include <math.h>
#include <stdlib.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/measure/probe.h"
#include "analysis/tree/wall-clock.h"
#include "live-state.h"
#include "locate.h"

/* A shorter run is mostly exec() and exit(), whatever the program is. */
#define MIN_RUNNING_NS		(20 * NSEC_PER_MSEC)
/* For each of the two events that stand in for samples of the kernel, in a second of CPU time. */
#define ENTRY_SAMPLES		400

static void get_times(const struct view *view, struct wall_times *times)
{
	readings__get_wall_times(&view->result->readings, 0, times);
}

enum wall_time locate__choose_time(const struct view *view)
{
	struct wall_times times;
	int node;

	if (!view->wall)
		return WALL__USER;
	get_times(view, &times);
	node = view->wall->trees->outcomes[0].bottleneck;
	if (node >= WALL__BLOCKED)
		return node;
	/* What waits for a CPU is the code that runs, and so is all that an idle service does. */
	if (stat_config.all_user || stat_config.all_kernel)
		return stat_config.all_kernel ? WALL__KERNEL : WALL__USER;
	if (times.ns[WALL__KERNEL] > times.ns[WALL__USER] &&
	    times.ns[WALL__RUNNING] > MIN_RUNNING_NS)
		return WALL__KERNEL;
	return WALL__USER;
}

static enum run_end sample_entries(struct live *live, struct locate *l)
{
	struct wall_times times;
	struct sampling sampling = {};
	double user, kernel_ns;
	enum run_end end;
	char *events;

	get_times(&live->session.view, &times);
	user = times.ns[WALL__USER] / times.ns[WALL__RUNNING];
	kernel_ns = times.ns[WALL__ON_CPU] * (1 - user);
	/* Only the ticks in user space take room, so the clock can tick faster. */
	events = must_printf("cpu-clock/period=%.0f/u,page-faults/freq=%d/u",
			     NSEC_PER_SEC * (user + 0.01) / ENTRY_SAMPLES, ENTRY_SAMPLES);
	sampling.event = events;
	end = locate__sample(live, l, &sampling);
	free(events);
	if (end != RUN__DONE)
		return end;
	sites__add_entries(&l->location.sites, &l->rec.profile, kernel_ns);
	l->location.event = must_strdup("cpu-clock:u,page-faults:u");
	l->location.heading = must_strdup("Sampled the system calls and faults behind wall_kernel.");
	location__note(&l->location, "kernel-hidden", VERDICT__SUSPECT,
		       "You may not sample the kernel, so these shares go by how often each fault and system call happens, not by how long it takes. For their times, run as root or set kernel.perf_event_paranoid to 1.");
	return end;
}

static enum run_end sample_clock(struct live *live, struct locate *l, const char *event,
				 const char *heading)
{
	enum run_end end = locate__sample_event(live, l, event);

	if (end == RUN__DONE)
		l->location.heading = must_strdup(heading);
	return end;
}

enum run_end locate__follow_time(struct live *live, struct locate *l, enum wall_time time)
{
	const struct view *view = &live->session.view;

	if (view->wall)
		l->location.node = topdown__metric(view->wall->trees, time)->name;
	if (time == WALL__KERNEL && !probe__kernel())
		return sample_entries(live, l);
	if (time == WALL__KERNEL)
		return sample_clock(live, l, "cpu-clock:k",
				    "Sampled the system calls and faults behind wall_kernel.");
	return sample_clock(live, l, "cpu-clock:u", "Sampled the clock, for the time in user space.");
}
