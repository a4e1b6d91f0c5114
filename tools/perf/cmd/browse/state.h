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

/* There is one, as there is one list of columns in perf. */
struct browse {
	bool enabled;
	struct recording rec;	/* its profile has entries only for the time of a file */
	struct evsel *list;	/* the event whose hists have all the samples */
	enum role *roles;	/* by kind: the node for time, and else the index of the evsel */
	int nr_kinds;
	struct view view;	/* of the list, as of the last browse__update() */
	bool narrow;		/* the terminal has no room for decimals */
	char help[256];		/* the line under the list */
	struct stacks *stacks;	/* for the lines of an annotation, and a live trace's modules */
	struct map **stand_ins;	/* have made-up functions, for frames that perf cannot name */
	int nr_stand_ins;
	/* In 'perf top', one thread adds samples while another shows them. It guards the rest. */
	struct mutex lock;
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

/* time.c: add the profile of time of @rec to the list. */
void browse__add_profile(const struct recording *rec);

/* browse.c */
void browse__enable(void);

#endif /* __PERF_CMD_BROWSE_STATE_H */
