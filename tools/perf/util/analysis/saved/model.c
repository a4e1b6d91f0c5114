// SPDX-License-Identifier: GPL-2.0
#include "analysis/saved/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/saved/readings.h"
#include "analysis/tree/topdown.h"
#include "pmu-events/pmu-events.h"

/* Of models that cannot be told apart, the one that the others are named after. */
#define PREFERRED	"skylake;icelake;sapphirerapids;alderlake;amdzen4"
/* In points: two models that differ by less are as good as each other. */
#define SAME_WITHIN	1.0

/**
 * struct trial - Levels 1 and 2 of a round, were it from one model.
 * @model: The model.
 * @nodes: How many have a value from counts.
 * @misfit: How far they are from adding up, and from the sender's own figures.
 * @sum: Of their values, to tell whether two models agree.
 */
struct trial {
	const struct cpu_model *model;
	int nodes;
	double misfit, sum;
};

static bool has_node(const struct cpu_model *model, const char *label)
{
	const char *pmu = strchrnul(label, '@');
	char *name = must_printf("tma_%.*s", (int)(pmu - label - 1), label + 1);
	struct pmu_metric entry;
	bool found = cpu_model__find_metric(model, pmu + !!*pmu, name, &entry) ||
		     cpu_model__find_metric(model, pmu + !!*pmu, node_name__bare(name), &entry);

	free(name);
	return found;
}

/* How many of the round's names mean something on the model; -1 if it cannot be that. */
static int count_known(const struct cpu_model *model, const struct saved_layout *layout,
		       const struct saved_round *round, bool *telling)
{
	bool hybrid = false;
	int known = 0;

	for (int i = 0; i < layout->nr_events; i++) {
		const char *label = round->events[layout->events[i].row.event].text;
		const struct cpu_model none = {};
		struct event_id id;

		hybrid |= strstr(label, "cpu_core") || strstr(label, "cpu_atom");
		if (*label == SAVED__SHARE_PREFIX) {
			known += has_node(model, label);
			continue;
		}
		if (event_id__parse(&id, label, model, "") == LABEL__UNKNOWN)
			continue;
		known++;
		/* A raw encoding or a generic name means something on every CPU. */
		*telling |= event_id__is_perf_metric(&id) || strcasestr(label, "topdown") ||
			    event_id__parse(&id, label, &none, "") == LABEL__UNKNOWN;
	}
	/* A build may lack Arm's tables, so the others only count for less. */
	if (round->facts.arm && model->vendor == CPU_VENDOR__ARM)
		known *= 2;
	return hybrid == cpu_model__is_hybrid(model) ? known : -1;
}

static void weigh_tree(struct trial *trial, const struct topdown_tree *tree)
{
	const struct readings *r = tree->binder.m->r;
	double level1 = 0;

	for (int node = 0; node < tree->nr_nodes; node++) {
		const struct metric_value *value = topdown__value(tree, node, 0);
		const struct metric *metric = topdown__metric(tree, node);

		level1 += metric->level == 1 ? value->value : 0;
		if (value->verdict == VERDICT__UNAVAILABLE || value->flags & VALUE__SENT ||
		    topdown__lacks(tree, node))
			continue;
		trial->nodes++;
		trial->misfit += value->verdict == VERDICT__INVALID ? 25 : 0;
		trial->sum += fmax(value->value, 0) * (node + 1) / tree->nr_nodes;
		for (int i = 0; i < r->nr_events; i++) {
			const struct event_id *id = &r->events[i].id;
			const struct count *sent = readings__count(r, i, 0);
			double apart = fabs(sent->value / sent->running - value->value);

			if (id->kind == EVENT__SENT_SHARE && !strcmp(id->pmu, tree->binder.pmu) &&
			    !strcmp(id->name, node_name__bare(metric->name)))
				trial->misfit += fmax(apart - SAME_WITHIN, 0);
		}
	}
	trial->misfit += fmax(fabs(level1 - 100) - SAME_WITHIN, 0);
}

static struct trial try_model(const struct cpu_model *model, const struct saved_layout *layout,
			      const struct saved_round *round)
{
	struct stat_result *result = stat_result__new();
	struct trial trial = { .model = model };
	struct topdown *topdown;
	const char *note;

	result->readings.model = *model;
	readings__add_saved(&result->readings, layout, round, AGGR_GLOBAL, false, &note);
	topdown = topdown__new(result, 2);
	stat_result__prepare(result, /*checked=*/true);
	readings__load_saved(&result->readings, layout, round);
	stat_result__evaluate(result);
	for (int t = 0; topdown && t < topdown->nr_trees; t++)
		weigh_tree(&trial, &topdown->trees[t]);
	topdown__delete(topdown);
	stat_result__delete(result);
	return trial;
}

/* Above 0 if @a fits better. */
static int compare_trials(const struct trial *a, const struct trial *b)
{
	double closer = b->misfit - a->misfit;

	if (a->nodes != b->nodes)
		return a->nodes - b->nodes;
	if (fabs(closer) < SAME_WITHIN)
		return 0;
	return closer > 0 ? 1 : -1;
}

bool cpu_model__infer(struct cpu_model *model, const struct saved_layout *layout,
		      const struct saved_round *round)
{
	struct cpu_model *models;
	int nr = cpu_model__all(&models), *known = must_alloc(nr, sizeof(*known)), most = 1;
	bool telling = false, decided = false, shares = false;
	struct trial best = {};

	for (int i = 0; i < layout->nr_events; i++)
		shares |= *round->events[layout->events[i].row.event].text == SAVED__SHARE_PREFIX;
	for (int i = 0; i < nr; i++) {
		known[i] = count_known(&models[i], layout, round, &telling);
		most = max(most, known[i]);
	}
	for (int i = 0; (telling || shares) && i < nr; i++) {
		struct trial trial;
		int better;

		if (known[i] != most)
			continue;
		trial = try_model(&models[i], layout, round);
		better = best.model ? compare_trials(&trial, &best) : 1;
		if (better >= 0)
			decided = better || (decided && fabs(trial.sum - best.sum) < SAME_WITHIN);
		if (better > 0 || (!better && name_list__has(PREFERRED, models[i].name) &&
				   (!name_list__has(PREFERRED, best.model->name) ||
				    strstr(PREFERRED, models[i].name) <
				    strstr(PREFERRED, best.model->name))))
			best = trial;
	}
	/* Every Arm core has the same names, and a version's errata change the formulas. */
	if (best.nodes && (!telling || best.model->vendor == CPU_VENDOR__ARM))
		decided = false;
	if (best.model && shares && (!decided || !best.nodes)) {
		/* Its tables give the tree a shape. Without its events, only the shares fill it. */
		*model = *best.model;
		*model->id = '\0';
		model->events = NULL;
		decided = true;
	} else if (decided) {
		*model = *best.model;
	}
	free(known);
	free(models);
	return decided;
}
