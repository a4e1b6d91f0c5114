/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PROBES_PROBES_H
#define __PERF_ANALYSIS_PROBES_PROBES_H

#include <linux/types.h>
#include <stdbool.h>

struct thread_sample;
struct trace;
struct trace_entry;
struct unwinder;

/*
 * Why a hot instruction is slow, without a PMU. The clock's samples say which instructions are
 * hot, and a short burst of a hardware breakpoint gives a branch's outcomes or a load's addresses.
 * All calls are from the recorder's thread, and none waits.
 */
struct probes;

enum probing {
	PROBING__NONE,		/* only what the samples and the instructions themselves show */
	PROBING__BRIEF,		/* a burst lasts at most a millisecond: for services and regions */
	PROBING__FULL,
};

struct probes *probes__new(struct trace *trace, struct unwinder *unwinder, enum probing probing);
void probes__delete(struct probes *probes);
/* From now on; the recorder calls it when it learns that the program marks regions. */
void probes__be_brief(struct probes *probes);

/* Take a sample of the clock in user space, which the trace has as @event. */
void probes__sample(struct probes *probes, const struct thread_sample *sample,
		    const struct trace_entry *event);
/* Start and collect bursts. Returns in how many nanoseconds it wants the next step, or 0. */
u64 probes__step(struct probes *probes, u64 now);

/*
 * Once the run is over: add a TRACE__PROBED for each burst, move each sample to the instruction
 * that it waited for, and give the frames their names, instruction and why.
 */
void probes__finish(struct probes *probes);

#endif /* __PERF_ANALYSIS_PROBES_PROBES_H */
