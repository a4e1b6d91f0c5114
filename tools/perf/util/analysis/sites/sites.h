/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SITES_SITES_H
#define __PERF_ANALYSIS_SITES_SITES_H

#include "analysis/core/wall-times.h"
#include "analysis/symbols/frame.h"

struct profile;
struct stacks;
struct trace;

/*
 * From a profile to something to edit. Each entry is charged to the nearest line of the user's own
 * on its stack, through inlined functions and libraries. Without such a line it goes to the nearest
 * function of theirs, then to the function that it fell in, then to its file. A line has a site for
 * each function and each node that it has time in. Frames and strings belong to the trace's stacks.
 */

#define SITE__CALLERS	3

/**
 * struct site - A place that time is charged to. Where its stacks differ, it has what most have.
 * @frame: What it is named after: @own if there is one, else @leaf.
 * @own: The frame of the user's, or NULL. It has no line if there are no line tables.
 * @text: The source of that line, without its indentation; or NULL.
 * @leaf: The innermost frame in user space. It may be @own. NULL if there is no stack.
 * @stack: One stack that leads through @own to @leaf. The next three are read off it.
 * @callers: Of @frame, the nearest first; NULL after the last.
 * @callee: What @own calls on the way to @leaf, or NULL if it is the leaf.
 * @indirect: There are more functions between that and @leaf.
 * @node: The node of the tree of elapsed time.
 * @cause: What it waits for, or why it is in the kernel: "a page fault". Else NULL.
 * @object: The trace's object that it waits for, or the lock that it holds; or 0.
 * @command: The trace's object of its command, or 0.
 * @why: Why it is slow, if the evidence decides that.
 * @evidence: A sentence that says how, or NULL.
 * @instruction: The kind that most of a timer's samples waited for.
 * @lacking: The module whose symbols or line tables would say more, or NULL.
 * @client: If @frame is the runtime's, the program or library that called it; or NULL.
 * @flags: Those of struct part that most of it has.
 * @weight: The sum of its entries'.
 * @instruction_weight: The part of that which has @instruction.
 * @samples: How many.
 * @waits: How many.
 * @longest: The longest wait, in nanoseconds.
 */
struct site {
	const struct frame *frame, *own;
	const char *text;
	const struct frame *leaf;
	int stack;
	const char *callers[SITE__CALLERS];
	const char *callee;
	bool indirect;
	enum wall_time node;
	const char *cause;
	int object, command;
	enum why why;
	const char *evidence;
	enum instruction_kind instruction;
	const struct module *lacking, *client;
	unsigned int flags;
	double weight, instruction_weight;
	long samples, waits;
	u64 longest;
};

/* All of them, from the largest down, and their sums. A zeroed one is empty. */
struct sites {
	struct site *items;
	int nr;
	double weight, node_weights[WALL__NR_NODES];
	long samples;
};

/*
 * Of a profile of @trace that has one measure. A service that waits for work is not held up by
 * that, so it is left out. @commands is optional: see struct run_commands' @first_alike.
 */
void sites__init(struct sites *sites, const struct profile *profile, const struct trace *trace,
		 const int *commands);
void sites__exit(struct sites *sites);

/* The site at the same place and in the same node as @like, which has the same stacks; or NULL. */
const struct site *sites__find(const struct sites *sites, const struct site *like);
/* Are they the same place, whatever their nodes? */
bool site__is_at(const struct site *site, const struct site *other);

static inline bool site__waits(const struct site *site)
{
	return site->node >= WALL__BLOCKED;
}

/* Line @number of a file, without its indentation; or NULL. It belongs to @stacks. */
const char *source__read_line(struct stacks *stacks, const char *path, int number);

/* "file.c:12 in function", for a reader. The caller frees it, as it does the next. */
char *site__name(const struct site *site);
/* "main > add > std::map::operator[] > ... > memcmp [libc.so.6]", or NULL. */
char *site__route(const struct site *site);
/* Give a site the why of a well-known pattern of waits or calls, if it has one. */
void site__find_pattern(struct site *site, const struct trace *trace);

#endif /* __PERF_ANALYSIS_SITES_SITES_H */
