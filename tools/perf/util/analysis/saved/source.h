/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SAVED_SOURCE_H
#define __PERF_ANALYSIS_SAVED_SOURCE_H

#include "analysis/saved/readings.h"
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
 * @round: The round in hand.
 * @last_facts: Those of the first round of the result in hand.
 * @file: The rounds.
 * @layout: Where their rows go.
 * @narrow: The same without the threads that have ended, if the view has that shape.
 * @narrowed: It has.
 * @last: While it has, a copy of the last round.
 * @last_rows: And of that round's rows.
 * @inferred: The model that their names suggest.
 * @last_end: That of the last interval of this run, or NaN.
 * @sums: By the file's event, its sum over those intervals, and how exact that is.
 * @nr_sums: How many numbers that is.
 * @side: That of the result in hand, in a diff.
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
	struct saved_round round;
	struct saved_facts last_facts;
	struct saved_file *file;
	struct saved_layout layout, narrow;
	bool narrowed;
	struct saved_round last;
	struct saved_count *last_rows;
	struct cpu_model inferred;
	double last_end, *sums;
	int nr_sums;
	char side;
	bool told, held;
};

void saved_source__open(struct saved_source *s, int fd, const struct reader *reader);
void saved_source__close(struct saved_source *s);

/* Read up to the first round, for the caller to see @round. Returns 0, or -1 after an error. */
int saved_source__peek(struct saved_source *s);

/* How many rows of the round in hand are percentages, and not counts. */
int saved_source__nr_shares(const struct saved_source *s);

/* Has it the times of --wall-clock? @only is set if it has no other counts. */
bool saved_source__has_wall_times(const struct saved_source *s, bool *only);

/* Does it start as perf.data does? Nothing is taken from a pipe. */
bool fd__is_perf_data(int fd);

#endif /* __PERF_ANALYSIS_SAVED_SOURCE_H */
