// SPDX-License-Identifier: GPL-2.0
#include "analysis/sites/sites.h"

#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "analysis/base/alloc.h"
#include "analysis/profile/profile.h"
#include "dso.h"
#include "evsel.h"
#include "path.h"
#include "symbol.h"

/* What sites are told apart by. Either the file and line are set, or the binary. */
struct site_key {
	const char *file, *function;
	const struct binary *binary;
	int line, waits;
	long site;
};

/* One hit, in the terms of struct site. */
struct way {
	const struct code_frame *own, *leaf, *called;
	struct route route;
	const char *cause;
	enum instruction_kind instruction;
	const struct binary *lacking;
	double weight;
};

/* The frames of a hit, from the innermost out. */
struct chain {
	const struct code_frame **frames;
	int nr;
};

static bool in_kernel(const struct spot *spot)
{
	return spot->dso && dso__kernel(spot->dso);
}

/* What a function of the kernel says of how it was entered, or NULL. */
static const char *entry_of(struct code *code, const struct symbol *sym)
{
	if (sym && strstr(sym->name, "page_fault"))
		return code__string(code, "a page fault");
	if (sym && (strcasestr(sym->name, "syscall") || strstr(sym->name, "system_call")))
		return code__string(code, "a system call");
	return NULL;
}

/* Returns the first spot in user space, or @spot if there is none. The outermost entry counts. */
static const struct spot *leave_kernel(struct code *code, const struct profile *profile,
				       const struct spot *spot, const char **cause)
{
	const struct spot *at = spot;

	while (in_kernel(at)) {
		*cause = entry_of(code, at->sym) ?: *cause;
		if (at->caller < 0)
			return spot;
		at = &profile->spots[at->caller];
	}
	return at;
}

/* Up to the callers of the first line of the user's. Returns the frame to charge, or -1. */
static int follow_chain(struct code *code, const struct profile *profile, const struct spot *spot,
			struct chain *chain)
{
	enum ownership best = OWN__NOT;
	int own = -1;

	for (;;) {
		const struct code_frame *frame = code__frame(code, spot, /*leaf=*/!chain->nr);

		for (; frame; frame = frame->outer) {
			if (frame->own > best) {
				best = frame->own;
				own = chain->nr;
			}
			*array__add(chain->frames, chain->nr) = frame;
		}
		if (spot->caller < 0 || (best == OWN__LINE && chain->nr > own + 4 * ROUTE__CALLERS))
			return own;
		spot = &profile->spots[spot->caller];
	}
}

static const char *name_of(const struct code_frame *frame)
{
	return frame->function ?: frame->binary->label;
}

/* Above the user's own code only theirs is of interest: the rest starts programs and threads. */
static void find_route(const struct chain *chain, int at, struct route *route)
{
	const struct code_frame *site = chain->frames[at];
	const char *last = name_of(site);
	int nr = 0;

	for (int i = at + 1; i < chain->nr && nr < ROUTE__CALLERS; i++) {
		const struct code_frame *frame = chain->frames[i];
		const char *name = name_of(frame);

		if (!strcmp(last, "main") || strstarts(name, "__libc_start"))
			break;
		if (name == last || (site->own && !frame->own))
			continue;
		route->callers[nr++] = name;
		last = name;
	}
	if (site->own && at) {
		route->callee = name_of(chain->frames[at - 1]);
		for (int i = 1; i < at - 1; i++) {
			const char *name = name_of(chain->frames[i]);

			if (name != route->callee && name != name_of(chain->frames[0]))
				route->indirect = true;
		}
	}
}

/* Below a line of the user's, only their own binaries matter. Without one, theirs come first. */
static const struct binary *find_lacking(const struct chain *chain, int own)
{
	bool has_line = own >= 0 && chain->frames[own]->own == OWN__LINE;

	for (int i = 0; i < (has_line ? own : chain->nr); i++) {
		const struct code_frame *frame = chain->frames[i];

		if (frame->binary->own && frame->binary->jit && !frame->function)
			return frame->binary;
		if (frame->binary->own && !frame->binary->jit && !frame->binary->tables)
			return frame->binary;
	}
	if (has_line)
		return NULL;
	if (own >= 0)
		return chain->frames[own]->binary;
	for (int i = 0; i < chain->nr; i++) {
		if (binary__is_python(chain->frames[i]->binary))
			return chain->frames[i]->binary;
	}
	if (chain->frames[0]->file || *chain->frames[0]->binary->path != '/')
		return NULL;
	return chain->frames[0]->binary;
}

static struct site *find_site(struct sites *sites, const struct way *way, bool waits)
{
	const struct code_frame *frame = way->own ?: way->called;
	struct site_key key = { .waits = waits, .site = sites->nr };
	int nr_keys = sites->nr, at;

	if (frame->own && frame->line) {
		key.file = frame->file;
		key.line = frame->line;
	} else {
		/* A stub is no function to name where all the others have no name. */
		if (frame->function && !str_ends_with(frame->function, "@plt"))
			key.function = frame->function;
		key.binary = frame->binary;
	}
	at = index__findnew(&sites->index, sites->keys, nr_keys, &key, site);
	if (at == sites->nr)
		array__add(sites->items, sites->nr)->waits = waits;
	return &sites->items[at];
}

void sites__add(struct sites *sites, const struct profile *profile, const struct hit *hit,
		const char *wait)
{
	const struct spot *first = &profile->spots[hit->spot];
	struct way way = { .weight = hit->weight };
	struct code *code = &sites->code;
	struct chain chain = {};
	int own, called = 0;
	struct site *site;
	struct spot spot;

	spot = *leave_kernel(code, profile, first, &way.cause);
	if (wait)
		way.cause = code__string(code, wait);
	else if (evsel__match(hit->evsel, SOFTWARE, SW_PAGE_FAULTS))
		way.cause = code__string(code, "a page fault");
	else if (evsel__is_clock(hit->evsel) && !in_kernel(first))
		way.instruction = code__waited_for(code, &spot);
	if (way.instruction == INSTRUCTION__SYSCALL)
		way.cause = code__string(code, "a system call");

	own = follow_chain(code, profile, &spot, &chain);
	while (chain.frames[called]->outer)
		called++;
	way.called = chain.frames[called];
	way.own = own < 0 ? NULL : chain.frames[own];
	/* What is inlined in another's function is of no use without a line of the user's. */
	way.leaf = own < 0 ? way.called : chain.frames[0];
	way.lacking = find_lacking(&chain, own);
	find_route(&chain, own < 0 ? called : own, &way.route);
	free(chain.frames);

	site = find_site(sites, &way, wait);
	*array__add(site->ways, site->nr_ways) = way;
	site->weight += hit->weight;
	site->samples += hit->samples;
	sites->weight += hit->weight;
	sites->samples += hit->samples;
}

static bool same_own(const struct way *a, const struct way *b)
{
	return a->own == b->own || (a->own && b->own && a->own->function == b->own->function);
}

static bool same_callers(const struct way *a, const struct way *b)
{
	return !memcmp(a->route.callers, b->route.callers, sizeof(a->route.callers));
}

static bool same_function(const struct way *a, const struct way *b)
{
	return a->leaf->function == b->leaf->function && a->leaf->binary == b->leaf->binary;
}

static bool same_line(const struct way *a, const struct way *b)
{
	return a->leaf->file == b->leaf->file && a->leaf->line == b->leaf->line &&
	       a->route.callee == b->route.callee;
}

static bool same_cause(const struct way *a, const struct way *b)
{
	return a->cause == b->cause;
}

static bool same_instruction(const struct way *a, const struct way *b)
{
	return a->instruction == b->instruction;
}

static bool same_lack(const struct way *a, const struct way *b)
{
	return a->lacking == b->lacking;
}

/*
 * Group a site's ways by @same, and return one of the heaviest group with that group's weight.
 * With @among, only those that end in the same function as that one take part.
 */
static struct way most_of(const struct site *site, const struct way *among,
			  bool (*same)(const struct way *a, const struct way *b))
{
	struct way *groups = NULL, best;
	int nr = 0;

	for (int i = 0; i < site->nr_ways; i++) {
		const struct way *way = &site->ways[i];
		int at = 0;

		if (among && !same_function(way, among))
			continue;
		while (at < nr && !same(way, &groups[at]))
			at++;
		if (at == nr)
			*array__add(groups, nr) = *way;
		else
			groups[at].weight += way->weight;
	}
	best = groups[0];
	for (int i = 1; i < nr; i++) {
		if (groups[i].weight > best.weight)
			best = groups[i];
	}
	free(groups);
	return best;
}

static const char *read_line(struct code *code, const char *path, int number)
{
	FILE *in = is_regular_file(path) ? fopen(path, "re") : NULL;
	const char *text = NULL;
	char *line = NULL;
	size_t size;

	if (!in)
		return NULL;
	for (int at = 1; !text && getline(&line, &size, in) > 0; at++) {
		if (at == number)
			text = code__string(code, strim(line));
	}
	free(line);
	fclose(in);
	return text;
}

static void fill_in(struct sites *sites, struct site *site)
{
	struct way way = most_of(site, NULL, same_function);

	way = most_of(site, &way, same_line);
	site->leaf = way.leaf;
	site->symbol = way.called->function;
	site->route = way.route;
	way = most_of(site, NULL, same_callers);
	memcpy(site->route.callers, way.route.callers, sizeof(way.route.callers));
	way = most_of(site, NULL, same_cause);
	site->cause = way.cause;
	site->cause_weight = way.weight;
	way = most_of(site, NULL, same_instruction);
	site->instruction = way.instruction;
	site->instruction_weight = way.weight;
	site->lacking = most_of(site, NULL, same_lack).lacking;
	site->own = most_of(site, NULL, same_own).own;
	if (site->own && site->own->line)
		site->text = read_line(&sites->code, site->own->file, site->own->line);
	zfree(&site->ways);
	site->nr_ways = 0;
}

static int compare_sites(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return strcmp(a->leaf->function ?: "", b->leaf->function ?: "");
}

void sites__finish(struct sites *sites)
{
	for (int i = 0; i < sites->nr; i++)
		fill_in(sites, &sites->items[i]);
	if (sites->nr)
		qsort(sites->items, sites->nr, sizeof(*sites->items), compare_sites);
}

void sites__exit(struct sites *sites)
{
	for (int i = 0; i < sites->nr; i++)
		free(sites->items[i].ways);
	free(sites->items);
	free(sites->keys);
	index__exit(&sites->index);
	code__exit(&sites->code);
	memset(sites, 0, sizeof(*sites));
}
