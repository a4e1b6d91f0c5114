// SPDX-License-Identifier: GPL-2.0
/* Samples that make no tree: each function's size, and the shadow metrics of its events. */
#include <math.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/core/result.h"
#include "analysis/print/fields.h"
#include "analysis/print/print.h"
#include "analysis/tree/view.h"
#include "util/format.h"

#define MIN_WIDTH 16

static double percent_of(const struct readings *r, int scope)
{
	return 100 * r->scopes[scope].size / r->scopes->size;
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

/* A ratio of events that took no samples at all is of no use. */
static bool is_shown(const struct metrics *m, int metric)
{
	return m->items[metric].origin == METRIC__SHADOW &&
	       readings__count(m->r, m->items[metric].event, 0)->value &&
	       !isnan(metrics__value(m, metric, 0)->value);
}

static int print_title(FILE *out, const struct metric *metric)
{
	char title[128];

	scnprintf(title, sizeof(title), "%s%s%s", metric->pmu, *metric->pmu ? "/" : "",
		  metric->name);
	if (out)
		fprintf(out, "  %*s", MIN_WIDTH, title);
	return max_t(int, strlen(title), MIN_WIDTH);
}

static void print_ratio(const struct printer *p, const struct metrics *m, int metric, int scope)
{
	const struct metric_value *value = metrics__value(m, metric, scope);
	char number[FORMAT_FIXED_LEN], error[FORMAT_FIXED_LEN], text[3 * FORMAT_FIXED_LEN] = "-";

	if (!isnan(value->value)) {
		format__fixed(number, value->value, 2);
		format__fixed(error, fmin(metrics__noise(m, metric, scope), 99), 2);
		scnprintf(text, sizeof(text), "%s%s%c+-%-5s", number,
			  m->items[metric].percent ? "%" : "",
			  value->verdict == VERDICT__SUSPECT ? '?' : ' ', error);
	}
	fprintf(p->out, "  %*s", print_title(NULL, &m->items[metric]), text);
}

static void print_text(struct printer *p, const struct view *view)
{
	const struct metrics *m = &view->result->metrics;
	const struct readings *r = m->r;
	int width = max_t(int, strlen(measure_of(r)), 7);
	bool any = false;

	for (int i = 0; i < m->nr; i++)
		any |= is_shown(m, i);
	fprintf(p->out, "# %ld samples%s\n#\n# %*s", r->scopes->samples,
		any ? ": the ratios that their events allow, +- the standard error" : "", width,
		measure_of(r));
	for (int i = 0; i < m->nr; i++) {
		if (is_shown(m, i))
			print_title(p->out, &m->items[i]);
	}
	fprintf(p->out, "  %s\n", scope_kind__name(r->scopes[r->nr_scopes > 1].kind));
	for (int scope = 0; scope < r->nr_scopes; scope++) {
		fprintf(p->out, " %*.2f%%", width, fmax(percent_of(r, scope), 0));
		for (int i = 0; i < m->nr; i++) {
			if (is_shown(m, i))
				print_ratio(p, m, i, scope);
		}
		fputs("  ", p->out);
		print_place(p, &r->scopes[scope]);
		fputc('\n', p->out);
		print_callers(p, scope);
	}
	fputc('\n', p->out);
}

static void print_json_metric(const struct printer *p, const struct metrics *m, int at, int scope)
{
	const struct metric_value *value = metrics__value(m, at, scope);
	const struct metric *metric = &m->items[at];
	const struct field fields[] = {
		FIELD_TEXT("name", metric->name, false),
		FIELD_NUMBER("value", value->value, 4, false),
		FIELD_TEXT("unit", metric->percent ? "%" : metric->unit, false),
		FIELD_TEXT("verdict", verdict__name(value->verdict), false),
		FIELD_NUMBER("stderr", metrics__noise(m, at, scope), 4, false),
		FIELD_TEXT("event", m->r->events[metric->event].label, false),
	};

	printer__fields(p, fields, ARRAY_SIZE(fields), true);
}

static void print_json_row(const struct printer *p, const struct metrics *m, int scope)
{
	const struct place *place = &m->r->scopes[scope];
	bool of_cycles = !strcmp(measure_of(m->r), "cycles");
	const struct field fields[] = {
		FIELD_TEXT("scope", place->name, false),
		FIELD_TEXT("bottleneck", NULL, false),
		FIELD_TEXT("scope-kind", scope_kind__name(place->kind), false),
		FIELD_TEXT("dso", place->dso, false),
		FIELD_NUMBER(of_cycles ? "cycles-percent" : "percent", percent_of(m->r, scope), 2,
			     false),
		FIELD_NUMBER("samples", place->samples, 0, false),
	};

	fputc('{', p->out);
	printer__fields(p, fields, ARRAY_SIZE(fields), true);
	fputs(", \"nodes\": [], \"metrics\": [", p->out);
	for (int i = 0, nr = 0; i < m->nr; i++) {
		if (!is_shown(m, i))
			continue;
		fputs(nr++ ? ", {" : "{", p->out);
		print_json_metric(p, m, i, scope);
		fputc('}', p->out);
	}
	fputs("]}\n", p->out);
}

void print_ratios(struct printer *p, const struct view *view)
{
	if (p->format == PRINT__TEXT)
		print_text(p, view);
	for (int scope = 0; p->format == PRINT__JSON && scope < view->result->readings.nr_scopes;
	     scope++)
		print_json_row(p, &view->result->metrics, scope);
	printer__findings(p, view);
}
