/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_RECORD_RECORDER_H
#define __PERF_ANALYSIS_RECORD_RECORDER_H

#include <linux/types.h>
#include <stdbool.h>

#include "analysis/probes/probes.h"

struct evlist;
struct perf_cpu_map;
struct perf_thread_map;
struct trace;

/*
 * Records a live program into a trace, in a thread of its own. It needs no privilege; where
 * perf_event_open() is refused, it makes do with /proc. It writes no file and sends no signal, so
 * the program runs on whatever becomes of the recording.
 */
struct recorder;

/**
 * struct recorder_setup - What to record.
 * @workload: A child that has yet to exec, from when it does; or 0.
 * @threads: Otherwise these, from now.
 * @cpus: Instead of either: only samples, of all that runs on these.
 * @cgroup: With @cpus, the descriptor of a cgroup to keep to; or 0.
 * @only_threads: Those are not all the threads of their processes, as with -t.
 * @inherit: Their threads and children too: those that they have, and those that they start.
 * @stacks: Unwind samples and waits, and name commands and objects. Else it is for the tree only.
 * @user_only: Take no samples in the kernel, even if that is allowed.
 * @period: Of the clock's samples in nanoseconds, or 0 for the usual one.
 * @probing: With @stacks: see probes.h.
 * @counters: With @stacks: optional events to sample too, each with its period or frequency.
 */
struct recorder_setup {
	int workload;
	struct perf_thread_map *threads;
	struct perf_cpu_map *cpus;
	int cgroup;
	bool only_threads, inherit, stacks, user_only;
	u64 period;
	enum probing probing;
	struct evlist *counters;
};

/* Returns NULL, and sets errno, if not even /proc shows the target. */
struct recorder *recorder__start(const struct recorder_setup *setup);
/* If it has no counters yet, sample these on the threads that there are now. 0 or -errno. */
int recorder__sample(struct recorder *recorder, struct evlist *counters);
/* List the threads that there are now. Returns how many; the caller frees @tids. */
int recorder__threads(struct recorder *recorder, int **tids);
/* Look in /proc now: the workload has exited, and is about to be reaped. */
void recorder__look(struct recorder *recorder);
/* The counters were enabled or disabled. If they ever are off, the trace has TRACE__ENABLED. */
void recorder__enable(struct recorder *recorder, bool enabled);

/*
 * For intervals and live views: hold the recorder, and get the trace since the start or the last
 * recorder__resume(), with its frames named. That call starts the trace afresh.
 */
struct trace *recorder__hold(struct recorder *recorder);
void recorder__resume(struct recorder *recorder);

/* Optional: end the trace now, and leave the naming of its frames to the next call. */
void recorder__end(struct recorder *recorder);
/* Stop, and free the recorder. @exited: the workload ended by itself. The caller owns the trace. */
struct trace *recorder__stop(struct recorder *recorder, bool exited);

#endif /* __PERF_ANALYSIS_RECORD_RECORDER_H */
