// SPDX-License-Identifier: GPL-2.0
#include "analysis/symbols/walk.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/symbols/cfi.h"
#include "trace/beauty/syscalltbl.h"

#define STAT_START_STACK	28

/* How far to search a stack: for most frames, and for one that has a large buffer. */
#define SMALL_FRAME		2048
#define LARGE_FRAME		(1100 << 10)
/* Between the top of a thread's stack and its first frame lie its thread-local variables. */
#define MAX_TLS_SIZE		(64 << 10)
#define MAX_DESCENT		256

bool walk__locate(const struct walk *walk, struct step *step)
{
	/* A return address may be in another line or function than its call. */
	step->address = step->ip - !!step->slot;
	step->binary = process__resolve(walk->process, &step->address);
	return step->binary;
}

/* Take the word at @slot for a return address. Only on x86 can such a guess be checked. */
static bool return_at(struct walk *walk, u64 slot, int word, struct step *step)
{
	*step = (struct step){
		.ip = memory__number(&walk->memory, slot, word),
		.sp = slot + word,
		.fp = FP_UNKNOWN,
		.slot = slot,
	};
	return IS_X86 && step->ip && walk__locate(walk, step);
}

static enum call judge_slot(struct walk *walk, u64 slot, const struct step *callee)
{
	struct step caller;

	if (!return_at(walk, slot, callee->binary->word, &caller))
		return CALL__NONE;
	return calls__judge(walk, &caller, callee);
}

/* Where @step's return address is, when the register that would say is not known; or 0. */
static u64 search_return(struct walk *walk, const struct step *step)
{
	u64 first = step->sp + calls__frame_size(step), possible = 0;
	bool is_jit = step->binary == walk->process->jit;
	int word = step->binary->word;

	for (u64 slot = first; slot < first + 16 * SMALL_FRAME; slot += word) {
		enum call call = judge_slot(walk, slot, step);

		/* A JIT's calls say nothing, but its frames are linked. */
		if (call && is_jit) {
			if (memory__number(&walk->memory, slot - word, word) - slot < LARGE_FRAME)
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
	int word = step->binary->word;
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
	struct memory *memory = &walk->memory;
	int word = step->binary->word;
	u64 fp = step->fp, cfa, at;
	struct rule rule;
	bool has_cfi = cfi__rule(step->binary, step->address, &rule);

	if (!has_cfi)
		rule = frame_pointer_rule(walk, step);
	if (rule.ip.base == BASE__NONE || (!has_cfi && rule.cfa.base == BASE__FP && !fp))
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
		cfa = memory__number(memory, cfa, word) + rule.addend;

	*caller = (struct step){ .sp = cfa, .fp = rule.fp.base == BASE__SAME ? fp : FP_UNKNOWN };
	/* In an epilogue, what is below the stack pointer is back in its register. */
	at = address_of(rule.fp, cfa, step->sp, fp);
	if (at)
		caller->fp = has_cfi && at < step->sp ? fp : memory__number(memory, at, word);
	at = address_of(rule.ip, cfa, step->sp, fp);
	if (at) {
		caller->ip = memory__number(memory, at, word) & address_mask;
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

/* A return address that is left over from an earlier call is not the callee of the frame above. */
static bool is_live_frame(struct walk *walk, const struct step *step)
{
	struct step caller;
	struct rule rule;

	return calls__is_return(walk, step) && cfi__rule(step->binary, step->address, &rule) &&
	       step_by_rule(walk, step, &caller) == OUTCOME__CALLER &&
	       calls__judge(walk, &caller, step);
}

/* musl has neither call frame information nor frame pointers. Skip to the call that entered it. */
static bool leave_library(struct walk *walk, const struct step *step, struct step *caller)
{
	const struct module *module = &step->binary->module;
	int word = step->binary->word;
	struct rule rule;

	if (module->owner != OWNER__RUNTIME || module->language != LANGUAGE__NATIVE ||
	    cfi__rule(step->binary, step->address, &rule))
		return false;
	for (u64 slot = step->sp; slot < step->sp + SMALL_FRAME / 4; slot += word) {
		if (return_at(walk, slot, word, caller) && caller->binary != step->binary &&
		    is_live_frame(walk, caller))
			return true;
	}
	return false;
}

enum outcome walk__step_out(struct walk *walk, const struct step *step, struct step *caller)
{
	if (leave_library(walk, step, caller))
		return OUTCOME__CALLER;
	return step_by_rule(walk, step, caller);
}

static bool search_root(struct walk *walk, u64 top, u64 size, struct step *root)
{
	struct rule rule;

	for (u64 slot = top; top && slot > top - size; slot -= sizeof(long)) {
		if (return_at(walk, slot, sizeof(long), root) &&
		    cfi__rule(root->binary, root->address, &rule) && rule.ip.base == BASE__NONE &&
		    calls__is_return(walk, root))
			return true;
	}
	return false;
}

bool walk__find_root(struct walk *walk, struct step *root)
{
	unsigned long list = 0;
	size_t size;

	if (walk->tid == walk->process->pid)
		return !walk->process->may_be_of_thread &&
		       search_root(walk, process__stat_field(walk->tid, STAT_START_STACK),
				   SMALL_FRAME, root);
	/* glibc has the list of robust futexes at the top of the stack that it gives a thread. */
	syscall(syscalltbl__id(EM_HOST, "get_robust_list"), walk->tid, &list, &size);
	return search_root(walk, list, MAX_TLS_SIZE, root);
}

/* Could @callee be the latest call of what @caller calls? Its frame has to end at @caller's. */
static enum call judge_frame(struct walk *walk, const struct step *caller,
			     const struct step *callee)
{
	enum call call, needed = CALL__POSSIBLE;
	struct rule rule;

	if (!cfi__rule(callee->binary, callee->address, &rule))
		return CALL__NONE;
	if (rule.cfa.base == BASE__SP) {
		if (callee->sp + rule.cfa.offset != caller->sp)
			return CALL__NONE;
	} else {
		u64 end = callee->sp + calls__frame_size(callee), fp = caller->slot - sizeof(long);

		if (rule.cfa.base != BASE__FP || end > caller->slot)
			return CALL__NONE;
		/* It may have grown. If what it called keeps frame pointers too, that shows it. */
		if (end < caller->slot &&
		    memory__number(&walk->memory, callee->slot - sizeof(long), sizeof(long)) != fp)
			needed = CALL__CERTAIN;
	}
	call = calls__judge(walk, caller, callee);
	return call >= needed && calls__is_return(walk, callee) ? call : CALL__NONE;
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
		    !memory__read(&walk->memory, slot, &word, sizeof(long)))
			break;
		if (return_at(walk, slot, sizeof(long), callee))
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

int walk__in_from(struct walk *walk, const struct step *root)
{
	int words_left = 4 * LARGE_FRAME / sizeof(long), nr;
	struct step *steps = walk->steps;

	steps[0] = *root;
	nr = descend(walk, 1, &words_left);
	for (int inner = 0, outer = nr - 1; inner < outer; inner++, outer--) {
		struct step step = steps[inner];

		steps[inner] = steps[outer];
		steps[outer] = step;
	}
	return words_left < 0 ? 0 : nr;
}
