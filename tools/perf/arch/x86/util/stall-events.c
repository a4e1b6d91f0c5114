// SPDX-License-Identifier: GPL-2.0
#include "stall-events.h"

#include <string.h>
#include <linux/kernel.h>

#include "analysis/event/cpu-model.h"
#include "analysis/event/event-id.h"
#include "util/pmu.h"

static const struct {
	const char *name, *synonym;
	bool frontend;
} stall_events[] = {
	{ "stalled-cycles-frontend", "idle-cycles-frontend", true },
	{ "stalled-cycles-backend", "idle-cycles-backend", false },
};

void perf_pmu__add_stall_events(struct perf_pmu *pmu)
{
	const struct core_facts *core;
	struct cpu_model model;

	cpu_model__init_cores(&model, pmu_metrics_table__find());
	core = cpu_model__core(&model, "");
	if (!core->maps_stalls || strcmp(pmu->name, "cpu") || !perf_pmu__has_format(pmu, "cmask"))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(stall_events); i++) {
		unsigned int config = core_facts__stall_config(core, stall_events[i].frontend);
		char text[64];

		/* The driver lists a generic event in sysfs exactly when it maps it. */
		scnprintf(text, sizeof(text), "events/%s", stall_events[i].name);
		if (perf_pmu__file_exists(pmu, text))
			continue;
		scnprintf(text, sizeof(text), "event=%#x,umask=%#x,cmask=%#x", config & 0xff,
			  config >> 8 & 0xff, config >> EVENT_X86_CMASK_SHIFT);
		perf_pmu__add_missing_alias(pmu, stall_events[i].name, text);
		perf_pmu__add_missing_alias(pmu, stall_events[i].synonym, text);
	}
}
