// SPDX-License-Identifier: GPL-2.0
/* From the values of a tree's nodes to what they say: the bottleneck, and how sure that is. */
#include <string.h>
#include <linux/kernel.h>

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

/* One tree in one scope. */
struct judge {
	const struct topdown_tree *tree;
	struct metrics *m;
	struct topdown_outcome *outcome;
	int scope;
	bool sampled;
};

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

static struct metric_value *value_of(const struct judge *j, int node)
{
	return topdown__value(j->tree, node, j->scope);
}

static double share(const struct judge *j, int node)
{
	return value_of(j, node)->value;
}

static double error_of(const struct judge *j, int node)
{
	return fmax(metrics__noise(j->m, j->tree->nodes[node].metric, j->scope), 0);
}

static bool outranks(const struct judge *j, int node, int other)
{
	const struct metric *metric = topdown__metric(j->tree, node);
	bool overlaps;

	if (other < 0)
		return true;
	overlaps = name_list__has(OVERLAPPING_NODES, topdown__metric(j->tree, other)->name);
	if (metric->level > 2 && overlaps != name_list__has(OVERLAPPING_NODES, metric->name))
		return overlaps;
	return share(j, node) > share(j, other);
}

static bool is_too_close(const struct judge *j, int a, int b)
{
	return fabs(share(j, a) - share(j, b)) <
	       fmax(j->sampled ? 0 : TOO_CLOSE, 2 * hypot(error_of(j, a), error_of(j, b)));
}

/* For samples: is its error huge, or may it or a close sibling be on either side of a threshold? */
static bool is_unsure(const struct judge *j, int worst)
{
	const struct topdown_node *nodes = j->tree->nodes;

	for (int node = 0; j->scope < j->m->r->nr_scopes && node < j->tree->nr_nodes; node++) {
		if (nodes[node].parent == nodes[worst].parent &&
		    j->m->shaky[(size_t)j->scope * j->m->nr + nodes[node].metric] &&
		    (node == worst || is_too_close(j, worst, node)))
			return true;
	}
	return error_of(j, worst) > MAX_NAMED_ERROR;
}

/*
 * Shares that overlap say nothing of each other, so it takes both to name the larger. A side that
 * never stalled in a whole run more likely has an event that does not count on this machine.
 */
static bool has_one_side(const struct judge *j)
{
	for (int node = 0; node < j->tree->nr_nodes; node++) {
		if (isnan(share(j, node)) || (!j->sampled && !share(j, node)))
			return true;
	}
	return false;
}

/* The largest child that is over its threshold, or -1; also if another may well be larger. */
static int worst_child(const struct judge *j, int parent)
{
	const struct topdown_tree *tree = j->tree;
	double rest = parent < 0 ? 100 : share(j, parent);
	int worst = -1, second = -1, known = 0, unknown = 0;
	bool undecided, close;

	for (int node = parent + 1; node < tree->nr_nodes; node++) {
		const struct metric_value *value = value_of(j, node);

		if (tree->nodes[node].parent != parent || tree->nodes[node].skipped)
			continue;
		if (isnan(value->value)) {
			/* Deeper down, a node that this machine lacks must not stop us. */
			unknown += parent < 0 || value->verdict == VERDICT__INVALID;
			continue;
		}
		known++;
		/* Below level 2, siblings overlap, so the known ones say nothing of the rest. */
		if (topdown__metric(tree, node)->level <= 2)
			rest -= value->value;
		if (value->over == 1 && outranks(j, node, worst)) {
			second = worst;
			worst = node;
		} else if (value->over == 1 && outranks(j, node, second)) {
			second = node;
		}
	}
	undecided = unknown && rest >= (worst < 0 ? 0 : share(j, worst));
	if (parent < 0 && metric__overlaps(topdown__metric(tree, 0)))
		undecided = has_one_side(j);
	else if (parent < 0 && known && unknown)
		j->outcome->rest = fmax(rest, 0);
	close = !undecided && second >= 0 && is_too_close(j, worst, second);
	if (worst >= 0 && j->sampled)
		undecided |= close || is_unsure(j, worst);
	else if (close && j->outcome->runner_up < 0)
		j->outcome->runner_up = second;
	if (parent < 0)
		j->outcome->undecided = undecided;
	return undecided ? -1 : worst;
}

static void report_rest(const struct judge *j)
{
	struct strbuf names = STRBUF_INIT;
	int nr = 0;

	for (int node = 0; node < j->tree->nr_nodes; node++) {
		if (j->tree->nodes[node].parent < 0 && isnan(share(j, node)))
			strbuf_addf(&names, "%s%s", nr++ ? " and " : "",
				    topdown__metric(j->tree, node)->name);
	}
	metrics__report(j->m, j->tree->nodes->metric, j->scope, CHECK__WITHHELD, VERDICT__INVALID,
			"%s %s withheld; the others leave %.1f %% of slots for %s", names.buf,
			nr > 1 ? "are" : "is", j->outcome->rest, nr > 1 ? "them together" : "it");
	strbuf_release(&names);
}

static void doubt_all(const struct judge *j)
{
	for (int node = 0; node < j->tree->nr_nodes; node++)
		value_of(j, node)->verdict = value_of(j, node)->verdict ?: VERDICT__SUSPECT;
}

/* Saved counts may have the formulas for a whole core, and only one of its threads. */
static void check_half_core(const struct judge *j)
{
	const struct table_binder *b = &j->tree->binder;
	bool idle = false;

	if (j->m->r->whole_cores || j->m->r->scopes[j->scope].nr_cpus != 1 || !b->smt ||
	    !b->core_wide || table_binder__event(b, EVENT__CORE_CYCLES, b->exclude) < 0)
		return;
	/* A thread that retired nothing was idle: the cycles and the slots are its sibling's. */
	for (int node = 0; node < j->tree->nr_nodes; node++)
		idle |= share(j, node) < IDLE_RETIRING &&
			!strcmp(topdown__metric(j->tree, node)->name, "tma_retiring");
	if (!idle) {
		doubt_all(j);
		metrics__report(j->m, j->tree->nodes->metric, j->scope, CHECK__SMT_SIBLING,
				VERDICT__SUSPECT,
				"one thread's events are divided by the slots of its whole core");
		return;
	}
	for (int node = 0; node < j->tree->nr_nodes; node++) {
		*value_of(j, node) = (struct metric_value){ .flags = VALUE__ABSENT };
		metric_value__withhold(value_of(j, node), VERDICT__UNAVAILABLE);
	}
}

/* A share that was withheld still has its error, which says whether more samples would help. */
static double sampling_error(const struct judge *j, int node)
{
	if (!isnan(share(j, node)))
		return error_of(j, node);
	if (value_of(j, node)->verdict == VERDICT__UNAVAILABLE || j->scope == j->m->r->nr_scopes)
		return 100;
	return j->m->noise[(size_t)j->scope * j->m->nr + j->tree->nodes[node].metric];
}

static bool has_too_few_samples(const struct judge *j)
{
	double error = 0;

	for (int node = 0; node < j->tree->nr_nodes; node++) {
		if (j->tree->nodes[node].parent < 0 && !topdown__lacks(j->tree, node))
			error = fmax(error, sampling_error(j, node));
	}
	if (error <= MAX_ERROR)
		return false;
	doubt_all(j);
	/* An error falls with the square root of the time. */
	metrics__report(j->m, j->tree->nodes->metric, j->scope, CHECK__FEW_SAMPLES,
			VERDICT__SUSPECT,
			"too few samples leave a share unsure by %.0f points; for %.0f, record %.0f times as long",
			fmin(error, 100), MAX_ERROR, ceil(pow(error / MAX_ERROR, 2)));
	return true;
}

/* A node of 0 has no children that take slots: its own event did not count. */
static void check_zero_parent(const struct judge *j, int node)
{
	const struct topdown_tree *tree = j->tree;
	const struct metric *metric = topdown__metric(tree, node);
	double children = 0;

	if (metric->level != 1 || !metric->of_slots || share(j, node) != 0)
		return;
	for (int child = node + 1; child < tree->nr_nodes; child++) {
		if (tree->nodes[child].parent == node && topdown__metric(tree, child)->of_slots)
			children += fmax(share(j, child), 0);
	}
	if (children <= MAX_ERROR)
		return;
	metric_value__withhold(value_of(j, node), VERDICT__INVALID);
	metrics__report(j->m, tree->nodes[node].metric, j->scope, CHECK__LEVEL_SUM,
			VERDICT__INVALID,
			"%s is 0, but its children add up to %.1f %% of slots. Its event likely did not count: try a newer perf and kernel",
			metric->name, children);
}

/* In an excerpt, go on to the largest node that has no value between it and the bottleneck. */
static void descend_in_excerpt(const struct judge *j)
{
	const struct topdown_tree *tree = j->tree;
	int largest = -1;

	for (int node = 0; node < tree->nr_nodes; node++) {
		int above = tree->nodes[node].parent;

		if (above == j->outcome->bottleneck && !topdown__lacks(tree, node))
			return;
		while (above >= 0 && topdown__lacks(tree, above))
			above = tree->nodes[above].parent;
		if (above == j->outcome->bottleneck && share(j, node) > MAX_ERROR &&
		    value_of(j, node)->over && outranks(j, node, largest))
			largest = node;
	}
	if (largest < 0)
		return;
	j->outcome->bottleneck = largest;
	j->outcome->undecided = false;
	metrics__report(j->m, tree->nodes[largest].metric, j->scope, CHECK__LEFT_OUT, VERDICT__OK,
			"the parent of %s is not given, so it is only the largest of the nodes that are",
			topdown__metric(tree, largest)->name);
}

void topdown_tree__judge(const struct topdown_tree *tree, int scope)
{
	struct topdown_outcome *outcome = &tree->outcomes[scope];
	struct metrics *m = tree->binder.m;
	struct judge j = { tree, m, outcome, scope, m->r->kind == READINGS__SAMPLES };
	int worst = -1;
	bool few;

	*outcome = (struct topdown_outcome){ .bottleneck = -1, .runner_up = -1, .rest = NAN };
	check_half_core(&j);
	few = j.sampled && has_too_few_samples(&j);
	for (int node = 0; node < tree->nr_nodes; node++) {
		if (!j.sampled)
			check_zero_parent(&j, node);
		if (value_of(&j, node)->verdict != VERDICT__UNAVAILABLE &&
		    !tree->nodes[node].skipped)
			worst = max_t(int, worst, value_of(&j, node)->verdict);
	}
	outcome->verdict = worst < 0 ? VERDICT__UNAVAILABLE : worst;
	for (int node = worst_child(&j, -1); node >= 0; node = worst_child(&j, node))
		outcome->bottleneck = node;
	if (is_saved(tree))
		descend_in_excerpt(&j);
	if (few) {
		outcome->verdict = VERDICT__SUSPECT;
		outcome->undecided = outcome->bottleneck < 0;
	}
	if (outcome->verdict == VERDICT__INVALID && !isnan(outcome->rest))
		report_rest(&j);
}
