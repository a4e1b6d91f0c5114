// SPDX-License-Identifier: GPL-2.0
#include "analysis/compare/compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/compare/paired.h"
#include "analysis/compare/welch.h"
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
	struct welch welch;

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
	change.low = change.difference - welch.margin;
	change.high = change.difference + welch.margin;
	change.p = welch.p;
	return change;
}

/* Ranks give a stall no more weight than any other run, but a user waits for all of it. */
static void compare_means(struct change *change, const double *before, const double *after, int nr)
{
	double difference, squares = 0;

	for (int i = 0; i < nr; i++) {
		change->means[0] += before[i] / nr;
		change->means[1] += after[i] / nr;
	}
	difference = change->means[1] - change->means[0];
	for (int i = 0; i < nr; i++)
		squares += pow(after[i] - before[i] - difference, 2);
	change->means_differ = fabs(difference) > QUANTILE * sqrt(squares / nr / (nr - 1));
}

/* Noise and drift multiply times and counts, so those are compared by their ratios. */
static struct change compare_pairs(struct comparison *c, const struct pairs *pairs, int at)
{
	struct quantity *sides[2] = { &c->before.quantities[at], &c->after.quantities[at] };
	struct change change = CHANGE__UNKNOWN(sides[0], sides[1]);
	int nr = min(pairs->nr[0], pairs->nr[1]) / pairs->width;
	double *values = must_alloc(3UL * nr, sizeof(*values)), *differences = values + 2 * nr;
	bool ratios = !sides[1]->percent, known = !isnan(sides[0]->value + sides[1]->value);
	struct paired paired;

	for (int i = 0; i < 2 * nr; i++) {
		values[i] = pairs->values[i / nr][(size_t)i % nr * pairs->width + at];
		ratios &= values[i] > 0;
		known &= !isnan(values[i]);
	}
	for (int i = 0; i < nr; i++)
		differences[i] = ratios ? log(values[nr + i] / values[i]) :
					  values[nr + i] - values[i];
	compare_means(&change, values, values + nr, nr);
	if (known) {
		double before = median(values, nr);

		sides[0]->value = before;
		sides[1]->value = median(values + nr, nr);
		paired = paired__estimate(differences, nr);
		change.difference = ratios ? before * expm1(paired.shift) : paired.shift;
		change.low = ratios ? before * expm1(paired.low) : paired.low;
		change.high = ratios ? before * expm1(paired.high) : paired.high;
		/* One pair can differ by more than the median, but nothing falls below 0. */
		if (before > 0 && values[nr] >= 0) {
			change.difference = fmax(change.difference, -before);
			if (change.low < -before)
				change.low = -before;
			if (change.high < -before)
				change.high = -before;
		}
	}
	free(values);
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
		      const struct pairs *pairs, bool all)
{
	*c = (struct comparison){ .paired = pairs && pairs->nr[0] && pairs->nr[1] };
	side__init(&c->before, before, all || c->paired);
	side__init(&c->after, after, all || c->paired);
	if (c->paired) {
		c->last_look = pairs->last;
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

void pairs__exit(struct pairs *pairs)
{
	free(pairs->values[0]);
	free(pairs->values[1]);
}
