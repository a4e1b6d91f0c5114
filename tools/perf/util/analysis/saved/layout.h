/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SAVED_LAYOUT_H
#define __PERF_ANALYSIS_SAVED_LAYOUT_H

#include "analysis/base/index.h"
#include "analysis/saved/saved.h"
#include "stat.h"

/* Which event and place each row of a result is. Rounds add to them. A zeroed one is empty. */
struct saved_layout {
	struct saved_round round;	/* a copy of the last */
	struct saved_slot {
		int event, place;	/* an event of -1 goes nowhere */
	} *slots;			/* of its rows */
	struct saved_event {
		const char *label, *cgroup;
		long nth;		/* of the rows of one place that have this label */
		struct saved_row row;	/* its first */
		bool supported, repeated;
		bool follows;		/* it ran as long as the row above: they are a group */
	} *events;
	struct saved_place {
		const char *name;
		int source;		/* its index in @sources, if it is there */
	} *places;
	int *sources;			/* the places that readings are to have, in order */
	int nr_events, nr_places, nr_sources;
	struct index event_index, place_index;
	long rounds;
	const char *last_label;		/* that in which all rounds ended, or NULL */
	bool varied;			/* two of them had different rows */
	bool looks_cut;			/* the last stops short of rows that it should have had */
};

void saved_layout__exit(struct saved_layout *layout);

/* Has the round the same rows as the last one? */
bool saved_layout__fits(const struct saved_layout *layout, const struct saved_round *round);

/* Take a round; a sender's shares only with @shares. False if that would be too many counts. */
bool saved_layout__map(struct saved_layout *layout, const struct saved_round *round, bool shares);

/* Make all places the sources, or with @narrow only those that the last round has rows of. */
void saved_layout__choose_sources(struct saved_layout *layout, bool narrow);

/**
 * readings__add_saved() - Add the events and places of a layout to readings that have a model.
 * @r: The readings.
 * @layout: The layout.
 * @mode: How to aggregate; AGGR_UNSET is as saved.
 * @for_cores: If saved by CPU with events that only make sense for whole cores, add those up.
 * @note: Gets what was inferred, if anything was.
 *
 * Return: False if the file does not say how its places go into those of @mode.
 */
bool readings__add_saved(struct readings *r, const struct saved_layout *layout,
			 enum aggr_mode mode, bool for_cores, const char **note);

/* Load the last round's counts. The length of an interval is what they say of it, or NaN. */
void readings__load_saved(struct readings *r, const struct saved_layout *layout);

/*
 * Find the CPU from the names in a round, where those and the numbers leave no doubt that matters.
 * A sender's shares alone give a model with tables and no id. With no telling, it is zeroed.
 */
struct cpu_model saved_layout__infer_model(const struct saved_layout *layout);

/*
 * The Neoverse N2 has 5 slots and the V2 has 8, but they share their tables. Before r0p3, the N2
 * also counts one stalled slot too many in each cycle. Let the counts say what @model's name leaves
 * open. Returns a sentence on which was taken, or NULL.
 */
const char *saved_layout__settle_neoverse(const struct saved_layout *layout,
					  struct cpu_model *model);

#endif /* __PERF_ANALYSIS_SAVED_LAYOUT_H */
