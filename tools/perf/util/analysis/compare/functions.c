// SPDX-License-Identifier: GPL-2.0
#include "analysis/compare/functions.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/compare/compare.h"
#include "analysis/sites/sites.h"
#include "analysis/symbols/owner.h"
#include "analysis/symbols/stacks.h"

/* Nodes whose shares moved by less than this say nothing of why a function changed. */
#define MAX_SAME_MIX	0.05
/* Most functions do not move by more than this for nothing. */
#define MAX_COMMON	1.15
/* So many of the largest changes get their lines. */
#define MAX_WITH_LINES	5
/* Only the largest lines are aligned: that takes the square of their number. */
#define MAX_ALIGNED	256
#define MAX_LINES	3
/* A line with less of the change than this is more likely one that was aligned wrongly. */
#define MIN_PART	0.2
/* Of two lines that cost about alike, that with the same number is the same line. */
#define SAME_NUMBER	1.2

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

static void explain(const struct function_diff *diff, struct function_change *row)
{
	const struct costs *after = &diff->sides[1];
	struct node_change *nodes = must_alloc(after->nr_nodes, sizeof(*nodes));
	bool same_mix = !after->in_seconds;
	int culprit;

	for (int i = 0; i < after->nr_nodes; i++) {
		const char *name = after->nodes[i].name;

		nodes[i].parent = after->nodes[i].parent;
		nodes[i].change = change_in(diff, row, name);
		if (nodes[i].parent < 0)
			same_mix &= fabs(share_of(diff, row, 1, name) -
					 share_of(diff, row, 0, name)) < MAX_SAME_MIX;
	}
	culprit = node_changes__culprit(nodes, after->nr_nodes, row->shift.change);
	if (culprit >= 0) {
		row->node = after->nodes[culprit].name;
		row->same_mix = same_mix;
	}
	free(nodes);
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
	const struct function_change *a = left, *b = right;

	if (fabs(a->shift.change) != fabs(b->shift.change))
		return fabs(a->shift.change) > fabs(b->shift.change) ? -1 : 1;
	return strcmp(a->name, b->name) ?: a->number - b->number;
}

static void sort_rows(struct function_diff *diff)
{
	int *places = must_alloc(diff->nr, sizeof(*places));

	if (diff->nr)
		qsort(diff->rows, diff->nr, sizeof(*diff->rows), compare_rows);
	for (int i = 0; i < diff->nr; i++)
		places[diff->rows[i].number] = i;
	for (int side = 0; side < 2; side++) {
		const struct call_tree *calls = &diff->sides[side].calls;
		int *row_of = diff->row_of[side];

		for (int i = 0; i < diff->sides[side].nr_functions; i++)
			row_of[i] = places[row_of[i]];
		for (int i = 1; i < calls->nr; i++)
			calls->frames[i].scope = row_of[(long)calls->frames[i].symbol - 1];
	}
	free(places);
}

static int compare_functions(const struct changed_line *a, const struct changed_line *b)
{
	return strcmp(a->function ?: "", b->function ?: "");
}

static int compare_places(const void *left, const void *right)
{
	const struct changed_line *a = left, *b = right;

	return compare_functions(a, b) ?: a->line - b->line;
}

static int compare_changes(const void *left, const void *right)
{
	const struct changed_line *a = left, *b = right;

	return (a->change < b->change) - (a->change > b->change);
}

/* The largest lines of a row on one side, in their order, with all their cost as their change. */
static int list_lines(const struct function_diff *diff, int row, int side,
		      struct changed_line **lines)
{
	const struct costs *costs = &diff->sides[side];
	int nr = 0;

	*lines = must_alloc(costs->nr_lines, sizeof(**lines));
	for (int i = 0; i < costs->nr_lines; i++) {
		const struct line_cost *own = &costs->lines[i];

		if (diff->row_of[side][own->function] == row && own->amount > 0)
			(*lines)[nr++] = (struct changed_line){
				.function = own->name, .file = own->file, .line = own->line,
				.change = own->amount / costs->runs,
			};
	}
	qsort(*lines, nr, sizeof(**lines), compare_changes);
	nr = min(nr, MAX_ALIGNED);
	qsort(*lines, nr, sizeof(**lines), compare_places);
	return nr;
}

/* What it is worth to take two lines for one: their common cost, the less the more they differ. */
static double likeness(const struct changed_line *a, const struct changed_line *b)
{
	double common = fmin(a->change, b->change);

	if (compare_functions(a, b))
		return 0;
	return common * common / fmax(a->change, b->change) *
	       (a->line == b->line ? SAME_NUMBER : 1);
}

/*
 * An edit renumbers the lines after it, and the old source is gone. But it keeps their order, and
 * those that it did not touch cost what they did. So align them by their costs, as diff(1) aligns
 * texts, and take from each of @more what its like among @less cost.
 */
static void align(struct changed_line *more, int nr_more, const struct changed_line *less,
		  int nr_less)
{
	/* The most that the lines from each pair of places on can be worth. */
	double (*best)[MAX_ALIGNED + 1] = must_alloc(nr_more + 1, sizeof(*best));
	int i, j;

	for (i = nr_more - 1; i >= 0; i--) {
		for (j = nr_less - 1; j >= 0; j--)
			best[i][j] = fmax(best[i + 1][j + 1] + likeness(&more[i], &less[j]),
					  fmax(best[i + 1][j], best[i][j + 1]));
	}
	for (i = 0, j = 0; i < nr_more && j < nr_less;) {
		if (best[i][j] == best[i + 1][j])
			i++;
		else if (best[i][j] == best[i][j + 1])
			j++;
		else
			more[i++].change -= less[j++].change;
	}
	free(best);
}

static void find_lines(struct function_diff *diff, int at)
{
	struct function_change *row = &diff->rows[at];
	double change = row->shift.change;
	int side = change > 0;
	struct stacks *names = diff->sides[side].names;
	struct changed_line *less;
	int nr_more = list_lines(diff, at, side, &row->lines);
	int nr_less = list_lines(diff, at, !side, &less);

	align(row->lines, nr_more, less, nr_less);
	free(less);
	qsort(row->lines, nr_more, sizeof(*row->lines), compare_changes);
	for (int i = 0; i < min(nr_more, MAX_LINES); i++) {
		struct changed_line line = row->lines[i];

		if (line.change <= 0 || (i && line.change < MIN_PART * fabs(change)))
			break;
		/* Without line tables, only another function's name is news. */
		if (!line.file && !strcmp(line.function ?: row->name, row->name))
			continue;
		line.change = copysign(fmin(line.change, fabs(change)), change);
		if (line.file)
			line.short_file = path__below(line.file, stacks__cwd(names));
		/* The file has the new build's text. */
		if (line.file && side)
			line.text = source__read_line(names, line.file, line.line);
		row->lines[row->nr_lines++] = line;
	}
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
			find_lines(diff, i);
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
	for (int i = 0; i < diff->nr; i++) {
		struct function_change *row = &diff->rows[i];

		if (!row->node || strcmp(row->node, "wall_user"))
			continue;
		for (int j = 0; j < by_cycles->nr; j++) {
			const struct function_change *other = &by_cycles->rows[j];

			if (other->node && is_same_change(row, other)) {
				row->node = other->node;
				row->same_mix = other->same_mix;
			}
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
