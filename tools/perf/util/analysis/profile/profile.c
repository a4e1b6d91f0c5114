// SPDX-License-Identifier: GPL-2.0
#include "analysis/profile/profile.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "addr_location.h"
#include "analysis/base/alloc.h"
#include "analysis/event/event-evsel.h"
#include "analysis/core/readings.h"
#include "analysis/source/ledger.h"
#include "analysis/source/recorded.h"
#include "analysis/source/weigher.h"
#include "callchain.h"
#include "dso.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "hist.h"
#include "machine.h"
#include "map.h"
#include "sample.h"
#include "sort.h"
#include "strlist.h"
#include "symbol.h"
#include "thread.h"
#include "util/session.h"

#define NOMINAL_GHZ 3.0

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

static int add_spot(struct profile *p, struct spot key, int caller)
{
	int known = p->nr_spots, at;

	key.dso = key.map ? map__dso(key.map) : NULL;
	key.caller = caller;
	at = index__findnew(&p->spot_index, p->spots, p->nr_spots, &key, map);
	if (at == known)
		p->spots[at].map = map__get(key.map);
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
	struct ip_callchain *calls = memdup(chain, sizeof(*chain) + chain->nr * sizeof(u64));
	const struct callchain_cursor_node *node;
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
	/* perf looks for --parent in the kernel's chain, and not in what the unwinder finds. */
	callchain_cursor_commit(cursor);
	for (; p->needs_parent && (node = callchain_cursor_current(cursor));
	     callchain_cursor_advance(cursor)) {
		if (node->ms.sym && !regexec(&parent_regex, node->ms.sym->name, 0, NULL, 0))
			*parent = node->ms.sym;
	}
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
	/* A chain often ends in a bogus address, which is in no map. */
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

int profile__place(struct profile *p, struct perf_sample *sample, struct addr_location *al,
		   bool follow, struct hit *hit)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	struct spot own = { .sym = al->sym, .addr = al->addr, .map = al->map };
	struct symbol *parent = NULL;
	u16 filtered = al->filtered;

	hit->origin = origin_of(p, sample, al);
	hit->evsel = sample->evsel;
	hit->spot = -1;
	/* profile__charge() applies --dsos and --symbols, once the function is known. */
	if (p->wall_clock)
		filtered &= ~(BIT(HIST_FILTER__DSO) | BIT(HIST_FILTER__SYMBOL));
	if (filtered)
		return 0;
	follow = follow && sample->callchain;
	if (follow && resolve(p, cursor, sample, &parent, al) == -ENOMEM)
		return -ENOMEM;
	if (!p->needs_parent || parent)
		hit->spot = follow ? add_chain(p, cursor, al) : add_spot(p, own, -1);
	return 0;
}

static bool is_listed(const struct spot *spot)
{
	struct strlist *files = symbol_conf.dso_list, *functions = symbol_conf.sym_list;

	if (files && !strlist__has_entry(files, spot__file(spot)) &&
	    !(spot->dso && strlist__has_entry(files, dso__long_name(spot->dso))))
		return false;
	return !functions || (spot->sym && strlist__has_entry(functions, spot->sym->name));
}

void profile__charge(struct profile *p, const struct hit *hit)
{
	int known = p->nr_hits, at;

	if (hit->spot < 0)
		return;
	if (p->wall_clock && (symbol_conf.dso_list || symbol_conf.sym_list) &&
	    !is_listed(&p->spots[profile__function(p, hit)]))
		return;
	at = index__findnew(&p->hit_index, p->hits, p->nr_hits, hit, weight);
	if (at == known)
		return;
	p->hits[at].weight += hit->weight;
	p->hits[at].squares += hit->squares;
	p->hits[at].samples += hit->samples;
}

static bool is_cycles(struct evsel *evsel)
{
	struct perf_session *session = evsel__session(evsel);
	struct perf_env *env = session ? perf_session__env(session) : NULL;
	struct readings machine = {};
	struct event_id id;

	if (env)
		readings__describe_machine(&machine, env);
	evsel__identify(evsel, &machine.model, env, &id);
	return id.kind == EVENT__CYCLES;
}

/* Through a pipe, the events are known only by the first sample. */
static void choose_clock(struct profile *p, struct evlist *evlist)
{
	struct evsel *evsel;

	p->is_time = must_alloc(evlist__nr_entries(evlist), sizeof(*p->is_time));
	p->nr_events = evlist__nr_entries(evlist);
	evlist__for_each_entry(evlist, evsel) {
		if (!p->clock && evsel__is_clock(evsel))
			p->clock = evsel;
		p->has_waits |= evsel__is_ledger(evsel, LEDGER__TIMES);
	}
	p->has_waits = p->has_waits && p->clock;
	p->user_only = true;
	p->timeless = true;
	evlist__for_each_entry(evlist, evsel) {
		if (p->clock ? evsel != p->clock : !is_cycles(evsel))
			continue;
		p->is_time[evsel->core.idx] = true;
		p->timeless = false;
		p->user_only &= evsel->core.attr.exclude_kernel;
	}
	for (int time = 0; time < WALL__MAX; time++)
		p->totals.ns[time] = NAN;
}

int profile__add(struct profile *p, struct perf_sample *sample, struct addr_location *al)
{
	struct hit hit = {
		.weight = sample->period, .squares = (double)sample->period * sample->period,
		.samples = 1,
	};
	int event = sample->evsel->core.idx, err;

	p->start = p->start ?: sample->time;
	if (p->wall_clock && !p->is_time)
		choose_clock(p, sample->evsel->evlist);
	if (p->has_waits)
		return weigher__add(p, sample, al);
	if (p->wall_clock) {
		if (event >= p->nr_events || !p->is_time[event])
			return 0;
		hit.in_call = sample->cpumode == PERF_RECORD_MISC_KERNEL;
		hit.state = hit.in_call ? WALL__KERNEL : WALL__USER;
	}
	err = profile__place(p, sample, al, p->chains || hit.in_call, &hit);
	profile__charge(p, &hit);
	return err;
}

/* With a frequency, the number of samples says how long the cycles took. */
static void turn_cycles_into_time(struct profile *p)
{
	double cycles = 0, seconds = 0, scale;

	for (const struct hit *hit = p->hits; hit && hit < p->hits + p->nr_hits; hit++) {
		const struct perf_event_attr *attr = &hit->evsel->core.attr;

		cycles += hit->weight;
		seconds += (double)hit->samples / attr->sample_freq;
		p->nominal |= !attr->freq || !attr->sample_freq;
	}
	scale = p->nominal ? 1 / NOMINAL_GHZ : seconds * NSEC_PER_SEC / fmax(cycles, 1);
	for (struct hit *hit = p->hits; hit && hit < p->hits + p->nr_hits; hit++) {
		hit->weight *= scale;
		hit->squares *= scale * scale;
	}
}

void profile__finish(struct profile *p)
{
	weigher__finish(p);
	if (p->wall_clock && !p->clock && p->nr_hits)
		turn_cycles_into_time(p);
}

static int skip_inlined(const struct profile *p, int spot)
{
	while (spot >= 0 && is_inlined(&p->spots[spot]) && p->spots[spot].caller >= 0)
		spot = p->spots[spot].caller;
	return spot;
}

static bool starts_with_any(const char *name, const char * const *starts)
{
	while (*starts && !strstarts(name, *starts))
		starts++;
	return *starts;
}

/* How far a frame is from the program: 3 in the kernel, down to 0 in its own code. */
static int distance(const struct spot *spot)
{
	static const char * const files[] = {
		"libc.so", "libc-", "libpthread", "librt", "ld-", "libstdc++", "libc++", "libgcc_s",
		"libgomp", "libomp", "libstd-", "[vdso]", NULL
	};
	static const char * const spaces[] = {
		"std::", "<std::", "core::", "<core::", "alloc::", "<alloc::", "__gnu_cxx::", NULL
	};

	if (!spot->dso || dso__kernel(spot->dso))
		return 3;
	if (starts_with_any(spot__file(spot), files))
		return 2;
	return spot->sym && starts_with_any(spot->sym->name, spaces);
}

int profile__function(const struct profile *p, const struct hit *hit)
{
	int best = skip_inlined(p, hit->spot), least = hit->in_call ? distance(&p->spots[best]) : 0;

	for (int spot = best; least && (spot = profile__caller(p, spot)) >= 0;) {
		if (distance(&p->spots[spot]) < least) {
			best = spot;
			least = distance(&p->spots[spot]);
		}
	}
	return best;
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
	weigher__finish(p);
	free(p->is_time);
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
