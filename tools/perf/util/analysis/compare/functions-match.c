// SPDX-License-Identifier: GPL-2.0
/* Which function of one build is which of the other. */
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/compare/functions.h"
#include "analysis/symbols/stacks.h"

/* By side, then binary of that side: the index of the other side's, or -1. */
struct partners {
	const struct costs *sides;
	int *of[2];
};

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

/* What a module of a side cost; with @other, only in the functions that this of the other has. */
static double weight_of(const struct costs *sides, int side, const struct image *image,
			const struct image *other)
{
	double sum = 0;

	for (int i = 0; i < sides[side].nr_functions; i++) {
		const struct cost *c = &sides[side].functions[i];

		if (&sides[side].images[c->image] == image &&
		    (!other || has_function(&sides[!side], other, c->name)))
			sum += cost__total(c);
	}
	return sum;
}

/* The rules for pairing images. Each says how well two fit, or 0 if they do not. */

static double same_path(const struct costs *sides __maybe_unused, const struct image *a,
			const struct image *b)
{
	return !strcmp(a->module->path, b->module->path);
}

static size_t unversioned_length(const char *name)
{
	const char *version = strstr(name, ".so.");

	return version ? version - name + strlen(".so") : strlen(name);
}

static double same_name(const struct costs *sides __maybe_unused, const struct image *a,
			const struct image *b)
{
	size_t len = unversioned_length(a->module->name);

	return len == unversioned_length(b->module->name) &&
	       !strncmp(a->module->name, b->module->name, len);
}

static double same_functions(const struct costs *sides, const struct image *a,
			     const struct image *b)
{
	double shared = weight_of(sides, 0, a, b) + weight_of(sides, 1, b, a);

	if (shared < (weight_of(sides, 0, a, NULL) + weight_of(sides, 1, b, NULL)) / 2)
		return 0;
	return shared;
}

static double both_programs(const struct costs *sides, const struct image *a,
			    const struct image *b)
{
	if (a->state == IMAGE__NO_FILE || b->state == IMAGE__NO_FILE ||
	    strstr(a->module->name, ".so") || strstr(b->module->name, ".so"))
		return 0;
	return weight_of(sides, 0, a, NULL) + weight_of(sides, 1, b, NULL);
}

/* Pair the two that fit best, of those that are still single. False if none fit. */
static bool pair_best(struct partners *partners,
		      double (*rule)(const struct costs *, const struct image *,
				     const struct image *))
{
	const struct costs *sides = partners->sides;
	int before = -1, after = -1;
	double best = 0;

	for (int a = 0; a < sides[0].nr_images; a++) {
		for (int b = 0; partners->of[0][a] < 0 && b < sides[1].nr_images; b++) {
			double fit;

			if (partners->of[1][b] >= 0)
				continue;
			fit = rule(sides, &sides[0].images[a], &sides[1].images[b]);
			if (fit > best) {
				best = fit;
				before = a;
				after = b;
			}
		}
	}
	if (before < 0)
		return false;
	partners->of[0][before] = after;
	partners->of[1][after] = before;
	return true;
}

static void pair_images(struct partners *partners)
{
	static double (* const rules[])(const struct costs *, const struct image *,
					const struct image *) = {
		same_path, same_name, same_functions,
	};

	for (int side = 0; side < 2; side++) {
		size_t size = partners->sides[side].nr_images * sizeof(int);

		partners->of[side] = memset(must_alloc(1, size), -1, size);
	}
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		while (pair_best(partners, rules[i]))
			;
	}
	/* Two stripped builds have nothing in common but that they are the busiest. */
	pair_best(partners, both_programs);
}

/* Where one side has names that the other lacks, only the sum can be compared. */
static bool is_one_row(const struct image * const *images)
{
	if (!images[0] || !images[1])
		return false;
	return images[0]->state == IMAGE__GONE || images[1]->state == IMAGE__GONE ||
	       (images[0]->state == IMAGE__STRIPPED) != (images[1]->state == IMAGE__STRIPPED);
}

static void warn_of_symbols(struct function_diff *diff, int side, int at, int partner)
{
	const struct costs *own = &diff->sides[side], *other = &diff->sides[!side];
	const struct image *b = &own->images[at];
	double whole = 0;

	for (int i = 0; i < own->nr_functions; i++)
		whole += cost__total(&own->functions[i]);
	if (b->state == IMAGE__SYMBOLS ||
	    weight_of(diff->sides, side, b, NULL) < SHIFT__LEAST * whole)
		return;
	if (b->state == IMAGE__GONE)
		function_diff__warn(diff,
				    "the symbols of %s in %s are gone, so it is compared as a whole: that build is neither at its path nor in the build-id cache. Build it again and give it to 'perf buildid-cache --add'.",
				    b->module->path, own->title);
	else if (b->state == IMAGE__REWRITTEN)
		function_diff__warn(diff,
				    "%s is newer than %s, which lacks its build id, so its names there may be wrong. Link it with -Wl,--build-id, and record without -B.",
				    b->module->path, own->title);
	else if (b->state == IMAGE__STRIPPED && partner >= 0 &&
		 other->images[partner].state == IMAGE__SYMBOLS)
		function_diff__warn(diff, "%s in %s is stripped, so it is compared as a whole.",
				    b->module->path, own->title);
}

static struct function_change identify(const struct partners *partners, int side,
				       const struct cost *cost)
{
	struct function_change row = { .name = cost->name };
	int partner = partners->of[side][cost->image];

	row.images[side] = &partners->sides[side].images[cost->image];
	if (partner >= 0)
		row.images[!side] = &partners->sides[!side].images[partner];
	if (is_one_row(row.images))
		row.name = COST__UNNAMED;
	if (partner >= 0 &&
	    (row.images[0]->state == IMAGE__NO_FILE || row.images[1]->state == IMAGE__NO_FILE))
		return row;
	/* A function that is alone with its name may have gone to another file. */
	for (int i = 0; i < 2; i++) {
		if (row.images[i] && image__has_several(row.images[i], row.name))
			row.source = cost->source;
	}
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
		row->why[side] = cost__why(cost);
	if (side && !row->evidence)
		row->evidence = cost->evidence[row->why[side]];
	for (int node = 0; cost->nodes && node < costs->nr_nodes; node++) {
		row->nodes[side][node].amount += cost->nodes[node].amount;
		row->nodes[side][node].known += cost->nodes[node].known;
	}
}

void function_diff__match(struct function_diff *diff)
{
	struct partners partners = { .sides = diff->sides };
	struct stacks *names = diff->sides[0].names ?: diff->sides[1].names;
	struct index index = {};

	pair_images(&partners);
	for (int side = 0; side < 2; side++) {
		const struct costs *costs = &diff->sides[side];

		diff->row_of[side] = must_alloc(costs->nr_functions, sizeof(int));
		for (int i = 0; i < costs->nr_images; i++)
			warn_of_symbols(diff, side, i, partners.of[side][i]);
		for (int i = 0; i < costs->nr_functions; i++) {
			struct function_change key;
			int known = diff->nr;

			key = identify(&partners, side, &costs->functions[i]);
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
	free(partners.of[0]);
	free(partners.of[1]);
}
