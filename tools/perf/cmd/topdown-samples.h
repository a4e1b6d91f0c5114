/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_TOPDOWN_SAMPLES_H
#define __PERF_ANALYSIS_TOPDOWN_SAMPLES_H

#include <stdbool.h>

struct evlist;
struct perf_sample;
struct perf_session;
struct record_opts;

/* --topdown for 'perf record' and 'perf report'. Each int is 0, or nonzero after an error. */

/* Add the events, if --topdown was given. */
int record_topdown__add_events(struct evlist *evlist, const struct record_opts *opts);

/* Once the options are parsed: choose the sort keys and what else 'perf report' has to do. */
int report_topdown__configure(bool *use_stdio);

/* After a sample has been added to its hists. */
void report_topdown__add_sample(struct perf_session *session, const struct perf_sample *sample);

/* In place of the usual output, once the hists are collapsed. */
int report_topdown__print(struct perf_session *session);

#endif /* __PERF_ANALYSIS_TOPDOWN_SAMPLES_H */
