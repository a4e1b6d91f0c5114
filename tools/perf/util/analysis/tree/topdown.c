// SPDX-License-Identifier: GPL-2.0
#include "analysis/tree/topdown.h"

#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "pmu-events/pmu-events.h"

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

struct entries {
	const char *pmu;
	int level;
	struct pmu_metric *items;
	int nr;
	int starts[TOPDOWN__MAX_LEVEL + 3];	/* of each level's items */
};

static int collect(const struct pmu_metric *entry,
		   const struct pmu_metrics_table *table __maybe_unused, void *data)
{
	struct entries *entries = data;
	int level = pmu_metric__level(entry);
	struct pmu_metric *at, *end;

	if (level < 1 || level > entries->level ||
	    !cpu_model__pmu_matches(entry->pmu, entries->pmu))
		return 0;
	end = array__add(entries->items, entries->nr);
	at = entries->items + entries->starts[level + 1];
	memmove(at + 1, at, (end - at) * sizeof(*at));
	*at = *entry;
	while (++level < (int)ARRAY_SIZE(entries->starts))
		entries->starts[level]++;
	return 0;
}

static size_t rank(const char *name)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(sibling_order) && !str_ends_with(name, sibling_order[i]))
		i++;
	return i;
}

static int compare_entries(const void *left, const void *right)
{
	const char *a = ((const struct pmu_metric *)left)->metric_name;
	const char *b = ((const struct pmu_metric *)right)->metric_name;

	return (int)rank(a) - (int)rank(b) ?: strcmp(a, b);
}

static struct entries find_entries(const struct table_binder *b, int level)
{
	struct entries entries = { .pmu = b->pmu, .level = level };

	if (b->m->r->model.metrics)
		pmu_metrics_table__for_each_metric(b->m->r->model.metrics, collect, &entries);
	for (int i = 1; entries.nr && i <= level; i++)
		qsort(entries.items + entries.starts[i], entries.starts[i + 1] - entries.starts[i],
		      sizeof(*entries.items), compare_entries);
	return entries;
}

/*
 * Is it made of the perf_metrics, and lacks only corrections that are small enough to do without?
 */
static bool lacks_corrections(struct table_binder *b, struct table_binder *plain,
			      const struct pmu_metric *entry)
{
	struct table_binder counted = table_binder__like(b, b->m);
	struct event_id retiring;
	bool lacks;

	event_id__parse(&retiring, "topdown-retiring", &b->m->r->model, b->pmu);
	retiring.exclude = b->exclude;
	if (!event_id__is_perf_metric(&retiring) ||
	    cpu_model__core(&b->m->r->model, b->pmu)->width <= 4 ||
	    readings__find(b->m->r, &retiring, b->cgroup) < 0)
		return false;
	counted.no_sent = true;
	lacks = table_binder__lacks(&counted,
				    table_binder__compile(&counted, entry->metric_name)) &&
		!table_binder__lacks(plain, table_binder__compile(plain, entry->metric_name));
	table_binder__exit(&counted);
	return lacks;
}

static int add_metric(struct table_binder *b, const struct pmu_metric *entry, int level)
{
	struct metric metric = { .origin = METRIC__TREE, .event = -1 };
	struct table_binder plain = table_binder__like(b, b->m);
	/* Ice Lake has perf_metrics for level 1 only. */
	int levels = cpu_model__core(&b->m->r->model, b->pmu)->family == CORE__SUNNY_COVE ? 1 : 2;
	int at;

	plain.no_corrections = true;
	plain.no_sent = true;
	metric.uncorrected = level <= levels && lacks_corrections(b, &plain, entry);
	plain.max_level = min(levels, b->max_level);
	at = table_binder__add(metric.uncorrected ? &plain : b, entry, metric);
	table_binder__exit(&plain);
	return at;
}

static const char *sample_with(const struct pmu_metric *entry)
{
	static const char marker[] = "Sample with: ";
	const char *hint = strstr(entry->long_desc ?: entry->desc ?: "", marker);

	return hint ? hint + strlen(marker) : NULL;
}

static void add_children(struct topdown_tree *tree, const struct entries *entries, int parent,
			 const char *parent_name, int level)
{
	char *group = must_printf("%s_group", parent_name);

	for (int i = entries->starts[level]; i < entries->starts[level + 1]; i++) {
		struct pmu_metric entry = entries->items[i];
		char *threshold = NULL;
		int metric;

		if (level > 1 && !name_list__has(entry.metric_group, group))
			continue;
		if (parent >= 0) {
			struct topdown_node *above = &tree->nodes[parent];

			/* Bad speculation names no event, but its first child's will find it. */
			if (level == 2 && !above->has_children && !above->sample_with)
				above->sample_with = sample_with(&entry);
			above->has_children = true;
		}
		if (level > tree->binder.max_level)
			break;
		if (!entry.metric_threshold) {
			threshold = must_printf("%s * %d > %d", entry.metric_name,
						atoi(entry.unit ?: "1"),
						level > 1 ? DEFAULT_CHILD_THRESHOLD :
						str_ends_with(entry.metric_name, "retiring") ?
							    DEFAULT_RETIRING_THRESHOLD :
							    DEFAULT_THRESHOLD);
			entry.metric_threshold = threshold;
		}
		metric = add_metric(&tree->binder, &entry, level);
		free(threshold);
		*array__add(tree->nodes, tree->nr_nodes) = (struct topdown_node){
			.metric = metric,
			.parent = parent,
			.description = entry.desc ?: "",
			.sample_with = sample_with(&entry),
			.lacks = metric__lacks(tree->binder.m, &tree->binder.m->items[metric]),
			.grouping = entry.event_grouping,
		};
		add_children(tree, entries, tree->nr_nodes - 1, entry.metric_name, level + 1);
	}
	free(group);
}

bool topdown_tree__init(struct topdown_tree *tree, const struct table_binder *binder, int level)
{
	struct entries entries = find_entries(binder, level + 1);

	*tree = (struct topdown_tree){ .binder = *binder };
	tree->binder.max_level = level;
	add_children(tree, &entries, -1, "", 1);
	free(entries.items);
	return tree->nr_nodes;
}

void topdown_tree__exit(struct topdown_tree *tree)
{
	table_binder__exit(&tree->binder);
	free(tree->nodes);
	free(tree->outcomes);
	free(tree->causes);
}

static enum smt_state choose_variant(struct table_binder *b, int level)
{
	/* Events that were planned here are all of one variant, and level 1 shows which. */
	struct entries entries = find_entries(b, b->m->r->on_host ? 1 : level);
	enum smt_state inferred = table_binder__choose(b, entries.items, entries.nr);

	free(entries.items);
	return inferred;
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
		enum event_kind kind = operand->event < 0 ? 0 :
							    m->r->events[operand->event].id.kind;

		/* These two are counted beside every tree. */
		own |= operand->event >= 0 && !taken[metric->operands[i]] &&
		       kind != EVENT__CYCLES && kind != EVENT__INSTRUCTIONS;
	}
	free(taken);
	return own;
}

/* The deepest level that has a node with a value of its own, under others that all have one. */
static int supported_level(struct table_binder binder)
{
	struct metrics scratch = { .r = binder.m->r };
	int level = 1;
	struct topdown_tree tree;

	binder.m = &scratch;
	choose_variant(&binder, TOPDOWN__MAX_LEVEL);
	topdown_tree__init(&tree, &binder, TOPDOWN__MAX_LEVEL);
	for (int node = 0; node < tree.nr_nodes; node++) {
		const struct metric *metric = topdown__metric(&tree, node);
		int at = node;

		while (at >= 0 && !topdown__lacks(&tree, at))
			at = tree.nodes[at].parent;
		/* A sender may have given a level without the ones above it. */
		if (metric->nr_operands && metric->level > level &&
		    (at < 0 || (at != node &&
				scratch.operands[metric->operands[0]].type == OPERAND__SENT)) &&
		    has_own_event(&tree, metric))
			level = metric->level;
	}
	topdown_tree__exit(&tree);
	metrics__exit(&scratch);
	return level;
}

struct topdown *topdown__new(struct stat_result *result, int level)
{
	struct topdown *topdown = must_alloc(1, sizeof(*topdown));
	struct table_binder *binders;
	int nr = metrics__binders(&result->metrics, &binders);

	topdown->result = result;
	topdown->level = level;
	for (int i = 0; !level && i < nr; i++)
		topdown->level = max(topdown->level, supported_level(binders[i]));
	topdown->trees = must_alloc(nr, sizeof(*topdown->trees));
	for (int i = 0; i < nr; i++) {
		struct topdown_tree *tree = &topdown->trees[topdown->nr_trees];

		topdown->inferred_smt = choose_variant(&binders[i], topdown->level) ?:
					topdown->inferred_smt;
		if (topdown_tree__init(tree, &binders[i], topdown->level)) {
			tree->outcomes = must_alloc(result->readings.nr_scopes + 1,
						    sizeof(*tree->outcomes));
			topdown->nr_trees++;
		}
	}
	free(binders);
	if (topdown->nr_trees)
		return topdown;
	topdown__delete(topdown);
	return NULL;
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
