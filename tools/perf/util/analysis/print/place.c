// SPDX-License-Identifier: GPL-2.0
/* What the tables of samples share: the name of a row, and its callers. */
#include <stdlib.h>
#include <string.h>

#include "analysis/base/alloc.h"
#include "analysis/base/names.h"
#include "analysis/core/call-tree.h"
#include "analysis/core/scope.h"
#include "analysis/print/print.h"
#include "util/format.h"

#define MAX_NAME	120
#define CALLERS_INDENT	10

static bool is_inside_character(const char *at)
{
	return (*at & 0xc0) == 0x80;
}

static void print_name(const struct printer *p, const char *whole, bool is_function)
{
	char *name = is_function && !p->all ? symbol_name__shorten(whole) : must_strdup(whole);
	size_t len = strlen(name);

	/* The method is at the end. */
	if (len > MAX_NAME && !p->all) {
		char *from = name + MAX_NAME / 3, *to = name + len - MAX_NAME * 2 / 3 + 3;

		while (from > name && is_inside_character(from))
			from--;
		while (is_inside_character(to))
			to++;
		memmove(mempcpy(from, "...", 3), to, strlen(to) + 1);
	}
	format__text(p->out, name);
	free(name);
}

void print_place(const struct printer *p, const struct place *place)
{
	print_name(p, place->name, place->kind == SCOPE__FUNCTION);
	if (!place->dso || place->kind == SCOPE__DSO)
		return;
	fputs(*place->dso == '[' ? " " : " [", p->out);
	print_name(p, place->dso, false);
	fputs(*place->dso == '[' ? "" : "]", p->out);
}

/* A line for each caller of @frame, which goes on for as long as there is just one caller. */
static void print_branches(const struct printer *p, const struct call_node *frame, int depth)
{
	const struct call_node *frames = p->callers->frames, **shown;
	int nr;

	shown = call_tree__children(p->callers, frame, &nr);
	for (int i = 0; i < nr && 100 * shown[i]->size >= p->min_callers * frames->size; i++) {
		frame = shown[i];
		fprintf(p->out, "%*s%6.2f%%", CALLERS_INDENT + 3 * depth, "",
			100.0 * frame->size / frames->size);
		for (;; frame = &frames[frame->child]) {
			fputs(" <- ", p->out);
			print_name(p, frame->name, true);
			if (!frame->child || frames[frame->child].sibling)
				break;
		}
		fputc('\n', p->out);
		print_branches(p, frame, depth + 1);
	}
	free(shown);
}

void print_callers(const struct printer *p, int scope)
{
	const struct call_node *frames = p->callers ? p->callers->frames : NULL;

	for (int at = frames ? frames->child : 0; at; at = frames[at].sibling) {
		if (frames[at].scope == scope)
			print_branches(p, &frames[at], 0);
	}
}
