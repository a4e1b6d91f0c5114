/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_RECORD_PROC_H
#define __PERF_ANALYSIS_RECORD_PROC_H

#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <linux/types.h>

/* What /proc says of a thread; see proc(5). Each function returns false if it says nothing. */

/* Nanoseconds on a clock, or 0 if there is no such clock. */
u64 clock__read(clockid_t clock);
/* Nanoseconds on the clock of the events, which is in no time namespace. */
u64 proc__now(void);
/* By how much the monotonic clock of a process is ahead, in its time namespace. */
s64 proc__clock_offset(int pid);

/*
 * Write /proc/@pid/task/@tid/@name to @path, which has PATH_MAX bytes, and return that. With @tid 0
 * it is the process's, and with @pid 0 too the machine's.
 */
char *proc__path(char *path, int pid, int tid, const char *name);
/* Read such a file as a string, which is empty if it cannot. Returns the length. */
size_t proc__read(int pid, int tid, const char *name, char *text, size_t size);
/* Likewise, but it returns the time that the text is of. */
u64 proc__read_timed(int pid, int tid, const char *name, char *text, size_t size);
/* The numbers in /proc, or with a @pid those of its threads. The caller frees the array. */
int proc__list(int pid, int **numbers);

/* From "stat". */
struct proc_stat {
	char state;		/* such as 'R' */
	bool exiting;		/* it is in do_exit() */
	int cpu;		/* where it last ran, or waits to */
	u64 user, system;	/* in clock ticks */
};

bool proc__stat(int pid, int tid, struct proc_stat *stat);

/* From "schedstat": nanoseconds on a CPU and on a run queue, how often it got a CPU, and when. */
struct proc_schedstat {
	u64 run, delay, turns, time;
};

bool proc__schedstat(int pid, int tid, struct proc_schedstat *stat);

/* From "status": the process of a thread, and the parent of that. */
bool proc__family(int tid, int *pid, int *parent);
/* From "comm", into room for PROC__NAME_SIZE bytes. */
#define PROC__NAME_SIZE 17
bool proc__name(int pid, int tid, char *name);
/* The command line of a process, with its secrets masked, for the caller to free; or NULL. */
char *proc__command(int pid);

/* The folder of the cgroup that rations a thread's CPU time, for the caller to free; or NULL. */
char *proc__cgroup(int pid, int tid);
/* For how many nanoseconds that and its ancestors have been throttled, summed over the CPUs. */
u64 cgroup__throttled(const char *cgroup);

/**
 * struct socket_ends - The other end of another process's socket.
 * @name: Its address and port, or its path.
 * @peer: For a Unix socket, the process there; or 0.
 * @inode: Within this machine, that of the socket there; or 0.
 * @port: For TCP, that of this end.
 * @accepted: The other end is a client of this one.
 */
struct socket_ends {
	char name[128];
	int peer;
	u64 inode;
	unsigned int port;
	bool accepted;
};

/*
 * These take the right to trace that process. What is not known stays as it is. For TCP,
 * @inode and @accepted take a @search of all sockets, which is slow.
 */
void socket__read_ends(int pid, int fd, bool search, struct socket_ends *ends);
/* Nanoseconds since a TCP connection last sent data, or -1 if it is none. */
s64 socket__silent_for(int pid, int fd);
/* Does Nagle's algorithm hold a small write back, until the one before is acknowledged? */
bool socket__holds_back(int pid, int fd);

#endif /* __PERF_ANALYSIS_RECORD_PROC_H */
