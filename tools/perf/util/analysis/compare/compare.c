// SPDX-License-Identifier: GPL-2.0
#include "analysis/compare/compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/compare/statistics.h"
#include "analysis/tree/view.h"
#include "hashmap.h"

/* When neither side says how many runs it had: few enough to err on the side of "noise". */
#define ASSUMED_RUNS 3
/* Of the normal distribution, for 5 %. Three stalls on one side and none on the other exceed it. */
#define QUANTILE 1.645

static bool same_quantity(const struct quantity *a, const struct quantity *b)
{
	if (strcmp(a->cgroup, b->cgroup) || !a->id != !b->id)
		return false;
	/* With --all-user, a saved label does not show its exclude bits. */
	return (a->id && event_id__equal(a->id, b->id)) ||
	       (!strcasecmp(a->name, b->name) && !strcmp(a->pmu, b->pmu) &&
		a->percent == b->percent);
}

/* A clock is in milliseconds or in nanoseconds, and is compared in the unit that it has now. */
static const char *make_alike(struct quantity *before, const struct quantity *after)
{
	if (before->id && before->id->kind == EVENT__CLOCK) {
		before->value *= after->scale / before->scale;
		before->error *= after->scale / before->scale;
		before->scale = after->scale;
		return NULL;
	}
	if (before->levels != after->levels &&
	    !(before->id && event_id__equal(before->id, after->id)))
		return "was counted at other privilege levels in the baseline";
	if (*before->unit && *after->unit && strcasecmp(before->unit, after->unit))
		return "has another unit in the baseline";
	return NULL;
}

static struct change compare(const struct comparison *c, struct quantity *before,
			     const struct quantity *after)
{
	struct change change = CHANGE__UNKNOWN(before, after);
	struct interval welch;

	if (!before || !after)
		return change;
	change.unlike = make_alike(before, after);
	if (!change.unlike)
		change.difference = after->value - before->value;
	if (isnan(change.difference + before->error + after->error) || c->before.runs < 2 ||
	    c->after.runs < 2)
		return change;
	welch = welch__test((struct estimate){ before->value, before->error, c->before.runs },
			    (struct estimate){ after->value, after->error, c->after.runs });
	change.low = welch.low;
	change.high = welch.high;
	change.p = welch.p;
	return change;
}

static struct change compare_pairs(struct comparison *c, const struct pairs *pairs, int at)
{
	struct quantity *sides[2] = { &c->before.quantities[at], &c->after.quantities[at] };
	struct change change = CHANGE__UNKNOWN(sides[0], sides[1]);
	int nr = pairs->nr[0] / pairs->width;
	double *before = must_alloc(3UL * nr, sizeof(*before));
	double *after = before + nr, *differences = after + nr;
	/* Noise and drift multiply times and counts, so those are compared by their ratios. */
	bool ratios = !sides[1]->percent;
	struct interval shift;
	struct estimate mean;

	for (int i = 0; i < nr; i++) {
		before[i] = pairs->values[0][(size_t)i * pairs->width + at];
		after[i] = pairs->values[1][(size_t)i * pairs->width + at];
		differences[i] = after[i] - before[i];
		ratios &= before[i] > 0 && after[i] > 0;
	}
	/* Ranks give a stall no more weight than any other run, but a user waits for all of it. */
	mean = estimate__of(differences, nr);
	change.means[0] = estimate__of(before, nr).mean;
	change.means[1] = estimate__of(after, nr).mean;
	change.means_differ = fabs(mean.mean) > QUANTILE * mean.error;
	if (!isnan(sides[0]->value + sides[1]->value + mean.mean)) {
		double typical, least;

		for (int i = 0; i < nr && ratios; i++)
			differences[i] = log(after[i] / before[i]);
		shift = paired__test(differences, nr);
		typical = median(before, nr);
		sides[0]->value = typical;
		sides[1]->value = median(after, nr);
		/* One pair can differ by more than the median, but nothing falls below 0. */
		least = typical > 0 && after[0] >= 0 ? -typical : -INFINITY;
		change.difference = ratios ? typical * expm1(shift.difference) :
					     fmax(shift.difference, least);
		change.low = ratios ? typical * expm1(shift.low) : fmax(shift.low, least);
		change.high = ratios ? typical * expm1(shift.high) : fmax(shift.high, least);
	}
	free(before);
	return change;
}

static size_t hash_name(long key, void *ctx __maybe_unused)
{
	return str_hash((const char *)key);
}

static bool equal_names(long key1, long key2, void *ctx __maybe_unused)
{
	return !strcmp((const char *)key1, (const char *)key2);
}

/* A scope's quantities are together, so a match is looked for among those of one scope. */
static void match(struct comparison *c)
{
	struct quantity *all = c->before.quantities;
	bool *matched = must_alloc(c->before.nr, sizeof(*matched));
	struct hashmap starts;

	hashmap__init(&starts, hash_name, equal_names, NULL);
	for (long i = 0; i < c->before.nr; i++)
		hashmap__add(&starts, all[i].scope, i);
	for (const struct quantity *q = c->after.quantities; q < c->after.quantities + c->after.nr;
	     q++) {
		struct quantity *before = NULL;
		long at = c->before.nr;

		hashmap__find(&starts, q->scope, &at);
		for (; !before && at < c->before.nr && !strcmp(all[at].scope, q->scope); at++) {
			if (!matched[at] && same_quantity(&all[at], q)) {
				before = &all[at];
				matched[at] = true;
			}
		}
		*array__add(c->changes, c->nr) = compare(c, before, q);
	}
	for (int i = 0; i < c->before.nr; i++) {
		if (!matched[i])
			*array__add(c->changes, c->nr) = compare(c, &all[i], NULL);
	}
	hashmap__clear(&starts);
	free(matched);
}

void comparison__init(struct comparison *c, const struct view *before, const struct view *after,
		      const struct pairs *pairs)
{
	*c = (struct comparison){ .paired = pairs->nr[0] > pairs->width, .last_look = pairs->last };
	side__init(&c->before, before, /*all=*/c->paired);
	side__init(&c->after, after, /*all=*/c->paired);
	if (c->paired) {
		for (int i = 0; i < c->after.nr; i++)
			*array__add(c->changes, c->nr) = compare_pairs(c, pairs, i);
		return;
	}
	/* Saved -x and older -j output lack the number of runs. Assume that of the other side. */
	if (!c->after.runs || (before->result && !c->before.runs)) {
		int known = max(c->before.runs, c->after.runs);

		c->assumed_runs = known > 1 ? known : ASSUMED_RUNS;
		c->before.runs = c->before.runs ?: c->assumed_runs;
		c->after.runs = c->after.runs ?: c->assumed_runs;
	}
	match(c);
}

void comparison__exit(struct comparison *c)
{
	side__exit(&c->before);
	side__exit(&c->after);
	free(c->changes);
}

void pairs__add(struct pairs *pairs, bool after, const struct view *view)
{
	struct side side;

	side__init(&side, view, /*all=*/true);
	pairs->width = side.nr;
	for (int i = 0; i < side.nr; i++)
		*array__add(pairs->values[after], pairs->nr[after]) = side.quantities[i].value;
	side__exit(&side);
}
