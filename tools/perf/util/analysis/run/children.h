/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_RUN_CHILDREN_H
#define __PERF_ANALYSIS_RUN_CHILDREN_H

#include <stdbool.h>
#include <sys/types.h>

struct rusage;

/* The children of perf: shell commands, and the processes that a workload leaves behind. */

/* Is it a child of perf that has not ended? */
bool child__is_alive(pid_t pid);
/* Send SIGTERM to it and to all that it has started, later SIGKILL, and reap it as wait4() does. */
void child__end(pid_t pid, int *status, struct rusage *usage);

/*
 * Run a shell command that is not measured. Returns its exit status, or 128 and a signal. A signal
 * that asks perf to end first ends the command, and all that it has started.
 */
int run_shell(const char *command);

/* Before a workload is forked: have perf adopt its orphans. */
void orphans__adopt(void);
/* For the handler of SIGCHLD: reap them as init would, since the workload may wait for that. */
void orphans__reap(pid_t workload);
/* Adopt no more, and add their resource usage to @usage. With @look: are any still running? */
bool orphans__release(struct rusage *usage, bool look);

#endif /* __PERF_ANALYSIS_RUN_CHILDREN_H */
