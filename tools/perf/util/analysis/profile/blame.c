// SPDX-License-Identifier: GPL-2.0
/* The samples of a clock, moved to the instructions that they waited for. */
#include "analysis/path/path.h"
#include "analysis/probes/code.h"
#include "analysis/profile/profile.h"
#include "analysis/symbols/stacks.h"

static bool move_entry(struct profile_entry *entry, void *code)
{
	if (entry->stack && entry->node == WALL__USER && !(entry->flags & PART__IN_CALL))
		entry->stack = code__blame(code, entry->stack);
	return true;
}

void profile__blame(struct profile *p)
{
	struct code code = { .stacks = p->stacks };

	profile__rewrite(p, move_entry, &code);
	stacks__name(p->stacks);
	code__exit(&code);
}
