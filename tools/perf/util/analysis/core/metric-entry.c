// SPDX-License-Identifier: GPL-2.0
/* What an entry of the tables says of its metric: its name, its unit, and its place in top-down. */
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/metrics.h"
#include "pmu-events/pmu-events.h"
#include "pmu-events/topdown-tables.h"
#include "util/format.h"

const char *node_name__bare(const char *name)
{
	return strstarts(name, "tma_") ? name + strlen("tma_") : name;
}

const char *node_name__usual(const char *name)
{
	return topdown_notes__find(topdown_synonyms, name) ?: node_name__bare(name);
}

const char *node_name__domain(const char *name)
{
	return topdown_notes__find(topdown_units, name);
}

static const char *domain_of(const struct pmu_metric *entry, int level)
{
	const char *domain;

	/* Every node of an E-core divides by slots, whatever its namesake on a big core does. */
	if (strstr(entry->metric_expr ?: "", "TOPDOWN_"))
		return "slots";
	domain = node_name__domain(node_name__bare(entry->metric_name));
	if (domain)
		return domain;
	if (strstr(entry->unit ?: "", "of cycles"))
		return "stalls";
	if (level <= 2)
		return "slots";
	return "cycles";
}

bool metric__overlaps(const struct metric *metric)
{
	return metric->level == 1 && !strcmp(metric->domain, "cycles");
}

int pmu_metric__level(const struct pmu_metric *entry)
{
	const char *groups = entry->metric_group ?: "";
	const char *group = strstr(groups, "TopdownL") ?: strstr(groups, "PipelineL");

	if (!group || !strpbrk(entry->unit ?: "", "%p"))
		return 0;
	return atoi(strchr(group, 'L') + 1);
}

void metric__describe(struct metric *metric, const struct pmu_metric *entry)
{
	char *unit;
	/* perf_pmu__convert_scale() would call setlocale() three times for each node. */
	locale_t old = format__use_c_locale();

	metric->scale = strtod(entry->unit ?: "", &unit);
	uselocale(old);
	if (!entry->unit || unit == entry->unit)
		metric->scale = 1;
	metric->name = must_strdup(entry->metric_name);
	metric->unit = must_strdup(unit);
	metric->title = must_printf("%s%s%s", metric->unit, entry->unit ? "  " : "", metric->name);
	metric->percent = *metric->unit == '%' || strstarts(metric->unit, "percent") ||
			  strstarts(metric->name, "tma_bottleneck_");
	metric->level = pmu_metric__level(entry);
	if (metric->level)
		metric->domain = domain_of(entry, metric->level);
}

void metrics__add_hidden(struct metrics *m, int user, const char *name, int node)
{
	struct metric hidden = {
		.origin = METRIC__TABLE,
		.value = node,
		.threshold = FORMULA__NONE,
		.event = -1,
		.hidden = true,
		.pmu = m->items[user].pmu,
		.cgroup = m->items[user].cgroup,
		.exclude = m->items[user].exclude,
	};
	struct pmu_metric entry;

	for (int i = 0; i < m->nr; i++) {
		if (m->items[i].value == node)
			return;
	}
	if (!formulas__uses(&m->formulas, m->items[user].value, node) ||
	    !cpu_model__find_metric(&m->r->model, hidden.pmu, name, &entry) ||
	    !pmu_metric__level(&entry))
		return;
	metric__describe(&hidden, &entry);
	metrics__add(m, hidden);
}
