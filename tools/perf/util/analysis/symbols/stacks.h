/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SYMBOLS_STACKS_H
#define __PERF_ANALYSIS_SYMBOLS_STACKS_H

#include "analysis/symbols/frame.h"

struct map;

/*
 * All the frames and call stacks of one recording. A stack is a frame and its parent, stored once,
 * and is known by its number. Stack 0 is the empty one: the parent of the outermost frames, and
 * where time goes of which there is no sample.
 *
 * Adding a stack is cheap. Its frame gets its names later, all at once:
 *
 *	stack = stacks__add(stacks, stacks__add(stacks, 0, module, call), module, ip);
 *	stacks__name(stacks);
 *	stacks__for_each_frame(stacks, stack)
 *		puts(frame__name(at.frame));
 */
struct stacks;

/* For which modules stacks__name() reads line tables, which is most of its time. */
enum lines {
	LINES__NONE,
	LINES__PROGRAM,		/* for the user's; and for OWNER__OTHERS, in innermost frames */
	LINES__ALL,
};

#ifdef HAVE_LIBDW_SUPPORT
#define LINE_TABLES__SUPPORTED 1
#else
#define LINE_TABLES__SUPPORTED 0
#endif

struct stacks *stacks__new(enum lines lines);
void stacks__delete(struct stacks *stacks);
/* A copy of @text that lasts as long as @stacks, and is the same for an equal one. NULL stays. */
const char *stacks__string(struct stacks *stacks, const char *text);

/* The working folder, by which it was decided whose code is whose. */
const char *stacks__cwd(const struct stacks *stacks);

/* The module of a mapping that a perf_session has resolved; with NULL, that of no mapping. */
const struct module *stacks__module_of_map(struct stacks *stacks, struct map *map);
/* The module like this one, which is added if it is new. Its @number is ignored. */
const struct module *stacks__add_module(struct stacks *stacks, const struct module *like);
int stacks__nr_modules(const struct stacks *stacks);
const struct module *stacks__module(const struct stacks *stacks, int number);
/* A map for perf's own code, in which a frame's @address is map-relative; NULL if it is gone. */
struct map *module__map(const struct module *module);
/* What a frame of @module would call the symbol @name. The stacks own it. */
const char *module__bare_name(const struct module *module, const char *name);
/* Copy bytes of the file, from a frame's @address on. Returns how many there were. */
size_t module__read(const struct module *module, u64 address, void *to, size_t size);
/* The bounds of the function at @address, by its call frame information or else by its symbol. */
bool module__function_at(const struct module *module, u64 address, u64 *start, u64 *end);

/*
 * The stack in which @parent has called the code at @address. In a very deep one, the rounds of a
 * recursion after the first are left out.
 */
int stacks__add(struct stacks *stacks, int parent, const struct module *module, u64 address);
/* Likewise for a frame that has its names. It is copied, with its outer frames and strings. */
int stacks__add_frame(struct stacks *stacks, int parent, const struct frame *frame);
/* What stands in for the outer frames that could not be unwound. */
int stacks__add_cut(struct stacks *stacks);
/* Name the frames that have been added since the last call. */
void stacks__name(struct stacks *stacks);

/* How many there are, stack 0 included. A parent has a lower number than its children. */
int stacks__nr(const struct stacks *stacks);
int stacks__parent(const struct stacks *stacks, int stack);
/* Its innermost frame, which all stacks that end at that address share; NULL for stack 0. */
struct frame *stacks__frame(const struct stacks *stacks, int stack);
bool stacks__is_cut(const struct stacks *stacks, int stack);

/* A frame, inlined or not, and the stack that it is of. Past the outermost, @frame is NULL. */
struct frame_cursor {
	const struct stacks *stacks;
	int stack;
	const struct frame *frame;
};

/* From the innermost frame outwards. It declares the cursor "at". */
#define stacks__for_each_frame(stacks, stack) \
	for (struct frame_cursor at = stacks__cursor(stacks, stack); at.frame; \
	     frame_cursor__next(&at))

struct frame_cursor stacks__cursor(const struct stacks *stacks, int stack);
void frame_cursor__next(struct frame_cursor *cursor);

/*
 * The nearest frame that is the user's, one with a line before any without; or NULL. With
 * WHY__AWAITING it is NULL: the code that started an event loop is not what waits in it.
 */
const struct frame *stacks__own(const struct stacks *stacks, int stack);
/*
 * The stack of the function that time at @stack is charged to. With @in_call, for a wait, a system
 * call or a fault, it is the code that asked for it: outside the kernel and the runtime. The time
 * of an interpreter is that of the function that it interprets.
 */
int stacks__function(const struct stacks *stacks, int stack, bool in_call);
/* A cost of the runtime that is on the stack, such as garbage collection; else its frame's why. */
enum why stacks__why(const struct stacks *stacks, int stack, const char **evidence);
/* Is it of a runtime's thread that wakes by the clock, and so holds no other up? */
bool stacks__is_housekeeping(const struct stacks *stacks, int stack);
/* Is it of a runtime's thread that waits for work, and has none of its own to go on with? */
bool stacks__is_parked(const struct stacks *stacks, int stack);

/* What to call a frame, and the function that it is inlined into. Without a name, "[its file]". */
const char *frame__name(const struct frame *frame);
const char *frame__symbol(const struct frame *frame);

#endif /* __PERF_ANALYSIS_SYMBOLS_STACKS_H */
