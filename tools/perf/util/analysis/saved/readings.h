/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_READINGS_SAVED_H
#define __PERF_ANALYSIS_READINGS_SAVED_H

#include "analysis/core/readings.h"
#include "analysis/saved/layout.h"
#include "stat.h"

struct findings;

/* Readings from the rounds of a saved file. */

/**
 * readings__add_saved() - Add the events and places of a layout to readings that have a model.
 * @r: The readings.
 * @layout: The layout.
 * @round: The round that it was last mapped to.
 * @mode: How to aggregate; AGGR_UNSET is as saved.
 * @for_cores: If saved by CPU with events that only make sense for whole cores, add those up.
 * @note: Gets what was inferred, if anything was.
 *
 * Return: NULL, or why it cannot be done.
 */
const char *readings__add_saved(struct readings *r, const struct saved_layout *layout,
				const struct saved_round *round, enum aggr_mode mode,
				bool for_cores, const char **note);

/* Load the round's counts. The length of an interval is what they say of it, or NaN. */
void readings__load_saved(struct readings *r, const struct saved_layout *layout,
			  const struct saved_round *round);

/* Add a finding if a label is repeated. */
void saved_layout__report(const struct saved_layout *layout, const struct readings *r,
			  struct findings *findings);

#endif /* __PERF_ANALYSIS_READINGS_SAVED_H */
