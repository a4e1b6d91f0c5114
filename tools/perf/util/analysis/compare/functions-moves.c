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

/* A function that costs more on one side, and the search for who does its work on the other. */
struct move {
	struct function_diff *diff;
	struct function_change *from;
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

static void transfer(struct move *m, struct function_change *to, double amount)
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
	/* What it called may have been inlined with it. */
	for (int i = 0; i < m->from->bodies[side].nr_callees; i++)
		*array__add(body->callees, body->nr_callees) = m->from->bodies[side].callees[i];
}

static char *sentence(const char *start, const struct function_change *row)
{
	char *name = symbol_name__shorten(row->name), *text = must_printf("%s %s.", start, name);

	free(name);
	return text;
}

/* Two sentences, each for the row that is not named in it. */
static void note(struct move *m, struct function_change *to, const char *of_from, const char *of_to)
{
	m->from->note = m->from->note ?: sentence(of_from, to);
	to->note = to->note ?: sentence(of_to, m->from);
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
	struct function_change *rows = m->diff->rows;
	double gained = 0, lost = excess(m, m->from);

	for (int i = 0; i < m->diff->nr; i++) {
		if (is_host(m, &rows[i]))
			gained -= excess(m, &rows[i]);
	}
	if (gained < MIN_TAKEN_OVER * lost)
		return false;
	/* If it is still called, what it lost beyond their gain is a change of its own. */
	if (m->from->shift.mean[!m->side])
		lost = fmin(lost, gained);
	for (int i = 0; i < m->diff->nr; i++) {
		if (!is_host(m, &rows[i]))
			continue;
		transfer(m, &rows[i], lost * -excess(m, &rows[i]) / gained);
		if (m->side)
			note(m, &rows[i], "It is no longer inlined in",
			     "Some of its work is now in");
		else
			note(m, &rows[i], "It was inlined into", "It now has the inlined");
	}
	return true;
}

static bool has_same_cost(const struct move *m, const struct function_change *row)
{
	double lost = excess(m, m->from), tolerance = hypot(noise_of(m->from), noise_of(row));

	return fabs(lost + excess(m, row)) < fmin(MAX_MISMATCH * lost + tolerance, lost / 2);
}

/* How sure it is that @row is the function under another name, or in another file; 0 to 2. */
static int likeness(const struct move *m, struct function_change *row)
{
	u64 digest = m->from->bodies[m->side].digest;

	if (row->exists[m->side] || !may_have_gained(m, row))
		return 0;
	if (!strcmp(row->name, m->from->name) || (digest && digest == row->bodies[!m->side].digest))
		return 2;
	return has_same_cost(m, row);
}

static bool follow_renaming(struct move *m, int least_likeness)
{
	struct function_change *best = NULL;
	double lost = excess(m, m->from);

	for (int i = 0; i < m->diff->nr; i++) {
		struct function_change *row = &m->diff->rows[i];

		if (likeness(m, row) >= least_likeness &&
		    (!best || fabs(lost + excess(m, row)) < fabs(lost + excess(m, best))))
			best = row;
	}
	if (!best)
		return false;
	transfer(m, best, lost);
	if (least_likeness > 1)
		note(m, best, "It was renamed or moved to", "It was");
	else
		note(m, best, "Going by its cost, it was renamed to", "Going by its cost, it was");
	return true;
}

/* Where the calls cannot be read, or went through a function that has no samples. */
static bool follow_cost(struct move *m)
{
	struct function_change *host = NULL;

	for (int i = 0; i < m->diff->nr; i++) {
		struct function_change *row = &m->diff->rows[i];

		if (row->images[m->side] != m->from->images[m->side] ||
		    !row->shift.significant || !may_have_gained(m, row) || !has_same_cost(m, row))
			continue;
		if (host)
			return false;
		host = row;
	}
	if (!host)
		return false;
	transfer(m, host, excess(m, m->from));
	if (m->side)
		note(m, host, "Going by its cost, it is no longer inlined in",
		     "Going by its cost, some of its work is now in");
	else
		note(m, host, "Going by its cost, it was inlined into",
		     "Going by its cost, it now has the inlined");
	return true;
}

/* From the surest evidence to the weakest. */
enum evidence { BY_INSTRUCTIONS, BY_CALLS, BY_COST };

static bool follow(struct move *m, enum evidence evidence)
{
	if (m->from->moved || excess(m, m->from) < m->least ||
	    !strcmp(m->from->name, COST__UNNAMED))
		return false;
	if (evidence == BY_CALLS)
		return follow_inlining(m);
	if (m->from->exists[!m->side])
		return false;
	if (evidence == BY_INSTRUCTIONS)
		return !m->side && follow_renaming(m, 2);
	if (!m->from->shift.significant)
		return false;
	if (!m->side && follow_renaming(m, 1))
		return true;
	return follow_cost(m);
}

void function_diff__follow_moves(struct function_diff *diff)
{
	struct move m = {
		.diff = diff,
		.least = MIN_MOVE * fmax(diff->summary.whole[0], diff->summary.whole[1]),
	};

	for (enum evidence evidence = BY_INSTRUCTIONS; evidence <= BY_COST; evidence++) {
		/* A move can show the way for another: that of the callee's callee. */
		for (bool found = m.least > 0; found;) {
			found = false;
			for (m.side = 0; m.side < 2; m.side++) {
				for (m.from = diff->rows;
				     m.from && m.from < diff->rows + diff->nr; m.from++)
					found |= follow(&m, evidence);
			}
		}
	}
}
