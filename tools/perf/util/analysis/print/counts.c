// SPDX-License-Identifier: GPL-2.0
/* Counts and their metrics, laid out as stat-display.c does, for counts that have no evlist. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/core/result.h"
#include "analysis/core/shadow.h"
#include "analysis/print/print.h"
#include "analysis/tree/view.h"
#include "util/color.h"
#include "util/format.h"

#define COUNT_WIDTH	18
#define NAME_WIDTH	32
#define METRIC_WIDTH	38

struct row {
	const struct stat_result *result;
	const struct printer *p;
	int event, scope, name_width, unit_width;
	bool cgroups;
};

static const char *no_count(const struct stat_event *event, const struct count *count)
{
	if (!event->supported)
		return "<not supported>";
	return count->running ? NULL : "<not counted>";
}

static int count_decimals(const struct stat_event *event)
{
	return floor(event->scale) != event->scale || (*event->unit && strcmp(event->unit, "ns")) ?
		       2 : 0;
}

static double percent_noise(const struct readings *r, int event, int scope)
{
	double value = readings__count(r, event, scope)->value;

	if (!r->noise)
		return NAN;
	return value ? 100 * r->noise[(size_t)event * r->nr_scopes + scope] / value : 0;
}

static void print_prefix_field(const struct printer *p, const char *key, const char *text,
			       int width, bool *first)
{
	if (p->format == PRINT__JSON) {
		fprintf(p->out, "%s\"%s\" : ", *first ? "" : ", ", key);
		if (width > 0)
			fputs(text, p->out);
		else
			format__json(p->out, text);
	} else if (p->format == PRINT__CSV) {
		format__csv(p->out, text, p->sep);
		fputs(p->sep, p->out);
	} else {
		int padding = max(abs(width) - (int)strlen(text), 0);

		fprintf(p->out, "%*s", width > 0 ? padding : 0, "");
		format__text(p->out, text);
		fprintf(p->out, "%*s ", width < 0 ? padding : 0, "");
	}
	*first = false;
}

bool printer__prefix(const struct printer *p, const struct readings *r, int scope,
		     const char *cgroup)
{
	const struct place *place = &r->scopes[max(scope, 0)];
	/* The folded row has the columns of the others. */
	enum scope_kind kind = place->kind == SCOPE__REST ? r->scopes->kind : place->kind;
	const char *key = scope_kind__name(kind);
	bool first = true, json = p->format == PRINT__JSON;
	char number[FORMAT_FIXED_LEN];

	if (json)
		fputc('{', p->out);
	/* A number is aligned right, with a positive width. */
	if (readings__is_interval(r)) {
		format__fixed(number, r->timestamp, 9);
		print_prefix_field(p, "interval", scope < 0 ? "time" : number, 16, &first);
	}
	if (kind != SCOPE__ALL) {
		bool numbered = json && place->kind == SCOPE__CPU;

		print_prefix_field(p, key, scope < 0 ? key : place->name + (numbered ? 3 : 0),
				   kind == SCOPE__CPU ? -6 : -18, &first);
		format__fixed(number, place->nr_cpus, 0);
		if (kind >= SCOPE__CORE)
			print_prefix_field(p, "counters", scope < 0 ? "ctrs" : number, 4, &first);
	}
	if (*cgroup)
		print_prefix_field(p, "cgroup", scope < 0 ? "cgroup" : cgroup, -16, &first);
	return first;
}

void print_json_count(FILE *out, const struct readings *r, int index, int scope)
{
	const struct stat_event *event = &r->events[index];
	const struct count *count = readings__count(r, index, scope);

	fputs_unlocked("\"counter-value\" : \"", out);
	format__number(out, no_count(event, count) ? NAN : count->value * event->scale, 6,
		       no_count(event, count) ?: "");
	fputs_unlocked("\", \"unit\" : ", out);
	format__json(out, event->unit);
	fputs_unlocked(", \"event\" : ", out);
	format__json(out, event->label);
	if (*event->cgroup) {
		fputs(", \"cgroup\" : ", out);
		format__json(out, event->cgroup);
	}
	if (r->noise && scope < r->nr_scopes) {
		fputs(", \"variance\" : ", out);
		format__number(out, percent_noise(r, index, scope), 4, "0");
	}
	fputs_unlocked(", \"event-runtime\" : ", out);
	format__number(out, r->timed ? count->running : 0, 0, "0");
	fputs_unlocked(", \"pcnt-running\" : ", out);
	format__number(out, 100 * count__share(count), 2, "0");
}

void fprint_column(FILE *out, const char *text, int width)
{
	fputc(' ', out);
	format__text(out, text);
	fprintf(out, "%*s", max(width - (int)strlen(text), 0), "");
}

/* The columns before the metric; on a further metric's line, their blanks. */
static void print_count(const struct row *row, bool blank)
{
	const struct readings *r = &row->result->readings;
	const struct stat_event *event = &r->events[row->event];
	const struct count *count = readings__count(r, row->event, row->scope);
	const char *excuse = blank ? "" : no_count(event, count), *sep = row->p->sep;
	bool first = printer__prefix(row->p, r, row->scope, "");
	FILE *out = row->p->out;

	if (row->p->format == PRINT__JSON) {
		fputs(first ? "" : ", ", out);
		if (!blank)
			print_json_count(out, r, row->event, row->scope);
	} else if (row->p->format == PRINT__TEXT) {
		if (excuse)
			fprintf(out, "%*s", COUNT_WIDTH, excuse);
		else
			fprintf(out, "%'*.*f", COUNT_WIDTH, count_decimals(event),
				count->value * event->scale);
		fprint_column(out, blank ? "" : event->unit, row->unit_width);
		fprint_column(out, blank ? "" : event->label, row->name_width);
		if (row->cgroups)
			fprint_column(out, blank ? "" : event->cgroup, 16);
	} else if (blank) {
		for (int i = 4 + row->cgroups + !!r->noise; i; i--)
			fputs(sep, out);
	} else {
		const char * const texts[] = { event->unit, event->label, event->cgroup };

		format__number(out, excuse ? NAN : count->value * event->scale,
			       count_decimals(event), excuse ?: "");
		for (int i = 0; i < 2 + row->cgroups; i++) {
			fputs(sep, out);
			format__csv(out, texts[i], sep);
		}
		fputs(sep, out);
		if (r->noise) {
			format__number(out, percent_noise(r, row->event, row->scope), 2, "0");
			fprintf(out, "%%%s", sep);
		}
		format__number(out, r->timed ? count->running : 0, 0, "");
		fputs(sep, out);
		format__number(out, 100 * count__share(count), 2, "");
	}
}

static void print_metric(const struct row *row, const struct metric_text *text, bool suspect,
			 bool further)
{
	const struct printer *p = row->p;
	int len;

	if (p->format == PRINT__JSON) {
		fprintf(p->out, "%s\"metric-value\" : \"", further ? "" : ", ");
		format__number(p->out, text->value, 6, "none");
		fprintf(p->out, "\", \"metric-unit\" : \"%s\"", text->unit);
	} else if (p->format == PRINT__CSV) {
		fputs(p->sep, p->out);
		format__number(p->out, text->value, text->decimals, "");
		fputs(p->sep, p->out);
		format__csv(p->out, text->unit, p->sep);
	} else {
		len = fprintf(p->out, " # ");
		if (isnan(text->value))
			len += fprintf(p->out, "%8s", "");
		else
			len += color_fprintf(p->out, metric_threshold_classify__color(text->color),
					     text->format, text->value);
		len += fprintf(p->out, " %s%s", text->unit, suspect ? " (?)" : "");
		fprintf(p->out, "%*s", max(0, METRIC_WIDTH - len), "");
	}
}

/* Each metric opens events of its own, and only the one that it is printed beside needs a row. */
static bool only_serves_metrics(const struct stat_result *result, int event)
{
	const struct metric_list *list = stat_result__beside(result, event);

	for (int i = 0; i < list->nr; i++) {
		if (!metric__lacks(&result->metrics, &result->metrics.items[list->metrics[i]]))
			return false;
	}
	return !result->readings.events[event].typed;
}

static void print_row(const struct row *row)
{
	const struct metric_list *list = stat_result__beside(row->result, row->event);
	const struct readings *r = &row->result->readings;
	const struct count *count = readings__count(r, row->event, row->scope);
	const struct metrics *m = &row->result->metrics;
	enum print_format format = row->p->format;
	FILE *out = row->p->out;
	int printed = 0;

	if (only_serves_metrics(row->result, row->event))
		return;
	print_count(row, false);
	for (int i = 0; i < list->nr; i++) {
		const struct metric *metric = &m->items[list->metrics[i]];
		const struct metric_value *value = metrics__value(m, list->metrics[i], row->scope);
		struct metric_text text = metric__text(metric, value, format == PRINT__TEXT);

		if (metric->origin == METRIC__SHADOW ? isnan(text.value) :
						       !!metric__lacks(m, metric))
			continue;
		if (printed) {
			fputs(format == PRINT__JSON ? "}\n" : "\n", out);
			print_count(row, true);
		}
		print_metric(row, &text, value->verdict == VERDICT__SUSPECT, printed++);
	}
	if (format == PRINT__CSV && !printed)
		fprintf(out, "%s%s", row->p->sep, row->p->sep);
	if (format == PRINT__TEXT) {
		fprintf(out, "%*s", printed ? 0 : METRIC_WIDTH, "");
		if (percent_noise(r, row->event, row->scope) > 0)
			fprintf(out, "  ( +-%6.2f%% )", percent_noise(r, row->event, row->scope));
		if (count__share(count) < 1)
			fprintf(out, "  (%.2f%%)", 100 * count__share(count));
	}
	fputs(format == PRINT__JSON ? "}\n" : "\n", out);
}

void print_count_rows(const struct printer *p, const struct stat_result *result)
{
	const struct readings *r = &result->readings;
	struct row row = { .result = result, .p = p, .name_width = NAME_WIDTH, .unit_width = 4 };
	/* Rows come event by event for CPUs and threads, and otherwise scope by scope. */
	bool by_event = r->nr_scopes && r->scopes[0].nr_cpus <= 1;

	for (int i = 0; i < r->nr_events; i++) {
		row.name_width = max_t(int, row.name_width, strlen(r->events[i].label));
		row.unit_width = max_t(int, row.unit_width, strlen(r->events[i].unit));
		row.cgroups |= *r->events[i].cgroup;
	}
	for (size_t i = 0; i < readings__size(r); i++) {
		row.event = by_event ? i / r->nr_scopes : i % r->nr_events;
		row.scope = by_event ? i % r->nr_scopes : i / r->nr_events;
		if (r->events[row.event].id.kind != EVENT__SENT_SHARE &&
		    (r->nr_scopes == 1 || readings__count(r, row.event, row.scope)->nr))
			print_row(&row);
	}
	if (p->format != PRINT__TEXT || readings__is_interval(r))
		return;
	fputc('\n', p->out);
	if (isnan(r->seconds))
		return;
	fprintf(p->out, " %17.9f", r->seconds);
	if (r->seconds_noise)
		fprintf(p->out, " +- %.9f", r->seconds_noise);
	fputs(" seconds time elapsed\n\n", p->out);
}

void print_counts(struct printer *p, const struct view *view)
{
	print_count_rows(p, view->result);
	printer__beneath(p, view);
}
