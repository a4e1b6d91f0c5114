// SPDX-License-Identifier: GPL-2.0
#include "analysis/tree/sampling-event.h"

#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/tree/topdown.h"
#include "pmu-events/pmu-events.h"
#include "strbuf.h"

/* The words are those that jevents.py adds. From Ice Lake on, all that count at retirement can. */
static bool can_be_precise(const struct pmu_event *entry, const struct core_facts *core)
{
	const char *desc = entry->desc ?: "";

	if (strcasestr(desc, "(Precise event)") || strstr(desc, "(Must be precise)"))
		return true;
	return core->family && core->width > 4 && strstr(entry->name, "_retired.") &&
	       !strstarts(entry->name, "uops_retired");
}

static bool add_event(struct strbuf *event, const struct topdown_tree *tree, int node, bool precise)
{
	const char *hint = tree->nodes[node].sample_with, *pmu = tree->binder.pmu;
	const struct cpu_model *model = &tree->binder.m->r->model;
	struct pmu_event entry;
	char name[128];
	size_t len;

	if (!hint || !*model->id)
		return false;
	len = strcspn(hint, " ;,:");
	scnprintf(name, sizeof(name), "%.*s", (int)(len - (len && hint[len - 1] == '.')), hint);
	/* Intel's files mark the precise form of an event with _PS, which the tables may lack. */
	if (str_ends_with(name, "_PS"))
		name[strlen(name) - strlen("_PS")] = '\0';
	if (!cpu_model__find_event(model, pmu, name, &entry)) {
		struct event_id id;

		/* Arm's common events are in sysfs, and not in every table. */
		if (model->vendor != CPU_VENDOR__ARM ||
		    event_id__parse(&id, name, model, pmu) == LABEL__UNKNOWN)
			return false;
		entry = (struct pmu_event){ .name = pmuv3_events[id.config % NR_PMUV3_EVENTS] };
	}
	/* The register of the frontend_retired events is part of PEBS. */
	if (!precise && (strstr(entry.desc ?: "", "(Must be precise)") ||
			 strstarts(entry.name, "frontend_retired")))
		return false;
	precise &= can_be_precise(&entry, cpu_model__core(model, pmu));
	if (*pmu)
		strbuf_addf(event, "%s/%s/%s", pmu, entry.name, precise ? "pp" : "");
	else
		strbuf_addf(event, "%s%s", entry.name, precise ? ":pp" : "");
	return true;
}

int topdown__sampling_event(const struct topdown_tree *tree, int node, bool precise,
			    struct strbuf *event)
{
	while (node >= 0 && !add_event(event, tree, node, precise))
		node = tree->nodes[node].parent;
	return node;
}
