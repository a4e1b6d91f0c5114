// SPDX-License-Identifier: GPL-2.0
/* The bottleneck's column in the annotation of a function, and the notes on its instructions. */
#include <math.h>
#include <string.h>
#include <linux/zalloc.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/print/print.h"
#include "cmd/browse/state.h"
#include "evsel.h"
#include "symbol.h"
#include "util/annotate.h"
#include "util/format.h"
#include "util/session.h"

/* To find a node's event, each is raised by this much in turn. */
#define PROBE	0.1
/* An instruction with a smaller part of its function gets no note. */
#define MIN_NOTED 0.05

/* What a node costs a scope, in the unit of the list. */
static double cost_of(const struct topdown_tree *tree, int node, int scope,
		      const struct hist_weights *weights)
{
	return fmax(topdown__value(tree, node, scope)->value, 0) * browse__period(weights) / 100;
}

/**
 * struct culprit - What the second column is of.
 * @addresses: Those of the function, in their order.
 * @nr: How many.
 * @view: Scope 1 is the function. Then come a probe for each kind of sample, and each address.
 * @parts: The weights of those scopes, from scope 1.
 * @row: Of the function.
 * @node: Its bottleneck, or -1.
 * @kind: The kind of sample that the node counts; or -1 if it is what several leave over.
 */
struct culprit {
	struct sampled_address *addresses;
	int nr;
	struct view view;
	struct hist_weights **parts;
	struct topdown_row row;
	int node, kind;
};

static int compare_offsets(const void *left, const void *right)
{
	const struct sampled_address *a = left, *b = right;

	return (a->offset > b->offset) - (a->offset < b->offset);
}

/* In 'perf top', samples keep coming. */
static void copy_addresses(struct culprit *c, const struct symbol *sym)
{
	mutex_lock(&browse.lock);
	for (int i = 0; i < browse.nr_addresses; i++) {
		struct sampled_address copy = browse.addresses[i];

		if (copy.sym != sym)
			continue;
		copy.weights = NULL;
		if (hist_weights__add(&copy.weights, browse.addresses[i].weights))
			out_of_memory();
		*array__add(c->addresses, c->nr) = copy;
	}
	mutex_unlock(&browse.lock);
	if (c->nr)
		qsort(c->addresses, c->nr, sizeof(*c->addresses), compare_offsets);
}

/* The event that the bottleneck is in proportion to. Those that it is a share of do not count. */
static int find_kind(const struct culprit *c)
{
	double cost = cost_of(c->row.tree, c->node, 1, c->parts[0]);

	for (int kind = 0; kind < browse.nr_kinds; kind++) {
		double raised = cost_of(c->row.tree, c->node, kind + 2, c->parts[kind + 1]);

		if (browse.roles[kind] == ROLE__PART &&
		    fabs((raised / cost - 1) / PROBE - 1) < 0.25)
			return kind;
	}
	return -1;
}

static int culprit__init(struct culprit *c)
{
	int probes = browse.nr_kinds, err = 0;

	c->parts = must_alloc(1 + probes + c->nr, sizeof(*c->parts));
	for (int i = 0; i < c->nr; i++) {
		c->parts[1 + probes + i] = c->addresses[i].weights;
		err |= hist_weights__add(&c->parts[0], c->addresses[i].weights);
	}
	for (int kind = 0; kind < probes && !err && c->parts[0]; kind++) {
		err = hist_weights__add(&c->parts[1 + kind], c->parts[0]);
		if (!err)
			c->parts[1 + kind]->of[kind].period *= 1 + PROBE;
	}
	if (err || browse__evaluate(c->parts, 1 + probes + c->nr, &c->view))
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
	for (int i = 0; i < c->nr; i++)
		free(c->addresses[i].weights);
	free(c->addresses);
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

/* The note of an address that has enough of the function's time, or NULL. */
static const char *note_on(const struct culprit *c, const struct sampled_address *at)
{
	double period = browse__period(at->weights);
	char note[64];

	if (!at->frame || period < MIN_NOTED * browse__period(c->parts[0]))
		return NULL;
	if (at->frame->why) {
		scnprintf(note, sizeof(note), "<== %s", why__name(at->frame->why));
		return stacks__string(browse.stacks, note);
	}
	if (!at->weights->of[WALL__USER].period && at->frame->module->kind != MODULE__KERNEL)
		return "<== in the kernel, or waiting";
	return NULL;
}

static void fill_column(const struct culprit *c, struct annotated_source *src)
{
	struct annotation_line *al;
	double total = 0;
	int i = 0;

	for (int at = 0; at < c->nr; at++)
		total += culprit__at(c, at).period;
	list_for_each_entry(al, &src->source, node) {
		struct annotation_line *next = annotation_line__next(al, &src->source);
		struct annotation_data *data = &al->data[al->data_nr - 1];

		if (al->offset == -1)
			continue;
		*data = (struct annotation_data){};
		al->note = NULL;
		for (; i < c->nr && (!next || (s64)c->addresses[i].offset < next->offset); i++) {
			data->he.period += culprit__at(c, i).period;
			data->he.nr_samples += culprit__at(c, i).nr_samples;
			al->note = note_on(c, &c->addresses[i]) ?: al->note;
		}
		for (int type = 0; type < PERCENT_MAX && total; type++)
			data->percent[type] = 100 * data->he.period / total;
	}
}

static const char *event_name(struct culprit *c)
{
	const struct evsel *evsel = browse.rec.profile.measures[c->kind].evsel;
	struct readings *r = &c->view.result->readings;
	int event = 0;

	while (event < r->nr_events - 1 && r->events[event].evsel != evsel)
		event++;
	return stat_event__name(&r->events[event], &r->model);
}

static void print_wall_legend(const struct culprit *c, FILE *out)
{
	bool said[WHY__MAX] = {};

	for (int i = 0; i < c->nr; i++) {
		const struct frame *frame = c->addresses[i].frame;
		char *text;

		if (!note_on(c, &c->addresses[i]) || !frame->evidence || said[frame->why])
			continue;
		said[frame->why] = true;
		text = must_printf("%s: %s", why__name(frame->why), frame->evidence);
		format__wrap(out, "", "  ", text);
		free(text);
	}
	if (!evsel__is_clock(browse.list) || !browse.rec.session->data)
		fputs("Skid: samples land some instructions after their cause.\n", out);
	fprintf(out, "Columns: %% of the time; %% of %s.\n",
		c->node < 0 ? "nothing" : row__bottleneck(&c->row));
}

static void print_legend(struct culprit *c, FILE *out)
{
	const struct finding *doubt = browse__doubt(&c->view);

	if (doubt)
		fprintf(out, "%s [%s]: %s\n", verdict__name(doubt->verdict),
			check__name(doubt->check), doubt->text);
	if (browse__is_time()) {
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
			row__bottleneck(&c->row));
	else
		fprintf(out, "Columns: %% of cycles; %% of %s, for %s.\n", event_name(c),
			row__bottleneck(&c->row));
}

void browse__annotate(struct symbol *sym)
{
	struct annotated_source *src = symbol__annotation(sym)->src;
	struct culprit c = {};

	zfree(&src->heading);
	copy_addresses(&c, sym);
	if (!culprit__init(&c)) {
		size_t size;
		FILE *out = must_memstream(&src->heading, &size);

		fill_column(&c, src);
		browse__print_shares(sym, c.addresses, c.nr, out);
		print_legend(&c, out);
		fclose(out);
	}
	culprit__exit(&c);
}
