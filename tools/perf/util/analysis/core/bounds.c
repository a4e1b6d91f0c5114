// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/bounds.h"

#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/readings.h"

/* A count that cannot exceed another. */
static const struct {
	enum event_kind first, last, whole;
	enum check check;
} parts[] = {
	{ EVENT__BRANCH_MISSES, EVENT__BRANCH_MISSES, EVENT__BRANCHES, CHECK__MISS_RATIO },
	{ EVENT__CACHE_MISSES, EVENT__CACHE_MISSES, EVENT__CACHE_REFS, CHECK__MISS_RATIO },
	{ EVENT__L1D_MISSES, EVENT__L1D_MISSES, EVENT__L1D_LOADS, CHECK__MISS_RATIO },
	{ EVENT__L1I_MISSES, EVENT__L1I_MISSES, EVENT__L1I_LOADS, CHECK__MISS_RATIO },
	{ EVENT__LLC_MISSES, EVENT__LLC_MISSES, EVENT__LLC_LOADS, CHECK__MISS_RATIO },
	{ EVENT__DTLB_MISSES, EVENT__DTLB_MISSES, EVENT__DTLB_LOADS, CHECK__MISS_RATIO },
	{ EVENT__ITLB_MISSES, EVENT__ITLB_MISSES, EVENT__ITLB_LOADS, CHECK__MISS_RATIO },
	{ EVENT__XCLK_ALONE, EVENT__XCLK_ALONE, EVENT__XCLK, CHECK__COUNTER_RANGE },
	{ EVENT__RETIRING, EVENT__MEM_BOUND, EVENT__SLOTS, CHECK__COUNTER_RANGE },
};

/*
 * The x86 drivers' hw_cache_event_ids[] pair some "misses" with "loads" that they are no part of:
 * L1D lines filled, for stores and prefetches too; and iTLB walks with hits in the second level.
 * On POWER, the last level's "loads" are PM_DATA_FROM_L3: its hits.
 */
static bool is_part(const struct event_id *id, const struct cpu_model *model)
{
	if (model->vendor == CPU_VENDOR__POWER)
		return id->kind != EVENT__LLC_MISSES;
	return model->vendor > CPU_VENDOR__AMD ||
	       (id->kind != EVENT__L1D_MISSES && id->kind != EVENT__ITLB_MISSES);
}

/* Events with no counter mask that count cycles all the same. */
static const char *const cycle_events[] = {
	"int_misc.recovery_cycles",
	"int_misc.clear_resteer_cycles",
	"exe_activity.1_ports_util",
	"exe_activity.2_ports_util",
	"exe_activity.bound_on_stores",
	"exe_activity.exe_bound_0_ports",
	"resource_stalls.sb",
	"l1d_pend_miss.fb_full",
	"dsb2mite_switches.penalty_cycles",
};

/* Before Ice Lake, l1d_pend_miss.fb_full adds one for each request that finds no buffer. */
static bool counts_requests(const struct event_id *id, const struct cpu_model *model)
{
	return id->config == 0x0248 && cpu_model__core(model, id->pmu)->family == CORE__FOUR_WIDE;
}

static bool is_cycles(const struct event_id *id)
{
	return id->kind >= EVENT__CYCLES && id->kind <= EVENT__XCLK_ALONE;
}

static double most_per_cycle(const struct event_id *id, double width)
{
	if (is_cycles(id) || event_id__counts_cycles(id) || id->kind == EVENT__RECOVERY_CYCLES)
		return 1;
	if (id->kind >= EVENT__SLOTS)
		return width;
	/* A fused pair of instructions retires in one slot. */
	if (id->kind >= EVENT__INSTRUCTIONS && id->kind <= EVENT__BRANCH_MISSES)
		return 2 * width;
	return MAX_PER_CYCLE;
}

static struct bound bound_by_cycles(const struct readings *r, int event,
				    const struct limits *limits)
{
	const struct event_id *id = &r->events[event].id;
	struct bound bound = { -1, limits->per_cycle, CHECK__COUNTER_RANGE };

	if (is_cycles(id))
		return bound;
	/* An idle thread has few cycles of its own, but still counts what its sibling does. */
	if (!id->any || r->per_task)
		bound.event = readings__partner(r, event, EVENT__CYCLES);
	if (bound.event < 0)
		bound.event = readings__partner(r, event, EVENT__CORE_CYCLES);
	if (bound.event < 0 && id->kind != EVENT__SLOTS && limits->width < MAX_WIDTH) {
		/* With its sibling busy, a thread gets half the slots of its cycles. */
		bound.event = readings__partner(r, event, EVENT__SLOTS);
		bound.factor *= 2 / limits->width;
	}
	return bound;
}

static int lower_rung(const struct readings *r, int event)
{
	const struct stat_event *self = &r->events[event];
	int lower = -1;

	for (int i = 0; self->id.cmask > 1 && i < r->nr_events; i++) {
		const struct stat_event *other = &r->events[i];

		if (other->id.cmask < self->id.cmask &&
		    event_id__same_ladder(&other->id, &self->id) &&
		    !strcmp(other->cgroup, self->cgroup) &&
		    (lower < 0 || other->id.cmask > r->events[lower].id.cmask))
			lower = i;
	}
	return lower;
}

static void find_related(const struct readings *r, int event, int *related)
{
	enum event_kind kind = r->events[event].id.kind;

	for (int i = 0; i < 4; i++)
		related[i] = -1;
	if (kind == EVENT__RETIRING) {
		related[0] = readings__partner(r, event, EVENT__BAD_SPEC);
		related[1] = readings__partner(r, event, EVENT__FE_BOUND);
		related[2] = readings__partner(r, event, EVENT__BE_BOUND);
		related[3] = readings__partner(r, event, EVENT__SLOTS);
	} else if (kind == EVENT__INSTRUCTIONS) {
		related[0] = max(readings__partner(r, event, EVENT__RETIRING),
				 readings__partner(r, event, EVENT__SLOTS_RETIRED));
	} else if (kind == EVENT__XCLK_ALONE) {
		related[0] = readings__partner(r, event, EVENT__XCLK);
	} else if (kind == EVENT__SLOTS || kind == EVENT__GENERAL_SLOTS) {
		related[0] = readings__partner(r, event, EVENT__CYCLES);
	}
}

struct limits *limits__new(const struct readings *r)
{
	struct limits *all = must_alloc(r->nr_events, sizeof(*all));
	struct event_id in_cycles[ARRAY_SIZE(cycle_events)] = {};
	bool looked_up = false;

	for (int event = 0; event < r->nr_events; event++) {
		const struct event_id *id = &r->events[event].id;
		struct limits *limits = &all[event];

		if (!event_id__is_core(id) && !id->cmask)
			continue;
		limits->width = cpu_model__core(&r->model, id->pmu)->width ?: MAX_WIDTH;
		limits->per_cycle = most_per_cycle(id, limits->width);
		for (size_t i = 0; !id->kind && i < ARRAY_SIZE(cycle_events); i++) {
			if (!looked_up)
				event_id__parse(&in_cycles[i], cycle_events[i], &r->model, "");
			if (in_cycles[i].type == id->type && in_cycles[i].config == id->config &&
			    id->type == PERF_TYPE_RAW && strcmp(id->pmu, "cpu_atom") &&
			    !counts_requests(id, &r->model))
				limits->per_cycle = 1;
		}
		looked_up |= !id->kind;
		limits->bounds[BY_CYCLES] = bound_by_cycles(r, event, limits);
		limits->bounds[BY_LADDER] = (struct bound){ lower_rung(r, event), 1,
							    CHECK__LADDER };
		limits->bounds[BY_WHOLE].event = -1;
		for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
			if (id->kind >= parts[i].first && id->kind <= parts[i].last &&
			    is_part(id, &r->model))
				limits->bounds[BY_WHOLE] = (struct bound){
					readings__partner(r, event, parts[i].whole), 1,
					parts[i].check
				};
		}
		limits->clock = r->timed ? -1 : readings__partner(r, event, EVENT__CLOCK);
		find_related(r, event, limits->related);
	}
	return all;
}
