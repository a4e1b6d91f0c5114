/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_STAT_SESSION_H
#define __PERF_CMD_STAT_SESSION_H

#include "analysis/compare/compare.h"
#include "analysis/export/export.h"
#include "analysis/print/print.h"
#include "analysis/run/evidence.h"
#include "analysis/source/source.h"
#include "analysis/svg/svg.h"
#include "analysis/tree/models.h"
#include "cmd/options/options.h"
#include "stat.h"

struct function_diff;
struct plan;
struct recording;

/**
 * struct analysis_session - What the commands share once they have counts.
 * @options: The options.
 * @reader: What to compute from each round.
 * @printer: How to print it.
 * @view: The counts in hand.
 * @baseline: Those to compare with.
 * @baseline_name: What to call those, with no secrets.
 * @pairs: For --against.
 * @comparison: Of @view with @baseline, as analysis_session__compare() last found them.
 * @ruling: What the conditions came to then.
 * @evidence: That the views are of whole runs or files.
 * @models: Those of the trees, for the planner and all views.
 * @recording: For --locate, or NULL. What was found in it is the printer's location.
 * @timeline: The intervals, for --svg.
 * @prometheus: The counters of --prometheus.
 * @after_interval: The last round was an interval.
 * @failed: A file could not be written.
 */
struct analysis_session {
	struct analysis_options *options;
	struct reader reader;
	struct printer printer;
	struct view view, baseline;
	char *baseline_name;
	struct pairs pairs;
	struct comparison comparison;
	struct ruling ruling;
	struct evidence evidence;
	struct models models;
	struct recording *recording;
	struct timeline timeline;
	struct prometheus prometheus;
	bool after_interval, failed;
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

/*
 * Check the conditions' names against a view that needs no counts yet, and read the baseline.
 * With @report the counts are saved ones, so a missing event is no mistake of the command's.
 * Returns 0, or the exit status after printing an error.
 */
int analysis_session__prepare_gate(struct analysis_session *s, enum aggr_mode mode, bool report);
void analysis_session__compare(struct analysis_session *s);

/* Give the interval or run in hand to the files that want it. If that fails, @s->failed is set. */
void analysis_session__round(struct analysis_session *s);
/* What --locate found, under the trees. In JSON, the sites are in their line instead. */
void analysis_session__print_sites(struct analysis_session *s);
/* With the final view: write the files, compare, and rule. Returns the exit status. */
int analysis_session__finish(struct analysis_session *s);
/* Returns 0, or the exit status after saying that not all could be written. */
int analysis_session__flush(const struct analysis_session *s, FILE *out);

/*
 * --svg with --locate or a comparison: the answer and what helps; then the time, the timeline, the
 * tree, the findings and the flame graph, as far as the session and the optional @changes have
 * them. Returns 0, or -1 after printing an error.
 */
int analysis_session__tell(struct analysis_session *s, const struct function_diff *changes);

/* The exit status for a file that cannot be written: never one that a bisection would believe. */
int analysis_session__write_failure(const struct analysis_session *s);

/* --td-events, by @plan but for what --cpu-model and --smt say. Returns an exit status. */
int analysis_session__print_events(struct analysis_session *s, struct plan plan, bool whole_cores);

#endif /* __PERF_CMD_STAT_SESSION_H */
