// SPDX-License-Identifier: GPL-2.0
/*
 * An edit renumbers the lines after it, and the old source is gone. But it keeps their order, and
 * those that it did not touch cost what they did. So the lines of two builds are aligned as diff(1)
 * aligns texts, by their costs, and what is left over is the change.
 */
#include "analysis/compare/changed-lines.h"

#include <math.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/compare/functions.h"
#include "analysis/symbols/owner.h"
#include "analysis/profile/recording.h"

/* Only the largest sites are aligned: that takes the square of their number. */
#define MAX_SITES	256
#define MAX_LINES	3
/* A line with less of the change than this is more likely one that was aligned wrongly. */
#define MIN_PART	0.2
/* Of two lines that cost about alike, that with the same number is the same line. */
#define SAME_NUMBER	1.2

struct line {
	const struct site *site;
	double cost, change;
};

/* The place of a row among those that changed, or -1 if it gets no lines. */
static int rank_of(const struct function_diff *diff, int row)
{
	int rank = 0;

	if (diff->rows[row].kind != CHANGE__CHANGED)
		return -1;
	for (int i = 0; i < row && rank < CHANGED_LINES__FUNCTIONS; i++)
		rank += diff->rows[i].kind == CHANGE__CHANGED;
	return rank < CHANGED_LINES__FUNCTIONS ? rank : -1;
}

void changed_lines__add(struct changed_lines *lines, struct function_diff *diff, int side,
			const struct recording *rec)
{
	const struct profile *p = &rec->profile;
	struct costs *costs = &diff->sides[side];

	for (const struct hit *hit = p->hits; hit && hit < p->hits + p->nr_hits; hit++) {
		int function = costs__function_of(costs, rec, hit), rank;

		if (function < 0 || function >= diff->nr_known[side])
			continue;
		rank = rank_of(diff, diff->row_of[side][function]);
		if (rank >= 0)
			sites__add(&lines->sites[rank][side], p, hit,
				   p->wall_clock && hit->state >= WALL__BLOCKED ? "a wait" : NULL);
	}
}

static int compare_functions(const struct line *a, const struct line *b)
{
	return strcmp(a->site->own->function ?: "", b->site->own->function ?: "");
}

static int compare_places(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return compare_functions(a, b) ?: a->site->own->line - b->site->own->line;
}

static int compare_changes(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return (a->change < b->change) - (a->change > b->change);
}

/* The own lines of one side, in order. Each has its part of the function's @cost. */
static int list_lines(const struct sites *sites, double cost, struct line *lines)
{
	int nr = 0;

	for (int i = 0; i < sites->nr && nr < MAX_SITES; i++) {
		const struct site *s = &sites->items[i];
		double own = cost * s->weight / sites->weight;

		if (s->own && own > 0)
			lines[nr++] = (struct line){ s, own, own };
	}
	qsort(lines, nr, sizeof(*lines), compare_places);
	return nr;
}

/* What it is worth to take two lines for one: their common cost, the less the more they differ. */
static double likeness(const struct line *a, const struct line *b)
{
	double common = fmin(a->cost, b->cost);

	if (compare_functions(a, b))
		return 0;
	return common * common / fmax(a->cost, b->cost) *
	       (a->site->own->line == b->site->own->line ? SAME_NUMBER : 1);
}

/* Take from the change of each of @more what its like among @less cost. */
static void align(struct line *more, int nr_more, const struct line *less, int nr_less)
{
	/* The most that the lines from each pair of places on can be worth. */
	double (*best)[MAX_SITES + 1] = must_alloc(nr_more + 1, sizeof(*best));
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

static void find_lines(struct function_change *row, const struct sites *sites)
{
	int side = row->shift.change > 0, nr_more, nr_less;
	struct line more[MAX_SITES], less[MAX_SITES];

	nr_more = list_lines(&sites[side], row->cost[side], more);
	nr_less = list_lines(&sites[!side], row->cost[!side], less);
	align(more, nr_more, less, nr_less);
	qsort(more, nr_more, sizeof(*more), compare_changes);
	for (int i = 0; i < min(nr_more, MAX_LINES); i++) {
		const struct site *site = more[i].site;
		struct changed_line *line;

		if (more[i].change <= 0 ||
		    (i && more[i].change < MIN_PART * fabs(row->shift.change)))
			break;
		/* Without line tables, only another function's name is news. */
		if (!site->own->file && !strcmp(site->own->function ?: row->name, row->name))
			continue;
		line = array__add(row->lines, row->nr_lines);
		line->change = copysign(fmin(more[i].change, fabs(row->shift.change)),
					row->shift.change);
		line->line = site->own->line;
		if (site->own->function)
			line->function = must_strdup(site->own->function);
		if (site->own->file) {
			line->file = must_strdup(site->own->file);
			line->folder = path__below(line->file, sites[side].code.cwd) - line->file;
		}
		/* The file has the new build's text. */
		if (site->text && side)
			line->text = must_strdup(site->text);
	}
}

void changed_lines__finish(struct changed_lines *lines, struct function_diff *diff)
{
	for (int i = 0; i < diff->nr; i++) {
		int rank = rank_of(diff, i);

		if (rank < 0)
			continue;
		sites__finish(&lines->sites[rank][0]);
		sites__finish(&lines->sites[rank][1]);
		find_lines(&diff->rows[i], lines->sites[rank]);
		sites__exit(&lines->sites[rank][0]);
		sites__exit(&lines->sites[rank][1]);
	}
}
