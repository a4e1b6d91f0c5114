/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_BROWSE_STATE_H
#define __PERF_CMD_BROWSE_STATE_H

#include <stdio.h>

#include "analysis/profile/recording.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "cmd/browse/browse.h"
#include "hist-weights.h"
#include "mutex.h"

struct annotated_source;
struct symbol;

/* What the files behind browse.h share. Each calls only those that are above it here. */

/* What the tree makes of a kind of sample: of a node of the wall clock, or of an event. */
enum role {
	ROLE__NONE,
	ROLE__PART,
	ROLE__TOTAL,	/* such as slots, which the shares are parts of */
	ROLE__SIZE,	/* a total that adds to the period of an entry: cycles, or any time */
};

/**
 * struct sampled_address - The samples at one address of a function.
 * @sym: The function.
 * @offset: From its start.
 * @map: One of its mappings.
 * @weights: The samples.
 * @frame: For time that is from a profile, the frame there; else NULL.
 */
struct sampled_address {
	struct symbol *sym;
	u64 offset;
	struct map *map;
	struct hist_weights *weights;
	const struct frame *frame;
};

/**
 * struct browse - There is one, as there is one list of columns in perf.
 * @enabled: See browse__enable().
 * @rec: The session and its CPU. Its profile has entries only for the time of a file.
 * @list: The event whose hists have all the samples.
 * @roles: By the kind of sample: the node for time, and else the index of the evsel.
 * @nr_kinds: How many.
 * @view: Of the list, as of the last browse__update().
 * @narrow: The terminal has no room for decimals.
 * @help: The line under the list.
 * @stacks: For the lines of an annotation, and the modules of a live trace.
 * @stand_ins: Maps with made-up functions, for frames that perf has no symbol for.
 * @nr_stand_ins: How many.
 * @lock: In 'perf top', one thread adds samples while another shows them. It guards the rest.
 * @whole: All the samples.
 * @addresses: And by address.
 * @nr_addresses: How many.
 * @address_index: Finds those.
 */
struct browse {
	bool enabled;
	struct recording rec;
	struct evsel *list;
	enum role *roles;
	int nr_kinds;
	struct view view;
	bool narrow;
	char help[256];
	struct stacks *stacks;
	struct map **stand_ins;
	int nr_stand_ins;
	struct mutex lock;	/* see above */
	struct hist_weights *whole;
	struct sampled_address *addresses;
	int nr_addresses;
	struct index address_index;
};

/* list.c */

extern struct browse browse;

static inline bool browse__is_time(void)
{
	return profile__is_time(&browse.rec.profile);
}

/* As browse__add(), with the sample taken for one of @kind that weighs @period, at @frame. */
int browse__add_as(struct hist_entry_iter *iter, struct addr_location *al, int max_stack, void *arg,
		   int kind, double period, const struct frame *frame);
/* Fill an empty view. Scope 0 is the whole, and scope i + 1 is @parts[i], which may be NULL. */
int browse__evaluate(struct hist_weights *const *parts, int nr, struct view *view);
/* What @weights would be the period of, as an entry of the list. */
double browse__period(const struct hist_weights *weights);
/* A finding that is about the recording, not about one of the scopes; or NULL. */
const struct finding *browse__doubt(const struct view *view);

/* columns.c */

int browse__format_title(const struct topdown_tree *tree, int node, char *buf, size_t size);
int browse__format_share(const struct topdown_row *row, int node, char *buf, size_t size);
/* Put the columns of @tree before the sort keys, unless there are some. */
void browse__add_columns(const struct topdown_tree *tree);

/* heading.c: write the shares of @sym, and of its loops and lines, from its @nr addresses. */
void browse__print_shares(struct symbol *sym, const struct sampled_address *addresses, int nr,
			  FILE *out);

/* annotate.c: for annotate_opts.add_column. */
void browse__annotate(struct symbol *sym);

/* time.c: add the profile of time of @rec to the list. 0 or -ENOMEM. */
int browse__add_profile(const struct recording *rec);

#endif /* __PERF_CMD_BROWSE_STATE_H */
