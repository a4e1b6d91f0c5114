// SPDX-License-Identifier: GPL-2.0
/* How much a scope did, and whether the CPU is where its time went at all. */
#include <math.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/core/result.h"
#include "analysis/tree/topdown.h"

/* On a CPU for less than half the time, over a time that is more than starting and ending. */
#define WAITING_BELOW		0.5
#define WAITING_MIN_SECONDS	0.1
#define KERNEL_ABOVE		0.5
/* Half the clock of the slowest CPU that runs, and for all CPUs together less than a busy one. */
#define IDLE_GHZ		0.2
#define ONE_CPU_GHZ		2.0
/* User and system time may be counted in ticks, so it takes a few for their ratio to mean much. */
#define MIN_CPU_SECONDS		0.05

static int find_event(const struct table_binder *b, enum event_kind kind, u8 exclude)
{
	for (int i = 0; i < b->m->r->nr_events; i++) {
		const struct stat_event *event = &b->m->r->events[i];

		if (event->id.kind == kind && event->supported &&
		    !strcmp(event->cgroup, b->cgroup) &&
		    (kind == EVENT__CLOCK ||
		     (event->id.exclude == exclude && !strcmp(event->id.pmu, b->pmu))))
			return i;
	}
	return -1;
}

/* For samples in groups that took turns, this is the sum of the groups' cycles. */
static double all_cycles(const struct readings *r, int event, int scope)
{
	double sum = 0;

	for (int i = 0; i < r->nr_events; i++) {
		if (r->events[i].per == i && !strcmp(r->events[i].id.pmu, r->events[event].id.pmu))
			sum += readings__count(r, i, scope)->value;
	}
	return sum;
}

/* What really happened: a count that was scaled up for the time on other cores is scaled back. */
static double count_of(const struct readings *r, int event, int scope)
{
	const struct count *count = event < 0 ? NULL : readings__count(r, event, scope);
	int per = event < 0 ? -1 : r->events[event].per;

	if (!count || !count->running || count->flags & COUNT__INVALID)
		return NAN;
	if (per >= 0)
		return all_cycles(r, event, scope) *
		       (per == event ? 1 : count->value / readings__count(r, per, scope)->value);
	return count->value * (1 - count->elsewhere);
}

/* Nanoseconds on a CPU. A counter is enabled for just that long. */
static double busy_time(const struct readings *r, int clock, int core, int scope)
{
	if (clock >= 0)
		return count_of(r, clock, scope);
	if (core < 0 || !r->timed)
		return NAN;
	return readings__count(r, core, scope)->enabled ?: NAN;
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

void topdown_tree__measure(struct topdown_tree *tree, int first, int end)
{
	const struct table_binder *b = &tree->binder;
	const struct readings *r = b->m->r;
	int instructions = find_event(b, EVENT__INSTRUCTIONS, b->exclude);
	int cycles = find_event(b, EVENT__CYCLES, b->exclude);
	int core_cycles = find_event(b, EVENT__CORE_CYCLES, b->exclude);
	int kernel = b->exclude ? -1 : find_event(b, EVENT__CYCLES, EVENT_EXCLUDE_USER);
	int slots = max(find_event(b, EVENT__SLOTS, b->exclude),
			find_event(b, EVENT__GENERAL_SLOTS, b->exclude));
	int clock = find_event(b, EVENT__CLOCK, 0);
	int any = cycles >= 0 ? cycles : max(slots, core_cycles);
	double width = cpu_model__core(&r->model, b->pmu)->width ?: NAN;
	double per_cycle = 1;

	/* Without cycles, slots will do; or the cycles of the core, which has two threads. */
	if (any != cycles)
		per_cycle = any == slots ? width : 2;
	for (int scope = first; scope < end; scope++) {
		struct topdown_outcome *outcome = &tree->outcomes[scope];
		double ns = busy_time(r, clock, any, scope);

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

void topdown__note_activity(struct topdown *topdown)
{
	struct stat_result *result = topdown->result;
	struct topdown_row busiest = topdown__busiest(topdown);
	const struct topdown_outcome *outcome = row__outcome(&busiest);
	const struct readings *r = &result->readings;

	if (r->per_task && r->nr_scopes == 1 && r->seconds >= WAITING_MIN_SECONDS &&
	    outcome->cpus_utilized < WAITING_BELOW)
		findings__report(&result->findings, CHECK__MOSTLY_WAITING, VERDICT__OK,
				 "it was on a CPU for only %.1f %% of the time",
				 100 * outcome->cpus_utilized);
	if (!r->per_task && r->nr_scopes == 1 && !*busiest.tree->binder.cgroup &&
	    !(busiest.tree->binder.exclude & (EVENT_EXCLUDE_USER | EVENT_EXCLUDE_KERNEL)) &&
	    outcome->ghz < IDLE_GHZ && outcome->ghz * outcome->cpus_utilized < ONE_CPU_GHZ)
		findings__report(&result->findings, CHECK__MOSTLY_IDLE, VERDICT__OK,
				 "the machine is idle: its CPUs average %.1f GHz", outcome->ghz);
	if (r->per_task && outcome->kernel > KERNEL_ABOVE)
		findings__report(&result->findings, CHECK__MOSTLY_KERNEL, VERDICT__OK,
				 "%.0f %% of its time on a CPU was in the kernel",
				 100 * outcome->kernel);
}
