// SPDX-License-Identifier: GPL-2.0
#include "analysis/measure/wanted.h"

#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/metrics-table.h"
#include "analysis/core/model.h"
#include "analysis/measure/plan.h"
#include "analysis/tree/models.h"
#include "analysis/tree/view.h"
#include "strbuf.h"

/* A label that event_id__parse() takes back to @id: the table's name, with qualifiers. */
static void add_label(struct strbuf *text, const struct wanted *list, const struct event_id *id,
		      const char *name)
{
	const char *at = strchr(name, '@'), *base = at ? at + 1 : name;
	struct strbuf label = STRBUF_INIT;
	struct event_id parsed;

	for (size_t i = 0; i < strcspn(base, ",@:"); i++)
		strbuf_addch(&label, tolower(base[i]));
	if (strstr(name, "umask="))
		strbuf_addf(&label, ":u0x%x", (unsigned int)(id->config >> 8 & 0xff));
	if (strstr(name, "cmask="))
		strbuf_addf(&label, ":c%d", id->cmask);
	strbuf_addf(&label, "%s%s%s", strstr(name, ",inv") ? ":i1" : "",
		    strstr(name, ",edge") ? ":e1" : "",
		    !id->exclude ? "" :
		    id->exclude & EVENT_EXCLUDE_USER ? ":k" : ":u");
	event_id__parse(&parsed, label.buf, list->plan->model, "");
	/* On a hybrid CPU, a name would hide the PMU. */
	if (event_id__equal(&parsed, id) && !strchr(label.buf, '='))
		strbuf_addf(text, ",name=%s", label.buf);
	strbuf_release(&label);
}

static char *spell(const struct wanted *list, const struct event_id *id, const char *name)
{
	static const struct {
		const char *term;
		u64 bit;
	} flags[] = {
		{ "edge", EVENT_X86_EDGE }, { "any", EVENT_X86_ANY }, { "inv", EVENT_X86_INV },
		{ "in_tx", 1ULL << 32 }, { "in_tx_cp", 1ULL << 33 }, { "eq", 1ULL << 36 },
	};
	enum cpu_vendor vendor = list->plan->model->vendor;
	unsigned int code = (id->config & 0xff) |
			    (vendor == CPU_VENDOR__AMD ? id->config >> 24 & 0xf00 : 0);
	const char *pmu = *list->pmu ? list->pmu : "cpu";
	struct strbuf text = STRBUF_INIT;

	if (id->kind == EVENT__SLOTS)
		return must_printf(*list->pmu ? "%s/slots/" : "slots", pmu);
	if (id->type != PERF_TYPE_RAW || vendor > CPU_VENDOR__AMD || event_id__is_perf_metric(id)) {
		char *as_is = must_strdup(name);

		strreplace(as_is, '@', '/');
		return as_is;
	}
	strbuf_addf(&text, "%s/event=%#x", pmu, code);
	if (id->config & 0xff000000ff00)
		strbuf_addf(&text, ",umask=%#x",
			    (unsigned int)((id->config >> 8 & 0xff) | (id->config >> 32 & 0xff00)));
	if (id->cmask)
		strbuf_addf(&text, ",cmask=%d", id->cmask);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		if (id->config & flags[i].bit &&
		    (vendor == CPU_VENDOR__INTEL || flags[i].bit >> 32 == 0))
			strbuf_addf(&text, ",%s=1", flags[i].term);
	}
	if (id->config1)
		strbuf_addf(&text, ",config1=%#llx", (unsigned long long)id->config1);
	add_label(&text, list, id, name);
	strbuf_addf(&text, "/%s", !id->exclude ? "" : id->exclude & EVENT_EXCLUDE_USER ? "k" : "u");
	return strbuf_detach(&text, NULL);
}

bool wanted__add(struct wanted *list, const char *name, int level, bool alone)
{
	const struct plan *plan = list->plan;
	struct event_id id;
	char *text;

	if (!name || *name == '#')
		return !name;
	event_id__parse(&id, name, plan->model, list->pmu);
	for (int i = 0; i < list->nr; i++) {
		if (event_id__equal(&list->items[i].id, &id))
			return true;
	}
	/*
	 * Where the TSC cannot be counted, reference cycles or the CPU itself tell its frequency.
	 */
	if (event_id__is_tsc(&id) && (!plan->kernel || list->has_tsc))
		return true;
	if (id.type == EVENT_TYPE_NAMED && !id.kind && !plan->system_wide &&
	    !strstarts(name, "msr@"))
		return false;
	if (id.config & EVENT_X86_ANY && plan->own_thread &&
	    plan->model->vendor == CPU_VENDOR__INTEL)
		return false;
	text = spell(list, &id, name);
	if (plan->usable && !plan->usable(text, &id, plan->data)) {
		free(text);
		return false;
	}
	list->has_tsc |= event_id__is_tsc(&id);
	*array__add(list->items, list->nr) =
		(struct wanted_event){ id, must_strdup(name), text, level, alone };
	return true;
}

/* Does the table's MetricConstraint forbid a group of this node's events? */
static bool forbids_group(const struct plan *plan, int grouping)
{
	return grouping == MetricNoGroupEvents ||
	       (grouping == MetricNoGroupEventsNmi && plan->watchdog) ||
	       (grouping == MetricNoGroupEventsSmt && plan->smt);
}

static bool add_operands(struct wanted *list, struct metrics *m, int node, int level, bool no_group)
{
	int nr = formulas__inputs(&m->formulas, node, false, m->scratch, NULL);
	bool all = true;

	for (int i = 0; i < nr; i++) {
		struct operand *operand = &m->operands[m->scratch[i]];
		/*
		 * Each event on its own takes a turn from level 1. A node with more events than a
		 * group has is never one group anyway; but beside the events of memory accesses,
		 * the driver's workaround for erratum HSD29 leaves room for none.
		 */
		bool alone = no_group && (nr <= PLAN__GROUP_SIZE + 1 ||
					  !strncasecmp(operand->missing ?: "", "mem_", 4));

		/* Nodes share most of their events, and each is looked into once. */
		if (!operand->event_asked)
			operand->event_refused = !wanted__add(list, operand->missing, level, alone);
		operand->event_asked = true;
		all &= !operand->event_refused;
	}
	return all;
}

static void add_level(struct wanted *list, struct table_binder *b, int level, bool thresholds)
{
	for (int i = 0; i < b->model->nr_metrics; i++) {
		const struct model_operand *node = model__value(b->model, i);
		bool no_group = level > 1 && forbids_group(list->plan, node->entry.event_grouping);

		if (b->model->metrics[i].origin != METRIC__TREE || node->level != level)
			continue;
		if (thresholds)
			add_operands(list, b->m, table_binder__threshold(b, i), level, no_group);
		else if (add_operands(list, b->m, table_binder__value(b, i), level, no_group))
			list->measurable = true;
	}
}

/* A guest often has neither slots nor perf_metrics. */
static bool needs_general_forms(const struct wanted *list)
{
	const struct plan *plan = list->plan;
	struct wanted trial = { .plan = plan, .pmu = list->pmu };
	struct pmu_metric entry;
	char *name;
	bool needs;

	if (!cpu_model__find_metric(plan->model, list->pmu, "tma_retiring_general", &entry))
		return false;
	name = must_printf(*list->pmu ? "%s@topdown-retiring@" : "topdown-retiring", list->pmu);
	needs = plan->general || !wanted__add(&trial, name, 1, false);
	wanted__exit(&trial);
	free(name);
	return needs;
}

static void add_metrics(struct wanted *list, struct table_binder *b, enum metric_origin origin,
			int level)
{
	for (int i = 0; i < b->model->nr_metrics; i++) {
		if (b->model->metrics[i].origin == origin)
			add_operands(list, b->m, table_binder__value(b, i), level,
				     /*no_group=*/false);
	}
}

/* False if the PMU has no tree. */
static bool add_tree(struct wanted *list, struct table_binder *b, const struct request *request)
{
	struct models own = {};
	const struct model *model = models__get(request->models ?: &own, list->plan->model, b->pmu,
						b->general, request->level, request->causes);
	bool exists = model->nr_metrics;

	table_binder__bind(b, model);
	for (int level = 1; level <= request->level; level++) {
		add_level(list, b, level, /*thresholds=*/false);
		add_level(list, b, level, /*thresholds=*/true);
	}
	if (request->causes)
		add_metrics(list, b, METRIC__CAUSE, request->level + 1);
	table_binder__exit(b);
	models__exit(&own);
	return exists;
}

static void add_named(struct wanted *list, struct table_binder *b, const char *names)
{
	struct model *model = model__new(list->plan->model, b->pmu, b->general);

	free(model__add_named(model, names));
	table_binder__bind(b, model);
	add_metrics(list, b, METRIC__TABLE, /*level=*/2);
	table_binder__exit(b);
	model__delete(model);
	wanted__add(list, "duration_time", 0, true);
}

bool wanted__add_request(struct wanted *list, const struct request *request)
{
	const struct plan *plan = list->plan;
	/* Bound to no events, a formula has a missing operand for each that it needs. */
	struct readings none = { .model = *plan->model, .on_host = true };
	struct metrics m = { .r = &none };
	struct table_binder binder = {
		.m = &m, .pmu = list->pmu, .cgroup = "", .smt = plan->smt,
		.core_wide = plan->core_wide, .own_thread = plan->own_thread,
		.general = needs_general_forms(list), .max_level = request->level,
	};
	bool exists = request->topdown && add_tree(list, &binder, request);

	if (request->metrics)
		add_named(list, &binder, request->metrics);
	for (int i = 0; i < list->nr; i++) {
		if (event_id__is_perf_metric(&list->items[i].id))
			wanted__add(list, "slots", 1, false);
	}
	if (exists) {
		wanted__add(list, "cycles", 0, true);
		wanted__add(list, "instructions", 0, true);
	}
	metrics__exit(&m);
	return exists;
}

void wanted__exit(struct wanted *list)
{
	for (int i = 0; i < list->nr; i++) {
		free(list->items[i].name);
		free(list->items[i].text);
	}
	free(list->items);
}
