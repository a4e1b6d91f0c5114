// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/stacks.h"

#include <stdlib.h>

#include "analysis/base/alloc.h"
#include "hashmap.h"

static size_t frame_hash(long key, void *ctx)
{
	const struct frame *frame = &((struct stacks *)ctx)->frames[key];

	return (size_t)frame->symbol * 31 + frame->parent;
}

static bool frame_equal(long key1, long key2, void *ctx)
{
	const struct frame *frames = ((struct stacks *)ctx)->frames;

	return frames[key1].symbol == frames[key2].symbol &&
	       frames[key1].parent == frames[key2].parent;
}

int stacks__enter(struct stacks *s, int parent, const void *symbol, const char *name, u64 cycles)
{
	long at = s->nr;

	if (!s->index) {
		s->index = must_alloc(1, sizeof(*s->index));
		hashmap__init(s->index, frame_hash, frame_equal, s);
	}
	*array__add(s->frames, s->nr) =
		(struct frame){ .symbol = symbol, .parent = parent, .scope = -1 };
	if (hashmap__find(s->index, at, &at)) {
		s->nr--;
	} else {
		hashmap__add(s->index, at, at);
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
	hashmap__free(s->index);
}
