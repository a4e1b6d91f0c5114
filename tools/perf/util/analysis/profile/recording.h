/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PROFILE_RECORDING_H
#define __PERF_ANALYSIS_PROFILE_RECORDING_H

#include "analysis/core/readings.h"
#include "analysis/path/path.h"
#include "analysis/profile/profile.h"
#include "analysis/symbols/stacks.h"

struct addr_location;
struct call_tree;
struct machine;
struct perf_sample;
struct perf_session;
struct perf_time_interval;
struct request;
struct view;
union perf_event;

/*
 * The one way from a file of 'perf record', or from a live trace, to a profile; and from that to
 * tables and flame graphs. Any number can be open at once:
 *
 *	struct recording rec = { .chains = true };
 *
 *	profile__measure(&rec.profile, NULL);		for time; else it is of the events
 *	if (!recording__use_trace(&rec, trace) &&
 *	    !recording__view(&rec, &request, &(struct grouping){}, &view))
 *		...
 *	view__exit(&view);
 *	recording__close(&rec);
 *
 * The time of a trace is that of its critical path. Without one it is running time, from the
 * samples of a clock or of cycles. Of perf's globals, the filters and paths of symbol_conf apply.
 */

/* What perf applies to each sample, and a trace has to be told of: --time, and --cpu's bitmap. */
struct recording_filter {
	const struct perf_time_interval *times;
	int nr_times;
	const unsigned long *cpus;
};

/**
 * struct recording - Zero it, and set what is wanted of the members before @session.
 * @profile: Set its keys; and for time, add that measure.
 * @model: The CPU. If it is empty, reading takes it from the header.
 * @smt: See @model.
 * @chains: Follow the call chains of all samples, and not only of those in the kernel.
 * @max_stack: For how many frames, or 0 for all.
 * @lines: Which frames get lines and inlined calls. Those of a trace have them already.
 * @function: If not NULL, only the functions that have this in their name count.
 * @with_callees: And so does what they call.
 * @region: If not NULL, only the time inside the trace's marks of this name counts.
 * @timeline: Tell threads and times apart too, as finely as a bounded profile can.
 * @filter: For a trace.
 * @session: The file, or NULL for a live trace.
 * @evlist: The events, or NULL if a live trace has none.
 * @trace: The evidence, or NULL if there are only samples.
 * @spans: Those of @trace, for a profile of time.
 * @path: And its critical path. Whenever @has_waits, its times are those of the whole.
 * @has_waits: The time is elapsed time, and not running time.
 * @user_only: It has no samples in the kernel.
 * @timeless: Time was asked for, and there is neither a clock nor cycles.
 * @nominal: Nothing says how long the cycles took, and they count as 3 to a nanosecond.
 * @reader: How far the file has been read, or NULL.
 */
struct recording {
	struct profile profile;
	struct cpu_model model;
	enum smt_state smt;
	bool chains;
	int max_stack;
	enum lines lines;
	const char *function;
	bool with_callees;
	const char *region;
	bool timeline;
	struct recording_filter filter;
	struct perf_session *session;
	struct evlist *evlist;
	struct trace *trace;
	struct spans *spans;
	struct path path;
	bool has_waits, user_only, timeless, nominal;
	struct sample_reader *reader;
};

/* Each int is 0, or negative after an error has been printed. */

/* Of a live trace, which stays the caller's and has to outlast @rec. */
int recording__use_trace(struct recording *rec, struct trace *trace);

/*
 * A file takes these steps instead. Show recording__see() every sample and PERF_RECORD_READ; it
 * takes NULL for @rec, and returns true of a sample that --time must let pass. Give those that pass
 * to recording__add(), with machine__resolve()'s @al. With no filters, recording__take() does both.
 */
void recording__start(struct recording *rec, struct perf_session *session);
bool recording__see(struct recording *rec, const union perf_event *event,
		    const struct perf_sample *sample);
void recording__add(struct recording *rec, struct perf_sample *sample, struct addr_location *al);
int recording__take(struct recording *rec, const union perf_event *event,
		    struct perf_sample *sample, struct machine *machine);
int recording__finish(struct recording *rec);

/* Then move the samples of a clock to the instructions that they waited for, as in a trace. */
void recording__blame(struct recording *rec);

/* Also after a failure. Views may outlive it, but for the evsels of their events. */
void recording__close(struct recording *rec);

/* Are these the events of 'perf record --wall-clock'? */
bool evlist__has_waits(struct evlist *evlist);
/* Has some entry a caller? */
bool recording__has_chains(const struct recording *rec);
/* As stacks__frame(), but that stack 0 has a frame too, with no name. */
const struct frame *recording__frame(const struct recording *rec, int stack);
/* Is that of a function that the recording's @function lets through? */
bool recording__matches(const struct recording *rec, int stack);

/* What time is called of which there is no sample. */
#define NO_SAMPLE "(no sample)"

/* The name of an inlined call, or else that which the function has in the tables. */
static inline const char *frame__label(const struct frame *frame)
{
	return frame->outer ? frame__name(frame) : frame__symbol(frame);
}

/**
 * struct grouping - What the scopes of a view are. A zeroed one gives a scope for each function.
 * @keys: As in struct profile, which must have had those that are not about code.
 * @children: A scope also has the samples of all that it calls.
 * @fold: For a reader: one scope for each file without symbols, and one, of kind SCOPE__REST, for
 *        the small ones that have too few samples to say anything. Times and the rows of
 *        --td-top are not folded.
 * @min_percent: Leave out the scopes that are a smaller part of the whole.
 * @callers: Optional: gets a node for each scope under its root, and under each the callers.
 * @stacks: Optional: gets, by scope, a stack that ends in it. The caller frees the array.
 */
struct grouping {
	unsigned int keys;
	bool children, fold;
	double min_percent;
	struct call_tree *callers;
	int **stacks;
};

/* The keys that --sort names. @unknown gets one that makes no scopes, for the caller to free. */
unsigned int sort_keys__parse(const char *sort, char **unknown);

/*
 * Evaluate the profile into an empty @view. Its first scope is the whole, and the others follow by
 * time and by size. Returns as view__prepare() does.
 */
int recording__view(struct recording *rec, const struct request *request,
		    const struct grouping *grouping, struct view *view);

/**
 * recording__stacks() - Fold the stacks by their names, for a flame graph.
 * @rec: The recording.
 * @request: What to compute.
 * @min_percent: A node that is a smaller part of the whole gets no size.
 * @tree: An empty one, which stays so if there are no chains.
 * @boxes: An empty view. It gets a scope for each node that is wide enough to see, with the
 *         samples of the node's whole subtree. The @scope of a node is one of these.
 *
 * Return: As view__prepare().
 */
int recording__stacks(struct recording *rec, const struct request *request, double min_percent,
		      struct call_tree *tree, struct view *boxes);

#endif /* __PERF_ANALYSIS_PROFILE_RECORDING_H */
