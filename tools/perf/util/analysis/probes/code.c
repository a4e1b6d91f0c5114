// SPDX-License-Identifier: GPL-2.0
#include "analysis/probes/code.h"

#include "analysis/base/alloc.h"
#include "analysis/probes/function.h"
#include "analysis/symbols/owner.h"
#include "analysis/symbols/stacks.h"

/* A landing pad, a push and the first that does something. */
#define ENTRY 3

void code__exit(struct code *code)
{
	for (int i = 0; i < code->nr_functions; i++)
		function__exit(&code->functions[i]);
	free(code->functions);
	free(code->places);
	index__exit(&code->function_index);
	index__exit(&code->place_index);
}

static int find_function(struct code *code, const struct module *module, u64 address)
{
	struct function key = { .module = module };
	int known = code->nr_functions, found;
	u64 end;

	/* What an interpreter's own instructions wait for is not the program's to change. */
	if (module->kind != MODULE__FILE || language__run_by(module->name) != LANGUAGE__NATIVE ||
	    !module__function_at(module, address, &key.start, &end))
		return -1;
	found = index__findnew(&code->function_index, code->functions, code->nr_functions,
			       &key, insns);
	if (found == known)
		instructions__read(&code->functions[found].insns, module, key.start, end);
	return found;
}

struct place code__find(struct code *code, int stack)
{
	const struct frame *frame = stacks__frame(code->stacks, stack);
	struct place key = { .function = -1 }, *place;
	int known = code->nr_places, found;
	struct function *function;

	if (!frame || !frame->module)
		return key;
	key.module = frame->module->number;
	key.address = frame->address;
	found = index__findnew(&code->place_index, code->places, code->nr_places, &key,
			       function);
	place = &code->places[found];
	if (found < known)
		return *place;
	place->function = find_function(code, frame->module, frame->address);
	if (place->function < 0)
		return *place;
	function = &code->functions[place->function];
	place->at = instructions__find(&function->insns, frame->address - function->start);
	if (place->at < 0)
		place->function = -1;
	return *place;
}

struct place code__find_call(struct code *code, int stack, int at)
{
	struct place call = code__find(code, at < ENTRY ? stacks__parent(code->stacks, stack) : 0);

	if (call.function >= 0 &&
	    code->functions[call.function].insns.at[call.at].flow != FLOW__CALL)
		call.function = -1;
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

int code__blame(struct code *code, int stack)
{
	struct place place = code__find(code, stack), call;
	const struct function *function, *caller;
	enum instruction_kind kind;
	const char *evidence;
	enum why why;

	if (place.function < 0)
		return stack;
	kind = instructions__waited_for(&code->functions[place.function].insns, &place.at);
	call = code__find_call(code, stack, place.at);
	function = &code->functions[place.function];
	caller = call.function < 0 ? NULL : &code->functions[call.function];
	why = function__why(function, place.at, &evidence);
	if (why && why != WHY__COMPUTING)
		return move_to(code, stack, function, place.at, kind);
	if (function->facts && function->facts[place.at].branch >= 0)
		return move_to(code, stack, function, function->facts[place.at].branch,
			       INSTRUCTION__AFTER_JUMP);
	if (caller && caller->facts && caller->facts[call.at].branch >= 0)
		return move_to(code, stacks__parent(code->stacks, stack), caller,
			       caller->facts[call.at].branch, INSTRUCTION__AFTER_JUMP);
	return move_to(code, stack, function, place.at, kind);
}
