// SPDX-License-Identifier: GPL-2.0
#include "analysis/tree/models.h"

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
	int level, rank;
	bool needed;
	char children[80];	/* the group that they are in */
};

/* The table's rows, down to one level below @level, which shows the nodes that have children. */
struct builder {
	struct model *model;
	struct row *rows;
	int nr, level;
};

static int collect(const struct pmu_metric *entry, void *data)
{
	struct row row = { *entry, pmu_metric__level(entry), .needed = true };
	struct builder *b = data;
	const char *name;

	if (!row.level || row.level > b->level + 1)
		return 0;
	name = node_name__usual(entry->metric_name);
	while (row.rank < (int)ARRAY_SIZE(sibling_order) &&
	       !str_ends_with(name, sibling_order[row.rank]))
		row.rank++;
	scnprintf(row.children, sizeof(row.children), "%s_group", entry->metric_name);
	*array__add(b->rows, b->nr) = row;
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

static void add_node(struct model *model, const struct row *row, int parent)
{
	struct pmu_metric entry = row->entry;
	int percent = parent < 0 ? DEFAULT_THRESHOLD : DEFAULT_CHILD_THRESHOLD;
	bool retires = parent < 0 ? !strcmp(node_name__usual(entry.metric_name), "retiring") :
				    model->metrics[parent].retires;
	struct model_metric *node;
	char threshold[256];

	if (!entry.metric_threshold) {
		if (parent < 0 && retires)
			percent = DEFAULT_RETIRING_THRESHOLD;
		scnprintf(threshold, sizeof(threshold), "%s * %d > %d", entry.metric_name,
			  atoi(entry.unit), percent);
		entry.metric_threshold = threshold;
	}
	node = model__add(model, &entry, METRIC__TREE);
	node->parent = parent;
	node->retires = retires;
	node->sample_with = sample_with(&entry);
}

/* With no @parent, is it at level 1? */
static bool is_child(const struct row *row, const struct row *parent)
{
	if (!parent)
		return row->level == 1;
	return row->level == parent->level + 1 &&
	       name_list__has(row->entry.metric_group, parent->children);
}

/*
 * Of the levels between the first and the deepest, only those nodes are needed that a formula of
 * the deepest refers to, since a doubt of them is passed on; and the ancestors of needed nodes.
 */
static void prune(struct builder *b)
{
	struct row *end = b->rows + b->nr;

	for (int level = b->level; level > 1; level--) {
		for (struct row *row = b->rows; row < end; row++) {
			if (row->level != level)
				continue;
			if (level == b->level)
				model__compile(b->model, row->entry.metric_name);
			row->needed = model__find(b->model, row->entry.metric_name);
			for (struct row *child = b->rows; !row->needed && child < end; child++)
				row->needed = child->needed && is_child(child, row);
		}
	}
}

/* @parent is the index in the model of the row @above; or -1 and NULL. */
static void add_children(struct builder *b, int parent, const struct row *above)
{
	for (const struct row *row = b->rows; row < b->rows + b->nr; row++) {
		if (!is_child(row, above))
			continue;
		if (above) {
			struct model_metric *node = &b->model->metrics[parent];

			/* Bad speculation names no event, but its first child's will find it. */
			if (row->level == 2 && !node->has_children && !node->sample_with)
				node->sample_with = sample_with(&row->entry);
			node->has_children = true;
		}
		if (row->level > b->level || !row->needed)
			continue;
		add_node(b->model, row, parent);
		add_children(b, b->model->nr_metrics - 1, row);
	}
}

static void add_tree(struct model *model, const struct request *request)
{
	struct builder b = { .model = model, .level = request->level };

	cpu_model__iterate_metrics(&model->cpu, model->pmu, collect, &b);
	if (!b.nr)
		return;
	qsort(b.rows, b.nr, sizeof(*b.rows), compare_rows);
	/* The other trees are small, and show what to look at under leaves of any level. */
	if (request->deepest_only && model->cpu.vendor == CPU_VENDOR__INTEL)
		prune(&b);
	add_children(&b, /*parent=*/-1, /*above=*/NULL);
	free(b.rows);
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
			int before = model->nr_metrics;

			if (name_list__has(lead->nodes, name))
				model__add_leads(model, lead->metrics, node);
			if (model->nr_metrics > before)
				model->metrics[node].lead = lead;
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
