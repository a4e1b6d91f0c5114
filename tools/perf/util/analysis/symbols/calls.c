// SPDX-License-Identifier: GPL-2.0
/* This reads x86's instructions. Elsewhere, any address of code may be a return address. */
#include "analysis/symbols/walk.h"
#include <string.h>
#include <linux/kernel.h>
#include "analysis/base/alloc.h"
#include "intel-pt-decoder/intel-pt-insn-decoder.h"

#define MAX_CALL_SIZE		7
#define MAX_PROLOGUE_SIZE	96
/* How many functions to follow jumps into, and how much of each to read. */
#define MAX_FUNCTIONS		12
#define MAX_FUNCTION_SIZE	(16 << 10)

struct known_call {
	u64 from, to;
	const struct binary *caller, *callee;
	enum call call;
	/* Without a @callee: where the system call is. */
	struct binary *binary;
	u64 address;
};

static bool decode(const struct binary *binary, const u8 *code, size_t size,
		   struct intel_pt_insn *insn)
{
	return size && !intel_pt_get_insn(code, size, binary->word == sizeof(u64), insn);
}

/* Where the call or jump @insn, which ends at @end, goes; or 0 if a register decides that. */
static u64 target_of(struct walk *walk, const struct binary *binary,
		     const struct intel_pt_insn *insn, u64 end)
{
	const u8 *operand = insn->buf + max(insn->length - 5, 0);
	s32 distance;

	if (insn->branch != INTEL_PT_BR_INDIRECT)
		return end + insn->rel;
	/* Through the global offset table: the ModR/M byte says that it is relative to RIP. */
	if (binary->word != sizeof(u64) || insn->length < 6 || operand[-1] != 0xff ||
	    (*operand & 0xc7) != 0x05)
		return 0;
	memcpy(&distance, operand + 1, sizeof(distance));
	return walk__word(walk, end + distance);
}

bool calls__is_return(struct walk *walk, const struct step *step, u64 *target)
{
	static const int sizes[] = { 5, 6, 2, 3, 4, 7 };
	struct intel_pt_insn insn;
	u8 code[MAX_CALL_SIZE];

	if (!IS_X86 || module__read(&step->binary->module, step->address + 1 - sizeof(code), code,
				    sizeof(code)) != sizeof(code))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct step callee = {};

		if (!decode(step->binary, code + sizeof(code) - sizes[i], sizes[i], &insn) ||
		    insn.op != INTEL_PT_OP_CALL || insn.length != sizes[i])
			continue;
		callee.ip = target_of(walk, step->binary, &insn, step->ip);
		if (target)
			*target = callee.ip;
		if (!callee.ip || walk__locate(walk, &callee))
			return true;
	}
	return false;
}

/* The functions that a call reaches by jumps: tail calls, PLT entries, and cold parts. */
struct reach {
	struct reached {
		struct binary *binary;
		u64 start, size, ip;
	} functions[MAX_FUNCTIONS];
	int nr;
	bool is_incomplete;
};

static u64 through_plt(struct walk *walk, const struct step *step)
{
	static const u8 endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };
	struct intel_pt_insn insn;
	u8 code[16] = {};
	int at;

	module__read(&step->binary->module, step->address, code, sizeof(code));
	at = memcmp(code, endbr64, sizeof(endbr64)) ? 0 : sizeof(endbr64);
	if (!decode(step->binary, code + at, sizeof(code) - at, &insn) ||
	    insn.op != INTEL_PT_OP_JMP)
		return step->ip;
	return target_of(walk, step->binary, &insn, step->ip + at + insn.length);
}

static void reach__add(struct reach *reach, struct walk *walk, u64 ip)
{
	struct step step = { .ip = ip };
	u64 start, end;

	for (int i = 0; i < reach->nr; i++) {
		if (ip - reach->functions[i].ip < reach->functions[i].size)
			return;
	}
	/* A stub that is one jump has no frame and no system call. */
	if (walk__locate(walk, &step))
		step.ip = through_plt(walk, &step);
	if (reach->nr == MAX_FUNCTIONS || !walk__locate(walk, &step) ||
	    !module__function_at(&step.binary->module, step.address, &start, &end)) {
		reach->is_incomplete = true;
		return;
	}
	reach->functions[reach->nr++] =
		(struct reached){ step.binary, start, end - start, step.ip - step.address + start };
}

/*
 * Add what @function jumps to. Returns the offset after its first system call, or 0. What
 * starts a thread has one for its end, and is told from a wrapper by its indirect call.
 */
static u64 reach__scan(struct reach *reach, struct walk *walk, const struct reached *function)
{
	struct binary *binary = function->binary;
	u64 start = function->start, system = 0;
	size_t whole = function->size, at = 0, size;
	u8 code[MAX_FUNCTION_SIZE];
	struct intel_pt_insn insn;
	bool calls_back = false;

	size = module__read(&binary->module, start, code, min(whole, sizeof(code)));
	for (; decode(binary, code + at, size - at, &insn); at += insn.length) {
		u64 end = function->ip + at + insn.length, target;

		if (insn.op == INTEL_PT_OP_SYSCALL && !system)
			system = start + at + insn.length;
		if (insn.op == INTEL_PT_OP_CALL && !target_of(walk, binary, &insn, end))
			calls_back = true;
		if (insn.op != INTEL_PT_OP_JMP && insn.op != INTEL_PT_OP_JCC)
			continue;
		target = target_of(walk, binary, &insn, end);
		/* With a frame on the stack, an indirect jump is a switch and not a call. */
		if (target)
			reach__add(reach, walk, target);
		else if (!cfi__rule(binary, start + at).from_cfi ||
			 cfi__rule(binary, start + at).cfa.offset == binary->word)
			reach->is_incomplete = true;
	}
	reach->is_incomplete |= at < whole;
	return calls_back ? 0 : system;
}

static enum call search(struct walk *walk, const struct step *caller, struct known_call *known)
{
	struct reach reach = {};
	u64 target = 0;

	if (!calls__is_return(walk, caller, &target))
		return CALL__NONE;
	reach__add(&reach, walk, target);
	for (const struct reached *at = reach.functions; at < reach.functions + reach.nr; at++) {
		if (known->callee == at->binary && known->to - at->start < at->size)
			return CALL__CERTAIN;
		known->binary = at->binary;
		known->address = reach__scan(&reach, walk, at);
		if (!known->callee && known->address)
			return CALL__CERTAIN;
	}
	return reach.is_incomplete ? CALL__POSSIBLE : CALL__NONE;
}

/* Whether @caller leads to the function of @callee, or with NULL to a system call. */
static const struct known_call *find_call(struct walk *walk, const struct step *caller,
					  const struct step *callee)
{
	struct known_call key = { .from = caller->address, .caller = caller->binary };
	int nr = walk->nr_calls, at;

	if (callee) {
		key.to = callee->address;
		key.callee = callee->binary;
	}
	at = index__findnew(&walk->call_index, walk->calls, walk->nr_calls, &key, call);
	if (at == nr)
		walk->calls[at].call = search(walk, caller, &walk->calls[at]);
	return &walk->calls[at];
}

enum call calls__judge(struct walk *walk, const struct step *caller, const struct step *callee)
{
	if (caller->binary == walk->process->jit)
		return CALL__POSSIBLE;
	return find_call(walk, caller, callee)->call;
}

bool calls__system_call(struct walk *walk, const struct step *caller, struct step *system)
{
	const struct known_call *known = find_call(walk, caller, NULL);

	*system = (struct step){ .binary = known->binary, .address = known->address };
	return known->call == CALL__CERTAIN;
}

/* A prologue pushes registers, and then subtracts from the stack pointer. */
u64 calls__frame_size(const struct step *step)
{
	const struct binary *binary = step->binary;
	u8 code[MAX_PROLOGUE_SIZE];
	struct intel_pt_insn insn;
	u64 start, end, pushed = 0;
	size_t size;

	if (!IS_X86 || !module__function_at(&binary->module, step->address, &start, &end))
		return 0;
	size = module__read(&binary->module, start, code,
			    min_t(u64, sizeof(code), step->address - start));
	for (size_t at = 0; decode(binary, code + at, size - at, &insn); at += insn.length) {
		bool has_rex = binary->word == sizeof(u64) && insn.buf[0] >> 4 == 0x4;
		const u8 *op = insn.buf + has_rex;
		s32 number;

		memcpy(&number, op + 2, sizeof(number));
		if (insn.op == INTEL_PT_OP_CALL || insn.op == INTEL_PT_OP_RET)
			break;
		if (op[0] >> 3 == 0x50 >> 3)
			pushed += binary->word;
		/* SUB from the stack pointer, of 8 or of 32 bits. R12 differs in its REX. */
		if ((op[0] == 0x83 || op[0] == 0x81) && op[1] == 0xec &&
		    !(has_rex && insn.buf[0] & 1))
			return pushed + max(op[0] == 0x83 ? (s8)number : number, 0);
	}
	return pushed;
}
