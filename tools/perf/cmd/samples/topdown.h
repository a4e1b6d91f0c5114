/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_SAMPLES_TOPDOWN_H
#define __PERF_CMD_SAMPLES_TOPDOWN_H

#include <stdbool.h>

#include "util/synthetic-events.h"

struct evlist;
struct option;
struct perf_session;
struct record_opts;
struct recording;
struct report_analysis;

/* --topdown and --wall-clock for record and report. An int is 0, or nonzero after an error. */

/* -G, which may follow --topdown as it follows -e. */
int record_topdown__parse_cgroups(const struct option *opt, const char *names, int unset);

/* Add the events, if --topdown was given. */
int record_topdown__add_events(struct evlist *evlist, const struct record_opts *opts);

/* At the end: write each event's count, as a PERF_RECORD_READ of no thread. */
int record_topdown__write_counts(struct evlist *evlist, const struct perf_tool *tool,
				 perf_event__handler_t write);

/*
 * Once the options are parsed: set up what 'perf report' has to do. @analysis gets the state if the
 * options ask for any of this, and else stays NULL. @typed is from cmdline__option_names().
 */
int report_analysis__new(struct report_analysis **analysis, const char *typed, bool *use_stdio);
void report_analysis__delete(struct report_analysis *analysis);

/* Before the first sample. Returns the recording that is to have the samples instead of hists. */
struct recording *report_analysis__start(struct report_analysis *analysis,
					 struct perf_session *session, const char *symbol_filter,
					 double min_percent);

/* In place of the usual output, once that is finished. */
int report_analysis__print(struct report_analysis *analysis);

#endif /* __PERF_CMD_SAMPLES_TOPDOWN_H */
