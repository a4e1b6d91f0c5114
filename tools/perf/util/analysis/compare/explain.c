// SPDX-License-Identifier: GPL-2.0
/* Why a result differs from its baseline. */
#include <math.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/compare/compare.h"
#include "analysis/core/result.h"
#include "analysis/core/wall-times.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "strbuf.h"

int node_changes__culprit(const struct node_change *nodes, int nr, double whole)
{
	int culprit = -1, parent;

	do {
		double most = culprit < 0 ? 0 : fabs(nodes[culprit].change) / 2;

		parent = culprit;
		for (int i = 0; i < nr; i++) {
			if (nodes[i].parent == parent && nodes[i].change * whole > 0 &&
			    fabs(nodes[i].change) > most) {
				most = fabs(nodes[i].change);
				culprit = i;
			}
		}
	} while (culprit != parent);
	return culprit;
}

/* A node's share times the cycles, over all scopes; with no @name, the cycles. */
static double cycles_of(const struct topdown *topdown, const char *name)
{
	double sum = 0;
	bool found = false;

	for (int t = 0; t < topdown->nr_trees; t++) {
		const struct topdown_tree *tree = &topdown->trees[t];
		int node = 0;

		while (name && node < tree->nr_nodes &&
		       strcmp(topdown__metric(tree, node)->name, name))
			node++;
		for (int scope = 0;
		     node < tree->nr_nodes && scope < topdown->result->readings.nr_scopes;
		     scope++) {
			if (tree->outcomes[scope].verdict == VERDICT__UNAVAILABLE)
				continue;
			sum += tree->outcomes[scope].cycles *
			       (name ? topdown__value(tree, node, scope)->value / 100 : 1);
			found = true;
		}
	}
	return found ? sum : NAN;
}

const char *comparison__explain(const struct comparison *c, double *cycles, double *of_node)
{
	const struct topdown *before = view__counted(c->before.view);
	const struct topdown *after = view__counted(c->after.view);
	struct node_change nodes[TOPDOWN__MAX_NODES];
	const struct topdown_tree *tree;
	int culprit;

	if (!before || !after)
		return NULL;
	tree = topdown__busiest(after).tree;
	*cycles = cycles_of(after, NULL) - cycles_of(before, NULL);
	for (int i = 0; i < tree->nr_nodes; i++) {
		const char *name = topdown__metric(tree, i)->name;

		nodes[i].parent = tree->nodes[i].parent;
		nodes[i].change = cycles_of(after, name) - cycles_of(before, name);
	}
	culprit = node_changes__culprit(nodes, tree->nr_nodes, *cycles);
	if (culprit < 0)
		return NULL;
	*of_node = nodes[culprit].change;
	return topdown__metric(tree, culprit)->name;
}

/* Less than this part of the time, or of a rate, is not worth a sentence. */
#define MIN_TIME_CHANGE	0.01
#define MIN_RATE_CHANGE	0.10
/* Nor is a miss rate that moved by less than one access in a thousand, ... */
#define MIN_RATE_POINTS	0.1
/* ... nor misses that would have to cost more than any does to account for the cycles. */
#define MAX_MISS_CYCLES	2000

/* The change of all events of a kind together, and in @before what they were. */
static double sum_changes(const struct comparison *c, enum event_kind kind, double *before)
{
	double difference = 0;

	*before = 0;
	for (const struct change *change = c->changes; change < c->changes + c->nr; change++) {
		const struct quantity *q = change->after;

		if (q && q->id && q->id->kind == kind && !q->repeat && !isnan(change->difference) &&
		    !(q->id->exclude & EVENT_EXCLUDE_USER)) {
			*before += change->before->value;
			difference += change->difference;
		}
	}
	return difference;
}

/* The logarithm of after over before, of the same; or NaN. */
static double log_change(const struct comparison *c, enum event_kind kind)
{
	double before, difference = sum_changes(c, kind, &before);

	return before > 0 && before + difference > 0 ? log1p(difference / before) : NAN;
}

static bool counts_misses(const struct quantity *q)
{
	enum event_kind kind = q->id ? q->id->kind : EVENT__OTHER;

	/* From the branches to the TLB, each kind of access is followed by its misses. */
	return kind >= EVENT__BRANCHES && kind <= EVENT__ITLB_MISSES &&
	       (kind - EVENT__BRANCHES) % 2;
}

/* The logarithm of its change, if that is beyond its noise and goes with @time; or else 0. */
static double moved_with(const struct change *change, double time)
{
	double moved;

	if (!change->before || !change->after || !change->after->whole ||
	    (change->low <= 0 && change->high >= 0))
		return 0;
	moved = log1p(change->difference / change->before->value);
	return isfinite(moved) && moved * time > 0 ? fabs(moved) : 0;
}

/* The misses that moved the most with the time, of those that are enough to matter. */
static void add_misses(struct strbuf *text, const struct comparison *c, double time)
{
	const struct change *rate = NULL, *count = NULL;
	double by_rate = log1p(MIN_RATE_CHANGE), by_count = log(2), before, cycles;

	cycles = fabs(sum_changes(c, EVENT__CYCLES, &before));
	for (const struct change *change = c->changes; change < c->changes + c->nr; change++) {
		double moved = moved_with(change, time);

		if (moved > by_rate && str_ends_with(change->after->name, "miss_rate") &&
		    fabs(change->difference) >= MIN_RATE_POINTS) {
			rate = change;
			by_rate = moved;
		} else if (moved > by_count && counts_misses(change->after) && cycles &&
			   fabs(change->difference) * MAX_MISS_CYCLES >= cycles) {
			count = change;
			by_count = moved;
		}
	}
	/* A rate says more, but a file may have the misses without the accesses. */
	if (count && (!rate || by_count > 2 * by_rate))
		strbuf_addf(text, " With it, %s %s %.0f-fold.", count->after->name,
			    time > 0 ? "rose" : "fell", exp(by_count));
	else if (rate)
		strbuf_addf(text, " With it, %s went from %.2f%% to %.2f%%.", rate->after->name,
			    rate->before->value, rate->after->value);
}

/* Other work on the machine disturbs the elapsed time far more than it does the CPU time. */
static char *explain_noise(const struct comparison *c, const struct change *time)
{
	struct strbuf text = STRBUF_INIT;

	strbuf_addf(&text, "Time did not move beyond its noise (%+.1f%% to %+.1f%%).",
		    100 * time->low / time->before->value, 100 * time->high / time->before->value);
	for (const struct change *change = c->changes; change < c->changes + c->nr; change++) {
		const struct quantity *q = change->after;
		double moved;

		if (!q || !q->whole || !q->id || q->id->kind != EVENT__CLOCK ||
		    !(change->low > 0 || change->high < 0))
			continue;
		moved = change->difference / change->before->value;
		if (isfinite(moved) && fabs(moved) >= MIN_TIME_CHANGE)
			strbuf_addf(&text, " CPU time %s by %.1f%%.", moved > 0 ? "rose" : "fell",
				    100 * fabs(moved));
		break;
	}
	return strbuf_detach(&text, NULL);
}

/* The node of the wall clock that @time moved through, and by how many @seconds; or -1. */
static int find_wall_node(const struct comparison *c, double time, double *seconds)
{
	struct node_change nodes[WALL__NR_NODES];
	int culprit;

	if (!c->after.view->wall)
		return -1;
	for (int i = 0; i < WALL__NR_NODES; i++) {
		const struct quantity *q = side__find(&c->after, wall_time__label(i));

		nodes[i].parent = c->after.view->wall->trees->nodes[i].parent;
		nodes[i].change = q ? c->changes[q - c->after.quantities].difference : NAN;
	}
	culprit = node_changes__culprit(nodes, WALL__NR_NODES, time);
	*seconds = culprit < 0 ? 0 : nodes[culprit].change / 1e9;
	return culprit;
}

/* The part of the time that was on a CPU before: only that part grows with the CPU time. */
static double part_on_cpu(const struct comparison *c)
{
	const struct quantity *utilized = side__find(&c->before, "CPUs_utilized");

	return utilized ? fmin(utilized->value, 1) : 1;
}

/* Time is waiting, plus instructions times cycles for each times CPU time for each. */
char *comparison__explain_time(const struct comparison *c)
{
	const struct quantity *seconds = side__find(&c->after, "seconds");
	const struct change *change = &c->changes[seconds - c->after.quantities];
	double time = change->before ? log1p(change->difference / change->before->value) : NAN;
	double instructions = log_change(c, EVENT__INSTRUCTIONS),
	       cycles = log_change(c, EVENT__CYCLES);
	double clock = log_change(c, EVENT__CLOCK), on_cpu = isnan(clock) ? cycles : clock;
	/* The part of the change that is of running, and the largest that a factor has. */
	double running = part_on_cpu(c) * expm1(on_cpu) / expm1(time), best = 0.5, of_node = 0;
	const struct {
		const char *slower, *faster, *name;
		double part, sign;
	} factors[] = {
		{ "more instructions", "fewer instructions", "instructions", instructions, 1 },
		{ "a lower IPC", "a higher IPC", "IPC", cycles - instructions, -1 },
		{ "a slower clock", "a faster clock", "GHz", clock - cycles, -1 },
		/* If none of those has most of it, or events are missing, these sum them up. */
		{ "more cycles", "fewer cycles", "cycles", cycles, 1 },
		{ "more CPU time", "less CPU time", "CPU time", clock, 1 },
	};
	const int first_sum = 3;
	struct strbuf text = STRBUF_INIT;
	int most = -1, node;

	if (!isfinite(time))
		return NULL;
	if (change->low <= 0 && change->high >= 0)
		return explain_noise(c, change);
	/* With no interval, the bounds are NaN and fmax() gives the change itself. */
	if (fmax(fabs(change->difference), fmax(-change->low, change->high)) <
	    MIN_TIME_CHANGE * change->before->value)
		return must_strdup("Time moved by less than 1%.");
	for (int i = 0; i < (int)ARRAY_SIZE(factors) && !(most >= 0 && i >= first_sum); i++) {
		double share = running * factors[i].part / on_cpu;

		if (share > best) {
			best = share;
			most = i;
		}
	}
	strbuf_addf(&text, "Time %s by %.1f%%", time > 0 ? "rose" : "fell",
		    100 * fabs(expm1(time)));
	node = find_wall_node(c, time, &of_node);
	/* Of the time on a CPU, the counters can say more. */
	if (of_node / change->difference > 0.5 && (node >= WALL__RUNNABLE || isnan(cycles)))
		strbuf_addf(&text, ", mostly through %s (%+.3f seconds)",
			    topdown__metric(c->after.view->wall->trees, node)->name, of_node);
	else if (running <= 0.5)
		strbuf_addf(&text, ", mostly through %s waiting%s (%+.3f seconds)",
			    time > 0 ? "more" : "less", isnan(clock) ? " or the clock" : "",
			    (1 - running) * change->difference);
	else if (most >= 0)
		strbuf_addf(&text, ", mostly through %s (%s %+.1f%%)",
			    time > 0 ? factors[most].slower : factors[most].faster,
			    factors[most].name,
			    100 * expm1(factors[most].sign * factors[most].part));
	strbuf_addch(&text, '.');
	add_misses(&text, c, time);
	return strbuf_detach(&text, NULL);
}
