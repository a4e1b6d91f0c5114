/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_COMPARE_IMAGE_H
#define __PERF_ANALYSIS_COMPARE_IMAGE_H

#include "analysis/symbols/frame.h"

struct stacks;

/*
 * What a comparison has to know of a module beyond its samples. Of its functions, what stays the
 * same from one build to the next is their names and their instructions.
 */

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

enum image_state {
	IMAGE__NO_FILE,		/* only its frames have names, as for the kernel or a script */
	IMAGE__SYMBOLS,
	IMAGE__STRIPPED,	/* it has at most the names that it exports */
	IMAGE__GONE,		/* neither its path nor the build-id cache has that build */
	IMAGE__REWRITTEN,	/* it is newer than a recording that lacks its build id */
};

/**
 * struct image_symbol - A function, or a clone or part of one.
 * @name: Without what the compiler added.
 * @source: For a static function, the name of its source file, with a number if that is not the
 *          first of its name. Else empty.
 * @start: Its offset in the file.
 * @end: See @start.
 * @is_clone: The compiler had added something.
 */
struct image_symbol {
	const char *name, *source;
	u64 start, end;
	bool is_clone;
};

/**
 * struct image - The functions of a module.
 * @module: The module.
 * @state: What can be read of it.
 * @symbols: By address.
 * @by_name: The same, by name and then by source.
 * @nr_symbols: How many.
 * @cost: Of its functions, in all runs.
 * @partner: The same module in the other build, or NULL.
 */
struct image {
	const struct module *module;
	enum image_state state;
	struct image_symbol *symbols, **by_name;
	int nr_symbols;
	double cost;
	const struct image *partner;
};

/* @module is one of @stacks, which get the strings. */
void image__init(struct image *image, struct stacks *stacks, const struct module *module);
void image__exit(struct image *image);

/* The name by which a function is the same in another build. It belongs to @stacks. */
const char *function_name__lasting(struct stacks *stacks, const char *name);

/* The symbol that has this offset in it, or NULL. */
const struct image_symbol *image__symbol_at(const struct image *image, u64 offset);
/* Has it a function of this name; and, unless @source is NULL, from that source? */
bool image__has(const struct image *image, const char *name, const char *source);
/* Has it functions of this name from several sources? */
bool image__has_several(const struct image *image, const char *name);

/**
 * struct body - The instructions of a function, with those of its clones.
 * @image: Where they are.
 * @digest: See machine_code__digest(); 0 if they cannot be read.
 * @callees: The names of the functions that they call or jump to. The caller frees the array.
 * @nr_callees: How many.
 */
struct body {
	const struct image *image;
	u64 digest;
	const char **callees;
	int nr_callees;
};

/* @source is as for image__has(). */
struct body image__read_body(const struct image *image, const char *name, const char *source);

#endif /* __PERF_ANALYSIS_COMPARE_IMAGE_H */
