// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/path/instances.h"
#include "analysis/path/spans.h"
#include "analysis/sites/regions.h"
#include "analysis/sites/slowest.h"
#include "analysis/trace/trace.h"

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
	nr = spans__find_instances(spans, name, &instances, &regions->requests,
				   &regions->nr_requests);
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
