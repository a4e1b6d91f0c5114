// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/call-tree.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/alloc.h"

int call_tree__enter(struct call_tree *s, int parent, const void *symbol, const char *name,
		     double size)
{
	struct call_node key = { .symbol = symbol, .parent = parent, .scope = -1 };
	int nr_before = s->nr;
	int at = index__findnew(&s->index, s->frames, s->nr, &key, child);

	if (at == nr_before) {
		s->frames[at].name = must_strdup(name);
		if (parent >= 0) {
			s->frames[at].sibling = s->frames[parent].child;
			s->frames[parent].child = at;
		}
	}
	s->frames[at].size += size;
	return at;
}

static int largest_first(const void *left, const void *right)
{
	const struct call_node *a = *(void * const *)left, *b = *(void * const *)right;

	if (a->size != b->size)
		return a->size > b->size ? -1 : 1;
	return strcmp(a->name, b->name);
}

const struct call_node **call_tree__children(const struct call_tree *s,
					     const struct call_node *node, int *nr)
{
	const struct call_node **children = NULL;

	*nr = 0;
	for (int at = node->child; at; at = s->frames[at].sibling) {
		if (s->frames[at].size)
			*array__add(children, *nr) = &s->frames[at];
	}
	if (*nr)
		qsort(children, *nr, sizeof(*children), largest_first);
	return children;
}

void call_tree__exit(struct call_tree *s)
{
	while (s->nr)
		free(s->frames[--s->nr].name);
	free(s->frames);
	index__exit(&s->index);
	*s = (struct call_tree){};
}
