/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_BROWSE_STATE_H
#define __PERF_CMD_BROWSE_STATE_H

#include <stddef.h>

#include "analysis/profile/recording.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "cmd/browse/browse.h"
#include "hist-weights.h"
#include "mutex.h"

struct thread;

/* What the files behind browse.h share. */

/**
 * struct sample_kind - What the weights of an entry are told apart by.
 * @hit: Its event and state. It has no weight.
 * @taken: The tree has a use for it.
 * @measures: It adds to the period of an entry.
 * @is_total: It is of cycles or slots, which the shares are parts of.
 */
struct sample_kind {
	struct hit hit;
	bool taken, measures, is_total;
};

/**
 * struct browse - There is one, as there is one list of columns in perf.
 * @enabled: See browse__enable().
 * @rec: The session and its CPU. Its profile has hits only for the wall clock of a file.
 * @list: The event whose hists have all the samples.
 * @kinds: The kinds of samples.
 * @nr_kinds: How many.
 * @view: Of the list, as of the last browse__update().
 * @narrow: The terminal has no room for decimals.
 * @help: The line under the list.
 * @nowhere: Has made-up functions for time that has no address.
 * @lock: In 'perf top', one thread adds samples while another shows them. It guards the rest.
 * @whole: All the samples.
 */
struct browse {
	bool enabled;
	struct recording rec;
	struct evsel *list;
	struct sample_kind *kinds;
	int nr_kinds;
	struct view view;
	bool narrow;
	char help[256];
	struct map *nowhere;
	struct mutex lock;	/* see above */
	struct hist_weights *whole;
};

extern struct browse browse;

/* As browse__add(), with the sample taken for one of @kind that weighs @period. */
int browse__add_as(struct hist_entry_iter *iter, struct addr_location *al, int max_stack, void *arg,
		   int kind, double period);

/* Make @list, which may be NULL, the list of the wall clock. Its kinds of samples are states. */
int browse__open_wall_clock(struct evsel *list);

/* Add the time of @hit at @spots[@at], whose callers are in @spots too. 0 or -ENOMEM. */
int browse__add_time(struct thread *thread, const struct spot *spots, int at,
		     const struct hit *hit);

/* Fill an empty view. Scope 0 is the whole, and scope i + 1 is @parts[i], which may be NULL. */
int browse__evaluate(struct hist_weights *const *parts, int nr, struct view *view);

/* A finding that is about the recording, not about one of the scopes; or NULL. */
const struct finding *browse__doubt(const struct view *view);

/* What @weights would be the period of, as an entry of the list. */
double browse__period(const struct hist_weights *weights);

/* The width of a share or its title. */
int browse__share_width(void);
int browse__format_title(const struct topdown_tree *tree, int node, char *buf, size_t size);
int browse__format_share(const struct topdown_row *row, int node, char *buf, size_t size);

/* The bare name of a row's bottleneck, "none" or "unknown". */
const char *browse__bottleneck(const struct topdown_row *row);

/* Put the columns of @tree before the sort keys, unless there are some. */
int browse__add_columns(const struct topdown_tree *tree);

#endif /* __PERF_CMD_BROWSE_STATE_H */
