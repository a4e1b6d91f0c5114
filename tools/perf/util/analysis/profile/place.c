// SPDX-License-Identifier: GPL-2.0
/* From a sample that perf has resolved to its keys and its stack. */
#include <errno.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "addr_location.h"
#include "analysis/base/alloc.h"
#include "analysis/profile/reader.h"
#include "callchain.h"
#include "event.h"
#include "hist.h"
#include "machine.h"
#include "map.h"
#include "sample.h"
#include "thread.h"

/* A return address may be in another line or inlined function than its call, so step back. */
static struct callchain_cursor *resolve(struct perf_sample *sample, struct addr_location *al,
					int depth)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	struct ip_callchain *chain = sample->callchain;
	enum chain_order order = callchain_param.order;
	struct symbol *parent = NULL;

	sample->callchain = memdup(chain, sizeof(*chain) + chain->nr * sizeof(u64));
	if (!sample->callchain)
		out_of_memory();
	for (u64 i = 1; i < chain->nr; i++) {
		if (chain->ips[i] && max(chain->ips[i - 1], chain->ips[i]) < PERF_CONTEXT_MAX)
			sample->callchain->ips[i]--;
	}
	callchain_param.order = ORDER_CALLEE;
	if (thread__resolve_callchain(al->thread, cursor, sample, &parent, al, depth) == -ENOMEM)
		out_of_memory();
	callchain_param.order = order;
	free(sample->callchain);
	sample->callchain = chain;
	callchain_cursor_commit(cursor);
	return cursor;
}

/* The stack of @node, which has @nr - 1 callers after it. */
static int add_callers(struct stacks *stacks, const struct callchain_cursor_node *node, int nr)
{
	int parent = nr > 1 ? add_callers(stacks, node->next, nr - 1) : 0;
	struct map *map = node->ms.map;

	/* A chain often ends in bogus addresses, which are in no map. */
	if (!parent && !map)
		return 0;
	return stacks__add(stacks, parent, stacks__module_of_map(stacks, map),
			   map ? map__map_ip(map, node->ip) : node->ip);
}

struct profile_entry recording__place(struct recording *rec, struct perf_sample *sample,
				      struct addr_location *al, bool follow)
{
	struct profile_entry entry = {
		.tid = thread__tid(al->thread), .cpu = al->cpu, .cgroup = sample->cgroup,
		.weight = sample->period, .squares = (double)sample->period * sample->period,
		.samples = 1,
	};
	const struct profile *p = &rec->profile;
	u16 filtered = al->filtered;

	/* Time may be charged to a caller, so --dsos and --symbols apply once that is known. */
	if (profile__is_time(p))
		filtered &= ~(BIT(HIST_FILTER__DSO) | BIT(HIST_FILTER__SYMBOL));
	if (filtered)
		return (struct profile_entry){ .stack = -1, .weight = sample->period };
	if (p->keys & (BIT(SCOPE__COMM) | BIT(SCOPE__THREAD)))
		entry.comm = stacks__string(p->stacks, thread__comm_str(al->thread));
	if (p->quantum && sample->time > rec->reader->start)
		entry.slice = (sample->time - rec->reader->start) / p->quantum;
	if (follow && sample->callchain) {
		struct callchain_cursor *cursor =
			resolve(sample, al, rec->max_stack ?: PERF_MAX_STACK_DEPTH);
		const struct callchain_cursor_node *node = callchain_cursor_current(cursor);
		/* As a rule the chain starts with the sample's own frame. */
		int own = node && node->ms.sym == al->sym;

		if ((int)cursor->nr > own)
			entry.stack = add_callers(p->stacks, own ? node->next : node,
						  cursor->nr - own);
	}
	if (al->map || al->addr)
		entry.stack = stacks__add(p->stacks, entry.stack,
					  stacks__module_of_map(p->stacks, al->map), al->addr);
	return entry;
}
