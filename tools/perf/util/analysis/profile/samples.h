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
 * @r: The readings, which belong to the view. Until the table is evaluated, the noise of a count
 *     is its variance, and its @enabled the number of its samples.
 * @columns: By measure: its event in @r, or -1; and whether it says how large a scope is.
 */
struct sample_table {
	struct recording *rec;
	struct readings *r;
	struct sample_column {
		int event;
		bool sizes;
	} *columns;
};

/* Give @view a new result with the recording's events, and the scope of the whole. */
void sample_table__init(struct sample_table *t, struct recording *rec, struct view *view);

/* Is the entry in a measure that the table has? */
static inline bool sample_table__takes(const struct sample_table *t,
				       const struct profile_entry *entry)
{
	return t->columns[entry->measure].event >= 0;
}

/* What it adds to the size of its scope: see struct place. */
static inline double sample_table__size(const struct sample_table *t,
					const struct profile_entry *entry)
{
	return t->columns[entry->measure].sizes ? entry->weight : 0;
}

/* Once all the scopes are in @r. */
void sample_table__alloc(struct sample_table *t);
void sample_table__add(struct sample_table *t, int scope, const struct profile_entry *entry);

/* Evaluate the view, and free the table. Returns as view__prepare() does. */
int sample_table__evaluate(struct sample_table *t, const struct request *request,
			   struct view *view);

/* The steps for time: adding an entry, making counts of the sums, and on the result. */
void sample_table__add_time(struct sample_table *t, int scope, const struct profile_entry *entry);
void sample_table__finish_times(struct sample_table *t);
void sample_table__limit_times(const struct sample_table *t, struct view *view);

/* Which scopes are wrong because tasks were too short for the periods. */
enum sample_bias { BIAS__NONE, BIAS__IN_PARTS, BIAS__IN_ALL };

/* The steps of evaluating that deal with it: on the sums, on the counts, and on the result. */
enum sample_bias sample_table__bias(const struct sample_table *t);
void sample_table__correct(struct sample_table *t, enum sample_bias bias);
void sample_table__report_bias(const struct sample_table *t, enum sample_bias bias,
			       struct view *view);

/* What time is called of which there is no sample. */
#define NO_SAMPLE "(no sample)"

/* As stacks__frame(), but that stack 0 has a frame too, with no name. */
const struct frame *recording__frame(const struct recording *rec, int stack);
/* Is that of a function that the recording's @function lets through? */
bool recording__matches(const struct recording *rec, int stack);

/* The name of an inlined call, or else that which the function has in the tables. */
static inline const char *frame__label(const struct frame *frame)
{
	return frame->outer ? frame__name(frame) : frame__symbol(frame);
}

#endif /* __PERF_ANALYSIS_PROFILE_SAMPLES_H */
