/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_STAT_SESSION_H
#define __PERF_CMD_STAT_SESSION_H

#include "analysis/compare/compare.h"
#include "analysis/print/print.h"
#include "analysis/run/evidence.h"
#include "analysis/source/source.h"
#include "analysis/tree/models.h"
#include "cmd/options/options.h"
#include "cmd/stat/sinks.h"
#include "stat.h"

struct plan;

/**
 * struct analysis_session - What the commands share once they have counts.
 * @options: The options.
 * @reader: What to compute from each round.
 * @printer: How to print it.
 * @view: The counts in hand.
 * @baseline: Those to compare with.
 * @baseline_name: What to call those.
 * @pairs: For --against.
 * @evidence: That the views are of whole runs or files.
 * @models: Those of the trees, for the planner and all views.
 * @locate: What --locate found, or NULL.
 * @sink_states: For each kind of file in sinks.c, what it keeps between rounds.
 * @failed: A file could not be written.
 */
struct analysis_session {
	struct analysis_options *options;
	struct reader reader;
	struct printer printer;
	struct view view, baseline;
	const char *baseline_name;
	struct pairs pairs;
	struct evidence evidence;
	struct models models;
	struct locate *locate;
	void **sink_states;
	bool failed;
};

/* @flat: the top-down layout, unless --td-format says, is that of --metric-only. */
void analysis_session__init(struct analysis_session *s, struct analysis_options *options,
			    const struct perf_stat_config *config, bool flat);
void analysis_session__exit(struct analysis_session *s);

/*
 * In CSV and JSON, a comparison is printed instead of the counts, so that rows are all alike. So
 * is that of --against in text, but for -v: its table has them.
 */
bool analysis_session__prints_counts(const struct analysis_session *s);

/* Read --baseline, aggregated by @mode, to suit the view. Returns 0, or -1 after an error. */
int analysis_session__read_baseline(struct analysis_session *s, enum aggr_mode mode);

/**
 * analysis_session__prepare_gate() - Check the conditions' names, and read the baseline.
 * @s: A session whose view has its events and metrics; it needs no counts yet.
 * @mode: How to aggregate the baseline.
 * @report: The counts are saved ones, so a missing event is no mistake of the command's.
 *
 * Return: 0, or the exit status after printing an error.
 */
int analysis_session__prepare_gate(struct analysis_session *s, enum aggr_mode mode, bool report);

/* What the conditions come to on the views as they are. */
struct ruling analysis_session__rule(const struct analysis_session *s);

/* The exit status for a file that cannot be written: never one that a bisection would believe. */
int analysis_session__write_failure(const struct analysis_session *s);

/* --td-events. Returns an exit status. */
int print_topdown_events(struct plan *plan, const struct request *request);

#endif /* __PERF_CMD_STAT_SESSION_H */
