// SPDX-License-Identifier: GPL-2.0
/* Which function of one build is which of the other. */
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/compare/functions.h"
#include "analysis/symbols/stacks.h"

/* A cause with this part of a function's cost is the function's why. */
#define MIN_WHY 0.25

/* Where there are no symbols to ask, the functions that were sampled are all that is known. */
static bool has_function(const struct costs *side, const struct image *image, const char *name)
{
	for (int i = 0; image->state == IMAGE__NO_FILE && i < side->nr_functions; i++) {
		const struct cost *c = &side->functions[i];

		if (&side->images[c->image] == image && !strcmp(c->name, name))
			return strcmp(name, COST__UNNAMED);
	}
	return image__has(image, name, NULL);
}

/* What the functions that both images have cost together. */
static double shared_cost(const struct costs *sides, struct image * const *images)
{
	double sum = 0;

	for (int side = 0; side < 2; side++) {
		for (int i = 0; i < sides[side].nr_functions; i++) {
			const struct cost *c = &sides[side].functions[i];

			if (&sides[side].images[c->image] == images[side] &&
			    has_function(&sides[!side], images[!side], c->name))
				sum += c->total;
		}
	}
	return sum;
}

static size_t unversioned_length(const char *name)
{
	const char *version = strstr(name, ".so.");

	return version ? version - name + strlen(".so") : strlen(name);
}

/* From the surest to the weakest. */
enum rule { SAME_PATH, SAME_NAME, SAME_FUNCTIONS, BOTH_PROGRAMS };

/* How well two images fit by a rule, or 0 if they do not. */
static double fit(enum rule rule, const struct costs *sides, struct image * const *images)
{
	const struct module *a = images[0]->module, *b = images[1]->module;
	double cost = images[0]->cost + images[1]->cost, shared;
	size_t len = unversioned_length(a->name);

	if (rule == SAME_PATH)
		return !strcmp(a->path, b->path);
	if (rule == SAME_NAME)
		return len == unversioned_length(b->name) && !strncmp(a->name, b->name, len);
	if (rule == SAME_FUNCTIONS) {
		shared = shared_cost(sides, images);
		return shared < cost / 2 ? 0 : shared;
	}
	if (images[0]->state == IMAGE__NO_FILE || images[1]->state == IMAGE__NO_FILE ||
	    strstr(a->name, ".so") || strstr(b->name, ".so"))
		return 0;
	return cost;
}

/* Pair the two that fit best, of those that are still single. False if none fit. */
static bool pair_best(struct costs *sides, enum rule rule)
{
	struct image *before = NULL, *after = NULL;
	double best = 0;

	for (int a = 0; a < sides[0].nr_images; a++) {
		for (int b = 0; !sides[0].images[a].partner && b < sides[1].nr_images; b++) {
			struct image *images[] = { &sides[0].images[a], &sides[1].images[b] };
			double how_well = images[1]->partner ? 0 : fit(rule, sides, images);

			if (how_well > best) {
				best = how_well;
				before = images[0];
				after = images[1];
			}
		}
	}
	if (!before)
		return false;
	before->partner = after;
	after->partner = before;
	return true;
}

static void pair_images(struct costs *sides)
{
	for (int side = 0; side < 2; side++) {
		for (int i = 0; i < sides[side].nr_images; i++)
			sides[side].images[i].partner = NULL;
	}
	for (enum rule rule = SAME_PATH; rule < BOTH_PROGRAMS; rule++) {
		while (pair_best(sides, rule))
			;
	}
	/* Two stripped builds have nothing in common but that they are the busiest. */
	pair_best(sides, BOTH_PROGRAMS);
}

static void warn_of_symbols(struct function_diff *diff, const struct costs *own,
			    const struct image *b)
{
	double whole = 0;

	for (int i = 0; i < own->nr_images; i++)
		whole += own->images[i].cost;
	if (b->cost < SHIFT__LEAST * whole)
		return;
	if (b->state == IMAGE__GONE)
		function_diff__warn(diff,
				    "the symbols of %s in %s are gone, so it is compared as a whole: that build is neither at its path nor in the build-id cache. Build it again and give it to 'perf buildid-cache --add'.",
				    b->module->path, own->title);
	else if (b->state == IMAGE__REWRITTEN)
		function_diff__warn(diff,
				    "%s is newer than %s, which lacks its build id, so its names there may be wrong. Link it with -Wl,--build-id, and record without -B.",
				    b->module->path, own->title);
	else if (b->state == IMAGE__STRIPPED && b->partner && b->partner->state == IMAGE__SYMBOLS)
		function_diff__warn(diff, "%s in %s is stripped, so it is compared as a whole.",
				    b->module->path, own->title);
}

static struct function_change identify(const struct image *images, int side,
				       const struct cost *cost)
{
	const struct image *own = &images[cost->image], *other = own->partner ?: own;
	bool stripped = own->state == IMAGE__STRIPPED || other->state == IMAGE__STRIPPED;
	bool gone = own->state == IMAGE__GONE || other->state == IMAGE__GONE;
	struct function_change row = { .name = cost->name };

	row.images[side] = own;
	row.images[!side] = own->partner;
	/* Where one side has names that the other lacks, only the sum can be compared. */
	if (own->partner && (gone || (stripped && own->state != other->state)))
		row.name = COST__UNNAMED;
	/* A function that is alone with its name may have gone to another file. */
	if (own->state != IMAGE__NO_FILE && other->state != IMAGE__NO_FILE &&
	    (image__has_several(own, row.name) || image__has_several(other, row.name)))
		row.source = cost->source;
	return row;
}

static void set_up_row(const struct function_diff *diff, struct function_change *row)
{
	for (int side = 0; side < 2; side++) {
		const struct image *b = row->images[side];

		row->shift.runs[side] = must_alloc(diff->runs, sizeof(double));
		row->nodes[side] = must_alloc(diff->sides[side].nr_nodes, sizeof(struct node_cost));
		if (!b)
			continue;
		row->dso = b->module->name;
		row->exists[side] = b->state == IMAGE__NO_FILE ||
				    !strcmp(row->name, COST__UNNAMED) ||
				    image__has(b, row->name, row->source);
		row->bodies[side] = image__read_body(b, row->name, row->source);
	}
	if (row->bodies[0].digest && row->bodies[1].digest) {
		row->same_code = row->bodies[0].digest == row->bodies[1].digest;
		row->edited = !row->same_code;
	}
}

static enum why why_of(const struct cost *cost)
{
	double most = MIN_WHY * cost->total;
	enum why found = WHY__UNKNOWN;

	/* That is the lack of a cause, which only most of a function can show. */
	if (cost->whys[WHY__COMPUTING] > cost->total / 2)
		found = WHY__COMPUTING;
	for (enum why why = WHY__UNKNOWN + 1; why < WHY__MAX; why++) {
		if (why != WHY__COMPUTING && cost->whys[why] > most) {
			most = cost->whys[why];
			found = why;
		}
	}
	return found;
}

static void add_cost(struct function_diff *diff, int side, int function)
{
	const struct costs *costs = &diff->sides[side];
	const struct cost *cost = &costs->functions[function];
	struct function_change *row = &diff->rows[diff->row_of[side][function]];
	int pooled = diff->pairs / diff->runs;

	for (int run = 0; run < min(cost->nr_runs, diff->pairs); run++) {
		row->shift.runs[side][run % diff->runs] += cost->runs[run] / pooled;
		row->cost[side] += cost->runs[run] / diff->pairs;
	}
	row->shift.variance[side] += cost->variance / costs->runs / pooled;
	if (!row->why[side])
		row->why[side] = why_of(cost);
	if (side && !row->evidence)
		row->evidence = cost->evidence[row->why[side]];
	for (int node = 0; node < costs->nr_nodes; node++) {
		row->nodes[side][node].amount += cost->nodes[node].amount;
		row->nodes[side][node].known += cost->nodes[node].known;
	}
}

void function_diff__match(struct function_diff *diff)
{
	struct stacks *names = diff->sides[0].names ?: diff->sides[1].names;
	struct index index = {};

	pair_images(diff->sides);
	for (int side = 0; side < 2; side++) {
		const struct costs *costs = &diff->sides[side];

		diff->row_of[side] = must_alloc(costs->nr_functions, sizeof(int));
		for (int i = 0; i < costs->nr_images; i++)
			warn_of_symbols(diff, costs, &costs->images[i]);
		for (int i = 0; i < costs->nr_functions; i++) {
			const struct cost *cost = &costs->functions[i];
			struct function_change key = identify(costs->images, side, cost);
			int known = diff->nr;

			key.number = known;
			key.name = stacks__string(names, key.name);
			key.source = stacks__string(names, key.source);
			diff->row_of[side][i] =
				index__findnew(&index, diff->rows, diff->nr, &key, dso);
			if (diff->nr > known)
				set_up_row(diff, &diff->rows[known]);
			add_cost(diff, side, i);
		}
	}
	index__exit(&index);
}
