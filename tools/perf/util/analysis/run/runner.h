/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_RUNNER_H
#define __PERF_ANALYSIS_RUNNER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

struct evlist;
struct input;

/*
 * Every run of a workload goes through the runner, whether it is counted or sampled. The runner
 * gives each the same input, and says how each ended.
 */

enum run_end {
	RUN__REFUSED,		/* the events could not be opened, so the workload did not run */
	RUN__INTERRUPTED,	/* perf was asked to end */
	RUN__FAILED,		/* the workload failed, or --pre or --post did */
	RUN__NO_INPUT,		/* its input could not be kept for it */
	RUN__DONE,
};

/**
 * struct run - What is known of one run. A zeroed one did not happen.
 * @end: How it ended.
 * @status: The exit status that says so: the workload's, or 128 and a signal.
 * @error: For RUN__NO_INPUT, the errno.
 * @pid: The workload of a counted run; -1 if there is only a target.
 * @clock_seconds: With the runner's @own_clock, the CPU time that counters could see; else 0.
 * @stolen_seconds: With it, what interrupts and a hypervisor took from all CPUs meanwhile.
 * @started: It was let go.
 * @counted: The events were enabled at some time before it ended.
 * @outlived: The workload was still there when the counting stopped.
 * @signalled: A signal stopped the counting, and not the end of the workload or of the window.
 * @left_children: Processes that it started were still there after it; see struct runner.
 */
struct run {
	enum run_end end;
	int status, error;
	pid_t pid;
	double clock_seconds, stolen_seconds;
	bool started, counted, outlived, signalled, left_children;
};

/**
 * struct run_watcher - What follows counted runs beside the counters. All but @start are optional.
 * @begin: The workload is about to be forked.
 * @start: The workload @pid exists and has not yet called exec(); with no workload it is -1.
 *         Returns 0, or -1 after printing an error, and the run is then refused.
 * @enable: The counters were enabled or disabled: at the start, or later for -D and --control.
 * @tick: Called every @tick_ms by the thread that prints intervals; and
 *        as a rule once more when the workload has exited, before it is reaped.
 * @end: Follows each @start that returned 0: after the run's time is taken, before its last
 *       counts are read.
 * @tick_ms: Read before each wait.
 */
struct run_watcher {
	void (*begin)(struct run_watcher *watcher);
	int (*start)(struct run_watcher *watcher, pid_t pid);
	void (*enable)(struct run_watcher *watcher, bool enabled);
	void (*tick)(struct run_watcher *watcher);
	void (*end)(struct run_watcher *watcher);
	int tick_ms;
};

/**
 * struct runner - Set the members up to @watcher, and zero the rest.
 * @interrupted: The signal that asked perf to end, or 0.
 * @pre: From --pre, or NULL.
 * @post: From --post, or NULL.
 * @timeout: From --timeout, in milliseconds; or 0.
 * @input: From input__new(), if there are to be several runs; or NULL.
 * @mind_children: Find out whether a counted workload leaves processes behind. perf then adopts
 *                 its orphans, so runner__reap() has to be called.
 * @usage: With @mind_children, the workload's resource usage, to which its orphans' is added.
 * @own_clock: Count the workload's task-clock from its exec(), whatever its events are.
 * @amends_counts: The events cover what @usage does, so it can stand in for some: see usage.h.
 * @watcher: Or NULL. It may be changed between runs.
 * @run: The run in hand, or the last.
 * @clock: The descriptor of the event of @own_clock, if above 0.
 * @watching: @watcher has started and not ended.
 * @pidfd: While @watching, readable once the workload has exited; or -1.
 */
struct runner {
	const atomic_int *interrupted;
	const char *pre, *post;
	unsigned int timeout;
	struct input *input;
	bool mind_children, own_clock, amends_counts;
	struct rusage *usage;
	struct run_watcher *watcher;
	struct run run;
	int clock;
	bool watching;
	int pidfd;
};

/*
 * Before any file is opened: put /dev/null in the place of a standard descriptor that is closed,
 * or the next file would get what is meant for it. For a child it stays closed.
 */
void runner__reserve_standard_fds(void);

void runner__exit(struct runner *runner);

/*
 * Run a shell command that is not measured. Returns its exit status, or 128 and a signal. A signal
 * that asks perf to end first ends the command.
 */
int runner__shell(const char *command);

/* End the child @pid and all that descends from it, and wait for that. */
void runner__end_family(pid_t pid);

/* The steps of a counted run, in the order in which builtin-stat.c takes them. */

/* Before the workload is forked. Returns 0 or -1, as does the next. */
int runner__begin(struct runner *runner);

/* The events are open, and the workload @pid is about to be let go. */
int runner__release(struct runner *runner, pid_t pid);

void runner__enable(struct runner *runner, bool enabled);

/* evlist__poll(), during which the watcher gets its ticks. It may time out as the workload ends. */
int runner__poll(struct runner *runner, struct evlist *evlist, int timeout_ms);

/* For the handler of SIGCHLD: reap the workload's orphans as init would, since it may wait. */
void runner__reap(struct runner *runner);

/* perf has stopped following the run. @signalled: a signal may be why. */
void runner__stop(struct runner *runner, bool signalled);

/* The run's time has been taken. */
void runner__end(struct runner *runner);

/* Set the run's end from what run_perf_stat() returned, whichever step that came from. */
enum run_end runner__finish(struct runner *runner, int status);

#endif /* __PERF_ANALYSIS_RUNNER_H */
