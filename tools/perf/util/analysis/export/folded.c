// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/base/file.h"
#include "analysis/core/call-tree.h"
#include "analysis/export/export.h"
#include "analysis/profile/samples.h"
#include "analysis/symbols/stacks.h"
#include "util/format.h"

static int add_frame(struct call_tree *calls, int parent, const struct frame *frame)
{
	if (frame->outer)
		parent = add_frame(calls, parent, frame->outer);
	return call_tree__enter(calls, parent, frame__label(frame), frame__label(frame), 0);
}

static void print_line(FILE *out, const struct call_node *calls, const struct call_node *thread)
{
	const char **names = NULL;
	int nr = 0;

	for (int at = thread->parent; at; at = calls[at].parent)
		*array__add(names, nr) = calls[at].name;
	fprintf(out, "%s%s", thread->name, nr ? "" : ";[unknown]");
	while (nr)
		fprintf(out, ";%s", names[--nr]);
	fprintf(out, " %.0f\n", thread->size);
	free(names);
}

int folded__write(const char *file, const struct profile *profile)
{
	FILE *out = file__start_export(file, EXPORT__FOLDED);
	const struct stacks *stacks = profile->stacks;
	struct call_tree calls = {};
	int *call_of;

	if (!out)
		return -1;
	call_of = must_alloc(stacks__nr(stacks), sizeof(*call_of));
	call_tree__enter(&calls, -1, NULL, "", 0);
	for (int stack = 1; stack < stacks__nr(stacks); stack++)
		call_of[stack] = add_frame(&calls, call_of[stacks__parent(stacks, stack)],
					   stacks__frame(stacks, stack));
	/* The weights go to a further node under each call, named after the thread. */
	profile__for_each_entry(profile)
		call_tree__enter(&calls, call_of[profile__function(profile, entry)], entry->comm,
				 entry->comm ?: "all", entry->measure ? 0 : entry->weight);
	for (int i = 1; i < calls.nr; i++) {
		/* The format has no escapes, so what would end a name or a line is replaced. */
		strreplace(format__clean(calls.frames[i].name), ';', ':');
		if (calls.frames[i].size >= 1)
			print_line(out, calls.frames, &calls.frames[i]);
	}
	free(call_of);
	call_tree__exit(&calls);
	return file__end_export(out, file, EXPORT__FOLDED);
}
