// SPDX-License-Identifier: GPL-2.0
#include "analysis/source/ledger.h"

#include <dwarf-regs.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/uio.h>
#include <linux/bitops.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/wall/watch.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "util/perf_regs.h"
#include "sample.h"

/* Past this, a wait in a new stack keeps only its own address. */
#define MAX_STACK_BYTES	(64 << 20)
/* A sample has 16 bits for its size. */
#define MAX_STACK_SIZE	(62 << 10)
#define NR_PROCESSES	16
/* PERF_REG_X86_DI. It has the first argument, and in vfork() the return address. */
#define X86_FIRST_ARGUMENT 5

/* The stretches of one thread, state and stack that fall in one window. */
struct ledger_item {
	u64 window;
	int pid, tid;
	u32 state, stack;
	u64 end, length;
	double ns;
};

/* Stacks with the same @calls, a hash of the return addresses in them, are kept once. */
struct ledger_stack {
	u64 ip, sp, calls;
	int pid, tid;
	u64 time, argument;
	void *data;
	size_t size;
	double ns[WALL__NR_NODES];
};

/* The executable mappings that a process had at @time, in order. */
struct code_ranges {
	int pid, nr;
	u64 time;
	struct code_range {
		u64 start, end;
	} *ranges;
};

bool evsel__is_ledger(struct evsel *evsel, const char *name)
{
	return evsel__is_dummy_event(evsel) && evsel__name_is(evsel, name) &&
	       evsel->core.attr.sample_type & PERF_SAMPLE_RAW;
}

void evsel__config_ledger(struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->core.attr;

	attr->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			    PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW;
	attr->sample_regs_user = 0;
	attr->sample_regs_intr = 0;
	attr->branch_sample_type = 0;
	if (evsel__name_is(evsel, LEDGER__WAITS)) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
				     PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = perf_user_reg_mask(EM_HOST);
		attr->sample_stack_user = sizeof(u64);
		attr->exclude_callchain_user = 1;
		attr->exclude_callchain_kernel = 1;
	}
	evsel->sample_size = __evsel__sample_size(attr->sample_type);
	evsel__calc_id_pos(evsel);
}

static bool is_code(const struct code_ranges *code, u64 address)
{
	int low = 0, high = code->nr;

	while (low < high) {
		int middle = (low + high) / 2;

		if (address >= code->ranges[middle].end)
			low = middle + 1;
		else
			high = middle;
	}
	return low < code->nr && address >= code->ranges[low].start;
}

/* They are read again after an exec, and each second for what has been loaded since. */
static const struct code_ranges *code_of(struct ledger *l, const struct wall_event *poll, u64 ip)
{
	struct code_ranges *code;
	struct code_range range;
	char path[64], may_run;
	FILE *maps;

	if (!l->code)
		l->code = must_alloc(NR_PROCESSES, sizeof(*l->code));
	code = &l->code[(unsigned int)poll->pid % NR_PROCESSES];
	if (code->pid == poll->pid && poll->time < code->time + NSEC_PER_SEC && is_code(code, ip))
		return code;
	*code = (struct code_ranges){ poll->pid, 0, poll->time, code->ranges };
	scnprintf(path, sizeof(path), "/proc/%d/maps", poll->tid);
	maps = fopen(path, "re");
	while (maps && fscanf(maps, "%" SCNx64 "-%" SCNx64 " %*c%*c%c%*[^\n]", &range.start,
			      &range.end, &may_run) == 3) {
		if (may_run == 'x')
			*array__add(code->ranges, code->nr) = range;
	}
	if (maps)
		fclose(maps);
	return code;
}

/* The right to read /proc/TID/syscall is the right to do this. It stops at the end of the stack. */
static size_t copy_stack(int tid, u64 sp, void *data, size_t size)
{
	struct iovec local = { data, size }, remote = { (void *)(uintptr_t)sp, size };
	ssize_t got = process_vm_readv(tid, &local, 1, &remote, 1, 0);

	return got < 0 ? 0 : got - got % sizeof(u64);
}

void ledger__polled(void *ledger, struct wall_event *poll, const struct wall_call *call)
{
	struct ledger *l = ledger;
	struct ledger_stack stack = {
		.ip = call->ip, .sp = call->sp, .pid = poll->pid, .tid = poll->tid,
		.time = poll->time, .argument = call->args[0],
	};
	const struct code_ranges *code = code_of(l, poll, call->ip);
	size_t size = min_t(size_t, l->stack_size, MAX_STACK_SIZE);
	unsigned long *words = must_alloc(size, 1);
	int known = l->nr_stacks, at;

	size = copy_stack(poll->tid, call->sp, words, size);
	for (size_t i = 0; i < size / sizeof(*words); i++) {
		if (is_code(code, words[i]))
			stack.calls = (stack.calls + words[i] + i) * GOLDEN_RATIO_64;
	}
	at = index__findnew(&l->stack_index, l->stacks, l->nr_stacks, &stack, time);
	if (at == known && size && l->stack_bytes < MAX_STACK_BYTES) {
		l->stacks[at].data = memcpy(must_alloc(size, 1), words, size);
		l->stacks[at].size = size;
		l->stack_bytes += size;
	}
	free(words);
	poll->cookie = at + 1;
}

void ledger__charge(void *ledger, const struct wall_stretch *stretch)
{
	u64 start = stretch->start, end = max(stretch->end, start + 1);
	double rate = stretch->ns / (end - start);
	struct ledger *l = ledger;

	while (rate > 0 && start < end) {
		struct ledger_item *item, key = {
			.window = start / LEDGER__WINDOW, .pid = stretch->pid, .tid = stretch->tid,
			.state = stretch->state,
			.stack = stretch->cookie <= (u64)l->nr_stacks ? stretch->cookie : 0,
		};
		u64 until = min(end, (key.window + 1) * LEDGER__WINDOW);
		int at = index__findnew(&l->item_index, l->items, l->nr_items, &key, end);

		item = &l->items[at];
		item->end = max(item->end, until);
		item->length += until - start;
		item->ns += rate * (until - start);
		if (key.stack) {
			struct ledger_stack *stack = &l->stacks[key.stack - 1];

			stack->ns[key.state] += rate * (until - start);
			stack->time = min(stack->time, until - 1);
		}
		start = until;
	}
}

struct writer {
	struct evsel *times, *waits;
	const struct perf_tool *tool;
	perf_event__handler_t write;
	union perf_event *event;
};

static int write_sample(const struct writer *w, const struct evsel *evsel,
			struct perf_sample *sample, struct ledger_entry entry)
{
	u64 type = evsel->core.attr.sample_type;

	sample->id = evsel->core.id[0];
	sample->raw_data = &entry;
	sample->raw_size = sizeof(entry);
	w->event->header = (struct perf_event_header){
		PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
		perf_event__sample_event_size(sample, type, 0, 0),
	};
	perf_event__synthesize_sample(w->event, type, 0, 0, sample);
	return w->write(w->tool, w->event, NULL, NULL);
}

static void set_register(struct regs_dump *regs, u64 number, u64 value)
{
	if (number < 64 && regs->mask & BIT_ULL(number))
		regs->regs[hweight64(regs->mask & (BIT_ULL(number) - 1))] = value;
}

static int write_stack(const struct writer *w, const struct ledger_stack *stack, u32 number)
{
	struct ledger_entry entry = { WALL__BLOCKED, number, 0 };
	struct ip_callchain no_frames = {};
	u64 values[64] = {};
	struct regs_dump regs = {
		.abi = sizeof(long) == 8 ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32,
		.mask = w->waits->core.attr.sample_regs_user, .regs = values,
	};
	struct perf_sample sample = {
		.ip = stack->ip, .pid = stack->pid, .tid = stack->tid, .time = stack->time,
		.callchain = &no_frames, .user_regs = &regs,
		.user_stack = { .size = stack->size, .data = stack->data },
	};

	for (int state = WALL__BLOCKED; state < WALL__NR_NODES; state++) {
		sample.period += stack->ns[state];
		if (stack->ns[state] > stack->ns[entry.state])
			entry.state = state;
	}
	if (!sample.period && !stack->ns[WALL__RUNNABLE])
		return 0;
	set_register(&regs, perf_arch_reg_ip(EM_HOST), stack->ip);
	set_register(&regs, perf_arch_reg_sp(EM_HOST), stack->sp);
	if (EM_HOST == EM_X86_64)
		set_register(&regs, X86_FIRST_ARGUMENT, stack->argument);
	return write_sample(w, w->waits, &sample, entry);
}

static int write_times(const struct writer *w, const struct ledger *l,
		       const struct wall_times *totals)
{
	u64 last = 0;
	int err = 0;

	for (int i = 0; !err && i < l->nr_items; i++) {
		const struct ledger_item *item = &l->items[i];
		struct perf_sample sample = {
			.pid = item->pid, .tid = item->tid, .time = item->end,
			.period = round(item->ns),
		};

		last = max(last, item->end);
		err = write_sample(w, w->times, &sample,
				   (struct ledger_entry){ item->state, item->stack, item->length });
	}
	for (int time = 0; !err && last && time < WALL__MAX; time++) {
		struct perf_sample sample = {
			.pid = -1, .tid = -1, .time = last, .period = fmax(totals->ns[time], 0),
		};

		if (!isnan(totals->ns[time]))
			err = write_sample(w, w->times, &sample,
					   (struct ledger_entry){ .state = time });
	}
	return err;
}

int ledger__write(struct ledger *l, const struct wall_times *totals, struct evlist *evlist,
		  const struct perf_tool *tool, perf_event__handler_t write)
{
	struct writer w = { .tool = tool, .write = write };
	struct evsel *evsel;
	int err = 0;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.ids && evsel__is_ledger(evsel, LEDGER__TIMES))
			w.times = evsel;
		if (evsel->core.ids && evsel__is_ledger(evsel, LEDGER__WAITS))
			w.waits = evsel;
	}
	if (!w.times || !w.waits)
		return 0;
	w.event = must_alloc(PERF_SAMPLE_MAX_SIZE, 1);
	for (int i = 0; !err && i < l->nr_stacks; i++)
		err = write_stack(&w, &l->stacks[i], i + 1);
	if (!err)
		err = write_times(&w, l, totals);
	free(w.event);
	return err;
}

void ledger__exit(struct ledger *l)
{
	for (int i = 0; i < l->nr_stacks; i++)
		free(l->stacks[i].data);
	for (int i = 0; l->code && i < NR_PROCESSES; i++)
		free(l->code[i].ranges);
	free(l->code);
	free(l->stacks);
	free(l->items);
	index__exit(&l->item_index);
	index__exit(&l->stack_index);
}
