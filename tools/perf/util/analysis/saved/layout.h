/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SAVED_LAYOUT_H
#define __PERF_ANALYSIS_SAVED_LAYOUT_H

#include "analysis/saved/saved.h"

/* Which event and source each row of a saved round is. Rounds that bring new ones widen it. */

#define SAVED__MAX_EVENTS	4096	/* in one result */
#define SAVED__MAX_COUNTS	(16 * 1024 * 1024)	/* its events times its places */

/**
 * struct layout_event - An event.
 * @row: Its first row.
 * @first: The first event with its label; itself unless the label is repeated.
 * @next: The next one with its label, or 0.
 * @supported: Some row of it did not say <not supported>.
 * @follows: It was counted for exactly as long as the row above, so it is of that one's group.
 * @rounds: In how many it had a row.
 * @last_round: The last of them.
 */
struct layout_event {
	struct saved_count row;
	int first, next;
	bool supported, follows;
	long rounds, last_round;
};

/**
 * struct saved_layout - A zeroed one is empty.
 * @rows: For each row of the last round, where it goes. An event of -1 goes nowhere.
 * @nr: How many.
 * @events: The events.
 * @nr_events: How many.
 * @places: For each source, its place in the file.
 * @nr_sources: How many.
 * @present: The sources that the last round has rows of, in their order.
 * @nr_present: How many.
 * @event_of: By the file's event, the first of ours, plus 1.
 * @nr_event_of: How many.
 * @source_of: By the file's place, our source, plus 1.
 * @nr_source_of: How many.
 * @rounds: How many have been mapped.
 * @varied: Two of them had different rows.
 * @looks_cut: The last one stops short of rows that it should have had.
 */
struct saved_layout {
	struct saved_slot {
		int saved_event, saved_place, event, source;
	} *rows;
	int nr;
	struct layout_event *events;
	int nr_events, *places, nr_sources;
	int *present, nr_present;
	int *event_of, nr_event_of, *source_of, nr_source_of;
	long rounds;
	bool varied, looks_cut;
};

void saved_layout__exit(struct saved_layout *layout);

/* Has the round the same rows as the last one? */
bool saved_layout__fits(const struct saved_layout *layout, const struct saved_round *round);

/* Would mapping the round add an event or a source? */
bool saved_layout__lacks(const struct saved_layout *layout, const struct saved_round *round);

/*
 * Map a round's rows; a sender's shares only with @shares. Returns NULL, or why it cannot be done.
 */
const char *saved_layout__map(struct saved_layout *layout, const struct saved_round *round,
			      bool shares);

/*
 * Make @narrow the layout of the present sources alone. It borrows from @layout, so it is good
 * until that maps other rows; and its own @rows and @places are all that is to be freed.
 */
void saved_layout__narrow(const struct saved_layout *layout, struct saved_layout *narrow);

#endif /* __PERF_ANALYSIS_SAVED_LAYOUT_H */
