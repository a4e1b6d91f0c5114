/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_CODE_H
#define __PERF_ANALYSIS_CODE_H

#include <stdbool.h>

#include "analysis/sites/instruction.h"
#include "build-id.h"

struct hashmap;
struct spot;

/*
 * What is known of the code at a spot of a profile: its functions and lines, and whose they are.
 * Each address is looked up once. Nothing here points into a recording, so the spots may come from
 * several, and those may be closed.
 */

/**
 * struct binary - A program, a library, or the code that a JIT wrote.
 * @name: Its short name.
 * @label: That, in brackets.
 * @path: Its long one.
 * @own: It is the user's: see own-code.h.
 * @jit: Its names come from a perf map.
 * @debug_file: Where perf's build-id cache would have its debug information, or NULL.
 * @id: Private.
 * @tables: Its line tables, if it has any and they have been asked for.
 * @opened: Private: they have.
 * @addresses: Private.
 * @functions: Private.
 */
struct binary {
	const char *name, *label, *path;
	bool own, jit;
	const char *debug_file;
	struct build_id id;
	struct line_tables *tables;
	bool opened;
	struct hashmap *addresses, *functions;
};

/* The interpreter, whose own lines are not what a user is after. */
bool binary__is_python(const struct binary *binary);

/* How far a frame is something to edit. For a JIT, the function counts as a line. */
enum ownership { OWN__NOT, OWN__FUNCTION, OWN__LINE };

/**
 * struct code_frame - A function at an address. Equal strings are one pointer.
 * @function: Its name, or NULL in a stripped file.
 * @file: The path of its source, or NULL.
 * @line: The line there, or 0.
 * @own: Whose it is.
 * @binary: What it is in.
 * @outer: The function that this one was inlined into, or NULL.
 */
struct code_frame {
	const char *function, *file;
	int line;
	enum ownership own;
	const struct binary *binary;
	const struct code_frame *outer;
};

/* A zeroed one is empty. */
struct code {
	char *cwd;
	struct binary **binaries;
	int nr_binaries;
	struct hashmap *strings;
};

/*
 * The innermost frame at @spot. Another's binary is opened only for a @leaf: of its callers, the
 * names are enough.
 */
const struct code_frame *code__frame(struct code *code, const struct spot *spot, bool leaf);

/* Move @spot, which a timer sampled, to the instruction that it waited for. */
enum instruction_kind code__waited_for(struct code *code, struct spot *spot);

/* A copy of @text that lasts as long as @code, and is the same for an equal one. NULL stays. */
const char *code__string(struct code *code, const char *text);

void code__exit(struct code *code);

#endif /* __PERF_ANALYSIS_CODE_H */
