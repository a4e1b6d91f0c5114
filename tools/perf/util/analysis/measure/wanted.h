/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_WANTED_H
#define __PERF_ANALYSIS_WANTED_H

#include "analysis/measure/planned-event.h"

struct plan;
struct request;
struct table_binder;

/* The events that a request needs on one PMU, each once, before they are put in groups. */

/* Slots in a cycle, where they are unknown. */
#define WANTED__USUAL_WIDTH 4
/* A flush of the pipeline costs some 10 cycles, and so does a miss. */
#define WANTED__FLUSH_WORTH 10

/**
 * struct wanted - Set @plan and @pmu, and zero the rest.
 * @plan: The machine.
 * @pmu: Empty unless the CPU is hybrid.
 * @items: The events, those of upper levels first.
 * @nr: How many.
 * @measurable: Some node has all its events.
 * @has_tsc: The TSC is among them, or among another PMU's.
 */
struct wanted {
	const struct plan *plan;
	const char *pmu;
	struct planned_event *items;
	int nr;
	bool measurable, has_tsc;
};

/* Add an event unless it is there. False if it cannot be had. */
bool wanted__add(struct wanted *list, const char *name, int level, bool alone);

/* Add those of a request. Returns true if that has a tree on this PMU. */
bool wanted__add_request(struct wanted *list, const struct request *request);
void wanted__exit(struct wanted *list);

/* Find what each is worth in the formulas of levels 1 to @level. @b is bound to no events. */
void wanted__weigh(struct wanted *list, struct table_binder *b, int level);

/* Put them in groups for sampling, each with its period. */
void wanted__group_sampled(const struct wanted *list, struct plan *plan);

#endif /* __PERF_ANALYSIS_WANTED_H */
