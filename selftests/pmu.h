/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERF_STAT_PMU_H
#define PERF_STAT_PMU_H

#include <stdbool.h>
#include <linux/types.h>
#include <linux/perf_event.h>

#define CMASK(n)		((__u64)(n) << 24)
/* With this bit, an event is one of enum perf_hw_id; without it, an encoding. */
#define GENERIC			0x8000000000000000ULL
#define MAX_GROUP		5

/* Encodings, from tools/perf/pmu-events/arch/x86. */
#define CYCLES			0x003c
#define UOPS_NOT_DELIVERED	0x019c
#define STALLS_TOTAL		(0x04a3 | CMASK(4))
#define DSB_UOPS		0x0879
#define UOPS_ISSUED		0x010e
#define RECOVERY_CYCLES		0x010d
#define RETIRE_SLOTS		0x02c2
#define SLOTS			0x0400
#define PERF_METRIC(byte)	(0x8000 + ((byte) << 8))

/**
 * struct cpu - This CPU.
 * @width: Slots in a cycle, or 0 if it is not one that the encodings above are for.
 * @no_counters: Why nothing can be counted, or NULL.
 * @obstacle: Why the tests of those encodings cannot run, or NULL.
 */
struct cpu {
	int width;
	const char *no_counters, *obstacle;
};

const struct cpu *this_cpu(void);

struct reading {
	__u64 value, enabled, running;
};

/*
 * Open an event on this task, in user space only, which needs no privilege. A leader, with
 * @leader -1, starts disabled. Returns the descriptor, or -1 and errno.
 */
int counter_open(__u64 event, int leader, bool inherit);

/* Start or stop the group of @leader. */
void counter_enable(int leader, bool on);
struct reading counter_read(int fd);

/* The value, scaled up for the time that it was off the counters. */
double counter_scaled(int fd);

/*
 * Count a group of events over the workload @name, and give each count as a ratio to the first.
 * Returns 0, or -errno if one does not open. They stay open until the test's process ends.
 */
int count_group(const char *name, const __u64 *events, int nr, double *ratios);

/* Returns the exit status of @run, the harness; but with an @obstacle, skipping all is no pass. */
int run_tests(int (*run)(int argc, char **argv), const char *obstacle, int argc, char **argv);

#endif /* PERF_STAT_PMU_H */
