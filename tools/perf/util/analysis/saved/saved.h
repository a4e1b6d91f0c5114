/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SAVED_H
#define __PERF_ANALYSIS_SAVED_H

#include "analysis/saved/line.h"

/*
 * A file of saved output as a stream of rounds, each the counts of one run or interval. It holds
 * one round at a time, and has one ready as soon as its last line is there.
 */

#define SAVED__MAX_LINE		(1024 * 1024)
#define SAVED__MAX_NAMES	(64 * 1024)	/* different events, and different scopes */
#define SAVED__MAX_ROWS		(4 * 1024 * 1024)	/* in one round */
#define SAVED__MAX_PREAMBLE	1000000		/* lines before the first count */

/* An event, or a place; each is kept once. */
struct saved_name {
	char *text, *unit, *cgroup;
};

/* A struct saved_row, with indices for its strings. */
struct saved_count {
	int event, place, nr_cpus;
	bool has_fraction, unsupported, invalid;
	char mark;
	double value, noise, running, share, utilized;
};

/**
 * struct saved_round - The counts of one run or interval.
 * @counts: In the order of the file.
 * @nr: How many.
 * @events: What a count's event is an index into.
 * @nr_events: How many.
 * @places: Likewise.
 * @nr_places: How many.
 * @timestamp: Or NaN.
 * @facts: The rest of what the file says.
 * @side: In a diff, '-' or '+'; else 0.
 */
struct saved_round {
	const struct saved_count *counts;
	int nr;
	const struct saved_name *events;
	int nr_events;
	const struct saved_name *places;
	int nr_places;
	double timestamp;
	struct saved_facts facts;
	char side;
};

struct saved_file;

/* @name is for messages, and @model to recognise labels by. */
struct saved_file *saved_file__new(int fd, const char *name, const struct cpu_model *model);
void saved_file__delete(struct saved_file *file);

/* 1 with a round that lasts until the next call; 0 at the end; -1 after printing an error. */
int saved_file__next(struct saved_file *file, struct saved_round *round);

/* What has been read so far and could not be used; or NULL. */
const char *saved_file__gap(const struct saved_file *file);

/* The ends of the two intervals after the round in hand, as far as they have been read; or NaN. */
void saved_file__peek(const struct saved_file *file, double ends[2]);

#endif /* __PERF_ANALYSIS_SAVED_H */
