// SPDX-License-Identifier: GPL-2.0
#include "analysis/source/weigher.h"

#include <elf.h>
#include <math.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "addr_location.h"
#include "analysis/base/alloc.h"
#include "analysis/source/ledger.h"
#include "dso.h"
#include "evsel.h"
#include "map.h"
#include "maps.h"
#include "sample.h"
#include "thread.h"

/* For so long after a thread was seen to enter the kernel somewhere, it is taken to do so there. */
#define ENTRY_LASTS_NS	(100 * NSEC_PER_MSEC)
/* PERF_REG_X86_BP. */
#define X86_FRAME_POINTER 6

struct hits {
	struct hit *items;
	int nr;
};

/**
 * struct account - What is known of one thread. All times are shares of the elapsed time.
 * @tid: The thread.
 * @samples: Those of the clock since its last running time; a weight is still the period.
 * @entries: Likewise, where it entered the kernel, if the kernel cannot be sampled.
 * @last: The last of @samples; or, before the first, a hit in no function.
 * @last_entry: Likewise, of @entries.
 * @entry_time: When that was charged, or 0.
 * @sampled: It has had a sample.
 * @running: Running time that no sample has taken. Negative if they took too much.
 * @runnable: Likewise, time without a CPU.
 */
struct account {
	s64 tid;
	struct hits samples, entries;
	struct hit last, last_entry;
	u64 entry_time;
	bool sampled;
	double running, runnable;
};

/**
 * struct weigher - The state.
 * @accounts: The threads.
 * @nr_accounts: How many.
 * @index: Finds those.
 * @stacks: The stacks of waits, by their numbers in the ledger.
 * @nr_stacks: How many.
 * @stack_index: Finds those.
 * @period: Of the clock.
 * @has_times: There has been an entry of the ledger.
 */
struct weigher {
	struct account *accounts;
	int nr_accounts;
	struct index index;
	struct wait_stack {
		u64 number;
		struct hit hit;
	} *stacks;
	int nr_stacks;
	struct index stack_index;
	double period;
	bool has_times;
};

static void charge(struct profile *p, struct hit like, enum wall_time state, double ns,
		   long samples)
{
	like.state = state;
	like.weight = ns;
	like.squares = samples ? ns * ns / samples : 0;
	like.samples = samples;
	if (ns)
		profile__charge(p, &like);
}

/* Charge running time, and as much of the time for which the thread waited for a CPU. */
static void pay(struct profile *p, struct account *a, const struct hit *hit, enum wall_time state,
		double ns, long samples)
{
	double runnable = ns < a->running ? a->runnable * ns / a->running : a->runnable;

	charge(p, *hit, state, ns, samples);
	charge(p, *hit, WALL__RUNNABLE, runnable, 0);
	a->running -= ns;
	a->runnable -= runnable;
}

/* The time between samples of user space is the kernel's, and goes to where that was entered. */
static void settle_kernel(struct profile *p, struct account *a, u64 time)
{
	/* As much as a period may yet go to the next sample. */
	double ns = a->running - p->weigher->period;

	if (a->entries.nr) {
		a->last_entry = a->entries.items[a->entries.nr - 1];
		a->entry_time = time;
	}
	if (ns > 0 && a->entry_time && time < a->entry_time + ENTRY_LASTS_NS) {
		for (int i = 0; i < a->entries.nr; i++)
			pay(p, a, &a->entries.items[i], WALL__KERNEL, ns / a->entries.nr, 1);
		if (!a->entries.nr)
			pay(p, a, &a->last_entry, WALL__KERNEL, ns, 0);
	}
	a->entries.nr = 0;
}

/* The thread had @ns of the elapsed time, for @length on a CPU. */
static void settle(struct profile *p, struct account *a, double ns, double length, u64 time)
{
	double each;

	a->running += ns;
	each = a->running / a->samples.nr;
	for (int i = 0; i < a->samples.nr; i++) {
		const struct hit *hit = &a->samples.items[i];
		double own = p->user_only ? hit->weight * ns / fmax(length, 1) : each;

		pay(p, a, hit, hit->state, own, 1);
	}
	if (a->samples.nr) {
		a->last = a->samples.items[a->samples.nr - 1];
		a->sampled = true;
	}
	a->samples.nr = 0;
	if (p->user_only)
		settle_kernel(p, a, time);
}

static void close_account(struct profile *p, struct account *a)
{
	const struct weigher *w = p->weigher;
	/* What came after its last sample. A thread that never had one is of no known state. */
	double rest = p->user_only ? fmin(a->running, w->period) : a->running;

	for (int i = 0; !p->has_waits && i < a->samples.nr; i++) {
		const struct hit *hit = &a->samples.items[i];

		charge(p, *hit, hit->state, hit->weight, 1);
	}
	if (a->running > rest)
		pay(p, a, &a->last_entry, WALL__KERNEL, a->running - rest, 0);
	pay(p, a, &a->last, a->sampled ? a->last.state : WALL__RUNNING, fmax(rest, 0), 0);
	free(a->samples.items);
	free(a->entries.items);
}

static struct account *account_of(struct weigher *w, int tid)
{
	struct account key = { .tid = tid, .last.spot = -1, .last_entry.spot = -1 };
	int at = index__findnew(&w->index, w->accounts, w->nr_accounts, &key, samples);

	return &w->accounts[at];
}

static struct hit *stack_of(struct weigher *w, u32 number)
{
	struct wait_stack key = { .number = number };
	int at = index__findnew(&w->stack_index, w->stacks, w->nr_stacks, &key, hit);

	return &w->stacks[at].hit;
}

static int add_stack(struct profile *p, struct perf_sample *sample, struct addr_location *al,
		     u32 number)
{
	struct hit *hit = stack_of(p->weigher, number);
	struct regs_dump *given = sample->user_regs, regs;
	int err = profile__place(p, sample, al, /*follow=*/true, hit), outermost = hit->spot;
	u64 values[64], frame;

	hit->in_call = true;
	if (err || outermost < 0 || !given || !given->abi ||
	    !(given->mask & BIT(X86_FRAME_POINTER)))
		return err;
	while (p->spots[outermost].caller >= 0)
		outermost = p->spots[outermost].caller;
	frame = sample__guess_frame_pointer(sample, al->thread, &p->spots[outermost]);
	if (!frame)
		return 0;
	regs = (struct regs_dump){ .abi = given->abi, .mask = given->mask, .regs = values };
	memcpy(values, given->regs, hweight64(regs.mask) * sizeof(*values));
	values[hweight64(regs.mask & (BIT(X86_FRAME_POINTER) - 1))] = frame;
	sample->user_regs = &regs;
	err = profile__place(p, sample, al, /*follow=*/true, hit);
	sample->user_regs = given;
	return err;
}

static int add_time(struct profile *p, struct perf_sample *sample, struct addr_location *al,
		    const struct ledger_entry *entry)
{
	struct account *a = account_of(p->weigher, sample->tid);
	const struct hit *stack = stack_of(p->weigher, entry->stack);
	struct hit hit = {};
	int err = profile__place(p, sample, al, /*follow=*/false, &hit);

	if (!a->sampled)
		a->last = hit;
	if (!a->entry_time)
		a->last_entry = hit;
	if (stack->evsel) {
		hit.evsel = stack->evsel;
		hit.spot = stack->spot;
		hit.in_call = true;
		/* A call that waits takes time in the kernel too. */
		if (p->user_only && !a->entries.nr && a->running < ENTRY_LASTS_NS &&
		    sample->time >= a->entry_time + ENTRY_LASTS_NS)
			*array__add(a->entries.items, a->entries.nr) = hit;
	}
	if (entry->state == WALL__RUNNING)
		settle(p, a, sample->period, entry->length, sample->time);
	else if (entry->state == WALL__RUNNABLE && !stack->evsel)
		a->runnable += sample->period;
	else
		charge(p, hit, entry->state, sample->period, entry->state >= WALL__BLOCKED);
	return err;
}

/* A tick that falls while the kernel returns, with interrupts off, lands just after the call. */
static bool follows_system_call(const struct perf_sample *sample, const struct addr_location *al)
{
	/* x86's syscall, and arm64's svc #0. */
	static const u8 x86[] = { 0x0f, 0x05 }, arm64[] = { 0x01, 0x00, 0x00, 0xd4 };
	struct machine *machine = maps__machine(thread__maps(al->thread));
	u8 code[4];

	if (!al->map || dso__data_read_addr(map__dso(al->map), al->map, machine,
					    sample->ip - sizeof(code), code,
					    sizeof(code)) != sizeof(code))
		return false;
	if (thread__e_machine(al->thread, machine, /*e_flags=*/NULL) == EM_AARCH64)
		return !memcmp(code, arm64, sizeof(arm64));
	return !memcmp(code + sizeof(code) - sizeof(x86), x86, sizeof(x86));
}

static int add_sample(struct profile *p, struct perf_sample *sample, struct addr_location *al)
{
	struct account *a = account_of(p->weigher, sample->tid);
	bool is_clock = evsel__is_clock(sample->evsel);
	bool enters = p->user_only && (!is_clock || follows_system_call(sample, al));
	struct hit hit = { .weight = sample->period, .state = WALL__USER };
	int err;

	if (sample->cpumode != PERF_RECORD_MISC_USER)
		hit.state = WALL__KERNEL;
	hit.in_call = enters || hit.state == WALL__KERNEL;
	err = profile__place(p, sample, al, p->chains || hit.in_call, &hit);
	if (enters)
		*array__add(a->entries.items, a->entries.nr) = hit;
	if (is_clock)
		*array__add(a->samples.items, a->samples.nr) = hit;
	return err;
}

static int add_entry(struct profile *p, struct perf_sample *sample, struct addr_location *al)
{
	struct ledger_entry entry;

	if (sample->raw_size < sizeof(entry))
		return 0;
	memcpy(&entry, sample->raw_data, sizeof(entry));
	p->weigher->has_times = true;
	if (sample->tid == UINT32_MAX && entry.state < WALL__MAX)
		p->totals.ns[entry.state] = sample->period;
	if (sample->tid == UINT32_MAX || entry.state >= WALL__NR_NODES)
		return 0;
	if (evsel__is_ledger(sample->evsel, LEDGER__TIMES))
		return add_time(p, sample, al, &entry);
	return entry.stack ? add_stack(p, sample, al, entry.stack) : 0;
}

int weigher__add(struct profile *p, struct perf_sample *sample, struct addr_location *al)
{
	struct evsel *evsel = sample->evsel;

	if (!p->weigher) {
		p->weigher = must_alloc(1, sizeof(*p->weigher));
		p->weigher->period = p->clock->core.attr.sample_period;
		if (p->clock->core.attr.freq && p->weigher->period)
			p->weigher->period = NSEC_PER_SEC / p->weigher->period;
	}
	if (evsel == p->clock ||
	    (p->user_only && evsel__match(evsel, SOFTWARE, SW_PAGE_FAULTS)))
		return add_sample(p, sample, al);
	if (evsel__is_ledger(evsel, LEDGER__TIMES) || evsel__is_ledger(evsel, LEDGER__WAITS))
		return add_entry(p, sample, al);
	return 0;
}

void weigher__finish(struct profile *p)
{
	struct weigher *w = p->weigher;

	if (!w)
		return;
	/* The ledger is written last. Without it, the samples are what there is. */
	p->has_waits = w->has_times;
	for (int i = 0; i < w->nr_accounts; i++)
		close_account(p, &w->accounts[i]);
	index__exit(&w->index);
	index__exit(&w->stack_index);
	free(w->accounts);
	free(w->stacks);
	zfree(&p->weigher);
}
