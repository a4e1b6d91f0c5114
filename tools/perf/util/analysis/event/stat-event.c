// SPDX-License-Identifier: GPL-2.0
#include "analysis/event/stat-event.h"

#include <stdlib.h>
#include <string.h>

int stat_events__partner(const struct stat_event *events, int nr, int event, enum event_kind kind)
{
	const struct stat_event *self = &events[event];
	int nearest = -1;

	for (int i = 0; i < nr; i++) {
		const struct stat_event *other = &events[i];

		if (other->id.kind != kind || !other->supported ||
		    strcmp(other->cgroup, self->cgroup))
			continue;
		if (kind != EVENT__CLOCK &&
		    (other->id.exclude != self->id.exclude || strcmp(other->id.pmu, self->id.pmu)))
			continue;
		if (other->group == self->group)
			return i;
		if (nearest < 0 || abs(i - event) < abs(nearest - event))
			nearest = i;
	}
	return nearest;
}
