// SPDX-License-Identifier: GPL-2.0
/*
 * The instances of regions. A service needs no marks: a thread's time between two waits for work is
 * one request. A wait for another party, deeper in the stack than the usual one, is part of it.
 */
#include "analysis/path/instances.h"

#include <string.h>

#include "analysis/path/timeline.h"
#include "analysis/symbols/stacks.h"
#include "util/format.h"

#define REQUEST		"request"
/* Threads with under this part of the requests of others do housekeeping, as for a log. */
#define MIN_SHARE	0.1
/* A thread of one request waits for its client this often: for the request, and for the close. */
#define MAX_READS	3
#define MAX_LOOKED_AT	256
/* A program that woke less often than this is not taken for a service. */
#define MIN_REQUESTS	20
#define MAX_LISTED	20
/* A path takes 100 bytes for each mark while it is found, so it gets this many at a time. */
#define WINDOW		65536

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
	struct waits {
		int stack, nr;
		u64 ns;
	} *all = NULL, longest = {}, most = {};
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
	if (!is_for_others(span))
		return false;
	return depth_of(stacks, span->stack) <= usual_depth ||
	       stacks__is_parked(stacks, span->stack);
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

/*
 * A command that ran to its end has requests only in the processes that accept connections, and
 * their children; but with @any, if there are no such processes, in all.
 */
static int find_requests(const struct spans *spans, bool any, struct trace_mark **marks)
{
	const struct trace *trace = spans->trace;
	const char *name = stacks__string(trace->stacks, REQUEST);
	bool *serves = must_alloc(trace->nr_threads, sizeof(*serves));
	bool all = trace->root < 0 || (!find_servers(trace, serves) && (any || !trace->exited));
	int *roles = must_alloc(trace->nr_threads, sizeof(*roles)), nr = 0;

	*marks = NULL;
	for (int t = 0; t < trace->nr_threads; t++) {
		const struct thread_spans *own = &spans->threads[t];
		struct trace_mark mark = { 0, 0, name, t, trace->threads[t].pid };
		int usual_depth;

		if ((!all && !serves[t]) || spans__timeline(spans)->lives[t].keeps_house)
			continue;
		if (is_for_one_request(spans, t)) {
			mark.start = own->items->start;
			mark.end = own->items[own->nr - 1].end;
			*array__add(*marks, nr) = mark;
			continue;
		}
		usual_depth = find_usual_depth(trace->stacks, own, &roles[t]);
		for (int i = 0; usual_depth >= 0 && i < own->nr; i++) {
			const struct span *span = &own->items[i];

			if (!is_for_work(trace->stacks, span, usual_depth))
				continue;
			mark.end = span->start;
			if (mark.start && mark.end > mark.start)
				*array__add(*marks, nr) = mark;
			mark.start = span->end;
		}
	}
	nr = drop_housekeeping(trace, roles, *marks, nr);
	free(roles);
	free(serves);
	return nr;
}

/* How much of @mark is in those of @all that are of its process, or of the whole program. */
static u64 overlap(const struct trace_mark *all, int nr, const struct trace_mark *mark)
{
	u64 ns = 0;

	for (int i = count_below(all, nr, end, mark->start + 1); i < nr && all[i].start < mark->end;
	     i++) {
		if (!all[i].pid || (all[i].pid == mark->pid &&
				    (mark->thread < 0 || all[i].thread == mark->thread)))
			ns += min(all[i].end, mark->end) - max(all[i].start, mark->start);
	}
	return min(ns, mark->end - mark->start);
}

/* Those with @name, or with NULL all, that are mostly in the time that -D and --control leave. */
static int add_instances(const struct trace *trace, const struct trace_mark *marks, int nr_marks,
			 const char *name, struct instance **instances)
{
	struct trace_mark *enabled, *probed = NULL;
	int nr = 0, nr_enabled = trace__enabled(trace, &enabled), nr_probed = 0;

	for (int i = 0; i < trace->nr_events; i++) {
		const struct trace_entry *e = &trace->events[i];

		if (e->type == TRACE__PROBED)
			*array__add(probed, nr_probed) = (struct trace_mark){
				e->time - min(e->value, e->time), e->time, NULL, e->thread,
				trace->threads[e->thread].pid,
			};
	}
	for (int i = 0; i < nr_marks; i++) {
		const struct trace_mark *mark = &marks[i];
		u64 ns = mark->end - mark->start;

		if (!strcmp(mark->name, TRACE__ENABLED) || (name && strcmp(mark->name, name)) ||
		    (nr_enabled && 2 * overlap(enabled, nr_enabled, mark) < ns))
			continue;
		ns -= overlap(probed, nr_probed, mark);
		*array__add(*instances, nr) = (struct instance){ mark, ns };
	}
	free(enabled);
	free(probed);
	return nr;
}

int spans__find_instances(const struct spans *spans, const char *name, struct instance **instances,
			  struct trace_mark **requests, int *nr_requests)
{
	const struct trace *trace = spans->trace;
	int nr = add_instances(trace, trace->marks, trace->nr_marks, name, instances);

	if (nr || (name && strcmp(name, REQUEST)))
		return nr;
	nr = find_requests(spans, /*any=*/name, requests);
	if (!name && nr < MIN_REQUESTS)
		return 0;
	*nr_requests = nr;
	return add_instances(trace, *requests, nr, name, instances);
}

static char *list_names(const struct spans *spans, const char *name)
{
	const struct trace *trace = spans->trace;
	struct trace_mark *requests = NULL;
	struct instance *all = NULL;
	int nr_requests, nr_names = 0;
	int nr = spans__find_instances(spans, NULL, &all, &requests, &nr_requests);
	const char *names[MAX_LISTED + 1];
	char *text;
	size_t size;
	FILE *out = must_memstream(&text, &size);

	for (int i = 0; i < nr && nr_names <= MAX_LISTED; i++) {
		int at = 0;

		while (at < nr_names && names[at] != all[i].mark->name)
			at++;
		if (at == nr_names)
			names[nr_names++] = all[i].mark->name;
	}
	fprintf(out, "There is no region '%s'. ", name);
	if (nr)
		fputs("The regions are", out);
	else
		fputs("None was marked with a line \"START END NAME\" in marker-PID.txt",
		      out);
	for (int i = 0; i < nr_names && i < MAX_LISTED; i++)
		fprintf(out, "%s '%s'", i ? "," : "", names[i]);
	if (nr_names > MAX_LISTED)
		fputs(" and more", out);
	fputc('.', out);
	for (int i = 0; i < trace->nr_objects; i++) {
		if (trace->objects[i].kind == OBJECT__BAD_MARK && trace->objects[i].name)
			fprintf(out, " %s.", trace->objects[i].name);
	}
	fclose(out);
	free(requests);
	free(all);
	return format__clean(text);
}

/* Add the path of the time from @start to @end that is in the instances. */
static void add_window(struct path *path, const struct spans *spans,
		       const struct instance *instances, int nr, u64 start, u64 end)
{
	struct trace_mark *marks = NULL;
	struct path window;
	int nr_marks = 0;

	for (int i = 0; i < nr; i++) {
		struct trace_mark mark = *instances[i].mark;

		mark.start = max(mark.start, start);
		mark.end = min(mark.end, end);
		if (mark.start < mark.end)
			*array__add(marks, nr_marks) = mark;
	}
	path__init_marks(&window, spans, marks, nr_marks);
	for (int i = 0; i < window.nr_parts; i++)
		*array__add(path->parts, path->nr_parts) = window.parts[i];
	for (int i = 0; i < window.nr_off_path; i++)
		*array__add(path->off_path, path->nr_off_path) = window.off_path[i];
	for (int i = 0; i < WALL__MAX; i++)
		path->times.ns[i] += window.times.ns[i];
	path->busy |= window.busy;
	path__exit(&window);
	free(marks);
}

char *path__init_region(struct path *path, const struct spans *spans, const char *name)
{
	struct instance *instances = NULL;
	struct trace_mark *requests = NULL;
	int nr = 0, nr_requests;
	u64 start = 0;

	if (name)
		nr = spans__find_instances(spans, name, &instances, &requests, &nr_requests);
	*path = (struct path){};
	for (int i = WINDOW; i < nr; i += WINDOW) {
		if (instances[i].mark->end > start)
			add_window(path, spans, instances, nr, start, instances[i].mark->end);
		start = max(start, instances[i].mark->end);
	}
	if (nr)
		add_window(path, spans, instances, nr, start, UINT64_MAX);
	else
		path__init(path, spans);
	free(instances);
	free(requests);
	return name && !nr ? list_names(spans, name) : NULL;
}
