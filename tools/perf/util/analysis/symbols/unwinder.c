// SPDX-License-Identifier: GPL-2.0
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

/* A thread, and the process that has its number. */
struct task {
	struct known_thread thread;
	struct process process;
};

struct unwinder {
	struct hashmap tasks;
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

	hashmap__init(&unwinder->tasks, hash_id, equal_ids, NULL);
	unwinder->walk.stacks = stacks;
	unwinder->walk.steps = must_alloc(MAX_STEPS, sizeof(struct step));
	return unwinder;
}

static struct task *findnew_task(struct unwinder *unwinder, long id)
{
	struct task *task;

	if (hashmap__find(&unwinder->tasks, id, &task))
		return task;
	task = must_alloc(1, sizeof(*task));
	task->process.pid = id;
	task->process.word = sizeof(long);
	if (hashmap__add(&unwinder->tasks, id, task))
		out_of_memory();
	return task;
}

static void forget_task(struct unwinder *unwinder, long id)
{
	struct task *task;

	if (!hashmap__delete(&unwinder->tasks, id, NULL, &task))
		return;
	unwinder->nr_interpreters -= task->process.language == LANGUAGE__PYTHON;
	free(task->process.ranges);
	free(task->thread.steps);
	free(task);
}

void unwinder__delete(struct unwinder *unwinder)
{
	struct hashmap_entry *entry, *next;
	size_t bucket;

	if (!unwinder)
		return;
	hashmap__for_each_entry_safe((&unwinder->tasks), entry, next, bucket)
		forget_task(unwinder, entry->key);
	hashmap__clear(&unwinder->tasks);
	python__forget(&unwinder->walk);
	index__exit(&unwinder->walk.call_index);
	index__exit(&unwinder->walk.method_index);
	free(unwinder->walk.calls);
	free(unwinder->walk.methods);
	free(unwinder->walk.steps);
	free(unwinder);
}

void unwinder__map(struct unwinder *unwinder, int pid, const struct mapping *mapping)
{
	struct process *process = &findnew_task(unwinder, pid)->process;

	unwinder->nr_interpreters -= process->language == LANGUAGE__PYTHON;
	if (mapping)
		process__map(process, unwinder->walk.stacks, mapping);
	else
		process__read_maps(process, unwinder->walk.stacks);
	unwinder->nr_interpreters += process->language == LANGUAGE__PYTHON;
}

void unwinder__read_maps(struct unwinder *unwinder, int pid)
{
	unwinder__map(unwinder, pid, NULL);
}

void unwinder__fork(struct unwinder *unwinder, int pid, int parent)
{
	struct process *child;
	struct task *from;

	if (pid == parent)
		return;
	forget_task(unwinder, pid);
	if (!hashmap__find(&unwinder->tasks, (long)parent, &from))
		return;
	child = &findnew_task(unwinder, pid)->process;
	*child = from->process;
	child->pid = pid;
	child->may_be_of_thread |= child->has_threads;
	child->ranges = must_alloc(child->nr_ranges, sizeof(*child->ranges));
	for (int i = 0; i < child->nr_ranges; i++)
		child->ranges[i] = from->process.ranges[i];
	unwinder->nr_interpreters += child->language == LANGUAGE__PYTHON;
}

void unwinder__exec(struct unwinder *unwinder, int pid)
{
	forget_task(unwinder, pid);
	findnew_task(unwinder, pid);
}

void unwinder__exit(struct unwinder *unwinder, int pid, int tid, bool last)
{
	if (tid != pid)
		forget_task(unwinder, tid);
	if (last)
		forget_task(unwinder, pid);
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

	/* A process that is not known may have lost its records. */
	if (!hashmap__find(&unwinder->tasks, (long)pid, NULL))
		unwinder__read_maps(unwinder, pid);
	walk->thread = &findnew_task(unwinder, tid)->thread;
	walk->process = &findnew_task(unwinder, pid)->process;
	walk->process->has_threads |= tid != pid;
	walk->tid = tid;
	walk->link = 0;
	walk__read_anew(walk, NULL);
	return walk;
}

/*
 * A sample's Python frames are read a little after it. They are as fair a sample, unless the thread
 * has begun to wait. Of its native frames, those that it has returned from since are left out.
 */
static int sampled_script_stack(struct walk *walk, bool *is_whole)
{
	int nr = python__steps_below(walk), gone = nr, stack;
	const struct step *steps = walk->steps;
	bool is_same_call;
	u64 argument;

	if (nr < 0)
		return 0;
	stack = python__stack(walk, /*is_running=*/true);
	is_same_call = walk->entry >= steps[nr].sp && walk->entry < steps[nr + 1].sp;
	while (gone && is_same_call &&
	       (!steps[gone].slot || steps[gone].ip == walk__word(walk, steps[gone].slot)))
		gone--;
	if (!stack || ((gone || !nr) && process__is_blocked(walk->tid, &argument) &&
		       !python__is_gil(walk->process, argument)))
		return 0;
	while (nr-- > gone)
		stack = stacks__add(walk->stacks, stack, &steps[nr].binary->module,
				    steps[nr].address);
	*is_whole = !gone;
	return stack;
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
	if (!walk__locate(walk, leaf)) {
		/* In exec(), the registers are still those of the program before. */
		if (sample->nr_kernel)
			return 0;
		stack = stacks__add_cut(walk->stacks);
		return stacks__add(walk->stacks, stack, stacks__module_of_map(walk->stacks, NULL),
				   leaf->ip);
	}
	walk__read_anew(walk, sample);
	stack = sample->age < MAX_SCRIPT_DELAY ? sampled_script_stack(walk, is_whole) : 0;
	if (stack)
		return stack;
	walk__read_anew(walk, sample);
	return walk__outwards(walk);
}

int unwinder__sample(struct unwinder *unwinder, const struct thread_sample *sample)
{
	static const struct module like = {
		.kind = MODULE__KERNEL, .path = DSO__NAME_KALLSYMS, .owner = OWNER__KERNEL,
	};
	struct stacks *stacks = unwinder->walk.stacks;
	const struct module *kernel;
	bool is_whole = true;
	int stack = sample->regs ? user_stack(unwinder, sample, &is_whole) : 0;

	if (!sample->nr_kernel || !is_whole)
		return stack;
	kernel = stacks__add_module(stacks, &like);
	binary_of(kernel)->is_live = true;
	for (int i = sample->nr_kernel - 1; i >= 0; i--) {
		if (sample->kernel[i] < (u64)PERF_CONTEXT_MAX)
			stack = stacks__add(stacks, stack, kernel, sample->kernel[i] - !!i);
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
	nr = python__steps_below(walk);
	script = nr < 0 ? 0 : python__stack(walk, /*is_running=*/false);
	return script ? walk__add_steps(walk, script, nr) : walk__outwards(walk);
}

int unwinder__in_kernel(struct unwinder *unwinder, int pid, int tid)
{
	struct walk *walk = begin(unwinder, pid, tid);

	if (python__is_ready(walk))
		return python__stack(walk, /*is_running=*/true);
	return walk__inwards(walk);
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
	return process__variable(begin(unwinder, pid, pid)->process, address);
}

bool unwinder__is_gil(struct unwinder *unwinder, int pid, u64 address)
{
	struct walk *walk = begin(unwinder, pid, pid);

	return python__is_ready(walk) && python__is_gil(walk->process, address);
}
