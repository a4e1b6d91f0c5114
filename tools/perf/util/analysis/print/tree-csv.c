// SPDX-License-Identifier: GPL-2.0
/* A line for each node of each row; then, with no level, its other metrics and events. */
#include <math.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/print/fields.h"
#include "analysis/print/print.h"
#include "analysis/print/tree-fields.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"

/* The fields of a row start each of its lines, and are formatted once. */
struct prefix {
	struct printer printer;
	char *text;
	size_t len;
};

static void print_line(const struct printer *p, const struct prefix *prefix,
		       const struct topdown_row *row, int metric, int node)
{
	fwrite_unlocked(prefix->text, 1, prefix->len, p->out);
	print_metric_fields(p, row, metric, node);
	putc_unlocked('\n', p->out);
}

static void print_event(const struct printer *p, const struct prefix *prefix,
			const struct stat_event *event, const struct count *count)
{
	enum verdict verdict = count__verdict(count);
	const struct field fields[] = {
		FIELD_TEXT("name", event->label, false),
		FIELD_TEXT("level", NULL, false),
		FIELD_TEXT("parent", NULL, false),
		FIELD_NUMBER("value",
			     verdict < VERDICT__INVALID ? count->value * event->scale : NAN,
			     event->scale == 1 ? 0 : 2, false),
		FIELD_TEXT("unit", event->unit, false),
		FIELD_TEXT("over-threshold", NULL, false),
		FIELD_NUMBER("pcnt-running", 100 * count__share(count), 1, false),
		FIELD_TEXT("verdict", verdict__name(verdict), false),
		FIELD_TEXT("of", NULL, false),
		FIELD_TEXT("stderr", NULL, false),
		FIELD_TEXT("missing", NULL, false),
	};

	fwrite_unlocked(prefix->text, 1, prefix->len, p->out);
	printer__fields(p, fields, ARRAY_SIZE(fields), false);
	putc_unlocked('\n', p->out);
}

/* Did the user ask for it? A saved file does not say, so assume not if a tree would need it. */
static bool is_users_own(const struct metrics *m, int event)
{
	enum event_kind kind = m->r->events[event].id.kind;
	bool own = m->r->events[event].typed;

	for (int i = 0; own && !m->r->on_host && i < m->nr_operands; i++)
		own = m->operands[i].event != event;
	return own && (m->r->on_host || !kind || kind > EVENT__INSTRUCTIONS);
}

static void print_nodes(const struct printer *p, struct prefix *prefix,
			const struct topdown_row *row)
{
	const struct topdown_tree *tree = row->tree;

	rewind(prefix->printer.out);
	print_row_fields(&prefix->printer, row);
	fflush(prefix->printer.out);
	for (int node = 0; node < tree->nr_nodes; node++) {
		if (!tree->nodes[node].skipped)
			print_line(p, prefix, row, tree->nodes[node].metric, node);
	}
}

static void print_row(const struct printer *p, struct prefix *prefix, const struct topdown_row *row)
{
	const struct topdown_tree *tree = row->tree;
	const struct metrics *m = tree->binder.m;

	print_nodes(p, prefix, row);
	for (int i = 0; i < tree->nr_causes; i++)
		print_line(p, prefix, row, tree->causes[i], -1);
	for (int i = 0; i < m->nr; i++) {
		if (row__has_metric(row, i))
			print_line(p, prefix, row, i, -1);
	}
	for (int i = 0; i < m->r->nr_events; i++) {
		const struct stat_event *event = &m->r->events[i];

		if (is_users_own(m, i) && row__covers(row, event->id.pmu, event->cgroup))
			print_event(p, prefix, event, readings__count(m->r, i, row->scope));
	}
}

void print_tree_csv(struct printer *p, const struct view *view)
{
	const struct topdown *topdown = view->topdown;
	struct prefix prefix = {};

	/* With no rows printed yet, a line comes out as its keys. */
	if (!p->rows && topdown->nr_rows) {
		print_row_fields(p, topdown->rows);
		print_metric_fields(p, topdown->rows, topdown->rows->tree->nodes->metric, 0);
		fputc('\n', p->out);
		p->rows = 1;
	}
	prefix.printer = *p;
	prefix.printer.out = must_memstream(&prefix.text, &prefix.len);
	topdown__for_each_row(topdown)
		print_row(p, &prefix, row);
	if (view->wall && view__counted(view))
		print_nodes(p, &prefix, view->wall->rows);
	fclose(prefix.printer.out);
	free(prefix.text);
	printer__findings(p, view);
}
