// SPDX-License-Identifier: GPL-2.0
/* Level 1 of many scopes or intervals, a row each. */
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/core/result.h"
#include "analysis/print/print.h"
#include "analysis/tree/topdown.h"
#include "color.h"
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

static void print_header(const struct printer *p, const struct topdown_tree *tree, int width)
{
	fputc('#', p->out);
	if (readings__is_interval(tree->binder.m->r))
		fprintf(p->out, "%8s ", "time");
	fprintf(p->out, "%-*s", width, width ? "scope" : "");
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
	char number[COLUMN_WIDTH + FORMAT_FIXED_LEN + 2];
	int len;

	if (isnan(value->value))
		return fprintf(p->out, " %*s", COLUMN_WIDTH,
			       value->verdict == VERDICT__INVALID ? "withheld" : "- ");
	/* There can be millions of these, and printf() would be most of their cost. */
	memset(number, ' ', COLUMN_WIDTH);
	len = format__fixed(number + COLUMN_WIDTH, value->value, 1);
	strcpy(number + COLUMN_WIDTH + len, value->verdict == VERDICT__SUSPECT ? "%?" : "% ");
	if (value->over == 1)
		color_fprintf(p->out, row__color(row, node), "%s", number + len + 1);
	else
		fputs(number + len + 1, p->out);
	return COLUMN_WIDTH + 1;
}

static void print_row(const struct printer *p, const struct topdown_row *row, int width, int folded)
{
	const struct topdown_outcome *outcome = row__outcome(row);
	const struct readings *r = row->tree->binder.m->r;
	char buf[256], number[FORMAT_FIXED_LEN];
	const char *label = row__label(row, buf, sizeof(buf));
	int used, room;

	format__fixed(number, r->timestamp, 3);
	used = fprintf(p->out, readings__is_interval(r) ? " %8s " : " ", number);
	used += fprintf(p->out, "%-*.*s", width, format__cut(label, width), label);
	for (int node = 0; node < row->tree->nr_nodes; node++) {
		if (row->tree->nodes[node].parent < 0)
			used += print_share(p, row, node);
	}
	if (row__place(row)->kind == SCOPE__REST) {
		fprintf(p->out, "  of %d more\n", folded);
	} else if (outcome->bottleneck < 0) {
		fputs(outcome->undecided ? "  unknown\n" : "  none\n", p->out);
	} else {
		const char *name = topdown__metric(row->tree, outcome->bottleneck)->name;
		int len = format__fixed(number, topdown__value(row->tree, outcome->bottleneck,
							       row->scope)->value, 1);

		/* A line that wrapped would push the top of the screen away. */
		room = p->columns ? max(p->columns - used - len - 5, 0) : INT_MAX;
		fprintf(p->out, "  %.*s %s%%%s\n", room, p->columns ? node_name__bare(name) : name,
			number, p->columns ? "" : " <==");
	}
}

void print_table(struct printer *p, const struct topdown *topdown)
{
	const struct readings *r = &topdown->result->readings;
	bool interval = readings__is_interval(r);
	int width = 0, idle = 0;
	char buf[256];

	topdown__for_each_row(topdown)
		width = max_t(int, width, strlen(row__label(row, buf, sizeof(buf))));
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
}
