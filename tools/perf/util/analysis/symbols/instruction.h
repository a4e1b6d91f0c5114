/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_INSTRUCTION_H
#define __PERF_ANALYSIS_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct dso;
struct symbol;

/*
 * The instruction that a timer's sample waited for, on x86.
 *
 * The CPU takes an interrupt once its oldest instruction has retired, so the sample has the
 * address of the next one. In
 *
 *	1:	mov	(%rax),%rax
 *		sub	$1,%edx
 *		jne	1b
 *
 * the time of the load's cache misses is on the subtraction. This is evidence, not a count: a
 * load that hits L1 but that all else depends on looks the same, and a misprediction is not seen.
 */

enum instruction_kind {
	INSTRUCTION__OTHER,
	INSTRUCTION__LOAD,
	/* Anything that writes memory, whether or not it reads it first. */
	INSTRUCTION__STORE,
	/* Square roots too: they use the divider. */
	INSTRUCTION__DIVIDE,
	INSTRUCTION__ATOMIC,
	/* A jump, call or return may have come before, so no one instruction is to blame. */
	INSTRUCTION__AFTER_JUMP,
	INSTRUCTION__SYSCALL,
	INSTRUCTION__NR_KINDS,
};

/* "load", "store", "divide", "atomic" or "after-jump"; NULL for the others. */
const char *instruction_kind__name(enum instruction_kind kind);

/**
 * struct instructions - One function, decoded. A zeroed one knows nothing.
 * @marks: Private: what starts at each byte.
 * @size: In bytes.
 */
struct instructions {
	u8 *marks;
	size_t size;
};

/* Decode the @size bytes of a function, up to the first that is no instruction. 0 or -ENOMEM. */
int instructions__decode(struct instructions *insns, const u8 *code, size_t size, bool is_64_bit);

/* Likewise for @sym of a user's @dso. It knows nothing if that is not x86 or cannot be read. */
int instructions__read(struct instructions *insns, struct dso *dso, const struct symbol *sym);
void instructions__exit(struct instructions *insns);

/**
 * instructions__waited_for() - Find the instruction that held a sample up.
 * @insns: The function.
 * @offset: The sample's, from the start of the function. It is moved to the instruction before,
 *          if no other can precede it. Jumps through a table, and those from a function's cold
 *          part, are not seen.
 *
 * Return: The kind of the instruction that @offset is then at.
 */
enum instruction_kind instructions__waited_for(const struct instructions *insns, u64 *offset);

#endif /* __PERF_ANALYSIS_INSTRUCTION_H */
