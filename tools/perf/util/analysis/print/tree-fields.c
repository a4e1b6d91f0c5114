// SPDX-License-Identifier: GPL-2.0
/* The trees for a program: a line of CSV for each node, or a line of JSON for each row. */
#include <math.h>
#include <string.h>
#include <time.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/print/fields.h"
#include "analysis/print/print.h"
#include "analysis/tree/view.h"
#include "analysis/tree/wall-clock.h"
#include "pmu-events/topdown-tables.h"

static const char *name_of(const struct topdown_row *row, int node)
{
	return node < 0 ? NULL : topdown__metric(row->tree, node)->name;
}

/* Is what has this PMU and cgroup of the row's tree? */
static bool covers(const struct topdown_row *row, const char *pmu, const char *cgroup)
{
	return (!*pmu || !strcmp(pmu, row->tree->binder.pmu)) &&
	       !strcmp(cgroup, row->tree->binder.cgroup);
}

/* Is it a metric of -M that is to be shown with the row? */
static bool has_metric(const struct topdown_row *row, const struct metric *metric)
{
	return metric->origin == METRIC__TABLE && !metric->hidden &&
	       covers(row, metric->pmu, metric->cgroup);
}

static void add_row(struct fields *f, const struct topdown_row *row)
{
	const struct topdown_outcome *outcome = row__outcome(row);
	const struct readings *r = row->tree->binder.m->r;
	bool wall = topdown_tree__is_wall_clock(row->tree);
	double seconds = r->seconds;

	/* A function has its own part of the elapsed time. */
	if (wall && r->kind == READINGS__SAMPLES)
		seconds *= outcome->cycles / row->tree->outcomes->cycles;
	fields__number(f, "interval", r->timestamp, 9);
	fields__text(f, "scope", row__place(row)->name);
	fields__extra_text(f, "pmu", row->tree->binder.pmu);
	fields__extra_text(f, "cgroup", row__cgroup(row));
	fields__text(f, "cpu-model", r->model.id);
	fields__number(f, "seconds", seconds, 9);
	fields__number(f, "instructions", outcome->instructions, 0);
	/* In JSON, the wall clock's has a key of its own. */
	fields__text(f, "bottleneck", wall && !f->sep ? NULL : name_of(row, outcome->bottleneck));
}

/* A line of CSV, or an item of JSON. @node is the metric's place in the row's tree, or -1. */
static void add_metric(struct fields *f, const struct topdown_row *row, int index, int node)
{
	const struct metrics *m = row->tree->binder.m;
	const struct metric *metric = &m->items[index];
	const struct metric_value *value = metrics__value(m, index, row->scope);
	const char *lacks = node < 0 ? metric__lacks(m, metric) : topdown__lacks(row->tree, node);
	double noise = metrics__noise(m, index, row->scope);

	if (!f->sep)
		fields__item(f);
	fields__text(f, "name", metric->name);
	fields__number(f, "level", node < 0 ? NAN : metric->level, 0);
	fields__text(f, "parent", node < 0 ? NULL : name_of(row, row->tree->nodes[node].parent));
	fields__number(f, "value", value->value, metric->percent ? 1 : 6);
	fields__text(f, "unit", metric->percent ? "%" : metric->unit);
	/* Without a value there is no telling; with one, what is not shown to be over is not. */
	fields__truth(f, "over-threshold", isnan(value->value) ? -1 : value->over == 1);
	fields__number(f, "pcnt-running", lacks ? NAN : 100 * value->share, 1);
	fields__text(f, "verdict", verdict__name(value->verdict));
	fields__extra_text(f, "of", metric->domain);
	if (m->r->kind == READINGS__SAMPLES)
		fields__number(f, "stderr", noise, 2);
	else
		fields__extra_number(f, "stderr", noise, 2);
	fields__extra_text(f, "missing", lacks);
	if (f->sep)
		fields__end_line(f);
	else if (value->flags & VALUE__SENT)
		fields__truth(f, "senders-figure", true);
}

/* With the columns of a metric. */
static void add_csv_event(struct fields *f, const struct stat_event *event,
			  const struct count *count)
{
	enum verdict verdict = count__verdict(count);

	fields__text(f, "name", event->label);
	fields__text(f, "level", NULL);
	fields__text(f, "parent", NULL);
	fields__number(f, "value", verdict < VERDICT__INVALID ? count->value * event->scale : NAN,
		       event->scale == 1 ? 0 : 2);
	fields__text(f, "unit", event->unit);
	fields__text(f, "over-threshold", NULL);
	fields__number(f, "pcnt-running", 100 * count__share(count), 1);
	fields__text(f, "verdict", verdict__name(verdict));
	fields__text(f, "of", NULL);
	fields__text(f, "stderr", NULL);
	fields__text(f, "missing", NULL);
	fields__end_line(f);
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

/* With @rest, the nodes are followed by the row's other metrics and events. */
static void print_csv_row(const struct printer *p, const struct topdown_row *row, bool rest)
{
	const struct topdown_tree *tree = row->tree;
	const struct metrics *m = tree->binder.m;
	struct fields f;
	char *prefix;
	size_t len;

	/* The fields of the row start each of its lines, and are formatted once. */
	fields__init(&f, p, /*header=*/false);
	f.out = must_memstream(&prefix, &len);
	add_row(&f, row);
	fields__text(&f, "", NULL);
	fields__flush(&f);
	fclose(f.out);
	f = (struct fields){ .out = p->out, .sep = p->sep, .prefix = prefix, .before = prefix };

	for (int node = 0; node < tree->nr_nodes; node++) {
		if (!tree->nodes[node].skipped)
			add_metric(&f, row, tree->nodes[node].metric, node);
	}
	for (int i = 0; i < tree->nr_causes; i++)
		add_metric(&f, row, tree->causes[i], -1);
	for (int i = 0; rest && i < m->nr; i++) {
		if (has_metric(row, &m->items[i]))
			add_metric(&f, row, i, -1);
	}
	for (int i = 0; rest && i < m->r->nr_events; i++) {
		const struct stat_event *event = &m->r->events[i];

		if (is_users_own(m, i) && covers(row, event->id.pmu, event->cgroup))
			add_csv_event(&f, event, readings__count(m->r, i, row->scope));
	}
	free(prefix);
}

void print_tree_csv(struct printer *p, const struct view *view)
{
	struct fields f;

	topdown__for_each_row(view->topdown) {
		if (!p->rows) {
			fields__init(&f, p, /*header=*/true);
			add_row(&f, row);
			add_metric(&f, row, row->tree->nodes->metric, 0);
			p->rows = 1;
		}
		print_csv_row(p, row, /*rest=*/true);
	}
	if (view->wall && view__counted(view))
		print_csv_row(p, view->wall->rows, /*rest=*/false);
	printer__findings(p, view);
}

static void add_time(struct fields *f, double time)
{
	time_t seconds = time;
	struct tm parts;
	char text[40];
	size_t len = strftime(text, sizeof(text), "%FT%T", gmtime_r(&seconds, &parts));

	scnprintf(text + len, sizeof(text) - len, ".%03dZ", (int)((time - seconds) * 1000));
	fields__text(f, "time", time ? text : NULL);
}

static void add_outcome(struct fields *f, const struct printer *p, const struct topdown *topdown,
			const struct topdown_row *row)
{
	const struct topdown_outcome *outcome = row__outcome(row);
	const struct readings *r = &topdown->result->readings;

	fields__text(f, "verdict", verdict__name(outcome->verdict));
	fields__extra_number(f, "withheld-sum", outcome->rest, 1);
	if (r->runs > 1) {
		fields__number(f, "runs", r->runs, 0);
		fields__extra_number(f, "seconds-stderr", r->seconds_noise, 9);
	}
	if (r->smt != SMT__UNKNOWN)
		fields__truth(f, "smt", r->smt == SMT__ON);
	fields__text(f, "scope-kind", scope_kind__name(row__place(row)->kind));
	fields__number(f, "cpus-utilized", outcome->cpus_utilized, 3);
	fields__number(f, "ghz", outcome->ghz, 3);
	fields__extra_number(f, "kernel-percent", 100 * outcome->kernel, 1);
	if (*row->tree->binder.pmu && r->per_task)
		fields__extra_number(f, "time-percent", 100 * outcome->time, 1);
	fields__extra_number(f, "user-seconds", r->user_seconds, 6);
	fields__extra_number(f, "system-seconds", r->system_seconds, 6);
	fields__extra_text(f, "runner-up", name_of(row, outcome->runner_up));
	fields__text(f, "host", p->host);
	add_time(f, p->time);
	fields__extra_number(f, "peak-memory", r->peak_memory, 0);
	if (metric__overlaps(topdown__metric(row->tree, 0)))
		fields__truth(f, "overlapping", true);
	if (r->kind != READINGS__SAMPLES)
		return;
	fields__text(f, "dso", row__place(row)->dso);
	fields__number(f, "cycles-percent", topdown__cycles_percent(topdown, row), 2);
	fields__number(f, "samples", row__place(row)->samples, 0);
	fields__number(f, "ipc", outcome->instructions / outcome->cycles, 2);
	if (topdown_tree__is_wall_clock(row->tree))
		fields__extra_number(f, "time-percent", topdown__cycles_percent(topdown, row), 2);
}

/* Without a @row, the list is empty. */
static void add_nodes(struct fields *f, const char *key, const struct topdown_row *row)
{
	fields__list(f, key);
	for (int node = 0; row && node < row->tree->nr_nodes; node++) {
		const struct topdown_node *self = &row->tree->nodes[node];
		const struct metrics *m = row->tree->binder.m;
		const char **leads = NULL;
		int nr = 0;

		if (self->skipped)
			continue;
		add_metric(f, row, self->metric, node);
		for (int i = 0; i < self->nr_leads; i++) {
			if (!isnan(metrics__value(m, self->leads[i], row->scope)->value))
				*array__add(leads, nr) = m->items[self->leads[i]].name;
		}
		if (nr)
			fields__texts(f, "look-at", leads, nr);
		free(leads);
	}
	fields__end_list(f);
}

static void add_wall_clock(struct fields *f, const struct topdown *wall, int scope)
{
	static const char * const queues[] = {
		[WALL_QUEUE__OWN] = "own-threads", [WALL_QUEUE__OTHERS] = "others",
	};
	const struct topdown_row row = { wall->trees, scope };
	struct wall_times times;

	readings__get_wall_times(&wall->result->readings, scope, &times);
	fields__text(f, "wall-clock-bottleneck", name_of(&row, row__outcome(&row)->bottleneck));
	fields__extra_number(f, "threads-running", row__outcome(&row)->cpus_utilized, 3);
	fields__extra_text(f, "runnable-behind", queues[wall_times__queue(&times)]);
	add_nodes(f, "wall-clock", &row);
}

static void add_causes(struct fields *f, const struct topdown_row *row)
{
	const struct metrics *m = row->tree->binder.m;
	int *order = must_alloc(row->tree->nr_causes, sizeof(*order));

	topdown_tree__rank_causes(row->tree, row->scope, order);
	fields__list(f, "bottlenecks");
	for (int i = 0; i < row->tree->nr_causes; i++) {
		const struct metric_value *value = metrics__value(m, order[i], row->scope);
		const struct topdown_cause *cause = m->items[order[i]].key;

		fields__item(f);
		fields__text(f, "name", m->items[order[i]].name);
		fields__number(f, "value", value->value, 1);
		fields__text(f, "verdict", verdict__name(value->verdict));
		fields__text(f, "title", cause->title);
		fields__extra_text(f, "missing", metric__lacks(m, &m->items[order[i]]));
	}
	fields__end_list(f);
	free(order);
}

static void add_metrics(struct fields *f, const struct topdown_row *row)
{
	const struct metrics *m = row->tree->binder.m;
	int nr = 0;

	for (int i = 0; i < m->nr; i++) {
		/* Of the leads, --drilldown counts only those of the bottleneck. */
		if (!has_metric(row, &m->items[i]) ||
		    (m->items[i].lead && metrics__value(m, i, row->scope)->flags & VALUE__ABSENT))
			continue;
		if (!nr++)
			fields__list(f, "metrics");
		add_metric(f, row, i, -1);
	}
	if (nr)
		fields__end_list(f);
}

/* If it is about the row's tree. */
static void add_finding(struct fields *f, const struct printer *p, const struct topdown_row *row,
			const struct finding *finding)
{
	const struct metrics *m = row->tree->binder.m;
	const struct metric *metric = finding->metric < 0 ? NULL : &m->items[finding->metric];
	struct stat_event *event = finding->event < 0 ? NULL : &m->r->events[finding->event];
	char *message;

	if ((event && !covers(row, event->id.pmu, event->cgroup)) ||
	    (metric && !covers(row, metric->pmu, metric->cgroup)))
		return;
	message = printer__message(p, finding);
	fields__item(f);
	fields__text(f, "check", check__name(finding->check));
	fields__text(f, "verdict", verdict__name(finding->verdict));
	fields__text(f, "event", event ? stat_event__name(event, &m->r->model) : NULL);
	fields__text(f, "scope", finding->where);
	fields__extra_text(f, "node", metric ? metric->name : NULL);
	fields__text(f, "message", message);
	fields__extra_text(f, "cgroup", finding->cgroup);
	free(message);
}

/* With these, the line can be read back as a baseline. */
static void add_counts(struct fields *f, const struct topdown *topdown,
		       const struct topdown_row *row)
{
	const struct readings *r = &topdown->result->readings;

	fields__list(f, "counts");
	for (int i = 0; i < r->nr_events; i++) {
		const struct stat_event *event = &r->events[i];
		const struct count *count = readings__count(r, i, row->scope);

		/* What is of no one PMU goes with the first tree. */
		if (!count->enabled || !covers(row, event->id.pmu, event->cgroup) ||
		    event->id.kind == EVENT__SENT_SHARE ||
		    (!*event->id.pmu && strcmp(row->tree->binder.pmu, topdown->trees->binder.pmu)))
			continue;
		fields__item(f);
		fields__flush(f);
		print_json_count(f->out, r, i, row->scope);
		if (count->flags & COUNT__INVALID)
			fputs(", \"verdict\" : \"invalid\"", f->out);
		f->before = ", ";
	}
	fields__end_list(f);
}

void print_tree_json(struct printer *p, const struct view *view)
{
	const struct findings *findings = &view->result->findings;
	const struct readings *r = &view->result->readings;
	const struct topdown *topdown = view->topdown;
	/* Lists of findings: the notes on the whole run, its doubts, and those of each scope. */
	struct finding_list {
		const struct finding **items;
		int nr;
	} *lists = must_alloc(r->nr_scopes + 3, sizeof(*lists));
	struct fields f;

	for (int i = 0; i < findings->nr; i++) {
		const struct finding *finding = &findings->items[i];
		int at = finding->scope < 0 ? finding->verdict != VERDICT__OK : 2 + finding->scope;

		*array__add(lists[at].items, lists[at].nr) = finding;
	}
	fields__init(&f, p, /*header=*/false);
	topdown__for_each_row(topdown) {
		const struct finding_list own[] = { lists[0], lists[2 + row->scope], lists[1] };
		/* --locate follows the worst row. */
		bool locates = p->location && row->tree == topdown->worst.tree &&
			       row->scope == topdown->worst.scope;

		add_row(&f, row);
		add_outcome(&f, p, topdown, row);
		if (locates)
			fields__location(&f, p->location);
		if (view->wall)
			add_wall_clock(&f, view->wall, row->scope);
		add_nodes(&f, "nodes", view__counted(view) ? row : NULL);
		if (row->tree->nr_causes)
			add_causes(&f, row);
		add_metrics(&f, row);
		fields__list(&f, "findings");
		for (size_t list = 0; list < ARRAY_SIZE(own); list++) {
			for (int i = 0; i < own[list].nr; i++)
				add_finding(&f, p, row, own[list].items[i]);
		}
		if (locates)
			fields__location_notes(&f, p->location);
		fields__end_list(&f);
		if (!p->no_counts && r->kind != READINGS__SAMPLES)
			add_counts(&f, topdown, row);
		fields__end_line(&f);
		p->location_printed |= locates;
	}
	for (int i = 0; i < r->nr_scopes + 3; i++)
		free(lists[i].items);
	free(lists);
}
