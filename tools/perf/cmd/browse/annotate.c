// SPDX-License-Identifier: GPL-2.0
/* The samples of each function by address, and the bottleneck's column in its annotation. */
#include "cmd/browse/annotate.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/err.h>
#include <linux/zalloc.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/symbols/instruction.h"
#include "dso.h"
#include "evsel.h"
#include "hashmap.h"
#include "map.h"
#include "symbol.h"
#include "util/annotate.h"

/* To find a node's event, each is raised by this much in turn. */
#define PROBE	0.1
/* An instruction with a smaller part of its function gets no note. */
#define MIN_NOTED 0.05

static size_t symbol_hash(long key, void *ctx __maybe_unused)
{
	return key;
}

static bool symbol_equal(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

static struct hashmap functions = { .hash_fn = symbol_hash, .equal_fn = symbol_equal };

static struct sampled_function *findnew_function(struct map *map, struct symbol *sym)
{
	struct sampled_function *f;

	if (hashmap__find(&functions, sym, &f))
		return f;
	f = zalloc(sizeof(*f));
	if (!f || hashmap__add(&functions, sym, f)) {
		free(f);
		return NULL;
	}
	f->sym = sym;
	f->map = map__get(map);
	return f;
}

static struct sampled_address *findnew_address(struct sampled_function *f, u64 offset)
{
	struct sampled_address *more;
	int low = 0, high = f->nr;

	while (low < high) {
		int middle = (low + high) / 2;

		if (f->addresses[middle].offset == offset)
			return &f->addresses[middle];
		if (f->addresses[middle].offset < offset)
			low = middle + 1;
		else
			high = middle;
	}
	more = realloc(f->addresses, (f->nr + 1) * sizeof(*more));
	if (!more)
		return NULL;
	f->addresses = more;
	memmove(&more[low + 1], &more[low], (f->nr++ - low) * sizeof(*more));
	more[low] = (struct sampled_address){ .offset = offset, .blamed = offset };
	return &more[low];
}

int browse__add_address(struct map *map, struct symbol *sym, u64 addr, int kind, double period)
{
	struct sampled_function *f = findnew_function(map, sym);
	struct sampled_address *address = f ? findnew_address(f, addr - sym->start) : NULL;

	if (!address)
		return -ENOMEM;
	return hist_weights__add_sample(&address->weights, browse.nr_kinds, kind, period);
}

static void sampled_function__exit(struct sampled_function *f)
{
	for (int i = 0; i < f->nr; i++)
		free(f->addresses[i].weights);
	free(f->addresses);
}

void browse__forget_addresses(void)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry(&functions, entry, bucket) {
		struct sampled_function *f = entry->pvalue;

		sampled_function__exit(f);
		map__put(f->map);
		free(f);
	}
	hashmap__clear(&functions);
}

/* In 'perf top', samples keep coming. A function that has none gives an empty copy. */
static int copy_function(struct symbol *sym, struct sampled_function *copy)
{
	struct sampled_function *f;

	*copy = (struct sampled_function){ .sym = sym };
	if (!hashmap__find(&functions, sym, &f))
		return 0;
	copy->map = f->map;
	for (int i = 0; i < f->nr; i++) {
		struct sampled_address *address = array__add(copy->addresses, copy->nr);

		*address = f->addresses[i];
		address->weights = NULL;
		if (hist_weights__add(&address->weights, f->addresses[i].weights))
			out_of_memory();
	}
	return 0;
}

/* Charge the samples of the clock to the instruction that they waited for. */
static void blame_instructions(struct sampled_function *f)
{
	static const char * const notes[INSTRUCTION__NR_KINDS] = {
		[INSTRUCTION__OTHER] = "<== waited for",
		[INSTRUCTION__LOAD] = "<== waited for: load",
		[INSTRUCTION__STORE] = "<== waited for: store",
		[INSTRUCTION__DIVIDE] = "<== waited for: divide",
		[INSTRUCTION__ATOMIC] = "<== waited for: atomic",
		[INSTRUCTION__AFTER_JUMP] = "<== first after a jump",
		[INSTRUCTION__SYSCALL] = "<== waited for: system call",
	};
	struct instructions insns = {};

	if (!f->nr || !evsel__is_clock(browse.list))
		return;
	instructions__read(&insns, map__dso(f->map), f->sym);
	for (struct sampled_address *at = f->addresses; at && at < f->addresses + f->nr; at++) {
		enum instruction_kind kind;

		if (!at->weights)
			continue;
		if (!at->weights->of[WALL__USER].period) {
			if (!dso__kernel(map__dso(f->map)))
				at->note = "<== in the kernel, or waiting";
			continue;
		}
		kind = instructions__waited_for(&insns, &at->blamed);
		if (kind != INSTRUCTION__OTHER || at->blamed != at->offset)
			at->note = notes[kind];
	}
	instructions__exit(&insns);
}

/* What a node costs a scope, in the unit of the list. */
static double cost_of(const struct topdown_tree *tree, int node, int scope,
		      const struct hist_weights *weights)
{
	return fmax(topdown__value(tree, node, scope)->value, 0) * browse__period(weights) / 100;
}

/**
 * struct culprit - What the second column is of.
 * @view: Scope 1 is the function. Then come a probe for each kind of sample, and each address.
 * @parts: The weights of those scopes, from scope 1.
 * @row: Of the function.
 * @node: Its bottleneck, or -1.
 * @kind: The kind of sample that the node counts; or -1 if it is what several leave over.
 */
struct culprit {
	struct view view;
	struct hist_weights **parts;
	struct topdown_row row;
	int node, kind;
};

/* The event that the bottleneck is in proportion to. Those that it is a share of do not count. */
static int find_kind(const struct culprit *c)
{
	double cost = cost_of(c->row.tree, c->node, 1, c->parts[0]);

	for (int kind = 0; kind < browse.nr_kinds; kind++) {
		double raised = cost_of(c->row.tree, c->node, kind + 2, c->parts[kind + 1]);

		if (!browse.kinds[kind].is_total && fabs((raised / cost - 1) / PROBE - 1) < 0.25)
			return kind;
	}
	return -1;
}

static int culprit__init(struct culprit *c, const struct sampled_function *f)
{
	int probes = browse.nr_kinds, err = 0;

	c->parts = must_alloc(1 + probes + f->nr, sizeof(*c->parts));
	for (int i = 0; i < f->nr; i++) {
		c->parts[1 + probes + i] = f->addresses[i].weights;
		err |= hist_weights__add(&c->parts[0], f->addresses[i].weights);
	}
	for (int kind = 0; kind < probes && !err && c->parts[0]; kind++) {
		err = hist_weights__add(&c->parts[1 + kind], c->parts[0]);
		if (!err)
			c->parts[1 + kind]->of[kind].period *= 1 + PROBE;
	}
	if (err || browse__evaluate(c->parts, 1 + probes + f->nr, &c->view))
		return -1;
	c->row = topdown__row_of(c->view.topdown, 1);
	c->node = row__outcome(&c->row)->bottleneck;
	c->kind = c->node < 0 ? -1 : find_kind(c);
	return 0;
}

static void culprit__exit(struct culprit *c)
{
	for (int i = 0; i <= browse.nr_kinds; i++)
		free(c->parts[i]);
	free(c->parts);
	view__exit(&c->view);
}

/* How much of the bottleneck is at the function's @i'th address, and in how many samples. */
static struct sym_hist_entry culprit__at(const struct culprit *c, int i)
{
	int part = 1 + browse.nr_kinds + i;
	const struct hist_weights *weights = c->parts[part];

	if (c->node < 0 || !weights)
		return (struct sym_hist_entry){};
	if (c->kind < 0)
		return (struct sym_hist_entry){
			.period = cost_of(c->row.tree, c->node, part + 1, weights),
		};
	return (struct sym_hist_entry){
		.period = weights->of[c->kind].period,
		.nr_samples = hist_weight__samples(&weights->of[c->kind]),
	};
}

static void fill_column(const struct sampled_function *f, const struct culprit *c,
			struct annotated_source *src)
{
	struct annotation_line *al;
	double total = 0, period = browse__period(c->parts[0]);
	int i = 0;

	for (int at = 0; at < f->nr; at++)
		total += culprit__at(c, at).period;
	list_for_each_entry(al, &src->source, node) {
		struct annotation_line *next = annotation_line__next(al, &src->source);
		struct annotation_data *data = &al->data[al->data_nr - 1];

		if (al->offset == -1)
			continue;
		*data = (struct annotation_data){};
		al->note = NULL;
		for (; i < f->nr && (!next || (s64)f->addresses[i].blamed < next->offset); i++) {
			data->he.period += culprit__at(c, i).period;
			data->he.nr_samples += culprit__at(c, i).nr_samples;
			if (browse__period(f->addresses[i].weights) >= MIN_NOTED * period)
				al->note = f->addresses[i].note;
		}
		for (int type = 0; type < PERCENT_MAX && total; type++)
			data->percent[type] = 100 * data->he.period / total;
	}
}

static const char *event_name(struct culprit *c)
{
	const struct evsel *evsel = browse.kinds[c->kind].hit.evsel;
	struct readings *r = &c->view.result->readings;
	int event = 0;

	while (event < r->nr_events - 1 && r->events[event].evsel != evsel)
		event++;
	return stat_event__name(&r->events[event], &r->model);
}

static void print_wall_legend(const struct culprit *c, FILE *out)
{
	if (!evsel__is_clock(browse.list)) {
		fputs("Skid: samples of cycles land some instructions after their cause.\n"
		      "Columns: % of the time; % of the bottleneck's.\n", out);
		return;
	}
	fprintf(out,
		"Skid: a sample of the clock lands after the instruction that it waited for.\n"
		"That is evidence, not a count: a load that hit the cache can look the same.\n"
		"Columns: %% of the time, as sampled; %% of %s, where it was waited for.\n",
		c->node < 0 ? "nothing" : browse__bottleneck(&c->row));
}

static void print_legend(struct culprit *c, FILE *out)
{
	const struct finding *doubt = browse__doubt(&c->view);

	if (doubt)
		fprintf(out, "%s [%s]: %s\n", verdict__name(doubt->verdict),
			check__name(doubt->check), doubt->text);
	if (browse.rec.profile.wall_clock) {
		print_wall_legend(c, out);
		return;
	}
	fputs("Skid: samples land after their cause, each event's by its own distance. That\n"
	      "hardly moves a loop's shares, but a line's may be those of the lines before it.\n",
	      out);
	if (c->node < 0)
		fputs("Columns: % of cycles; none, as no bottleneck is known.\n", out);
	else if (c->kind < 0)
		fprintf(out, "Columns: %% of cycles; %% of %s, which no one event counts.\n",
			browse__bottleneck(&c->row));
	else
		fprintf(out, "Columns: %% of cycles; %% of %s, for %s.\n", event_name(c),
			browse__bottleneck(&c->row));
}

static int annotate(struct sampled_function *f, struct annotated_source *src)
{
	struct culprit c = {};

	if (browse.rec.profile.wall_clock)
		blame_instructions(f);
	if (!culprit__init(&c, f)) {
		size_t size;
		FILE *out = must_memstream(&src->heading, &size);

		fill_column(f, &c, src);
		sampled_function__print_shares(f, src, out);
		print_legend(&c, out);
		fclose(out);
	}
	culprit__exit(&c);
	sampled_function__exit(f);
	return 0;
}

void browse__annotate(struct symbol *sym)
{
	struct annotated_source *src = symbol__annotation(sym)->src;
	struct sampled_function f;

	zfree(&src->heading);
	mutex_lock(&browse.lock);
	copy_function(sym, &f);
	mutex_unlock(&browse.lock);
	annotate(&f, src);
}
