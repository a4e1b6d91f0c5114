/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_RECORDING_H
#define __PERF_ANALYSIS_RECORDING_H

#include "analysis/core/readings.h"
#include "analysis/profile/profile.h"

struct perf_session;
struct request;
struct call_tree;
struct view;
union perf_event;

/*
 * A file of 'perf record', as views by function and as stacks. Any number can be open at once:
 *
 *	struct recording rec = { .profile.chains = true };
 *
 *	if (!recording__read(&rec, "perf.data") &&
 *	    !recording__view(&rec, &request, &(struct grouping){}, &view))
 *		...
 *	view__exit(&view);
 *	recording__close(&rec);
 *
 * Of perf's globals, only the filters and the paths of symbol_conf apply.
 */

/**
 * struct event_total - All of one event, whatever the filters.
 * @sampled: The sum of its samples' periods.
 * @counted: Its count at the end of the recording.
 * @has_count: The recording has that.
 */
struct event_total {
	double sampled, counted;
	bool has_count;
};

/**
 * struct recording - Zero it, and set what is wanted of the members before @session.
 * @profile: The samples.
 * @model: The CPU. If it is empty, reading takes it from the header.
 * @smt: Likewise.
 * @filter: If not NULL, only the samples in functions that have this in their name count.
 * @filter_callers: So do the samples in what those call.
 * @session: The session, which the symbols and maps of @profile belong to.
 * @totals: Private: by the index of an evsel.
 * @nr_totals: Private.
 * @file: Private: what recording__read() opened.
 */
struct recording {
	struct profile profile;
	struct cpu_model model;
	enum smt_state smt;
	const char *filter;
	bool filter_callers;
	struct perf_session *session;
	struct event_total *totals;
	int nr_totals;
	struct recording_file *file;
};

/* Read a file, without inlined frames. Returns 0, or -errno after perf has printed an error. */
int recording__read(struct recording *rec, const char *path);

/*
 * A command with a session of its own sets @session instead. It shows recording__see() every
 * sample and every PERF_RECORD_READ, and gives profile__add() the samples that pass its filters.
 * It ends with profile__finish().
 */
int recording__see(struct recording *rec, const union perf_event *event,
		   const struct perf_sample *sample);

/* Also after a failure. Views and stacks may outlive it, but for the evsels of their events. */
void recording__close(struct recording *rec);

/**
 * struct grouping - What the scopes of a view are. A zeroed one gives a scope for each function.
 * @keys: As in struct profile, which must have had those that are not about code.
 * @children: A scope also has the samples of all that it calls.
 * @fold: For a reader: one scope for each file without symbols, and one, of kind SCOPE__REST, for
 *        the small ones that have too few samples to say anything. Times and the rows of
 *        --td-top are not folded.
 * @min_percent: Leave out the scopes that are a smaller part of the whole.
 * @callers: Optional: gets a frame for each scope under its root, and under each the callers.
 * @spots: Optional: gets, by scope, a spot that is in it, or -1. The caller frees the array.
 */
struct grouping {
	unsigned int keys;
	bool children, fold;
	double min_percent;
	struct call_tree *callers;
	int **spots;
};

/*
 * The keys that --sort names. perf takes the start of a key for the key. If one cannot make scopes,
 * @unknown gets it, for the caller to free.
 */
unsigned int sort_keys__parse(const char *sort, char **unknown);

/**
 * recording__view() - Evaluate the samples by scope.
 * @rec: The recording.
 * @request: What to compute.
 * @grouping: The scopes. The first is the whole, and the others follow by time and by size.
 * @view: An empty view.
 *
 * Return: As view__prepare().
 */
int recording__view(struct recording *rec, const struct request *request,
		    const struct grouping *grouping, struct view *view);

/**
 * recording__stacks() - Make the call chains a tree of frames, for a flame graph.
 * @rec: The recording.
 * @request: What to compute.
 * @min_percent: A frame that is a smaller part of the whole gets no cycles.
 * @stacks: An empty one, which stays so if there are no chains.
 * @boxes: An empty view. It gets a scope for each frame that is wide enough to see, with the
 *         samples of the frame's whole subtree. The @scope of a frame is one of these.
 *
 * Return: As view__prepare().
 */
int recording__stacks(struct recording *rec, const struct request *request, double min_percent,
		      struct call_tree *stacks, struct view *boxes);

#endif /* __PERF_ANALYSIS_RECORDING_H */
