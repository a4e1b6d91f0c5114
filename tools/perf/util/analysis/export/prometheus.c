// SPDX-License-Identifier: GPL-2.0
#include "analysis/export/prometheus.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/base/file.h"
#include "analysis/core/result.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "hashmap.h"
#include "util/format.h"

/* Slots are counted only while all of level 1 has values, so that any ratio of them is right. */
struct totals {
	char *labels;
	double cycles, slots, nodes[];
};

static size_t hash_labels(long key, void *ctx __maybe_unused)
{
	return str_hash((const char *)key);
}

static bool equal_labels(long key1, long key2, void *ctx __maybe_unused)
{
	return !strcmp((const char *)key1, (const char *)key2);
}

static void print_label(FILE *out, const char *before, const char *value)
{
	if (!*value)
		return;
	fputs_unlocked(before, out);
	format__label(out, value);
	putc_unlocked('"', out);
}

/* @text is the buffer of @scratch. */
static struct totals *find_totals(struct prometheus *state, const struct topdown_row *row,
				  FILE *scratch, char * const *text)
{
	struct totals *totals;

	rewind(scratch);
	print_label(scratch, "scope=\"", row__place(row)->name);
	print_label(scratch, ",pmu=\"", row->tree->binder.pmu);
	print_label(scratch, ",cgroup=\"", row__cgroup(row));
	putc_unlocked('\0', scratch);
	fflush(scratch);
	if (hashmap__find(state->totals, *text, &totals))
		return totals;
	totals = must_alloc(1, sizeof(*totals) + TOPDOWN__MAX_NODES * sizeof(double));
	totals->labels = must_strdup(*text);
	hashmap__add(state->totals, totals->labels, totals);
	return totals;
}

static bool is_counted(const struct topdown_tree *tree, int node)
{
	return node < TOPDOWN__MAX_NODES && topdown__metric(tree, node)->level <= 2;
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
	for (int node = 0; node < row->tree->nr_nodes; node++) {
		double percent = topdown__value(row->tree, node, row->scope)->value;

		if (is_counted(row->tree, node))
			totals->nodes[node] += fmax(slots * percent / 100, 0);
	}
}

/* A value that is withheld is absent. */
static void print_sample(FILE *out, const char *start, const char *label,
			 const struct totals *totals, double value, int decimals)
{
	char line[512], *end = line;

	if (!isfinite(value))
		return;
	end = stpcpy(end, start);
	if (label)
		end = stpcpy(stpcpy(end, label), "\",");
	if (strlen(totals->labels) < sizeof(line) / 2) {
		end = stpcpy(end, totals->labels);
	} else {
		fprintf(out, "%s%s", line, totals->labels);
		end = line;
	}
	end = stpcpy(end, "} ");
	end += format__fixed(end, value, decimals);
	*end++ = '\n';
	fwrite_unlocked(line, 1, end - line, out);
}

static void print_ratio(FILE *out, const struct topdown_row *row, const struct totals *totals)
{
	for (int node = 0; node < row->tree->nr_nodes; node++) {
		double value = topdown__value(row->tree, node, row->scope)->value;

		if (!row->tree->nodes[node].skipped)
			print_sample(out, "perf_topdown_ratio{node=\"",
				     topdown__metric(row->tree, node)->name, totals,
				     value > 100 ? 1 : value / 100, 4);
	}
}

static void print_suspect(FILE *out, const struct topdown_row *row, const struct totals *totals)
{
	for (int node = 0; node < row->tree->nr_nodes; node++) {
		if (topdown__value(row->tree, node, row->scope)->verdict == VERDICT__SUSPECT)
			print_sample(out, "perf_topdown_suspect{node=\"",
				     topdown__metric(row->tree, node)->name, totals, 1, 0);
	}
}

static void print_verdict(FILE *out, const struct topdown_row *row, const struct totals *totals)
{
	print_sample(out, "perf_topdown_verdict{verdict=\"",
		     verdict__name(row__outcome(row)->verdict), totals, 1, 0);
}

static void print_cause(FILE *out, const struct topdown_row *row, const struct totals *totals)
{
	const struct metrics *m = row->tree->binder.m;

	for (int i = 0; i < row->tree->nr_causes; i++)
		print_sample(out, "perf_topdown_bottleneck_ratio{cause=\"",
			     m->items[row->tree->causes[i]].name, totals,
			     metrics__value(m, row->tree->causes[i], row->scope)->value / 100, 4);
}

static void print_node_slots(FILE *out, const struct topdown_row *row, const struct totals *totals)
{
	for (int node = 0; node < row->tree->nr_nodes; node++) {
		if (is_counted(row->tree, node) && totals->slots &&
		    !topdown__lacks(row->tree, node))
			print_sample(out, "perf_topdown_node_slots_total{node=\"",
				     topdown__metric(row->tree, node)->name, totals,
				     totals->nodes[node], 0);
	}
}

static void print_slots(FILE *out, const struct topdown_row *row __maybe_unused,
			const struct totals *totals)
{
	print_sample(out, "perf_topdown_slots_total{", NULL, totals, totals->slots, 0);
}

static void print_cycles(FILE *out, const struct topdown_row *row __maybe_unused,
			 const struct totals *totals)
{
	print_sample(out, "perf_topdown_cycles_total{", NULL, totals, totals->cycles, 0);
}

static const struct {
	const char *name, *type, *help;
	void (*print)(FILE *out, const struct topdown_row *row, const struct totals *totals);
} families[] = {
	{ "ratio", "gauge", "A node's share in the last interval.", print_ratio },
	{ "suspect", "gauge", "There is a doubt about that share.", print_suspect },
	{ "verdict", "gauge", "The verdict on the last interval.", print_verdict },
	{ "bottleneck_ratio", "gauge", "The cost of a cause in the last interval.", print_cause },
	{ "node_slots_total", "counter", "Slots that went to a node.", print_node_slots },
	{ "slots_total", "counter", "Slots of the intervals that had a level 1.", print_slots },
	{ "cycles_total", "counter", "Cycles.", print_cycles },
};

static void print_trees(FILE *out, struct prometheus *state, const struct topdown *topdown,
			char * const *text, bool count)
{
	struct totals **totals = must_alloc(topdown->nr_rows, sizeof(*totals));

	if (!state->totals) {
		state->totals = must_alloc(1, sizeof(*state->totals));
		hashmap__init(state->totals, hash_labels, equal_labels, NULL);
	}
	for (int i = 0; i < topdown->nr_rows; i++) {
		totals[i] = find_totals(state, &topdown->rows[i], out, text);
		if (count)
			add_round(totals[i], &topdown->rows[i]);
	}
	rewind(out);
	for (size_t f = 0; f < ARRAY_SIZE(families); f++) {
		fprintf(out, "# HELP perf_topdown_%s %s\n# TYPE perf_topdown_%s %s\n",
			families[f].name, families[f].help, families[f].name, families[f].type);
		for (int i = 0; i < topdown->nr_rows; i++)
			families[f].print(out, &topdown->rows[i], totals[i]);
	}
	free(totals);
}

static void print_wall_header(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP perf_wall_clock_%s %s\n# TYPE perf_wall_clock_%s %s\n", name, help,
		name, type);
}

static void print_wall_clock(FILE *out, struct wall_times *sums, const struct topdown *wall,
			     bool count)
{
	const struct totals whole = { .labels = (char *)"scope=\"all\"" };
	const struct topdown_tree *tree = wall->trees;
	struct wall_times times;

	readings__get_wall_times(&wall->result->readings, 0, &times);
	for (int time = 0; count && time < WALL__MAX; time++)
		sums->ns[time] += fmax(times.ns[time], 0);
	print_wall_header(out, "ratio", "gauge", "A node's share of the last interval.");
	for (int node = 0; node < tree->nr_nodes; node++)
		print_sample(out, "perf_wall_clock_ratio{node=\"",
			     topdown__metric(tree, node)->name, &whole,
			     topdown__value(tree, node, 0)->value / 100, 4);
	print_wall_header(out, "seconds_total", "counter", "Elapsed time that went to a node.");
	for (int node = 0; node < tree->nr_nodes; node++)
		print_sample(out, "perf_wall_clock_seconds_total{node=\"",
			     topdown__metric(tree, node)->name, &whole, sums->ns[node] / 1e9, 6);
	print_wall_header(out, "threads_running", "gauge", "Their mean in the last interval.");
	print_sample(out, "perf_wall_clock_threads_running{", NULL, &whole,
		     tree->outcomes->cpus_utilized, 3);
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
	struct hashmap_entry *entry;
	size_t bucket;

	if (!state->totals)
		return;
	hashmap__for_each_entry(state->totals, entry, bucket) {
		free((char *)entry->pkey);
		free(entry->pvalue);
	}
	hashmap__free(state->totals);
}
