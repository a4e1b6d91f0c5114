/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PROFILE_SAMPLES_H
#define __PERF_ANALYSIS_PROFILE_SAMPLES_H

#include "analysis/profile/recording.h"

/*
 * Sums of a profile's entries as readings, each with its standard error. This is what tables, flame
 * graphs and browsers share: start a table, add its scopes, add entries to them, and evaluate it.
 */

/**
 * struct sample_table - Readings that are being added up.
 * @rec: The recording.
 * @view: What they are for.
 * @r: Its readings. Until the table is evaluated, the noise of a count is its variance, and its
 *     @enabled the number of its samples.
 * @columns: By measure: its event in @r, or -1; and whether it says how large a scope is.
 */
struct sample_table {
	struct recording *rec;
	struct view *view;
	struct readings *r;
	struct sample_column {
		int event;
		bool sizes;
	} *columns;
};

/* Give @view a new result with the recording's events, and the scope of the whole. */
void sample_table__init(struct sample_table *t, struct recording *rec, struct view *view);

/* What an entry adds to the size of its scope: see struct place. */
static inline double sample_table__size(const struct sample_table *t,
					const struct profile_entry *entry)
{
	return t->columns[entry->measure].sizes ? entry->weight : 0;
}

/* Once all the scopes are in @r. */
void sample_table__alloc(struct sample_table *t);
void sample_table__add(struct sample_table *t, int scope, const struct profile_entry *entry);

/* Evaluate the view, and free the table. Returns as view__prepare() does. */
int sample_table__evaluate(struct sample_table *t, const struct request *request);

#endif /* __PERF_ANALYSIS_PROFILE_SAMPLES_H */
