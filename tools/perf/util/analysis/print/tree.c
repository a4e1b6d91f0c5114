// SPDX-License-Identifier: GPL-2.0
/* The top-down result for a reader: a tree, or a table of them, then findings and advice. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/checks.h"
#include "analysis/core/result.h"
#include "analysis/print/print.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "util/color.h"
#include "util/format.h"

#define NAME_WIDTH	36
#define BAR_WIDTH	10

const char *row__color(const struct topdown_row *row, int node)
{
	int at = row__outcome(row)->bottleneck;

	while (at > node)
		at = row->tree->nodes[at].parent;
	if (topdown__value(row->tree, node, row->scope)->over != 1)
		return "";
	return at == node ? PERF_COLOR_RED : PERF_COLOR_YELLOW;
}

const char *row__label(const struct topdown_row *row, char *buf, size_t size)
{
	const char *name = row__place(row)->kind == SCOPE__ALL ? "" : row__place(row)->name;
	const char *pmu = row->tree->binder.pmu;
	char *label = must_printf("%s %s%s%s", name, pmu, *pmu ? " " : "", row__cgroup(row));

	scnprintf(buf, size, "%.*s", format__cut(label, size - 1), label);
	free(label);
	return strim(format__clean(buf));
}

static void print_node(const struct printer *p, const struct topdown_row *row, int node)
{
	const struct topdown_tree *tree = row->tree;
	const struct metric *metric = topdown__metric(tree, node);
	const struct metric_value *value = topdown__value(tree, node, row->scope);
	double noise = metrics__noise(tree->binder.m, tree->nodes[node].metric, row->scope);
	const char *color = row__color(row, node), *lacks = topdown__lacks(tree, node);
	int indent = 2 * (metric->level - 1);

	fprintf(p->out, " %*s%-*s", indent, "", NAME_WIDTH - indent, metric->name);
	if (value->verdict == VERDICT__INVALID) {
		fputs(" withheld\n", p->out);
	} else if (lacks) {
		if (strlen(lacks) > 26)
			fprintf(p->out, " unavailable: no\n %*s", indent + 4, "");
		else
			fputs(" unavailable: no ", p->out);
		fprintf(p->out, "%s\n", lacks + (*lacks == '#' && strchr(lacks, ' ')));
	} else if (value->verdict == VERDICT__UNAVAILABLE) {
		fprintf(p->out, " unavailable: %s\n",
			value->flags & VALUE__ABSENT ? "not counted here" : "nothing to divide by");
	} else {
		color_fprintf(p->out, color, "%6.1f%%", value->value);
		fputc(value->verdict == VERDICT__SUSPECT ? '?' : ' ', p->out);
		if (tree->binder.m->noise)
			fprintf(p->out, isnan(noise) ? "       " : " +-%4.1f", noise);
		fprintf(p->out, " %-6s ", metric->domain);
		printer__bar(p, value->value, BAR_WIDTH);
		if (value->flags & VALUE__SENT)
			fputs(" sent", p->out);
		else
			fprintf(p->out, " %3.0f%%", 100 * value->share);
		if (node == row__outcome(row)->bottleneck)
			color_fprintf(p->out, color, " <==");
		fputc('\n', p->out);
	}
}

static void print_activity(const struct printer *p, const struct topdown_outcome *outcome)
{
	if (!isnan(outcome->cpus_utilized)) {
		fprintf(p->out, " %18.3f CPUs utilized", outcome->cpus_utilized);
		if (outcome->ghz > 0)
			fprintf(p->out, ", %.2f GHz", outcome->ghz);
		if (!isnan(outcome->kernel))
			fprintf(p->out, ", %.0f%% in the kernel", 100 * outcome->kernel);
		fputc('\n', p->out);
	}
	if (outcome->time < 0.9995)
		fprintf(p->out, " %17.1f%% of the time on this kind of core\n",
			100 * outcome->time);
}

void print_tree(const struct printer *p, const struct topdown_row *row)
{
	const struct topdown_outcome *outcome = row__outcome(row);
	const struct topdown_tree *tree = row->tree;
	const struct readings *r = tree->binder.m->r;
	u8 levels = tree->binder.exclude & (EVENT_EXCLUDE_USER | EVENT_EXCLUDE_KERNEL);
	char buf[256];
	const char *place = row__label(row, buf, sizeof(buf));

	fprintf(p->out, " Top-down of %s%s%s%s", place, *place ? " on " : "",
		*r->model.id ? r->model.name : "an unnamed CPU",
		levels == EVENT_EXCLUDE_KERNEL ? ", user space only" :
		levels == EVENT_EXCLUDE_USER ? ", kernel only" : "");
	if (readings__is_interval(r))
		fprintf(p->out, ", at %.3f s", r->timestamp);
	fputs("\n", p->out);
	if (!isnan(r->seconds))
		fprintf(p->out, " %18.3f seconds\n", r->seconds);
	print_activity(p, outcome);
	if (!isnan(outcome->instructions)) {
		fprintf(p->out, " %'18.0f instructions", outcome->instructions);
		if (outcome->cycles > 0)
			fprintf(p->out, ", %.2f per cycle",
				outcome->instructions / outcome->cycles);
		fputc('\n', p->out);
	}
	fprintf(p->out, "\n %*s%s  %-*s counted\n", NAME_WIDTH + 7, "share",
		tree->binder.m->noise ? "       " : "", BAR_WIDTH + 4, "of");
	for (int node = 0; node < tree->nr_nodes; node++) {
		if (tree->nodes[node].skipped ||
		    !(p->all || topdown__is_shown(tree, node, row->scope)))
			continue;
		print_node(p, row, node);
		if (p->all || topdown__value(tree, node, row->scope)->over)
			print_leads(p, row, node, NAME_WIDTH);
	}
	if (metric__overlaps(topdown__metric(tree, 0)))
		fprintf(p->out,
			"\n This CPU does not count slots. These are shares of cycles, and they overlap.\n");
	fputc('\n', p->out);
	if (tree->nr_causes)
		print_causes(p, row);
}

static void print_trees(struct printer *p, const struct topdown *topdown)
{
	const struct readings *r = &topdown->result->readings;
	bool interval = readings__is_interval(r);
	bool many = interval || r->nr_scopes > 1 ||
		    strcmp(topdown->trees[0].binder.cgroup,
			   topdown->trees[topdown->nr_trees - 1].binder.cgroup);

	if (many && (!p->all || topdown->level == 1 || (interval && p->columns))) {
		print_table(p, topdown);
		if (!interval)
			fputc('\n', p->out);
		if (!interval && (topdown->level > 1 || p->columns || topdown->trees->nr_causes))
			print_tree(p, &topdown->worst);
	} else {
		topdown__for_each_row(topdown) {
			if (p->all || !row__outcome(row)->idle)
				print_tree(p, row);
		}
	}
}

void print_tree_text(struct printer *p, const struct view *view)
{
	const struct topdown *counted = view__counted(view);
	bool interval = readings__is_interval(&view->result->readings);

	if (view->wall && !interval)
		print_wall_clock(p, view->wall);
	if (counted)
		print_trees(p, counted);
	if (view->wall && interval && counted)
		print_wall_clock_line(p, view->wall);
	else if (view->wall && interval)
		print_table(p, view->wall);
	printer__findings(p, view);
	if (interval)
		return;
	/* What the counters say is beside the point for a program that mostly waits. */
	if (view->wall && !print_wall_clock_advice(p, view->wall, counted))
		return;
	if (counted)
		print_advice(p, counted);
}
