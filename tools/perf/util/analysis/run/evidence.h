/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_EVIDENCE_H
#define __PERF_ANALYSIS_EVIDENCE_H

#include <stdbool.h>

struct evlist;
struct perf_stat_config;
struct run;
struct target;

/*
 * What a gate needs before it may pass. It does not go by a list of what can go wrong: each run or
 * file has to be shown whole, so a path that forgets to say anything gives "cannot tell".
 */

/**
 * struct evidence - A zeroed one proves nothing.
 * @parts: How many runs or files the result is of.
 * @whole: How many of them were shown to be whole.
 * @flaw: What was wrong with the first that was not.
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
	int parts, whole;
	const char *flaw;
	double first_seconds[2];
	bool left_children, amended, has_usage, dropped;
	double unseen_faults;
	int undercounted, unwaited;
};

/**
 * struct experiment - What a run was meant to measure.
 * @target: The target.
 * @config: Its options, and the workload's resource usage.
 * @evlist: The events, with the counts of the run.
 * @argv: The workload, up to a NULL.
 */
struct experiment {
	const struct target *target;
	const struct perf_stat_config *config;
	struct evlist *evlist;
	const char * const *argv;
};

/*
 * A workload is whole if it ran to its end, on the same input as the others, while the events
 * were enabled. A window on -p or -a is whole if it lasted as long as was asked for.
 */
void evidence__add_run(struct evidence *evidence, const struct run *run,
		       const struct experiment *experiment);

/*
 * Did the measured run that has just ended repeat the work of the first of its @side? If not, this
 * returns why, and nothing can be told. Else NULL.
 */
const char *evidence__add_repeat(struct evidence *evidence, bool side,
				 const struct experiment *experiment);

/* A file was read to its end. The lines that it had to leave out are its view's gap. */
void evidence__add_file(struct evidence *evidence);

/* Why nothing can be told; NULL only if there were parts, and all were whole. */
const char *evidence__lack(const struct evidence *evidence);

/*
 * Why a measure of whole runs, other than their elapsed time, misses some of the work; or NULL.
 * @counted: it comes from counters, and not from the resource usage.
 */
const char *evidence__unseen(const struct evidence *evidence, bool counted);

/* Is the workload only there to say how long to measure the target for? */
bool experiment__is_timer(const struct experiment *experiment);

/* Have all the tasks of -p or -t exited? */
bool experiment__target_has_ended(const struct experiment *experiment);

#endif /* __PERF_ANALYSIS_EVIDENCE_H */
