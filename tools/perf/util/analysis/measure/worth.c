// SPDX-License-Identifier: GPL-2.0
/*
 * What an event is worth in the formulas: how far a node moves when the event's count does. That is
 * found by evaluating them on made-up counts of one cycle, so it needs no knowledge of the event.
 */
#include <math.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "analysis/core/metrics-table.h"
#include "analysis/core/model.h"
#include "analysis/measure/plan.h"
#include "analysis/measure/wanted.h"

/* Counts this small leave every node between the bounds that its formula may clamp it to. */
#define SMALL_COUNT	0.01
#define STEP		0.000001
#define SAME_WITHIN	0.01

static const struct event_id *id_of(const struct table_binder *b, int operand)
{
	const char *name = b->m->operands[operand].missing;
	const struct model_operand *known = name ? model__find(b->model, name) : NULL;

	return known && known->type == MODEL__COUNT ? &known->id : NULL;
}

static bool is_clock(const struct event_id *id)
{
	return id->kind >= EVENT__CYCLES && id->kind <= EVENT__XCLK_ALONE;
}

/* One cycle of a thread that is alone on its core. @mix, 0 or 1, varies all other counts. */
static void make_up_counts(const struct table_binder *b, double width, int mix)
{
	for (int i = 0; i < b->m->nr_operands; i++) {
		const struct event_id *id = id_of(b, i);
		double *count = &b->m->formulas.values[b->m->operands[i].node];

		if (!id || is_clock(id))
			*count = 1;
		else if (id->kind == EVENT__GENERAL_SLOTS)
			*count = width;
		else
			*count = SMALL_COUNT / (mix ? 2 + i * i : 1 + i);
	}
}

static double slope(struct formulas *f, int node, int input)
{
	double before, after;

	formulas__evaluate(f);
	before = f->values[node];
	f->values[input] += STEP;
	formulas__evaluate(f);
	after = f->values[node];
	f->values[input] -= STEP;
	return fabs(after - before) / STEP;
}

/* The share of the node that one count in one cycle is, or 0 if that depends on other counts. */
static double worth_in(struct table_binder *b, int metric, int operand, double width)
{
	double percent = atoi(model__value(b->model, metric)->entry.unit), slopes[2];
	int node = table_binder__value(b, metric);

	formulas__keep(&b->m->formulas, node);
	for (int mix = 0; mix < 2; mix++) {
		make_up_counts(b, width, mix);
		slopes[mix] = slope(&b->m->formulas, node, b->m->operands[operand].node);
	}
	if (!(fabs(slopes[0] - slopes[1]) <= SAME_WITHIN * slopes[0]))
		return 0;
	return slopes[0] * percent / 100;
}

static struct planned_event *find_item(struct wanted *list, const struct event_id *id)
{
	for (int i = 0; id && i < list->nr; i++) {
		if (event_id__equal(&list->items[i].id, id))
			return &list->items[i];
	}
	return NULL;
}

void wanted__weigh(struct wanted *list, struct table_binder *b, int level)
{
	double width = cpu_model__core(list->plan->model, list->pmu)->width ?: WANTED__USUAL_WIDTH;

	/* Below a tree of one level, all that is sampled is misses, in place of a missing node. */
	for (int i = 0; i < list->nr; i++) {
		if (list->items[i].level > 1 && list->items[i].id.kind != EVENT__INSTRUCTIONS &&
		    b->model->metrics[0].lead)
			list->items[i].worth = WANTED__FLUSH_WORTH;
	}
	for (int operand = 0; operand < b->m->nr_operands; operand++) {
		struct planned_event *item = find_item(list, id_of(b, operand));

		for (int i = 0; item && i < b->model->nr_metrics; i++) {
			if (b->model->metrics[i].origin == METRIC__TREE &&
			    model__value(b->model, i)->level <= level)
				item->worth = fmax(item->worth, worth_in(b, i, operand, width));
		}
	}
}
