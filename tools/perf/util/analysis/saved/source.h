/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SAVED_SOURCE_H
#define __PERF_ANALYSIS_SAVED_SOURCE_H

#include "analysis/saved/layout.h"
#include "analysis/source/source.h"

/**
 * struct saved_source - A file of saved output. Set what is above @reader, and zero the rest.
 * @name: The file, for messages.
 * @model: From --cpu-model, which overrides the file; or zeroed.
 * @likely_model: Optional: for a file that names none, when there is no @model.
 * @smt: From --smt.
 * @aggr_mode: AGGR_UNSET is as saved.
 * @runs_apart: Take each run for a result of its own.
 * @reader: Whose request and tally say which rounds belong together.
 * @source: The interface.
 * @file: The rounds.
 * @round: The round in hand.
 * @first: What the file said with the first round of its result.
 * @layout: Where the rows of that result go.
 * @inferred: The model that their names suggest.
 * @last_end: That of the last interval of this run, or NaN.
 * @sums: Of each event over those intervals.
 * @nr_sums: How many.
 * @sum_index: Of @sums.
 * @told: What was inferred has been said.
 * @held: @round was peeked at, and is still to be read.
 */
struct saved_source {
	const char *name;
	struct cpu_model model;
	const struct cpu_model *likely_model;
	enum smt_state smt;
	enum aggr_mode aggr_mode;
	bool runs_apart;
	const struct reader *reader;
	struct source source;
	struct saved_file *file;
	struct saved_round round;
	struct saved_facts first;
	struct saved_layout layout;
	struct cpu_model inferred;
	double last_end;
	struct saved_sum *sums;
	int nr_sums;
	struct index sum_index;
	bool told, held;
};

void saved_source__open(struct saved_source *s, int fd, const struct reader *reader);
void saved_source__close(struct saved_source *s);

/* How many rows are a sender's percentages, times of --wall-clock, and the clocks beside those. */
struct saved_contents {
	int shares, wall_times, clocks;
};

/* Read up to the first round, for the caller to see @round. Returns 0, or -1 after an error. */
int saved_source__peek(struct saved_source *s, struct saved_contents *contents);

/* Does it start as perf.data does? Nothing is taken from a pipe. */
bool fd__is_perf_data(int fd);

#endif /* __PERF_ANALYSIS_SAVED_SOURCE_H */
