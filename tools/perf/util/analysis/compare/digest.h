/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_DIGEST_H
#define __PERF_ANALYSIS_DIGEST_H

#include <stddef.h>
#include <linux/types.h>

/* What stays the same of a function from one build to the next: its name and its instructions. */

/**
 * function_name__bare() - Take off what a compiler adds to a name.
 * @name: As perf has it, demangled or not.
 *
 * For example::
 *
 *	parse.isra.0.cold			parse
 *	lex::next(int) [clone .part.0]		lex::next(int)
 *	lex::next::h0123456789abcdef.llvm.42	lex::next
 *	memcpy@@GLIBC_2.14			memcpy
 *
 * Return: A string that the caller frees.
 */
char *function_name__bare(const char *name);

/**
 * struct machine_code - The instructions of one symbol.
 * @bytes: The instructions.
 * @size: How many bytes.
 * @start: Where they are, as @name_at takes it.
 * @machine: EM_X86_64 and the like.
 * @fixed_start: Where a program that is not position independent is loaded; or 0.
 * @fixed_end: Where the part of it that comes from its file ends.
 * @name_at: Gives the name of what is called or jumped to outside of @bytes, or NULL.
 * @data: For @name_at.
 */
struct machine_code {
	const u8 *bytes;
	size_t size;
	u64 start;
	u16 machine;
	u64 fixed_start, fixed_end;
	const char *(*name_at)(void *data, u64 address);
	void *data;
};

/**
 * machine_code__digest() - Hash instructions, but not where they and their data are.
 * @code: The instructions.
 *
 * On x86, a jump counts as the number of the instruction that it leads to and a call as the name
 * of its callee; padding and the addresses of data do not count. Elsewhere every byte counts, so
 * a function that has only moved may seem to differ.
 *
 * Return: The hash, or 0 if @code cannot be decoded.
 */
u64 machine_code__digest(const struct machine_code *code);

#endif /* __PERF_ANALYSIS_DIGEST_H */
