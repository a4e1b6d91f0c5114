// SPDX-License-Identifier: GPL-2.0
/*
 * An event at counter mask N counts the cycles with at least N of it, so the differences between
 * several masks are its distribution.
 */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "analysis/core/result.h"
#include "analysis/print/print.h"

#define BAR_WIDTH 40
#define NR_MASKS 256

/* Over all scopes; NaN if any count is invalid or there is none. */
static double total(const struct readings *r, int event)
{
	double sum = 0, running = 0;

	for (int scope = 0; event >= 0 && scope < r->nr_scopes; scope++) {
		const struct count *count = readings__count(r, event, scope);

		sum += count->flags & COUNT__INVALID ? NAN : count->value;
		running += count->running;
	}
	return running ? sum : NAN;
}

static void print_step(const struct printer *p, int from, int below, double share)
{
	char range[32];

	snprintf(range, sizeof(range), !below ? "%d+" : below == from + 1 ? "%d" : "%d-%d", from,
		 below - 1);
	/* Masks that were counted at different times can be slightly out of order. */
	share = fmin(fmax(100 * share, 0), 100);
	fprintf(p->out, " %8s %6.2f%%  ", range, share);
	printer__bar(p, share, BAR_WIDTH);
	fputc('\n', p->out);
}

static void print_ladder(const struct readings *r, const int *rungs, int first,
			 const struct printer *p)
{
	double cycles = total(r, readings__partner(r, first, EVENT__CYCLES)), above = 1, mean = 0;
	const struct stat_event *event = &r->events[first];
	bool exact = true, sound = cycles > 0;
	int from = 0;

	for (int mask = 1; mask < NR_MASKS; mask++)
		sound &= rungs[mask] < 0 || !isnan(total(r, rungs[mask]));
	fprintf(p->out, " Cycles by number of %.*s%s%s:", (int)strcspn(event->label, ":"),
		event->label, *event->cgroup ? " in " : "", event->cgroup);
	if (!sound) {
		fprintf(p->out, " %s\n\n", cycles > 0 ? "a count is missing or invalid" :
							"needs a valid count of cycles");
		return;
	}
	fputc('\n', p->out);
	for (int mask = 1; mask < NR_MASKS && above; mask++) {
		double share = total(r, rungs[mask]) / cycles;

		if (rungs[mask] < 0)
			continue;
		print_step(p, from, mask, above - share);
		mean += (mask - from) * share;
		exact &= mask == from + 1;
		from = mask;
		above = share;
	}
	if (above)
		print_step(p, from, 0, above);
	fprintf(p->out, " %8s %s%.2f per cycle\n\n", "mean", exact && !above ? "  " : "at least ",
		mean);
}

void print_ladders(const struct printer *p, const struct readings *r)
{
	for (int first = 0; first < r->nr_events; first++) {
		const struct stat_event *event = &r->events[first];
		int rungs[NR_MASKS], nr = 0;

		if (!event->typed || !event->id.cmask)
			continue;
		memset(rungs, -1, sizeof(rungs));
		for (int i = 0; i < r->nr_events && nr >= 0; i++) {
			const struct stat_event *other = &r->events[i];

			if (!other->typed || !event_id__same_ladder(&event->id, &other->id) ||
			    strcmp(event->cgroup, other->cgroup) || rungs[other->id.cmask] >= 0)
				continue;
			rungs[other->id.cmask] = i;
			/* A ladder is printed for the first of its events. */
			nr = i < first ? -1 : nr + 1;
		}
		if (nr > 1)
			print_ladder(r, rungs, first, p);
	}
}
