/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_SAMPLES_TOPDOWN_H
#define __PERF_CMD_SAMPLES_TOPDOWN_H

#include <stdbool.h>

#include "util/synthetic-events.h"

struct command;
struct evlist;
struct option;
struct perf_data;
struct perf_session;
struct record_opts;
struct recording;
struct report_analysis;
struct view;
struct wall_recorder;

/* --topdown and --wall-clock for record, report and diff. An int is 0, or else after an error. */

/* -G before any event. In 'perf top' it may stand anywhere; in 'perf record', after --topdown. */
int parse_cgroups_early(const struct option *opt, const char *names, int unset);
int record_topdown__parse_cgroups(const struct option *opt, const char *names, int unset);

/* Add the events, if --topdown was given; and then apply that -G. */
int record_topdown__add_events(struct evlist *evlist, const struct record_opts *opts);

/* At the end: write each event's count, as a PERF_RECORD_READ of no thread. */
int record_topdown__write_counts(struct evlist *evlist, const struct perf_tool *tool,
				 perf_event__handler_t write);

/*
 * 'perf record --wall-clock': the recorder runs beside perf record's own events, and its trace is
 * written at the end. Without the option there is no wall_recorder, and these do nothing.
 */

/* Check the options, and add the events. @switches_output: --switch-output was given. */
int wall_recorder__new(struct wall_recorder **recorder, struct evlist *evlist,
		       struct record_opts *opts, struct perf_data *data, bool switches_output,
		       const char **argv);
/* The command line for the header: with the option, a copy of @argv with its secrets masked. */
const char **wall_recorder__mask(struct wall_recorder *recorder, int argc, const char **argv);
/* After evlist__config(). */
void wall_recorder__config(struct wall_recorder *recorder);
/* Once the events are open and the workload is ready to go, before anything is written. */
int wall_recorder__start(struct wall_recorder *recorder);
/* Whenever -D or --control may have enabled or disabled the events. */
void wall_recorder__follow(struct wall_recorder *recorder);
/* Stop, and write the trace. @exited: the workload ended by itself. */
int wall_recorder__finish(struct wall_recorder *recorder, bool exited, const struct perf_tool *tool,
			  perf_event__handler_t write);
void wall_recorder__delete(struct wall_recorder *recorder);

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

/* Has some tree the events of a node of this level? */
bool view__has_level(const struct view *view, int level);
/*
 * Say what a recording lacks, and the command that records it: what the profile's keys sort by;
 * events of the view's trees, which is an error if a whole level has none; or waits.
 */
int advise_on_keys(const struct recording *rec, const struct command *command);
int advise_on_events(struct perf_session *session, const struct command *command,
		     const struct view *view);
void advise_on_waits(const struct command *command, const char *problem);

/* Was one of the options for a comparison by function given? */
bool diff_functions__wanted(void);
/*
 * Read the files that are left on the command line with @tool, compare them, and return the exit
 * status. @unsupported: an option of 'perf diff' was given that this cannot follow.
 */
int diff_functions__run(int argc, const char **argv, const struct perf_tool *tool,
			bool unsupported);

#endif /* __PERF_CMD_SAMPLES_TOPDOWN_H */
