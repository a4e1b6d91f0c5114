// SPDX-License-Identifier: GPL-2.0
#include "analysis/saved/layout.h"

#include <math.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"

#define MAX_EVENTS	4096			/* in one result */
#define MAX_COUNTS	(16 * 1024 * 1024)	/* its events times its places */

void saved_layout__exit(struct saved_layout *layout)
{
	free(layout->round.rows);
	free(layout->slots);
	free(layout->events);
	free(layout->places);
	free(layout->sources);
	index__exit(&layout->event_index);
	index__exit(&layout->place_index);
	memset(layout, 0, sizeof(*layout));
}

/* Are the round's rows the first ones of the last? */
static bool starts_alike(const struct saved_layout *layout, const struct saved_round *round)
{
	for (int i = 0; i < round->nr; i++) {
		if (i == layout->round.nr ||
		    !saved_row__same(&layout->round.rows[i], &round->rows[i]))
			return false;
	}
	return true;
}

bool saved_layout__fits(const struct saved_layout *layout, const struct saved_round *round)
{
	return layout->round.nr == round->nr && starts_alike(layout, round);
}

static int compare_ints(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

void saved_layout__choose_sources(struct saved_layout *layout, bool narrow)
{
	int nr = narrow ? layout->round.nr : layout->nr_places;
	int *places = must_alloc(nr, sizeof(*places));

	for (int i = 0; i < nr; i++)
		places[i] = narrow ? layout->slots[i].place : i;
	qsort(places, nr, sizeof(*places), compare_ints);
	free(layout->sources);
	layout->sources = places;
	layout->nr_sources = 0;
	for (int i = 0; i < nr; i++) {
		if (i && places[i] == places[layout->nr_sources - 1])
			continue;
		layout->places[places[i]].source = layout->nr_sources;
		places[layout->nr_sources++] = places[i];
	}
}

static int find_event(struct saved_layout *layout, const struct saved_row *row, long nth,
		      const struct saved_row *above)
{
	struct saved_event key = {
		row->label, row->cgroup, nth, *row,
		.follows = above && row->share < 100 && above->share == row->share &&
			   (isnan(row->running) || row->running == above->running),
	};

	return index__findnew(&layout->event_index, layout->events, layout->nr_events, &key, row);
}

static void map_rows(struct saved_layout *layout, const struct saved_round *round, bool shares)
{
	struct repeats {
		const char *label, *cgroup, *scope;
		long nr;
	} *repeats = NULL;
	const struct saved_row *above = NULL;
	struct index index = {};
	int nr = 0;

	for (int i = 0; i < round->nr && layout->nr_events <= MAX_EVENTS; i++) {
		const struct saved_row *row = &round->rows[i];
		struct repeats key = { row->label, row->cgroup, row->scope, 0 };
		struct saved_place place = { .name = row->scope };
		struct saved_slot *slot = &layout->slots[i];
		int at = index__findnew(&index, repeats, nr, &key, nr);
		long nth = repeats[at].nr++;

		slot->place = index__findnew(&layout->place_index, layout->places,
					     layout->nr_places, &place, source);
		slot->event = -1;
		/* A node is often printed twice: in a table, and in the tree under it. */
		if (saved_row__is_share(row) && (!shares || nth))
			continue;
		slot->event = find_event(layout, row, nth, above);
		layout->events[slot->event].supported |= !row->unsupported;
		if (nth) {
			layout->events[slot->event].repeated = true;
			layout->events[find_event(layout, row, 0, above)].repeated = true;
		}
		if (!saved_row__is_share(row))
			above = row;
	}
	index__exit(&index);
	free(repeats);
}

bool saved_layout__map(struct saved_layout *layout, const struct saved_round *round, bool shares)
{
	const char *last_label = round->rows[round->nr - 1].label;
	bool ends_early = layout->last_label && layout->last_label != last_label;
	struct saved_row *rows = layout->round.rows;

	/* Rows can come and go, as with --hide-zero-events; a file that was cut lacks its last. */
	layout->looks_cut = round->nr < layout->round.nr &&
			    (layout->varied ? ends_early : starts_alike(layout, round));
	if (!layout->rounds)
		layout->last_label = last_label;
	else if (ends_early)
		layout->last_label = NULL;
	if (!saved_layout__fits(layout, round)) {
		layout->varied |= layout->rounds > 0;
		free(rows);
		free(layout->slots);
		rows = must_alloc(round->nr, sizeof(*rows));
		layout->slots = must_alloc(round->nr, sizeof(*layout->slots));
		map_rows(layout, round, shares);
	}
	layout->round = *round;
	layout->round.rows = memcpy(rows, round->rows, round->nr * sizeof(*rows));
	layout->rounds++;
	return layout->nr_events <= MAX_EVENTS &&
	       (u64)layout->nr_events * layout->nr_places <= MAX_COUNTS;
}
