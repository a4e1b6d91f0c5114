// SPDX-License-Identifier: GPL-2.0
/* Level 1 of many scopes or intervals, a row each; and the words that any table has for a row. */
#include <math.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/core/result.h"
#include "analysis/print/print.h"
#include "analysis/tree/topdown.h"
#include "util/color.h"
#include "util/format.h"

#define COLUMN_WIDTH	8
#define HEADER_EVERY	25	/* rows, as for -I in stat-display.c */
#define CLEAR_SCREEN	"\033[H\033[2J"

const char *node_name__title(const char *name)
{
	static const char * const titles[][2] = {
		{ "frontend", "frontend" }, { "bad_spec", "bad-spec" }, { "backend", "backend" },
		{ "retiring", "retiring" }, { "smt", "smt" },
		{ "wall_running", "running" }, { "wall_runnable", "runnable" },
		{ "wall_blocked", "blocked" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(titles); i++) {
		if (strstr(node_name__usual(name), titles[i][0]))
			return titles[i][1];
	}
	return name;
}

const char *row__color(const struct topdown_row *row, int node)
{
	int at = row__outcome(row)->bottleneck;

	while (at > node)
		at = row->tree->nodes[at].parent;
	if (topdown__value(row->tree, node, row->scope)->over != 1)
		return "";
	return at == node ? PERF_COLOR_RED : PERF_COLOR_YELLOW;
}

const char *row__label(const struct topdown_row *row, char buf[static 256])
{
	const char *name = row__place(row)->kind == SCOPE__ALL ? "" : row__place(row)->name;
	const char *pmu = row->tree->binder.pmu;

	scnprintf(buf, 256, "%s %s%s%s", name, pmu, *pmu ? " " : "", row__cgroup(row));
	/* The last bytes may be a part of a character. */
	buf[format__cut(buf, 252)] = '\0';
	return strim(format__clean(buf));
}

const char *row__bottleneck(const struct topdown_row *row)
{
	const struct topdown_outcome *outcome = row__outcome(row);

	if (outcome->bottleneck < 0)
		return outcome->undecided ? "unknown" : "none";
	return node_name__bare(topdown__metric(row->tree, outcome->bottleneck)->name);
}

static void print_header(const struct printer *p, const struct topdown_tree *tree, int width)
{
	fprintf(p->out, "#%s%-*s", readings__is_interval(tree->binder.m->r) ? "    time " : "",
		width, width ? "scope" : "");
	for (int node = 0; node < tree->nr_nodes; node++) {
		if (tree->nodes[node].parent < 0)
			fprintf(p->out, " %*s", COLUMN_WIDTH,
				node_name__title(topdown__metric(tree, node)->name));
	}
	fputs("  bottleneck\n", p->out);
}

/* Returns how many columns it took. */
static int print_share(const struct printer *p, const struct topdown_row *row, int node)
{
	const struct metric_value *value = topdown__value(row->tree, node, row->scope);
	char number[FORMAT_FIXED_LEN];

	if (isnan(value->value))
		return fprintf(p->out, " %*s", COLUMN_WIDTH,
			       value->verdict == VERDICT__INVALID ? "withheld" : "- ");
	format__fixed(number, value->value, 1);
	return color_fprintf(p->out, row__color(row, node), " %*s%%%c", COLUMN_WIDTH - 2, number,
			     value->verdict == VERDICT__SUSPECT ? '?' : ' ');
}

static void print_row(const struct printer *p, const struct topdown_row *row, int width, int folded)
{
	const struct readings *r = row->tree->binder.m->r;
	int used, room, bottleneck = row__outcome(row)->bottleneck;
	char buf[256], number[FORMAT_FIXED_LEN];
	const char *label = row__label(row, buf);

	format__fixed(number, r->timestamp, 3);
	used = fprintf(p->out, readings__is_interval(r) ? " %8s " : " ", number);
	used += fprintf(p->out, "%-*.*s", width, format__cut(label, width), label);
	for (int node = 0; node < row->tree->nr_nodes; node++) {
		if (row->tree->nodes[node].parent < 0)
			used += print_share(p, row, node);
	}
	if (row__place(row)->kind == SCOPE__REST) {
		fprintf(p->out, "  of %d more\n", folded);
		return;
	}
	if (bottleneck < 0) {
		fprintf(p->out, "  %s\n", row__bottleneck(row));
		return;
	}
	used += format__fixed(number, topdown__value(row->tree, bottleneck, row->scope)->value, 1);
	/* A line that wrapped would push the top of the screen away. */
	room = max(p->columns - used - 5, 0);
	if (p->columns)
		fprintf(p->out, "  %.*s %s%%\n", room, row__bottleneck(row), number);
	else
		fprintf(p->out, "  %s %s%% <==\n", topdown__metric(row->tree, bottleneck)->name,
			number);
}

void print_table(struct printer *p, const struct topdown *topdown)
{
	const struct readings *r = &topdown->result->readings;
	bool interval = readings__is_interval(r);
	int width = 0, idle = 0;
	char buf[256];

	topdown__for_each_row(topdown)
		width = max_t(int, width, strlen(row__label(row, buf)));
	if (r->scopes->kind == SCOPE__CPU)
		width = max_t(int, width, strlen(r->scopes[r->nr_scopes - 1].name));
	width = width ? max_t(int, width + 1, strlen("scope")) : 0;
	if (p->columns && interval) {
		fputs(CLEAR_SCREEN, p->out);
		width = min(width, p->columns / 4);
	}
	if (!p->rows || p->rows >= HEADER_EVERY || !interval || p->columns) {
		print_header(p, topdown->trees, width);
		p->rows = 0;
	}
	topdown__for_each_row(topdown) {
		if (row__outcome(row)->idle && !p->all) {
			idle++;
			continue;
		}
		print_row(p, row, width, topdown->nr_folded);
		p->rows++;
	}
	if (idle) {
		fprintf(p->out, interval ? " %8.3f " : " ", r->timestamp);
		fprintf(p->out, "(%d idle not shown; --td-all shows them)\n", idle);
	}
	if (!interval)
		fputc('\n', p->out);
}
