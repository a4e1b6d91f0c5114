// SPDX-License-Identifier: GPL-2.0
#include "analysis/compare/functions.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"

/* Nodes whose shares moved by less than this say nothing of why a function changed. */
#define MAX_SAME_MIX	0.05
/* Most functions do not move by more than this for nothing. */
#define MAX_COMMON	1.15
/* So many of the largest changes get their lines. */
#define MAX_WITH_LINES	5

void function_diff__warn(struct function_diff *diff, const char *format, ...)
{
	va_list args;
	size_t size;
	FILE *out = must_memstream(array__add(diff->warnings, diff->nr_warnings), &size);

	va_start(args, format);
	vfprintf(out, format, args);
	va_end(args);
	fclose(out);
}

static void judge(struct function_diff *diff)
{
	struct shift *shifts = must_alloc(diff->nr, sizeof(*shifts));

	for (int i = 0; i < diff->nr; i++)
		shifts[i] = diff->rows[i].shift;
	diff->summary = shifts__judge(shifts, diff->nr, diff->runs);
	for (int i = 0; i < diff->nr; i++)
		diff->rows[i].shift = shifts[i];
	free(shifts);
}

/* A node's part of a function's cost on one side; NaN if that is mostly unknown. */
static double share_of(const struct function_diff *diff, const struct function_change *row,
		       int side, const char *name)
{
	int node = costs__find_node(&diff->sides[side], name);

	if (node < 0 || row->nodes[side][node].known < row->shift.mean[side] * diff->pairs / 2)
		return NAN;
	return row->nodes[side][node].amount / row->nodes[side][node].known;
}

static double change_in(const struct function_diff *diff, const struct function_change *row,
			const char *name)
{
	double amounts[2] = {};

	for (int side = 0; side < 2; side++) {
		double share = share_of(diff, row, side, name);

		/* A side with next to no samples has no shares, and needs none. */
		if (!isnan(share) || row->shift.mean[side] > fabs(row->shift.change) / 4)
			amounts[side] = share * row->shift.mean[side];
	}
	return amounts[1] - amounts[0];
}

/* As comparison__explain() does for the whole. */
static void explain(const struct function_diff *diff, struct function_change *row)
{
	const struct costs *after = &diff->sides[1];
	int culprit = -1, parent;

	do {
		double most = fabs(row->node_change) / 2;

		parent = culprit;
		for (int node = 0; node < after->nr_nodes; node++) {
			double change;

			if (after->nodes[node].parent != parent)
				continue;
			change = change_in(diff, row, after->nodes[node].name);
			if (change * row->shift.change > 0 && fabs(change) > most) {
				most = fabs(change);
				row->node_change = change;
				culprit = node;
			}
		}
	} while (culprit != parent);
	if (culprit < 0)
		return;
	row->node = after->nodes[culprit].name;
	row->same_mix = !after->in_seconds;
	for (int i = 0; i < after->nr_nodes; i++) {
		const struct cost_node *n = &after->nodes[i];

		if (n->parent < 0)
			row->same_mix &= fabs(share_of(diff, row, 1, n->name) -
					      share_of(diff, row, 0, n->name)) < MAX_SAME_MIX;
	}
}

static void classify(const struct function_diff *diff, struct function_change *row)
{
	static const char guess[] = {
		"This is a guess: the kernel was not sampled, so the time may be that of a slower but rarer call nearby. Run as root to be sure."
	};
	double least = SHIFT__LEAST * fmax(diff->summary.whole[0], diff->summary.whole[1]);

	if (row->shift.named)
		row->kind = CHANGE__CHANGED;
	else if (fabs(row->moved) >= least)
		row->kind = CHANGE__MOVED;
	else if (row->shift.significant)
		row->kind = CHANGE__SMALL;
	if (row->kind == CHANGE__CHANGED)
		explain(diff, row);
	if (!row->note && row->node && !strcmp(row->node, "wall_kernel") &&
	    (diff->sides[0].kernel_hidden || diff->sides[1].kernel_hidden))
		row->note = must_strdup(guess);
}

static int compare_rows(const void *left, const void *right)
{
	const struct function_change *a = *(void * const *)left, *b = *(void * const *)right;

	if (fabs(a->shift.change) != fabs(b->shift.change))
		return fabs(a->shift.change) > fabs(b->shift.change) ? -1 : 1;
	return strcmp(a->name, b->name) ?: a - b;
}

static void sort_rows(struct function_diff *diff)
{
	struct function_change **order = must_alloc(diff->nr, sizeof(*order));
	struct function_change *sorted = must_alloc(diff->nr, sizeof(*sorted));
	int *places = must_alloc(diff->nr, sizeof(*places));

	for (int i = 0; i < diff->nr; i++)
		order[i] = &diff->rows[i];
	qsort(order, diff->nr, sizeof(*order), compare_rows);
	for (int i = 0; i < diff->nr; i++) {
		sorted[i] = *order[i];
		places[order[i] - diff->rows] = i;
	}
	for (int side = 0; side < 2; side++) {
		const struct call_tree *calls = &diff->sides[side].calls;
		int *row_of = diff->row_of[side];

		for (int i = 0; i < diff->sides[side].nr_functions; i++)
			row_of[i] = places[row_of[i]];
		for (int i = 1; i < calls->nr; i++)
			calls->frames[i].scope = row_of[(long)calls->frames[i].symbol - 1];
	}
	free(diff->rows);
	diff->rows = sorted;
	free(places);
	free(order);
}

static void warn_of_conditions(struct function_diff *diff)
{
	const struct costs *before = &diff->sides[0], *after = &diff->sides[1];
	const char *cause = diff->pairs > 1 ? "the compiler's options" : "the machine's speed";
	double common = diff->summary.common;

	if (before->cpu && after->cpu && strcmp(before->cpu, after->cpu))
		function_diff__warn(diff, "the CPUs differ: %s in %s, %s in %s.", before->cpu,
				    before->title, after->cpu, after->title);
	if (before->events && after->events && strcmp(before->events, after->events))
		function_diff__warn(diff, "the events differ: %s in %s, %s in %s.", before->events,
				    before->title, after->events, after->title);
	if (common > MAX_COMMON || common < 1 / MAX_COMMON)
		function_diff__warn(diff,
				    "the typical function changed by %+.0f%%, so the amounts of work may differ, or %s.",
				    100 * (common - 1), cause);
	if (2 * after->nr_contended > after->runs && !before->nr_contended)
		function_diff__warn(diff,
				    "only in %s do threads contend for a mutex, so what runs under it may be slower only by no longer overlapping.",
				    after->title);
	for (const struct costs *side = before; side <= after; side++) {
		if (side->doubt)
			function_diff__warn(diff, "in %s, %s.", side->title, side->doubt);
	}
}

void function_diff__init(struct function_diff *diff, struct costs *sides)
{
	*diff = (struct function_diff){ .sides = sides };
	diff->pairs = min(sides[0].runs, sides[1].runs);
	diff->runs = diff->pairs < SHIFT__FIRST_LOOK ? 1 : diff->pairs;
	function_diff__match(diff);
	judge(diff);
	function_diff__follow_moves(diff);
	judge(diff);
	for (int i = 0; i < diff->nr; i++)
		classify(diff, &diff->rows[i]);
	sort_rows(diff);
	for (int i = 0, left = MAX_WITH_LINES; i < diff->nr && left; i++) {
		if (diff->rows[i].kind == CHANGE__CHANGED) {
			function_diff__find_lines(diff, i);
			left--;
		}
	}
	warn_of_conditions(diff);
}

static bool is_same_change(const struct function_change *a, const struct function_change *b)
{
	return !strcmp(a->name, b->name) && !strcmp(a->dso, b->dso) &&
	       !strcmp(a->source ?: "", b->source ?: "") && a->shift.change * b->shift.change > 0;
}

void function_diff__take_nodes(struct function_diff *diff, const struct function_diff *by_cycles)
{
	for (struct function_change *row = diff->rows; row && row < diff->rows + diff->nr; row++) {
		if (!row->node || strcmp(row->node, "wall_user"))
			continue;
		for (const struct function_change *other = by_cycles->rows;
		     other && other < by_cycles->rows + by_cycles->nr; other++) {
			if (!other->node || !is_same_change(row, other))
				continue;
			row->node = other->node;
			row->node_change =
				row->shift.change * other->node_change / other->shift.change;
			row->same_mix = other->same_mix;
		}
	}
}

void function_diff__exit(struct function_diff *diff)
{
	for (int i = 0; i < diff->nr; i++) {
		struct function_change *row = &diff->rows[i];

		for (int side = 0; side < 2; side++) {
			free(row->shift.runs[side]);
			free(row->nodes[side]);
			free(row->bodies[side].callees);
		}
		free(row->lines);
		free(row->note);
	}
	while (diff->nr_warnings)
		free(diff->warnings[--diff->nr_warnings]);
	free(diff->warnings);
	free(diff->row_of[0]);
	free(diff->row_of[1]);
	free(diff->rows);
	*diff = (struct function_diff){};
}
