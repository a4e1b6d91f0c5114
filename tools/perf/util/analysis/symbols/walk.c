// SPDX-License-Identifier: GPL-2.0
#include "analysis/symbols/walk.h"
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>
#include "analysis/base/alloc.h"
#include "trace/beauty/syscalltbl.h"

#define STAT_START_STACK	28

/* How far to search a stack: for most frames, and for one that has a large buffer. */
#define SMALL_FRAME		2048
#define LARGE_FRAME		(1100 << 10)
/* Between the top of a thread's stack and its first frame lie its thread-local variables. */
#define MAX_TLS_SIZE		(64 << 10)
#define MAX_DESCENT		256
/* For how long the outer frames of a deep stack are taken to stay, without being read again. */
#define OUTER_FRAMES_LAST	(20 * NSEC_PER_MSEC)
#define DEEP_STACK		128

/* Take the word at @slot for a return address. Only on x86 can such a guess be checked. */
static bool return_at(struct walk *walk, u64 slot, struct step *step)
{
	*step = (struct step){ .ip = walk__word(walk, slot), .fp = FP_UNKNOWN, .slot = slot };
	step->sp = slot + walk->process->word;
	return IS_X86 && step->ip && walk__locate(walk, step);
}

static enum call judge_slot(struct walk *walk, u64 slot, const struct step *callee)
{
	struct step caller;

	return return_at(walk, slot, &caller) ? calls__judge(walk, &caller, callee) : CALL__NONE;
}

/* Where @step's return address is, when the register that would say is not known; or 0. */
static u64 search_return(struct walk *walk, const struct step *step)
{
	u64 first = step->sp + calls__frame_size(step), possible = 0;
	bool is_jit = step->binary == walk->process->jit;
	int word = walk->process->word;

	for (u64 slot = first; slot < first + 16 * SMALL_FRAME; slot += word) {
		enum call call = judge_slot(walk, slot, step);

		/* A JIT's calls say nothing, but its frames are linked. */
		if (call && is_jit) {
			if (walk__word(walk, slot - word) - slot < LARGE_FRAME)
				return slot;
		} else if (call == CALL__CERTAIN || (call && slot <= first + 2 * word)) {
			return slot;
		} else if (call && !possible) {
			possible = slot;
		}
	}
	return possible;
}

/* Without call frame information: Go, JITs and assembly. A leaf may not have made a frame. */
static struct rule frame_pointer_rule(struct walk *walk, const struct step *step)
{
	int word = walk->process->word;
	struct rule rule = {
		.cfa = { BASE__FP, 2 * word },
		.ip = { BASE__CFA, -word },
		.fp = { BASE__CFA, -2 * word },
	};
	enum call call;

	if (step->slot || step->binary == walk->process->jit)
		return rule;
	call = judge_slot(walk, step->sp, step);
	if (call && judge_slot(walk, step->fp + word, step) != CALL__CERTAIN) {
		rule.cfa = (struct place){ BASE__SP, word };
		rule.fp.base = BASE__SAME;
	}
	return rule;
}

/* The address that @place stands for, or 0. */
static u64 address_of(struct place place, u64 cfa, u64 sp, u64 fp)
{
	if (place.base == BASE__CFA)
		return cfa + place.offset;
	if (place.base == BASE__SP)
		return sp + place.offset;
	return place.base == BASE__FP && fp != FP_UNKNOWN ? fp + place.offset : 0;
}

static enum outcome step_by_rule(struct walk *walk, const struct step *step, struct step *caller)
{
	/* arm64 signs return addresses in the bits that no address has. */
	const u64 address_mask = (1ULL << 48) - 1;
	int word = walk->process->word;
	u64 fp = step->fp, cfa, at;
	struct rule rule = cfi__rule(step->binary, step->address);

	if (!rule.from_cfi)
		rule = frame_pointer_rule(walk, step);
	if (rule.ip.base == BASE__NONE || (!rule.from_cfi && rule.cfa.base == BASE__FP && !fp))
		return OUTCOME__OUTERMOST;
	cfa = address_of(rule.cfa, 0, step->sp, fp);
	if (!cfa) {
		at = search_return(walk, step);
		if (!at)
			return OUTCOME__LOST;
		cfa = at + word;
		if (rule.cfa.base == BASE__FP) {
			fp = at - word;
			cfa = fp + rule.cfa.offset;
		} else {
			rule.is_indirect = false;
		}
	}
	if (rule.is_indirect)
		cfa = walk__word(walk, cfa) + rule.addend;

	*caller = (struct step){ .sp = cfa, .fp = rule.fp.base == BASE__SAME ? fp : FP_UNKNOWN };
	/* In an epilogue, what is below the stack pointer is back in its register. */
	at = address_of(rule.fp, cfa, step->sp, fp);
	if (at)
		caller->fp = rule.from_cfi && at < step->sp ? fp : walk__word(walk, at);
	at = address_of(rule.ip, cfa, step->sp, fp);
	if (at) {
		caller->ip = walk__word(walk, at) & address_mask;
	} else if (rule.ip.base == BASE__SAME && step == walk->steps) {
		if (!walk->link)
			process__is_blocked(walk->tid, &walk->link);
		caller->ip = walk->link & address_mask;
	}
	caller->slot = rule.is_signal ? 0 : at ?: step->sp;

	/* Stacks grow down. Signals and Go switch between them. */
	if (cfa < step->sp + !!at && !rule.is_signal &&
	    step->binary->module.language != LANGUAGE__GO)
		return OUTCOME__LOST;
	return walk__locate(walk, caller) ? OUTCOME__CALLER : OUTCOME__LOST;
}

/*
 * musl has neither call frame information nor frame pointers. Skip to the call that entered it.
 * A return address that is left over from an earlier call is not the callee of the frame above.
 */
enum outcome walk__step_out(struct walk *walk, const struct step *step, struct step *caller)
{
	const struct module *module = &step->binary->module;
	struct step above;

	if (module->owner != OWNER__RUNTIME || module->language != LANGUAGE__NATIVE ||
	    cfi__rule(step->binary, step->address).from_cfi)
		return step_by_rule(walk, step, caller);
	for (u64 slot = step->sp; slot < step->sp + SMALL_FRAME / 4; slot += walk->process->word) {
		if (return_at(walk, slot, caller) && caller->binary != step->binary &&
		    calls__is_return(walk, caller, NULL) &&
		    cfi__rule(caller->binary, caller->address).from_cfi &&
		    step_by_rule(walk, caller, &above) == OUTCOME__CALLER &&
		    calls__judge(walk, &above, caller))
			return OUTCOME__CALLER;
	}
	return step_by_rule(walk, step, caller);
}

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
	bytecode = walk__word(walk, step->fp - 32);
	offset = walk__word(walk, step->fp - 40);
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

/*
 * Beyond a sample's copy the stack has moved on, so a frame counts only if its caller calls it.
 * What cannot be unwound may be known from the thread's last stack.
 */
int walk__outwards(struct walk *walk)
{
	const struct thread_sample *sample = walk->sample;
	struct known_thread *thread = walk->thread;
	bool is_recent = sample && sample->time - thread->time < OUTER_FRAMES_LAST;
	enum outcome outcome = OUTCOME__LOST;
	struct step *steps = walk->steps;
	int nr, copied = 1, shared;

	for (nr = 1; nr < MAX_STEPS; nr++) {
		outcome = walk__step_out(walk, &steps[nr - 1], &steps[nr]);
		if (outcome != OUTCOME__CALLER)
			break;
		if (!sample || !steps[nr].slot || steps[nr].slot - steps->sp < sample->stack_size) {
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
		thread->time = copied < nr ? sample->time : 0;
		return join(walk, 0, nr);
	}
	for (int last = copied - 1; last < nr; last++) {
		shared = nr_shared(thread, &steps[last]);
		if (shared)
			return join(walk, shared, last);
	}
	return walk__add_steps(walk, stacks__add_cut(walk->stacks), nr);
}

/* The outermost frame of the thread. */
static bool find_root(struct walk *walk, struct step *root)
{
	const struct known_thread *thread = walk->thread;
	size_t size = SMALL_FRAME, list_size;
	unsigned long top = 0;

	/* The loader's frames are outermost only until the program starts. */
	if (thread->nr_steps > 1 && walk__word(walk, thread->steps->slot) == thread->steps->ip) {
		*root = thread->steps[0];
		return true;
	}
	if (walk->tid != walk->process->pid) {
		/* glibc has the list of robust futexes at the top of a thread's stack. */
		syscall(syscalltbl__id(EM_HOST, "get_robust_list"), walk->tid, &top, &list_size);
		size = MAX_TLS_SIZE;
	} else if (!walk->process->may_be_of_thread) {
		top = process__stat_field(walk->tid, STAT_START_STACK);
	}
	for (u64 slot = top; top && slot > top - size; slot -= sizeof(long)) {
		if (return_at(walk, slot, root) &&
		    cfi__rule(root->binary, root->address).ip.base == BASE__NONE &&
		    calls__is_return(walk, root, NULL))
			return true;
	}
	return false;
}

/* Could @callee be the latest call of what @caller calls? Its frame has to end at @caller's. */
static enum call judge_frame(struct walk *walk, const struct step *caller,
			     const struct step *callee)
{
	struct rule rule = cfi__rule(callee->binary, callee->address);
	enum call call, needed = CALL__POSSIBLE;

	if (rule.cfa.base == BASE__SP) {
		if (callee->sp + rule.cfa.offset != caller->sp)
			return CALL__NONE;
	} else {
		u64 end = callee->sp + calls__frame_size(callee), fp = caller->slot - sizeof(long);

		if (rule.cfa.base != BASE__FP || end > caller->slot)
			return CALL__NONE;
		/* It may have grown. If what it called keeps frame pointers too, that shows it. */
		if (end < caller->slot && walk__word(walk, callee->slot - sizeof(long)) != fp)
			needed = CALL__CERTAIN;
	}
	call = calls__judge(walk, caller, callee);
	return call >= needed && calls__is_return(walk, callee, NULL) ? call : CALL__NONE;
}

/* Did the call before step @nr lead to the same function in the thread's last stack? */
static bool is_as_before(const struct walk *walk, int nr)
{
	const struct step *now = &walk->steps[nr], *before;
	u64 start, end;

	if (nr >= walk->thread->nr_steps)
		return false;
	before = &walk->thread->steps[nr];
	return before[-1].ip == now[-1].ip && before->binary == now->binary &&
	       cfi__function_at(now->binary, now->address, &start, &end) &&
	       before->address >= start && before->address < end;
}

/*
 * Go on from @nr steps, the outermost first, to a system call. Returns how many there are then, or
 * 0. A function's locals may hide the frames of one that was called before it, so an indirect call
 * can seem to have two callees. Then neither is taken.
 */
static int descend(struct walk *walk, int nr, int *words_left)
{
	struct step *caller = &walk->steps[nr - 1], *callee = caller + 1, *chosen = NULL, system;
	bool has_system = calls__system_call(walk, caller, &system);
	u64 lowest = caller->slot - (has_system ? SMALL_FRAME : LARGE_FRAME), word;
	int nr_chosen = 0, result = 0;

	for (u64 slot = caller->slot - sizeof(long); slot > lowest; slot -= sizeof(long)) {
		enum call call = CALL__NONE;
		bool is_sure;
		int found;

		if (nr > MAX_DESCENT || (*words_left)-- < 0 ||
		    !walk__read(walk, slot, &word, sizeof(long)))
			break;
		if (return_at(walk, slot, callee))
			call = judge_frame(walk, caller, callee);
		if (!call)
			continue;
		is_sure = call == CALL__CERTAIN || is_as_before(walk, nr);
		found = descend(walk, nr + 1, words_left);
		if (found) {
			free(chosen);
			chosen = memdup(callee, (found - nr) * sizeof(*callee));
			result = found;
		}
		nr_chosen = is_sure ? !!found : nr_chosen + !!found;
		if (is_sure)
			break;
	}
	if (nr_chosen == 1 && chosen)
		memcpy(callee, chosen, (result - nr) * sizeof(*callee));
	else
		result = 0;
	free(chosen);
	if (result || !has_system)
		return result;
	/* Any frame that was found is left over from before the system call. */
	*callee = system;
	return nr + 1;
}

int walk__inwards(struct walk *walk)
{
	int words_left = 4 * LARGE_FRAME / sizeof(long), stack = 0;
	int nr = find_root(walk, walk->steps) ? descend(walk, 1, &words_left) : 0;

	for (struct step *step = walk->steps; step < walk->steps + nr && words_left >= 0; step++)
		stack = stacks__add(walk->stacks, stack, &step->binary->module, step->address);
	return stack;
}
