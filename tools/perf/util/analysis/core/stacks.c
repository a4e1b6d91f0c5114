// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/stacks.h"

#include <stdlib.h>

#include "analysis/base/alloc.h"

int stacks__enter(struct stacks *s, int parent, const void *symbol, const char *name, u64 cycles)
{
	struct frame key = { .symbol = symbol, .parent = parent, .scope = -1 };
	int nr_before = s->nr;
	int at = index__findnew(&s->index, s->frames, s->nr, &key, child);

	if (at == nr_before) {
		s->frames[at].name = must_strdup(name);
		if (parent >= 0) {
			s->frames[at].sibling = s->frames[parent].child;
			s->frames[parent].child = at;
		}
	}
	s->frames[at].cycles += cycles;
	return at;
}

void stacks__exit(struct stacks *s)
{
	while (s->nr)
		free(s->frames[--s->nr].name);
	free(s->frames);
	index__exit(&s->index);
}
