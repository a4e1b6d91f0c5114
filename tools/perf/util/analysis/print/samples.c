// SPDX-License-Identifier: GPL-2.0
/* The tables of 'perf report': a row for each function, or whatever the samples are sorted by. */
#include <math.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/base/names.h"
#include "analysis/core/call-tree.h"
#include "analysis/core/result.h"
#include "analysis/print/fields.h"
#include "analysis/print/print.h"
#include "analysis/tree/view.h"
#include "analysis/tree/wall-clock.h"
#include "util/color.h"
#include "util/format.h"

#define CALLERS_INDENT	10
#define SHARE_WIDTH	11
#define NODE_WIDTH	18
#define RATIO_WIDTH	16
#define WALL_WIDTH	8

static void print_name(const struct printer *p, const char *whole, bool is_function)
{
	char *name = is_function && !p->all ? symbol_name__shorten(whole) : must_strdup(whole);

	format__text(p->out, p->all ? name : name__elide(name));
	free(name);
}

/* A line for each caller of @frame, which goes on for as long as there is just one caller. */
static void print_branches(const struct printer *p, const struct call_node *frame, int depth)
{
	const struct call_node *frames = p->callers->frames, **shown;
	int nr;

	shown = call_tree__children(p->callers, frame, &nr);
	for (int i = 0; i < nr && 100 * shown[i]->size >= p->min_callers * frames->size; i++) {
		frame = shown[i];
		fprintf(p->out, "%*s%6.2f%%", CALLERS_INDENT + 3 * depth, "",
			100.0 * frame->size / frames->size);
		for (;; frame = &frames[frame->child]) {
			fputs(" <- ", p->out);
			print_name(p, frame->name, true);
			if (!frame->child || frames[frame->child].sibling)
				break;
		}
		fputc('\n', p->out);
		print_branches(p, frame, depth + 1);
	}
	free(shown);
}

static void print_callers(const struct printer *p, int scope)
{
	const struct call_node *frames = p->callers ? p->callers->frames : NULL;

	for (int at = frames ? frames->child : 0; at; at = frames[at].sibling) {
		if (frames[at].scope == scope)
			print_branches(p, &frames[at], 0);
	}
}

/* The last column of a row, and its title. */
static void print_place(const struct printer *p, const struct place *place, const char *pmu)
{
	print_name(p, place->name, place->kind == SCOPE__FUNCTION);
	if (place->dso && place->kind != SCOPE__DSO) {
		fputs(*place->dso == '[' ? " " : " [", p->out);
		print_name(p, place->dso, false);
		fputs(*place->dso == '[' ? "" : "]", p->out);
	}
	fprintf(p->out, "%s%s\n", *pmu ? " on " : "", pmu);
}

static const char *place_title(const struct readings *r)
{
	return scope_kind__name(r->scopes[r->nr_scopes > 1].kind);
}

static void print_share(const struct printer *p, const struct topdown_row *row, int node)
{
	const struct metric_value *value = topdown__value(row->tree, node, row->scope);
	double noise =
		metrics__noise(row->tree->binder.m, row->tree->nodes[node].metric, row->scope);
	char share[FORMAT_FIXED_LEN], error[FORMAT_FIXED_LEN] = "";

	if (isnan(value->value)) {
		fprintf(p->out, " %*s", SHARE_WIDTH,
			value->verdict == VERDICT__INVALID ? "withheld" : "-");
		return;
	}
	format__fixed(share, value->value, 1);
	if (!isnan(noise))
		format__fixed(error, fmin(noise, 99), noise < 9.95);
	color_fprintf(p->out, row__color(row, node), " %5s%c%s%-3s", share,
		      value->verdict == VERDICT__SUSPECT ? '?' : ' ', *error ? "+-" : "  ", error);
}

static void print_function(const struct printer *p, const struct topdown *topdown,
			   const struct topdown_row *row)
{
	double ipc = row__outcome(row)->instructions / row__outcome(row)->cycles;
	double cycles = topdown__cycles_percent(topdown, row);
	const struct topdown_tree *tree = row->tree;
	int deeper = 0;

	fprintf(p->out, isfinite(cycles) ? " %6.2f%%" : "       -", cycles);
	for (int node = 0; node < tree->nr_nodes; node++) {
		if (tree->nodes[node].parent < 0)
			print_share(p, row, node);
	}
	fprintf(p->out, isfinite(ipc) ? " %5.2f" : "     -", ipc);
	fprintf(p->out, "  %-*s ", NODE_WIDTH, row__bottleneck(row));
	print_place(p, row__place(row), tree->binder.pmu);
	/* Level 2 goes on a line of its own, for the nodes of level 1 that matter. */
	for (int node = 0; node < tree->nr_nodes; node++) {
		const struct metric *metric = topdown__metric(tree, node);

		if (metric->level < 2 || (!p->all && !topdown__is_shown(tree, node, row->scope)))
			continue;
		fprintf(p->out, "%*s %s", deeper++ ? 0 : 9, "", node_name__bare(metric->name));
		print_share(p, row, node);
	}
	if (deeper)
		fputc('\n', p->out);
	print_callers(p, row->scope);
}

static void print_tree(const struct printer *p, const struct topdown *topdown,
		       const struct topdown_tree *tree)
{
	for (int node = 0; *tree->binder.pmu && node < tree->nr_nodes; node++) {
		if (tree->nodes[node].parent < 0 && topdown__lacks(tree, node))
			fprintf(p->out, "# %s lacks %s, so it has no %s\n", tree->binder.pmu,
				topdown__lacks(tree, node), topdown__metric(tree, node)->name);
	}
	fputs("#\n# cycles", p->out);
	for (int node = 0; node < tree->nr_nodes; node++) {
		if (tree->nodes[node].parent < 0)
			fprintf(p->out, " %*s", SHARE_WIDTH,
				node_name__title(topdown__metric(tree, node)->name));
	}
	fprintf(p->out, "   IPC  %-*s %s\n", NODE_WIDTH, "bottleneck",
		place_title(tree->binder.m->r));
	topdown__for_each_row(topdown) {
		if (row->tree == tree)
			print_function(p, topdown, row);
	}
	fputc('\n', p->out);
}

void print_functions(struct printer *p, const struct view *view)
{
	const struct readings *r = &view->result->readings;
	const struct topdown *topdown = view->topdown;
	const struct topdown_tree *busiest = topdown__row_of(topdown, 0).tree;

	fprintf(p->out, "# Top-down of %ld samples on %s: %% of %s +- its standard error\n",
		r->scopes->samples, r->model.name, topdown__metric(topdown->trees, 0)->domain);
	print_tree(p, topdown, busiest);
	for (int t = 0; t < topdown->nr_trees; t++) {
		if (&topdown->trees[t] != busiest)
			print_tree(p, topdown, &topdown->trees[t]);
	}
	printer__findings(p, view);
}

/* Cycles, if there are any; else what the sizes are in. */
static const char *measure_of(const struct readings *r)
{
	const char *first = NULL;

	for (int i = 0; i < r->nr_events; i++) {
		if (!readings__count(r, i, 0)->value)
			continue;
		if (r->events[i].id.kind == EVENT__CYCLES)
			return "cycles";
		if (!first && readings__count(r, i, 0)->value == r->scopes->size)
			first = r->events[i].label;
	}
	return first ?: "size";
}

static void print_ratio(const struct printer *p, const struct metrics *m, int at, int scope)
{
	const struct metric_value *value = metrics__value(m, at, scope);
	const struct metric *metric = &m->items[at];
	int width = strlen(metric->pmu) + !!*metric->pmu + strlen(metric->name);
	char number[FORMAT_FIXED_LEN], error[FORMAT_FIXED_LEN], text[3 * FORMAT_FIXED_LEN] = "-";

	if (!isnan(value->value)) {
		format__fixed(number, value->value, 2);
		format__fixed(error, fmin(metrics__noise(m, at, scope), 99), 2);
		scnprintf(text, sizeof(text), "%s%s%c+-%-5s", number, metric->percent ? "%" : "",
			  value->verdict == VERDICT__SUSPECT ? '?' : ' ', error);
	}
	fprintf(p->out, "  %*s", max(width, RATIO_WIDTH), text);
}

static void print_ratios_text(const struct printer *p, const struct metrics *m, const int *shown,
			      int nr)
{
	const struct readings *r = m->r;
	int width = max_t(int, strlen(measure_of(r)), 7);
	char title[128];

	fprintf(p->out, "# %ld samples%s\n#\n# %*s", r->scopes->samples,
		nr ? ": the ratios that their events allow, +- the standard error" : "", width,
		measure_of(r));
	for (int i = 0; i < nr; i++) {
		const struct metric *metric = &m->items[shown[i]];

		scnprintf(title, sizeof(title), "%s%s%s", metric->pmu, *metric->pmu ? "/" : "",
			  metric->name);
		fprintf(p->out, "  %*s", RATIO_WIDTH, title);
	}
	fprintf(p->out, "  %s\n", place_title(r));
	for (int scope = 0; scope < r->nr_scopes; scope++) {
		fprintf(p->out, " %*.2f%%", width,
			fmax(100 * r->scopes[scope].size / r->scopes->size, 0));
		for (int i = 0; i < nr; i++)
			print_ratio(p, m, shown[i], scope);
		fputs("  ", p->out);
		print_place(p, &r->scopes[scope], "");
		print_callers(p, scope);
	}
	fputc('\n', p->out);
}

static void print_ratios_json(const struct printer *p, const struct metrics *m, const int *shown,
			      int nr)
{
	const struct readings *r = m->r;
	const char *share = strcmp(measure_of(r), "cycles") ? "percent" : "cycles-percent";
	struct fields f;

	fields__init(&f, p, /*header=*/false);
	for (int scope = 0; scope < r->nr_scopes; scope++) {
		const struct place *place = &r->scopes[scope];

		fields__text(&f, "scope", place->name);
		fields__text(&f, "bottleneck", NULL);
		fields__text(&f, "scope-kind", scope_kind__name(place->kind));
		fields__text(&f, "dso", place->dso);
		fields__number(&f, share, 100 * place->size / r->scopes->size, 2);
		fields__number(&f, "samples", place->samples, 0);
		fields__texts(&f, "nodes", NULL, 0);
		fields__list(&f, "metrics");
		for (int i = 0; i < nr; i++) {
			const struct metric_value *value = metrics__value(m, shown[i], scope);
			const struct metric *metric = &m->items[shown[i]];

			fields__item(&f);
			fields__text(&f, "name", metric->name);
			fields__number(&f, "value", value->value, 4);
			fields__text(&f, "unit", metric->percent ? "%" : metric->unit);
			fields__text(&f, "verdict", verdict__name(value->verdict));
			fields__number(&f, "stderr", metrics__noise(m, shown[i], scope), 4);
			fields__text(&f, "event", r->events[metric->event].label);
		}
		fields__end_list(&f);
		fields__end_line(&f);
	}
}

void print_ratios(struct printer *p, const struct view *view)
{
	const struct metrics *m = &view->result->metrics;
	int *shown = NULL, nr = 0;

	/* A ratio of events that took no samples at all is of no use. */
	for (int i = 0; i < m->nr; i++) {
		if (m->items[i].origin == METRIC__SHADOW &&
		    readings__count(m->r, m->items[i].event, 0)->value &&
		    !isnan(metrics__value(m, i, 0)->value))
			*array__add(shown, nr) = i;
	}
	if (p->format == PRINT__TEXT)
		print_ratios_text(p, m, shown, nr);
	else
		print_ratios_json(p, m, shown, nr);
	free(shown);
	printer__findings(p, view);
}

/* Of the whole, so that all add up. For a node that has children, it is what those leave. */
static double wall_percent(const struct topdown *wall, int scope, int node)
{
	const struct readings *r = &wall->result->readings;
	struct wall_times times;
	double ns;

	readings__get_wall_times(r, scope, &times);
	ns = times.ns[node];
	for (int child = node + 1; node != WALL__RUNNABLE && child < WALL__NR_NODES; child++) {
		if (wall->trees->nodes[child].parent == node)
			ns -= fmax(times.ns[child], 0);
	}
	return 100 * ns / r->scopes->size;
}

void print_wall_functions(struct printer *p, const struct view *view)
{
	static const int columns[] = {
		WALL__USER, WALL__KERNEL, WALL__RUNNING, WALL__RUNNABLE,
		WALL__SLEEP, WALL__LOCK, WALL__DISK, WALL__PEER, WALL__BLOCKED,
	};
	const struct readings *r = &view->result->readings;
	const struct topdown *wall = view->wall;
	bool has_waits = !isnan(topdown__value(wall->trees, WALL__BLOCKED, 0)->value);
	int shown[ARRAY_SIZE(columns)], nr = 0;

	fputs(has_waits ? "# Wall clock" : "# Running time", p->out);
	if (!isnan(r->seconds))
		fprintf(p->out, " of %.3f seconds", r->seconds);
	fprintf(p->out, ", from %ld samples: %% of all of it\n#\n#    time", r->scopes->samples);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		int node = columns[i];
		bool is_rest = node == WALL__RUNNING || node == WALL__BLOCKED;

		if (isnan(topdown__value(wall->trees, node, 0)->value) ||
		    (is_rest && !(wall_percent(wall, 0, node) >= 0.05)))
			continue;
		shown[nr++] = node;
		fprintf(p->out, " %*s", WALL_WIDTH, wall_clock__name(node) + strlen("wall_"));
	}
	fprintf(p->out, "  %-14s %s\n", "bottleneck", place_title(r));
	topdown__for_each_row(wall) {
		fprintf(p->out, " %7.2f%%", topdown__cycles_percent(wall, row));
		for (int i = 0; i < nr; i++) {
			double percent = wall_percent(wall, row->scope, shown[i]);
			char number[FORMAT_FIXED_LEN] = ".";

			if (percent >= 0.05)
				format__fixed(number, percent, 1);
			color_fprintf(p->out, row__color(row, shown[i]), " %*s", WALL_WIDTH,
				      number);
		}
		fprintf(p->out, "  %-14s ", row__bottleneck(row));
		print_place(p, row__place(row), "");
		print_callers(p, row->scope);
	}
	fputc('\n', p->out);
	printer__findings(p, view);
}
