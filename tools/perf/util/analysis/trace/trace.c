// SPDX-License-Identifier: GPL-2.0
#include "analysis/trace/trace.h"

#include <linux/kernel.h>
#include <stdlib.h>

#include "analysis/base/alloc.h"
#include "analysis/base/index.h"
#include "analysis/symbols/stacks.h"
#include "evlist.h"

struct indexed_trace {
	struct trace trace;
	struct index objects;
};

struct trace *trace__new(struct stacks *stacks)
{
	struct indexed_trace *all = must_alloc(1, sizeof(*all));

	all->trace.stacks = stacks;
	all->trace.root = -1;
	trace__object(&all->trace, (struct trace_object){});
	return &all->trace;
}

void trace__delete(struct trace *trace)
{
	if (!trace)
		return;
	stacks__delete(trace->stacks);
	evlist__put(trace->counters);
	free(trace->events);
	free(trace->threads);
	free(trace->objects);
	free(trace->marks);
	index__exit(&container_of(trace, struct indexed_trace, trace)->objects);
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
	struct indexed_trace *all = container_of(trace, struct indexed_trace, trace);

	object.name = stacks__string(trace->stacks, object.name);
	return index__intern(&all->objects, trace->objects, trace->nr_objects, &object);
}

void trace__drop_objects(struct trace *trace)
{
	struct trace_object *old = trace->objects;

	index__exit(&container_of(trace, struct indexed_trace, trace)->objects);
	trace->objects = NULL;
	trace->nr_objects = 0;
	trace__object(trace, *old);
	for (int i = 0; i < trace->nr_events; i++)
		trace->events[i].object = trace__object(trace, old[trace->events[i].object]);
	free(old);
}
