// SPDX-License-Identifier: GPL-2.0
/* The tree of elapsed time for a reader, and what to do about it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/print/print.h"
#include "analysis/tree/wall-clock.h"
#include "color.h"
#include "strbuf.h"
#include "util/format.h"

#define NAME_WIDTH	22
#define BAR_WIDTH	20
/* In percent. Less than this is shown only with --td-all, if it is a child or a remark. */
#define LEAST_SHOWN	0.5
/* With fewer points of waiting for a CPU, the row of the tree says enough. */
#define LEAST_STARVED 25

static void print_share(const struct printer *p, const char *color, double percent, bool suspect,
			double noise)
{
	color_fprintf(p->out, color, "%6.1f%%", percent);
	fputc(suspect ? '?' : ' ', p->out);
	if (noise >= 0)
		fprintf(p->out, " +-%4.1f", noise);
	else if (!isnan(noise))
		fputs("       ", p->out);
	fputc(' ', p->out);
	printer__bar(p, percent, BAR_WIDTH);
}

static void print_node(const struct printer *p, const struct topdown_row *row, int node)
{
	const struct metric *metric = topdown__metric(row->tree, node);
	const struct metric_value *value = topdown__value(row->tree, node, row->scope);
	const char *color = row__color(row, node);
	int indent = 2 * (metric->level - 1);

	fprintf(p->out, " %*s%-*s", indent, "", NAME_WIDTH - indent, metric->name);
	if (isnan(value->value)) {
		bool sampled = row->tree->nodes[node].parent == WALL__RUNNING;

		fputs(sampled ? " unknown: too few samples\n" : " unknown\n", p->out);
		return;
	}
	print_share(p, color, value->value, value->verdict == VERDICT__SUSPECT,
		    metrics__noise(row->tree->binder.m, row->tree->nodes[node].metric, row->scope));
	if (node == row__outcome(row)->bottleneck)
		color_fprintf(p->out, color, " <==");
	fputc('\n', p->out);
}

/* What no node has: whom the runnable threads stood behind, and blocking of no known cause. */
static void print_remark(const struct printer *p, const struct topdown_row *row, const char *text,
			 double percent)
{
	if (!(percent >= LEAST_SHOWN))
		return;
	fprintf(p->out, "   %-*s", NAME_WIDTH - 2, text);
	print_share(p, "", percent, false, row->tree->binder.m->noise ? -1 : NAN);
	fputc('\n', p->out);
}

void print_wall_clock(const struct printer *p, const struct topdown *wall)
{
	const struct topdown_row row = { wall->trees, 0 };
	const struct readings *r = &wall->result->readings;
	struct wall_times times;
	const double *ns = times.ns;
	double point, unexplained;

	readings__get_wall_times(r, row.scope, &times);
	point = wall_times__elapsed(&times) / 100;
	fprintf(p->out, " Wall clock: %.3f seconds", isnan(r->seconds) ? point / 1e7 : r->seconds);
	if (!isnan(row__outcome(&row)->cpus_utilized))
		fprintf(p->out, ", with %.2f threads running on average",
			row__outcome(&row)->cpus_utilized);
	fputc('\n', p->out);
	if (ns[WALL__BUSY] > 0)
		fputs(" With no exit to walk back from, shares are of the time of busy threads.\n",
		      p->out);
	else if (!isnan(ns[WALL__BUSY]))
		fputs(" On the critical path: a share is the most that removing it could gain.\n",
		      p->out);
	fputc('\n', p->out);
	for (int node = 0; node < WALL__NR_NODES; node++) {
		int parent = row.tree->nodes[node].parent;

		if (parent < 0 || p->all || (ns[parent] >= LEAST_SHOWN * point &&
					     !(ns[node] < LEAST_SHOWN * point)))
			print_node(p, &row, node);
		if (node != WALL__THROTTLED)
			continue;
		print_remark(p, &row, "(behind its own)", ns[WALL__QUEUED] / point);
		print_remark(p, &row, "(behind others)",
			     (ns[WALL__RUNNABLE] - ns[WALL__THROTTLED] - ns[WALL__QUEUED]) / point);
	}
	unexplained = ns[WALL__BLOCKED];
	for (int cause = WALL__SLEEP; cause < WALL__NR_NODES; cause++)
		unexplained -= fmax(ns[cause], 0);
	print_remark(p, &row, "(no known cause)", unexplained / point);
	fputc('\n', p->out);
	if (wall_times__queue(&times) == WALL_QUEUE__OWN)
		fputs(" It is saturated: it waits for a CPU mostly behind its own threads.\n\n",
		      p->out);
	else if (wall_times__queue(&times) == WALL_QUEUE__OTHERS &&
		 ns[WALL__RUNNABLE] >= LEAST_STARVED * point && !wall_times__are_idle(&times))
		fputs(" It is starved: it waits for a CPU mostly behind other programs.\n\n",
		      p->out);
}

void print_wall_clock_line(const struct printer *p, const struct topdown *wall)
{
	int bottleneck = wall->trees->outcomes->bottleneck;

	fprintf(p->out, " %8.3f  wall clock: %.1f%% running, %.1f%% runnable, %.1f%% blocked%s%s\n",
		wall->result->readings.timestamp,
		topdown__value(wall->trees, WALL__RUNNING, 0)->value,
		topdown__value(wall->trees, WALL__RUNNABLE, 0)->value,
		topdown__value(wall->trees, WALL__BLOCKED, 0)->value, bottleneck < 0 ? "" : "; ",
		bottleneck < 0 ? "" : topdown__metric(wall->trees, bottleneck)->name);
}

/* Only code that runs or asks for a wait can be found. */
static void print_next_step(const struct printer *p, int node)
{
	struct strbuf line = STRBUF_INIT;

	if (p->locates || node == WALL__RUNNABLE || !(p->command.workload || p->command.target))
		return;
	command__repeat(&p->command, &line, " stat --locate", /*stat=*/true);
	fprintf(p->out, " Find the code:\n  %s\n\n", line.buf);
	strbuf_release(&line);
}

bool print_wall_clock_advice(const struct printer *p, const struct topdown *wall, bool counted)
{
	const struct topdown_tree *tree = wall->trees;
	int node = tree->outcomes->bottleneck, second = tree->outcomes->runner_up;
	bool runs = node >= WALL__RUNNING && node <= WALL__KERNEL;
	struct wall_times times;
	char *text;

	readings__get_wall_times(&wall->result->readings, 0, &times);
	if (node < 0) {
		fputs(wall_times__are_idle(&times) ? " No bottleneck: it was idle.\n\n" :
						     " No bottleneck: no time was measured.\n\n",
		      p->out);
		return true;
	}
	text = must_printf("%s: %s, %.1f%% of the elapsed time. %s",
			   counted && runs ? "Most of the time" : "Bottleneck",
			   topdown__metric(tree, node)->name, topdown__value(tree, node, 0)->value,
			   tree->nodes[node].description);
	format__wrap(p->out, " ", " ", text);
	free(text);
	if (second >= 0)
		fprintf(p->out, " Too close to call: %s has %.1f%%.\n",
			topdown__metric(tree, second)->name,
			topdown__value(tree, second, 0)->value);
	if (counted && runs) {
		fputc('\n', p->out);
		return true;
	}
	format__wrap(p->out, " What helps: ", " ", wall_clock__hint(&times, node));
	fputc('\n', p->out);
	print_next_step(p, node);
	return false;
}
