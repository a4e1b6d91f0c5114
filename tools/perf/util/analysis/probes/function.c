// SPDX-License-Identifier: GPL-2.0
#include "analysis/probes/function.h"
#include <linux/kernel.h>
#include "analysis/base/alloc.h"
#include "analysis/symbols/owner.h"
#include "analysis/symbols/stacks.h"

/* A landing pad, a push and the first that does something. */
#define ENTRY		3
/* A function is watched from this sample on. */
#define FIRST_WATCHED	3

struct known_address {
	u64 module, address;
	struct function *function;
};

/* A jump back is no loop if it only returns from a block that the compiler has put aside. */
static bool is_loop(const struct instruction *insns, int first, int last)
{
	bool reached[LONGEST_LOOP + 1] = { true }, has_table = false;

	for (int i = first; i < last; i++) {
		if (!reached[i - first] && !(has_table && insns[i].is_case))
			continue;
		if (insns[i].flow != FLOW__JUMP && insns[i].flow != FLOW__RETURN)
			reached[i + 1 - first] = true;
		if (insns[i].target > i && insns[i].target <= last)
			reached[insns[i].target - first] = true;
		has_table |= insns[i].is_indirect;
	}
	return reached[last - first];
}

void function__watch(struct function *function)
{
	const struct instruction *insns = function->insns.at;
	int nr = function->insns.nr;
	struct facts *facts = must_alloc(nr, sizeof(*facts));

	for (int i = 0; i < nr; i++) {
		facts[i].last = nr - 1;
		if (insns[i].is_case && i + 1 < nr)
			*array__add(function->cases, function->nr_cases) = i;
	}
	for (int last = 0; last < nr; last++) {
		int first = insns[last].target;

		if (first < 0 || first > last || last - first >= LONGEST_LOOP ||
		    insns[last].flow == FLOW__CALL || !is_loop(insns, first, last))
			continue;
		for (int i = first; i <= last; i++) {
			if (last - first >= facts[i].last - facts[i].first)
				continue;
			facts[i].first = first;
			facts[i].last = last;
		}
	}
	function->facts = facts;
}

struct facts *place__count_sample(struct place place, u64 time)
{
	if (!place.function || ++place.function->samples < FIRST_WATCHED)
		return NULL;
	if (!place.function->facts)
		function__watch(place.function);
	place.function->seen = time;
	return &place.function->facts[place.at];
}

void function__exit(struct function *function)
{
	for (int i = 0; function->facts && i < function->insns.nr; i++) {
		free(function->facts[i].accesses.accesses);
		free(function->facts[i].accesses.bursts);
		free(function->facts[i].outcomes.bursts);
	}
	free(function->facts);
	free(function->cases);
	free(function->insns.at);
}

bool function__keeps_address(const struct function *function, int at)
{
	const struct instruction *insns = function->insns.at;
	const struct facts *facts = &function->facts[at];
	u32 inputs = instruction__inputs(&insns[at]);

	if (!(insns[at].results & inputs))
		return true;
	/* In a loop of "p = p->next" they give the next one, which is as good. */
	for (int i = facts->first; i <= facts->last; i++) {
		if (i != at && insns[i].results & inputs)
			return false;
	}
	return insns[at].operand.index == NO_REGISTER && insns[facts->last].target == facts->first;
}

bool function__writes(const struct function *function, int at)
{
	const struct instruction *insns = function->insns.at;
	const struct operand *own = &insns[at].operand;

	for (int i = at; i < min(at + SHADOW, function->insns.nr); i++) {
		const struct operand *other = &insns[i].operand;

		if ((insns[i].kind == INSTRUCTION__STORE || insns[i].kind == INSTRUCTION__ATOMIC) &&
		    other->base == own->base && other->index == own->index &&
		    other->offset == own->offset)
			return true;
	}
	return false;
}

enum why function__why(const struct function *function, int at, const char **evidence)
{
	if (function->facts && function->facts[at].why) {
		*evidence = function->facts[at].evidence;
		return function->facts[at].why;
	}
	if (function->insns.at[at].is_pause) {
		*evidence = "It pauses the CPU, while it waits for another thread.";
		return WHY__SPINNING;
	}
	if (function->insns.at[at].kind == INSTRUCTION__DIVIDE) {
		*evidence = "The samples waited for a division or a square root.";
		return WHY__DIVIDE;
	}
	if (function->insns.at[at].kind == INSTRUCTION__ATOMIC) {
		*evidence = "The samples waited for an atomic operation or a fence.";
		return WHY__ATOMIC;
	}
	*evidence = NULL;
	return WHY__UNKNOWN;
}

static void reach(struct reached *reached, int at, int distance)
{
	for (int i = 0; i < reached->nr; i++) {
		if (reached->at[i] == at)
			return;
	}
	if (at < 0 || reached->nr == MAX_REACHED)
		return;
	reached->at[reached->nr] = at;
	reached->distance[reached->nr++] = distance;
}

/* A call ends the way: what it calls may be long. */
static void reach_next(struct reached *reached, const struct function *function, int at,
		       int distance)
{
	const struct instruction *insn = &function->insns.at[at];

	if (insn->flow == FLOW__BRANCH || insn->flow == FLOW__JUMP)
		reach(reached, insn->target, distance);
	if ((insn->flow == FLOW__BRANCH || insn->flow == FLOW__NEXT) && at + 1 < function->insns.nr)
		reach(reached, at + 1, distance);
}

/* Go on to all that is less than @limit away, and return its samples. */
static int reach_on(struct reached *reached, const struct function *function, int limit)
{
	int samples = 0;

	for (int i = 0; i < reached->nr; i++) {
		const struct facts *facts = &function->facts[reached->at[i]];

		samples += facts->samples + facts->entries;
		if (reached->distance[i] + 1 < limit)
			reach_next(reached, function, reached->at[i], reached->distance[i] + 1);
	}
	return samples;
}

int function__reach(const struct function *function, int at, int limit, struct reached *reached)
{
	const struct instruction *insn = &function->insns.at[at];
	const struct passes *outcomes = &function->facts[at].outcomes;

	reached->nr = 0;
	if (!insn->is_indirect) {
		reach_next(reached, function, at, 0);
	} else if (insn->flow == FLOW__CALL) {
		reach(reached, at, 0);
	} else if (!outcomes->nr_bursts) {
		for (int i = 0; i < function->nr_cases; i++) {
			const struct facts *facts = &function->facts[function->cases[i]];

			if (facts[0].samples || facts[1].samples)
				reach(reached, function->cases[i], 0);
		}
	} else {
		for (int b = 0; b < outcomes->nr_bursts; b++) {
			const struct burst *burst = &outcomes->bursts[b];

			for (const u64 *to = burst->values; to < burst->values + burst->nr; to++)
				reach(reached, instructions__find(&function->insns, *to), 0);
		}
	}
	return reach_on(reached, function, limit);
}

int function__landings_at(const struct function *function, int at)
{
	struct reached side;

	side.nr = 0;
	reach(&side, at < function->insns.nr ? at : -1, 0);
	return reach_on(&side, function, LANDING);
}

int function__landings(const struct function *function, int at, struct sighting *last)
{
	const struct passes *outcomes = &function->facts[at].outcomes;
	struct reached reached;
	int samples;

	if (function->insns.at[at].condition < 0 && !function->insns.at[at].is_indirect)
		return 0;
	/* One that the breakpoints never saw does not run. */
	if (outcomes->tries >= 2 && !outcomes->nr_bursts)
		return 0;
	samples = function__reach(function, at, LANDING, &reached);
	for (int i = 0; last && i < reached.nr; i++) {
		if (function->facts[reached.at[i]].sighting.time > last->time)
			*last = function->facts[reached.at[i]].sighting;
	}
	return samples;
}

void code__exit(struct code *code)
{
	for (struct function *function = code->functions, *next; function; function = next) {
		next = function->next;
		function__exit(function);
		free(function);
	}
	free(code->addresses);
	index__exit(&code->index);
}

static struct function *function_at(struct code *code, const struct module *module, u64 address)
{
	struct known_address key = { module->number, address, NULL };
	int nr = code->nr_addresses;
	int at = index__findnew(&code->index, code->addresses, code->nr_addresses, &key, function);
	struct function *function;
	u64 start, end;

	/* What an interpreter's own instructions wait for is not the program's to change. */
	if (at < nr || language__run_by(module->name) != LANGUAGE__NATIVE ||
	    !module__function_at(module, address, &start, &end))
		return code->addresses[at].function;
	if (start < address) {
		function = function_at(code, module, start);
	} else {
		function = must_alloc(1, sizeof(*function));
		*function = (struct function){ .next = code->functions, .module = module };
		function->start = start;
		instructions__read(&function->insns, module, start, end);
		code->functions = function;
	}
	code->addresses[at].function = function;
	return function;
}

struct place code__find(struct code *code, int stack)
{
	const struct frame *frame = stacks__frame(code->stacks, stack);
	struct function *function = frame ? function_at(code, frame->module, frame->address) : NULL;
	int at = -1;

	if (function)
		at = instructions__find(&function->insns, frame->address - function->start);
	return (struct place){ at < 0 ? NULL : function, at };
}

struct place code__find_call(struct code *code, int stack, int at)
{
	struct place call = code__find(code, at < ENTRY ? stacks__parent(code->stacks, stack) : 0);

	if (call.function && call.function->insns.at[call.at].flow != FLOW__CALL)
		call.function = NULL;
	return call;
}

/* The stack like @stack, at the instruction @at of its function and with what is known of that. */
static int move_to(struct code *code, int stack, const struct function *function, int at,
		   enum instruction_kind kind)
{
	struct frame *frame;

	stack = stacks__add(code->stacks, stacks__parent(code->stacks, stack), function->module,
			    function->start + function->insns.at[at].offset);
	frame = stacks__frame(code->stacks, stack);
	if (kind != INSTRUCTION__AFTER_JUMP || !frame->instruction)
		frame->instruction = kind;
	frame->why = function__why(function, at, &frame->evidence);
	frame->evidence = stacks__string(code->stacks, frame->evidence);
	return stack;
}

/* The mispredicted branch that the samples at @place belong to, or -1. */
static int branch_of(struct place place)
{
	if (!place.function || !place.function->facts)
		return -1;
	return place.function->facts[place.at].branch;
}

int code__blame(struct code *code, int stack)
{
	struct place place = code__find(code, stack), call;
	enum instruction_kind kind;
	const char *evidence;
	enum why why;

	if (!place.function)
		return stack;
	kind = instructions__waited_for(&place.function->insns, &place.at);
	why = function__why(place.function, place.at, &evidence);
	if (why && why != WHY__COMPUTING)
		return move_to(code, stack, place.function, place.at, kind);
	if (branch_of(place) >= 0)
		return move_to(code, stack, place.function, branch_of(place),
			       INSTRUCTION__AFTER_JUMP);
	call = code__find_call(code, stack, place.at);
	if (branch_of(call) >= 0)
		return move_to(code, stacks__parent(code->stacks, stack), call.function,
			       branch_of(call), INSTRUCTION__AFTER_JUMP);
	return move_to(code, stack, place.function, place.at, kind);
}
