/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SYMBOLS_PROCESS_H
#define __PERF_ANALYSIS_SYMBOLS_PROCESS_H

#include "analysis/symbols/binary.h"

/* A live process, as the unwinder knows it: where its code is, and what /proc says of it. */

/* Addresses that can be executed. @offset is that of @start, as a frame has it. */
struct code_range {
	u64 start, end, offset;
	struct binary *binary;
};

#define MAX_RUNTIME_FIELDS	20

/**
 * struct process - A forked child gets a copy of it.
 * @pid: Its number.
 * @ranges: In the order of their addresses.
 * @nr_ranges: How many.
 * @jit: The module of the code that is in no file, or NULL.
 * @language: What its runtime runs, or LANGUAGE__NATIVE.
 * @has_threads: More than its first have been seen.
 * @may_be_of_thread: It was forked by such a process, so it may not run on the first stack.
 * @runtime: What python.c or hotspot.c has found out.
 * @runtime.tried: It has looked, and need not again.
 * @runtime.binary: The interpreter, if its frames can be read.
 * @runtime.state: The address of its global state.
 * @runtime.state_size: And the size.
 * @runtime.start: The first address of the code that interprets.
 * @runtime.end: And its end.
 * @runtime.fields: The offsets of the members of its structures.
 */
struct process {
	int pid;
	struct code_range *ranges;
	int nr_ranges;
	struct binary *jit;
	enum language language;
	bool has_threads, may_be_of_thread;
	struct {
		bool tried;
		struct binary *binary;
		u64 state, state_size, start, end;
		u32 fields[MAX_RUNTIME_FIELDS];
	} runtime;
};

/* It takes the place of whatever was at those addresses. */
void process__map(struct process *process, struct stacks *stacks, const struct mapping *mapping);
void process__read_maps(struct process *process, struct stacks *stacks);
/* The binary that has the code at *@address, which is turned into a frame's address; or NULL. */
struct binary *process__resolve(const struct process *process, u64 *address);
/* The address of a symbol of the binary of @range, or 0. @size is optional. */
u64 code_range__symbol(const struct code_range *range, const char *name, u64 *size);
/* The global variable at @address, or NULL. */
struct symbol *process__variable(const struct process *process, u64 address);

/* Read /proc/@pid/@name, and end it with a NUL. Returns its length, which is 0 on an error. */
size_t process__file(int pid, const char *name, char *text, size_t size);
/* Field @number of /proc/@pid/stat, as proc_pid_stat(5) counts them; or 0. */
u64 process__stat_field(int pid, int number);
/* What the thread @tid is called in its own PID namespace. */
int process__inner_id(int tid);
/* Is the thread blocked? Then get the first argument of its system call. */
bool process__is_blocked(int tid, u64 *argument);

#define MEMORY__BLOCK_SIZE	2048
#define MEMORY__NR_BLOCKS	16

/**
 * struct memory - A process's memory for one unwinding: a copy of its stack, and the live rest.
 * @pid: The process, or one of its threads.
 * @start: The address of @copy.
 * @copy: From a sample, or NULL.
 * @size: Of @copy.
 * @addresses: Of what is in @blocks, or 0.
 * @blocks: What has been read. One system call serves many frames.
 */
struct memory {
	int pid;
	u64 start;
	const u8 *copy;
	size_t size;
	u64 addresses[MEMORY__NR_BLOCKS];
	u8 blocks[MEMORY__NR_BLOCKS][MEMORY__BLOCK_SIZE];
};

/* Forget what has been read. */
void memory__reset(struct memory *memory, int pid, u64 start, const void *copy, size_t size);
bool memory__read(struct memory *memory, u64 address, void *to, size_t size);
/* An unsigned number of 2, 4 or 8 bytes; 0 if it cannot be read. */
u64 memory__number(struct memory *memory, u64 address, int size);

#endif /* __PERF_ANALYSIS_SYMBOLS_PROCESS_H */
