// SPDX-License-Identifier: GPL-2.0
#include "analysis/tree/topdown.h"

#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/model.h"
#include "analysis/core/result.h"
#include "analysis/tree/models.h"
#include "analysis/tree/view.h"
#include "util/strbuf.h"

/* How many levels of the tree are made of the perf_metrics that were counted. */
static int perf_metrics_levels(const struct table_binder *b)
{
	const struct core_facts *core = cpu_model__core(&b->m->r->model, b->pmu);
	int retiring = table_binder__event(b, EVENT__RETIRING, b->exclude);

	if (core->width <= 4 || retiring < 0 ||
	    !event_id__is_perf_metric(&b->m->r->events[retiring].id))
		return 0;
	return core->family == CORE__SUNNY_COVE ? 1 : 2;
}

/* Add the nodes down to the binder's @max_level. @nodes gets their indices, by the model's. */
static void add_nodes(struct topdown_tree *tree, int *nodes)
{
	struct table_binder *b = &tree->binder, counted = *b, plain = *b;

	counted.no_sent = true;
	plain.no_sent = true;
	plain.no_corrections = true;
	plain.max_level = min(perf_metrics_levels(b), b->max_level);
	table_binder__bind(&counted, b->model);
	table_binder__bind(&plain, b->model);
	for (int i = 0; i < b->model->nr_metrics; i++) {
		const struct model_metric *known = &b->model->metrics[i];
		const struct model_operand *row = model__value(b->model, i);
		struct metric metric = {};
		int at;

		nodes[i] = -1;
		if (known->origin != METRIC__TREE || row->level > b->max_level)
			continue;
		/* The corrections to the perf_metrics are small enough to do without. */
		metric.uncorrected = row->level <= plain.max_level &&
				     table_binder__lacks(&counted, i) &&
				     !table_binder__lacks(&plain, i);
		at = table_binder__add(metric.uncorrected ? &plain : b, i, metric);
		nodes[i] = tree->nr_nodes;
		*array__add(tree->nodes, tree->nr_nodes) = (struct topdown_node){
			.metric = at,
			.parent = known->parent < 0 ? -1 : nodes[known->parent],
			.description = row->entry.desc ?: "",
			.sample_with = known->sample_with,
			.has_children = known->has_children,
			.retires = known->retires,
			.lead = known->lead,
			.lacks = metric__lacks(b->m, &b->m->items[at]),
		};
	}
	table_binder__exit(&counted);
	table_binder__exit(&plain);
}

/* Add the model's lead @index, if it was counted and its node is above @level or has no value. */
static void add_lead(struct topdown_tree *tree, struct topdown_node *node, int index, int level)
{
	struct table_binder *b = &tree->binder;
	const char *name = model__value(b->model, index)->name;
	int metric = tree->nodes[0].metric;

	if ((b->m->items[node->metric].level >= level && !node->lacks) ||
	    table_binder__lacks(b, index))
		return;
	/* Several nodes can share it. */
	while (metric < b->m->nr && strcmp(b->m->items[metric].name, name))
		metric++;
	if (metric == b->m->nr) {
		table_binder__add(b, index, (struct metric){ .lead = true });
		b->m->items[metric].origin = METRIC__TABLE;
	}
	*array__add(node->leads, node->nr_leads) = metric;
}

/* Build the tree of an unbound binder, down to @level. Returns as table_binder__choose() does. */
static enum smt_state build(struct topdown_tree *tree, const struct request *request, int level)
{
	struct table_binder *b = &tree->binder;
	struct request own = *request;
	enum smt_state inferred;
	int *nodes;

	own.level = level;
	table_binder__bind(b, models__get(own.models, &b->m->r->model, b->pmu, b->general, &own));
	/* Events that were planned here are all of one variant, and level 1 shows which. */
	inferred = table_binder__choose(b, b->m->r->on_host ? 1 : level);
	b->max_level = level;
	nodes = must_alloc(b->model->nr_metrics, sizeof(*nodes));
	add_nodes(tree, nodes);
	for (int i = 0; i < b->model->nr_metrics; i++) {
		const struct model_metric *known = &b->model->metrics[i];

		if (known->origin == METRIC__LEAD && nodes[known->parent] >= 0)
			add_lead(tree, &tree->nodes[nodes[known->parent]], i,
				 request->level ?: TOPDOWN__MAX_LEVEL);
		else if (known->origin == METRIC__CAUSE && request->causes)
			*array__add(tree->causes, tree->nr_causes) =
				table_binder__add(b, i, (struct metric){ .domain = "slots" });
	}
	free(nodes);
	table_binder__exit(b);
	return inferred;
}

static void topdown_tree__exit(struct topdown_tree *tree)
{
	for (int node = 0; node < tree->nr_nodes; node++)
		free(tree->nodes[node].leads);
	free(tree->nodes);
	free(tree->outcomes);
	free(tree->causes);
}

/* Cycles and instructions are counted beside every tree. */
static bool is_telling(const struct metrics *m, int operand)
{
	int event = m->operands[operand].event;

	return event >= 0 && m->r->events[event].id.kind != EVENT__CYCLES &&
	       m->r->events[event].id.kind != EVENT__INSTRUCTIONS;
}

/* Do the node and all above it have a value? A file may give a percentage without those. */
static bool is_reachable(const struct topdown_tree *tree, int node)
{
	const struct metric *metric = topdown__metric(tree, node);

	if (!metric->nr_operands)
		return false;
	if (tree->binder.m->operands[metric->operands[0]].type == OPERAND__SENT)
		return true;
	while (node >= 0 && !topdown__lacks(tree, node))
		node = tree->nodes[node].parent;
	return node < 0;
}

/* The deepest level that has a reachable node with leads, or with an event that none above has. */
static int supported_level(const struct table_binder *binder, const struct request *request)
{
	struct metrics m = { .r = binder->m->r };
	struct topdown_tree tree = { .binder = *binder };
	int level = 1, *first;	/* by operand: the first level that uses it */

	tree.binder.m = &m;
	build(&tree, request, TOPDOWN__MAX_LEVEL);
	first = must_alloc(m.nr_operands, sizeof(*first));
	for (int at = 1; at <= TOPDOWN__MAX_LEVEL; at++) {
		for (int node = 0; node < tree.nr_nodes; node++) {
			const struct metric *metric = topdown__metric(&tree, node);
			bool own = tree.nodes[node].nr_leads;

			if (metric->level != at || topdown__lacks(&tree, node))
				continue;
			for (int i = 0; i < metric->nr_operands; i++) {
				int operand = metric->operands[i];

				first[operand] = first[operand] ?: at;
				own |= first[operand] == at && is_telling(&m, operand);
			}
			if (own && is_reachable(&tree, node))
				level = at;
		}
	}
	free(first);
	topdown_tree__exit(&tree);
	metrics__exit(&m);
	return level;
}

struct topdown *request__add_trees(const struct request *request, struct stat_result *result)
{
	struct topdown *topdown = must_alloc(1, sizeof(*topdown));
	struct table_binder *binders;
	int nr = metrics__binders(&result->metrics, &binders);
	struct request own = *request;
	struct models models = {};

	own.models = request->models ?: &models;
	topdown->result = result;
	topdown->level = request->level;
	topdown->top = request->top;
	for (int i = 0; !request->level && i < nr; i++)
		topdown->level = max(topdown->level, supported_level(&binders[i], &own));
	for (int i = 0; i < nr; i++) {
		struct topdown_tree tree = { .binder = binders[i] };

		topdown->inferred_smt = build(&tree, &own, topdown->level) ?: topdown->inferred_smt;
		if (!tree.nr_nodes)
			continue;
		tree.outcomes = must_alloc(result->readings.nr_scopes + 1, sizeof(*tree.outcomes));
		*array__add(topdown->trees, topdown->nr_trees) = tree;
	}
	free(binders);
	models__exit(&models);
	if (topdown->nr_trees)
		return topdown;
	free(topdown);
	return NULL;
}

struct topdown *topdown__new(struct stat_result *result, int level)
{
	return request__add_trees(&(struct request){ .level = level }, result);
}

void topdown__delete(struct topdown *topdown)
{
	if (!topdown)
		return;
	while (topdown->nr_trees)
		topdown_tree__exit(&topdown->trees[--topdown->nr_trees]);
	free(topdown->trees);
	free(topdown->rows);
	free(topdown);
}

/* What has no value goes last. */
static double cost(const struct topdown_tree *tree, int metric, int scope)
{
	return fmax(metrics__value(tree->binder.m, metric, scope)->value, -INFINITY);
}

void topdown_tree__rank_causes(const struct topdown_tree *tree, int scope, int *order)
{
	for (int i = 0; i < tree->nr_causes; i++) {
		int at = i;

		for (; at && cost(tree, order[at - 1], scope) < cost(tree, tree->causes[i], scope);
		     at--)
			order[at] = order[at - 1];
		order[at] = tree->causes[i];
	}
}

/* The words are those that jevents.py adds. From Ice Lake on, all that count at retirement can. */
static bool can_be_precise(const struct pmu_event *entry, const struct core_facts *core)
{
	const char *desc = entry->desc ?: "";

	if (strcasestr(desc, "(Precise event)") || strstr(desc, "(Must be precise)"))
		return true;
	return core->family && core->width > 4 && strstr(entry->name, "_retired.") &&
	       !strstarts(entry->name, "uops_retired");
}

static bool name_event(struct strbuf *event, const struct topdown_tree *tree, int node,
		       bool precise)
{
	const char *hint = tree->nodes[node].sample_with, *pmu = tree->binder.pmu;
	const struct cpu_model *model = &tree->binder.m->r->model;
	struct pmu_event entry;
	char name[128];
	size_t len;

	if (!hint || !*model->id)
		return false;
	len = strcspn(hint, " ;,:");
	scnprintf(name, sizeof(name), "%.*s", (int)(len - (len && hint[len - 1] == '.')), hint);
	/* Intel's files mark the precise form of an event with _PS, which the tables may lack. */
	if (str_ends_with(name, "_PS"))
		name[strlen(name) - strlen("_PS")] = '\0';
	if (!cpu_model__find_event(model, pmu, name, &entry)) {
		struct event_id id;

		/* Arm's common events are in sysfs, and not in every table. */
		if (model->vendor != CPU_VENDOR__ARM ||
		    event_id__parse(&id, name, model, pmu) == LABEL__UNKNOWN)
			return false;
		entry = (struct pmu_event){ .name = pmuv3_events[id.config % NR_PMUV3_EVENTS] };
	}
	/* The register of the frontend_retired events is part of PEBS. */
	if (!precise && (strstr(entry.desc ?: "", "(Must be precise)") ||
			 strstarts(entry.name, "frontend_retired")))
		return false;
	precise &= can_be_precise(&entry, cpu_model__core(model, pmu));
	if (*pmu)
		strbuf_addf(event, "%s/%s/%s", pmu, entry.name, precise ? "pp" : "");
	else
		strbuf_addf(event, "%s%s", entry.name, precise ? ":pp" : "");
	return true;
}

int topdown__sampling_event(const struct topdown_tree *tree, int node, bool precise,
			    struct strbuf *event)
{
	while (node >= 0 && !name_event(event, tree, node, precise))
		node = tree->nodes[node].parent;
	return node;
}
