// SPDX-License-Identifier: GPL-2.0
/* A recording as a tree of names, with a scope for each box of its flame graph. */
#include "analysis/base/alloc.h"
#include "analysis/core/call-tree.h"
#include "analysis/profile/samples.h"
#include "analysis/tree/view.h"
#include "symbol_conf.h"

/* A fifth of a pixel in the picture, and a few once it has been zoomed. */
#define MIN_BOX 0.0002

static int add_frame(struct call_tree *tree, int parent, const struct frame *frame)
{
	const char *name = frame__label(frame);

	if (frame->outer)
		parent = add_frame(tree, parent, frame->outer);
	/* Code without symbols is one box for each file. */
	if (frame->outer ? !symbol_conf.inline_name :
			   !frame->symbol && tree->frames[parent].symbol == name)
		return parent;
	return call_tree__enter(tree, parent, name, name, 0);
}

/* Returns the node of each stack. */
static int *add_frames(const struct stacks *stacks, struct call_tree *tree)
{
	int root = call_tree__enter(tree, -1, NULL, scope_kind__name(SCOPE__ALL), 0);
	int *nodes = must_alloc(stacks__nr(stacks), sizeof(*nodes));

	for (int i = 1; i < stacks__nr(stacks); i++) {
		int parent = nodes[stacks__parent(stacks, i)];

		nodes[i] = add_frame(tree, parent, stacks__frame(stacks, i));
	}
	nodes[0] = call_tree__enter(tree, root, NULL, NO_SAMPLE, 0);
	return nodes;
}

int recording__stacks(struct recording *rec, const struct request *request, double min_percent,
		      struct call_tree *tree, struct view *boxes)
{
	struct request own = *request;
	struct sample_table t;
	int *nodes;

	if (!recording__has_chains(rec))
		return 0;
	nodes = add_frames(rec->profile.stacks, tree);
	sample_table__init(&t, rec, boxes);
	profile__for_each_entry(&rec->profile)
		tree->frames[nodes[entry->stack]].size += sample_table__size(&t, entry);
	for (int i = tree->nr - 1; i > 0; i--)
		tree->frames[tree->frames[i].parent].size += tree->frames[i].size;
	tree->frames->scope = 0;
	for (int i = 1; i < tree->nr; i++) {
		struct call_node *node = &tree->frames[i];

		if (node->size < tree->frames->size * min_percent / 100)
			node->size = 0;
		if (node->size <= tree->frames->size * MIN_BOX)
			continue;
		node->scope = t.r->nr_scopes;
		*array__add(t.r->scopes, t.r->nr_scopes) =
			(struct place){ .name = must_strdup(node->name), .kind = SCOPE__FUNCTION };
	}
	sample_table__alloc(&t);
	profile__for_each_entry(&rec->profile) {
		for (int at = nodes[entry->stack]; at >= 0; at = tree->frames[at].parent) {
			if (tree->frames[at].scope >= 0)
				sample_table__add(&t, tree->frames[at].scope, entry);
		}
	}
	free(nodes);
	own.top = 0;
	return sample_table__evaluate(&t, &own, boxes);
}
