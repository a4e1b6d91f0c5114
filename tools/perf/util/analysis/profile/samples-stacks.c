// SPDX-License-Identifier: GPL-2.0
/* A recording as a tree of frames, with a scope for each box of its flame graph. */
#include <stdlib.h>

#include "analysis/base/alloc.h"
#include "analysis/core/call-tree.h"
#include "analysis/profile/samples.h"
#include "analysis/tree/view.h"

/* A fifth of a pixel in the picture, and a few once it has been zoomed. */
#define MIN_BOX 0.0002

/* Returns the frame of each spot. */
static int *add_frames(struct profile *p, struct call_tree *stacks)
{
	int root = call_tree__enter(stacks, -1, NULL, scope_kind__name(SCOPE__ALL), 0);
	int *frames = must_alloc(p->nr_spots, sizeof(*frames));

	for (int i = 0; i < p->nr_spots; i++) {
		const struct spot *spot = &p->spots[i];
		int parent = spot->caller < 0 ? root : frames[spot->caller];
		const char *name = profile__frame_name(p, i);

		/* Code without symbols is one frame for each file. */
		if (!spot->sym && stacks->frames[parent].symbol == name)
			frames[i] = parent;
		else
			frames[i] = call_tree__enter(stacks, parent, name, name, 0);
	}
	return frames;
}

int recording__stacks(struct recording *rec, const struct request *request, double min_percent,
		      struct call_tree *stacks, struct view *boxes)
{
	struct request own = *request;
	struct profile *p = &rec->profile;
	struct sample_table t;
	int *frames;

	if (!p->has_chains)
		return 0;
	frames = add_frames(p, stacks);
	sample_table__init(&t, rec, boxes);
	for (int i = 0; i < p->nr_hits; i++) {
		const struct hit *hit = &p->hits[i];

		if (sample_table__takes(&t, hit))
			stacks->frames[frames[hit->spot]].cycles += sample_table__size(&t, hit);
	}
	for (int i = stacks->nr - 1; i > 0; i--)
		stacks->frames[stacks->frames[i].parent].cycles += stacks->frames[i].cycles;
	stacks->frames->scope = 0;
	for (int i = 1; i < stacks->nr; i++) {
		struct call_node *frame = &stacks->frames[i];

		if (frame->cycles < stacks->frames->cycles * min_percent / 100)
			frame->cycles = 0;
		if (frame->cycles <= stacks->frames->cycles * MIN_BOX)
			continue;
		frame->scope = t.r->nr_scopes;
		*array__add(t.r->scopes, t.r->nr_scopes) =
			(struct place){ .name = must_strdup(frame->name), .kind = SCOPE__FUNCTION };
	}
	sample_table__alloc(&t);
	for (int i = 0; i < p->nr_hits; i++) {
		if (!sample_table__takes(&t, &p->hits[i]))
			continue;
		for (int at = frames[p->hits[i].spot]; at >= 0; at = stacks->frames[at].parent) {
			if (stacks->frames[at].scope >= 0)
				sample_table__add(&t, stacks->frames[at].scope, &p->hits[i]);
		}
	}
	free(frames);
	own.top = 0;
	return sample_table__evaluate(&t, &own, boxes);
}
