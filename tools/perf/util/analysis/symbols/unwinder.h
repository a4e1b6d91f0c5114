/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SYMBOLS_UNWINDER_H
#define __PERF_ANALYSIS_SYMBOLS_UNWINDER_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

struct stacks;

/*
 * From the registers and memory of live threads to stacks. It follows each process's mappings, and
 * remembers the rule for each address, so that it keeps up with a busy program. An interpreter's
 * frames are put in place of the native frames that run them. No memory is kept. The frames get
 * their names, from perf maps too, with stacks__name().
 */
struct unwinder;

struct unwinder *unwinder__new(struct stacks *stacks);
void unwinder__delete(struct unwinder *unwinder);

/**
 * struct mapping - As PERF_RECORD_MMAP2 and /proc/PID/maps have it.
 * @start: Its first address.
 * @size: In bytes.
 * @offset: In the file.
 * @inode: Of the file, or 0.
 * @is_code: It can be executed.
 * @path: As the process sees it, or a name such as "[heap]" or "//anon".
 */
struct mapping {
	u64 start, size, offset, inode;
	bool is_code;
	const char *path;
};

/* What happens to processes, in order. */
void unwinder__map(struct unwinder *unwinder, int pid, const struct mapping *mapping);
/* For a process that was there before, or that only /proc shows. It may be called again. */
void unwinder__read_maps(struct unwinder *unwinder, int pid);
void unwinder__fork(struct unwinder *unwinder, int pid, int parent);
void unwinder__exec(struct unwinder *unwinder, int pid);
/* @last: the process has no other thread. Its first may well exit before the others. */
void unwinder__exit(struct unwinder *unwinder, int pid, int tid, bool last);

/* The registers that a sample is to have, for sample_regs_user. On x86, all general ones. */
u64 unwinder__registers(void);

/**
 * struct thread_sample - A sample, as the kernel wrote it.
 * @pid: The process.
 * @tid: The thread.
 * @time: In nanoseconds of CLOCK_MONOTONIC.
 * @age: How long ago that was.
 * @regs: Those of unwinder__registers(), in the order of their bits; NULL if there are none.
 * @stack: A copy of the user stack, from the stack pointer up.
 * @stack_size: How much of it there is.
 * @kernel: The kernel's part of the call chain, the innermost first.
 * @nr_kernel: How many.
 */
struct thread_sample {
	int pid, tid;
	u64 time, age;
	const u64 *regs;
	const void *stack;
	size_t stack_size;
	const u64 *kernel;
	int nr_kernel;
};

/* Each of these returns a stack, or 0 if it finds none. */
int unwinder__sample(struct unwinder *unwinder, const struct thread_sample *sample);
/* A blocked thread, by what /proc/PID/syscall shows. */
int unwinder__waiting(struct unwinder *unwinder, int pid, int tid, u64 sp, u64 ip);
/*
 * A thread that runs, and has had no sample for a while: the system call that it is in. During a
 * page fault, that is the last one that the faulting function made, if it has called nothing since.
 */
int unwinder__in_kernel(struct unwinder *unwinder, int pid, int tid);
/* A thread that runs, where there are no samples: the frames of its interpreter. */
int unwinder__running(struct unwinder *unwinder, int pid, int tid);

/* Are an interpreter's frames being read? Then a sample has to be unwound within a millisecond. */
bool unwinder__is_urgent(const struct unwinder *unwinder);
/* Copy from a process's memory. It is not stopped for that. False unless all of it is there. */
bool process__read(int pid, u64 address, void *to, size_t size);
/* The name of the global variable that has this address, or NULL. The stacks own it. */
const char *unwinder__variable(struct unwinder *unwinder, int pid, u64 address);
/* Is this futex part of an interpreter's global lock? */
bool unwinder__is_gil(struct unwinder *unwinder, int pid, u64 address);

#endif /* __PERF_ANALYSIS_SYMBOLS_UNWINDER_H */
