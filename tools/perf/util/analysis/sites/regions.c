// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/base/index.h"
#include "analysis/path/path.h"
#include "analysis/path/requests.h"
#include "analysis/path/spans.h"
#include "analysis/sites/regions.h"
#include "analysis/sites/slowest.h"
#include "analysis/trace/trace.h"
#include "util/format.h"

/* A program that woke less often than this is not taken for a service. */
#define MIN_REQUESTS	20
#define MAX_LISTED	20
/* A path takes 100 bytes for each mark while it is found, so it gets this many at a time. */
#define WINDOW		65536

/* In the order of their ends. */
struct intervals {
	struct trace_mark *items;
	int nr;
};

/* How much of @mark is in those that are of its process, or of the whole program. */
static u64 overlap(const struct intervals *all, const struct trace_mark *mark)
{
	u64 ns = 0;

	for (int i = count_below(all->items, all->nr, end, mark->start + 1);
	     i < all->nr && all->items[i].start < mark->end; i++) {
		const struct trace_mark *other = &all->items[i];

		if (other->pid && (other->pid != mark->pid ||
				   (mark->thread >= 0 && other->thread != mark->thread)))
			continue;
		ns += min(other->end, mark->end) - max(other->start, mark->start);
	}
	return min(ns, mark->end - mark->start);
}

static bool is_enabled_time(const struct trace_mark *mark)
{
	return !strcmp(mark->name, TRACE__ENABLED);
}

/* Those with @name, or with NULL all, that are mostly in the time that -D and --control leave. */
static int add_instances(const struct trace *trace, const struct trace_mark *marks, int nr_marks,
			 const char *name, struct instance **instances)
{
	struct intervals enabled = {}, probed = {};
	int nr = 0;

	for (int i = 0; i < trace->nr_marks; i++) {
		if (is_enabled_time(&trace->marks[i]))
			*array__add(enabled.items, enabled.nr) = trace->marks[i];
	}
	for (int i = 0; i < trace->nr_events; i++) {
		const struct trace_entry *e = &trace->events[i];

		if (e->type == TRACE__PROBED)
			*array__add(probed.items, probed.nr) = (struct trace_mark){
				e->time - min(e->value, e->time), e->time, NULL, e->thread,
				trace->threads[e->thread].pid,
			};
	}
	for (int i = 0; i < nr_marks; i++) {
		const struct trace_mark *mark = &marks[i];
		u64 ns = mark->end - mark->start;

		if (is_enabled_time(mark) || (name && strcmp(mark->name, name)) ||
		    (enabled.nr && 2 * overlap(&enabled, mark) < ns))
			continue;
		ns -= overlap(&probed, mark);
		*array__add(*instances, nr) = (struct instance){ mark, ns };
	}
	free(enabled.items);
	free(probed.items);
	return nr;
}

/* The program's own marks come before the requests, which @regions gets. */
static int find_instances(struct regions *regions, const struct spans *spans, const char *name,
			  struct instance **instances)
{
	const struct trace *trace = spans->trace;
	int nr = add_instances(trace, trace->marks, trace->nr_marks, name, instances);

	if (nr || (name && strcmp(name, REQUESTS__NAME)))
		return nr;
	regions->nr_requests = spans__find_requests(spans, /*any=*/name, &regions->requests);
	if (!name && regions->nr_requests < MIN_REQUESTS)
		regions->nr_requests = 0;
	return add_instances(trace, regions->requests, regions->nr_requests, name, instances);
}

static int compare_instances(const void *left, const void *right)
{
	const struct instance *a = left, *b = right;

	if (a->mark->name != b->mark->name)
		return a->mark->name < b->mark->name ? -1 : 1;
	if (a->ns != b->ns)
		return a->ns < b->ns ? -1 : 1;
	return (a->mark > b->mark) - (a->mark < b->mark);
}

static int compare_regions(const void *left, const void *right)
{
	const struct region *a = left, *b = right;

	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	return strcmp(a->name, b->name);
}

static struct region make_region(const struct spans *spans, const struct instance *sorted, int nr)
{
	struct region region = {
		.name = sorted->mark->name,
		.count = nr,
		.median = (sorted[(nr - 1) / 2].ns + sorted[nr / 2].ns) / 2,
		.p99 = sorted[DIV_ROUND_UP(99L * nr, 100) - 1].ns,
		.max = sorted[nr - 1].ns,
		.slowest = slowest__new(spans, sorted, nr),
	};

	for (int i = 0; i < nr; i++)
		region.total += sorted[i].ns;
	return region;
}

void regions__init(struct regions *regions, const struct spans *spans, const char *name)
{
	struct instance *instances = NULL;
	int nr;

	*regions = (struct regions){ .trace = spans->trace };
	nr = find_instances(regions, spans, name, &instances);
	if (!nr)
		return;
	qsort(instances, nr, sizeof(*instances), compare_instances);
	for (int first = 0, end = 0; first < nr; first = end) {
		while (end < nr && instances[end].mark->name == instances[first].mark->name)
			end++;
		*array__add(regions->items, regions->nr) = make_region(spans, instances + first,
								       end - first);
	}
	qsort(regions->items, regions->nr, sizeof(*regions->items), compare_regions);
	free(instances);
}

void regions__exit(struct regions *regions)
{
	for (int i = 0; i < regions->nr; i++)
		slowest__delete(regions->items[i].slowest);
	free(regions->items);
	free(regions->requests);
	*regions = (struct regions){};
}

static char *list_names(const struct spans *spans, const char *name)
{
	const struct trace *trace = spans->trace;
	struct regions all;
	char *text;
	size_t size;
	FILE *out = must_memstream(&text, &size);

	regions__init(&all, spans, NULL);
	fprintf(out, "There is no region '%s'. ", name);
	if (all.nr)
		fputs("The regions are", out);
	else
		fputs("None was marked with a line \"START END NAME\" in marker-PID.txt",
		      out);
	for (int i = 0; i < all.nr && i < MAX_LISTED; i++)
		fprintf(out, "%s '%s'", i ? "," : "", all.items[i].name);
	if (all.nr > MAX_LISTED)
		fprintf(out, " and %d more", all.nr - MAX_LISTED);
	fputc('.', out);
	for (int i = 0; i < trace->nr_objects; i++) {
		if (trace->objects[i].kind == OBJECT__BAD_MARK && trace->objects[i].name)
			fprintf(out, " %s.", trace->objects[i].name);
	}
	fclose(out);
	regions__exit(&all);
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
	struct regions found = {};
	int nr = name ? find_instances(&found, spans, name, &instances) : 0;
	u64 start = 0;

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
	regions__exit(&found);
	return name && !nr ? list_names(spans, name) : NULL;
}
