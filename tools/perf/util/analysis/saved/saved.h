/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SAVED_SAVED_H
#define __PERF_ANALYSIS_SAVED_SAVED_H

#include "analysis/core/readings.h"

/*
 * A file of saved output as a stream of rounds, each the counts of one run or interval. It holds
 * one round at a time, and has one ready as soon as its last line is there. The layouts are those
 * of stat-display.c from perf 3.x on; see CSV FORMAT and JSON FORMAT in perf-stat(1). Any other
 * line is passed over.
 */

/**
 * struct saved_row - One count. Equal strings are one pointer, and last as long as the file.
 * @label: The event.
 * @unit: Or empty.
 * @cgroup: Or empty.
 * @scope: Such as "CPU3" or "S0-D0-C1", or empty.
 * @timestamp: The end of its interval, or NaN.
 * @value: As printed, so already scaled; NaN if it was not counted.
 * @noise: The standard error of -r in percent, or NaN.
 * @running: Nanoseconds on a counter, or NaN.
 * @share: Percent of the time on a counter, or NaN.
 * @utilized: The "CPUs utilized" beside it, or NaN.
 * @nr_cpus: The "ctrs" column, or 0.
 * @has_fraction: It was printed with decimals.
 * @unsupported: It says <not supported>.
 * @invalid: This perf found it invalid, perhaps on one CPU of the sum.
 * @certain: It is surely perf's, not a workload's line of the same shape.
 * @mark: If not 0, @value took this for a thousands separator, and it may be the decimal mark.
 */
struct saved_row {
	const char *label, *unit, *cgroup, *scope;
	double timestamp, value, noise, running, share, utilized;
	int nr_cpus;
	bool has_fraction, unsupported, invalid, certain;
	char mark;
};

/* Is it no count but a sender's percentage? Its label is then "%node" or "%node@pmu". */
static inline bool saved_row__is_share(const struct saved_row *row)
{
	return *row->label == '%';
}

static inline bool saved_row__same(const struct saved_row *a, const struct saved_row *b)
{
	return a->label == b->label && a->cgroup == b->cgroup && a->scope == b->scope;
}

/* What a file says of a run, beside its counts. What it does not say is 0, or empty. */
struct saved_facts {
	char title[1024], model[64];
	int runs;
	double seconds, seconds_noise, user_seconds, system_seconds, peak_memory;
	enum smt_state smt;
	bool started;	/* it follows perf's "# started on", so it is from the start of a run */
	bool arm;	/* its shares are spelt as only Arm's are */
};

/**
 * struct saved_round - The counts of one run or interval.
 * @rows: In the order of the file.
 * @nr: How many.
 * @timestamp: Or NaN.
 * @facts: The rest of what the file says.
 * @side: In a diff, '-' or '+'; else 0.
 */
struct saved_round {
	struct saved_row *rows;
	int nr;
	double timestamp;
	struct saved_facts facts;
	char side;
};

/* @name is for messages, and @model to recognise labels by. */
struct saved_file *saved_file__new(int fd, const char *name, const struct cpu_model *model);
void saved_file__delete(struct saved_file *file);

/* 1 with a round that lasts until the next call; 0 at the end; -1 after printing an error. */
int saved_file__next(struct saved_file *file, struct saved_round *round);

/* What has been read so far and could not be used; or empty. */
const char *saved_file__gap(const struct saved_file *file);

/* The ends of the two intervals after the round in hand, as far as they have been read; or NaN. */
void saved_file__peek(const struct saved_file *file, double ends[2]);

#endif /* __PERF_ANALYSIS_SAVED_SAVED_H */
