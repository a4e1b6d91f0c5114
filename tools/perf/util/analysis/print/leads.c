// SPDX-License-Identifier: GPL-2.0
/* The miss rates and mixes under a node that has no children. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/alloc.h"
#include "analysis/print/print.h"
#include "analysis/tree/topdown.h"
#include "strbuf.h"
#include "util/format.h"

static double value_of(const struct topdown_row *row, int node, int lead)
{
	return metrics__value(row->tree->binder.m, row->tree->nodes[node].leads[lead],
			      row->scope)->value;
}

bool row__has_leads(const struct topdown_row *row, int node)
{
	for (int i = 0; i < row->tree->nodes[node].nr_leads; i++) {
		if (!isnan(value_of(row, node, i)))
			return true;
	}
	return false;
}

/* Arm's tables write "percent of operations", and MPKI is no word for everyone. */
static void print_unit(FILE *out, const struct metric *metric, bool suspect)
{
	const char *unit = metric->unit, *of = strstr(unit, " of ");

	if (metric->percent && !of) {
		fputs(suspect ? "%?" : "%", out);
		return;
	}
	fprintf(out, "%c%c", metric->percent ? '%' : ' ', suspect ? '?' : ' ');
	if (of)
		fputs(of, out);
	else if (strstr(unit, "PKI"))
		fputs(" in 1000 instructions", out);
	else
		fprintf(out, " %s", unit);
}

void print_leads(const struct printer *p, const struct topdown_row *row, int node, int name_width)
{
	const struct topdown_node *self = &row->tree->nodes[node];
	const struct metrics *m = row->tree->binder.m;
	int indent = 2 * topdown__metric(row->tree, node)->level;

	for (int i = 0; i < self->nr_leads; i++) {
		const struct metric_value *value = metrics__value(m, self->leads[i], row->scope);
		const struct metric *metric = &m->items[self->leads[i]];

		if (isnan(value->value))
			continue;
		fprintf(p->out, " %*s%-*s%6.*f", indent, "", name_width - indent, metric->name,
			metric->percent ? 1 : 2, value->value);
		print_unit(p->out, metric, value->verdict == VERDICT__SUSPECT);
		fputc('\n', p->out);
	}
}

void print_leads_json(const struct printer *p, const struct topdown_row *row, int node)
{
	const struct topdown_node *self = &row->tree->nodes[node];
	int nr = 0;

	for (int i = 0; i < self->nr_leads; i++) {
		if (isnan(value_of(row, node, i)))
			continue;
		fprintf(p->out, "%s\"%s\"", nr++ ? ", " : ", \"look-at\": [",
			row->tree->binder.m->items[self->leads[i]].name);
	}
	if (nr)
		fputc(']', p->out);
}

static int is_named(const struct pmu_metric *metric, void *name)
{
	return pmu_metric__is_named(metric, name);
}

void print_lead_names(const struct printer *p, const struct topdown_row *row, int node)
{
	const struct topdown_tree *tree = row->tree;
	char *names = must_strdup(tree->nodes[node].lead->metrics), *rest = names, *name;
	struct strbuf text = STRBUF_INIT;

	while ((name = strsep(&rest, ";"))) {
		if (cpu_model__iterate_metrics(&tree->binder.m->r->model, tree->binder.pmu,
					       is_named, name))
			strbuf_addf(&text, "%s%s", text.len ? ", " : "", name);
	}
	strbuf_addch(&text, '.');
	format__wrap(p->out, " Look at: ", " ", text.buf);
	strbuf_release(&text);
	free(names);
}
