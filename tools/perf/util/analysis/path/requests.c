// SPDX-License-Identifier: GPL-2.0
/*
 * A service needs no marks: a thread's time between two waits for work is one request. A wait for
 * another party that is deeper in the stack than the usual one is part of the request.
 */
#include "analysis/path/timeline.h"
#include "analysis/symbols/stacks.h"

/* Threads with under this part of the requests of others do housekeeping, as for a log. */
#define MIN_SHARE	0.1
/* A thread of one request waits for its client this often: for the request, and for the close. */
#define MAX_READS	3
#define MAX_LOOKED_AT	256

/* The waits of one thread at one stack. */
struct waits {
	int stack, nr;
	u64 ns;
};

static bool is_for_others(const struct span *span)
{
	static const bool kinds[WAIT__MAX] = {
		[WAIT__FUTEX] = true, [WAIT__SIGNAL] = true, [WAIT__OWN_PIPE] = true,
		[WAIT__OUTSIDE] = true, [WAIT__PEER] = true, [WAIT__POLL] = true,
		[WAIT__ACCEPT] = true, [WAIT__TIMEOUT] = true,
	};

	return span->state == SPAN__BLOCKED && kinds[span->kind];
}

/* Of the code that asked for the wait, whatever the runtime did to carry it out. */
static int depth_of(const struct stacks *stacks, int stack)
{
	int depth = 0;

	stacks__for_each_frame(stacks, stacks__function(stacks, stack, /*in_call=*/true))
		depth++;
	return depth;
}

/*
 * How deep the thread waits for work, or -1 if it never does. The longest waits and the most
 * frequent ones both count: a wait for work that was taken for work would be blamed. *@role gets
 * the stack of the most frequent, which the threads of one pool have in common.
 */
static int find_usual_depth(const struct stacks *stacks, const struct thread_spans *spans,
			    int *role)
{
	struct waits *all = NULL, longest = {}, most = {};
	struct index index = {};
	int nr = 0;

	for (int i = 0; i < spans->nr; i++) {
		const struct span *span = &spans->items[i];
		struct waits key = { .stack = span->stack };
		int at;

		if (!is_for_others(span) || !span->stack)
			continue;
		at = index__findnew(&index, all, nr, &key, nr);
		all[at].nr++;
		all[at].ns += span->end - span->start;
		if (all[at].ns > longest.ns)
			longest = all[at];
		if (all[at].nr > most.nr)
			most = all[at];
	}
	free(all);
	index__exit(&index);
	*role = most.stack;
	return nr ? max(depth_of(stacks, longest.stack), depth_of(stacks, most.stack)) : -1;
}

/*
 * A wait that no poll saw is as a rule a short one for work, of a busy service. So are those that
 * were folded, and the requests between them cannot be told apart.
 */
static bool is_for_work(const struct stacks *stacks, const struct span *span, int usual_depth)
{
	if (span->state != SPAN__BLOCKED)
		return span->folded;
	if (span->kind == WAIT__UNKNOWN || span->kind == WAIT__HIDDEN)
		return true;
	return is_for_others(span) && depth_of(stacks, span->stack) <= usual_depth;
}

/* Sets @serves for each thread, and returns whether any does. */
static bool find_servers(const struct trace *trace, bool *serves)
{
	bool any = false;

	for (int i = 0; i < trace->nr_events; i++) {
		const struct trace_entry *e = &trace->events[i];

		if (e->type != TRACE__POLL || e->kind != WAIT__ACCEPT)
			continue;
		any = true;
		for (int t = e->thread;
		     t >= 0 && trace->threads[t].pid == trace->threads[e->thread].pid;
		     t = trace->threads[t].parent)
			serves[t] = true;
	}
	for (int t = 0; t < trace->nr_threads; t++)
		serves[t] |= trace->threads[t].parent >= 0 && serves[trace->threads[t].parent];
	return any;
}

/*
 * A server may start a thread or a process for each request. Its whole life is then the request,
 * unless it keeps coming back for more.
 */
static bool is_for_one_request(const struct spans *spans, int thread)
{
	const struct thread_spans *own = &spans->threads[thread], *starter;
	int parent = spans->trace->threads[thread].parent, waits = 0;

	if (parent < 0 || !own->nr || own->items[own->nr - 1].end >= spans->trace->end)
		return false;
	for (int i = 0; i < own->nr; i++)
		waits += is_for_others(&own->items[i]) && own->items[i].kind != WAIT__FUTEX;
	starter = &spans->threads[parent];
	for (int i = 0; waits <= MAX_READS && i < min(starter->nr, MAX_LOOKED_AT); i++) {
		if (starter->items[i].kind == WAIT__ACCEPT || starter->items[i].kind == WAIT__POLL)
			return true;
	}
	return false;
}

/* Returns how many are left. */
static int drop_housekeeping(const struct trace *trace, const int *roles, struct trace_mark *marks,
			     int nr)
{
	int *counts = must_alloc(stacks__nr(trace->stacks), sizeof(*counts)), most = 0, kept = 0;

	for (int i = 0; i < nr; i++) {
		counts[roles[marks[i].thread]]++;
		most = max(most, counts[roles[marks[i].thread]]);
	}
	for (int i = 0; i < nr; i++) {
		if (counts[roles[marks[i].thread]] >= MIN_SHARE * most)
			marks[kept++] = marks[i];
	}
	free(counts);
	return kept;
}

int spans__find_requests(const struct spans *spans, bool any, struct trace_mark **marks)
{
	const struct trace *trace = spans->trace;
	const char *name = stacks__string(trace->stacks, REQUESTS__NAME);
	bool *serves = must_alloc(trace->nr_threads, sizeof(*serves));
	bool all = trace->root < 0 || (!find_servers(trace, serves) && (any || !trace->exited));
	int *roles = must_alloc(trace->nr_threads, sizeof(*roles)), nr = 0;

	*marks = NULL;
	for (int t = 0; t < trace->nr_threads; t++) {
		const struct thread_spans *own = &spans->threads[t];
		const struct span *last = NULL;
		int usual_depth = -1;

		if ((all || serves[t]) && is_for_one_request(spans, t)) {
			*array__add(*marks, nr) = (struct trace_mark){
				own->items->start, own->items[own->nr - 1].end, name, t,
				trace->threads[t].pid,
			};
			continue;
		}
		if (all || serves[t])
			usual_depth = find_usual_depth(trace->stacks, own, &roles[t]);
		for (int i = 0; usual_depth >= 0 && i < own->nr; i++) {
			const struct span *span = &own->items[i];

			if (!is_for_work(trace->stacks, span, usual_depth))
				continue;
			if (last && span->start > last->end)
				*array__add(*marks, nr) = (struct trace_mark){
					last->end, span->start, name, t, trace->threads[t].pid,
				};
			last = span;
		}
	}
	nr = drop_housekeeping(trace, roles, *marks, nr);
	free(roles);
	free(serves);
	return nr;
}
