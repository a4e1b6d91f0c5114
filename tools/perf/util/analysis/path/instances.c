// SPDX-License-Identifier: GPL-2.0
#include "analysis/path/instances.h"

#include <string.h>

#include "analysis/path/timeline.h"
#include "util/format.h"

/* A program that woke less often than this is not taken for a service. */
#define MIN_REQUESTS	20
#define MAX_LISTED	20
/* A path takes 100 bytes for each mark while it is found, so it gets this many at a time. */
#define WINDOW		65536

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

	if (nr || (name && strcmp(name, REQUESTS__NAME)))
		return nr;
	nr = spans__find_requests(spans, /*any=*/name, requests);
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
