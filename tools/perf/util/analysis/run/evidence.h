/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_RUN_EVIDENCE_H
#define __PERF_ANALYSIS_RUN_EVIDENCE_H

#include <stdbool.h>
#include <sys/types.h>

struct evlist;
struct perf_stat_config;
struct rusage;
struct target;

/*
 * What a gate needs before it may pass. It does not go by a list of what can go wrong: each run or
 * file has to be shown whole, so a path that forgets to say anything gives "cannot tell".
 */

/**
 * struct run - What is known of one run.
 * @argv: The workload, up to a NULL.
 * @target: What was measured.
 * @config: The options, and the workload's resource usage.
 * @evlist: The events, with the counts of the run.
 * @pid: The workload; -1 if there is only a target.
 * @status: 0 if it ended well. Else the workload's exit status, or 128 and a signal.
 * @user_seconds: From the resource usage, as is @system_seconds.
 * @system_seconds: See @user_seconds.
 * @clock: While the run has a clock of its own, its descriptor; else 0.
 * @clock_seconds: By that clock, the CPU time that counters could see; else 0.
 * @stolen_seconds: With it, what interrupts and a hypervisor took from all CPUs meanwhile.
 * @started: It was let go.
 * @counted: The events were enabled at some time before it ended.
 * @outlived: The workload was still there when the counting stopped.
 * @signalled: A signal stopped the counting, and not the end of the workload or of the window.
 * @left_children: Processes that it started were still there after it.
 */
struct run {
	const char **argv;
	const struct target *target;
	const struct perf_stat_config *config;
	struct evlist *evlist;
	pid_t pid;
	int status;
	double user_seconds, system_seconds;
	int clock;
	double clock_seconds, stolen_seconds;
	bool started, counted, outlived, signalled, left_children;
};

/* Count the workload's task-clock from its exec(), whatever its events are. */
void run__start_clock(struct run *run);
void run__stop_clock(struct run *run);

/* Is the workload only there to say how long to measure the target for? */
bool target__is_timed_by(const struct target *target, const char * const *argv);
/* Have all the tasks of -p or -t exited? */
bool target__has_ended(const struct target *target, struct evlist *evlist);

/*
 * Without privilege perf falls back to counting user space. That has none of a task's context
 * switches, nor the faults of a read() into fresh memory. But the kernel tells any parent of both.
 * Is it one of those events?
 */
bool usage__has(unsigned int type, unsigned long long config);
/* Give each such event that fell back the count of @usage, and its name and levels as typed. */
void usage__amend(const struct rusage *usage, struct evlist *evlist);

/**
 * struct evidence - A zeroed one proves nothing.
 * @parts: How many runs the result is of; or files, each read to its end.
 * @flaw: What was wrong with the first run that was not whole.
 * @first_seconds: For each of two commands, the CPU time of its first measured run; or 0.
 * @left_children: A workload left processes behind, which went on after it.
 * @amended: Faults and switches that fell back to user space are from the resource usage.
 * @has_usage: The events followed a workload whose resource usage is known.
 * @dropped: A workload is a program whose counters the kernel drops.
 * @unseen_faults: With @has_usage, the most that an event which fell back has missed in a run.
 * @undercounted: How many runs used far more CPU time than their counters were enabled for.
 * @unwaited: In how many the counters saw far more CPU time than the resource usage has.
 */
struct evidence {
	int parts;
	const char *flaw;
	double first_seconds[2];
	bool left_children, amended, has_usage, dropped;
	double unseen_faults;
	int undercounted, unwaited;
};

/*
 * A workload is whole if it ran to its end, on the same input as the others, while the events
 * were enabled. A window on -p or -a is whole if it lasted as long as was asked for.
 */
void evidence__add_run(struct evidence *evidence, const struct run *run);

/* Did a measured run repeat the work of the first of its @side? If not, that is a flaw. */
bool evidence__add_repeat(struct evidence *evidence, bool side, const struct run *run);

/* Why nothing can be told; NULL only if there were parts, and all were whole. */
const char *evidence__lack(const struct evidence *evidence);

/*
 * Why a measure of whole runs, other than their elapsed time, misses some of the work; or NULL.
 * @counted: it comes from counters, and not from the resource usage.
 */
const char *evidence__unseen(const struct evidence *evidence, bool counted);

#endif /* __PERF_ANALYSIS_RUN_EVIDENCE_H */
