// SPDX-License-Identifier: GPL-2.0
#include "analysis/source/metrics-evlist.h"

#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/source/readings-evlist.h"
#include "cgroup.h"
#include "intel-tpebs.h"
#include "pmu-events/pmu-events.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/metricgroup.h"
#include "util/stat.h"

struct binder {
	struct formula_names names;
	struct metrics *m;
	const struct metric_expr *mexp;
	struct evsel *evsel;
	int *refs;	/* per metric_ref, its node plus 2; 0 until it is compiled */
};

/* Beside the second of several like uncore PMUs, a metric is of that PMU's events. */
static struct evsel *on_same_pmu(struct evsel *evsel, struct evsel *operand)
{
	struct evsel *pos;

	if (!evsel || !evsel->metric_leader || evsel->pmu == evsel->metric_leader->pmu ||
	    operand->pmu != evsel->metric_leader->pmu)
		return operand;
	evlist__for_each_entry(evsel->evlist, pos) {
		if (pos->pmu == evsel->pmu && pos->metric_leader == operand)
			return pos;
	}
	return operand;
}

static int resolve_event(struct binder *b, enum expr_op op, struct evsel *operand)
{
	struct evsel *own = on_same_pmu(b->evsel, operand);
	int event = readings__index(b->m->r, own);
	enum event_kind kind;

	/* Without a mean in the table, a latency that is not sampled reads 0. */
	if (own->retire_lat && !own->retirement_latency.mean && !tpebs_recording)
		return metrics__operand(b->m, OPERAND__MISSING, -1, 1,
					"#mean retire latency; --record-tpebs measures it");
	if (event < 0)
		return metrics__operand(b->m, OPERAND__MISSING, -1, 1, evsel__metric_id(operand));
	if (op == EXPR_OP__SOURCE_COUNT)
		return metrics__operand(b->m, OPERAND__CONSTANT, event,
					own == operand ? evsel__source_count(own) : 1, NULL);
	if (op == EXPR_OP__AGGR_NR)
		return metrics__operand(b->m, OPERAND__AGGR_NR, event, 1, NULL);
	/* Formulas take times in seconds. */
	kind = b->m->r->events[event].id.kind;
	if (kind == EVENT__DURATION)
		return metrics__operand(b->m, OPERAND__LONGEST, event, 1 / 1e9, NULL);
	return metrics__count(b->m, event, b->m->r->smt == SMT__ON && !b->m->r->whole_cores);
}

static int resolve(struct formula_names *names, enum expr_op op, const char *id)
{
	struct binder *b = container_of(names, struct binder, names);
	const struct metric_ref *refs = b->mexp->metric_refs;
	struct formulas *f = &b->m->formulas;

	for (int i = 0; refs && refs[i].metric_name; i++) {
		if (strcmp(refs[i].metric_name, id))
			continue;
		if (op != EXPR_OP__ID)
			return formulas__constant(f, 1);
		if (!b->refs[i]) {
			b->refs[i] = FORMULA__NONE + 2;
			b->refs[i] = formulas__compile(f, refs[i].metric_expr, names) + 2;
		}
		return b->refs[i] - 2;
	}
	for (struct evsel **event = b->mexp->metric_events; *event; event++) {
		if (strcmp(evsel__metric_id(*event), id))
			continue;
		if (op == EXPR_OP__HAS_EVENT)
			return formulas__constant(f, 1);
		return resolve_event(b, op, *event);
	}
	return op == EXPR_OP__HAS_EVENT ? formulas__constant(f, 0) : FORMULA__NONE;
}

static int machine(struct formula_names *names, const char *name)
{
	struct binder *b = container_of(names, struct binder, names);

	/* The argument of strcmp_cpuid_str(). A part may have the errata of another MIDR. */
	if (*name != '#' && b->m->r->model.midr)
		return formulas__constant(&b->m->formulas,
					  cpu_model__is_midr(&b->m->r->model, name));
	if (strcasecmp(name, "#system_tsc_freq") || !b->evsel)
		return FORMULA__NONE;
	return metrics__tsc_frequency(b->m, b->evsel->cgrp ? b->evsel->cgrp->name : "");
}

/* One of the metrics that are common to all CPUs has another formula on POWER. */
static const char *formula_of(const struct metrics *m, const struct metric_expr *mexp)
{
	struct pmu_metric entry;

	if (m->r && m->r->model.vendor == CPU_VENDOR__POWER &&
	    cpu_model__find_metric(&m->r->model, "", mexp->metric_name, &entry))
		return entry.metric_expr;
	return mexp->metric_expr;
}

/* Add one to be printed beside @evsel. Its key is @mexp. @evsel and @config may be NULL. */
static void metrics__add_expr(struct metrics *m, const struct metric_expr *mexp,
			      struct evsel *evsel, const struct perf_stat_config *config)
{
	struct binder b = {
		.names = { .resolve = resolve, .machine = machine },
		.m = m, .mexp = mexp, .evsel = evsel,
	};
	struct metric metric = {
		.origin = METRIC__TABLE,
		.threshold = FORMULA__NONE,
		.event = evsel ? readings__index(m->r, evsel) : -1,
		.key = mexp,
		.pmu = "",
		.cgroup = "",
	};
	struct pmu_metric entry = {};
	char *name = must_printf("%.*s", (int)strcspn(mexp->metric_name, ":"), mexp->metric_name);
	int nr_refs = 0, index;

	while (mexp->metric_refs && mexp->metric_refs[nr_refs].metric_name)
		nr_refs++;
	b.refs = must_alloc(nr_refs, sizeof(*b.refs));
	b.names.scanner.runtime = mexp->runtime;
	if (config) {
		b.names.scanner.user_requested_cpu_list = config->user_requested_cpu_list;
		b.names.scanner.system_wide = config->system_wide;
	}
	metric.value = formulas__compile(&m->formulas, formula_of(m, mexp), &b.names);
	/* CSV has no place for a threshold. */
	if (mexp->metric_threshold && config && !config->csv_output)
		metric.threshold = formulas__compile(&m->formulas, mexp->metric_threshold,
						     &b.names);

	if (metric.event >= 0) {
		metric.pmu = m->r->events[metric.event].id.pmu;
		metric.cgroup = m->r->events[metric.event].cgroup;
		metric.exclude = m->r->events[metric.event].id.exclude;
	}
	cpu_model__find_metric(&m->r->model, metric.pmu, name, &entry);
	free(name);
	name = strchr(mexp->metric_expr, '?') && mexp->metric_unit ?
	       must_printf("%s_%d", mexp->metric_name, mexp->runtime) : NULL;
	entry.metric_name = name ?: mexp->metric_name;
	entry.unit = mexp->metric_unit;
	metric__describe(&metric, &entry);
	free(name);
	index = metrics__add(m, metric);
	for (int i = 0; evsel && i < nr_refs; i++) {
		if (b.refs[i])
			metrics__add_hidden(m, index, mexp->metric_refs[i].metric_name,
					    b.refs[i] - 2);
	}
	free(b.refs);
}

void metrics__add_evlist(struct metrics *m, const struct perf_stat_config *config)
{
	for (int i = 0; i < m->r->nr_events; i++) {
		struct evsel *evsel = m->r->events[i].evsel;
		struct metric_event *me;
		struct metric_expr *mexp;

		if (!evsel)
			continue;
		me = metricgroup__lookup(evlist__metric_events(evsel->evlist), evsel,
					 /*create=*/false);
		if (!me)
			continue;
		list_for_each_entry(mexp, &me->head, nd)
			metrics__add_expr(m, mexp, evsel, config);
	}
}

void evlist__compute_metrics(struct evlist *evlist, struct perf_stat_config *config,
			     struct stat_result **kept)
{
	struct stat_result *result = *kept;

	if (!result || result->readings.nr_events != evlist__nr_entries(evlist)) {
		stat_result__delete(result);
		result = stat_result__new();
		readings__describe_host(&result->readings, config);
		readings__add_evlist(&result->readings, evlist, config, /*env=*/NULL);
		metrics__add_evlist(&result->metrics, config);
		stat_result__prepare(result, /*checked=*/false);
		*kept = result;
	}
	readings__load_evlist(&result->readings);
	stat_result__evaluate(result);
}

double metric_expr__evaluate(const struct metric_expr *mexp)
{
	struct stat_result *result = stat_result__new();
	struct metrics *m = &result->metrics;
	double value = 0;

	if (mexp->metric_events[0])
		readings__add_evlist(m->r, mexp->metric_events[0]->evlist, NULL, NULL);
	else
		*array__add(m->r->scopes, m->r->nr_scopes) = place__whole();
	metrics__add_expr(m, mexp, /*evsel=*/NULL, /*config=*/NULL);
	readings__load_evlist(m->r);
	metrics__evaluate(m, 0);
	if (m->items[0].value != FORMULA__NONE)
		value = m->formulas.values[m->items[0].value];
	stat_result__delete(result);
	return value;
}
