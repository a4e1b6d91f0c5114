// SPDX-License-Identifier: GPL-2.0
/*
 * Top-down by sampling. Every event samples on its own period, so that functions that alternate
 * quickly are told apart. A sample does not say how long its group was on the counters, so each
 * group has cycles of its own to be divided by.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/alloc.h"
#include "analysis/event/counters.h"
#include "analysis/measure/plan.h"
#include "analysis/measure/wanted.h"

/* The crystal clock ticks once in 100 cycles or so, and only corrects for the sibling. */
#define XCLK_PER_PERIOD		(1.0 / 25)
/* A sample of any other event stands for the slots of half a period of cycles. */
#define SLOTS_PER_PERIOD	0.5
#define MIN_PERIOD		101

static bool is_flush(const struct planned_event *item)
{
	for (int i = 0; topdown_flushes[i]; i++) {
		struct event_id id;

		event_id__parse(&id, topdown_flushes[i], item->model, item->pmu);
		if (event_id__equal(&id, &item->id))
			return true;
	}
	return false;
}

/*
 * A sample stands for about as many slots whatever its event. The shares add up to 1, so the
 * number of samples hardly depends on the workload, and a small correction term gets few.
 */
static double relative_period(const struct wanted *list, const struct planned_event *item)
{
	const struct event_id *id = &item->id;
	double width = cpu_model__core(list->plan->model, list->pmu)->width ?: WANTED__USUAL_WIDTH;

	if (id->kind == EVENT__XCLK || id->kind == EVENT__XCLK_ALONE)
		return XCLK_PER_PERIOD;
	if (id->kind == EVENT__GENERAL_SLOTS)
		return width;
	if (id->kind == EVENT__CYCLES)
		return 1;
	if (item->worth)
		return SLOTS_PER_PERIOD / item->worth;
	/* The formulas only have it in a ratio. Unless it is known to be rare, it may be a slot. */
	if (is_flush(item))
		return SLOTS_PER_PERIOD / WANTED__FLUSH_WORTH;
	if (event_id__counts_cycles(id))
		return 1;
	return SLOTS_PER_PERIOD * width;
}

/* A prime period keeps step with no loop and no other event. */
static u64 next_prime(u64 n)
{
	for (u64 divisor = 2; divisor * divisor <= n; divisor++) {
		if (n % divisor == 0) {
			n++;
			divisor = 1;
		}
	}
	return n;
}

static void add_event(struct plan *plan, const struct wanted *list,
		      const struct planned_event *item, double scale, bool leads)
{
	/* Events of one unit get periods a thousandth apart. */
	double spread = 1 + (item - list->items) / 1000.0;
	u64 period = fmax(list->plan->period * scale * spread * relative_period(list, item),
			  MIN_PERIOD);

	plan__add(plan, item, leads)->period = next_prime(period);
}

void wanted__group_sampled(const struct wanted *list, struct plan *plan)
{
	const struct event_id **ids = must_alloc(list->nr + 1, sizeof(*ids));
	struct counters counters = plan__counters(list->plan);
	int limit = counters__general(&counters, list->pmu) ? list->nr : 4;
	const struct planned_event *cycles = NULL;
	/* Deeper levels have more events, and must not take more samples for that. */
	double scale = fmax(1, (list->nr - 4) / 6.0);
	bool *placed = must_alloc(list->nr, sizeof(*placed)), more = true;

	for (int i = 0; i < list->nr; i++) {
		if (list->items[i].id.kind == EVENT__CYCLES)
			cycles = &list->items[i];
		placed[i] = cycles == &list->items[i] || !event_id__is_core(&list->items[i].id);
	}
	while (cycles && more) {
		int nr = 1;

		ids[0] = &cycles->id;
		add_event(plan, list, cycles, scale, /*leads=*/true);
		more = false;
		for (int i = 0; i < list->nr; i++) {
			if (placed[i])
				continue;
			ids[nr] = &list->items[i].id;
			if (nr > 1 &&
			    (nr > limit || !plan__fits(plan, ids, nr + 1, plan->refused))) {
				more = true;
				continue;
			}
			add_event(plan, list, &list->items[i], scale, /*leads=*/false);
			placed[i] = true;
			nr++;
		}
	}
	free(placed);
	free(ids);
}
