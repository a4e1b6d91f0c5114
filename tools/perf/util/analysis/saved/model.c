// SPDX-License-Identifier: GPL-2.0
/* Which CPU saved counts are from, where the file does not say. */
#include <math.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/saved/layout.h"
#include "analysis/tree/topdown.h"
#include "pmu-events/pmu-events.h"

/* Of models that cannot be told apart, the one that the others are named after. */
#define PREFERRED	"skylake;icelake;sapphirerapids;alderlake;amdzen4"
/* In points: two models that differ by less are as good as each other. */
#define SAME_WITHIN	1.0

#define N2_OR_V2	"arm_neoverse_n2_v2"
#define N2_SLOTS	5
#define V2_SLOTS	8
/* In slots a cycle: what multiplexing, and operations that are split in two, can add. */
#define SLACK		0.3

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
		       bool *telling)
{
	bool hybrid = false;
	int known = 0;

	for (int i = 0; i < layout->nr_events; i++) {
		const char *label = layout->events[i].label;
		const struct cpu_model none = {};
		struct event_id id;

		hybrid |= strstr(label, "cpu_core") || strstr(label, "cpu_atom");
		if (saved_row__is_share(&layout->events[i].row)) {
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
	if (layout->round.facts.arm && model->vendor == CPU_VENDOR__ARM)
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

static struct trial try_model(const struct cpu_model *model, const struct saved_layout *layout)
{
	struct stat_result *result = stat_result__new();
	struct trial trial = { .model = model };
	struct topdown *topdown;
	const char *note;

	result->readings.model = *model;
	readings__add_saved(&result->readings, layout, AGGR_GLOBAL, false, &note);
	topdown = topdown__new(result, 2);
	stat_result__prepare(result, /*checked=*/true);
	readings__load_saved(&result->readings, layout);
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

static size_t preference(const struct cpu_model *model)
{
	return name_list__has(PREFERRED, model->name) ? strlen(strstr(PREFERRED, model->name)) : 0;
}

struct cpu_model saved_layout__infer_model(const struct saved_layout *layout)
{
	struct cpu_model *models, model = {};
	int nr = cpu_model__all(&models), *known = must_alloc(nr, sizeof(*known)), most = 1;
	bool telling = false, decided = false, shares = false;
	struct trial best = {};

	for (int i = 0; i < layout->nr_events; i++)
		shares |= saved_row__is_share(&layout->events[i].row);
	for (int i = 0; i < nr; i++) {
		known[i] = count_known(&models[i], layout, &telling);
		most = max(most, known[i]);
	}
	for (int i = 0; (telling || shares) && i < nr; i++) {
		struct trial trial;
		int better;

		if (known[i] != most)
			continue;
		trial = try_model(&models[i], layout);
		better = best.model ? compare_trials(&trial, &best) : 1;
		if (better >= 0)
			decided = better || (decided && fabs(trial.sum - best.sum) < SAME_WITHIN);
		if (better > 0 || (!better && preference(&models[i]) > preference(best.model)))
			best = trial;
	}
	/* Every Arm core has the same names, and a version's errata change the formulas. */
	if (best.nodes && (!telling || best.model->vendor == CPU_VENDOR__ARM))
		decided = false;
	if (decided || (best.model && shares))
		model = *best.model;
	/* Its tables give the tree a shape. Without its events, only the shares fill it. */
	if (shares && (!decided || !best.nodes)) {
		*model.id = '\0';
		model.events = NULL;
	}
	free(known);
	free(models);
	return model;
}

/* The sum of an event over all places, or NaN. Its privilege levels do not matter. */
static double total(const struct saved_layout *layout, const struct cpu_model *model,
		    const char *name)
{
	struct event_id wanted, id;
	double sum = 0;

	event_id__parse(&wanted, name, model, "");
	for (int event = 0; event < layout->nr_events && !sum; event++) {
		event_id__parse(&id, layout->events[event].label, model, "");
		if (id.type != wanted.type || id.config != wanted.config)
			continue;
		for (int i = 0; i < layout->round.nr; i++) {
			if (layout->slots[i].event == event)
				sum += fmax(layout->round.rows[i].value, 0);
		}
	}
	return sum ?: NAN;
}

enum neoverse { UNDECIDED = 1, N2 = 2, EARLY_N2 = 4, V2 = 8 };

/* A slot is either stalled or has an operation, so the two events add up to the width. */
static enum neoverse tell_neoverse(const struct saved_layout *layout, const struct cpu_model *model)
{
	double cycles = total(layout, model, "cpu_cycles");
	double frontend = total(layout, model, "stall_slot_frontend") / cycles;
	double backend = total(layout, model, "stall_slot_backend") / cycles;
	double stalled = total(layout, model, "stall_slot") / cycles;
	double slots = stalled + total(layout, model, "op_spec") / cycles;

	if (fmax(stalled, fmax(frontend, 0) + fmax(backend, 0)) > N2_SLOTS + 1 + SLACK ||
	    slots > V2_SLOTS - 1)
		return V2;
	/* The erratum's extra slot is the front end's, which so has at least one a cycle. */
	if (fabs(slots - (N2_SLOTS + 1)) < SLACK && !(frontend < 1 - SLACK))
		return EARLY_N2;
	return fabs(slots - N2_SLOTS) < SLACK ? N2 : UNDECIDED;
}

/* What a model is named, what its counts say, what it is then taken for, and how that is told. */
static const struct {
	const char *named;
	enum neoverse counted;
	const char *taken, *note;
} neoverses[] = {
	{ "neoverse-v2", N2 | EARLY_N2, NULL,
	  "the counts have too few slots a cycle for a V2: is it --cpu-model neoverse-n2?" },
	{ "neoverse-n2", V2, NULL,
	  "the counts have too many slots a cycle for an N2: is it --cpu-model neoverse-v2?" },
	{ N2_OR_V2, V2, "neoverse-v2", "taken for a neoverse-v2: the counts have 8 slots a cycle" },
	{ N2_OR_V2, N2, "neoverse-n2", "taken for a neoverse-n2: the counts have 5 slots a cycle" },
	{ N2_OR_V2 ";neoverse-n2", EARLY_N2, "0x00000000410fd490",
	  "taken for a neoverse-n2 before r0p3: the counts have 5 slots a cycle and the erratum's"
	},
	{ N2_OR_V2, UNDECIDED, "neoverse-n2",
	  "taken for a neoverse-n2, but the counts do not decide it: is it --cpu-model neoverse-v2?"
	},
};

const char *saved_layout__settle_neoverse(const struct saved_layout *layout,
					  struct cpu_model *model)
{
	for (size_t i = 0; model->name && !model->midr && i < ARRAY_SIZE(neoverses); i++) {
		if (!name_list__has(neoverses[i].named, model->name) ||
		    !(neoverses[i].counted & tell_neoverse(layout, model)))
			continue;
		if (neoverses[i].taken)
			cpu_model__init(model, neoverses[i].taken);
		return neoverses[i].note;
	}
	return NULL;
}
