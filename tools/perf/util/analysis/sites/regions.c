// SPDX-License-Identifier: GPL-2.0
/*
 * Some instances of a region are always the slowest, and a busy machine delays any code, so most
 * of this is about when to say nothing.
 */
#include "analysis/sites/regions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/path/instances.h"
#include "analysis/path/path.h"
#include "analysis/path/spans.h"
#include "analysis/profile/profile.h"
#include "analysis/trace/trace.h"

#define MIN_INSTANCES	5
#define SLOW_PERCENT	2
/* How many are looked at, of the typical ones and of the longest. */
#define MAX_TYPICAL	500
#define MAX_TRIED	2000
/* Taking a sample makes an instance a little slower, which must not be why it is chosen. */
#define MIN_EXTRA	(2 * NSEC_PER_MSEC)
/* A busy host can fire a timer this late, or stop a virtual CPU for this long. */
#define MAX_LATE	(10 * NSEC_PER_MSEC)
#define MIN_SHARE	0.05

static double time_of(const struct spans *spans, const struct instance *instance)
{
	struct path path = {};
	double ns;

	path__init_marks(&path, spans, instance->mark, 1);
	ns = instance->ns - path.times.ns[WALL__RUNNABLE];
	path__exit(&path);
	return ns;
}

static int compare_times(const void *left, const void *right)
{
	const double *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

/* Tukey's outer fence, of times without the waits for a CPU. */
static double find_fence(const struct spans *spans, const struct instance *sorted, int nr)
{
	int taken = min(nr, MAX_TYPICAL);
	double times[MAX_TYPICAL], low, high;

	for (int i = 0; i < taken; i++)
		times[i] = time_of(spans, &sorted[(long)i * nr / taken]);
	qsort(times, taken, sizeof(*times), compare_times);
	low = times[taken / 4];
	high = times[taken - 1 - taken / 4];
	return high + fmax(3 * (high - low), fmax(high / 2, MIN_EXTRA));
}

static bool is_own_time(struct profile_entry *entry, void *data __maybe_unused)
{
	/* Within an instance, no wait is one for work. */
	entry->flags &= ~PART__IDLE;
	return entry->node != WALL__RUNNABLE && entry->node != WALL__THROTTLED;
}

/* Returns how long they took, on average and without the waits for a CPU. */
static double add_sites(struct sites *sites, const struct spans *spans,
			const struct trace_mark *marks, int nr)
{
	struct profile profile = {};

	/* One at a time, since each counts in full where they overlap. */
	for (int i = 0; i < nr; i++) {
		struct path path = {};

		path__init_marks(&path, spans, &marks[i], 1);
		profile__add_parts(&profile, spans->trace, path.parts, path.nr_parts);
		path__exit(&path);
	}
	profile__rewrite(&profile, is_own_time, NULL);
	sites__init(sites, &profile, spans->trace, /*commands=*/NULL);
	profile__exit(&profile);
	return sites->weight / nr;
}

/* @usual is what as many typical instances have at that site. */
static bool is_beyond_noise(const struct trace *trace, const struct site *site,
			    const struct site *usual, int nr_slow)
{
	double extra = site->weight - usual->weight, samples = site->samples - usual->samples;

	/* A busy sibling of the CPU can make the same work take almost twice as long. */
	if (!site->frame || extra < usual->weight)
		return false;
	if (site->node == WALL__SLEEP && usual->weight)
		return extra > (double)MAX_LATE * nr_slow;
	if (site__waits(site))
		return true;
	/* Time without samples is either the kernel's or the hypervisor's. */
	if (site->node == WALL__KERNEL && !trace->kernel_sampled)
		return extra > fmax(MAX_LATE, 2 * trace->stolen * (trace->end - trace->start));
	if (samples < 3 * sqrt(fmax(usual->samples, 1)))
		return false;
	return trace->thinned || 2 * samples * trace->period >= extra;
}

static int compare_extras(const void *left, const void *right)
{
	const struct slow_site *a = left, *b = right;

	return (a->extra < b->extra) - (a->extra > b->extra);
}

static void name_sites(struct slowest *s, const struct spans *spans, const struct instance *sorted,
		       int nr)
{
	int first = nr / 4, middle = nr - 2 * first, taken = min(middle, MAX_TYPICAL);
	struct trace_mark *marks = must_alloc(taken, sizeof(*marks));
	struct sites typical = {};

	for (int i = 0; i < taken; i++)
		marks[i] = *sorted[first + (long)i * middle / taken].mark;
	s->extra = add_sites(&s->sites, spans, s->marks, s->nr) -
		   add_sites(&typical, spans, marks, taken);
	for (int i = 0; i < s->sites.nr && s->extra > 0; i++) {
		const struct site *site = &s->sites.items[i], *found;
		struct site usual = {};
		double extra;

		if (site->weight < MIN_SHARE * s->extra * s->nr)
			break;
		found = sites__find(&typical, site);
		if (found) {
			usual.weight = found->weight * s->nr / taken;
			usual.samples = DIV_ROUND_UP(found->samples * s->nr, taken);
		}
		extra = (site->weight - usual.weight) / s->nr;
		if (extra >= MIN_SHARE * s->extra &&
		    is_beyond_noise(spans->trace, site, &usual, s->nr))
			*array__add(s->named, s->nr_named) = (struct slow_site){ site, extra };
	}
	if (s->nr_named)
		qsort(s->named, s->nr_named, sizeof(*s->named), compare_extras);
	sites__exit(&typical);
	free(marks);
}

static void slowest__delete(struct slowest *s)
{
	if (!s)
		return;
	sites__exit(&s->sites);
	free(s->marks);
	free(s->named);
	free(s);
}

/* Of the instances of one region, from the shortest up. NULL if they differ only by noise. */
static struct slowest *slowest__new(const struct spans *spans, const struct instance *sorted,
				    int nr)
{
	int most = max(nr * SLOW_PERCENT / 100, 1);
	struct slowest *s;
	double fence;

	if (nr < MIN_INSTANCES || sorted[nr - 1].ns < MIN_EXTRA)
		return NULL;
	fence = find_fence(spans, sorted, nr);
	s = must_alloc(1, sizeof(*s));
	for (int i = nr - 1; i >= max(nr - MAX_TRIED, 0) && s->nr < most; i--) {
		if (sorted[i].ns > fence && time_of(spans, &sorted[i]) > fence)
			*array__add(s->marks, s->nr) = *sorted[i].mark;
	}
	if (s->nr)
		name_sites(s, spans, sorted, nr);
	if (s->nr_named)
		return s;
	slowest__delete(s);
	return NULL;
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

void regions__init(struct regions *regions, const struct spans *spans, const char *name)
{
	struct instance *instances = NULL;
	int nr;

	*regions = (struct regions){ .trace = spans->trace };
	nr = spans__find_instances(spans, name, &instances, &regions->requests,
				   &regions->nr_requests);
	if (!nr)
		return;
	qsort(instances, nr, sizeof(*instances), compare_instances);
	for (int first = 0, end = 0; first < nr; first = end) {
		struct region *r = array__add(regions->items, regions->nr);
		const struct instance *sorted = instances + first;

		r->name = sorted->mark->name;
		for (; end < nr && instances[end].mark->name == r->name; end++)
			r->total += instances[end].ns;
		r->count = end - first;
		r->median = (sorted[(r->count - 1) / 2].ns + sorted[r->count / 2].ns) / 2;
		r->p99 = sorted[DIV_ROUND_UP(99L * r->count, 100) - 1].ns;
		r->max = sorted[r->count - 1].ns;
		r->slowest = slowest__new(spans, sorted, r->count);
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
}
