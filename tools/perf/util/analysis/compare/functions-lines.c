// SPDX-License-Identifier: GPL-2.0
/*
 * An edit renumbers the lines after it, and the old source is gone. But it keeps their order, and
 * those that it did not touch cost what they did. So the lines of two builds are aligned as diff(1)
 * aligns texts, by their costs, and what is left over is the change.
 */
#include <math.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/compare/functions.h"
#include "analysis/sites/sites.h"
#include "analysis/symbols/owner.h"
#include "analysis/symbols/stacks.h"

/* Only the largest lines are aligned: that takes the square of their number. */
#define MAX_ALIGNED	256
#define MAX_LINES	3
/* A line with less of the change than this is more likely one that was aligned wrongly. */
#define MIN_PART	0.2
/* Of two lines that cost about alike, that with the same number is the same line. */
#define SAME_NUMBER	1.2

struct line {
	const struct line_cost *own;
	double cost, change;
};

static int compare_functions(const struct line *a, const struct line *b)
{
	return strcmp(a->own->name ?: "", b->own->name ?: "");
}

static int compare_places(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return compare_functions(a, b) ?: a->own->line - b->own->line;
}

static int compare_changes(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return (a->change < b->change) - (a->change > b->change);
}

/* The largest lines of a row on one side, in their order. */
static struct line *list_lines(const struct function_diff *diff, int row, int side, int *nr)
{
	const struct costs *costs = &diff->sides[side];
	struct line *lines = must_alloc(costs->nr_lines, sizeof(*lines));

	*nr = 0;
	for (int i = 0; i < costs->nr_lines; i++) {
		const struct line_cost *own = &costs->lines[i];
		double cost = own->amount / costs->runs;

		if (diff->row_of[side][own->function] == row && cost > 0)
			lines[(*nr)++] = (struct line){ own, cost, cost };
	}
	qsort(lines, *nr, sizeof(*lines), compare_changes);
	*nr = min(*nr, MAX_ALIGNED);
	qsort(lines, *nr, sizeof(*lines), compare_places);
	return lines;
}

/* What it is worth to take two lines for one: their common cost, the less the more they differ. */
static double likeness(const struct line *a, const struct line *b)
{
	double common = fmin(a->cost, b->cost);

	if (compare_functions(a, b))
		return 0;
	return common * common / fmax(a->cost, b->cost) *
	       (a->own->line == b->own->line ? SAME_NUMBER : 1);
}

/* Take from the change of each of @more what its like among @less cost. */
static void align(struct line *more, int nr_more, const struct line *less, int nr_less)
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
			more[i++].change -= less[j++].cost;
	}
	free(best);
}

void function_diff__find_lines(struct function_diff *diff, int at)
{
	struct function_change *row = &diff->rows[at];
	int side = row->shift.change > 0, nr_more, nr_less;
	struct line *more = list_lines(diff, at, side, &nr_more);
	struct line *less = list_lines(diff, at, !side, &nr_less);
	struct stacks *names = diff->sides[side].names;
	double change = row->shift.change;

	align(more, nr_more, less, nr_less);
	qsort(more, nr_more, sizeof(*more), compare_changes);
	for (int i = 0; i < min(nr_more, MAX_LINES); i++) {
		const struct line_cost *own = more[i].own;
		struct changed_line *line;

		if (more[i].change <= 0 || (i && more[i].change < MIN_PART * fabs(change)))
			break;
		/* Without line tables, only another function's name is news. */
		if (!own->file && !strcmp(own->name ?: row->name, row->name))
			continue;
		line = array__add(row->lines, row->nr_lines);
		*line = (struct changed_line){
			.function = own->name, .file = own->file, .line = own->line,
			.change = copysign(fmin(more[i].change, fabs(change)), change),
		};
		if (own->file)
			line->short_file = path__below(own->file, stacks__cwd(names));
		/* The file has the new build's text. */
		if (own->file && side)
			line->text = source__read_line(names, own->file, own->line);
	}
	free(more);
	free(less);
}
