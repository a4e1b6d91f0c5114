// SPDX-License-Identifier: GPL-2.0
#include "analysis/source/profile.h"

#include <errno.h>
#include <stdlib.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "addr_location.h"
#include "analysis/base/alloc.h"
#include "callchain.h"
#include "dso.h"
#include "event.h"
#include "evsel.h"
#include "machine.h"
#include "map.h"
#include "sample.h"
#include "strlist.h"
#include "symbol.h"
#include "thread.h"

const char *profile__name(struct profile *p, const char *name)
{
	struct str_node *node;

	if (!p->names)
		p->names = strlist__new(NULL, NULL);
	node = p->names ? strlist__find(p->names, name) : NULL;
	if (!node && p->names && !strlist__add(p->names, name))
		node = strlist__find(p->names, name);
	return node ? node->s : "[out of memory]";
}

const char *spot__file(const struct spot *spot)
{
	return spot->dso ? dso__short_name(spot->dso) : "[unknown]";
}

static int add_spot(struct profile *p, struct spot spot, int caller)
{
	int known = p->nr_spots, at;

	spot.dso = spot.map ? map__dso(spot.map) : NULL;
	spot.caller = caller;
	at = index__findnew(&p->spot_index, p->spots, p->nr_spots, &spot, map);
	if (at == known)
		p->spots[at].map = map__get(spot.map);
	p->has_chains |= caller >= 0;
	return at;
}

static bool is_inlined(const struct spot *spot)
{
	return spot->sym && symbol__inlined(spot->sym);
}

/* A return address may be in another line or inlined function than its call, so step back. */
static int resolve(const struct profile *p, struct callchain_cursor *cursor,
		   struct perf_sample *sample, struct symbol **parent, struct addr_location *al)
{
	struct ip_callchain *chain = sample->callchain;
	struct ip_callchain *calls = memdup(chain, sizeof(*chain) + chain->nr * sizeof(*chain->ips));
	int err;

	if (!calls)
		return -ENOMEM;
	for (u64 i = 1; i < chain->nr; i++) {
		if (chain->ips[i] && max(chain->ips[i - 1], chain->ips[i]) < PERF_CONTEXT_MAX)
			calls->ips[i]--;
	}
	sample->callchain = calls;
	err = thread__resolve_callchain(al->thread, cursor, sample, parent, al, p->max_stack);
	sample->callchain = chain;
	free(calls);
	return err;
}

/* Copy the cursor to @p->chain, innermost first. Returns how many frames that is. */
static int copy_chain(struct profile *p, struct callchain_cursor *cursor)
{
	int nr = cursor->nr;

	free(p->chain);
	p->chain = must_alloc(nr, sizeof(*p->chain));
	callchain_cursor_commit(cursor);
	for (int i = 0; i < nr; i++, callchain_cursor_advance(cursor)) {
		const struct callchain_cursor_node *node = callchain_cursor_current(cursor);

		p->chain[callchain_param.order == ORDER_CALLEE ? i : nr - 1 - i] = (struct spot){
			.sym = node->ms.sym,
			.addr = node->ms.map ? map__map_ip(node->ms.map, node->ip) : node->ip,
			.map = node->ms.map,
		};
	}
	/* The outermost at an address is the symbol's own, even if its name in DWARF differs. */
	for (struct spot *at = p->chain; at < p->chain + nr; at++) {
		if (is_inlined(at) && (at + 1 == p->chain + nr || at[1].addr != at->addr))
			at->sym = map__find_symbol(at->map, at->addr);
	}
	/* A chain often ends in a frame that is none. */
	while (nr && !p->chain[nr - 1].map)
		nr--;
	return nr;
}

/* The spot of a sample, under those of its callers. */
static int add_chain(struct profile *p, struct callchain_cursor *cursor,
		     const struct addr_location *al)
{
	int nr = copy_chain(p, cursor), own = 0, spot = -1;

	/* The sample's own frames: those inlined at its address, and then its function. */
	while (own < nr && is_inlined(&p->chain[own]))
		own++;
	if (own < nr && p->chain[own].sym == al->sym && (al->sym || !own))
		own++;
	else
		own = 0;
	for (int i = nr - 1; i >= own; i--)
		spot = add_spot(p, p->chain[i], spot);
	spot = add_spot(p, (struct spot){ .sym = al->sym, .addr = al->addr, .map = al->map }, spot);
	for (int i = own - 2; i >= 0; i--)
		spot = add_spot(p, p->chain[i], spot);
	return spot;
}

static struct origin origin_of(struct profile *p, const struct perf_sample *sample,
			       const struct addr_location *al)
{
	struct origin origin = {};

	if (p->keys & (BIT(SCOPE__COMM) | BIT(SCOPE__THREAD)))
		origin.comm = profile__name(p, thread__comm_str(al->thread));
	if (p->keys & BIT(SCOPE__THREAD))
		origin.tid = thread__tid(al->thread);
	if (p->keys & BIT(SCOPE__CPU))
		origin.cpu = al->cpu;
	if (p->keys & BIT(SCOPE__CGROUP))
		origin.cgroup = sample->cgroup;
	if (p->keys & BIT(SCOPE__TIME) && sample->time > p->start)
		origin.slice = (sample->time - p->start) / symbol_conf.time_quantum;
	return origin;
}

int profile__add(struct profile *p, struct perf_sample *sample, struct addr_location *al)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	struct hit hit = { .evsel = sample->evsel };
	bool follow = p->chains && sample->callchain;
	struct symbol *parent = NULL;
	int at;

	p->start = p->start ?: sample->time;
	if (al->filtered)
		return 0;
	if (follow && resolve(p, cursor, sample, &parent, al) == -ENOMEM)
		return -ENOMEM;
	if (p->needs_parent && !parent)
		return 0;
	if (follow)
		hit.spot = add_chain(p, cursor, al);
	else
		hit.spot = add_spot(p, (struct spot){ .sym = al->sym, .addr = al->addr,
						      .map = al->map }, -1);
	hit.origin = origin_of(p, sample, al);
	at = index__findnew(&p->hit_index, p->hits, p->nr_hits, &hit, weight);
	p->hits[at].weight += sample->period;
	p->hits[at].squares += (double)sample->period * sample->period;
	p->hits[at].samples++;
	return 0;
}

static int skip_inlined(const struct profile *p, int spot)
{
	while (spot >= 0 && is_inlined(&p->spots[spot]) && p->spots[spot].caller >= 0)
		spot = p->spots[spot].caller;
	return spot;
}

int profile__function(const struct profile *p, const struct hit *hit)
{
	return skip_inlined(p, hit->spot);
}

int profile__caller(const struct profile *p, int spot)
{
	return skip_inlined(p, p->spots[spot].caller);
}

const char *profile__frame_name(struct profile *p, int spot)
{
	const char *file = spot__file(&p->spots[spot]), *name;
	char *text;

	if (p->spots[spot].sym)
		return profile__name(p, p->spots[spot].sym->name);
	text = must_printf(*file == '[' ? "%s" : "[%s]", file);
	name = profile__name(p, text);
	free(text);
	return name;
}

void profile__exit(struct profile *p)
{
	for (int i = 0; i < p->nr_spots; i++)
		map__put(p->spots[i].map);
	free(p->spots);
	free(p->hits);
	free(p->chain);
	index__exit(&p->spot_index);
	index__exit(&p->hit_index);
	strlist__delete(p->names);
	*p = (struct profile){};
}
