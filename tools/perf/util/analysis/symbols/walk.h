/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SYMBOLS_WALK_H
#define __PERF_ANALYSIS_SYMBOLS_WALK_H

#include <elf.h>

#include "analysis/base/index.h"
#include "analysis/symbols/process.h"
#include "dwarf-regs.h"

/* One unwinding of one thread, and what all of them have learnt. Only this folder includes it. */

#define IS_X86		(EM_HOST == EM_X86_64 || EM_HOST == EM_386)
#define FP_UNKNOWN	(~0ULL)

/**
 * struct step - A native frame.
 * @ip: Where it is, or will return to.
 * @sp: Its stack pointer.
 * @fp: Its frame pointer, or FP_UNKNOWN.
 * @slot: Where on the stack @ip was found; 0 if it did not come from a call.
 * @binary: What has its code.
 * @address: Of its frame in that.
 * @stack: The stack that ends with it, once there is one.
 */
struct step {
	u64 ip, sp, fp, slot;
	struct binary *binary;
	u64 address;
	int stack;
};

/**
 * struct known_thread - What is kept of a thread.
 * @steps: Its last whole stack, from the outermost frame in.
 * @nr_steps: How many.
 * @time: When the outer ones were read.
 * @script: The address of its state in the interpreter, or 0.
 */
struct known_thread {
	struct step *steps;
	int nr_steps;
	u64 time;
	u64 script;
};

struct known_call;
struct java_method;
struct python_code;

/**
 * struct walk - See above.
 * @stacks: Where the result goes.
 * @process: The thread's.
 * @tid: The thread.
 * @thread: What is kept of that.
 * @link: The register that may have the innermost return address, or 0.
 * @entry: From python__stack(): an address in the native frame of the innermost evaluator.
 * @memory: The thread's.
 * @steps: From the innermost outwards.
 * @calls: What calls.c has decided.
 * @methods: What hotspot.c has read.
 * @codes: What python.c has.
 * @nr_calls: How many.
 * @nr_methods: How many.
 * @nr_codes: How many.
 * @call_index: Of @calls.
 * @method_index: Of @methods.
 * @code_index: Of @codes.
 */
struct walk {
	struct stacks *stacks;
	struct process *process;
	int tid;
	struct known_thread *thread;
	u64 link, entry;
	struct memory memory;
	struct step *steps;
	struct known_call *calls;
	struct java_method *methods;
	struct python_code *codes;
	int nr_calls, nr_methods, nr_codes;
	struct index call_index, method_index, code_index;
};

/* walk.c: along the stack. */

#define MAX_STEPS	32768

/* Set the binary and address of @step from its @ip and @slot. False if no code is there. */
bool walk__locate(const struct walk *walk, struct step *step);

enum outcome { OUTCOME__CALLER, OUTCOME__OUTERMOST, OUTCOME__LOST };

enum outcome walk__step_out(struct walk *walk, const struct step *step, struct step *caller);
/* The outermost frame of the thread, without its stack pointer being known. */
bool walk__find_root(struct walk *walk, struct step *root);
/* Set the steps, by going from @root in to a system call. Returns how many, or 0. */
int walk__in_from(struct walk *walk, const struct step *root);

/* splice.c */

/* Add the innermost @nr steps to the stack @parent. */
int walk__add_steps(struct walk *walk, int parent, int nr);
/* Unwind from the first step. @time is the sample's, or 0 for a thread that stands still. */
int walk__stack(struct walk *walk, u64 time);

/* calls.c: what the instructions say. A stack is full of addresses from calls that have ended. */

enum call { CALL__NONE, CALL__POSSIBLE, CALL__CERTAIN };

/* Does the instruction before @caller call the function of @callee, or one that jumps to it? */
enum call calls__judge(struct walk *walk, const struct step *caller, const struct step *callee);
/* Does it call a function that makes a system call itself? Then @system is just after that. */
bool calls__system_call(struct walk *walk, const struct step *caller, struct step *system);
bool calls__is_return(struct walk *walk, const struct step *step);
/* The least that the function of @step has between its stack pointer and its return address. */
u64 calls__frame_size(const struct step *step);

/* python.c */

/* Can the process's Python frames be read? */
bool python__is_ready(struct walk *walk);
/* Is @step the native frame that runs Python's? */
bool python__is_evaluator(struct walk *walk, const struct step *step, const struct step *caller);
/* The thread's Python frames now, or 0. If it @is_running, a collection is one more frame. */
int python__stack(struct walk *walk, bool is_running);
bool python__is_gil(const struct process *process, u64 address);
void python__forget(struct walk *walk);
/* The line of the instruction at byte @offset, by a table in the format of co_linetable. */
int python__line(const u8 *table, size_t size, int first_line, s64 offset);

/* hotspot.c */

/* If @step is a frame of the JVM's interpreter, the stack in which @parent calls it; else 0. */
int hotspot__stack(struct walk *walk, int parent, const struct step *step);

#endif /* __PERF_ANALYSIS_SYMBOLS_WALK_H */
