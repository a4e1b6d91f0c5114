// SPDX-License-Identifier: GPL-2.0
/* Which trees and scopes are worth a row, and which of them is the worst. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/checks.h"
#include "analysis/core/result.h"
#include "analysis/core/shares.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/wall-clock.h"

/* A scope with less than this part of the busiest one's cycles is idle. */
#define IDLE_SHARE 0.01

struct topdown_row topdown__row_of(const struct topdown *topdown, int scope)
{
	struct topdown_row row = { topdown->trees, scope };

	for (int t = 1; t < topdown->nr_trees; t++) {
		if (topdown->trees[t].outcomes[scope].cycles > fmax(row__outcome(&row)->cycles, 0))
			row.tree = &topdown->trees[t];
	}
	return row;
}

double topdown__cycles_percent(const struct topdown *topdown, const struct topdown_row *row)
{
	double all = 0;

	for (int t = 0; t < topdown->nr_trees; t++)
		all += fmax(topdown->trees[t].outcomes[0].cycles, 0);
	return 100 * row__outcome(row)->cycles / all;
}

/* The cycles that its bottleneck takes. Retiring is work done, and a sender may give no cycles. */
static double lost_cycles(const struct topdown_row *row)
{
	const struct topdown_outcome *outcome = row__outcome(row);
	int root = outcome->bottleneck;

	if (root < 0)
		return 0;
	while (row->tree->nodes[root].parent >= 0)
		root = row->tree->nodes[root].parent;
	if (!strcmp(node_name__usual(topdown__metric(row->tree, root)->name), "retiring"))
		return 0;
	return (isnan(outcome->cycles) ? 1 : outcome->cycles) *
	       fmin(topdown__value(row->tree, outcome->bottleneck, row->scope)->value, 100) / 100;
}

static bool is_the_whole(const struct topdown_row *row)
{
	return row__place(row)->kind == SCOPE__ALL && !*row__cgroup(row);
}

static int compare_losses(const void *left, const void *right)
{
	const struct topdown_row *a = left, *b = right;
	double more = is_the_whole(a) - is_the_whole(b);

	if (!more)
		more = lost_cycles(a) - lost_cycles(b);
	if (!more)
		more = fmax(row__outcome(a)->cycles, 0) - fmax(row__outcome(b)->cycles, 0);
	if (more)
		return more > 0 ? -1 : 1;
	if (a->tree != b->tree)
		return a->tree - b->tree;
	return a->scope - b->scope;
}

/* Of a hybrid CPU's two trees, only one has anything to say of a given CPU. */
static bool is_elsewhere(const struct topdown_row *row)
{
	const struct topdown_outcome *outcome = row__outcome(row);
	const struct readings *r = row->tree->binder.m->r;

	if (r->kind == READINGS__SAMPLES)
		return *row->tree->binder.pmu && !(outcome->cycles > 0) && row->scope;
	return *row->tree->binder.pmu && r->nr_scopes > 1 &&
	       outcome->verdict == VERDICT__UNAVAILABLE && isnan(outcome->cycles);
}

/* Rows of one kind of core fold into the first tree of that kind, whatever their cgroup. */
static struct topdown_tree *home_of(struct topdown *topdown, const struct topdown_tree *tree)
{
	struct topdown_tree *home = topdown->trees;

	while (strcmp(home->binder.pmu, tree->binder.pmu))
		home++;
	return home;
}

static bool add_to_rest(struct topdown *topdown, const struct topdown_tree *tree, int first)
{
	const struct topdown_tree *home = home_of(topdown, tree);
	struct readings *r = &topdown->result->readings;
	bool any = false;

	for (int event = 0; event < r->nr_events; event++) {
		const struct stat_event *self = &r->events[event];
		int to = tree == home ? event : readings__find(r, &self->id, home->binder.cgroup);

		if (to < 0 || strcmp(self->cgroup, tree->binder.cgroup) ||
		    (*self->id.pmu && strcmp(self->id.pmu, tree->binder.pmu)))
			continue;
		for (int i = first; i < topdown->nr_rows; i++) {
			if (topdown->rows[i].tree != tree)
				continue;
			count__add(&r->rest[to], readings__count(r, event, topdown->rows[i].scope));
			any = true;
		}
	}
	return any;
}

/* The rest is computed from the sum of its counts, as any other scope is. */
static void fold(struct topdown *topdown, int keep)
{
	struct stat_result *result = topdown->result;
	struct readings *r = &result->readings;
	bool *folded = must_alloc(topdown->nr_trees, sizeof(*folded));

	memset(r->rest, 0, r->nr_events * sizeof(*r->rest));
	for (struct topdown_tree *tree = topdown->trees; tree < topdown->trees + topdown->nr_trees;
	     tree++)
		folded[home_of(topdown, tree) - topdown->trees] |= add_to_rest(topdown, tree, keep);
	r->scopes[r->nr_scopes].nr_cpus = 0;
	r->scopes[r->nr_scopes].samples = 0;
	for (int i = keep; i < topdown->nr_rows; i++) {
		r->scopes[r->nr_scopes].nr_cpus += row__place(&topdown->rows[i])->nr_cpus;
		r->scopes[r->nr_scopes].samples += row__place(&topdown->rows[i])->samples;
	}
	topdown->nr_folded = topdown->nr_rows - keep;
	topdown->nr_rows = keep;
	metrics__evaluate(&result->metrics, r->nr_scopes, &result->findings);
	metrics__check_shares(&result->metrics, r->nr_scopes, &result->findings);
	for (int t = 0; t < topdown->nr_trees; t++) {
		if (!folded[t])
			continue;
		if (topdown_tree__is_wall_clock(&topdown->trees[t]))
			wall_clock__judge_scope(&topdown->trees[t], r->nr_scopes);
		else
			topdown__judge_scopes(topdown, &topdown->trees[t], r->nr_scopes,
					      r->nr_scopes + 1);
		topdown->rows[topdown->nr_rows++] =
			(struct topdown_row){ &topdown->trees[t], r->nr_scopes };
	}
	free(folded);
}

static void keep_the_worst(struct topdown *topdown)
{
	int keep = topdown->top;

	/* The whole program's row comes on top of the functions that were asked for. */
	if (topdown->result->readings.kind == READINGS__SAMPLES)
		keep += topdown->nr_trees;
	qsort(topdown->rows, topdown->nr_rows, sizeof(*topdown->rows), compare_losses);
	if (topdown->nr_rows > keep)
		fold(topdown, keep);
}

static bool is_worse(const struct topdown_row *row, const struct topdown_row *other)
{
	double more = lost_cycles(row) - lost_cycles(other);

	/* On a hybrid CPU, a task belongs to the kind of core that it spent its time on. */
	if (row->scope == other->scope && row__outcome(row)->time != row__outcome(other)->time)
		return row__outcome(row)->time > row__outcome(other)->time;
	return more > 0 && !row__outcome(row)->idle;
}

void topdown__choose_rows(struct topdown *topdown)
{
	const struct readings *r = &topdown->result->readings;
	struct topdown_row busiest = topdown__busiest(topdown);
	double least = fmax(row__outcome(&busiest)->cycles * IDLE_SHARE, CHECKS__MIN_CYCLES);

	if (!topdown->rows)
		topdown->rows = must_alloc((r->nr_scopes + 1UL) * topdown->nr_trees,
					   sizeof(*topdown->rows));
	topdown->nr_rows = 0;
	topdown->nr_folded = 0;
	topdown->worst = busiest;
	for (int t = 0; t < topdown->nr_trees; t++) {
		for (int scope = 0; scope < r->nr_scopes; scope++) {
			struct topdown_outcome *outcome = &topdown->trees[t].outcomes[scope];
			struct topdown_row row = { &topdown->trees[t], scope };

			outcome->idle = outcome != row__outcome(&busiest) &&
					outcome->verdict != VERDICT__INVALID &&
					(outcome->cycles < least || (isnan(outcome->cycles) &&
					 outcome->verdict == VERDICT__UNAVAILABLE));
			if (is_elsewhere(&row))
				continue;
			topdown->rows[topdown->nr_rows++] = row;
			if (is_worse(&row, &topdown->worst))
				topdown->worst = row;
		}
	}
	if (topdown->top)
		keep_the_worst(topdown);
}

void topdown__judge(struct topdown *topdown)
{
	for (int t = 0; t < topdown->nr_trees; t++)
		topdown__judge_scopes(topdown, &topdown->trees[t], 0,
				      topdown->result->readings.nr_scopes);
	topdown__choose_rows(topdown);
	topdown__note_activity(topdown);
}
