// SPDX-License-Identifier: GPL-2.0
/* How much each scope did, which of them are worth a row, and which is the worst. */
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/checks.h"
#include "analysis/core/result.h"
#include "analysis/tree/wall-clock.h"

/* A scope with less than this part of the busiest one's cycles is idle. */
#define IDLE_SHARE		0.01
/* On a CPU for less than half the time, over a time that is more than starting and ending. */
#define WAITING_BELOW		0.5
#define WAITING_MIN_SECONDS	0.1
#define KERNEL_ABOVE		0.5
/* Half the clock of the slowest CPU that runs, and for all CPUs together less than a busy one. */
#define IDLE_GHZ		0.2
#define ONE_CPU_GHZ		2.0
/* User and system time may be counted in ticks, so it takes a few for their ratio to mean much. */
#define MIN_CPU_SECONDS		0.05

/* What really happened: a count that was scaled up for the time on other cores is scaled back. */
static double count_of(const struct readings *r, int event, int scope)
{
	const struct count *count;
	double cycles = 0;
	int per;

	if (event < 0)
		return NAN;
	count = readings__count(r, event, scope);
	per = r->events[event].per;
	if (count__verdict(count) >= VERDICT__INVALID)
		return NAN;
	if (per < 0)
		return count->value * (1 - count->elsewhere);
	/* Samples in groups that took turns are scaled to the cycles of all the groups. */
	for (int i = 0; i < r->nr_events; i++) {
		if (r->events[i].per == i && !strcmp(r->events[i].id.pmu, r->events[event].id.pmu))
			cycles += readings__count(r, i, scope)->value;
	}
	return cycles * (per == event ? 1 : count->value / readings__count(r, per, scope)->value);
}

static double kernel_share(const struct table_binder *b, double kernel, double cycles)
{
	const struct readings *r = b->m->r;
	double cpu_seconds = r->user_seconds + r->system_seconds;

	if (b->exclude & EVENT_EXCLUDE_USER)
		return NAN;
	/* A program has some cycles of its own, so equal counts mean that the filter failed. */
	if (kernel < cycles || (!r->per_task && kernel > cycles))
		return fmin(kernel / cycles, 1);
	if (r->per_task && cpu_seconds >= MIN_CPU_SECONDS)
		return r->system_seconds / cpu_seconds;
	return NAN;
}

/* Fill in the outcomes of scopes @first to @end - 1. */
static void judge(const struct topdown_tree *tree, int first, int end)
{
	const struct table_binder *b = &tree->binder;
	const struct readings *r = b->m->r;
	int instructions = table_binder__event(b, EVENT__INSTRUCTIONS, b->exclude);
	int cycles = table_binder__event(b, EVENT__CYCLES, b->exclude);
	int core_cycles = table_binder__event(b, EVENT__CORE_CYCLES, b->exclude);
	int kernel = b->exclude ? -1 : table_binder__event(b, EVENT__CYCLES, EVENT_EXCLUDE_USER);
	int slots = max(table_binder__event(b, EVENT__SLOTS, b->exclude),
			table_binder__event(b, EVENT__GENERAL_SLOTS, b->exclude));
	int clock = table_binder__event(b, EVENT__CLOCK, 0);
	int any = cycles >= 0 ? cycles : max(slots, core_cycles);
	double width = cpu_model__core(&r->model, b->pmu)->width ?: NAN;
	double per_cycle = 1;

	/* Without cycles, slots will do; or the cycles of the core, which has two threads. */
	if (any != cycles)
		per_cycle = any == slots ? width : 2;
	for (int scope = first; scope < end; scope++) {
		struct topdown_outcome *outcome = &tree->outcomes[scope];
		double ns = count_of(r, clock, scope);

		if (topdown_tree__is_wall_clock(tree)) {
			wall_clock__judge(tree, scope);
			continue;
		}
		topdown_tree__judge(tree, scope);
		/* A counter is enabled for just as long as its task is on a CPU. */
		if (clock < 0 && any >= 0 && r->timed)
			ns = readings__count(r, any, scope)->enabled ?: NAN;
		outcome->cycles = count_of(r, any, scope) / per_cycle;
		/* With no tree to show that it ran, the cycles may all be its sibling's. */
		if (any == core_cycles && outcome->verdict == VERDICT__UNAVAILABLE)
			outcome->cycles = NAN;
		outcome->slots = slots >= 0 ? count_of(r, slots, scope) : outcome->cycles * width;
		outcome->instructions = count_of(r, instructions, scope);
		outcome->time = any < 0 ? 1 : 1 - readings__count(r, any, scope)->elsewhere;
		outcome->cpus_utilized = r->seconds > 0 ? ns / 1e9 / r->seconds : NAN;
		outcome->ghz = any == cycles ? outcome->cycles / (ns * outcome->time) : NAN;
		outcome->kernel = kernel_share(b, count_of(r, kernel, scope), outcome->cycles);
		if (instructions >= 0 &&
		    readings__count(r, instructions, scope)->flags & COUNT__INVALID)
			outcome->verdict = VERDICT__INVALID;
	}
}

struct topdown_row topdown__busiest(const struct topdown *topdown)
{
	struct topdown_row busiest = { topdown->trees, 0 };
	double most = 0;

	for (int t = 0; t < topdown->nr_trees; t++) {
		for (int scope = 0; scope < topdown->result->readings.nr_scopes; scope++) {
			if (topdown->trees[t].outcomes[scope].cycles > most) {
				busiest = (struct topdown_row){ &topdown->trees[t], scope };
				most = row__outcome(&busiest)->cycles;
			}
		}
	}
	return busiest;
}

struct topdown_row topdown__row_of(const struct topdown *topdown, int scope)
{
	struct topdown_row row = { topdown->trees, scope };

	for (int t = 1; t < topdown->nr_trees; t++) {
		if (topdown->trees[t].outcomes[scope].cycles > fmax(row__outcome(&row)->cycles, 0))
			row.tree = &topdown->trees[t];
	}
	return row;
}

double topdown__cycles_percent(const struct topdown *topdown, const struct topdown_row *row)
{
	double all = 0;

	for (int t = 0; t < topdown->nr_trees; t++)
		all += fmax(topdown->trees[t].outcomes[0].cycles, 0);
	return 100 * row__outcome(row)->cycles / all;
}

/* The cycles that its bottleneck takes. A sender may give no cycles. */
static double lost_cycles(const struct topdown_row *row)
{
	const struct topdown_outcome *outcome = row__outcome(row);

	if (outcome->bottleneck < 0 || row->tree->nodes[outcome->bottleneck].retires)
		return 0;
	return (isnan(outcome->cycles) ? 1 : outcome->cycles) *
	       fmin(topdown__value(row->tree, outcome->bottleneck, row->scope)->value, 100) / 100;
}

static bool is_the_whole(const struct topdown_row *row)
{
	return row__place(row)->kind == SCOPE__ALL && !*row__cgroup(row);
}

static int compare_losses(const void *left, const void *right)
{
	const struct topdown_row *a = left, *b = right;
	double more = is_the_whole(a) - is_the_whole(b);

	if (!more)
		more = lost_cycles(a) - lost_cycles(b);
	if (!more)
		more = fmax(row__outcome(a)->cycles, 0) - fmax(row__outcome(b)->cycles, 0);
	if (more)
		return more > 0 ? -1 : 1;
	if (a->tree != b->tree)
		return a->tree - b->tree;
	return a->scope - b->scope;
}

/* Of a hybrid CPU's two trees, only one has anything to say of a given CPU. */
static bool is_elsewhere(const struct topdown_row *row)
{
	const struct topdown_outcome *outcome = row__outcome(row);
	const struct readings *r = row->tree->binder.m->r;

	if (r->kind == READINGS__SAMPLES)
		return *row->tree->binder.pmu && !(outcome->cycles > 0) && row->scope;
	return *row->tree->binder.pmu && r->nr_scopes > 1 &&
	       outcome->verdict == VERDICT__UNAVAILABLE && isnan(outcome->cycles);
}

/* Add a row to SCOPE__REST, as the counts of @home's events. */
static void add_to_rest(const struct topdown_row *row, const struct topdown_tree *home)
{
	const struct table_binder *b = &row->tree->binder;
	struct readings *r = b->m->r;

	for (int event = 0; event < r->nr_events; event++) {
		const struct stat_event *self = &r->events[event];
		int to = event;

		if (strcmp(self->cgroup, b->cgroup) ||
		    (*self->id.pmu && strcmp(self->id.pmu, b->pmu)))
			continue;
		if (row->tree != home)
			to = readings__find(r, &self->id, home->binder.cgroup);
		if (to >= 0)
			count__add(&r->rest[to], readings__count(r, event, row->scope));
	}
	r->scopes[r->nr_scopes].nr_cpus += row__place(row)->nr_cpus;
	r->scopes[r->nr_scopes].samples += row__place(row)->samples;
}

/* Keep the worst rows. The rest is computed from the sum of its counts, as any other scope is. */
static void fold(struct topdown *topdown)
{
	struct metrics *m = &topdown->result->metrics;
	int rest = m->r->nr_scopes, keep = topdown->top;
	bool *folded;

	/* The whole program's row comes on top of the functions that were asked for. */
	if (m->r->kind == READINGS__SAMPLES)
		keep += topdown->nr_trees;
	qsort(topdown->rows, topdown->nr_rows, sizeof(*topdown->rows), compare_losses);
	if (topdown->nr_rows <= keep)
		return;
	folded = must_alloc(topdown->nr_trees, sizeof(*folded));
	memset(m->r->rest, 0, m->r->nr_events * sizeof(*m->r->rest));
	m->r->scopes[rest].nr_cpus = 0;
	m->r->scopes[rest].samples = 0;
	for (int i = keep; i < topdown->nr_rows; i++) {
		const struct topdown_tree *home = topdown->trees;

		/* Rows fold into the first tree of their kind of core, whatever their cgroup. */
		while (strcmp(home->binder.pmu, topdown->rows[i].tree->binder.pmu))
			home++;
		add_to_rest(&topdown->rows[i], home);
		folded[home - topdown->trees] = true;
	}
	topdown->nr_folded = topdown->nr_rows - keep;
	topdown->nr_rows = keep;
	metrics__evaluate(m, rest);
	metrics__check_shares(m, rest);
	for (int t = 0; t < topdown->nr_trees; t++) {
		if (!folded[t])
			continue;
		topdown->rows[topdown->nr_rows] = (struct topdown_row){ &topdown->trees[t], rest };
		judge(topdown->rows[topdown->nr_rows++].tree, rest, rest + 1);
	}
	free(folded);
}

static bool is_worse(const struct topdown_row *row, const struct topdown_row *other)
{
	double more = lost_cycles(row) - lost_cycles(other);

	/* On a hybrid CPU, a task belongs to the kind of core that it spent its time on. */
	if (row->scope == other->scope && row__outcome(row)->time != row__outcome(other)->time)
		return row__outcome(row)->time > row__outcome(other)->time;
	return more > 0 && !row__outcome(row)->idle;
}

static void choose_rows(struct topdown *topdown, struct topdown_row busiest)
{
	const struct readings *r = &topdown->result->readings;
	double least = fmax(row__outcome(&busiest)->cycles * IDLE_SHARE, CHECKS__MIN_CYCLES);

	if (!topdown->rows)
		topdown->rows = must_alloc((r->nr_scopes + 1UL) * topdown->nr_trees,
					   sizeof(*topdown->rows));
	topdown->nr_rows = 0;
	topdown->nr_folded = 0;
	topdown->worst = busiest;
	for (int t = 0; t < topdown->nr_trees; t++) {
		for (int scope = 0; scope < r->nr_scopes; scope++) {
			struct topdown_outcome *outcome = &topdown->trees[t].outcomes[scope];
			struct topdown_row row = { &topdown->trees[t], scope };

			outcome->idle = outcome != row__outcome(&busiest) &&
					outcome->verdict != VERDICT__INVALID &&
					(outcome->cycles < least || (isnan(outcome->cycles) &&
					 outcome->verdict == VERDICT__UNAVAILABLE));
			if (is_elsewhere(&row))
				continue;
			topdown->rows[topdown->nr_rows++] = row;
			if (is_worse(&row, &topdown->worst))
				topdown->worst = row;
		}
	}
}

/* Note it if the CPU is not where the time went at all. */
static void note_activity(struct stat_result *result, const struct topdown_row *busiest)
{
	const struct topdown_outcome *outcome = row__outcome(busiest);
	const struct readings *r = &result->readings;

	if (r->per_task && r->nr_scopes == 1 && r->seconds >= WAITING_MIN_SECONDS &&
	    outcome->cpus_utilized < WAITING_BELOW)
		findings__report(&result->findings, CHECK__MOSTLY_WAITING, VERDICT__OK,
				 "it was on a CPU for only %.1f %% of the time",
				 100 * outcome->cpus_utilized);
	if (!r->per_task && r->nr_scopes == 1 && !*busiest->tree->binder.cgroup &&
	    !(busiest->tree->binder.exclude & (EVENT_EXCLUDE_USER | EVENT_EXCLUDE_KERNEL)) &&
	    outcome->ghz < IDLE_GHZ && outcome->ghz * outcome->cpus_utilized < ONE_CPU_GHZ)
		findings__report(&result->findings, CHECK__MOSTLY_IDLE, VERDICT__OK,
				 "the machine is idle: its CPUs average %.1f GHz", outcome->ghz);
	if (r->per_task && outcome->kernel > KERNEL_ABOVE)
		findings__report(&result->findings, CHECK__MOSTLY_KERNEL, VERDICT__OK,
				 "%.0f %% of its time on a CPU was in the kernel",
				 100 * outcome->kernel);
}

void topdown__judge(struct topdown *topdown)
{
	struct topdown_row busiest;

	for (int t = 0; t < topdown->nr_trees; t++)
		judge(&topdown->trees[t], 0, topdown->result->readings.nr_scopes);
	busiest = topdown__busiest(topdown);
	choose_rows(topdown, busiest);
	if (topdown->top)
		fold(topdown);
	if (topdown_tree__is_wall_clock(topdown->trees))
		wall_clock__report(topdown->result);
	else
		note_activity(topdown->result, &busiest);
}
