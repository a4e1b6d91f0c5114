/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_RECORD_PROC_H
#define __PERF_ANALYSIS_RECORD_PROC_H

#include <stdbool.h>
#include <sys/types.h>
#include <time.h>
#include <linux/types.h>

/* What /proc says of a thread; see proc(5). Each function returns false if it says nothing. */

/* Nanoseconds on a clock, or 0 if there is no such clock. */
u64 clock__read(clockid_t clock);
/* Nanoseconds on the clock of the events, which is in no time namespace. */
u64 proc__now(void);

/* Read /proc/@pid/task/@tid/@name, or with @tid 0 the process's. Sets errno if it cannot. */
bool proc__read(int pid, int tid, const char *name, char *text, size_t size);

/**
 * struct proc_stat - From "stat".
 * @state: Such as 'R'.
 * @exiting: It is in do_exit().
 * @cpu: Where it last ran, or waits to.
 * @user: Its clock ticks in user space.
 * @system: And in the kernel.
 */
struct proc_stat {
	char state;
	bool exiting;
	int cpu;
	u64 user, system;
};

bool proc__stat(int pid, int tid, struct proc_stat *stat);

/* From "schedstat": nanoseconds on a CPU and on a run queue, and how often it got a CPU. */
struct proc_schedstat {
	u64 run, delay, turns;
};

bool proc__schedstat(int pid, int tid, struct proc_schedstat *stat);

/* From "status": the process of a thread, and the parent of that. */
bool proc__family(int tid, int *pid, int *parent);

/* From "io": how many calls read and wrote, and the bytes that they moved. */
struct proc_io {
	u64 nr_reads, nr_writes, bytes_read, bytes_written;
};

bool proc__io(int pid, int tid, struct proc_io *io);

/* From "comm", into room for PROC__NAME_SIZE bytes. */
#define PROC__NAME_SIZE 17
bool proc__name(int pid, int tid, char *name);

/* The words of a process, up to a NULL, in one block that the caller frees; or NULL. */
const char **proc__command(int pid);

/* By how much the monotonic clock of a process is ahead, in its time namespace. */
s64 proc__clock_offset(int pid);

/* The numbers in /proc, or with a @pid those of its threads. The caller frees the array. */
int proc__list(int pid, int **numbers);
/* The number that the newest thread of the machine got, or 0. */
int proc__newest(void);

/* The machine's clock ticks so far in which a CPU worked, and in which the hypervisor had it. */
bool proc__steal(u64 *busy, u64 *stolen);

#endif /* __PERF_ANALYSIS_RECORD_PROC_H */
