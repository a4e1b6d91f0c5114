/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_BROWSE_STATE_H
#define __PERF_CMD_BROWSE_STATE_H

#include "analysis/profile/recording.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "cmd/browse/browse.h"
#include "hist-weights.h"
#include "mutex.h"

struct symbol;

/* What the files behind browse.h share. */

/* What the tree makes of a kind of sample: of a node of the wall clock, or of an event. */
enum role {
	ROLE__NONE,
	ROLE__PART,
	ROLE__TOTAL,	/* such as slots, which the shares are parts of */
	ROLE__SIZE,	/* a total that adds to the period of an entry: cycles, or any time */
};

/* The samples at one address of a function. If they are from a profile, @frame is there. */
struct sampled_address {
	struct symbol *sym;
	u64 offset;
	struct map *map;
	struct hist_weights *weights;
	const struct frame *frame;
};

/**
 * struct browse - There is one, as there is one list of columns in perf.
 * @enabled: The options ask for it.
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

extern struct browse browse;

static inline bool browse__is_time(void)
{
	return profile__is_time(&browse.rec.profile);
}

/* list.c */

/* As browse__add(), with the sample taken for one of @kind that weighs @period, at @frame. */
int browse__add_as(struct hist_entry_iter *iter, struct addr_location *al, int max_stack, void *arg,
		   int kind, double period, const struct frame *frame);
/* Fill an empty view, with the lock held. Scope i + 1 is @parts[i], which may be NULL. */
int browse__evaluate(struct hist_weights *const *parts, int nr, struct view *view);
/* Write a finding about the whole recording. False if there is none. */
bool browse__format_doubt(const struct view *view, char *buf, size_t size);
void browse__format_title(const struct topdown_tree *tree, int node, char *buf, size_t size);
void browse__format_share(const struct topdown_row *row, int node, char *buf, size_t size);

/* annotate.c: for annotate_opts.add_column. */
void browse__annotate(struct symbol *sym);

/* time.c: add the profile of time of @rec to the list. 0 or -ENOMEM. */
int browse__add_profile(const struct recording *rec);

/* browse.c */
void browse__enable(void);

#endif /* __PERF_CMD_BROWSE_STATE_H */
