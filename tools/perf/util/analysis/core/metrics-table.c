// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/metrics-table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "pmu-events/pmu-events.h"
#include "util/hashmap.h"
#include "util/tool_pmu.h"

struct known_name {
	char *name;
	size_t hash;
	int node, level;
};

void table_binder__exit(struct table_binder *b)
{
	while (b->nr_known)
		free(b->known[--b->nr_known].name);
	free(b->known);
	b->known = NULL;
}

struct table_binder table_binder__like(const struct table_binder *b, struct metrics *m)
{
	return (struct table_binder){
		.m = m, .pmu = b->pmu, .cgroup = b->cgroup, .exclude = b->exclude, .smt = b->smt,
		.core_wide = b->core_wide, .general = b->general, .own_thread = b->own_thread,
		.no_sent = b->no_sent,
	};
}

/* #target_cpu only ever chooses between the two clocks. */
static bool has_task_clock(const struct readings *r)
{
	for (int i = 0; i < r->nr_events; i++) {
		if (r->events[i].id.kind == EVENT__CLOCK &&
		    r->events[i].id.config == PERF_COUNT_SW_TASK_CLOCK)
			return true;
	}
	return false;
}

static int machine(struct formula_names *names, const char *name)
{
	struct table_binder *b = container_of(names, struct table_binder, names);
	const struct readings *r = b->m->r;
	struct formulas *f = &b->m->formulas;
	int width = cpu_model__core(&r->model, b->pmu)->width;

	if (!strcasecmp(name, "#smt_on"))
		return formulas__constant(f, b->smt);
	if (!strcasecmp(name, "#core_wide"))
		return formulas__constant(f, b->core_wide);
	if (!strcasecmp(name, "#target_cpu"))
		return formulas__constant(f, !has_task_clock(r));
	if (!strcasecmp(name, "#system_tsc_freq"))
		return metrics__tsc_frequency(b->m, b->cgroup);
	if (*name != '#')
		return formulas__constant(f, cpu_model__is_midr(&r->model, name));
	if (r->on_host && (strcasecmp(name, "#slots") || tool_pmu__cpu_slots_per_cycle()))
		return FORMULA__NONE;
	if (!strcasecmp(name, "#slots") && width)
		return formulas__constant(f, width);
	if (!strcasecmp(name, "#has_pmem"))
		return formulas__constant(f, 0);
	return metrics__operand(b->m, OPERAND__MISSING, -1, 1, name);
}

/* The event of a name like "cpu_core@MEM_INST_RETIRED.STLB_HIT_LOADS@R", or NULL. */
static char *latency_event(const char *name)
{
	const char *at = strchr(name, '@');
	const char *start = at ? at + 1 : name;

	if (!str_ends_with(name, ":R") && !str_ends_with(name, "@R"))
		return NULL;
	return must_printf("%.*s", (int)strcspn(start, ":@"), start);
}

/* A retire latency takes sampling to measure, so only a mean in the table will do. */
static int resolve_latency(struct table_binder *b, char *event)
{
	char *cure = must_printf("#mean latency of %s; -M with --record-tpebs measures it", event);
	struct pmu_event entry = {};
	int node;

	cpu_model__find_event(&b->m->r->model, b->pmu, event, &entry);
	node = entry.retirement_latency_mean ?
	       formulas__compile(&b->m->formulas, entry.retirement_latency_mean, &b->names) :
	       metrics__operand(b->m, OPERAND__MISSING, -1, 1, cure);
	free(cure);
	free(event);
	return node;
}

/*
 * Samples of groups that took turns are each of another part of the time. A group's own cycles say
 * how large a part, so every count is scaled to the cycles of all groups together.
 */
static int resolve_count(struct table_binder *b, int event, double factor)
{
	const struct readings *r = b->m->r;
	struct formulas *f = &b->m->formulas;
	int count = metrics__operand(b->m, OPERAND__COUNT, event, factor, NULL);
	int per = r->events[event].per, total = formulas__constant(f, 0);

	if (per < 0)
		return count;
	for (int i = 0; i < r->nr_events; i++) {
		if (r->events[i].per == i && !strcmp(r->events[i].id.pmu, b->pmu))
			total = formulas__binary(f, EXPR_OP__ADD, total,
						 metrics__operand(b->m, OPERAND__COUNT, i, 1,
								  NULL));
	}
	if (per == event)
		return total;
	per = metrics__operand(b->m, OPERAND__COUNT, per, 1, NULL);
	return formulas__binary(f, EXPR_OP__MUL, total,
				formulas__binary(f, EXPR_OP__DIV, count, per));
}

static int resolve_event(struct table_binder *b, enum expr_op op, const char *name)
{
	const struct readings *r = b->m->r;
	char *latency = latency_event(name);
	struct event_id id;
	int event;

	if (latency)
		return resolve_latency(b, latency);
	/* The formulas halve the count of the core to get that of a thread. */
	if (b->own_thread && !strcasecmp(name, "INT_MISC.RECOVERY_CYCLES_ANY"))
		return formulas__binary(&b->m->formulas, EXPR_OP__MUL,
					formulas__constant(&b->m->formulas, 2),
					resolve_event(b, op, "INT_MISC.RECOVERY_CYCLES"));
	event_id__parse(&id, name, &r->model, b->pmu);
	if (id.kind == EVENT__DURATION)
		return metrics__operand(b->m, OPERAND__ELAPSED, -1, 1, NULL);
	if (event_id__is_core(&id))
		strlcpy(id.pmu, b->pmu, sizeof(id.pmu));
	event = readings__find(r, &id, b->cgroup);
	if (id.type != EVENT_TYPE_NAMED && b->exclude && (event_id__is_core(&id) || event < 0)) {
		id.exclude |= b->exclude;
		event = readings__find(r, &id, b->cgroup);
	}
	/* Formulas want raw counts, and saved Joules or MiB cannot be turned back into those. */
	if (event >= 0 && !r->events[event].evsel && !id.kind && *r->events[event].unit)
		event = -1;

	if (op == EXPR_OP__HAS_EVENT) {
		bool has = r->nr_events ? event >= 0 && r->events[event].supported :
					  event_id__is_core(&id);

		if (!has)
			strlcpy(b->absent, name, sizeof(b->absent));
		return formulas__constant(&b->m->formulas, has);
	}
	if (b->no_corrections && (event < 0 || !r->events[event].supported) &&
	    !event_id__is_perf_metric(&id))
		return formulas__constant(&b->m->formulas, id.kind == EVENT__SLOTS);
	if (event < 0)
		return metrics__operand(b->m, OPERAND__MISSING, -1, 1, name);
	if (op != EXPR_OP__ID)
		return metrics__operand(b->m, OPERAND__AGGR_NR, event, 1, NULL);
	return resolve_count(b, event, id.kind == EVENT__CPU_TIME ? 1 / 1e9 : 1);
}

/* Counts win, and a sender's figure for a node stands in where they cannot give it. */
static int or_sent(struct table_binder *b, const struct pmu_metric *entry, int node)
{
	const struct readings *r = b->m->r;
	bool from_counts = true;

	for (int i = formulas__inputs(&b->m->formulas, node, false, b->m->scratch, NULL); i--;)
		from_counts &= !metrics__lacks(b->m, b->m->scratch[i]) &&
			       b->m->operands[b->m->scratch[i]].type != OPERAND__SENT;
	for (int i = 0; !from_counts && i < r->nr_events; i++) {
		const struct stat_event *event = &r->events[i];

		if (event->id.kind == EVENT__SENT_SHARE && !strcmp(event->id.pmu, b->pmu) &&
		    !strcmp(event->cgroup, b->cgroup) &&
		    !strcmp(event->id.name, node_name__bare(entry->metric_name)))
			return metrics__operand(b->m, OPERAND__SENT, i,
						1.0 / (atoi(entry->unit ?: "1") ?: 1), NULL);
	}
	return node;
}

static int compile_metric(struct table_binder *b, const struct pmu_metric *entry)
{
	char *name = b->general ? must_printf("%s_general", entry->metric_name) : NULL;
	struct pmu_metric form = *entry;
	int node;

	if (name)
		cpu_model__find_metric(&b->m->r->model, b->pmu, name, &form);
	free(name);
	node = table_binder__compile(b, form.metric_expr);
	if (b->m->r->kind == READINGS__SHARES && !b->no_sent)
		node = or_sent(b, entry, node);
	return node;
}

static int resolve(struct formula_names *names, enum expr_op op, const char *name)
{
	struct table_binder *b = container_of(names, struct table_binder, names);
	size_t hash = str_hash(name);
	struct pmu_metric entry;
	int at;

	if (op != EXPR_OP__ID)
		return resolve_event(b, op, name);
	for (at = 0; at < b->nr_known; at++) {
		if (b->known[at].hash == hash && !strcmp(b->known[at].name, name))
			break;
	}
	if (at == b->nr_known) {
		bool is_metric = cpu_model__find_metric(&b->m->r->model, b->pmu, name, &entry);
		int node;

		/* Listed first, so that a formula that refers to itself ends. */
		*array__add(b->known, b->nr_known) =
			(struct known_name){ must_strdup(name), hash, FORMULA__NONE,
					     is_metric ? pmu_metric__level(&entry) : 0 };
		node = is_metric ? compile_metric(b, &entry) : resolve_event(b, op, name);
		b->known[at].node = node;
	}
	if (b->max_level && b->depth == 1 && b->known[at].level > b->max_level)
		return FORMULA__NONE;
	return b->known[at].node;
}

int table_binder__compile(struct table_binder *b, const char *formula)
{
	int node;

	b->names.resolve = resolve;
	b->names.machine = machine;
	b->depth++;
	node = formulas__compile(&b->m->formulas, formula, &b->names);
	b->depth--;
	return node != FORMULA__NONE ? node :
	       metrics__operand(b->m, OPERAND__MISSING, -1, 1, "#valid formula");
}

bool table_binder__lacks(struct table_binder *b, int node)
{
	for (int i = formulas__inputs(&b->m->formulas, node, false, b->m->scratch, NULL); i--;) {
		if (metrics__lacks(b->m, b->m->scratch[i]))
			return true;
	}
	return false;
}

static int count_computable(const struct table_binder *like, bool smt, bool core_wide,
			    const struct pmu_metric *entries, int nr)
{
	struct metrics scratch = { .r = like->m->r };
	struct table_binder b = table_binder__like(like, &scratch);
	int computable = 0;

	b.smt = smt;
	b.core_wide = core_wide;
	b.no_sent = true;
	for (int i = 0; i < nr; i++)
		computable += !table_binder__lacks(&b, compile_metric(&b, &entries[i]));
	table_binder__exit(&b);
	metrics__exit(&scratch);
	return computable;
}

static bool has_event(const struct table_binder *b, enum event_kind kind, bool any)
{
	for (int i = 0; i < b->m->r->nr_events; i++) {
		const struct stat_event *event = &b->m->r->events[i];

		if (event->id.kind == kind && event->id.any == any && event->supported &&
		    !event->copy && !strcmp(event->id.pmu, b->pmu))
			return true;
	}
	return false;
}

enum smt_state table_binder__choose(struct table_binder *b, const struct pmu_metric *entries,
				    int nr)
{
	const struct readings *r = b->m->r;
	/* In order of preference. Without SMT, a thread is a whole core. */
	const struct { bool smt, core_wide; } variants[] = {
		{ true, r->whole_cores }, { true, !r->whole_cores },
		{ false, r->smt != SMT__ON }, { false, r->smt == SMT__ON },
	};
	int best[2] = { -1, -1 };

	b->general = has_event(b, EVENT__GENERAL_SLOTS, false) &&
		     !has_event(b, EVENT__RETIRING, false);
	b->own_thread = has_event(b, EVENT__XCLK_ALONE, false) &&
			!has_event(b, EVENT__RECOVERY_CYCLES, true) &&
			has_event(b, EVENT__RECOVERY_CYCLES, false);
	for (size_t i = r->smt == SMT__OFF ? 2 : 0; i < ARRAY_SIZE(variants); i++) {
		int score = count_computable(b, variants[i].smt, variants[i].core_wide, entries,
					     nr);

		if (score > max(best[0], best[1])) {
			b->smt = variants[i].smt;
			b->core_wide = variants[i].core_wide;
		}
		best[variants[i].smt] = max(best[variants[i].smt], score);
		if (score == nr && r->smt != SMT__UNKNOWN)
			break;
	}
	if (r->smt != SMT__UNKNOWN || best[0] == best[1] || (!b->smt && !b->core_wide))
		return SMT__UNKNOWN;
	return b->smt ? SMT__ON : SMT__OFF;
}

int table_binder__add(struct table_binder *b, const struct pmu_metric *entry, struct metric metric)
{
	int max_level = b->max_level;

	*b->absent = '\0';
	metric__describe(&metric, entry);
	metric.pmu = b->pmu;
	metric.cgroup = b->cgroup;
	metric.exclude = b->exclude;
	metric.threshold = entry->metric_threshold ?
			   table_binder__compile(b, entry->metric_threshold) : FORMULA__NONE;
	b->max_level = 0;
	/* By name, as its threshold or another metric has probably compiled it already. */
	metric.value = resolve(&b->names, EXPR_OP__ID, entry->metric_name);
	b->max_level = max_level;
	/* The 0 of "... if has_event(x) else 0" is no measurement. */
	if (*b->absent && b->m->formulas.nodes[metric.value].op == EXPR_OP__NUMBER)
		metric.value = metrics__operand(b->m, OPERAND__MISSING, -1, 1, b->absent);
	return metrics__add(b->m, metric);
}

static bool is_of_a_core(const struct stat_event *event)
{
	return !event->copy &&
	       (event_id__is_core(&event->id) || event->id.kind == EVENT__SENT_SHARE);
}

static bool same_tree(const struct stat_event *event, const struct table_binder *b)
{
	return is_of_a_core(event) && !strcmp(event->id.pmu, b->pmu) &&
	       !strcmp(event->cgroup, b->cgroup);
}

int metrics__binders(struct metrics *m, struct table_binder **binders)
{
	const struct readings *r = m->r;
	int nr = 0;

	*binders = NULL;
	for (int i = 0; i < r->nr_events; i++) {
		const struct stat_event *event = &r->events[i];
		struct table_binder *b;
		int votes[256] = {}, at = 0;

		while (at < nr && !same_tree(event, &(*binders)[at]))
			at++;
		if (at < nr || !is_of_a_core(event))
			continue;
		b = array__add(*binders, nr);
		*b = (struct table_binder){ .m = m, .pmu = event->id.pmu, .cgroup = event->cgroup };
		for (; event < r->events + r->nr_events; event++) {
			if (same_tree(event, b) && event_id__is_core(&event->id) &&
			    ++votes[event->id.exclude] > votes[b->exclude])
				b->exclude = event->id.exclude;
		}
	}
	if (!nr)
		*array__add(*binders, nr) =
			(struct table_binder){ .m = m, .pmu = "", .cgroup = "" };
	return nr;
}

struct selection {
	const char *name, *pmu;
	struct pmu_metric *entries;
	int nr;
	bool matched;
};

static int select_entry(const struct pmu_metric *entry,
			const struct pmu_metrics_table *table __maybe_unused, void *data)
{
	struct selection *s = data;

	if (!name_list__has(entry->metric_name, s->name) &&
	    !name_list__has(entry->metric_group, s->name))
		return 0;
	s->matched = true;
	for (int i = 0; i < s->nr; i++) {
		if (!strcmp(s->entries[i].metric_name, entry->metric_name))
			return 0;
	}
	if (cpu_model__pmu_matches(entry->pmu, s->pmu))
		*array__add(s->entries, s->nr) = *entry;
	return 0;
}

/* The top-down nodes that the metrics from @first on rest on, so that the checks see those too. */
static void add_hidden_nodes(struct table_binder *b, int first)
{
	struct metrics *m = b->m;
	int end = m->nr;

	for (int at = 0; at < b->nr_known; at++) {
		bool used = false, shown = false;
		struct pmu_metric entry;

		for (int i = first; b->known[at].level && i < end; i++) {
			shown |= !strcmp(m->items[i].name, b->known[at].name);
			used |= formulas__uses(&m->formulas, m->items[i].value, b->known[at].node);
		}
		if (!used || shown ||
		    !cpu_model__find_metric(&m->r->model, b->pmu, b->known[at].name, &entry))
			continue;
		entry.metric_threshold = NULL;
		table_binder__add(b, &entry, (struct metric){
			.origin = METRIC__TABLE, .event = -1, .hidden = true,
		});
	}
}

static void add_selection(struct table_binder *b, const struct selection *s)
{
	int first = b->m->nr;

	for (int i = 0; i < s->nr; i++) {
		int at = table_binder__add(b, &s->entries[i],
					   (struct metric){ .origin = METRIC__TABLE, .event = -1 });
		struct metric *metric = &b->m->items[at];

		/* Print it beside the first event in its formula. */
		for (int j = metric->nr_operands; j--;) {
			if (b->m->operands[metric->operands[j]].event >= 0)
				metric->event = b->m->operands[metric->operands[j]].event;
		}
	}
	add_hidden_nodes(b, first);
}

char *table_binder__add_named(struct table_binder *b, const char *list, bool choose)
{
	const struct pmu_metrics_table *table = b->m->r->model.metrics;
	char *copy = must_strdup(list), *rest = copy, *unknown = NULL;
	struct selection s = { .pmu = b->pmu };

	while ((s.name = strsep(&rest, ","))) {
		s.matched = false;
		if (table)
			pmu_metrics_table__for_each_metric(table, select_entry, &s);
		pmu_metrics_table__for_each_metric(pmu_metrics_table__default(), select_entry, &s);
		if (!s.matched && !unknown)
			unknown = must_strdup(s.name);
	}
	if (choose)
		table_binder__choose(b, s.entries, s.nr);
	add_selection(b, &s);
	free(s.entries);
	free(copy);
	return unknown;
}

char *metrics__add_named(struct metrics *m, const char *list)
{
	struct table_binder *binders;
	int nr = metrics__binders(m, &binders);
	char *unknown = NULL;

	for (int i = 0; i < nr; i++) {
		free(unknown);
		unknown = table_binder__add_named(&binders[i], list, /*choose=*/true);
		table_binder__exit(&binders[i]);
	}
	free(binders);
	return unknown;
}
