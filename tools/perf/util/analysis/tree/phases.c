// SPDX-License-Identifier: GPL-2.0
#include "analysis/tree/phases.h"

#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/tree/topdown.h"
#include "strbuf.h"

/* In points. Two nodes that are closer take turns at the top by chance. */
#define MIN_LEAD	10
/* Of the cycles. Every program starts up and winds down. */
#define MIN_PART	0.1
/* Of level 1. */
#define MAX_NODES	6
#define MAX_SPANS	3

/* The intervals in which one node led. */
struct phase {
	double cycles;
	double shares[MAX_NODES];	/* of each node, times the cycles */
	struct {
		double from, to;
	} spans[MAX_SPANS + 1];		/* the first few stretches, and the latest */
	int nr_spans;
	bool sure;			/* one was too long or sound to be from multiplexing */
};

struct tree_phases {
	struct phase phases[MAX_NODES];
	int current;			/* that of the last interval that had one, plus 1 */
	double cycles;			/* of all the intervals */
};

/* One node over the scopes of an interval. */
struct mean {
	double cycles, share, error;
	bool over;			/* its threshold, for most of the cycles */
	bool sound;			/* no check doubts it */
};

static struct mean mean_of(const struct topdown_tree *tree, int node, int first, int end)
{
	struct mean mean = { .sound = true };
	double over = 0;

	for (int scope = first; scope < end; scope++) {
		const struct metric_value *value = topdown__value(tree, node, scope);
		const struct topdown_outcome *outcome = &tree->outcomes[scope];
		/* A sender's shares may come without cycles. */
		double cycles = isnan(outcome->cycles) ? 1 : outcome->cycles;

		if (isnan(value->value) || outcome->verdict == VERDICT__INVALID)
			continue;
		mean.cycles += cycles;
		mean.share += cycles * value->value;
		mean.error += cycles * fmax(metrics__noise(tree->binder.m, tree->nodes[node].metric,
							   scope), 0);
		mean.sound &= value->verdict == VERDICT__OK || outcome->idle;
		over += value->over == 1 ? cycles : 0;
	}
	mean.share /= mean.cycles;
	mean.error /= mean.cycles;
	mean.over = over > mean.cycles / 2;
	return mean;
}

/* Which of the nodes is the bottleneck beyond doubt, or -1. */
static int leader_of(const struct mean *means, int nr)
{
	int leader = -1;

	for (int i = 0; i < nr; i++) {
		if (!(means[i].cycles > 0))
			return -1;
		if (means[i].over && (leader < 0 || means[i].share > means[leader].share))
			leader = i;
	}
	for (int i = 0; leader >= 0 && i < nr; i++) {
		double lead = means[leader].share - means[i].share;

		/* A larger one is under its threshold, as retiring mostly is. */
		if (i != leader && lead >= 0 &&
		    lead < fmax(MIN_LEAD, 2 * hypot(means[leader].error, means[i].error)))
			return -1;
	}
	return leader;
}

static void add_interval(struct tree_phases *t, const struct mean *means, int nr, double from,
			 double to)
{
	int leader = leader_of(means, nr);
	bool goes_on = t->current == leader + 1;
	struct phase *phase;

	t->cycles += means->cycles;
	if (leader < 0)
		return;
	phase = &t->phases[leader];
	t->current = leader + 1;
	if (!goes_on) {
		phase->spans[min(phase->nr_spans, MAX_SPANS)].from = from;
		phase->nr_spans++;
	}
	phase->spans[min(phase->nr_spans - 1, MAX_SPANS)].to = to;
	phase->cycles += means->cycles;
	for (int i = 0; i < nr; i++)
		phase->shares[i] += means->cycles * means[i].share;
	phase->sure |= goes_on || means[leader].sound;
}

void phases__add(struct phases *phases, const struct topdown *topdown, int first, int end,
		 double from, double to)
{
	while (phases->nr_trees < topdown->nr_trees)
		array__add(phases->trees, phases->nr_trees);
	for (int t = 0; t < topdown->nr_trees; t++) {
		const struct topdown_tree *tree = &topdown->trees[t];
		struct mean means[MAX_NODES] = {};
		int nr = 0;

		for (int node = 0; node < tree->nr_nodes && nr < MAX_NODES; node++) {
			if (tree->nodes[node].parent < 0)
				means[nr++] = mean_of(tree, node, first, end);
		}
		add_interval(&phases->trees[t], means, nr, from, to);
	}
}

static double share_in(const struct phase *phase, int node)
{
	return phase->shares[node] / phase->cycles;
}

static bool matters(const struct tree_phases *t, int at)
{
	return t->phases[at].sure && t->phases[at].cycles >= t->cycles * MIN_PART;
}

/* A node that hovers at its threshold changes the bottleneck, and hardly any share. */
static bool has_several(const struct tree_phases *t)
{
	for (int a = 0; a < MAX_NODES; a++) {
		for (int b = 0; matters(t, a) && b < MAX_NODES; b++) {
			if (matters(t, b) &&
			    share_in(&t->phases[a], a) - share_in(&t->phases[b], a) >= 2 * MIN_LEAD)
				return true;
		}
	}
	return false;
}

static char *describe(const struct tree_phases *t, const struct topdown_tree *tree)
{
	struct strbuf text = STRBUF_INIT;
	int at = -1, said = 0;

	strbuf_addstr(&text, "the run has phases with different bottlenecks");
	for (int node = 0; node < tree->nr_nodes && at + 1 < MAX_NODES; node++) {
		const struct phase *phase;

		if (tree->nodes[node].parent >= 0 || !matters(t, ++at))
			continue;
		phase = &t->phases[at];
		strbuf_addf(&text, "%c %s, %.0f %%, at", said++ ? ';' : ':',
			    topdown__metric(tree, node)->name, share_in(phase, at));
		for (int i = 0; i < min(phase->nr_spans, MAX_SPANS); i++)
			strbuf_addf(&text, "%s %.2f-%.2f s", i ? "," : "", phase->spans[i].from,
				    phase->spans[i].to);
		if (phase->nr_spans > MAX_SPANS)
			strbuf_addf(&text, " and %d more times", phase->nr_spans - MAX_SPANS);
	}
	return strbuf_detach(&text, NULL);
}

void phases__report(const struct phases *phases, struct topdown *topdown)
{
	double most = 0;

	for (int t = 0; t < phases->nr_trees; t++)
		most = fmax(most, phases->trees[t].cycles);
	for (int t = 0; t < min(phases->nr_trees, topdown->nr_trees); t++) {
		const struct topdown_tree *tree = &topdown->trees[t];
		struct finding *finding;

		if (phases->trees[t].cycles < most * MIN_PART || !has_several(&phases->trees[t]))
			continue;
		finding = findings__add(&topdown->result->findings, (struct finding){
			.check = CHECK__PHASES, .event = -1, .metric = tree->nodes->metric,
			.scope = topdown->result->readings.kind == READINGS__SAMPLES ? 0 : -1,
			.cgroup = tree->binder.cgroup, .where = scope_kind__name(SCOPE__ALL),
		});
		if (finding)
			finding->text = describe(&phases->trees[t], tree);
	}
}

void phases__exit(struct phases *phases)
{
	free(phases->trees);
	*phases = (struct phases){};
}
