/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_STAT_EVENT_H
#define __PERF_ANALYSIS_STAT_EVENT_H

#include <stdbool.h>

#include "analysis/event/event-id.h"

/**
 * struct stat_event - An event that was asked for.
 * @label: What it is printed as.
 * @unit: Of its count times @scale.
 * @cgroup: Its cgroup, or empty.
 * @scale: As in sysfs.
 * @id: What it is.
 * @group: Events with the same number were on the PMU at the same time.
 * @supported: It could be opened.
 * @typed: The user asked for it, not a metric: it gets shadow metrics.
 * @repeated: Saved rows share its label, which may hide what tells them apart.
 * @in_window: It was counted for a part of the run that was found to be like the whole.
 * @per: For samples in groups that took turns: the cycles event of its group. Else -1.
 * @evsel: Where it came from, if from an evlist.
 * @name: What stat_event__name() found in the table; NULL until that is called.
 * @errata: Those that the table lists for it, or NULL; found along with @name.
 */
struct stat_event {
	char *label, *unit, *cgroup;
	double scale;
	struct event_id id;
	int group;
	bool supported, typed, repeated, in_window;
	int per;
	struct evsel *evsel;
	const char *name, *errata;
};

/**
 * stat_events__partner() - Find the other operand of a ratio.
 * @events: All that were asked for.
 * @nr: How many.
 * @event: The first operand.
 * @kind: What the other has to be.
 *
 * Return: A supported event of the same PMU, cgroup and exclude bits, from the same group if
 * there is one and else the nearest; or -1. A clock only has to be of the same cgroup.
 */
int stat_events__partner(const struct stat_event *events, int nr, int event, enum event_kind kind);

#endif /* __PERF_ANALYSIS_STAT_EVENT_H */
