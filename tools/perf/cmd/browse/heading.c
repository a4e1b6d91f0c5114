// SPDX-License-Identifier: GPL-2.0
/* The heading of an annotation: the shares of the function, and of its loops and lines. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/alloc.h"
#include "analysis/base/names.h"
#include "analysis/core/result.h"
#include "analysis/print/print.h"
#include "cmd/browse/state.h"
#include "path.h"
#include "symbol.h"
#include "ui/ui.h"
#include "util/annotate.h"
#include "util/format.h"

/* Of the function. */
#define MIN_PERCENT	5
/* Fewer say little, even of a share that has no error. */
#define MIN_SAMPLES	20
#define MIN_NS		2e7
/* Of loops, and of lines. A browser has to keep most of its rows for the code. */
#define MAX_ROWS	8
#define MAX_TUI_ROWS	2

/**
 * struct stretch - The function, a loop or a line.
 * @name: As printed.
 * @weights: Its samples.
 */
struct stretch {
	char *name;
	struct hist_weights *weights;
};

struct stretches {
	struct stretch *items;
	int nr;
};

/* It takes over @name. */
static struct stretch *findnew_part(struct stretches *parts, char *name)
{
	struct stretch *part;

	for (part = parts->items; part && part < parts->items + parts->nr; part++) {
		if (!strcmp(part->name, name)) {
			free(name);
			return part;
		}
	}
	part = array__add(parts->items, parts->nr);
	part->name = name;
	return part;
}

static void add_range(struct stretch *part, const struct sampled_address *addresses, int nr,
		      u64 first, u64 last)
{
	for (int i = 0; i < nr; i++) {
		if (addresses[i].offset >= first && addresses[i].offset <= last)
			hist_weights__add(&part->weights, addresses[i].weights);
	}
}

/* A loop runs from the target of a backward jump to the last jump there. */
static void find_loops(struct stretches *loops, struct symbol *sym,
		       const struct sampled_address *addresses, int nr)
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
		add_range(findnew_part(loops, name), addresses, nr, target, al->offset);
	}
	free(seen);
}

static void find_lines(struct stretches *lines, const struct sampled_address *addresses, int nr)
{
	int *stacks = must_alloc(nr, sizeof(*stacks));

	for (int i = 0; i < nr; i++)
		stacks[i] = stacks__add(browse.stacks, 0,
					stacks__module_of_map(browse.stacks, addresses[i].map),
					addresses[i].sym->start + addresses[i].offset);
	stacks__name(browse.stacks);
	for (int i = 0; i < nr; i++) {
		const struct frame *frame = stacks__frame(browse.stacks, stacks[i]);
		char *name;

		while (frame->outer && (frame->owner != OWNER__USER || !frame->file))
			frame = frame->outer;
		if (!frame->file)
			continue;
		name = must_printf("%s:%d", perf_basename(frame->file), frame->line);
		hist_weights__add(&findnew_part(lines, name)->weights, addresses[i].weights);
	}
	free(stacks);
}

static int largest_first(const void *left, const void *right)
{
	const struct stretch *a = left, *b = right;
	double more = browse__period(a->weights) - browse__period(b->weights);

	if (more)
		return more > 0 ? -1 : 1;
	return strcmp(a->name, b->name);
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

static void print_titles(FILE *out, const struct topdown_tree *tree)
{
	char text[32];

	fprintf(out, "%7s", browse.list->name);
	for (int node = 0; node < tree->nr_nodes; node++) {
		if (tree->nodes[node].parent >= 0)
			continue;
		browse__format_title(tree, node, text, sizeof(text));
		fprintf(out, "  %s", text);
	}
	fprintf(out, "  %-17s %% of %s%s\n", "bottleneck", topdown__metric(tree, 0)->domain,
		browse__is_time() ? "" : " +- error");
}

static void print_row(FILE *out, const struct topdown_row *row, double percent, const char *name)
{
	char text[32];

	fprintf(out, "%6.1f%%", percent);
	for (int node = 0; node < row->tree->nr_nodes; node++) {
		if (row->tree->nodes[node].parent >= 0)
			continue;
		browse__format_share(row, node, text, sizeof(text));
		fprintf(out, "  %s", text);
	}
	fprintf(out, "  %-17s ", row__bottleneck(row));
	format__text(out, name);
	fputc('\n', out);
}

/* Print the largest parts, and free them all. The function itself is always printed. */
static void print_parts(FILE *out, struct stretches *parts, double whole, bool is_function)
{
	struct hist_weights **weights = must_alloc(parts->nr, sizeof(*weights));
	int left = use_browser == 1 ? MAX_TUI_ROWS : MAX_ROWS;
	struct view view = {};

	if (parts->nr)
		qsort(parts->items, parts->nr, sizeof(*parts->items), largest_first);
	for (int i = 0; i < parts->nr; i++)
		weights[i] = parts->items[i].weights;
	if (browse__evaluate(weights, parts->nr, &view))
		left = 0;
	for (int i = 0; i < parts->nr && left; i++) {
		struct topdown_row row = topdown__row_of(view.topdown, i + 1);
		double percent = whole ? 100 * browse__period(weights[i]) / whole : 0;

		if (is_function)
			print_titles(out, row.tree);
		else if (percent < MIN_PERCENT || !has_enough_samples(&row))
			continue;
		print_row(out, &row, percent, parts->items[i].name);
		left--;
	}
	for (int i = 0; i < parts->nr; i++) {
		free(parts->items[i].name);
		free(parts->items[i].weights);
	}
	free(parts->items);
	free(weights);
	view__exit(&view);
}

void browse__print_shares(struct symbol *sym, const struct sampled_address *addresses, int nr,
			  FILE *out)
{
	struct stretches function = {}, loops = {}, lines = {};
	double whole;

	add_range(findnew_part(&function, symbol_name__shorten(sym->name)), addresses, nr, 0,
		  UINT64_MAX);
	whole = browse__period(function.items->weights);
	find_loops(&loops, sym, addresses, nr);
	find_lines(&lines, addresses, nr);
	print_parts(out, &function, whole, /*is_function=*/true);
	print_parts(out, &loops, whole, /*is_function=*/false);
	print_parts(out, &lines, whole, /*is_function=*/false);
}
