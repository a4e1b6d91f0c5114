// SPDX-License-Identifier: GPL-2.0
#include "analysis/measure/drilldown.h"

#include <string.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "util/evsel.h"

/* Does @step count what is under @node? Level 1 is under -1. */
static bool is_under(const struct drilldown *drill, const struct topdown_tree *tree, int node,
		     int step)
{
	if (!step || node < 0)
		return !step && node < 0;
	return !strcmp(topdown__metric(tree, node)->name, drill->path[step - 1]);
}

static void want(struct metrics *m, int formula, bool *wanted)
{
	for (int i = metrics__inputs(m, formula); i--;) {
		if (m->operands[m->scratch[i]].event >= 0)
			wanted[m->operands[m->scratch[i]].event] = true;
	}
}

bool *drilldown__events(const struct drilldown *drill, const struct topdown *topdown, int step)
{
	struct metrics *m = &topdown->result->metrics;
	bool *wanted = must_alloc(m->r->nr_events, sizeof(*wanted));

	for (int i = 0; !step && i < m->r->nr_events; i++) {
		const struct evsel *evsel = m->r->events[i].evsel;
		enum event_kind kind = m->r->events[i].id.kind;

		wanted[i] = kind == EVENT__CYCLES || kind == EVENT__INSTRUCTIONS ||
			    kind == EVENT__CLOCK || (evsel && !evsel->default_metricgroup);
	}
	for (const struct topdown_tree *tree = topdown->trees;
	     tree < topdown->trees + topdown->nr_trees; tree++) {
		for (int node = 0; node < tree->nr_nodes; node++) {
			const struct topdown_node *n = &tree->nodes[node];

			/* Leads are counted at once if their node, of level 1, lacks events. */
			if (is_under(drill, tree, node, step) ||
			    (!step && n->parent < 0 && n->lacks)) {
				for (int i = 0; i < n->nr_leads; i++)
					want(m, m->items[n->leads[i]].value, wanted);
			}
			if (!is_under(drill, tree, n->parent, step))
				continue;
			want(m, m->items[n->metric].value, wanted);
			/* Not at level 1, where retiring's threshold needs events of level 2. */
			if (step)
				want(m, m->items[n->metric].threshold, wanted);
		}
	}
	return wanted;
}

void drilldown__prune(const struct drilldown *drill, struct topdown *topdown)
{
	for (struct topdown_tree *tree = topdown->trees; tree < topdown->trees + topdown->nr_trees;
	     tree++) {
		for (int node = 0; node < tree->nr_nodes; node++) {
			int step = topdown__metric(tree, node)->level - 1;
			struct topdown_node *n = &tree->nodes[node];

			n->skipped = step > drill->depth || !is_under(drill, tree, n->parent, step);
		}
	}
}

bool drilldown__advance(struct drilldown *drill, const struct topdown *topdown)
{
	const struct topdown_tree *tree = topdown->worst.tree;
	int node = row__outcome(&topdown->worst)->bottleneck;

	if (node < 0 || !(tree->nodes[node].has_children || tree->nodes[node].nr_leads) ||
	    topdown__metric(tree, node)->level != drill->depth + 1 ||
	    drill->depth + 1 == topdown->level)
		return false;
	strlcpy(drill->path[drill->depth++], topdown__metric(tree, node)->name,
		sizeof(drill->path[0]));
	return true;
}
