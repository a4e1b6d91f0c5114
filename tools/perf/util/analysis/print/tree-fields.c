// SPDX-License-Identifier: GPL-2.0
#include "analysis/print/tree-fields.h"

#include <math.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/print/fields.h"
#include "analysis/print/print.h"
#include "analysis/tree/wall-clock.h"

void print_row_fields(const struct printer *p, const struct topdown_row *row)
{
	const struct topdown_outcome *outcome = row__outcome(row);
	const struct readings *r = row->tree->binder.m->r;
	/* In JSON, the wall clock's has a key of its own. */
	bool named = outcome->bottleneck >= 0 &&
		     !(p->format == PRINT__JSON && topdown_tree__is_wall_clock(row->tree));
	/* A function has its own part of the elapsed time. */
	double part = r->kind == READINGS__SAMPLES && topdown_tree__is_wall_clock(row->tree) ?
		      outcome->cycles / row->tree->outcomes->cycles : 1;
	const struct field fields[] = {
		FIELD_NUMBER("interval", r->timestamp, 9, false),
		FIELD_TEXT("scope", row__place(row)->name, false),
		FIELD_TEXT("pmu", row->tree->binder.pmu, true),
		FIELD_TEXT("cgroup", row__cgroup(row), true),
		FIELD_TEXT("cpu-model", r->model.id, false),
		FIELD_NUMBER("seconds", r->seconds * part, 9, false),
		FIELD_NUMBER("instructions", outcome->instructions, 0, false),
		FIELD_TEXT("bottleneck", !named ? NULL :
			   topdown__metric(row->tree, outcome->bottleneck)->name, false),
	};

	printer__fields(p, fields, ARRAY_SIZE(fields), true);
}

void print_metric_fields(const struct printer *p, const struct topdown_row *row, int index,
			 int node)
{
	const struct topdown_tree *tree = row->tree;
	const struct metrics *m = tree->binder.m;
	const struct metric *metric = &m->items[index];
	const struct metric_value *value = metrics__value(m, index, row->scope);
	int parent = node < 0 ? -1 : tree->nodes[node].parent;
	const char *lacks = node < 0 ? metric__lacks(m, metric) : topdown__lacks(tree, node);
	/* Without a value there is no telling; with one, what is not shown to be over is not. */
	int over = isnan(value->value) ? -1 : value->over == 1;
	const struct field fields[] = {
		FIELD_TEXT("name", metric->name, false),
		FIELD_NUMBER("level", node < 0 ? NAN : metric->level, 0, false),
		FIELD_TEXT("parent", parent < 0 ? "" : topdown__metric(tree, parent)->name, false),
		FIELD_NUMBER("value", value->value, metric->percent ? 1 : 6, false),
		FIELD_TEXT("unit", metric->percent ? "%" : metric->unit, false),
		FIELD_TRUTH("over-threshold", over, false),
		FIELD_NUMBER("pcnt-running", lacks ? NAN : 100 * value->share, 1, false),
		FIELD_TEXT("verdict", verdict__name(value->verdict), false),
		FIELD_TEXT("of", metric->domain, true),
		FIELD_NUMBER("stderr", metrics__noise(m, index, row->scope), 2,
			     m->r->kind != READINGS__SAMPLES),
		FIELD_TEXT("missing", lacks, true),
		FIELD_TRUTH("senders-figure", value->flags & VALUE__SENT ? 1 : -1, true),
	};

	printer__fields(p, fields, ARRAY_SIZE(fields) - (p->format != PRINT__JSON),
			p->format == PRINT__JSON);
}

bool row__covers(const struct topdown_row *row, const char *pmu, const char *cgroup)
{
	return (!*pmu || !strcmp(pmu, row->tree->binder.pmu)) &&
	       !strcmp(cgroup, row->tree->binder.cgroup);
}

bool row__has_metric(const struct topdown_row *row, int index)
{
	const struct metric *metric = &row->tree->binder.m->items[index];

	return metric->origin == METRIC__TABLE && !metric->hidden &&
	       row__covers(row, metric->pmu, metric->cgroup);
}
