// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/wall-times.h"

#include <math.h>
#include <string.h>
#include <linux/string.h>

#include "analysis/core/readings.h"

static const char * const labels[WALL__MAX] = {
	[WALL__RUNNING] = "wall_running_time",
	[WALL__USER] = "wall_user_time",
	[WALL__KERNEL] = "wall_kernel_time",
	[WALL__RUNNABLE] = "wall_runnable_time",
	[WALL__THROTTLED] = "wall_throttled_time",
	[WALL__BLOCKED] = "wall_blocked_time",
	[WALL__SLEEP] = "wall_sleep_time",
	[WALL__LOCK] = "wall_lock_time",
	[WALL__DISK] = "wall_disk_time",
	[WALL__PEER] = "wall_peer_time",
	[WALL__ON_CPU] = "wall_on_cpu_time",
	[WALL__ON_MUTEX] = "wall_on_mutex_time",
	[WALL__QUEUED] = "wall_queued_time",
	[WALL__IDLE] = "wall_idle_time",
	[WALL__HIDDEN] = "wall_hidden_time",
	[WALL__STOLEN] = "wall_stolen_time",
	[WALL__LOST] = "wall_lost_time",
	[WALL__POLLED] = "wall_polled_time",
	[WALL__SATURATED] = "wall_saturated_time",
	[WALL__ON_GIL] = "wall_on_gil_time",
	[WALL__BUSY] = "wall_busy_time",
	[WALL__GUESSED] = "wall_guessed_time",
	[WALL__THINNED] = "wall_thinned_time",
	[WALL__OVERHEAD] = "wall_overhead_time",
	[WALL__SERIAL] = "wall_serial_time",
	[WALL__SERIAL_START] = "wall_serial_start_time",
	[WALL__SERIAL_END] = "wall_serial_end_time",
	[WALL__SERIAL_ON_CPU] = "wall_serial_on_cpu_time",
	[WALL__SERIAL_THREADS] = "wall_serial_threads_time",
};

const char *wall_time__label(enum wall_time time)
{
	return labels[time];
}

bool label__is_wall_time(const char *label)
{
	for (int time = 0; strstarts(label, "wall_") && time < WALL__MAX; time++) {
		if (!strcmp(label, labels[time]))
			return true;
	}
	return false;
}

void readings__add_wall_times(struct readings *r)
{
	for (int time = 0; time < WALL__MAX; time++) {
		struct stat_event *event = readings__add_event(r, labels[time], "ns", "");

		event->id.type = EVENT_TYPE_NAMED;
		strlcpy(event->id.name, labels[time], sizeof(event->id.name));
		event->supported = true;
	}
}

int readings__wall_event(const struct readings *r, enum wall_time time)
{
	for (int event = r->nr_events - 1; event >= 0; event--) {
		if (!strcmp(r->events[event].label, labels[time]))
			return event;
	}
	return -1;
}

void readings__set_wall_times(struct readings *r, int scope, const struct wall_times *times)
{
	double elapsed = fmax(wall_times__elapsed(times), 1);

	for (int time = 0; time < WALL__MAX; time++) {
		struct count *count = readings__count(r, readings__wall_event(r, time), scope);

		*count = (struct count){ .enabled = elapsed, .nr = 1 };
		if (isnan(times->ns[time]))
			continue;
		count->value = round(times->ns[time]);
		count->running = elapsed;
	}
}

void readings__get_wall_times(const struct readings *r, int scope, struct wall_times *times)
{
	for (int time = 0; time < WALL__MAX; time++) {
		int event = readings__wall_event(r, time);

		times->ns[time] = NAN;
		if (event >= 0 && readings__count(r, event, scope)->running)
			times->ns[time] = readings__count(r, event, scope)->value;
	}
}
