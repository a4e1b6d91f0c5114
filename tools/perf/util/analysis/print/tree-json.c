// SPDX-License-Identifier: GPL-2.0
/* A line of JSON for each row. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/print/fields.h"
#include "analysis/print/print.h"
#include "analysis/print/sites.h"
#include "analysis/print/tree-fields.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "analysis/tree/wall-clock.h"
#include "pmu-events/topdown-tables.h"

static void print_finding(const struct printer *p, const struct stat_result *result,
			  const struct finding *finding)
{
	const struct readings *r = &result->readings;
	char *message = printer__message(p, finding);
	const struct field fields[] = {
		FIELD_TEXT("check", check__name(finding->check), false),
		FIELD_TEXT("verdict", verdict__name(finding->verdict), false),
		FIELD_TEXT("event", finding->event < 0 ? NULL :
			   stat_event__name(&r->events[finding->event], &r->model), false),
		FIELD_TEXT("scope", finding->where, false),
		FIELD_TEXT("node", finding->metric < 0 ? NULL :
			   result->metrics.items[finding->metric].name, true),
		FIELD_TEXT("message", message, false),
		FIELD_TEXT("cgroup", finding->cgroup, true),
	};

	printer__fields(p, fields, ARRAY_SIZE(fields), true);
	free(message);
}

static bool is_about(const struct stat_result *result, const struct finding *finding,
		     const struct topdown_row *row)
{
	const struct stat_event *event = result->readings.events + max(finding->event, 0);
	const struct metric *metric = result->metrics.items + max(finding->metric, 0);

	return (finding->event < 0 || row__covers(row, event->id.pmu, event->cgroup)) &&
	       (finding->metric < 0 || row__covers(row, metric->pmu, metric->cgroup));
}

/* A list of findings for each scope, to save searching. A link is an index plus 1, or 0. */
struct finding_index {
	int *first;	/* by scope plus 1 */
	int *next;	/* by finding */
};

/* --locate follows the worst row. */
static bool has_sites(const struct printer *p, const struct topdown *topdown,
		      const struct topdown_row *row)
{
	return p->location && row->tree == topdown->worst.tree &&
	       row->scope == topdown->worst.scope;
}

/* Returns how many there were. */
static int print_findings(const struct printer *p, const struct stat_result *result,
			  const struct finding_index *index, const struct topdown_row *row)
{
	int nr = 0;

	fputs_unlocked("], \"findings\": [", p->out);
	/* Notes on the whole run come first, and its doubts last. */
	for (int pass = 0; pass < 3; pass++) {
		for (int at = index->first[pass == 1 ? row->scope + 1 : 0]; at;
		     at = index->next[at - 1]) {
			const struct finding *finding = &result->findings.items[at - 1];

			if ((pass == 0 && finding->verdict != VERDICT__OK) ||
			    (pass == 2 && finding->verdict == VERDICT__OK) ||
			    !is_about(result, finding, row))
				continue;
			fputs(nr++ ? ", {" : "{", p->out);
			print_finding(p, result, finding);
			fputc('}', p->out);
		}
	}
	return nr;
}

static void print_nodes(const struct printer *p, const struct topdown_row *row)
{
	for (int node = 0, nr = 0; node < row->tree->nr_nodes; node++) {
		if (row->tree->nodes[node].skipped)
			continue;
		fputs_unlocked(nr++ ? ", {" : "{", p->out);
		print_metric_fields(p, row, row->tree->nodes[node].metric, node);
		print_leads_json(p, row, node);
		putc_unlocked('}', p->out);
	}
}

static const char *name_queue(const struct topdown_row *row)
{
	static const char * const names[] = {
		[WALL_QUEUE__OWN] = "own-threads", [WALL_QUEUE__OTHERS] = "others",
	};
	struct wall_times times;

	readings__get_wall_times(row->tree->binder.m->r, row->scope, &times);
	return names[wall_times__queue(&times)];
}

static void print_wall_clock_json(const struct printer *p, const struct topdown *wall, int scope)
{
	const struct topdown_row row = { wall->trees, scope };
	int bottleneck = row__outcome(&row)->bottleneck;
	const struct field fields[] = {
		FIELD_TEXT("wall-clock-bottleneck", bottleneck < 0 ? NULL :
			   topdown__metric(row.tree, bottleneck)->name, false),
		FIELD_NUMBER("threads-running", row__outcome(&row)->cpus_utilized, 3, true),
		FIELD_TEXT("runnable-behind", name_queue(&row), true),
	};

	printer__fields(p, fields, ARRAY_SIZE(fields), false);
	fputs_unlocked(", \"wall-clock\": [", p->out);
	print_nodes(p, &row);
	putc_unlocked(']', p->out);
}

static void print_causes_json(const struct printer *p, const struct topdown_row *row)
{
	const struct metrics *m = row->tree->binder.m;
	int *order = must_alloc(row->tree->nr_causes, sizeof(*order));

	topdown_tree__rank_causes(row->tree, row->scope, order);
	fputs("], \"bottlenecks\": [", p->out);
	for (int i = 0; i < row->tree->nr_causes; i++) {
		const struct metric_value *value = metrics__value(m, order[i], row->scope);
		const struct topdown_cause *cause = m->items[order[i]].key;
		const struct field fields[] = {
			FIELD_TEXT("name", m->items[order[i]].name, false),
			FIELD_NUMBER("value", value->value, 1, false),
			FIELD_TEXT("verdict", verdict__name(value->verdict), false),
			FIELD_TEXT("title", cause->title, false),
			FIELD_TEXT("missing", metric__lacks(m, &m->items[order[i]]), true),
		};

		fputs(i ? ", {" : "{", p->out);
		printer__fields(p, fields, ARRAY_SIZE(fields), true);
		fputc('}', p->out);
	}
	free(order);
}

static void print_metrics(const struct printer *p, const struct topdown_row *row)
{
	const struct metrics *m = row->tree->binder.m;

	for (int i = 0, nr = 0; i < m->nr; i++) {
		if (!row__has_metric(row, i))
			continue;
		/* --drilldown counts only those of the bottleneck. */
		if (m->items[i].lead && metrics__value(m, i, row->scope)->flags & VALUE__ABSENT)
			continue;
		fputs(nr++ ? ", {" : "], \"metrics\": [{", p->out);
		print_metric_fields(p, row, i, -1);
		fputc('}', p->out);
	}
}

/* With these, the line can be read back as a baseline. */
static void print_row_counts(const struct printer *p, const struct topdown *topdown,
			     const struct topdown_row *row)
{
	const struct readings *r = &topdown->result->readings;

	fputs_unlocked("], \"counts\": [", p->out);
	for (int i = 0, nr = 0; i < r->nr_events; i++) {
		const struct stat_event *event = &r->events[i];
		const struct count *count = readings__count(r, i, row->scope);

		/* What is of no one PMU goes with the first tree. */
		if (!count->enabled || !row__covers(row, event->id.pmu, event->cgroup) ||
		    event->id.kind == EVENT__SENT_SHARE ||
		    (!*event->id.pmu && strcmp(row->tree->binder.pmu, topdown->trees->binder.pmu)))
			continue;
		fputs_unlocked(nr++ ? ", {" : "{", p->out);
		stat_result__print_json_count(topdown->result, i, row->scope, p->out);
		fputs_unlocked(count->flags & COUNT__INVALID ? ", \"verdict\" : \"invalid\"}" : "}",
			       p->out);
	}
}

static void print_sample_fields(const struct printer *p, const struct topdown *topdown,
				const struct topdown_row *row)
{
	const struct topdown_outcome *outcome = row__outcome(row);
	const struct field fields[] = {
		FIELD_TEXT("dso", row__place(row)->dso, false),
		FIELD_NUMBER("cycles-percent", topdown__cycles_percent(topdown, row), 2, false),
		FIELD_NUMBER("samples", row__place(row)->samples, 0, false),
		FIELD_NUMBER("ipc", outcome->instructions / outcome->cycles, 2, false),
		FIELD_NUMBER("time-percent", topdown_tree__is_wall_clock(row->tree) ?
			     topdown__cycles_percent(topdown, row) : NAN, 2, true),
	};

	printer__fields(p, fields, ARRAY_SIZE(fields), false);
}

static void print_outcome(const struct printer *p, const struct topdown_row *row, const char *time)
{
	const struct topdown_outcome *outcome = row__outcome(row);
	const struct readings *r = row->tree->binder.m->r;
	bool overlaps = metric__overlaps(topdown__metric(row->tree, 0));
	bool moves = *row->tree->binder.pmu && r->per_task;
	const struct field fields[] = {
		FIELD_TEXT("verdict", verdict__name(outcome->verdict), false),
		FIELD_NUMBER("withheld-sum", outcome->rest, 1, true),
		FIELD_NUMBER("runs", r->runs > 1 ? r->runs : NAN, 0, true),
		FIELD_NUMBER("seconds-stderr", r->runs > 1 ? r->seconds_noise : NAN, 9, true),
		FIELD_TRUTH("smt", (int)r->smt - SMT__OFF, true),
		FIELD_TEXT("scope-kind", scope_kind__name(row__place(row)->kind), false),
		FIELD_NUMBER("cpus-utilized", outcome->cpus_utilized, 3, false),
		FIELD_NUMBER("ghz", outcome->ghz, 3, false),
		FIELD_NUMBER("kernel-percent", 100 * outcome->kernel, 1, true),
		FIELD_NUMBER("time-percent", moves ? 100 * outcome->time : NAN, 1, true),
		FIELD_NUMBER("user-seconds", r->user_seconds, 6, true),
		FIELD_NUMBER("system-seconds", r->system_seconds, 6, true),
		FIELD_TEXT("runner-up", outcome->runner_up < 0 ? NULL :
			   topdown__metric(row->tree, outcome->runner_up)->name, true),
		FIELD_TEXT("host", p->host, false),
		FIELD_TEXT("time", time, false),
		FIELD_NUMBER("peak-memory", r->peak_memory, 0, true),
		FIELD_TRUTH("overlapping", overlaps ? 1 : -1, true),
	};

	printer__fields(p, fields, ARRAY_SIZE(fields), false);
}

static void format_time(char *text, size_t size, double time)
{
	time_t seconds = time;
	struct tm parts;
	size_t len = strftime(text, size, "%FT%T", gmtime_r(&seconds, &parts));

	scnprintf(text + len, size - len, ".%03dZ", (int)((time - seconds) * 1000));
}

void print_tree_json(struct printer *p, const struct view *view)
{
	const struct findings *findings = &view->result->findings;
	const struct readings *r = &view->result->readings;
	struct finding_index index = {
		must_alloc(r->nr_scopes + 2, sizeof(int)), must_alloc(findings->nr, sizeof(int))
	};
	char time[40] = "";

	for (int i = findings->nr; i--;) {
		index.next[i] = index.first[findings->items[i].scope + 1];
		index.first[findings->items[i].scope + 1] = i + 1;
	}
	if (p->time)
		format_time(time, sizeof(time), p->time);
	topdown__for_each_row(view->topdown) {
		int nr_findings;

		putc_unlocked('{', p->out);
		print_row_fields(p, row);
		print_outcome(p, row, time);
		if (r->kind == READINGS__SAMPLES)
			print_sample_fields(p, view->topdown, row);
		if (has_sites(p, view->topdown, row)) {
			print_location_json(p, p->location);
			p->location_printed = true;
		}
		if (view->wall)
			print_wall_clock_json(p, view->wall, row->scope);
		fputs_unlocked(", \"nodes\": [", p->out);
		if (view__counted(view))
			print_nodes(p, row);
		if (row->tree->nr_causes)
			print_causes_json(p, row);
		print_metrics(p, row);
		nr_findings = print_findings(p, view->result, &index, row);
		if (has_sites(p, view->topdown, row))
			print_location_notes_json(p, p->location, /*first=*/!nr_findings);
		if (!p->no_counts && r->kind != READINGS__SAMPLES)
			print_row_counts(p, view->topdown, row);
		fputs_unlocked("]}\n", p->out);
	}
	free(index.first);
	free(index.next);
}
