// SPDX-License-Identifier: GPL-2.0
/* Putting elapsed time into the list: time that is known by place and state, and is no sample. */
#include <elf.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/zalloc.h>

#include "addr_location.h"
#include "analysis/base/alloc.h"
#include "callchain.h"
#include "cmd/browse/state.h"
#include "debug.h"
#include "dso.h"
#include "evlist.h"
#include "evsel.h"
#include "hist.h"
#include "machine.h"
#include "map.h"
#include "sample.h"
#include "sort.h"
#include "symbol.h"
#include "thread.h"
#include "util/annotate.h"
#include "util/session.h"

/* A hit is added once for each of its samples, so that perf counts those; but not without end. */
#define MAX_REPEATS 10000

int browse__open_wall_clock(struct evsel *list)
{
	struct profile *p = &browse.rec.profile;

	if (!list) {
		pr_err("The recording has neither a clock nor cycles. Record it with 'perf record --wall-clock'.\n");
		return -EINVAL;
	}
	zfree(&browse.kinds);
	browse.nr_kinds = 0;
	for (int state = 0; state < WALL__NR_NODES; state++)
		*array__add(browse.kinds, browse.nr_kinds) = (struct sample_kind){
			.hit = { .evsel = list, .state = state }, .taken = true, .measures = true,
		};
	browse.list = list;
	p->wall_clock = true;
	p->chains = true;
	p->keys = BIT(SCOPE__THREAD);
	if (sort_order && strstr(sort_order, "cpu"))
		p->keys |= BIT(SCOPE__CPU);
	if (sort_order && strstr(sort_order, "cgroup"))
		p->keys |= BIT(SCOPE__CGROUP);
	p->max_stack = PERF_MAX_STACK_DEPTH;
	if (!browse.rec.session->data)
		return 0;
	/* A wait is charged to its caller, and at the end, when its thread may be gone. */
	if (evlist__combined_sample_type(list->evlist) & PERF_SAMPLE_STACK_USER)
		dwarf_callchain_users = true;
	symbol_conf.keep_exited_threads = true;
	symbol_conf.hide_unresolved = false;
	symbol_conf.inline_name = false;
	return 0;
}

/* A made-up function for each state, since perf names no entry that has none. */
static struct symbol *findnew_nowhere(enum wall_time state)
{
	u64 start = state == WALL__KERNEL;
	struct symbol *sym;

	if (!browse.nowhere) {
		struct dso *dso = dso__new("[unknown]");

		browse.nowhere = dso ? map__new2(0, dso) : NULL;
		dso__put(dso);
	}
	if (!browse.nowhere)
		return NULL;
	sym = dso__find_symbol_nocache(map__dso(browse.nowhere), start);
	if (sym)
		return sym;
	sym = symbol__new(start, 1, STB_GLOBAL, STT_FUNC,
			  start ? "(in the kernel)" : "(no sample)");
	if (sym)
		dso__insert_symbol(map__dso(browse.nowhere), sym);
	return sym;
}

/* Fill the cursor as thread__resolve_callchain() would have. */
static int fill_cursor(struct thread *thread, const struct spot *spots, int at)
{
	bool callee_first = callchain_param.order == ORDER_CALLEE;
	const struct spot *spot = &spots[at];
	struct map_symbol ms = { .thread = thread, .map = spot->map, .sym = spot->sym };
	u64 ip = spot->map ? map__unmap_ip(spot->map, spot->addr) : spot->addr;
	int err = 0;

	if (!callee_first && spot->caller >= 0)
		err = fill_cursor(thread, spots, spot->caller);
	if (!err)
		err = callchain_cursor_append(get_tls_callchain_cursor(), ip, &ms, /*branch=*/false,
					      NULL, 0, 0, 0, /*srcline=*/NULL);
	if (!err && callee_first && spot->caller >= 0)
		err = fill_cursor(thread, spots, spot->caller);
	return err;
}

/* What perf does for a sample that has a chain of its own, and what the commands do. */
static int finish_entry(struct hist_entry_iter *iter, struct addr_location *al, bool single,
			void *arg __maybe_unused)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	struct hist_entry *he = iter->he;
	int err = 0;

	if (!single)
		return 0;
	if (symbol_conf.use_callchain && hist_entry__has_callchains(he)) {
		err = callchain_append(he->callchain, cursor, iter->sample->period);
		callchain_cursor_commit(cursor);
	}
	if (symbol_conf.init_annotation && he->ms.sym && al->map != browse.nowhere &&
	    annotation__trylock(symbol__annotation(he->ms.sym))) {
		hist_entry__inc_addr_samples(he, iter->sample, al->addr);
		annotation__unlock(symbol__annotation(he->ms.sym));
	}
	return err;
}

int browse__add_time(struct thread *thread, const struct spot *spots, int at,
		     const struct hit *hit)
{
	long repeats = min(hit->samples ?: 1, (long)MAX_REPEATS);
	struct perf_sample sample = { .evsel = browse.list, .cgroup = hit->origin.cgroup };
	struct addr_location al = {
		.thread = thread, .map = spots[at].map, .sym = spots[at].sym,
		.addr = spots[at].addr, .cpu = hit->origin.cpu, .socket = -1, .parallelism = 1,
		.cpumode = PERF_RECORD_MISC_USER, .level = '.',
	};
	int err = get_tls_callchain_cursor() ? 0 : -ENOMEM;

	if (!al.map && !al.addr) {
		al.sym = findnew_nowhere(hit->state);
		al.map = browse.nowhere;
		al.addr = al.sym ? al.sym->start : 0;
	} else if (al.map && dso__kernel(map__dso(al.map))) {
		al.cpumode = PERF_RECORD_MISC_KERNEL;
		al.level = 'k';
	}
	sample.period = llround(hit->weight / repeats);
	while (!err && repeats--) {
		struct hist_entry_iter iter = {
			.sample = &sample, .add_entry_cb = finish_entry,
			.ops = symbol_conf.cumulate_callchain ? &hist_iter_cumulative :
								&hist_iter_normal,
		};
		struct addr_location own;

		/* Adding moves it from caller to caller. */
		addr_location__init(&own);
		addr_location__copy(&own, &al);
		callchain_cursor_reset(get_tls_callchain_cursor());
		if (symbol_conf.use_callchain || symbol_conf.cumulate_callchain)
			err = fill_cursor(thread, spots, at);
		if (!err)
			err = browse__add_as(&iter, &own, /*max_stack=*/0, NULL, hit->state,
					     sample.period);
		addr_location__exit(&own);
	}
	return err;
}

static int add_hits(void)
{
	struct profile *p = &browse.rec.profile;
	int err = 0;

	if (!p->wall_clock)
		return 0;
	profile__finish(p);
	for (const struct hit *hit = p->hits; hit && hit < p->hits + p->nr_hits && !err; hit++) {
		struct thread *thread = machine__findnew_thread(&browse.rec.session->machines.host,
								/*pid=*/-1, hit->origin.tid);

		if (!thread)
			return -ENOMEM;
		/* The name that it had then, before an exec. */
		if (hit->origin.comm && strcmp(hit->origin.comm, thread__comm_str(thread)))
			err = thread__set_comm(thread, hit->origin.comm, /*timestamp=*/0);
		if (!err)
			err = browse__add_time(thread, p->spots, profile__function(p, hit), hit);
		thread__put(thread);
	}
	return err;
}

int browse__finish(void)
{
	return add_hits();
}
