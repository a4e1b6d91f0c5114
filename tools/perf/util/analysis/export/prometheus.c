// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/base/file.h"
#include "analysis/core/result.h"
#include "analysis/export/export.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "util/format.h"

/* Slots are counted only while all of level 1 has values, so that any ratio of them is right. */
struct totals {
	const char *labels;
	double cycles, slots, nodes[TOPDOWN__MAX_NODES];
};

enum family {
	RATIO, SUSPECT, VERDICT, CAUSE, NODE_SLOTS, SLOTS, CYCLES,
	WALL_RATIO, WALL_SECONDS, WALL_THREADS,
};

/* Beside the labels of its row, a sample may have one called @label. */
static const struct {
	const char *name, *label;
	int decimals;
	const char *help;
} families[] = {
	{ "perf_topdown_ratio", "node", 4, "A node's share in the last interval." },
	{ "perf_topdown_suspect", "node", 0, "There is a doubt about that share." },
	{ "perf_topdown_verdict", "verdict", 0, "The verdict on the last interval." },
	{ "perf_topdown_bottleneck_ratio", "cause", 4,
	  "The cost of a cause in the last interval." },
	{ "perf_topdown_node_slots_total", "node", 0, "Slots that went to a node." },
	{ "perf_topdown_slots_total", NULL, 0, "Slots of the intervals that had a level 1." },
	{ "perf_topdown_cycles_total", NULL, 0, "Cycles." },
	{ "perf_wall_clock_ratio", "node", 4, "A node's share of the last interval." },
	{ "perf_wall_clock_seconds_total", "node", 6, "Elapsed time that went to a node." },
	{ "perf_wall_clock_threads_running", NULL, 3, "Their mean in the last interval." },
};

static void print_header(FILE *out, enum family family)
{
	const char *name = families[family].name;

	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, families[family].help, name,
		strstr(name, "_total") ? "counter" : "gauge");
}

/* @what is a name from perf's tables. A value that is withheld is absent. */
static void print_sample(FILE *out, enum family family, const char *what, const char *labels,
			 double value)
{
	char start[256], *end;

	if (!isfinite(value))
		return;
	/* There are thousands in each interval, and printf() would be most of their cost. */
	end = stpcpy(stpcpy(start, families[family].name), "{");
	if (what) {
		end = stpcpy(stpcpy(end, families[family].label), "=\"");
		strcpy(stpcpy(end, what), "\",");
	}
	fputs_unlocked(start, out);
	fputs_unlocked(labels, out);
	fputs_unlocked("} ", out);
	format__number(out, value, families[family].decimals, "");
	putc_unlocked('\n', out);
}

static void print_label(FILE *out, const char *before, const char *value)
{
	if (!*value)
		return;
	fputs_unlocked(before, out);
	format__label(out, value);
	putc_unlocked('"', out);
}

/* The index of a row's totals. @text is the buffer of @scratch. */
static int find_totals(struct prometheus *state, const struct topdown_row *row, FILE *scratch,
		       char * const *text)
{
	struct totals key = {};

	rewind(scratch);
	print_label(scratch, "scope=\"", row__place(row)->name);
	print_label(scratch, ",pmu=\"", row->tree->binder.pmu);
	print_label(scratch, ",cgroup=\"", row__cgroup(row));
	putc_unlocked('\0', scratch);
	fflush(scratch);
	key.labels = strings__add(&state->labels, *text);
	return index__findnew(&state->index, state->totals, state->nr, &key, cycles);
}

static void add_round(struct totals *totals, const struct topdown_row *row)
{
	const struct topdown_outcome *outcome = row__outcome(row);
	double slots = isnan(outcome->slots) ? outcome->cycles : outcome->slots;

	for (int node = 0; node < row->tree->nr_nodes; node++) {
		if (row->tree->nodes[node].parent < 0 &&
		    isnan(topdown__value(row->tree, node, row->scope)->value))
			slots = NAN;
	}
	totals->cycles += fmax(outcome->cycles, 0);
	totals->slots += fmax(slots, 0);
	for (int node = 0; node < min(row->tree->nr_nodes, TOPDOWN__MAX_NODES); node++)
		totals->nodes[node] +=
			fmax(slots * topdown__value(row->tree, node, row->scope)->value / 100, 0);
}

static void print_row(FILE *out, enum family family, const struct topdown_row *row,
		      const struct totals *totals)
{
	const struct topdown_tree *tree = row->tree;
	const struct metrics *m = tree->binder.m;
	const char *labels = totals->labels;

	for (int node = 0; node < tree->nr_nodes; node++) {
		const struct metric_value *value = topdown__value(tree, node, row->scope);
		const struct metric *metric = topdown__metric(tree, node);

		if (family == RATIO && !tree->nodes[node].skipped)
			print_sample(out, family, metric->name, labels,
				     value->value > 100 ? 1 : value->value / 100);
		if (family == SUSPECT && value->verdict == VERDICT__SUSPECT)
			print_sample(out, family, metric->name, labels, 1);
		if (family == NODE_SLOTS && node < TOPDOWN__MAX_NODES && metric->level <= 2 &&
		    totals->slots && !topdown__lacks(tree, node))
			print_sample(out, family, metric->name, labels, totals->nodes[node]);
	}
	for (int i = 0; family == CAUSE && i < tree->nr_causes; i++)
		print_sample(out, family, m->items[tree->causes[i]].name, labels,
			     metrics__value(m, tree->causes[i], row->scope)->value / 100);
	if (family == VERDICT)
		print_sample(out, family, verdict__name(row__outcome(row)->verdict), labels, 1);
	if (family == SLOTS || family == CYCLES)
		print_sample(out, family, NULL, labels,
			     family == SLOTS ? totals->slots : totals->cycles);
}

static void print_trees(FILE *out, struct prometheus *state, const struct topdown *topdown,
			char * const *text, bool count)
{
	int *totals = must_alloc(topdown->nr_rows, sizeof(*totals));

	for (int i = 0; i < topdown->nr_rows; i++) {
		totals[i] = find_totals(state, &topdown->rows[i], out, text);
		if (count)
			add_round(&state->totals[totals[i]], &topdown->rows[i]);
	}
	rewind(out);
	for (enum family family = RATIO; family <= CYCLES; family++) {
		print_header(out, family);
		for (int i = 0; i < topdown->nr_rows; i++)
			print_row(out, family, &topdown->rows[i], &state->totals[totals[i]]);
	}
	free(totals);
}

static void print_wall_clock(FILE *out, struct wall_times *sums, const struct topdown *wall,
			     bool count)
{
	const struct topdown_tree *tree = wall->trees;
	const char *labels = "scope=\"all\"";
	struct wall_times times;

	readings__get_wall_times(&wall->result->readings, 0, &times);
	print_header(out, WALL_RATIO);
	for (int node = 0; node < tree->nr_nodes; node++)
		print_sample(out, WALL_RATIO, topdown__metric(tree, node)->name, labels,
			     topdown__value(tree, node, 0)->value / 100);
	print_header(out, WALL_SECONDS);
	for (int node = 0; node < tree->nr_nodes; node++) {
		if (count)
			sums->ns[node] += fmax(times.ns[node], 0);
		print_sample(out, WALL_SECONDS, topdown__metric(tree, node)->name, labels,
			     sums->ns[node] / 1e9);
	}
	print_header(out, WALL_THREADS);
	print_sample(out, WALL_THREADS, NULL, labels, tree->outcomes->cpus_utilized);
}

int prometheus__write(struct prometheus *state, const char *path, const struct view *view,
		      bool count)
{
	char *text;
	size_t size;
	FILE *out = must_memstream(&text, &size);
	int status;

	if (view__counted(view))
		print_trees(out, state, view->topdown, &text, count);
	if (view->wall)
		print_wall_clock(out, &state->times, view->wall, count);
	fclose(out);
	status = file__export(path, EXPORT__PROMETHEUS, text, size);
	free(text);
	return status;
}

void prometheus__exit(struct prometheus *state)
{
	free(state->totals);
	index__exit(&state->index);
	strings__exit(&state->labels);
}
