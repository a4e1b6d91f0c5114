// SPDX-License-Identifier: GPL-2.0
/* A comparison by function, as chapters of a picture. */
#include <math.h>
#include <string.h>

#include "analysis/base/alloc.h"
#include "analysis/base/names.h"
#include "analysis/compare/functions.h"
#include "analysis/print/print.h"
#include "analysis/svg/parts.h"
#include "analysis/tree/wall-clock.h"
#include "util/format.h"

/**
 * struct box - A frame of both sides, in the unit of the costs, for one run.
 * @own: By side, of the function itself.
 * @all: By side, with all that it calls.
 * @added: Of that, what the functions that got slower beyond their noise have added.
 * @saved: And what those that got faster have saved.
 */
struct box {
	double own[2], all[2], added, saved;
};

/* The call chains of both sides. The @scope of a frame is its row, and @boxes are by frame. */
struct merged {
	const struct function_diff *diff;
	struct call_tree stacks;
	struct box *boxes;
};

static void merge_side(struct merged *m, int side)
{
	const struct costs *costs = &m->diff->sides[side];
	int *frames = must_alloc(costs->calls.nr, sizeof(*frames));

	for (int i = 1; i < costs->calls.nr; i++) {
		const struct call_node *frame = &costs->calls.frames[i];
		const struct function_change *row = &m->diff->rows[frame->scope];
		double amount = frame->size / costs->runs;
		int parent = frames[frame->parent];

		frames[i] = call_tree__enter(&m->stacks, parent, row, frame->name, 0);
		m->stacks.frames[frames[i]].scope = frame->scope;
		m->boxes[frames[i]].all[side] += amount;
		m->boxes[frames[i]].own[side] += amount;
		if (parent)
			m->boxes[parent].own[side] -= amount;
		else
			m->boxes->all[side] += amount;
	}
	free(frames);
}

/* A function is as wide as on the side where it took longer, so one that is gone still shows. */
static void add_up(struct merged *m)
{
	for (int i = m->stacks.nr - 1; i > 0; i--) {
		struct call_node *frame = &m->stacks.frames[i];
		const struct function_change *row = &m->diff->rows[frame->scope];
		struct box *box = &m->boxes[i];
		double change = box->own[1] - box->own[0];

		if (row->kind == CHANGE__CHANGED && row->shift.change > 0)
			box->added += fmax(change, 0);
		else if (row->kind == CHANGE__CHANGED)
			box->saved += fmax(-change, 0);
		frame->size += fmax(fmax(box->own[0], box->own[1]), 0);
		m->stacks.frames[frame->parent].size += frame->size;
		m->boxes[frame->parent].added += box->added;
		m->boxes[frame->parent].saved += box->saved;
	}
}

static void describe(const void *data, const struct call_node *frame, double percent __maybe_unused,
		     FILE *out, struct stripes *stripes)
{
	const struct merged *m = data;
	const struct box *box = &m->boxes[frame - m->stacks.frames];
	const struct function_diff *diff = m->diff;

	fprintf(out, "\n%s before, %s after", function_diff__amount(diff, box->all[0], false).text,
		function_diff__amount(diff, box->all[1], false).text);
	if (box->added)
		fprintf(out, "\nslower: %s", function_diff__amount(diff, box->added, true).text);
	if (box->saved)
		fprintf(out, "\nfaster: %s", function_diff__amount(diff, -box->saved, true).text);
	stripes->bands[BAND__SLOWER] = 100 * box->added / frame->size;
	stripes->bands[BAND__FASTER] = 100 * box->saved / frame->size;
}

static void draw_flame(struct story *story, const struct function_diff *diff)
{
	struct merged m = { .diff = diff };

	m.boxes = must_alloc(1 + diff->sides[0].calls.nr + diff->sides[1].calls.nr,
			     sizeof(*m.boxes));
	call_tree__enter(&m.stacks, -1, NULL, scope_kind__name(SCOPE__ALL), 0);
	merge_side(&m, 0);
	merge_side(&m, 1);
	add_up(&m);
	if (m.stacks.frames->size) {
		double x;

		story__heading(story, "What changed, and who calls it");
		x = svg__legend(story->out, BAND__SLOWER, BAND__FASTER, MARGIN, story->y + 4);
		svg__text(story->out, x, story->y + 15, "",
			  "Grey is unchanged, or noise. A function has the width of its longer run.");
		story->y += 26;
		story__graph(story, &m.stacks, describe, &m);
	}
	call_tree__exit(&m.stacks);
	free(m.boxes);
}

static const char *find_hint(const struct costs *costs, const struct function_change *row)
{
	const char *hint = NULL;

	if (row->same_mix)
		return "See what calls it more often, or with more data.";
	for (int time = 0; costs->in_seconds && time < WALL__NR_NODES; time++) {
		if (!row->node || !strcmp(wall_clock__name(time), row->node))
			return wall_clock__hint(&(struct wall_times){}, time, /*no_locks=*/false);
	}
	for (int node = row->node ? costs__find_node(costs, row->node) : -1; !hint && node >= 0;
	     node = costs->nodes[node].parent)
		hint = node_name__hint(costs->nodes[node].name);
	return hint;
}

void story__changes(struct story *story, const struct function_diff *diff)
{
	struct printer printer = { .format = PRINT__TEXT };
	FILE *out;

	draw_flame(story, diff);
	printer.out = story__start_text(story);
	function_diff__print(diff, &printer, /*top=*/20);
	story__end_text(story, "The functions and their lines");
	out = story__start_text(story);
	for (int i = 0, left = 3; i < diff->nr && left; i++) {
		const struct function_change *row = &diff->rows[i];
		const char *hint = find_hint(&diff->sides[1], row);
		char *name;

		if (row->kind != CHANGE__CHANGED || row->shift.change < 0 || !hint)
			continue;
		name = symbol_name__shorten(row->name);
		fprint_wrapped(out, " ", "   ", "%s: %s", name, hint);
		free(name);
		left--;
	}
	story__end_text(story, "What helps");
}

int function_diff__draw(const struct function_diff *diff, const char *path)
{
	const char *before = diff->sides[0].title, *after = diff->sides[1].title;
	const struct stripes plain = { .bands[BAND__PLAIN] = 100 };
	char *verdict = function_diff__verdict(diff);
	const double *whole = diff->summary.whole;
	struct story story;
	FILE *out;

	story__start(&story, "From %.*s to %.*s", format__cut(before, 45), before,
		     format__cut(after, 45), after);
	story__heading(&story, diff->sides->in_seconds ? "The time" : "The cycles");
	for (int side = 0; side < 2; side++, story.y += 4 + BOX_HEIGHT) {
		svg__box(story.out, &plain, MARGIN, story.y + 4,
			 CHART_WIDTH * whole[side] / (fmax(whole[0], whole[1]) ?: 1));
		svg__text(story.out, MARGIN + 4, story.y + 4 + BASELINE, "", "%s: %s",
			  side ? "After" : "Before",
			  function_diff__amount(diff, whole[side], false).text);
	}
	story.y += MARGIN;
	out = story__start_text(&story);
	format__wrap(out, " ", " ", verdict);
	for (int i = 0; i < diff->nr_warnings; i++)
		format__wrap(out, " ", "   ", diff->warnings[i]);
	story__end_text(&story, "Findings");
	story__changes(&story, diff);
	free(verdict);
	return story__write(&story, path);
}
