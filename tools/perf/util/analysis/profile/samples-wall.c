// SPDX-License-Identifier: GPL-2.0
/* A table of samples whose events are the times of the wall clock. */
#include <math.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "analysis/core/result.h"
#include "analysis/profile/samples.h"
#include "analysis/tree/wall-clock.h"
#include "analysis/tree/view.h"

/* Of the time. Less is not worth a note. */
#define MIN_UNSAMPLED 0.1

void sample_table__add_time(struct sample_table *t, int scope, const struct profile_entry *entry)
{
	int node = entry->node, parent = WALL__BLOCKED;

	if (node < WALL__BLOCKED)
		parent = node < WALL__RUNNABLE ? WALL__RUNNING : WALL__RUNNABLE;
	/* The events are numbered as the times are. */
	readings__count(t->r, node, scope)->value += entry->weight;
	if (parent != node)
		readings__count(t->r, parent, scope)->value += entry->weight;
}

/* Some times are known only of the whole run, and a scope gets its part of them. */
static void take_parts(struct wall_times *own, const struct wall_times *totals, bool is_whole)
{
	static const struct {
		enum wall_time part, of;
	} parts[] = {
		{ WALL__THROTTLED, WALL__RUNNABLE }, { WALL__QUEUED, WALL__RUNNABLE },
		{ WALL__ON_CPU, WALL__RUNNING }, { WALL__STOLEN, WALL__RUNNING },
		{ WALL__HIDDEN, WALL__BLOCKED },
	};
	double share = wall_times__elapsed(own) / fmax(wall_times__elapsed(totals), 1);

	for (int time = WALL__NR_NODES; time < WALL__MAX; time++)
		own->ns[time] = totals->ns[time] * share;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		own->ns[parts[i].part] = totals->ns[parts[i].part] * own->ns[parts[i].of] /
					 fmax(totals->ns[parts[i].of], 1);
	/* That a service is idle is no reason to hide what a function waits for. */
	if (!is_whole)
		own->ns[WALL__IDLE] = 0;
}

void sample_table__finish_times(struct sample_table *t)
{
	const struct recording *rec = t->rec;
	struct readings *r = t->r;

	for (int scope = 0; scope < r->nr_scopes; scope++) {
		struct wall_times times;

		for (int time = 0; time < WALL__MAX; time++)
			times.ns[time] = readings__count(r, time, scope)->value;
		if (rec->has_waits)
			take_parts(&times, &rec->path.times, !scope);
		else
			times.ns[WALL__ON_CPU] = NAN;
		if (times.ns[WALL__RUNNING] && !times.ns[WALL__USER] && !times.ns[WALL__KERNEL]) {
			times.ns[WALL__USER] = NAN;
			times.ns[WALL__KERNEL] = NAN;
		}
		readings__set_wall_times(r, scope, &times);
	}
	if (!rec->nominal)
		r->seconds = r->scopes->size / NSEC_PER_SEC;
}

void sample_table__limit_times(const struct sample_table *t, struct view *view)
{
	const struct recording *rec = t->rec;
	double unsampled = 0, guessed = 0;

	profile__for_each_entry(&rec->profile) {
		if (!entry->stack)
			unsampled += entry->weight;
		else if (rec->user_only && entry->node == WALL__KERNEL)
			guessed += entry->weight;
	}
	if (unsampled > MIN_UNSAMPLED * t->r->scopes->size && t->r->scopes[t->r->nr_scopes > 1].dso)
		findings__report(&view->result->findings, CHECK__UNSAMPLED, VERDICT__OK,
				 "no sample says where %.0f %% of the time went",
				 100 * unsampled / t->r->scopes->size);
	if (guessed > MIN_UNSAMPLED * t->r->scopes->size && t->r->scopes[t->r->nr_scopes > 1].dso)
		findings__report(&view->result->findings, CHECK__KERNEL_HIDDEN, VERDICT__OK,
				 "%.0f %% of the time was in the kernel, and is shared out by how often each call is made, so a slow call that is rare is missed",
				 100 * guessed / t->r->scopes->size);
	/* The shares within a row are not of samples alone, so they have no standard error. */
	zfree(&view->result->metrics.noise);
	for (int scope = 0; view->wall && !rec->has_waits && scope <= t->r->nr_scopes; scope++) {
		for (int node = WALL__KERNEL; node < WALL__NR_NODES; node++) {
			struct metric_value *value = topdown__value(view->wall->trees, node, scope);

			if (node == WALL__KERNEL && !rec->user_only)
				continue;
			value->value = NAN;
			value->verdict = VERDICT__UNAVAILABLE;
			value->over = -1;
		}
	}
}
