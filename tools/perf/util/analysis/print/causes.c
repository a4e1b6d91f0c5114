// SPDX-License-Identifier: GPL-2.0
/* --bottlenecks in text. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/base/alloc.h"
#include "analysis/print/print.h"
#include "analysis/tree/topdown.h"
#include "pmu-events/topdown-tables.h"

#define TITLE_WIDTH 24

static void print_cause(const struct printer *p, const struct metrics *m, int metric, int scope)
{
	const struct metric_value *value = metrics__value(m, metric, scope);
	const struct topdown_cause *cause = m->items[metric].key;
	const char *lacks = metric__lacks(m, &m->items[metric]);

	if (isnan(value->value)) {
		const char *why = value->verdict == VERDICT__INVALID ? "withheld" : "unavailable";

		fprintf(p->out, " %7s  %-*s %s%s\n", "- ", TITLE_WIDTH, cause->title,
			lacks ? "no " : "", lacks ?: why);
		return;
	}
	fprintf(p->out, " %5.1f%%%c  %-*s", value->value,
		value->verdict == VERDICT__SUSPECT ? '?' : ' ', TITLE_WIDTH, cause->title);
	/* Amdahl's law, were the cost to vanish and nothing to take its place. */
	if (cause->nodes && value->value < 100)
		fprintf(p->out, " %5.2fx  %s", 100 / (100 - fmax(value->value, 0)), cause->nodes);
	fputc('\n', p->out);
}

void print_causes(const struct printer *p, const struct topdown_row *row)
{
	int *order = must_alloc(row->tree->nr_causes, sizeof(*order));

	topdown_tree__rank_causes(row->tree, row->scope, order);
	fprintf(p->out, " %7s  %-*s %6s  nodes behind it\n", "cost ", TITLE_WIDTH - 1, "cause",
		"at best");
	for (int i = 0; i < row->tree->nr_causes; i++)
		print_cause(p, row->tree->binder.m, order[i], row->scope);
	fputc('\n', p->out);
	free(order);
}
