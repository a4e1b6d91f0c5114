/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_TABLE_H
#define __PERF_ANALYSIS_TABLE_H

#include <stdbool.h>
#include <linux/types.h>
#include <linux/perf_event.h>

/* The counts file. Its format is at the head of table.c. */

#define ANY (-1)

struct row {
	int type;		/* PERF_TYPE_*; RAW stands for any core PMU */
	__u64 config;
	long config1;
	int pmu, cpu, run, interval;
	char level;		/* 'u' or 'k' for a count of only that */
	bool unsupported;
	__u64 value;
	double running;		/* percent, or ANY for what the counters allow */
};

struct table {
	struct row *rows;
	int nr;
	double seconds, other;
	int counters, paranoid, watchdog, stall_width, pebs, files;
	/* The rough mode's seed, or 0; and the machine and workload that it simulates. */
	int rough, width, threads;
	double asleep, sibling, e_cores, idle, kernel;
};

/* The file is $REPLAY_COUNTS, and $REPLAY_SETTINGS are lines to read before it. */
const struct table *table__get(void);

/* The last row that matches, or NULL. With @interval ANY, also those of one interval. */
const struct row *table__find(const struct row *wanted);

#endif /* __PERF_ANALYSIS_TABLE_H */
