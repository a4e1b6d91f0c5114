// SPDX-License-Identifier: GPL-2.0
#include "analysis/trace/trace.h"

#include <string.h>

#include "analysis/base/alloc.h"
#include "analysis/symbols/stacks.h"
#include "evlist.h"

struct trace *trace__new(struct stacks *stacks)
{
	struct trace *trace = must_alloc(1, sizeof(*trace));

	trace->stacks = stacks;
	trace->root = -1;
	trace__object(trace, (struct trace_object){});
	return trace;
}

void trace__free_lists(struct trace *trace)
{
	free(trace->events);
	free(trace->threads);
	free(trace->objects);
	free(trace->marks);
	index__exit(&trace->index);
}

void trace__delete(struct trace *trace)
{
	if (!trace)
		return;
	stacks__delete(trace->stacks);
	evlist__put(trace->counters);
	trace__free_lists(trace);
	free(trace);
}

void trace__add(struct trace *trace, const struct trace_entry *event)
{
	struct trace_entry *added = array__add(trace->events, trace->nr_events);

	*added = *event;
	if (added > trace->events)
		added->time = max(added->time, added[-1].time);
}

int trace__object(struct trace *trace, struct trace_object object)
{
	object.name = stacks__string(trace->stacks, object.name);
	return index__intern(&trace->index, trace->objects, trace->nr_objects, &object);
}

int trace__enabled(const struct trace *trace, struct trace_mark **marks)
{
	int nr = 0;

	*marks = NULL;
	for (int i = 0; i < trace->nr_marks; i++) {
		if (!strcmp(trace->marks[i].name, TRACE__ENABLED))
			*array__add(*marks, nr) = trace->marks[i];
	}
	return nr;
}
