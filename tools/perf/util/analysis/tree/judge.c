// SPDX-License-Identifier: GPL-2.0
/* From the values of a tree's nodes to what they say: the bottleneck, and how sure that is. */
#include <math.h>
#include <linux/kernel.h>

#include "analysis/core/result.h"
#include "analysis/tree/topdown.h"
#include "strbuf.h"

/* In points. Two sound runs of one program differ by this much. */
#define TOO_CLOSE	2.0
/* Samples that leave a level 1 share less sure than this say little. */
#define MAX_ERROR	5.0
/* An error this large is from a handful of samples, and is itself a guess. */
#define MAX_NAMED_ERROR	20.0

/* In percent of the slots. A chase through DRAM retires ten times as much. */
#define IDLE_RETIRING	0.01
/* They count cycles that their siblings count too, and would hide those if they could win. */
#define OVERLAPPING_NODES "tma_l3_hit_latency;tma_store_latency"

static bool is_saved(const struct topdown_tree *tree)
{
	return !tree->binder.m->r->on_host && tree->binder.m->r->kind != READINGS__SAMPLES;
}

bool topdown__is_shown(const struct topdown_tree *tree, int node, int scope)
{
	for (int at = tree->nodes[node].parent; at >= 0; at = tree->nodes[at].parent) {
		if (topdown__value(tree, at, scope)->over == 1)
			continue;
		/* An excerpt may have a node without its ancestors. */
		if (!is_saved(tree) || !topdown__lacks(tree, at) ||
		    isnan(topdown__value(tree, node, scope)->value))
			return false;
	}
	return true;
}

static double error_of(const struct topdown_tree *tree, int node, int scope)
{
	return fmax(metrics__noise(tree->binder.m, tree->nodes[node].metric, scope), 0);
}

static bool overlaps(const struct topdown_tree *tree, int node)
{
	return name_list__has(OVERLAPPING_NODES, topdown__metric(tree, node)->name);
}

static bool outranks(const struct topdown_tree *tree, int node, int other, int scope)
{
	if (other < 0)
		return true;
	if (topdown__metric(tree, node)->level > 2 && overlaps(tree, node) != overlaps(tree, other))
		return overlaps(tree, other);
	return topdown__value(tree, node, scope)->value > topdown__value(tree, other, scope)->value;
}

static bool is_too_close(const struct topdown_tree *tree, int worst, int second, int scope)
{
	double least = tree->binder.m->r->kind == READINGS__SAMPLES ? 0 : TOO_CLOSE;

	return second >= 0 &&
	       fabs(topdown__value(tree, worst, scope)->value -
		    topdown__value(tree, second, scope)->value) <
	       fmax(least, 2 * hypot(error_of(tree, worst, scope), error_of(tree, second, scope)));
}

/* Could sampling noise alone have put the node over its threshold? */
static bool is_shaky(const struct topdown_tree *tree, int node, int scope)
{
	const struct metrics *m = tree->binder.m;

	return m->r->kind == READINGS__SAMPLES && scope < m->r->nr_scopes &&
	       m->shaky[(size_t)scope * m->nr + tree->nodes[node].metric];
}

/* False if its error is huge, or a close sibling may be on either side of its threshold. */
static bool leads_clearly(const struct topdown_tree *tree, int worst, int scope)
{
	for (int node = 0; node < tree->nr_nodes; node++) {
		if (node != worst && tree->nodes[node].parent == tree->nodes[worst].parent &&
		    is_shaky(tree, node, scope) && is_too_close(tree, worst, node, scope))
			return false;
	}
	return error_of(tree, worst, scope) <= MAX_NAMED_ERROR;
}

/*
 * Shares that overlap say nothing of each other, so it takes both to name the larger. A side that
 * never stalled in a whole run more likely has an event that does not count on this machine.
 */
static bool has_one_side(const struct topdown_tree *tree, int scope)
{
	bool counts = tree->binder.m->r->kind != READINGS__SAMPLES;

	for (int node = 0; node < tree->nr_nodes; node++) {
		double value = topdown__value(tree, node, scope)->value;

		if (isnan(value) || (counts && !value))
			return true;
	}
	return false;
}

/* The largest child that is over its threshold, or -1; also if another may well be larger. */
static int worst_child(const struct topdown_tree *tree, int parent, int scope,
		       struct topdown_outcome *outcome)
{
	double rest = parent < 0 ? 100 : topdown__value(tree, parent, scope)->value;
	int worst = -1, second = -1, known = 0, unknown = 0;
	bool undecided, close;

	for (int node = parent + 1; node < tree->nr_nodes; node++) {
		const struct metric_value *value = topdown__value(tree, node, scope);

		if (tree->nodes[node].parent != parent || tree->nodes[node].skipped)
			continue;
		if (isnan(value->value)) {
			/* Deeper down, a node that this machine lacks must not stop us. */
			if (parent < 0 || value->verdict == VERDICT__INVALID)
				unknown++;
			continue;
		}
		known++;
		/* Below level 2, siblings overlap, so the known ones say nothing of the rest. */
		if (topdown__metric(tree, node)->level <= 2)
			rest -= value->value;
		if (value->over != 1)
			continue;
		if (outranks(tree, node, worst, scope)) {
			second = worst;
			worst = node;
		} else if (outranks(tree, node, second, scope)) {
			second = node;
		}
	}
	undecided = unknown && rest >= (worst < 0 ? 0 : topdown__value(tree, worst, scope)->value);
	if (parent < 0 && metric__overlaps(topdown__metric(tree, 0))) {
		undecided = has_one_side(tree, scope);
		known = 0;
	}
	close = !undecided && is_too_close(tree, worst, second, scope);
	if (worst >= 0 && tree->binder.m->r->kind == READINGS__SAMPLES)
		undecided |= close || is_shaky(tree, worst, scope) ||
			     !leads_clearly(tree, worst, scope);
	else if (close && outcome->runner_up < 0)
		outcome->runner_up = second;
	if (parent < 0) {
		outcome->rest = known && unknown ? fmax(rest, 0) : NAN;
		outcome->undecided = undecided;
	}
	return undecided ? -1 : worst;
}

static void report_rest(struct topdown *topdown, const struct topdown_tree *tree, int scope)
{
	struct strbuf names = STRBUF_INIT;
	int nr = 0;

	for (int node = 0; node < tree->nr_nodes; node++) {
		if (tree->nodes[node].parent < 0 && isnan(topdown__value(tree, node, scope)->value))
			strbuf_addf(&names, "%s%s", nr++ ? " and " : "",
				    topdown__metric(tree, node)->name);
	}
	metrics__report(tree->binder.m, &topdown->result->findings, tree->nodes[0].metric, scope,
			CHECK__WITHHELD, VERDICT__INVALID,
			"%s %s withheld; the others leave %.1f %% of slots for %s", names.buf,
			nr > 1 ? "are" : "is", tree->outcomes[scope].rest,
			nr > 1 ? "them together" : "it");
	strbuf_release(&names);
}

static void doubt_all(const struct topdown_tree *tree, int scope)
{
	for (int node = 0; node < tree->nr_nodes; node++) {
		struct metric_value *value = topdown__value(tree, node, scope);

		value->verdict = value->verdict ?: VERDICT__SUSPECT;
	}
}

static bool uses_core_cycles(const struct topdown_tree *tree)
{
	const struct readings *r = tree->binder.m->r;
	bool found = false;

	for (int i = 0; i < r->nr_events; i++)
		found |= r->events[i].id.kind == EVENT__CORE_CYCLES && r->events[i].supported;
	return found && tree->binder.smt && tree->binder.core_wide;
}

/* Saved counts may have the formulas for a whole core, and only one of its threads. */
static void doubt_half_core(struct topdown *topdown, const struct topdown_tree *tree, int scope)
{
	doubt_all(tree, scope);
	metrics__report(tree->binder.m, &topdown->result->findings, tree->nodes[0].metric, scope,
			CHECK__SMT_SIBLING, VERDICT__SUSPECT,
			"one thread's events are divided by the slots of its whole core");
}

/* A thread that retired nothing was idle: the cycles and the slots are those of its sibling. */
static bool is_idle_thread(const struct topdown_tree *tree, int scope)
{
	for (int node = 0; node < tree->nr_nodes; node++) {
		if (!strcmp(topdown__metric(tree, node)->name, "tma_retiring"))
			return topdown__value(tree, node, scope)->value < IDLE_RETIRING;
	}
	return false;
}

static void withhold_all(const struct topdown_tree *tree, int scope)
{
	for (int node = 0; node < tree->nr_nodes; node++)
		*topdown__value(tree, node, scope) = (struct metric_value){
			.value = NAN, .verdict = VERDICT__UNAVAILABLE, .flags = VALUE__ABSENT,
			.over = -1,
		};
}

static bool has_too_few_samples(struct topdown *topdown, const struct topdown_tree *tree, int scope)
{
	double error = 0;

	for (int node = 0; node < tree->nr_nodes; node++) {
		if (tree->nodes[node].parent < 0 && !topdown__lacks(tree, node))
			error = fmax(error, isnan(topdown__value(tree, node, scope)->value) ? 100 :
					    error_of(tree, node, scope));
	}
	if (error <= MAX_ERROR)
		return false;
	doubt_all(tree, scope);
	/* An error falls with the square root of the time. */
	metrics__report(tree->binder.m, &topdown->result->findings, tree->nodes[0].metric, scope,
			CHECK__FEW_SAMPLES, VERDICT__SUSPECT,
			"too few samples leave a share unsure by %.0f points; for %.0f, record %.0f times as long",
			fmin(error, 100), MAX_ERROR, ceil(pow(error / MAX_ERROR, 2)));
	return true;
}

/* A node of 0 has no children that take slots: its own event did not count. */
static void withhold_zero_parents(struct topdown *topdown, const struct topdown_tree *tree,
				  int scope)
{
	for (int node = 0; node < tree->nr_nodes; node++) {
		struct metric_value *value = topdown__value(tree, node, scope);
		const struct metric *metric = topdown__metric(tree, node);
		double children = 0;

		if (metric->level != 1 || !metric->of_slots || value->value != 0)
			continue;
		for (int child = node + 1; child < tree->nr_nodes; child++) {
			if (tree->nodes[child].parent == node &&
			    topdown__metric(tree, child)->of_slots)
				children += fmax(topdown__value(tree, child, scope)->value, 0);
		}
		if (children <= MAX_ERROR)
			continue;
		value->value = NAN;
		value->verdict = VERDICT__INVALID;
		value->over = -1;
		metrics__report(tree->binder.m, &topdown->result->findings,
				tree->nodes[node].metric, scope, CHECK__LEVEL_SUM, VERDICT__INVALID,
				"%s is 0, but its children add up to %.1f %% of slots. Its event likely did not count: try a newer perf and kernel",
				metric->name, children);
	}
}

/* In an excerpt, go on to the largest node that has no value between it and the bottleneck. */
static void descend_in_excerpt(struct topdown *topdown, const struct topdown_tree *tree, int scope)
{
	struct topdown_outcome *outcome = &tree->outcomes[scope];
	int largest = -1;

	for (int node = 0; node < tree->nr_nodes; node++) {
		const struct metric_value *value = topdown__value(tree, node, scope);
		int above = tree->nodes[node].parent;

		if (above == outcome->bottleneck && !topdown__lacks(tree, node))
			return;
		while (above >= 0 && topdown__lacks(tree, above))
			above = tree->nodes[above].parent;
		if (above == outcome->bottleneck && value->value > MAX_ERROR && value->over &&
		    outranks(tree, node, largest, scope))
			largest = node;
	}
	if (largest < 0)
		return;
	outcome->bottleneck = largest;
	outcome->undecided = false;
	metrics__report(tree->binder.m, &topdown->result->findings, tree->nodes[largest].metric,
			scope, CHECK__LEFT_OUT, VERDICT__OK,
			"the parent of %s is not given, so it is only the largest of the nodes that are",
			topdown__metric(tree, largest)->name);
}

static enum verdict worst_verdict(const struct topdown_tree *tree, int scope)
{
	int worst = -1;

	for (int node = 0; node < tree->nr_nodes; node++) {
		int verdict = topdown__value(tree, node, scope)->verdict;

		if (verdict != VERDICT__UNAVAILABLE && !tree->nodes[node].skipped)
			worst = max(worst, verdict);
	}
	return worst < 0 ? VERDICT__UNAVAILABLE : worst;
}

void topdown__judge_scopes(struct topdown *topdown, struct topdown_tree *tree, int first, int end)
{
	const struct readings *r = tree->binder.m->r;
	bool of_cores = !r->whole_cores && uses_core_cycles(tree);

	for (int scope = first; scope < end; scope++) {
		struct topdown_outcome *outcome = &tree->outcomes[scope];
		bool few, half_core = of_cores && r->scopes[scope].nr_cpus == 1;

		*outcome = (struct topdown_outcome){
			.bottleneck = -1, .runner_up = -1, .rest = NAN,
		};
		if (half_core && is_idle_thread(tree, scope))
			withhold_all(tree, scope);
		else if (half_core)
			doubt_half_core(topdown, tree, scope);
		if (r->kind != READINGS__SAMPLES)
			withhold_zero_parents(topdown, tree, scope);
		few = r->kind == READINGS__SAMPLES && has_too_few_samples(topdown, tree, scope);
		outcome->verdict = worst_verdict(tree, scope);
		for (int node = worst_child(tree, -1, scope, outcome); node >= 0;
		     node = worst_child(tree, node, scope, outcome))
			outcome->bottleneck = node;
		if (is_saved(tree))
			descend_in_excerpt(topdown, tree, scope);
		if (few) {
			outcome->verdict = VERDICT__SUSPECT;
			outcome->undecided = outcome->bottleneck < 0;
		}
		if (outcome->verdict == VERDICT__INVALID && !isnan(outcome->rest))
			report_rest(topdown, tree, scope);
	}
	topdown_tree__measure(tree, first, end);
}
