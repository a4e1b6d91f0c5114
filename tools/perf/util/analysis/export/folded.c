// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "analysis/base/alloc.h"
#include "analysis/base/file.h"
#include "analysis/base/index.h"
#include "analysis/export/folded.h"
#include "analysis/profile/profile.h"
#include "analysis/profile/samples.h"
#include "analysis/symbols/stacks.h"
#include "util/format.h"

/* A call, whatever its address; or, with a thread's name, a line of the file. Call 0 is none. */
struct node {
	const char *name;
	int parent;
	double weight;
};

struct nodes {
	struct node *items;
	int nr;
	struct index index;
};

static int find(struct nodes *nodes, int parent, const char *name)
{
	struct node key;

	/* The key has padding. */
	memset(&key, 0, sizeof(key));
	key.name = name;
	key.parent = parent;
	return index__findnew(&nodes->index, nodes->items, nodes->nr, &key, weight);
}

static int add_frame(struct nodes *calls, int parent, const struct frame *frame)
{
	if (frame->outer)
		parent = add_frame(calls, parent, frame->outer);
	return find(calls, parent, frame__label(frame));
}

/* The format has no escapes, so what would end a name or a line is replaced. */
static void print_name(FILE *out, const char *name)
{
	char *clean = format__clean(must_strdup(name));

	for (const char *at = clean; *at; at++)
		fputc(*at == ';' ? ':' : *at, out);
	free(clean);
}

static void print_line(FILE *out, const struct nodes *calls, const struct node *line)
{
	const char **names = NULL;
	int nr = 0;

	for (int at = line->parent; at; at = calls->items[at].parent)
		*array__add(names, nr) = calls->items[at].name;
	print_name(out, line->name ?: "all");
	if (!nr)
		fputs(";[unknown]", out);
	while (nr) {
		fputc(';', out);
		print_name(out, names[--nr]);
	}
	fprintf(out, " %.0f\n", line->weight);
	free(names);
}

int folded__write(const char *file, const struct profile *profile)
{
	FILE *out = file__start_export(file, EXPORT__FOLDED);
	const struct stacks *stacks = profile->stacks;
	struct nodes calls = {}, lines = {};
	int *call_of;

	if (!out)
		return -1;
	call_of = must_alloc(stacks__nr(stacks), sizeof(*call_of));
	find(&calls, -1, NULL);
	for (int stack = 1; stack < stacks__nr(stacks); stack++)
		call_of[stack] = add_frame(&calls, call_of[stacks__parent(stacks, stack)],
					   stacks__frame(stacks, stack));
	profile__for_each_entry(profile) {
		int line = find(&lines, call_of[profile__function(profile, entry)], entry->comm);

		if (!entry->measure)
			lines.items[line].weight += entry->weight;
	}
	for (int i = 0; i < lines.nr; i++) {
		if (lines.items[i].weight >= 1)
			print_line(out, &calls, &lines.items[i]);
	}
	free(call_of);
	free(calls.items);
	free(lines.items);
	index__exit(&calls.index);
	index__exit(&lines.index);
	return file__end_export(out, file, EXPORT__FOLDED);
}
