/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SYMBOLS_INSTRUCTION_H
#define __PERF_ANALYSIS_SYMBOLS_INSTRUCTION_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

#include "analysis/symbols/frame.h"

struct regs_dump;

/*
 * Machine code, in terms that are those of no one architecture. Only x86 is decoded so far.
 * Registers have the numbers that they have in a sample, which needs unwinder__registers().
 */

enum flow {
	FLOW__NEXT,
	FLOW__BRANCH,		/* to its target or to the next */
	FLOW__JUMP,
	FLOW__CALL,
	FLOW__RETURN,		/* or a trap */
};

enum { NO_REGISTER = -1, FUNCTION_START = -2 };

/* The address @base + (@index << @shift) + @offset. */
struct operand {
	s32 offset;
	s8 base, index;
	u8 shift;
};

/**
 * struct instruction - One of a function's.
 * @offset: From the start of the function.
 * @target: The index of the instruction that it may jump to; -1 if that is unknown or elsewhere.
 * @results: The registers that it writes, as bits.
 * @operand: With @has_address, what it accesses. Else, with @is_indirect, where it goes.
 * @kind: An enum instruction_kind.
 * @flow: An enum flow.
 * @width: The bytes of its vectors, or 8 for any scalar.
 * @condition: For instruction__is_taken(); -1 if that cannot tell.
 * @has_address: It accesses memory, and a sample's registers say where.
 * @is_indirect: It jumps to, or calls, an address that a register or memory holds.
 * @is_entered: It can be reached other than from the instruction above it.
 * @is_case: Only an indirect jump, or one from another function, can reach it.
 * @repeats: It is interrupted midway, and keeps its own samples.
 * @is_pause: It tells the CPU that this is a loop that waits.
 * @is_idle: It compares, or does nothing.
 * @is_step: It adds to a register what is not in memory.
 */
struct instruction {
	u64 offset;
	int target;
	u32 results;
	struct operand operand;
	u8 kind, flow, width;
	s8 condition;
	bool has_address:1, is_indirect:1, is_entered:1, is_case:1;
	bool repeats:1, is_pause:1, is_idle:1, is_step:1;
};

/* The @nr instructions in the first @size bytes of a function. The caller frees @at. */
struct instructions {
	struct instruction *at;
	int nr;
	u32 size;
};

/* Decode a function for an ELF @machine, up to the first bytes that are no instruction. */
void instructions__decode(struct instructions *insns, const u8 *code, size_t size, u16 machine);
/* Likewise, with the bounds that module__function_at() gives. */
void instructions__read(struct instructions *insns, const struct module *module, u64 start,
			u64 end);
/* The index of the instruction that has the byte at @offset, or -1. */
int instructions__find(const struct instructions *insns, u64 offset);

/**
 * instructions__waited_for() - Find the instruction that held a timer's sample up.
 * @insns: The function.
 * @at: The index of the sample's instruction. It is moved to the one before, if no other can
 *      precede it.
 *
 * The CPU takes an interrupt once its oldest instruction has retired, so the sample has the
 * address of the next one. In
 *
 *	1:	mov	(%rax),%rax
 *		sub	$1,%edx
 *		jne	1b
 *
 * the time of the load's cache misses is on the subtraction.
 *
 * Return: The kind of the instruction that @at is then at.
 */
enum instruction_kind instructions__waited_for(const struct instructions *insns, int *at);

/* The registers in its operand, as bits. */
u32 instruction__inputs(const struct instruction *insn);
/* The value of its operand, with these registers and its function at @start; or false. */
bool instruction__address(const struct instruction *insn, struct regs_dump *regs, u64 start,
			  u64 *address);
bool instruction__is_taken(const struct instruction *insn, struct regs_dump *regs);

#endif /* __PERF_ANALYSIS_SYMBOLS_INSTRUCTION_H */
