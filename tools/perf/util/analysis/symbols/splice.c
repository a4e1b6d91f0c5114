// SPDX-License-Identifier: GPL-2.0
/* From steps to a stack. What cannot be unwound may be known from the thread's last one. */
#include "analysis/symbols/walk.h"

#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"

/* For how long the outer frames of a deep stack are taken to stay, without being read again. */
#define OUTER_FRAMES_LAST	(20 * NSEC_PER_MSEC)
#define DEEP_STACK		128

/*
 * A frame of V8's interpreter has its bytecode and, as a small integer, the offset in that. The
 * perf map names bytecode too. See InterpreterFrameConstants in V8's frame-constants.h.
 */
static u64 v8_bytecode(struct walk *walk, const struct step *step)
{
	u64 bytecode, offset;

	if (step->binary->module.language != LANGUAGE__JAVASCRIPT || !walk->process->jit ||
	    step->fp - step->sp < 40 || step->fp - step->sp > 4096)
		return 0;
	bytecode = memory__number(&walk->memory, step->fp - 32, sizeof(u64));
	offset = memory__number(&walk->memory, step->fp - 40, sizeof(u64));
	if (!(bytecode & 1) || (u32)offset || offset >> 32 < 32 || offset >> 32 > 1 << 20)
		return 0;
	return bytecode + (offset >> 32);
}

int walk__add_steps(struct walk *walk, int parent, int nr)
{
	enum language language = walk->process->language;

	for (struct step *step = walk->steps + nr; step-- > walk->steps; parent = step->stack) {
		/* The frame pointer of a function that has made no frame is its caller's. */
		bool has_frame = step + 1 == walk->steps + nr || step[1].fp != step->fp;
		u64 bytecode = has_frame ? v8_bytecode(walk, step) : 0;

		if (bytecode)
			parent = stacks__add(walk->stacks, parent, &walk->process->jit->module,
					     bytecode);
		step->stack = language == LANGUAGE__JAVA ? hotspot__stack(walk, parent, step) : 0;
		if (!step->stack)
			step->stack = stacks__add(walk->stacks, parent, &step->binary->module,
						  step->address);
	}
	return parent;
}

/* How many of the frames of the thread's last stack are @step and its callers; or 0. */
static int nr_shared(const struct known_thread *thread, const struct step *step)
{
	int low = 0, high = thread->nr_steps;

	while (low < high) {
		int middle = low + (high - low) / 2;

		if (thread->steps[middle].sp >= step->sp)
			low = middle + 1;
		else
			high = middle;
	}
	if (low && thread->steps[low - 1].sp == step->sp && thread->steps[low - 1].ip == step->ip)
		return low;
	return 0;
}

/* Make a whole stack of the thread's outer @shared frames and the innermost @nr steps. */
static int join(struct walk *walk, int shared, int nr)
{
	struct known_thread *thread = walk->thread;
	int stack = walk__add_steps(walk, shared ? thread->steps[shared - 1].stack : 0, nr);

	/* A deep stack is the most useful to keep, as long as it has the same outer frames. */
	if (thread->nr_steps > max(shared + nr, DEEP_STACK) &&
	    (shared || nr < DEEP_STACK ||
	     walk->steps[nr - DEEP_STACK].stack == thread->steps[DEEP_STACK - 1].stack))
		return stack;
	thread->nr_steps = shared + nr;
	thread->steps = realloc(thread->steps, thread->nr_steps * sizeof(*thread->steps));
	if (!thread->steps)
		out_of_memory();
	for (int i = 0; i < nr; i++)
		thread->steps[shared + i] = walk->steps[nr - 1 - i];
	return stack;
}

/* Beyond a sample's copy the stack has moved on, so a frame counts only if its caller calls it. */
int walk__stack(struct walk *walk, u64 time)
{
	struct known_thread *thread = walk->thread;
	bool is_recent = time && time - thread->time < OUTER_FRAMES_LAST;
	enum outcome outcome = OUTCOME__LOST;
	struct step *steps = walk->steps;
	int nr, copied = 1, shared;

	for (nr = 1; nr < MAX_STEPS; nr++) {
		outcome = walk__step_out(walk, &steps[nr - 1], &steps[nr]);
		if (outcome != OUTCOME__CALLER)
			break;
		if (!time || !steps[nr].slot || steps[nr].slot - steps[0].sp < walk->memory.size) {
			copied = nr + 1;
			continue;
		}
		shared = is_recent ? nr_shared(thread, &steps[nr - 1]) : 0;
		if (shared)
			return join(walk, shared, nr - 1);
		/* A goroutine's outermost return address was put there, by no call. */
		if (!calls__judge(walk, &steps[nr], &steps[nr - 1]) &&
		    (steps[nr].fp || steps[nr].binary->module.language != LANGUAGE__GO))
			break;
	}
	if (outcome == OUTCOME__OUTERMOST) {
		thread->time = copied < nr ? time : 0;
		return join(walk, 0, nr);
	}
	for (int last = copied - 1; last < nr; last++) {
		shared = nr_shared(thread, &steps[last]);
		if (shared)
			return join(walk, shared, last);
	}
	return walk__add_steps(walk, stacks__add_cut(walk->stacks), nr);
}
