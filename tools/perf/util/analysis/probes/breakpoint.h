/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PROBES_BREAKPOINT_H
#define __PERF_ANALYSIS_PROBES_BREAKPOINT_H

#include <linux/types.h>
#include <stdbool.h>

struct perf_event_mmap_page;
struct regs_dump;

/* The most passes that one breakpoint can record. */
#define MAX_PASSES 128

/*
 * A hardware breakpoint that records a thread's registers just before an instruction, a few times
 * over. It needs no privilege, sends no signal, and stops by itself whatever becomes of perf.
 */
struct breakpoint {
	int fd;
	struct perf_event_mmap_page *page;
	u64 read;
};

/* Returns 0 or -errno. */
int breakpoint__set(struct breakpoint *breakpoint, int tid, u64 address, int passes);
/* Has it recorded so many? */
bool breakpoint__has(const struct breakpoint *breakpoint, int passes);
void breakpoint__stop(struct breakpoint *breakpoint);
/* The next pass, with its time on CLOCK_MONOTONIC. @regs lasts until the breakpoint is removed. */
bool breakpoint__next(struct breakpoint *breakpoint, u64 *time, struct regs_dump *regs);
void breakpoint__remove(struct breakpoint *breakpoint);

#endif /* __PERF_ANALYSIS_PROBES_BREAKPOINT_H */
