/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SYMBOLS_WALK_H
#define __PERF_ANALYSIS_SYMBOLS_WALK_H

#include <elf.h>
#include "analysis/base/index.h"
#include "analysis/symbols/binary.h"
#include "analysis/symbols/unwinder.h"
#include "dwarf-regs.h"

/* One unwinding of one live thread, and what all have learnt. Only this folder includes it. */

#define IS_X86		(EM_HOST == EM_X86_64 || EM_HOST == EM_386)
#define FP_UNKNOWN	(~0ULL)
#define MAX_STEPS	32768
#define MAX_FIELDS	20
#define WALK_BLOCK_SIZE	2048
#define WALK_NR_BLOCKS	16

/* Addresses that can be executed. @offset is that of @start, as a frame has it. */
struct code_range {
	u64 start, end, offset;
	struct binary *binary;
};

/* A forked child gets a copy of it. */
struct process {
	int pid, word;
	/* In the order of their addresses. */
	struct code_range *ranges;
	int nr_ranges;
	/* The module of the code that is in no file, or NULL. */
	struct binary *jit;
	enum language language;
	/* One that was forked by a process with threads may not run on the first stack. */
	bool has_threads, may_be_of_thread;
	/*
	 * What python.c or hotspot.c has found: the @binary, if its frames can be read; its global
	 * @state; the code that interprets; and the offsets of the members of its structures.
	 */
	struct {
		bool tried;
		struct binary *binary;
		u64 state, state_size, start, end;
		u32 fields[MAX_FIELDS];
	} runtime;
};

/* A native frame. @slot is where on the stack @ip was found, or 0 if no call put it there. */
struct step {
	u64 ip, sp, fp, slot;
	struct binary *binary;
	u64 address;
	/* The stack that ends with it, once there is one. */
	int stack;
};

struct known_thread {
	/* Its last whole stack, from the outermost frame in; and when the outer ones were read. */
	struct step *steps;
	int nr_steps;
	u64 time;
	/* The address of its state in the interpreter, or 0. */
	u64 script;
};

struct walk {
	struct stacks *stacks;
	struct process *process;
	struct known_thread *thread;
	int tid;
	/* The register that may have the innermost return address, or 0. */
	u64 link;
	/* From python__stack(): an address in the native frame of the innermost evaluator. */
	u64 entry;
	/* From the innermost outwards. */
	struct step *steps;
	/* The sample whose copy of the stack comes before the live memory, or NULL. */
	const struct thread_sample *sample;
	/* What has been read of the live memory. One system call serves many frames. */
	u64 addresses[WALK_NR_BLOCKS];
	u8 blocks[WALK_NR_BLOCKS][WALK_BLOCK_SIZE];
	/* What calls.c, hotspot.c and python.c keep from one unwinding to the next. */
	struct known_call *calls;
	struct java_method *methods;
	struct python_code *codes;
	int nr_calls, nr_methods, nr_codes;
	struct index call_index, method_index, code_index;
};

/* process.c. A mapping takes the place of whatever was at those addresses. */
void process__map(struct process *process, struct stacks *stacks, const struct mapping *mapping);
void process__read_maps(struct process *process, struct stacks *stacks);
/* The address of a symbol of the binary of @range, or 0. @size is optional. */
u64 code_range__symbol(const struct code_range *range, const char *name, u64 *size);
/* The name of the global variable at @address, or NULL. */
const char *process__variable(const struct process *process, u64 address);
/* Read /proc/@pid/@name, and end it with a NUL. Returns its length, which is 0 on an error. */
size_t process__file(int pid, const char *name, char *text, size_t size);
/* Field @number of /proc/@pid/stat, as proc_pid_stat(5) counts them; or 0. */
u64 process__stat_field(int pid, int number);
/* What the thread @tid is called in its own PID namespace. */
int process__inner_id(int tid);
/* Is the thread blocked? Then get the first argument of its system call. */
bool process__is_blocked(int tid, u64 *argument);
/* Set the binary and address of @step from its @ip and @slot. False if no code is there. */
bool walk__locate(const struct walk *walk, struct step *step);
/* Forget what has been read of the memory. @sample is optional. */
void walk__read_anew(struct walk *walk, const struct thread_sample *sample);
bool walk__read(struct walk *walk, u64 address, void *to, size_t size);
/* The word at @address, or at one of the runtime's fields of @object; 0 if it cannot be read. */
u64 walk__word(struct walk *walk, u64 address);
u64 walk__member(struct walk *walk, u64 object, int field);

/* walk.c */
enum outcome { OUTCOME__CALLER, OUTCOME__OUTERMOST, OUTCOME__LOST };
enum outcome walk__step_out(struct walk *walk, const struct step *step, struct step *caller);
/* Add the innermost @nr steps to the stack @parent. */
int walk__add_steps(struct walk *walk, int parent, int nr);
/* The stack from the first step outwards. */
int walk__outwards(struct walk *walk);
/* Without the stack pointer: the stack from the outermost frame in to a system call, or 0. */
int walk__inwards(struct walk *walk);

/* calls.c: what the instructions say. A stack is full of addresses from calls that have ended. */
enum call { CALL__NONE, CALL__POSSIBLE, CALL__CERTAIN };
/* Does the instruction before @caller call the function of @callee, or one that jumps to it? */
enum call calls__judge(struct walk *walk, const struct step *caller, const struct step *callee);
/* Does it call a function that makes a system call itself? Then @system is just after that. */
bool calls__system_call(struct walk *walk, const struct step *caller, struct step *system);
/* Is there a call just before @step? If it is known of what, the optional @target is set. */
bool calls__is_return(struct walk *walk, const struct step *step, u64 *target);
/* The least that the function of @step has between its stack pointer and its return address. */
u64 calls__frame_size(const struct step *step);

/* python.c. Can the process's Python frames be read? */
bool python__is_ready(struct walk *walk);
/* Unwind as far as the native frame that runs Python's. Returns how many are below it, or -1. */
int python__steps_below(struct walk *walk);
/* The thread's Python frames now, or 0. If it @is_running, a collection is one more frame. */
int python__stack(struct walk *walk, bool is_running);
bool python__is_gil(const struct process *process, u64 address);
void python__forget(struct walk *walk);
/* The line of the instruction at byte @offset, by a table in the format of co_linetable. */
int python__line(const u8 *table, size_t size, int first_line, s64 offset);

/* If @step is a frame of the JVM's interpreter, the stack in which @parent calls it; else 0. */
int hotspot__stack(struct walk *walk, int parent, const struct step *step);

#endif /* __PERF_ANALYSIS_SYMBOLS_WALK_H */
