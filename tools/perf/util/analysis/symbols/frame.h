/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SYMBOLS_FRAME_H
#define __PERF_ANALYSIS_SYMBOLS_FRAME_H

#include <linux/types.h>
#include <stdbool.h>

#include "build-id.h"

/* The one model of code: modules, and the frames in them. Equal strings are one pointer. */

/* Recordings store the values of these enums, so new ones go at the end. */

enum language {
	LANGUAGE__NATIVE,
	LANGUAGE__GO,
	LANGUAGE__PYTHON,
	LANGUAGE__JAVASCRIPT,
	LANGUAGE__JAVA,
};

/* Whose code it is, from the farthest from the user to the nearest. */
enum owner {
	OWNER__KERNEL,
	OWNER__RUNTIME,		/* the language's: libc, libstdc++, Go's runtime, an interpreter */
	OWNER__OTHERS,		/* a library or program that the user installed */
	OWNER__USER,
};

enum module_kind {
	MODULE__NONE,		/* addresses that were in no mapping */
	MODULE__FILE,		/* a program or library */
	MODULE__KERNEL,
	MODULE__JIT,		/* code that a perf map names */
	MODULE__SCRIPT,		/* a source file that an interpreter ran */
};

/* Why a module's frames say less than they might. */
enum module_lack {
	LACK__NOTHING,
	LACK__LINES,		/* it was built without -g */
	LACK__SYMBOLS,		/* it is stripped, or the JIT wrote no map */
	LACK__FILE,		/* the file that ran was deleted or replaced */
	LACK__SPLIT_FILE,	/* its .dwo is missing */
	LACK__VERSION,		/* an interpreter whose frames cannot be read */
};

/**
 * struct module - A program, a library, a script, the kernel, or the code that a JIT wrote.
 * @kind: Which.
 * @name: The last part of @path.
 * @path: Where it was when it ran.
 * @label: What a frame without a name is called: @name in brackets. The stacks set it.
 * @build_id: Its size is 0 if it has none.
 * @mtime: The file's in nanoseconds, or 0. Without a build ID, it tells a rebuilt file apart.
 * @language: Of its frames.
 * @owner: Of those of its frames that say no better.
 * @lacks: Known once its frames are named.
 * @number: Its place among the modules of its stacks.
 */
struct module {
	enum module_kind kind;
	const char *name, *path, *label;
	struct build_id build_id;
	u64 mtime;
	enum language language;
	enum owner owner;
	enum module_lack lacks;
	int number;
};

/* Why code is slow. */
enum why {
	WHY__UNKNOWN,
	WHY__MISPREDICTED,
	WHY__CACHE_MISSES,
	WHY__FALSE_SHARING,
	WHY__CONTENDED,
	WHY__DIVIDE,
	WHY__ATOMIC,
	WHY__COMPUTING,
	WHY__SPINNING,
	WHY__GARBAGE_COLLECTION,
	WHY__EXCEPTIONS,
	WHY__ALLOCATION,
	WHY__GIL,
	WHY__NAGLE,
	WHY__SYNCS,
	WHY__SMALL_IO,
	WHY__AWAITING,		/* an event loop or a scheduler is idle */
	WHY__MAX,
};

/* As JSON has it, such as "cache-misses"; NULL for WHY__UNKNOWN. */
const char *why__name(enum why why);
/* What usually helps, as a sentence; or NULL. */
const char *why__cure(enum why why);
/* The top-down category that it is evidence for, such as "bad speculation"; or NULL. */
const char *why__category(enum why why);

/* The kind of instruction that a timer's sample waited for. */
enum instruction_kind {
	INSTRUCTION__OTHER,
	INSTRUCTION__LOAD,
	INSTRUCTION__STORE,		/* anything that writes memory */
	INSTRUCTION__DIVIDE,		/* square roots too: they use the divider */
	INSTRUCTION__ATOMIC,
	INSTRUCTION__AFTER_JUMP,	/* no one instruction is to blame */
	INSTRUCTION__SYSCALL,
	INSTRUCTION__NR_KINDS,
};

/**
 * struct frame - A function at an address. An inlined call is a frame too.
 * @module: What it is in.
 * @address: In a file, the offset; in a script, the line; else the address. A caller's is within
 *           its call instruction.
 * @function: Its name, or NULL in a stripped file.
 * @symbol: The name of the function that it is inlined into, or its own; or NULL.
 * @start: Where @symbol starts, as @address has it; or 0.
 * @file: The path of its source, or NULL.
 * @line: The line there, or 0.
 * @outer: The frame that this one was inlined into, or NULL.
 * @owner: Whose it is.
 * @instruction: For a frame that a timer's samples waited for.
 * @why: What probes, or the instruction itself, showed of it.
 * @evidence: A sentence that says how, or NULL.
 */
struct frame {
	const struct module *module;
	u64 address;
	const char *function, *symbol;
	u64 start;
	const char *file;
	int line;
	const struct frame *outer;
	enum owner owner;
	enum instruction_kind instruction;
	enum why why;
	const char *evidence;
};

#endif /* __PERF_ANALYSIS_SYMBOLS_FRAME_H */
