/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SAMPLES_H
#define __PERF_ANALYSIS_SAMPLES_H

#include "analysis/profile/recording.h"

/*
 * Sums of samples as readings, each with its standard error. This is what recording__view() and
 * recording__stacks() share: start a table, add its scopes, add hits to them, and evaluate it.
 */

/**
 * struct sample_table - Readings that are being added up.
 * @rec: The recording.
 * @r: The readings, which belong to the view. Until the table is evaluated, the noise of a count
 *     is its variance, and its @enabled the number of its samples.
 * @columns: By the index of an evsel: its event in @r, or -1.
 * @measures: By the index of an evsel: do its periods say how large a scope is?
 */
struct sample_table {
	struct recording *rec;
	struct readings *r;
	int *columns;
	bool *measures;
};

/* Give @view a new result with the recording's events, and the scope of the whole. */
void sample_table__init(struct sample_table *t, struct recording *rec, struct view *view);

/* What a hit adds to the size of its scope: see struct place. */
double sample_table__size(const struct sample_table *t, const struct hit *hit);

/* Is the hit of an event that the table has, and does it pass the filter? */
bool sample_table__takes(const struct sample_table *t, const struct hit *hit);

/* Is a spot in a function that the recording's filter lets through? */
bool recording__matches(const struct recording *rec, int spot);

/* Once all the scopes are in @r. */
void sample_table__alloc(struct sample_table *t);
void sample_table__add(struct sample_table *t, int scope, const struct hit *hit);

/* Evaluate the view, and free the table. Returns as view__prepare() does. */
int sample_table__evaluate(struct sample_table *t, const struct request *request,
			   struct view *view);

/* The steps for the wall clock: adding a hit, making counts of the sums, and on the result. */
void sample_table__add_time(struct sample_table *t, int scope, const struct hit *hit);
void sample_table__finish_times(struct sample_table *t);
void sample_table__limit_times(const struct sample_table *t, struct view *view);

/* Which scopes are wrong because tasks were too short for the periods. */
enum sample_bias { BIAS__NONE, BIAS__IN_PARTS, BIAS__IN_ALL };

/* The steps of evaluating that deal with it: on the sums, on the counts, and on the result. */
enum sample_bias sample_table__bias(const struct sample_table *t);
void sample_table__correct(struct sample_table *t, enum sample_bias bias);
void sample_table__report_bias(const struct sample_table *t, enum sample_bias bias,
			       struct view *view);

#endif /* __PERF_ANALYSIS_SAMPLES_H */
