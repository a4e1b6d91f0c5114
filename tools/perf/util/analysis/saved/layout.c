// SPDX-License-Identifier: GPL-2.0
#include "analysis/saved/layout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"

void saved_layout__exit(struct saved_layout *layout)
{
	free(layout->rows);
	free(layout->events);
	free(layout->places);
	free(layout->present);
	free(layout->event_of);
	free(layout->source_of);
	memset(layout, 0, sizeof(*layout));
}

/* For how many rows the round agrees with the last one. */
static int common_rows(const struct saved_layout *layout, const struct saved_round *round)
{
	int i = 0;

	while (i < min(layout->nr, round->nr) &&
	       layout->rows[i].saved_event == round->counts[i].event &&
	       layout->rows[i].saved_place == round->counts[i].place)
		i++;
	return i;
}

bool saved_layout__fits(const struct saved_layout *layout, const struct saved_round *round)
{
	return layout->nr == round->nr && common_rows(layout, round) == round->nr;
}

bool saved_layout__lacks(const struct saved_layout *layout, const struct saved_round *round)
{
	for (const struct saved_count *row = round->counts; row < round->counts + round->nr;
	     row++) {
		if (row->event >= layout->nr_event_of || row->place >= layout->nr_source_of ||
		    !layout->event_of[row->event] || !layout->source_of[row->place])
			return true;
	}
	return false;
}

static void add_sources(struct saved_layout *layout, const struct saved_round *round)
{
	while (layout->nr_event_of < round->nr_events)
		array__add(layout->event_of, layout->nr_event_of);
	while (layout->nr_source_of < round->nr_places)
		array__add(layout->source_of, layout->nr_source_of);
	for (int i = 0; i < round->nr; i++) {
		const struct saved_count *row = &round->counts[i];

		if (!layout->source_of[row->place]) {
			*array__add(layout->places, layout->nr_sources) = row->place;
			layout->source_of[row->place] = layout->nr_sources;
		}
		layout->rows[i] = (struct saved_slot){
			row->event, row->place, -1, layout->source_of[row->place] - 1
		};
	}
}

static int compare_ints(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void find_present(struct saved_layout *layout)
{
	int *present = must_alloc(layout->nr, sizeof(*present)), nr = 0;

	for (int i = 0; i < layout->nr; i++)
		present[i] = layout->rows[i].source;
	qsort(present, layout->nr, sizeof(*present), compare_ints);
	for (int i = 0; i < layout->nr; i++) {
		if (!nr || present[i] != present[nr - 1])
			present[nr++] = present[i];
	}
	free(layout->present);
	layout->present = present;
	layout->nr_present = nr;
}

/* Where the source of a row is among the present ones. */
static int present_index(const struct saved_layout *layout, int row)
{
	const int *found = bsearch(&layout->rows[row].source, layout->present, layout->nr_present,
				   sizeof(*found), compare_ints);

	return found - layout->present;
}

void saved_layout__narrow(const struct saved_layout *layout, struct saved_layout *narrow)
{
	free(narrow->rows);
	free(narrow->places);
	*narrow = *layout;
	narrow->nr_sources = layout->nr_present;
	narrow->rows = must_alloc(layout->nr, sizeof(*narrow->rows));
	narrow->places = must_alloc(layout->nr_present, sizeof(*narrow->places));
	for (int i = 0; i < layout->nr; i++) {
		narrow->rows[i] = layout->rows[i];
		narrow->rows[i].source = present_index(layout, i);
	}
	for (int i = 0; i < layout->nr_present; i++)
		narrow->places[i] = layout->places[layout->present[i]];
}

static int add_event(struct saved_layout *layout, const struct saved_count *row,
		     const struct saved_count *above, int before)
{
	int event = layout->nr_events, first = before < 0 ? event : layout->events[before].first;

	*array__add(layout->events, layout->nr_events) = (struct layout_event){
		.row = *row, .first = first,
		.follows = above && row->share < 100 && above->share == row->share &&
			   (isnan(row->running) || row->running == above->running),
	};
	if (before < 0)
		layout->event_of[row->event] = event + 1;
	else
		layout->events[before].next = event;
	return event;
}

static const char *map_events(struct saved_layout *layout, const struct saved_round *round,
			      bool shares)
{
	size_t room = min_t(u64, SAVED__MAX_COUNTS,
			    (u64)(layout->nr_events + round->nr) * layout->nr_present);
	const struct saved_count *above = NULL;
	bool *filled = must_alloc(room, 1);
	int i;

	for (i = 0; i < round->nr; i++) {
		const struct saved_count *row = &round->counts[i];
		bool is_share = *round->events[row->event].text == SAVED__SHARE_PREFIX;
		int event = layout->event_of[row->event] - 1, before = -1;
		size_t source = present_index(layout, i);

		if ((u64)layout->nr_events * layout->nr_sources > SAVED__MAX_COUNTS)
			break;
		/* A repeated label goes to the first of its events that has no row yet. */
		while (event >= 0 && filled[event * (size_t)layout->nr_present + source]) {
			before = event;
			event = layout->events[event].next ?: -1;
		}
		/* A node is often printed twice: in a table, and in the tree under it. */
		if (is_share && (!shares || before >= 0)) {
			layout->event_of[row->event] = layout->event_of[row->event] ?: -1;
			continue;
		}
		if (event < 0 &&
		    (layout->nr_events == SAVED__MAX_EVENTS ||
		     (layout->nr_events + 1L) * layout->nr_sources > SAVED__MAX_COUNTS))
			break;
		if (event < 0)
			event = add_event(layout, row, above, before);
		layout->rows[i].event = event;
		layout->events[event].supported |= !row->unsupported;
		filled[event * (size_t)layout->nr_present + source] = true;
		above = is_share ? above : row;
	}
	free(filled);
	return i < round->nr ? "more than 4096 events or 16 million counts at a time" : NULL;
}

/*
 * Rows can come and go, as with --hide-zero-events; a file that was cut lacks just its last ones.
 */
static bool is_cut(const struct saved_layout *layout, const struct saved_round *round)
{
	int last = layout->nr ? layout->rows[layout->nr - 1].event : -1;

	if (round->nr >= layout->nr)
		return false;
	if (!layout->varied)
		return common_rows(layout, round) == round->nr;
	for (int i = 0; i < round->nr; i++) {
		if (round->counts[i].event == layout->rows[layout->nr - 1].saved_event)
			return false;
	}
	return last >= 0 && layout->events[last].rounds == layout->rounds;
}

const char *saved_layout__map(struct saved_layout *layout, const struct saved_round *round,
			      bool shares)
{
	const char *problem = NULL;

	layout->looks_cut = is_cut(layout, round);
	if (!saved_layout__fits(layout, round)) {
		layout->varied |= layout->rounds > 0;
		free(layout->rows);
		layout->nr = round->nr;
		layout->rows = must_alloc(round->nr, sizeof(*layout->rows));
		add_sources(layout, round);
		find_present(layout);
		problem = map_events(layout, round, shares);
	}
	layout->rounds++;
	for (int i = 0; i < layout->nr; i++) {
		struct layout_event *event;

		if (layout->rows[i].event < 0)
			continue;
		event = &layout->events[layout->rows[i].event];
		event->rounds += event->last_round != layout->rounds;
		event->last_round = layout->rounds;
	}
	return problem;
}
