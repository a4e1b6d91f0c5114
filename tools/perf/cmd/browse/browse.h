/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_BROWSE_BROWSE_H
#define __PERF_CMD_BROWSE_BROWSE_H

#include <stdbool.h>
#include <subcmd/parse-options.h>

struct addr_location;
struct evsel;
struct hist_entry_iter;
struct machine;
struct perf_sample;
struct perf_session;
struct perf_tool;
struct perf_top;
struct recording;
union perf_event;

/*
 * Top-down and the wall clock in perf's own browsers.
 *
 * The samples of all events go into the hists of one, the list, and each entry keeps their weights
 * by event. Only cycles add to its period, so the overhead, the call chains and the limits mean
 * what they always do. The other columns come from a view that has a scope for each entry.
 * For the wall clock, the weights are by node, and all of them add to the period.
 *
 * Until it is enabled, every function leaves things as they are in plain perf. Each int is 0,
 * or negative after an error has been printed.
 */

extern const struct option annotate_topdown_options[], top_topdown_options[];

/* Once the options are parsed, if they call for it. @typed: see cmdline__option_names(). */
bool browse__enable_for_report(const char *typed);
void browse__enable_for_annotate(void);
bool browse__enabled(void);

/* Once the session has its events, and before its first sample. */
int browse__open(struct perf_session *session);

/* For a file, once the symbols are set up: the recording that has to see its samples, or NULL. */
struct recording *browse__start(void);

void browse__close(void);

/* Show that recording a sample or a PERF_RECORD_READ, as a tool's callback. */
int browse__see(const struct perf_tool *tool, union perf_event *event, struct perf_sample *sample,
		struct machine *machine);

/* The event whose hists get the samples of @evsel. */
struct evsel *browse__list(struct evsel *evsel);

/* In place of hist_entry_iter__add(). It prints nothing. */
int browse__add(struct hist_entry_iter *iter, struct addr_location *al, int max_stack, void *arg);

/* The same for 'perf annotate', which has no iterator. Only once enabled. */
int browse__add_for_annotate(struct perf_sample *sample, struct addr_location *al);

/* Once enabled, a function also answers to the short name that the tables give it. */
bool browse__is_named(const char *symbol, const char *name);

/* After the last sample of a file. */
int browse__finish(void);

/* Each time that the list has been sorted for output: evaluate its entries. */
int browse__update(void);

/* For 'perf top', once the target is known: enable it and add its events, if asked to. */
int browse_top__add_events(struct perf_top *top);

/* In place of browse__open(), once the events are open. */
int browse_top__open(struct perf_top *top);

/* Before each refresh: add the elapsed time since the last. */
void browse_top__collect(void);

/* Once its threads have ended. */
void browse_top__stop(void);

#endif /* __PERF_CMD_BROWSE_BROWSE_H */
