// SPDX-License-Identifier: GPL-2.0
#include "analysis/tree/models.h"

#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/model.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "pmu-events/topdown-tables.h"

/* The order of siblings, where the alphabet is not the order of the pipeline. */
static const char * const sibling_order[] = {
	"frontend_bound", "bad_speculation", "backend_bound", "smt_contention", "retiring",
	"latency", "memory_bound", "memory", "light_operations", "fastpath",
	"l1_bound", "l2_bound", "l3_bound", "dram_bound", "store_bound",
};

/* For tables that have no thresholds: Intel's at levels 1 and 2, in percent. */
#define DEFAULT_THRESHOLD		15
#define DEFAULT_CHILD_THRESHOLD		10
#define DEFAULT_RETIRING_THRESHOLD	70

struct tree_model {
	struct model *model;
	int level;
	bool causes, deepest_only;
};

struct row {
	struct pmu_metric entry;
	int rank;
	bool needed;
};

/* The table's rows by level, down to one below @level, which shows the nodes that have children. */
struct builder {
	struct model *model;
	int level;
	struct row *rows[TOPDOWN__MAX_LEVEL + 2];
	int nr_rows[TOPDOWN__MAX_LEVEL + 2];
};

static int rank(const char *name)
{
	size_t len = strlen(name), i;

	for (i = 0; i < ARRAY_SIZE(sibling_order); i++) {
		size_t suffix = strlen(sibling_order[i]);

		if (suffix <= len && !strcmp(name + len - suffix, sibling_order[i]))
			break;
	}
	return i;
}

static int collect(const struct pmu_metric *entry, void *data)
{
	struct builder *b = data;
	int level = pmu_metric__level(entry);

	if (level >= 1 && level <= min(b->level + 1, TOPDOWN__MAX_LEVEL + 1))
		*array__add(b->rows[level], b->nr_rows[level]) =
			(struct row){ *entry, rank(node_name__usual(entry->metric_name)), true };
	return 0;
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->rank != b->rank)
		return a->rank - b->rank;
	return strcmp(a->entry.metric_name, b->entry.metric_name);
}

static const char *sample_with(const struct pmu_metric *entry)
{
	static const char marker[] = "Sample with: ";
	const char *hint = strstr(entry->long_desc ?: entry->desc ?: "", marker);

	return hint ? hint + strlen(marker) : NULL;
}

static int default_threshold(const char *name, int level)
{
	if (level > 1)
		return DEFAULT_CHILD_THRESHOLD;
	if (!strcmp(node_name__usual(name), "retiring"))
		return DEFAULT_RETIRING_THRESHOLD;
	return DEFAULT_THRESHOLD;
}

static void add_node(struct model *model, struct pmu_metric entry, int parent, int level)
{
	struct model_metric *node;
	char threshold[256];

	if (!entry.metric_threshold) {
		scnprintf(threshold, sizeof(threshold), "%s * %d > %d", entry.metric_name,
			  atoi(entry.unit ?: "1"), default_threshold(entry.metric_name, level));
		entry.metric_threshold = threshold;
	}
	node = model__add(model, &entry, METRIC__TREE);
	node->parent = parent;
	node->sample_with = sample_with(&entry);
}

static bool is_child(const struct pmu_metric *entry, const char *parent_group)
{
	/* The first test is only there because it is quick. */
	return strstr(entry->metric_group, parent_group) &&
	       name_list__has(entry->metric_group, parent_group);
}

static bool has_needed_child(const struct builder *b, const struct row *row, int level)
{
	char group[256];

	scnprintf(group, sizeof(group), "%s_group", row->entry.metric_name);
	for (int i = 0; i < b->nr_rows[level + 1]; i++) {
		if (b->rows[level + 1][i].needed && is_child(&b->rows[level + 1][i].entry, group))
			return true;
	}
	return false;
}

/*
 * Of the levels between the first and the deepest, only those nodes are needed that a formula of
 * the deepest refers to, since a doubt of them is passed on; and the ancestors of needed nodes.
 */
static void prune(struct builder *b)
{
	for (int i = 0; i < b->nr_rows[b->level]; i++)
		model__add_names(b->model, b->rows[b->level][i].entry.metric_name);
	for (int level = b->level - 1; level > 1; level--) {
		struct row *end = b->rows[level] + b->nr_rows[level];

		for (struct row *row = b->rows[level]; row < end; row++)
			row->needed = model__find(b->model, row->entry.metric_name) ||
				      has_needed_child(b, row, level);
	}
}

static void add_children(struct builder *b, int parent, const char *parent_name, int level)
{
	char group[256];

	scnprintf(group, sizeof(group), "%s_group", parent_name);
	for (int i = 0; i < b->nr_rows[level]; i++) {
		const struct pmu_metric *entry = &b->rows[level][i].entry;

		if (parent >= 0) {
			struct model_metric *above = &b->model->metrics[parent];

			if (!is_child(entry, group))
				continue;
			/* Bad speculation names no event, but its first child's will find it. */
			if (level == 2 && !above->has_children && !above->sample_with)
				above->sample_with = sample_with(entry);
			above->has_children = true;
		}
		if (level > b->level)
			break;
		if (!b->rows[level][i].needed)
			continue;
		add_node(b->model, *entry, parent, level);
		add_children(b, b->model->nr_metrics - 1, entry->metric_name, level + 1);
	}
}

static void add_tree(struct model *model, const struct request *request)
{
	struct builder b = { .model = model, .level = request->level };

	cpu_model__iterate_metrics(&model->cpu, model->pmu, collect, &b);
	for (size_t i = 0; i < ARRAY_SIZE(b.rows); i++) {
		if (b.nr_rows[i])
			qsort(b.rows[i], b.nr_rows[i], sizeof(struct row), compare_rows);
	}
	/* The other trees are small, and show what to look at under leaves of any level. */
	if (request->deepest_only && model->cpu.vendor == CPU_VENDOR__INTEL)
		prune(&b);
	add_children(&b, /*parent=*/-1, "", 1);
	for (size_t i = 0; i < ARRAY_SIZE(b.rows); i++)
		free(b.rows[i]);
}

struct lead_search {
	struct model *model;
	const char *name;
	int node;
};

static int add_if_lead(const struct pmu_metric *entry, void *data)
{
	const struct lead_search *search = data;
	struct model *model = search->model;

	if (!pmu_metric__is_named(entry, search->name))
		return 0;
	/* A metric can be in two of a node's groups. */
	for (int i = 0; i < model->nr_metrics; i++) {
		if (model->metrics[i].parent == search->node &&
		    !strcmp(model__value(model, i)->name, entry->metric_name))
			return 0;
	}
	model__add(model, entry, METRIC__LEAD)->parent = search->node;
	return 0;
}

static void add_leads_of(struct model *model, int node, const struct topdown_lead *lead)
{
	char *names = must_strdup(lead->metrics), *rest = names;
	struct lead_search search = { .model = model, .node = node };
	int before = model->nr_metrics;

	while ((search.name = strsep(&rest, ";")))
		cpu_model__iterate_metrics(&model->cpu, model->pmu, add_if_lead, &search);
	if (model->nr_metrics > before)
		model->metrics[node].lead = lead;
	free(names);
}

static void add_leads(struct model *model)
{
	int nr_nodes = model->nr_metrics;

	for (int node = 0; node < nr_nodes; node++) {
		const char *name = model__value(model, node)->entry.metric_name;

		/* Intel's trees go all the way down. */
		if (model->metrics[node].has_children || name != node_name__bare(name))
			continue;
		for (const struct topdown_lead *lead = topdown_leads; lead->nodes; lead++) {
			if (name_list__has(lead->nodes, name))
				add_leads_of(model, node, lead);
		}
	}
}

static void add_causes(struct model *model)
{
	for (const struct topdown_cause *cause = topdown_causes; cause->name; cause++) {
		struct pmu_metric entry;
		char name[128];

		scnprintf(name, sizeof(name), "tma_bottleneck_%s", cause->name);
		if (!cpu_model__find_metric(&model->cpu, model->pmu, name, &entry))
			continue;
		entry.metric_threshold = NULL;
		model__add(model, &entry, METRIC__CAUSE)->key = cause;
	}
}

static bool covers(const struct tree_model *known, const struct request *request)
{
	if (known->deepest_only != request->deepest_only || (request->causes && !known->causes))
		return false;
	return known->level == request->level ||
	       (known->level > request->level && !known->deepest_only);
}

const struct model *models__get(struct models *models, const struct cpu_model *cpu, const char *pmu,
				bool general, const struct request *request)
{
	struct model *model;

	for (int i = 0; i < models->nr; i++) {
		const struct tree_model *known = &models->items[i];

		model = known->model;
		if (model->cpu.metrics == cpu->metrics && !strcmp(model->cpu.id, cpu->id) &&
		    !strcmp(model->pmu, pmu) && model->general == general &&
		    covers(known, request))
			return model;
	}
	model = model__new(cpu, pmu, general);
	add_tree(model, request);
	add_leads(model);
	if (request->causes && model->nr_metrics)
		add_causes(model);
	*array__add(models->items, models->nr) = (struct tree_model){
		model, request->level, request->causes, request->deepest_only
	};
	return model;
}

void models__exit(struct models *models)
{
	for (int i = 0; i < models->nr; i++)
		model__delete(models->items[i].model);
	free(models->items);
	*models = (struct models){};
}
