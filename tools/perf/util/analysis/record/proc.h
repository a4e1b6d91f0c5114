/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_WALL_PROC_H
#define __PERF_ANALYSIS_WALL_PROC_H

#include <stdbool.h>
#include <sys/types.h>

#include "analysis/wall/event.h"

/* What /proc says of a thread; see proc(5). Each function returns false if it says nothing. */

/* Nanoseconds on the clock of the events. */
u64 proc__now(void);

/* Read /proc/@pid/task/@tid/@name, or with @tid 0 the process's. Sets errno if it cannot. */
bool proc__read(int pid, int tid, const char *name, char *text, size_t size);

/**
 * struct proc_stat - From "stat".
 * @state: Such as 'R'.
 * @exiting: It is in do_exit().
 * @cpu: Where it last ran, or waits to.
 * @user: Clock ticks, with those of the children that it has reaped.
 * @system: Likewise.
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

/* The process of a thread, or 0. */
int proc__process_of(int tid);

/* The machine's clock ticks so far in which a CPU worked, and in which the hypervisor had it. */
bool proc__steal(u64 *busy, u64 *stolen);

/**
 * struct wall_call - Where a blocked thread is.
 * @nr: Its system call, or -1 for a page fault.
 * @args: The call's arguments.
 * @sp: Its stack pointer; 0 if /proc hides all this.
 * @ip: The address after the call.
 */
struct wall_call {
	long nr;
	u64 args[6], sp, ip;
};

#define PROGRAM__MAX_PIDS	64
#define PROGRAM__MAX_PIPES	32
#define PROGRAM__MAX_FUTEXES	64

/**
 * struct program - What it takes to tell a program's waits apart. A zeroed one is empty.
 * @pids: Its processes.
 * @nr_pids: How many.
 * @nr_unlisted: How many more there was no room for.
 * @pipes: Private: who had the other end of some pipes, and when.
 * @futexes: Private: by thread, the last one that may be a mutex.
 */
struct program {
	int pids[PROGRAM__MAX_PIDS], nr_pids, nr_unlisted;
	struct known_pipe {
		ino_t inode;
		int pid, kind;
		u64 time;
	} pipes[PROGRAM__MAX_PIPES];
	u64 futexes[PROGRAM__MAX_FUTEXES];
};

void program__add(struct program *program, int pid);
void program__remove(struct program *program, int pid);

/* Given the @pid and @tid of @poll, set its @kind, @value and @flags. False if it does not wait. */
bool program__poll(struct program *program, struct wall_event *poll, struct wall_call *call);

#endif /* __PERF_ANALYSIS_WALL_PROC_H */
