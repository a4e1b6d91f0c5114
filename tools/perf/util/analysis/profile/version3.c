// SPDX-License-Identifier: GPL-2.0
/*
 * Format 3 of 'perf record --wall-clock', which has no trace. Its elapsed time was divided while it
 * was recorded, and is in the samples of two dummy events, whose raw data is a struct stored:
 *
 *   wall_times  A thread's share of the time, in one state during 20 ms, as the period. Those of
 *               thread -1 are the totals. The thread's samples of the clock say where it ran.
 *   wall_waits  A stack at which it waited. It comes before the times that refer to it.
 */
#include <elf.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <linux/bitops.h>
#include <linux/time64.h>

#include "addr_location.h"
#include "analysis/base/alloc.h"
#include "analysis/profile/reader.h"
#include "callchain.h"
#include "dso.h"
#include "evlist.h"
#include "evsel.h"
#include "map.h"
#include "maps.h"
#include "sample.h"
#include "symbol.h"
#include "thread.h"
#include "util/perf_regs.h"

/* For so long after a thread was seen to enter the kernel somewhere, it is taken to do so there. */
#define CALL_LASTS_NS	(100 * NSEC_PER_MSEC)
/* PERF_REG_X86_BP. */
#define FRAME_POINTER	6
/* How many values enum wall_time had. */
#define NR_TIMES	(WALL__POLLED + 1)

struct stored {
	u32 state, stack, length;
};

/* What is known of one thread. All times are shares of the elapsed time. */
struct account {
	s64 tid;
	/* Since its last running time: the clock's samples, and where it entered the kernel. */
	struct profile_entry *samples, *calls;
	int nr_samples, nr_calls;
	/* The last of each; or, before the first, an entry of no stack. */
	struct profile_entry last, last_call;
	u64 call_time;			/* when that was charged, or 0 */
	double running, runnable;	/* that no sample has taken; negative if they took more */
};

struct version3 {
	struct account *accounts;
	struct wait_stack {
		u64 number;
		int stack;
		bool known;
	} *stacks;
	int nr_accounts, nr_stacks;
	struct index account_index, stack_index;
	double period;
	bool has_times;
};

static bool is_dummy(struct evsel *evsel, const char *name)
{
	return evsel__is_dummy_event(evsel) && evsel__name_is(evsel, name) &&
	       evsel->core.attr.sample_type & PERF_SAMPLE_RAW;
}

/* The stacks of waits, and the totals. */
static bool is_needed(const struct perf_sample *sample)
{
	return is_dummy(sample->evsel, "wall_waits") ||
	       (is_dummy(sample->evsel, "wall_times") && sample->tid == UINT32_MAX);
}

static void charge(struct recording *rec, struct profile_entry entry, int node, double ns,
		   long samples)
{
	entry.node = node;
	entry.weight = ns;
	entry.squares = samples ? ns * ns / samples : 0;
	entry.samples = samples;
	if (ns && entry.stack >= 0)
		profile__add(&rec->profile, entry);
}

/* Charge running time, and as much of the time for which the thread waited for a CPU. */
static void pay(struct recording *rec, struct account *a, const struct profile_entry *entry,
		int node, double ns, long samples)
{
	double runnable = ns < a->running ? a->runnable * ns / a->running : a->runnable;

	charge(rec, *entry, node, ns, samples);
	charge(rec, *entry, WALL__RUNNABLE, runnable, 0);
	a->running -= ns;
	a->runnable -= runnable;
}

/* The time between samples of user space is the kernel's, and goes to where that was entered. */
static void settle_kernel(struct recording *rec, struct account *a, u64 time)
{
	const struct version3 *v = rec->reader->state;
	/* As much as a period may yet go to the next sample. */
	double ns = a->running - v->period;

	if (a->nr_calls) {
		a->last_call = a->calls[a->nr_calls - 1];
		a->call_time = time;
	}
	if (ns > 0 && a->call_time && time < a->call_time + CALL_LASTS_NS) {
		for (int i = 0; i < a->nr_calls; i++)
			pay(rec, a, &a->calls[i], WALL__KERNEL, ns / a->nr_calls, 1);
		if (!a->nr_calls)
			pay(rec, a, &a->last_call, WALL__KERNEL, ns, 0);
	}
	a->nr_calls = 0;
}

/* The thread had @ns of the elapsed time, for @length on a CPU. */
static void settle(struct recording *rec, struct account *a, double ns, double length)
{
	double each;

	a->running += ns;
	each = a->running / fmax(a->nr_samples, 1);
	for (int i = 0; i < a->nr_samples; i++) {
		a->last = a->samples[i];
		pay(rec, a, &a->last, a->last.node,
		    rec->user_only ? a->last.weight * ns / fmax(length, 1) : each, 1);
	}
	a->nr_samples = 0;
}

/* The @size bytes of code that end at @address. */
static bool read_before(struct thread *thread, struct map *map, u64 address, u8 *code, int size)
{
	return map && dso__data_read_addr(map__dso(map), map, maps__machine(thread__maps(thread)),
					  address - size, code, size) == size;
}

enum call { CALL__NONE, CALL__POSSIBLE, CALL__CERTAIN };

/* Does the x86 instruction that ends at @address call the function of @callee? */
static enum call call_before(struct thread *thread, u64 address, const struct map_symbol *callee)
{
	struct map *map = maps__find(thread__maps(thread), address);
	u8 code[7] = {};
	bool is_code = map && map__prot(map) & PROT_EXEC &&
		       read_before(thread, map, address, code, sizeof(code));
	bool is_far = is_code && map__dso(map) != map__dso(callee->map);
	s32 offset;

	map__put(map);
	memcpy(&offset, code + 3, sizeof(offset));
	/* A direct call, which from another file goes through a PLT. */
	if (is_code && code[2] == 0xe8) {
		if (callee->sym &&
		    address + offset == map__unmap_ip(callee->map, callee->sym->start))
			return CALL__CERTAIN;
		return !callee->sym || is_far ? CALL__POSSIBLE : CALL__NONE;
	}
	/* An indirect one: 0xff with 2 in the reg field of its ModR/M byte. */
	for (size_t at = 0; is_code && at + 1 < sizeof(code); at++) {
		if (code[at] == 0xff && (code[at + 1] >> 3 & 7) == 2)
			return CALL__POSSIBLE;
	}
	return CALL__NONE;
}

/*
 * The stack of a wait has no frame pointer, so the chain in the cursor ends at the first function
 * that needs one. It points just below the address that this function returns to. Returns it, or 0.
 */
static u64 guess_frame_pointer(const struct perf_sample *sample, struct thread *thread)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	const u64 *words = (const u64 *)sample->user_stack.data;
	size_t nr = sample->user_stack.size / sizeof(*words), at = 0;
	const struct callchain_cursor_node *node, *last = NULL;
	u64 sp, possible = 0;

	for (; (node = callchain_cursor_current(cursor)); callchain_cursor_advance(cursor))
		last = node->ms.map ? node : last;
	if (!last || thread__e_machine(thread, /*machine=*/NULL, /*e_flags=*/NULL) != EM_X86_64 ||
	    perf_reg_value(&sp, sample->user_regs, perf_arch_reg_sp(EM_X86_64)))
		return 0;
	while (last->ip != sample->ip && at < nr && words[at] != last->ip + 1)
		at++;
	for (; at + 1 < nr; at++) {
		u64 frame = sp + at * sizeof(*words);
		enum call call = frame % 16 ? CALL__NONE :
					      call_before(thread, words[at + 1], &last->ms);

		if (call == CALL__CERTAIN)
			return frame;
		if (call == CALL__POSSIBLE && !possible)
			possible = frame;
	}
	return possible;
}

static int find_stack(struct recording *rec, struct perf_sample *sample, struct addr_location *al)
{
	int stack = recording__place(rec, sample, al, /*follow=*/true).stack;
	struct regs_dump *given = sample->user_regs;
	u64 values[64], frame = 0;

	if (stack >= 0 && sample->callchain && given && given->abi &&
	    given->mask & BIT(FRAME_POINTER))
		frame = guess_frame_pointer(sample, al->thread);
	if (frame) {
		struct regs_dump regs = { .abi = given->abi, .mask = given->mask, .regs = values };

		memcpy(values, given->regs, hweight64(regs.mask) * sizeof(*values));
		values[hweight64(regs.mask & (BIT(FRAME_POINTER) - 1))] = frame;
		sample->user_regs = &regs;
		stack = recording__place(rec, sample, al, /*follow=*/true).stack;
		sample->user_regs = given;
	}
	return stack;
}

static void add_stored(struct recording *rec, struct account *a, struct perf_sample *sample,
		       struct addr_location *al)
{
	struct version3 *v = rec->reader->state;
	struct wait_stack key = {};
	struct profile_entry entry;
	struct stored stored;
	int at;

	memcpy(&stored, sample->raw_data, sizeof(stored));
	v->has_times = true;
	if (sample->tid == UINT32_MAX && stored.state < NR_TIMES)
		rec->path.times.ns[stored.state] = sample->period;
	if (sample->tid == UINT32_MAX || stored.state >= WALL__NR_NODES)
		return;
	key.number = stored.stack;
	at = index__findnew(&v->stack_index, v->stacks, v->nr_stacks, &key, stack);
	if (is_dummy(sample->evsel, "wall_waits")) {
		v->stacks[at].known = stored.stack;
		v->stacks[at].stack = stored.stack ? find_stack(rec, sample, al) : 0;
		return;
	}
	entry = recording__place(rec, sample, al, /*follow=*/false);
	/* Without a sample, it is not known whether it ran in user space. */
	if (a->last.node == WALL__RUNNING)
		a->last = entry;
	if (!a->call_time)
		a->last_call = entry;
	if (v->stacks[at].known) {
		entry.stack = v->stacks[at].stack;
		entry.flags = PART__IN_CALL;
		/* A call that waits takes time in the kernel too. */
		if (rec->user_only && !a->nr_calls && a->running < CALL_LASTS_NS &&
		    sample->time >= a->call_time + CALL_LASTS_NS)
			*array__add(a->calls, a->nr_calls) = entry;
	}
	if (stored.state == WALL__RUNNING)
		settle(rec, a, sample->period, stored.length);
	else if (stored.state == WALL__RUNNABLE && !v->stacks[at].known)
		a->runnable += sample->period;
	else
		charge(rec, entry, stored.state, sample->period, stored.state >= WALL__BLOCKED);
	if (stored.state == WALL__RUNNING && rec->user_only)
		settle_kernel(rec, a, sample->time);
}

/* A tick that falls while the kernel returns, with interrupts off, lands just after the call. */
static bool follows_system_call(const struct perf_sample *sample, const struct addr_location *al)
{
	u8 code[4];

	if (!read_before(al->thread, al->map, sample->ip, code, sizeof(code)))
		return false;
	/* arm64's svc #0, and x86's syscall. */
	if (thread__e_machine(al->thread, /*machine=*/NULL, /*e_flags=*/NULL) == EM_AARCH64)
		return !memcmp(code, "\x01\x00\x00\xd4", 4);
	return !memcmp(code + 2, "\x0f\x05", 2);
}

static void add_sample(struct recording *rec, struct account *a, struct perf_sample *sample,
		       struct addr_location *al)
{
	bool is_clock = sample->evsel == rec->reader->clock;
	bool in_user = sample->cpumode == PERF_RECORD_MISC_USER;
	bool enters = rec->user_only && (!is_clock || follows_system_call(sample, al));
	struct profile_entry entry =
		recording__place(rec, sample, al, rec->chains || enters || !in_user);

	entry.node = in_user ? WALL__USER : WALL__KERNEL;
	entry.flags = enters || !in_user ? PART__IN_CALL : 0;
	if (enters)
		*array__add(a->calls, a->nr_calls) = entry;
	if (is_clock)
		*array__add(a->samples, a->nr_samples) = entry;
}

static void add(struct recording *rec, struct perf_sample *sample, struct addr_location *al)
{
	struct account key = { .tid = sample->tid, .last.stack = -1, .last_call.stack = -1 };
	struct version3 *v = rec->reader->state;
	struct evsel *evsel = sample->evsel;
	int at;

	at = index__findnew(&v->account_index, v->accounts, v->nr_accounts, &key, samples);
	if (evsel == rec->reader->clock ||
	    (rec->user_only && evsel__match(evsel, SOFTWARE, SW_PAGE_FAULTS)))
		add_sample(rec, &v->accounts[at], sample, al);
	else if (sample->raw_size >= sizeof(struct stored) &&
		 (is_dummy(evsel, "wall_times") || is_dummy(evsel, "wall_waits")))
		add_stored(rec, &v->accounts[at], sample, al);
}

static void finish(struct recording *rec)
{
	struct version3 *v = rec->reader->state;

	/* The times were written last. Without them, the samples are what there is. */
	rec->has_waits = v->has_times;
	for (int at = 0; at < v->nr_accounts; at++) {
		struct account *a = &v->accounts[at];
		/* What came after its last sample. */
		double rest = rec->user_only ? fmin(a->running, v->period) : a->running;

		for (int i = 0; !v->has_times && i < a->nr_samples; i++)
			charge(rec, a->samples[i], a->samples[i].node, a->samples[i].weight, 1);
		if (a->running > rest)
			pay(rec, a, &a->last_call, WALL__KERNEL, a->running - rest, 0);
		pay(rec, a, &a->last, a->last.node, fmax(rest, 0), 0);
		free(a->samples);
		free(a->calls);
	}
	index__exit(&v->account_index);
	index__exit(&v->stack_index);
	free(v->accounts);
	free(v->stacks);
	free(v);
}

void version3__start(struct recording *rec)
{
	struct evsel *times = evlist__find_evsel_by_str(rec->evlist, "wall_times");
	struct sample_reader *reader = rec->reader;
	struct version3 *v;

	if (!reader->clock || !times || !is_dummy(times, "wall_times"))
		return;
	v = must_alloc(1, sizeof(*v));
	v->period = reader->clock->core.attr.sample_period;
	if (reader->clock->core.attr.freq && v->period)
		v->period = NSEC_PER_SEC / v->period;
	reader->state = v;
	reader->is_needed = is_needed;
	reader->add = add;
	reader->finish = finish;
	rec->has_waits = true;
	for (int time = 0; time < WALL__MAX; time++)
		rec->path.times.ns[time] = NAN;
}
