// SPDX-License-Identifier: GPL-2.0
/* Putting a profile of time into the list, as if its entries were samples. */
#include <elf.h>
#include <string.h>

#include "addr_location.h"
#include "analysis/base/alloc.h"
#include "callchain.h"
#include "cmd/browse/state.h"
#include "dso.h"
#include "hist.h"
#include "machine.h"
#include "map.h"
#include "sample.h"
#include "symbol.h"
#include "thread.h"
#include "util/annotate.h"
#include "util/session.h"

/* An entry is added once for each of its samples, so that perf counts those; up to this. */
#define MAX_REPEATS 10000L

static struct map *findnew_stand_in(const char *module)
{
	struct dso *dso;
	struct map *map;

	for (int i = 0; i < browse.nr_stand_ins; i++) {
		if (!strcmp(dso__long_name(map__dso(browse.stand_ins[i])), module))
			return browse.stand_ins[i];
	}
	dso = dso__new(module);
	map = dso ? map__new2(0, dso) : NULL;
	if (!map)
		out_of_memory();
	dso__set_loaded(dso);
	dso__set_annotate_warned(dso);
	dso__put(dso);
	*array__add(browse.stand_ins, browse.nr_stand_ins) = map;
	return map;
}

/* Set the map and the symbol of @stack's frame. Returns its address in that map. */
static u64 locate(const struct recording *rec, int stack, struct map_symbol *ms)
{
	const struct frame *frame = recording__frame(rec, stack);
	const char *name = stack ? frame__symbol(frame) : NO_SAMPLE;
	const struct module *module = frame->module;
	/* Equal names are one pointer, so that serves as the address of a made-up function. */
	u64 start = (unsigned long)name;

	/* The recorder goes on using its own. */
	if (stack && !rec->session)
		module = stacks__add_module(browse.stacks, module);
	ms->map = stack ? module__map(module) : NULL;
	ms->sym = ms->map ? map__find_symbol(ms->map, frame->address) : NULL;
	if (ms->sym)
		return frame->address;
	ms->map = findnew_stand_in(module->name);
	ms->sym = dso__find_symbol_nocache(map__dso(ms->map), start);
	if (ms->sym)
		return start;
	ms->sym = symbol__new(start, 1, STB_GLOBAL, STT_FUNC, name);
	if (!ms->sym)
		out_of_memory();
	dso__insert_symbol(map__dso(ms->map), ms->sym);
	return start;
}

/* Fill the cursor as thread__resolve_callchain() would have. */
static void fill_cursor(const struct recording *rec, struct thread *thread, int stack)
{
	int parent = stack ? stacks__parent(rec->profile.stacks, stack) : 0;
	struct map_symbol ms = { .thread = thread };
	u64 address = locate(rec, stack, &ms);

	if (parent && callchain_param.order != ORDER_CALLEE)
		fill_cursor(rec, thread, parent);
	if (callchain_cursor_append(get_tls_callchain_cursor(), map__unmap_ip(ms.map, address), &ms,
				    /*branch=*/false, NULL, 0, 0, 0, /*srcline=*/NULL))
		out_of_memory();
	if (parent && callchain_param.order == ORDER_CALLEE)
		fill_cursor(rec, thread, parent);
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
	if (symbol_conf.init_annotation && he->ms.sym && !dso__annotate_warned(map__dso(al->map)) &&
	    annotation__trylock(symbol__annotation(he->ms.sym))) {
		hist_entry__inc_addr_samples(he, iter->sample, al->addr);
		annotation__unlock(symbol__annotation(he->ms.sym));
	}
	return err;
}

static void add_entry(const struct recording *rec, const struct profile_entry *entry,
		      struct thread *thread)
{
	int stack = profile__function(&rec->profile, entry);
	const struct frame *frame = recording__frame(rec, stack);
	bool in_kernel = frame->module->kind == MODULE__KERNEL;
	long repeats = min(entry->samples ?: 1, MAX_REPEATS);
	struct perf_sample sample = {
		.evsel = browse.list, .cgroup = entry->cgroup,
		.time = entry->slice * rec->profile.quantum,
	};
	struct addr_location al = {
		.thread = thread, .cpu = entry->cpu, .socket = -1, .parallelism = 1,
		.cpumode = in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		.level = in_kernel ? 'k' : '.',
	};
	struct map_symbol ms;

	al.addr = locate(rec, stack, &ms);
	al.map = ms.map;
	al.sym = ms.sym;
	for (long i = 0; i < repeats; i++) {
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
			fill_cursor(rec, thread, stack);
		if (browse__add_as(&iter, &own, /*max_stack=*/0, NULL, entry->node,
				   entry->weight / repeats, frame))
			out_of_memory();
		addr_location__exit(&own);
	}
}

void browse__add_profile(const struct recording *rec)
{
	profile__for_each_entry(&rec->profile) {
		struct thread *thread = machine__findnew_thread(&browse.rec.session->machines.host,
								/*pid=*/-1, entry->tid);

		if (!thread || !get_tls_callchain_cursor())
			out_of_memory();
		/* The name that it had then, before an exec. */
		if (entry->comm && strcmp(entry->comm, thread__comm_str(thread)))
			thread__set_comm(thread, entry->comm, /*timestamp=*/0);
		add_entry(rec, entry, thread);
		thread__put(thread);
	}
}
