// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/call-tree.h"

#include <stdlib.h>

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

void call_tree__exit(struct call_tree *s)
{
	while (s->nr)
		free(s->frames[--s->nr].name);
	free(s->frames);
	index__exit(&s->index);
	*s = (struct call_tree){};
}
