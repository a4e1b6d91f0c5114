// SPDX-License-Identifier: GPL-2.0
#include "analysis/symbols/unwinder.h"

#include <stdlib.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/symbols/walk.h"
#include "dso.h"
#include "hashmap.h"
#include "symbol.h"
#include "util/perf_regs.h"

/* After this, an interpreter's frames say nothing about a sample. */
#define MAX_SCRIPT_DELAY	(100 * NSEC_PER_MSEC)

/* From asm/perf_regs.h of x86 and of arm64, of which only one can be included. */
enum { X86_DI = 5, X86_BP = 6, X86_FLAGS = 9, X86_R8 = 16, X86_R15 = 23 };
enum { ARM64_FP = 29, ARM64_LR = 30 };

struct unwinder {
	struct hashmap processes, threads;
	struct binary *kernel;
	int nr_interpreters;
	struct walk walk;
};

static size_t hash_id(long id, void *ctx __maybe_unused)
{
	return id;
}

static bool equal_ids(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

struct unwinder *unwinder__new(struct stacks *stacks)
{
	struct unwinder *unwinder = must_alloc(1, sizeof(*unwinder));

	hashmap__init(&unwinder->processes, hash_id, equal_ids, NULL);
	hashmap__init(&unwinder->threads, hash_id, equal_ids, NULL);
	unwinder->walk.stacks = stacks;
	unwinder->walk.steps = must_alloc(MAX_STEPS, sizeof(struct step));
	return unwinder;
}

void unwinder__finish(struct unwinder *unwinder)
{
	stacks__name(unwinder->walk.stacks);
}

static void forget_thread(struct unwinder *unwinder, long tid)
{
	struct known_thread *thread;

	if (!hashmap__delete(&unwinder->threads, tid, NULL, &thread))
		return;
	free(thread->steps);
	free(thread);
}

static void forget_process(struct unwinder *unwinder, long pid)
{
	struct process *process;

	forget_thread(unwinder, pid);
	if (!hashmap__delete(&unwinder->processes, pid, NULL, &process))
		return;
	unwinder->nr_interpreters -= process->language == LANGUAGE__PYTHON;
	free(process->ranges);
	free(process);
}

void unwinder__delete(struct unwinder *unwinder)
{
	struct hashmap_entry *entry, *next;
	size_t bucket;

	if (!unwinder)
		return;
	hashmap__for_each_entry_safe((&unwinder->processes), entry, next, bucket)
		forget_process(unwinder, entry->key);
	hashmap__for_each_entry_safe((&unwinder->threads), entry, next, bucket)
		forget_thread(unwinder, entry->key);
	hashmap__clear(&unwinder->processes);
	hashmap__clear(&unwinder->threads);
	python__forget(&unwinder->walk);
	index__exit(&unwinder->walk.call_index);
	index__exit(&unwinder->walk.method_index);
	free(unwinder->walk.calls);
	free(unwinder->walk.methods);
	free(unwinder->walk.steps);
	free(unwinder);
}

static struct process *findnew_process(struct unwinder *unwinder, int pid)
{
	struct process *process;

	if (hashmap__find(&unwinder->processes, (long)pid, &process))
		return process;
	process = must_alloc(1, sizeof(*process));
	process->pid = pid;
	if (hashmap__add(&unwinder->processes, (long)pid, process))
		out_of_memory();
	return process;
}

/* Add @mapping, or with NULL all that /proc shows. */
static void add_mappings(struct unwinder *unwinder, int pid, const struct mapping *mapping)
{
	struct process *process = findnew_process(unwinder, pid);

	unwinder->nr_interpreters -= process->language == LANGUAGE__PYTHON;
	if (mapping)
		process__map(process, unwinder->walk.stacks, mapping);
	else
		process__read_maps(process, unwinder->walk.stacks);
	unwinder->nr_interpreters += process->language == LANGUAGE__PYTHON;
}

void unwinder__map(struct unwinder *unwinder, int pid, const struct mapping *mapping)
{
	if (mapping->is_code)
		add_mappings(unwinder, pid, mapping);
}

void unwinder__read_maps(struct unwinder *unwinder, int pid)
{
	add_mappings(unwinder, pid, NULL);
}

/* One that is not known may have lost its records. */
static struct process *process_of(struct unwinder *unwinder, int pid)
{
	if (!hashmap__find(&unwinder->processes, (long)pid, NULL))
		unwinder__read_maps(unwinder, pid);
	return findnew_process(unwinder, pid);
}

void unwinder__fork(struct unwinder *unwinder, int pid, int parent)
{
	struct process *from, *child;

	if (pid == parent)
		return;
	forget_process(unwinder, pid);
	if (!hashmap__find(&unwinder->processes, (long)parent, &from))
		return;
	child = findnew_process(unwinder, pid);
	*child = *from;
	child->pid = pid;
	child->may_be_of_thread |= from->has_threads;
	child->ranges = must_alloc(from->nr_ranges, sizeof(*from->ranges));
	for (int i = 0; i < from->nr_ranges; i++)
		child->ranges[i] = from->ranges[i];
	unwinder->nr_interpreters += child->language == LANGUAGE__PYTHON;
}

void unwinder__exec(struct unwinder *unwinder, int pid)
{
	forget_process(unwinder, pid);
	findnew_process(unwinder, pid);
}

void unwinder__exit(struct unwinder *unwinder, int pid, int tid, bool last)
{
	forget_thread(unwinder, tid);
	if (last)
		forget_process(unwinder, pid);
}

u64 unwinder__registers(void)
{
	if (EM_HOST == EM_X86_64)
		return GENMASK_ULL(X86_FLAGS, 0) | GENMASK_ULL(X86_R15, X86_R8);
	if (EM_HOST == EM_386)
		return GENMASK_ULL(X86_FLAGS, 0);
	if (EM_HOST == EM_AARCH64)
		return DWARF_MINIMAL_REGS(EM_HOST) | BIT_ULL(ARM64_FP) | BIT_ULL(ARM64_LR);
	return DWARF_MINIMAL_REGS(EM_HOST);
}

static u64 register_of(const struct thread_sample *sample, int number)
{
	return sample->regs[hweight64(unwinder__registers() & (BIT_ULL(number) - 1))];
}

static struct walk *begin(struct unwinder *unwinder, int pid, int tid)
{
	struct walk *walk = &unwinder->walk;

	if (!hashmap__find(&unwinder->threads, (long)tid, &walk->thread)) {
		walk->thread = must_alloc(1, sizeof(*walk->thread));
		if (hashmap__add(&unwinder->threads, (long)tid, walk->thread))
			out_of_memory();
	}
	walk->process = process_of(unwinder, pid);
	walk->process->has_threads |= tid != pid;
	walk->tid = tid;
	walk->link = 0;
	memory__reset(&walk->memory, tid, 0, NULL, 0);
	return walk;
}

/* Unwind as far as Python's evaluator. Returns how many steps are below it, or -1 if none is. */
static int steps_below_script(struct walk *walk)
{
	struct step *steps = walk->steps;

	if (!python__is_ready(walk))
		return -1;
	for (int nr = 0; nr < MAX_STEPS - 2; nr++) {
		enum outcome outcome = walk__step_out(walk, &steps[nr], &steps[nr + 1]);

		if (outcome == OUTCOME__OUTERMOST)
			break;
		if (outcome == OUTCOME__LOST) {
			/* What was unwound is all below the evaluator, wherever that is. */
			steps[nr + 1] = (struct step){};
			steps[nr + 2].sp = ~0ULL;
			return nr + 1;
		}
		if (python__is_evaluator(walk, &steps[nr], &steps[nr + 1]))
			return nr;
	}
	return -1;
}

/*
 * A sample's Python frames are read a little after it. They are as fair a sample, unless the thread
 * has begun to wait. Of its native frames, those that it has returned from since are left out.
 */
static int sampled_script_stack(struct walk *walk, bool *is_whole)
{
	int nr = steps_below_script(walk), gone = nr, stack;
	bool is_same_call;
	u64 argument;

	if (nr < 0)
		return 0;
	stack = python__stack(walk, /*is_running=*/true);
	is_same_call = walk->entry >= walk->steps[nr].sp && walk->entry < walk->steps[nr + 1].sp;
	for (; gone && is_same_call; gone--) {
		const struct step *caller = &walk->steps[gone];

		if (caller->slot && caller->ip != memory__number(&walk->memory, caller->slot,
								 sizeof(long)))
			break;
	}
	if (!stack || ((gone || !nr) && process__is_blocked(walk->tid, &argument) &&
		       !python__is_gil(walk->process, argument)))
		return 0;
	while (nr-- > gone)
		stack = stacks__add(walk->stacks, stack, &walk->steps[nr].binary->module,
				    walk->steps[nr].address);
	*is_whole = !gone;
	return stack;
}

static int unknown_stack(struct stacks *stacks, u64 ip)
{
	const struct module *none = stacks__module_of_map(stacks, NULL);

	return stacks__add(stacks, stacks__add_cut(stacks), none, ip);
}

static int user_stack(struct unwinder *unwinder, const struct thread_sample *sample, bool *is_whole)
{
	struct walk *walk = begin(unwinder, sample->pid, sample->tid);
	struct step *leaf = walk->steps;
	int stack;

	*leaf = (struct step){
		.ip = register_of(sample, perf_arch_reg_ip(EM_HOST)),
		.sp = register_of(sample, perf_arch_reg_sp(EM_HOST)),
		.fp = FP_UNKNOWN,
	};
	if (IS_X86 || EM_HOST == EM_AARCH64) {
		leaf->fp = register_of(sample, EM_HOST == EM_AARCH64 ? ARM64_FP : X86_BP);
		walk->link = register_of(sample, EM_HOST == EM_AARCH64 ? ARM64_LR : X86_DI);
	}
	/* In exec(), the registers are still those of the program before. */
	if (!walk__locate(walk, leaf))
		return sample->nr_kernel ? 0 : unknown_stack(walk->stacks, leaf->ip);

	memory__reset(&walk->memory, sample->tid, leaf->sp, sample->stack, sample->stack_size);
	stack = sample->age < MAX_SCRIPT_DELAY ? sampled_script_stack(walk, is_whole) : 0;
	if (stack)
		return stack;
	memory__reset(&walk->memory, sample->tid, leaf->sp, sample->stack, sample->stack_size);
	return walk__stack(walk, sample->time ?: 1);
}

int unwinder__sample(struct unwinder *unwinder, const struct thread_sample *sample)
{
	static const struct module kernel = {
		.kind = MODULE__KERNEL, .path = DSO__NAME_KALLSYMS, .owner = OWNER__KERNEL,
	};
	struct stacks *stacks = unwinder->walk.stacks;
	bool is_whole = true;
	int stack = sample->regs ? user_stack(unwinder, sample, &is_whole) : 0;

	if (sample->nr_kernel && !unwinder->kernel) {
		unwinder->kernel = stacks__binary(stacks, &kernel, 0);
		unwinder->kernel->is_live = true;
	}
	for (int i = sample->nr_kernel - 1; i >= 0 && is_whole; i--) {
		if (sample->kernel[i] < (u64)PERF_CONTEXT_MAX)
			stack = stacks__add(stacks, stack, &unwinder->kernel->module,
					    sample->kernel[i] - !!i);
	}
	return stack;
}

int unwinder__waiting(struct unwinder *unwinder, int pid, int tid, u64 sp, u64 ip)
{
	struct walk *walk = begin(unwinder, pid, tid);
	int nr, script;

	walk->steps[0] = (struct step){ .ip = ip, .sp = sp, .fp = FP_UNKNOWN };
	if (!sp)
		return 0;
	/* The record of its mapping may be yet to come, or there are no records. */
	if (!walk__locate(walk, walk->steps))
		unwinder__read_maps(unwinder, pid);
	if (!walk__locate(walk, walk->steps))
		return 0;
	nr = steps_below_script(walk);
	script = nr < 0 ? 0 : python__stack(walk, /*is_running=*/false);
	return script ? walk__add_steps(walk, script, nr) : walk__stack(walk, 0);
}

int unwinder__in_kernel(struct unwinder *unwinder, int pid, int tid)
{
	struct walk *walk = begin(unwinder, pid, tid);
	struct known_thread *thread = walk->thread;
	struct step root;

	if (python__is_ready(walk))
		return unwinder__running(unwinder, pid, tid);
	/* The loader's frames are outermost only until the program starts. */
	if (thread->nr_steps > 1 &&
	    memory__number(&walk->memory, thread->steps->slot, sizeof(long)) == thread->steps->ip)
		root = thread->steps[0];
	else if (!walk__find_root(walk, &root))
		return 0;
	return walk__add_steps(walk, 0, walk__in_from(walk, &root));
}

int unwinder__running(struct unwinder *unwinder, int pid, int tid)
{
	struct walk *walk = begin(unwinder, pid, tid);

	return python__is_ready(walk) ? python__stack(walk, /*is_running=*/true) : 0;
}

bool unwinder__is_urgent(const struct unwinder *unwinder)
{
	return unwinder->nr_interpreters;
}

const char *unwinder__variable(struct unwinder *unwinder, int pid, u64 address)
{
	struct symbol *symbol = process__variable(process_of(unwinder, pid), address);
	char *demangled = symbol ? symbol__demangle(symbol) : NULL;
	const char *name = NULL;

	if (symbol)
		name = stacks__string(unwinder->walk.stacks, demangled ?: symbol->name);
	free(demangled);
	return name;
}

bool unwinder__is_gil(struct unwinder *unwinder, int pid, u64 address)
{
	struct walk *walk = begin(unwinder, pid, pid);

	return python__is_ready(walk) && python__is_gil(walk->process, address);
}
