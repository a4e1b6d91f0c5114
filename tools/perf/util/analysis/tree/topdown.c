// SPDX-License-Identifier: GPL-2.0
#include "analysis/tree/topdown.h"

#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/model.h"
#include "analysis/core/result.h"
#include "analysis/tree/models.h"
#include "analysis/tree/view.h"

/* How many levels of the tree are made of the perf_metrics that were counted. */
static int perf_metrics_levels(const struct table_binder *b)
{
	const struct readings *r = b->m->r;
	const struct core_facts *core = cpu_model__core(&r->model, b->pmu);

	for (int i = 0; core->width > 4 && i < r->nr_events; i++) {
		const struct event_id *id = &r->events[i].id;

		if (id->kind == EVENT__RETIRING && event_id__is_perf_metric(id) &&
		    id->exclude == b->exclude && !strcmp(id->pmu, b->pmu) &&
		    !strcmp(r->events[i].cgroup, b->cgroup))
			return core->family == CORE__SUNNY_COVE ? 1 : 2;
	}
	return 0;
}

static int add_node(struct topdown_tree *tree, struct table_binder *b, int index, int parent,
		    bool uncorrected)
{
	const struct model_metric *node = &b->model->metrics[index];
	int metric = table_binder__add(b, index, (struct metric){ .uncorrected = uncorrected });

	*array__add(tree->nodes, tree->nr_nodes) = (struct topdown_node){
		.metric = metric,
		.parent = parent,
		.description = model__value(b->model, index)->entry.desc ?: "",
		.sample_with = node->sample_with,
		.has_children = node->has_children,
		.lead = node->lead,
		.lacks = metric__lacks(b->m, &b->m->items[metric]),
	};
	return tree->nr_nodes - 1;
}

/* Build the tree of a binder that is bound to a model, and whose variant is set. */
static void add_nodes(struct topdown_tree *tree, int level)
{
	struct table_binder *b = &tree->binder;
	struct table_binder counted = table_binder__like(b, b->m);
	struct table_binder plain = table_binder__like(b, b->m);
	int plain_levels = perf_metrics_levels(b);
	int last[TOPDOWN__MAX_LEVEL + 1] = { -1 };	/* by level: the node added last */

	b->max_level = level;
	counted.no_sent = true;
	plain.no_sent = true;
	plain.no_corrections = true;
	plain.max_level = min(plain_levels, level);
	for (int i = 0; i < b->model->nr_metrics; i++) {
		int at = model__value(b->model, i)->level;
		bool uncorrected;

		if (b->model->metrics[i].origin != METRIC__TREE || at > level)
			continue;
		/* The corrections to the perf_metrics are small enough to do without. */
		uncorrected = at <= plain_levels && table_binder__lacks(&counted, i) &&
			      !table_binder__lacks(&plain, i);
		last[at] = add_node(tree, uncorrected ? &plain : b, i, last[at - 1], uncorrected);
	}
	table_binder__exit(&counted);
	table_binder__exit(&plain);
}

static void add_causes(struct topdown_tree *tree)
{
	struct table_binder *b = &tree->binder;

	for (int i = 0; i < b->model->nr_metrics; i++) {
		if (b->model->metrics[i].origin == METRIC__CAUSE)
			*array__add(tree->causes, tree->nr_causes) =
				table_binder__add(b, i, (struct metric){ .domain = "slots" });
	}
}

/* The model's metric @index in the result. Several nodes can share it. */
static int find_or_add_lead(struct topdown_tree *tree, int index)
{
	struct table_binder *b = &tree->binder;
	int metric;

	for (metric = tree->nodes[0].metric; metric < b->m->nr; metric++) {
		if (!strcmp(b->m->items[metric].name, model__value(b->model, index)->name))
			return metric;
	}
	metric = table_binder__add(b, index, (struct metric){ .lead = true });
	b->m->items[metric].origin = METRIC__TABLE;
	return metric;
}

/* Add those that were counted, under the nodes that are above @level or have no value. */
static void add_leads(struct topdown_tree *tree, int level)
{
	struct table_binder *b = &tree->binder;

	for (struct topdown_node *node = tree->nodes;
	     node && node < tree->nodes + tree->nr_nodes; node++) {
		const char *name = b->m->items[node->metric].name;

		if (!node->lead || (b->m->items[node->metric].level >= level && !node->lacks))
			continue;
		for (int i = 0; i < b->model->nr_metrics; i++) {
			const struct model_metric *lead = &b->model->metrics[i];

			if (lead->origin != METRIC__LEAD ||
			    strcmp(model__value(b->model, lead->parent)->name, name) ||
			    table_binder__lacks(b, i))
				continue;
			*array__add(node->leads, node->nr_leads) = find_or_add_lead(tree, i);
		}
	}
}

static void topdown_tree__exit(struct topdown_tree *tree)
{
	for (int node = 0; node < tree->nr_nodes; node++)
		free(tree->nodes[node].leads);
	table_binder__exit(&tree->binder);
	free(tree->nodes);
	free(tree->outcomes);
	free(tree->causes);
}

static enum smt_state bind_tree(struct table_binder *b, struct models *models,
				struct request request, int level)
{
	const struct readings *r = b->m->r;

	request.level = level;
	table_binder__bind(b, models__get(models, &r->model, b->pmu, b->general, &request));
	/* Events that were planned here are all of one variant, and level 1 shows which. */
	return table_binder__choose(b, r->on_host ? 1 : level);
}

/* Was anything counted for this node, beyond what the levels above it need? */
static bool has_own_event(const struct topdown_tree *tree, const struct metric *metric)
{
	const struct metrics *m = tree->binder.m;
	bool *taken = must_alloc(m->nr_operands, sizeof(*taken)), own = false;

	for (int node = 0; node < tree->nr_nodes; node++) {
		if (topdown__metric(tree, node)->level >= metric->level ||
		    topdown__lacks(tree, node))
			continue;
		for (int i = topdown__operands(tree, node, false); i--;)
			taken[m->scratch[i]] = true;
	}
	for (int i = 0; i < metric->nr_operands; i++) {
		const struct operand *operand = &m->operands[metric->operands[i]];
		enum event_kind kind;

		if (operand->event < 0 || taken[metric->operands[i]])
			continue;
		/* These two are counted beside every tree. */
		kind = m->r->events[operand->event].id.kind;
		own |= kind != EVENT__CYCLES && kind != EVENT__INSTRUCTIONS;
	}
	free(taken);
	return own;
}

/* Do the node and all above it have a value? A file may give a percentage without those. */
static bool is_reachable(const struct topdown_tree *tree, int node)
{
	const struct metric *metric = topdown__metric(tree, node);

	if (topdown__lacks(tree, node) || !metric->nr_operands)
		return false;
	if (tree->binder.m->operands[metric->operands[0]].type == OPERAND__SENT)
		return true;
	while (node >= 0 && !topdown__lacks(tree, node))
		node = tree->nodes[node].parent;
	return node < 0;
}

/* The deepest level that has a reachable node with a value of its own. */
static int supported_level(const struct table_binder *binder, struct models *models,
			   const struct request *request)
{
	struct metrics scratch = { .r = binder->m->r };
	struct topdown_tree tree = { .binder = *binder };
	int level = 1;

	tree.binder.m = &scratch;
	bind_tree(&tree.binder, models, *request, TOPDOWN__MAX_LEVEL);
	add_nodes(&tree, TOPDOWN__MAX_LEVEL);
	add_leads(&tree, TOPDOWN__MAX_LEVEL);
	for (int node = 0; node < tree.nr_nodes; node++) {
		const struct metric *metric = topdown__metric(&tree, node);

		if (metric->level > level && is_reachable(&tree, node) &&
		    (has_own_event(&tree, metric) || tree.nodes[node].nr_leads))
			level = metric->level;
	}
	topdown_tree__exit(&tree);
	metrics__exit(&scratch);
	return level;
}

struct topdown *request__add_trees(const struct request *request, struct stat_result *result)
{
	struct topdown *topdown = must_alloc(1, sizeof(*topdown));
	struct models own = {}, *models = request->models ?: &own;
	struct table_binder *binders;
	int nr = metrics__binders(&result->metrics, &binders);

	topdown->result = result;
	topdown->top = request->top;
	topdown->level = request->level;
	for (int i = 0; !request->level && i < nr; i++)
		topdown->level = max(topdown->level,
				     supported_level(&binders[i], models, request));
	topdown->trees = must_alloc(nr, sizeof(*topdown->trees));
	for (int i = 0; i < nr; i++) {
		struct topdown_tree *tree = &topdown->trees[topdown->nr_trees];
		enum smt_state inferred;

		tree->binder = binders[i];
		inferred = bind_tree(&tree->binder, models, *request, topdown->level);
		if (inferred != SMT__UNKNOWN)
			topdown->inferred_smt = inferred;
		add_nodes(tree, topdown->level);
		add_leads(tree, request->level ?: TOPDOWN__MAX_LEVEL);
		if (request->causes)
			add_causes(tree);
		table_binder__exit(&tree->binder);
		if (!tree->nr_nodes)
			continue;
		tree->outcomes = must_alloc(result->readings.nr_scopes + 1,
					    sizeof(*tree->outcomes));
		topdown->nr_trees++;
	}
	free(binders);
	models__exit(&own);
	if (topdown->nr_trees)
		return topdown;
	topdown__delete(topdown);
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

const char *topdown__lacks(const struct topdown_tree *tree, int node)
{
	return tree->nodes[node].lacks;
}

int topdown__operands(const struct topdown_tree *tree, int node, bool of_threshold)
{
	const struct metric *metric = topdown__metric(tree, node);
	struct metrics *m = tree->binder.m;

	return formulas__inputs(&m->formulas, of_threshold ? metric->threshold : metric->value,
				false, m->scratch, NULL);
}
