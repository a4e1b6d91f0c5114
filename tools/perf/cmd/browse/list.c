// SPDX-License-Identifier: GPL-2.0
/* The one list: adding samples to it, and what its entries come to. */
#include "addr_location.h"
#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/profile/samples.h"
#include "cmd/browse/state.h"
#include "hist.h"
#include "map.h"
#include "sample.h"
#include "sort.h"
#include "stat.h"
#include "symbol.h"

struct browse browse;

/* A sample on its way into the list. @iter is a copy of @caller, for it as the list sees it. */
struct addition {
	struct hist_entry_iter iter;
	const struct hist_entry_iter *caller;
	int kind;
	double period;
	const struct frame *frame;
};

static void add_to(struct hist_weights **weights, const struct addition *a)
{
	if (hist_weights__add_sample(weights, browse.nr_kinds, a->kind, a->period))
		out_of_memory();
}

static int add_weight(struct hist_entry_iter *iter, struct addr_location *al, bool single,
		      void *arg)
{
	struct addition *a = container_of(iter, struct addition, iter);
	struct symbol *sym = iter->he->ms.sym;

	mutex_lock(&browse.lock);
	add_to(&iter->he->weights, a);
	if (single)
		add_to(&browse.whole, a);
	if (single && sym && perf_hpp_list.sym) {
		struct sampled_address key = { .sym = sym, .offset = al->addr - sym->start }, *at;
		int found = index__findnew(&browse.address_index, browse.addresses,
					   browse.nr_addresses, &key, map);

		at = &browse.addresses[found];
		at->map = at->map ?: map__get(al->map);
		at->frame = a->frame;
		add_to(&at->weights, a);
	}
	mutex_unlock(&browse.lock);
	if (browse.roles[a->kind] != ROLE__SIZE)
		return 0;
	return a->caller->add_entry_cb(iter, al, single, arg);
}

int browse__add_as(struct hist_entry_iter *iter, struct addr_location *al, int max_stack, void *arg,
		   int kind, double period, const struct frame *frame)
{
	struct addition a = { *iter, iter, kind, period, frame };
	struct perf_sample sample = *iter->sample;

	if (browse.roles[kind] == ROLE__NONE)
		return 0;
	sample.evsel = browse.list;
	sample.period = browse.roles[kind] == ROLE__SIZE ? period + 0.5 : 0;
	/* A chain is slow to resolve, and one of no weight would not show. */
	if (!sample.period && !symbol_conf.cumulate_callchain && !perf_hpp_list.parent)
		sample.callchain = NULL;
	a.iter.sample = &sample;
	a.iter.add_entry_cb = add_weight;
	return hist_entry_iter__add(&a.iter, al, max_stack, arg);
}

static void add_to_table(struct sample_table *t, int scope, const struct hist_weights *weights)
{
	for (int kind = 0; weights && kind < weights->nr; kind++) {
		const struct hist_weight *weight = &weights->of[kind];
		struct profile_entry entry = {
			.weight = weight->period, .squares = weight->squares,
			.samples = hist_weight__samples(weight),
		};

		if (browse__is_time())
			entry.node = kind;
		else
			entry.measure = kind;
		sample_table__add(t, scope, &entry);
	}
}

int browse__evaluate(struct hist_weights *const *parts, int nr, struct view *view)
{
	struct request request = {
		.topdown = !browse__is_time(), .wall_clock = browse__is_time(),
		.level = stat_config.topdown_level, .lenient = true,
	};
	struct sample_table t;
	int err;

	mutex_lock(&browse.lock);
	sample_table__init(&t, &browse.rec, view);
	for (int i = 0; i < nr; i++)
		*array__add(t.r->scopes, t.r->nr_scopes) = (struct place){
			.name = must_strdup("a function"), .kind = SCOPE__FUNCTION,
		};
	sample_table__alloc(&t);
	add_to_table(&t, 0, browse.whole);
	for (int i = 0; i < nr; i++)
		add_to_table(&t, i + 1, parts[i]);
	err = sample_table__evaluate(&t, &request, view);
	mutex_unlock(&browse.lock);
	return err;
}

double browse__period(const struct hist_weights *weights)
{
	double period = 0;

	for (int kind = 0; weights && kind < weights->nr; kind++) {
		if (browse.roles[kind] == ROLE__SIZE)
			period += weights->of[kind].period;
	}
	return period;
}

const struct finding *browse__doubt(const struct view *view)
{
	const struct findings *findings = &view->result->findings;

	for (int i = 0; i < findings->nr; i++) {
		if (findings->items[i].metric < 0 && findings->items[i].verdict != VERDICT__OK)
			return &findings->items[i];
	}
	return NULL;
}
