// SPDX-License-Identifier: GPL-2.0
/*
 * The annotation of a function: the shares of it and of its loops and lines, a column for its
 * bottleneck, and notes on its instructions.
 */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <linux/zalloc.h>

#include "analysis/base/alloc.h"
#include "analysis/base/names.h"
#include "analysis/core/result.h"
#include "analysis/print/print.h"
#include "cmd/browse/state.h"
#include "evsel.h"
#include "path.h"
#include "symbol.h"
#include "ui/ui.h"
#include "util/annotate.h"
#include "util/format.h"
#include "util/session.h"

/* To find a node's event, each is raised by this much in turn. */
#define PROBE		0.1
/* With a smaller part of its function, an instruction gets no note, and a loop or line no row. */
#define MIN_SHARE	0.05
/* Fewer say little, even of a share that has no error. */
#define MIN_SAMPLES	20
#define MIN_NS		2e7
/* Of loops, and of lines. A browser has to keep most of its rows for the code. */
#define MAX_ROWS	8
#define MAX_TUI_ROWS	2

/* The function, a loop or a line. */
struct stretch {
	enum { STRETCH__FUNCTION, STRETCH__LOOP, STRETCH__LINE } kind;
	char *name;
	struct hist_weights *weights;
};

/* From scope 1, @view has the stretches, the addresses, and a probe for each kind of sample. */
struct annotated {
	struct stretch *stretches;		/* by kind, and then from the largest down */
	struct sampled_address *addresses;	/* in their order */
	int nr_stretches, nr;
	struct view view;
	struct topdown_row row;	/* of the function */
	int node;		/* its bottleneck, or -1 */
	int kind;		/* of sample that it counts; -1 if several leave it over */
};

/* What @weights would be the period of, as an entry of the list. */
static double period_of(const struct hist_weights *weights)
{
	double period = 0;

	for (int kind = 0; weights && kind < weights->nr; kind++) {
		if (browse.roles[kind] == ROLE__SIZE)
			period += weights->of[kind].period;
	}
	return period;
}

static double share_of(const struct annotated *a, const struct hist_weights *weights)
{
	return period_of(weights) / (period_of(a->stretches->weights) ?: 1);
}

/* Add the addresses from @first to @last to the stretch that has this @name, which it frees. */
static void add_stretch(struct annotated *a, int kind, char *name, u64 first, u64 last)
{
	int at = 0;

	while (at < a->nr_stretches && strcmp(a->stretches[at].name, name))
		at++;
	if (at == a->nr_stretches)
		*array__add(a->stretches, a->nr_stretches) = (struct stretch){ kind, name, NULL };
	else
		free(name);
	for (int i = count_below(a->addresses, a->nr, offset, first);
	     i < a->nr && a->addresses[i].offset <= last; i++) {
		if (hist_weights__add(&a->stretches[at].weights, a->addresses[i].weights))
			out_of_memory();
	}
}

/* A loop runs from the target of a backward jump to the last jump there. */
static void find_loops(struct annotated *a, struct symbol *sym)
{
	struct annotated_source *src = symbol__annotation(sym)->src;
	bool *seen = must_alloc(symbol__size(sym), sizeof(*seen));
	/* As the listing has its addresses. */
	u64 base = use_browser == 1 && annotate_opts.use_offset ? 0 : src->start;
	struct annotation_line *al;

	list_for_each_entry_reverse(al, &src->source, node) {
		struct disasm_line *dl = disasm_line(al);
		s64 target = dl->ops.target.offset;
		char *name;

		if (al->offset == -1 || !disasm_line__is_valid_local_jump(dl, sym) ||
		    target > al->offset || seen[target])
			continue;
		seen[target] = true;
		name = must_printf("loop %" PRIx64 "-%" PRIx64, base + target, base + al->offset);
		add_stretch(a, STRETCH__LOOP, name, target, al->offset);
	}
	free(seen);
}

/* It gets its names from the next stacks__name(). */
static const struct frame *frame_at(const struct sampled_address *at)
{
	const struct module *module = stacks__module_of_map(browse.stacks, at->map);

	return stacks__frame(browse.stacks,
			     stacks__add(browse.stacks, 0, module, at->sym->start + at->offset));
}

static void find_lines(struct annotated *a)
{
	for (int i = 0; i < a->nr; i++)
		frame_at(&a->addresses[i]);
	stacks__name(browse.stacks);
	for (int i = 0; i < a->nr; i++) {
		const struct frame *frame = frame_at(&a->addresses[i]);

		while (frame->outer && (frame->owner != OWNER__USER || !frame->file))
			frame = frame->outer;
		if (frame->file)
			add_stretch(a, STRETCH__LINE,
				    must_printf("%s:%d", perf_basename(frame->file), frame->line),
				    a->addresses[i].offset, a->addresses[i].offset);
	}
}

/* What the bottleneck costs a scope, in the unit of the list. */
static double cost_of(const struct annotated *a, int scope, const struct hist_weights *weights)
{
	double percent = topdown__value(a->row.tree, a->node, scope)->value;

	return fmax(percent, 0) * period_of(weights) / 100;
}

static int evaluate(struct annotated *a)
{
	int probes = a->nr_stretches + a->nr, err;
	struct hist_weights **parts = must_alloc(probes + browse.nr_kinds, sizeof(*parts));

	for (int i = 0; i < a->nr_stretches; i++)
		parts[i] = a->stretches[i].weights;
	for (int i = 0; i < a->nr; i++)
		parts[a->nr_stretches + i] = a->addresses[i].weights;
	for (int kind = 0; a->nr && kind < browse.nr_kinds; kind++) {
		if (hist_weights__add(&parts[probes + kind], parts[0]))
			out_of_memory();
		parts[probes + kind]->of[kind].period *= 1 + PROBE;
	}
	err = browse__evaluate(parts, probes + browse.nr_kinds, &a->view);
	if (!err) {
		a->row = topdown__row_of(a->view.topdown, 1);
		a->node = row__outcome(&a->row)->bottleneck;
	}
	/* Its event is the one that it is in proportion to, and not one that it is a share of. */
	for (int kind = 0; a->node >= 0 && a->kind < 0 && kind < browse.nr_kinds; kind++) {
		double raised = cost_of(a, probes + kind + 1, parts[probes + kind]);

		if (browse.roles[kind] == ROLE__PART &&
		    fabs(raised / cost_of(a, 1, parts[0]) - 1 - PROBE) < PROBE / 4)
			a->kind = kind;
	}
	for (int kind = 0; kind < browse.nr_kinds; kind++)
		free(parts[probes + kind]);
	free(parts);
	return err;
}

/* How much of the bottleneck is at the function's @i'th address. */
static double weight_at(const struct annotated *a, int i)
{
	if (a->kind >= 0)
		return a->addresses[i].weights->of[a->kind].period;
	return a->node < 0 ? 0 : cost_of(a, 1 + a->nr_stretches + i, a->addresses[i].weights);
}

/* The note of an address that has enough of the function's time, or NULL. */
static const char *note_on(const struct annotated *a, const struct sampled_address *at)
{
	char note[64];

	if (!at->frame || share_of(a, at->weights) < MIN_SHARE)
		return NULL;
	if (at->frame->why) {
		scnprintf(note, sizeof(note), "<== %s", why__name(at->frame->why));
		return stacks__string(browse.stacks, note);
	}
	if (!at->weights->of[WALL__USER].period && at->frame->module->kind != MODULE__KERNEL)
		return "<== in the kernel, or waiting";
	return NULL;
}

static void fill_column(const struct annotated *a, struct annotated_source *src)
{
	struct annotation_line *al;
	double total = 0;
	int i = 0;

	for (int at = 0; at < a->nr; at++)
		total += weight_at(a, at);
	list_for_each_entry(al, &src->source, node) {
		struct annotation_line *next = annotation_line__next(al, &src->source);
		struct annotation_data *data = &al->data[al->data_nr - 1];

		if (al->offset == -1)
			continue;
		*data = (struct annotation_data){};
		al->note = NULL;
		for (; i < a->nr && (!next || (s64)a->addresses[i].offset < next->offset); i++) {
			const struct hist_weight *of = a->addresses[i].weights->of;

			data->he.period += weight_at(a, i);
			if (a->kind >= 0)
				data->he.nr_samples += hist_weight__samples(&of[a->kind]);
			al->note = note_on(a, &a->addresses[i]) ?: al->note;
		}
		for (int type = 0; type < PERCENT_MAX && total; type++)
			data->percent[type] = 100 * data->he.period / total;
	}
}

static bool has_enough_samples(const struct topdown_row *row)
{
	const struct topdown_outcome *outcome = row__outcome(row);

	/* One wait can be all of a line's time, and is seen and not estimated. */
	if (browse__is_time() && outcome->cycles >= MIN_NS)
		return true;
	return row__place(row)->samples >= MIN_SAMPLES &&
	       (outcome->verdict == VERDICT__OK || outcome->bottleneck >= 0);
}

static void print_level1(FILE *out, const struct topdown_row *row, bool titles)
{
	char text[32];

	for (int node = 0; node < row->tree->nr_nodes; node++) {
		if (row->tree->nodes[node].parent >= 0)
			continue;
		if (titles)
			browse__format_title(row->tree, node, text, sizeof(text));
		else
			browse__format_share(row, node, text, sizeof(text));
		fprintf(out, "  %s", text);
	}
	fprintf(out, "  %-17s ", titles ? "bottleneck" : row__bottleneck(row));
}

static void print_stretches(const struct annotated *a, FILE *out)
{
	int most = use_browser == 1 ? MAX_TUI_ROWS : MAX_ROWS, printed[STRETCH__LINE + 1] = {};

	fprintf(out, "%7s", browse.list->name);
	print_level1(out, &a->row, /*titles=*/true);
	fprintf(out, "%% of %s%s\n", topdown__metric(a->row.tree, 0)->domain,
		browse__is_time() ? "" : " +- error");
	for (int i = 0; i < a->nr_stretches; i++) {
		struct topdown_row row = topdown__row_of(a->view.topdown, i + 1);
		const struct stretch *stretch = &a->stretches[i];
		double share = share_of(a, stretch->weights);

		if (i && (share < MIN_SHARE || !has_enough_samples(&row) ||
			  printed[stretch->kind]++ >= most))
			continue;
		fprintf(out, "%6.1f%%", 100 * share);
		print_level1(out, &row, /*titles=*/false);
		format__text(out, stretch->name);
		fputc('\n', out);
	}
}

static void print_wall_legend(const struct annotated *a, FILE *out)
{
	bool said[WHY__MAX] = {};

	for (int i = 0; i < a->nr; i++) {
		const struct frame *frame = a->addresses[i].frame;

		if (!note_on(a, &a->addresses[i]) || !frame->evidence || said[frame->why])
			continue;
		said[frame->why] = true;
		fprint_wrapped(out, "", "  ", "%s: %s", why__name(frame->why), frame->evidence);
	}
	if (!evsel__is_clock(browse.list) || !browse.rec.session->data)
		fputs("Skid: samples land some instructions after their cause.\n", out);
	fprintf(out, "Columns: %% of the time; %% of %s.\n",
		a->node < 0 ? "nothing" : row__bottleneck(&a->row));
}

static void print_legend(const struct annotated *a, FILE *out)
{
	struct readings *r = &a->view.result->readings;

	fputs("Skid: samples land after their cause, each event's by its own distance. That\n"
	      "hardly moves a loop's shares, but a line's may be those of the lines before it.\n",
	      out);
	if (a->node < 0)
		fputs("Columns: % of cycles; none, as no bottleneck is known.\n", out);
	else if (a->kind < 0)
		fprintf(out, "Columns: %% of cycles; %% of %s, which no one event counts.\n",
			row__bottleneck(&a->row));
	for (int i = 0; i < r->nr_events; i++) {
		if (r->events[i].evsel->core.idx == a->kind)
			fprintf(out, "Columns: %% of cycles; %% of %s, for %s.\n",
				stat_event__name(&r->events[i], &r->model),
				row__bottleneck(&a->row));
	}
}

static int compare_offsets(const void *left, const void *right)
{
	const struct sampled_address *a = left, *b = right;

	return (a->offset > b->offset) - (a->offset < b->offset);
}

static int compare_stretches(const void *left, const void *right)
{
	const struct stretch *a = left, *b = right;
	double more = period_of(b->weights) - period_of(a->weights);

	return (int)a->kind - (int)b->kind ?: (more > 0) - (more < 0) ?: strcmp(a->name, b->name);
}

void browse__annotate(struct symbol *sym)
{
	struct annotated_source *src = symbol__annotation(sym)->src;
	struct annotated a = { .node = -1, .kind = -1 };

	zfree(&src->heading);
	mutex_lock(&browse.lock);
	for (int i = 0; i < browse.nr_addresses; i++) {
		if (browse.addresses[i].sym == sym)
			*array__add(a.addresses, a.nr) = browse.addresses[i];
	}
	if (a.nr)
		qsort(a.addresses, a.nr, sizeof(*a.addresses), compare_offsets);
	add_stretch(&a, STRETCH__FUNCTION, symbol_name__shorten(sym->name), 0, UINT64_MAX);
	find_loops(&a, sym);
	find_lines(&a);
	qsort(a.stretches, a.nr_stretches, sizeof(*a.stretches), compare_stretches);
	if (!evaluate(&a)) {
		char doubt[512];
		size_t size;
		FILE *out = must_memstream(&src->heading, &size);

		fill_column(&a, src);
		print_stretches(&a, out);
		if (browse__format_doubt(&a.view, doubt, sizeof(doubt)))
			fprintf(out, "%s\n", doubt);
		if (browse__is_time())
			print_wall_legend(&a, out);
		else
			print_legend(&a, out);
		fclose(out);
	}
	mutex_unlock(&browse.lock);

	for (int i = 0; i < a.nr_stretches; i++) {
		free(a.stretches[i].name);
		free(a.stretches[i].weights);
	}
	free(a.stretches);
	free(a.addresses);
	view__exit(&a.view);
}
