// SPDX-License-Identifier: GPL-2.0
/*
 * A function that was renamed, inlined or split off has moved its time, not changed it. What it
 * cost on the side that has it is counted as that of the function that does its work on the other.
 */
#include <math.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/base/names.h"
#include "analysis/compare/functions.h"

/* Less than this part of the whole cannot make another function seem to have changed. */
#define MIN_MOVE	(SHIFT__LEAST / 4)
/* Callers that gained less than this part of what a function lost did not take over its work. */
#define MIN_TAKEN_OVER	0.25
/* By amounts alone, a gain is a loss if they differ by less than this and their noise. */
#define MAX_MISMATCH	0.10

/* What is said of a function that gave its work away, and of the one that took it; by side. */
static const char * const inlined[2][2] = {
	{ "It was inlined into", "It now has the inlined" },
	{ "It is no longer inlined in", "Some of its work is now in" },
};

static const char * const seems_inlined[2][2] = {
	{ "Going by its cost, it was inlined into", "Going by its cost, it now has the inlined" },
	{ "Going by its cost, it is no longer inlined in",
	  "Going by its cost, some of its work is now in" },
};

static const char * const renamed[] = { "It was renamed or moved to", "It was" };
static const char * const seems_renamed[] = {
	"Going by its cost, it was renamed to", "Going by its cost, it was"
};

/* A function that costs more on one side, and the search for who does its work on the other. */
struct move {
	struct function_diff *diff;
	struct function_change *from, *end;
	int side;
	double least;
};

/* How much more a row costs on the side of the move, after the moves so far. */
static double excess(const struct move *m, const struct function_change *row)
{
	return row->shift.mean[m->side] - row->shift.mean[!m->side];
}

static double noise_of(const struct function_change *row)
{
	return (row->shift.high - row->shift.low) / 2;
}

/* @what is the start of a sentence that ends in the name of @other. */
static void note(struct function_change *row, const char *what, const struct function_change *other)
{
	char *name = symbol_name__shorten(other->name);

	row->note = row->note ?: must_printf("%s %s.", what, name);
	free(name);
}

static void transfer(struct move *m, struct function_change *to, double amount,
		     const char * const *words)
{
	struct shift *source = &m->from->shift, *target = &to->shift;
	double part = amount / source->mean[m->side], signed_amount = m->side ? amount : -amount;
	struct node_cost *nodes = m->from->nodes[m->side];
	struct body *body = &to->bodies[m->side];
	int side = m->side;

	for (int run = 0; run < m->diff->runs; run++) {
		target->runs[side][run] += part * source->runs[side][run];
		source->runs[side][run] *= 1 - part;
	}
	for (int node = 0; node < m->diff->sides[side].nr_nodes; node++) {
		to->nodes[side][node].amount += part * nodes[node].amount;
		to->nodes[side][node].known += part * nodes[node].known;
	}
	target->variance[side] += part * source->variance[side];
	target->mean[side] += amount;
	source->mean[side] -= amount;
	m->from->moved += signed_amount;
	to->moved -= signed_amount;
	m->from->moved_with = m->from->moved_with ?: to->name;
	to->moved_with = to->moved_with ?: m->from->name;
	note(m->from, words[0], to);
	note(to, words[1], m->from);
	/* What it called may have been inlined with it. */
	for (int i = 0; i < m->from->bodies[side].nr_callees; i++)
		*array__add(body->callees, body->nr_callees) = m->from->bodies[side].callees[i];
}

static bool calls(const struct function_change *row, int side, const char *name)
{
	for (int i = 0; i < row->bodies[side].nr_callees; i++) {
		if (!strcmp(row->bodies[side].callees[i], name))
			return true;
	}
	return false;
}

static bool may_have_gained(const struct move *m, struct function_change *row)
{
	return row != m->from && -excess(m, row) >= m->least && strcmp(row->name, COST__UNNAMED);
}

static bool is_host(const struct move *m, struct function_change *row)
{
	return row->images[m->side] == m->from->images[m->side] && may_have_gained(m, row) &&
	       calls(row, m->side, m->from->name) && row->bodies[!m->side].digest &&
	       !calls(row, !m->side, m->from->name);
}

/* Its callers call it no more, and have gained. */
static bool follow_inlining(struct move *m)
{
	double gained = 0, lost = excess(m, m->from);

	for (struct function_change *row = m->diff->rows; row < m->end; row++) {
		if (is_host(m, row))
			gained -= excess(m, row);
	}
	if (gained < MIN_TAKEN_OVER * lost)
		return false;
	/* If it is still called, what it lost beyond their gain is a change of its own. */
	if (m->from->shift.mean[!m->side])
		lost = fmin(lost, gained);
	for (struct function_change *row = m->diff->rows; row < m->end; row++) {
		if (is_host(m, row))
			transfer(m, row, lost * -excess(m, row) / gained, inlined[m->side]);
	}
	return true;
}

/* It is gone, and a new one has its instructions; or has its name, in another file. */
static bool follow_renaming(struct move *m)
{
	u64 digest = m->from->bodies[0].digest;
	struct function_change *best = NULL;
	double lost = excess(m, m->from);

	if (m->side || m->from->exists[1])
		return false;
	for (struct function_change *row = m->diff->rows; row < m->end; row++) {
		bool same_code = digest && digest == row->bodies[1].digest;

		if (!row->exists[0] && may_have_gained(m, row) &&
		    (same_code || !strcmp(row->name, m->from->name)) &&
		    (!best || fabs(lost + excess(m, row)) < fabs(lost + excess(m, best))))
			best = row;
	}
	if (best)
		transfer(m, best, lost, renamed);
	return best;
}

/* Only one build has it, and just one function has gained as much: a new one, or a neighbour. */
static bool follow_cost(struct move *m)
{
	struct function_change *host = NULL;
	double lost = excess(m, m->from);

	if (m->from->exists[!m->side] || !m->from->shift.significant)
		return false;
	for (struct function_change *row = m->diff->rows; row < m->end; row++) {
		double tolerance = MAX_MISMATCH * lost + hypot(noise_of(m->from), noise_of(row));
		bool is_near = row->images[m->side] == m->from->images[m->side];

		if (!row->shift.significant || !may_have_gained(m, row) ||
		    (!is_near && (m->side || row->exists[0])) ||
		    fabs(lost + excess(m, row)) >= fmin(tolerance, lost / 2))
			continue;
		if (host)
			return false;
		host = row;
	}
	if (host)
		transfer(m, host, lost,
			 m->side || host->exists[0] ? seems_inlined[m->side] : seems_renamed);
	return host;
}

static bool follow_all(struct move *m, bool (*follow)(struct move *m))
{
	bool found = false;

	for (m->side = 0; m->side < 2; m->side++) {
		for (m->from = m->diff->rows; m->from < m->end; m->from++) {
			if (!m->from->moved && excess(m, m->from) >= m->least &&
			    strcmp(m->from->name, COST__UNNAMED))
				found |= follow(m);
		}
	}
	return found;
}

void function_diff__follow_moves(struct function_diff *diff)
{
	struct move m = {
		.diff = diff,
		.least = MIN_MOVE * fmax(diff->summary.whole[0], diff->summary.whole[1]),
	};

	if (!m.least)
		return;
	m.end = diff->rows + diff->nr;
	/* From the surest evidence to the weakest. */
	follow_all(&m, follow_renaming);
	/* A move can show the way for another: that of the callee's callee. */
	while (follow_all(&m, follow_inlining))
		;
	follow_all(&m, follow_cost);
}
