/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PLANNED_EVENT_H
#define __PERF_ANALYSIS_PLANNED_EVENT_H

#include "analysis/event/event-id.h"

struct cpu_model;
struct strbuf;

#define PLANNED__NO_GROUP (-1)

/**
 * struct planned_event - An event of a plan.
 * @id: What it is.
 * @name: As a formula has it.
 * @model: The CPU.
 * @pmu: The core PMU that it was planned for; empty unless the CPU is hybrid.
 * @level: The first top-down level that needs it; 0 if none does.
 * @alone: It is to be in no group.
 * @group: Neighbours with the same number are a group, unless that is PLANNED__NO_GROUP.
 * @worth: For sampling: how many cycles' worth of slots one count adds to a node, or takes from it.
 *         0 if that depends on other counts.
 * @period: Its sample period, or 0 if it is counted.
 */
struct planned_event {
	struct event_id id;
	char *name;
	const struct cpu_model *model;
	const char *pmu;
	int level;
	bool alone;
	int group;
	double worth;
	u64 period;
};

/* Is its encoding all there is to it? Otherwise only perf's parser can find it, by its name. */
bool planned_event__is_encoded(const struct planned_event *event);

/* The attributes of one that is encoded, but for the type of its PMU. */
struct perf_event_attr planned_event__attr(const struct planned_event *event);

/* A name that event_id__parse() takes back to it, or NULL. The caller frees it. */
char *planned_event__label(const struct planned_event *event);

/* As -e takes it. The caller frees it. */
char *planned_event__text(const struct planned_event *event);

/* How many of the @nr events from @first on are in its group; 1 if it is in none. */
int planned_event__group_size(const struct planned_event *first, int nr);

/* Append @nr events to an argument of -e, with their groups. */
void planned_events__write(const struct planned_event *events, int nr, struct strbuf *text);

#endif /* __PERF_ANALYSIS_PLANNED_EVENT_H */
