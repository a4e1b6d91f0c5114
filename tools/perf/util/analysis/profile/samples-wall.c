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

void sample_table__add_time(struct sample_table *t, int scope, const struct hit *hit)
{
	/* The events are numbered as the times are. */
	readings__count(t->r, hit->state, scope)->value += hit->weight;
	if (hit->state == WALL__USER || hit->state == WALL__KERNEL)
		readings__count(t->r, WALL__RUNNING, scope)->value += hit->weight;
	if (hit->state > WALL__BLOCKED)
		readings__count(t->r, WALL__BLOCKED, scope)->value += hit->weight;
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
	const struct profile *p = &t->rec->profile;
	struct readings *r = t->r;

	for (int scope = 0; scope < r->nr_scopes; scope++) {
		struct wall_times times;

		for (int time = 0; time < WALL__MAX; time++)
			times.ns[time] = readings__count(r, time, scope)->value;
		if (p->has_waits)
			take_parts(&times, &p->totals, !scope);
		else
			times.ns[WALL__ON_CPU] = NAN;
		if (times.ns[WALL__RUNNING] && !times.ns[WALL__USER] && !times.ns[WALL__KERNEL]) {
			times.ns[WALL__USER] = NAN;
			times.ns[WALL__KERNEL] = NAN;
		}
		readings__set_wall_times(r, scope, &times);
	}
	if (!p->nominal)
		r->seconds = r->scopes->size / NSEC_PER_SEC;
}

void sample_table__limit_times(const struct sample_table *t, struct view *view)
{
	const struct profile *p = &t->rec->profile;
	double unsampled = 0, guessed = 0;

	for (int i = 0; i < p->nr_hits; i++) {
		const struct hit *hit = &p->hits[i];

		if (!sample_table__takes(t, hit))
			continue;
		if (spot__is_nowhere(&p->spots[hit->spot]))
			unsampled += hit->weight;
		else if (p->user_only && hit->state == WALL__KERNEL)
			guessed += hit->weight;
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
	for (int scope = 0; view->wall && !p->has_waits && scope <= t->r->nr_scopes; scope++) {
		for (int node = WALL__KERNEL; node < WALL__NR_NODES; node++) {
			struct metric_value *value = topdown__value(view->wall->trees, node, scope);

			if (node == WALL__KERNEL && !p->user_only)
				continue;
			value->value = NAN;
			value->verdict = VERDICT__UNAVAILABLE;
			value->over = -1;
		}
	}
}
