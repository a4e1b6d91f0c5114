// SPDX-License-Identifier: GPL-2.0
/* The trees for a reader: that of elapsed time, those of the counters, findings and advice. */
#include <math.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/print/print.h"
#include "analysis/sites/location.h"
#include "analysis/tree/view.h"
#include "analysis/tree/wall-clock.h"
#include "pmu-events/topdown-tables.h"
#include "util/color.h"

#define NAME_WIDTH	36
#define BAR_WIDTH	10
#define CAUSE_WIDTH	24
#define WALL_NAME_WIDTH	22
#define WALL_BAR_WIDTH	20
/* In percent of the time. A child or a remark that has less is shown only with --td-all. */
#define LEAST_SHOWN	0.5
/* With fewer points of waiting for a CPU, the row of the tree says enough. */
#define LEAST_STARVED	25

/* With @node -1, a share that no node has. */
static void print_share(const struct printer *p, const struct topdown_row *row, int node,
			double percent)
{
	const struct topdown_tree *tree = row->tree;
	double noise = NAN;
	bool suspect = false;

	if (node >= 0) {
		noise = metrics__noise(tree->binder.m, tree->nodes[node].metric, row->scope);
		suspect = topdown__value(tree, node, row->scope)->verdict == VERDICT__SUSPECT;
	}
	color_fprintf(p->out, node < 0 ? "" : row__color(row, node), "%6.1f%%", percent);
	fputc(suspect ? '?' : ' ', p->out);
	if (tree->binder.m->noise)
		fprintf(p->out, isnan(noise) ? "       " : " +-%4.1f", noise);
	fputc(' ', p->out);
}

static void print_node(const struct printer *p, const struct topdown_row *row, int node)
{
	const struct metric *metric = topdown__metric(row->tree, node);
	const struct metric_value *value = topdown__value(row->tree, node, row->scope);
	const char *lacks = topdown__lacks(row->tree, node);
	bool wall = topdown_tree__is_wall_clock(row->tree);
	int indent = 2 * (metric->level - 1);

	fprintf(p->out, " %*s%-*s", indent, "", (wall ? WALL_NAME_WIDTH : NAME_WIDTH) - indent,
		metric->name);
	if (wall && isnan(value->value)) {
		fprintf(p->out, " unknown%s",
			row->tree->nodes[node].parent == WALL__RUNNING ? ": too few samples" : "");
	} else if (wall) {
		print_share(p, row, node, value->value);
		printer__bar(p, value->value, WALL_BAR_WIDTH);
	} else if (value->verdict == VERDICT__INVALID) {
		fputs(" withheld", p->out);
	} else if (lacks) {
		fputs(" unavailable: no", p->out);
		if (strlen(lacks) > 26)
			fprintf(p->out, "\n%*s", indent + 4, "");
		fprintf(p->out, " %s", lacks + (*lacks == '#' && strchr(lacks, ' ')));
	} else if (value->verdict == VERDICT__UNAVAILABLE) {
		fprintf(p->out, " unavailable: %s",
			value->flags & VALUE__ABSENT ? "not counted here" : "nothing to divide by");
	} else {
		print_share(p, row, node, value->value);
		fprintf(p->out, "%-6s ", metric->domain);
		printer__bar(p, value->value, BAR_WIDTH);
		fprintf(p->out, value->flags & VALUE__SENT ? " sent" : " %3.0f%%",
			100 * value->share);
	}
	if (node == row__outcome(row)->bottleneck)
		color_fprintf(p->out, row__color(row, node), " <==");
	fputc('\n', p->out);
}

/* A miss rate or a mix, under a node that has no children. */
static void print_lead(const struct printer *p, const struct metrics *m, int lead, int scope,
		       int indent)
{
	const struct metric_value *value = metrics__value(m, lead, scope);
	const struct metric *metric = &m->items[lead];
	const char *of = strstr(metric->unit, " of ");
	bool suspect = value->verdict == VERDICT__SUSPECT;

	if (isnan(value->value))
		return;
	fprintf(p->out, " %*s%-*s%6.*f%c%s", indent, "", NAME_WIDTH - indent, metric->name,
		metric->percent ? 1 : 2, value->value, metric->percent ? '%' : ' ',
		suspect ? "?" : "");
	/* Arm's tables write "percent of operations", and MPKI is no word for everyone. */
	if (of)
		fprintf(p->out, "%*s%s", !suspect, "", of);
	else if (!metric->percent)
		fprintf(p->out, "%*s %s", !suspect, "",
			strstr(metric->unit, "PKI") ? "in 1000 instructions" : metric->unit);
	fputc('\n', p->out);
}

static void print_cause(const struct printer *p, const struct metrics *m, int metric, int scope)
{
	const struct metric_value *value = metrics__value(m, metric, scope);
	const struct topdown_cause *cause = m->items[metric].key;
	const char *lacks = metric__lacks(m, &m->items[metric]);

	if (isnan(value->value)) {
		const char *why = value->verdict == VERDICT__INVALID ? "withheld" : "unavailable";

		fprintf(p->out, " %7s  %-*s %s%s\n", "- ", CAUSE_WIDTH, cause->title,
			lacks ? "no " : "", lacks ?: why);
		return;
	}
	fprintf(p->out, " %5.1f%%%c  %-*s", value->value,
		value->verdict == VERDICT__SUSPECT ? '?' : ' ', CAUSE_WIDTH, cause->title);
	/* Amdahl's law, were the cost to vanish and nothing to take its place. */
	if (cause->nodes && value->value < 100)
		fprintf(p->out, " %5.2fx  %s", 100 / (100 - fmax(value->value, 0)), cause->nodes);
	fputc('\n', p->out);
}

static void print_causes(const struct printer *p, const struct topdown_row *row)
{
	int *order = must_alloc(row->tree->nr_causes, sizeof(*order));

	topdown_tree__rank_causes(row->tree, row->scope, order);
	fprintf(p->out, "   cost   %-*s at best  nodes behind it\n", CAUSE_WIDTH - 1, "cause");
	for (int i = 0; i < row->tree->nr_causes; i++)
		print_cause(p, row->tree->binder.m, order[i], row->scope);
	fputc('\n', p->out);
	free(order);
}

static void print_heading(const struct printer *p, const struct topdown_row *row)
{
	const struct topdown_outcome *outcome = row__outcome(row);
	const struct readings *r = row->tree->binder.m->r;
	u8 levels = row->tree->binder.exclude & (EVENT_EXCLUDE_USER | EVENT_EXCLUDE_KERNEL);
	char buf[256];
	const char *place = row__label(row, buf);

	fprintf(p->out, " Top-down of %s%s%s%s", place, *place ? " on " : "",
		*r->model.id ? r->model.name : "an unnamed CPU",
		levels == EVENT_EXCLUDE_KERNEL ? ", user space only" :
		levels == EVENT_EXCLUDE_USER ? ", kernel only" : "");
	fprintf(p->out, readings__is_interval(r) ? ", at %.3f s\n" : "\n", r->timestamp);
	if (!isnan(r->seconds))
		fprintf(p->out, " %18.3f seconds\n", r->seconds);
	if (!isnan(outcome->cpus_utilized)) {
		fprintf(p->out, " %18.3f CPUs utilized", outcome->cpus_utilized);
		if (outcome->ghz > 0)
			fprintf(p->out, ", %.2f GHz", outcome->ghz);
		fprintf(p->out, isnan(outcome->kernel) ? "\n" : ", %.0f%% in the kernel\n",
			100 * outcome->kernel);
	}
	if (outcome->time < 0.9995)
		fprintf(p->out, " %17.1f%% of the time on this kind of core\n",
			100 * outcome->time);
	if (!isnan(outcome->instructions)) {
		fprintf(p->out, " %'18.0f instructions", outcome->instructions);
		fprintf(p->out, outcome->cycles > 0 ? ", %.2f per cycle\n" : "\n",
			outcome->instructions / outcome->cycles);
	}
}

static void print_tree(const struct printer *p, const struct topdown_row *row)
{
	const struct topdown_tree *tree = row->tree;

	print_heading(p, row);
	fprintf(p->out, "\n %*s%s  %-*s counted\n", NAME_WIDTH + 7, "share",
		tree->binder.m->noise ? "       " : "", BAR_WIDTH + 4, "of");
	for (int node = 0; node < tree->nr_nodes; node++) {
		const struct topdown_node *self = &tree->nodes[node];
		bool with_leads = p->all || topdown__value(tree, node, row->scope)->over;

		if (self->skipped || !(p->all || topdown__is_shown(tree, node, row->scope)))
			continue;
		print_node(p, row, node);
		for (int i = 0; with_leads && i < self->nr_leads; i++)
			print_lead(p, tree->binder.m, self->leads[i], row->scope,
				   2 * topdown__metric(tree, node)->level);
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
		if (!interval && (topdown->level > 1 || p->columns || topdown->trees->nr_causes))
			print_tree(p, &topdown->worst);
		return;
	}
	topdown__for_each_row(topdown) {
		if (p->all || !row__outcome(row)->idle)
			print_tree(p, row);
	}
}

/* What no node has: whom the runnable threads stood behind, and blocking of no known cause. */
static void print_remark(const struct printer *p, const struct topdown_row *row, const char *text,
			 double percent)
{
	if (!(percent >= LEAST_SHOWN))
		return;
	fprintf(p->out, "   %-*s", WALL_NAME_WIDTH - 2, text);
	print_share(p, row, -1, percent);
	printer__bar(p, percent, WALL_BAR_WIDTH);
	fputc('\n', p->out);
}

static void print_wall_clock(const struct printer *p, const struct topdown *wall)
{
	const struct topdown_row row = { wall->trees, 0 };
	const struct readings *r = &wall->result->readings;
	double point, unexplained, threads = row__outcome(&row)->cpus_utilized;
	double seconds = r->seconds;
	struct wall_times times;
	const double *ns = times.ns;

	readings__get_wall_times(r, row.scope, &times);
	point = wall_times__elapsed(&times) / 100;
	if (isnan(seconds) || (p->location && p->location->region))
		seconds = point / 1e7;
	fprintf(p->out, " Wall clock: %.3f seconds", seconds);
	fprintf(p->out, isnan(threads) ? "\n" : ", with %.2f threads running on average\n",
		threads);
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
		fprintf(p->out,
			" It is saturated: its threads wait for a CPU behind each other.%s\n\n",
			ns[WALL__SATURATED] > 0 ? "\n The tree has that time as running." : "");
	else if (wall_times__queue(&times) == WALL_QUEUE__OTHERS &&
		 ns[WALL__RUNNABLE] >= LEAST_STARVED * point && !wall_times__are_idle(&times))
		fputs(" It is starved: it waits for a CPU mostly behind other programs.\n\n",
		      p->out);
}

static void print_wall_clock_line(const struct printer *p, const struct topdown *wall)
{
	int bottleneck = wall->trees->outcomes->bottleneck;

	fprintf(p->out, " %8.3f  wall clock: %.1f%% running, %.1f%% runnable, %.1f%% blocked%s%s\n",
		wall->result->readings.timestamp,
		topdown__value(wall->trees, WALL__RUNNING, 0)->value,
		topdown__value(wall->trees, WALL__RUNNABLE, 0)->value,
		topdown__value(wall->trees, WALL__BLOCKED, 0)->value, bottleneck < 0 ? "" : "; ",
		bottleneck < 0 ? "" : topdown__metric(wall->trees, bottleneck)->name);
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
	if (!interval)
		printer__advice(p, view);
}
