// SPDX-License-Identifier: GPL-2.0
#include "analysis/event/cpu-model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <perf/cpumap.h>

#include "analysis/base/alloc.h"
#include "pmu-events/pmu-events.h"
#include "util/header.h"
#include "util/strbuf.h"

/*
 * Widths are the constants in each model's slots formula, or the counter mask of its
 * CYCLES_0_UOPS_DELIV event. The number of counters only bounds a plan: the kernel is asked too.
 */
static const struct {
	const char *models, *pmu;
	struct core_facts facts;
} cores[] = {
	{ "skylake;skylakex;cascadelakex", "", { 4, 4, 8, true, CORE__FOUR_WIDE } },
	{ "icelake;icelakex;tigerlake;rocketlake", "", { 5, 8, 8, true, CORE__SUNNY_COVE } },
	{ "sapphirerapids;emeraldrapids;graniterapids", "", { 6, 8, 8, true, CORE__GOLDEN_COVE } },
	{ "sandybridge;jaketown;ivybridge;ivytown", "", { 4, 4, 8, false, CORE__FOUR_WIDE } },
	{ "haswell;haswellx", "", { 4, 4, 8, false, CORE__FOUR_WIDE } },
	{ "broadwell;broadwellde;broadwellx", "", { 4, 4, 8, false, CORE__FOUR_WIDE } },
	{ "alderlake;meteorlake", "cpu_core", { 6, 8, 8, false, CORE__GOLDEN_COVE } },
	{ "lunarlake;arrowlake", "cpu_core", { 8, 10, 10, false, CORE__LION_COVE } },
	{ "alderlake", "cpu_atom", { 5, 6, 6, false, CORE__GRACEMONT } },
	{ "meteorlake", "cpu_atom", { 6, 8, 8, false, CORE__CRESTMONT } },
	{ "lunarlake;arrowlake", "cpu_atom", { 8, 8, 8, false, CORE__SKYMONT } },
	{ "arrowlake", "cpu_lowpower", { 6, 8, 8, false, CORE__CRESTMONT } },
	{ "alderlaken", "", { 5, 6, 6, false, CORE__GRACEMONT } },
	{ "sierraforest;grandridge", "", { 6, 8, 8, false, CORE__CRESTMONT } },
	{ "amdzen4", "", { 6, 6, 6, false, CORE__OTHER } },
	{ "amdzen5;amdzen6", "", { 8, 6, 6, false, CORE__OTHER } },
	/* On Arm, the width is PMMIR_EL1.SLOTS, which formulas know as #slots. */
	{ "arm_neoverse_n2_v2", "", { 5, 6, 6, false, CORE__OTHER } },
	{ "ampere_ampereone;ampere_ampereonex", "", { 4, 0, 0, false, CORE__OTHER } },
};

/* MIDR_EL1's variant and revision, which together order the versions of one part. */
#define MIDR_VERSION 0x00f0000fULL

bool cpu_model__is_midr(const struct cpu_model *model, const char *midr)
{
	u64 own, wanted;

	if (!strstarts(model->id, "0x"))
		return false;
	own = strtoull(model->id, NULL, 16);
	wanted = strtoull(midr, NULL, 16);
	return !((own ^ wanted) & ~MIDR_VERSION) && own >= wanted;
}

bool name_list__has(const char *list, const char *name)
{
	size_t len = strlen(name);

	while (list) {
		const char *end = strchrnul(list, ';');

		if (end == list + len && !strncasecmp(list, name, len))
			return true;
		list = *end ? end + 1 : NULL;
	}
	return false;
}

const struct core_facts *cpu_model__core(const struct cpu_model *model, const char *pmu)
{
	static const struct core_facts unknown, neoverse_v2 = { 8, 6, 6, false, CORE__OTHER };

	/* It shares the N2's tables, but not its width. */
	if (cpu_model__is_midr(model, "0x410fd4f0"))
		return &neoverse_v2;
	for (size_t i = 0; model->name && i < ARRAY_SIZE(cores); i++) {
		if (!strcmp(cores[i].pmu, pmu) && name_list__has(cores[i].models, model->name))
			return &cores[i].facts;
	}
	return &unknown;
}

/* As intel_pmu_map_stall_events() in arch/x86/events/intel/core.c. */
u64 core_facts__stall_config(const struct core_facts *core, bool frontend)
{
	return frontend ? 0x019c | (u64)core->width << 24 : 0x04a3 | 4 << 24;
}

static void set_tables(struct cpu_model *model, const struct pmu_metrics_table *metrics)
{
	const char *name = pmu_metrics_table__name(metrics);

	model->name = name;
	model->metrics = metrics;
	model->events = pmu_metrics_table__events(metrics);
	if (strstr(model->id, "AMD") || strstr(model->id, "Hygon") ||
	    (name && strstarts(name, "amd")))
		model->vendor = CPU_VENDOR__AMD;
	else if (strstarts(model->id, "0x") || (name && strchr(name, '_')))
		model->vendor = CPU_VENDOR__ARM;	/* a MIDR, or vendor_model */
	else if (strstr(model->id, "Intel") || (name && !strcasecmp(name, model->id)))
		model->vendor = CPU_VENDOR__INTEL;
	else
		model->vendor = CPU_VENDOR__OTHER;
}

void cpu_model__init_host(struct cpu_model *model)
{
	char *cpuid = get_cpuid_allow_env_override((struct perf_cpu){ -1 });

	strlcpy(model->id, cpuid ?: "", sizeof(model->id));
	free(cpuid);
	set_tables(model, pmu_metrics_table__find());
}

static int match_name(const struct pmu_metrics_table *table, void *data)
{
	const char *name = pmu_metrics_table__name(table), *after_vendor = strchr(name, '_');
	struct cpu_model *model = data;
	char wanted[sizeof(model->id)];

	strreplace(strcpy(wanted, model->id), '-', '_');
	if (!pmu_metrics_table__events(table) ||
	    (strcasecmp(name, wanted) && !(after_vendor && !strcasecmp(after_vendor + 1, wanted))))
		return 0;
	set_tables(model, table);
	return 1;
}

bool cpu_model__init(struct cpu_model *model, const char *text)
{
	unsigned int family, number, stepping = 0;
	char vendor[16];

	memset(model, 0, sizeof(*model));
	strlcpy(model->id, text, sizeof(model->id));
	if (sscanf(text, "%15[a-zA-Z],%u,%u,%u", vendor, &family, &number, &stepping) >= 3 ||
	    sscanf(text, "%15[a-zA-Z]-%u-%x-%x", vendor, &family, &number, &stepping) >= 3) {
		scnprintf(model->id, sizeof(model->id), "%s-%u-%X-%X",
			  strcasecmp(vendor, "GenuineIntel") ? vendor : "GenuineIntel",
			  family, number, stepping);
		set_tables(model, find_core_metrics_table("x86", model->id));
	} else if (strstarts(text, "0x")) {
		/* The host's strcmp_cpuid_str() may be x86's, which knows nothing of versions. */
		char part[32];

		scnprintf(part, sizeof(part), "0x%016llx",
			  strtoull(text, NULL, 16) & ~MIDR_VERSION);
		set_tables(model, find_core_metrics_table("arm64", part));
	} else {
		pmu_metrics_table__iterate_tables(match_name, model);
	}
	return model->name;
}

static int is_level1(const struct pmu_metric *metric,
		     const struct pmu_metrics_table *table __maybe_unused,
		     void *data __maybe_unused)
{
	const char *groups = metric->metric_group ?: "";

	return metric->unit && (strstr(groups, "TopdownL1") || strstr(groups, "PipelineL1"));
}

static int list_name(const struct pmu_metrics_table *table, void *data)
{
	struct strbuf *names = data;

	if (pmu_metrics_table__events(table) &&
	    pmu_metrics_table__for_each_metric(table, is_level1, NULL))
		strbuf_addf(names, " %s", pmu_metrics_table__name(table));
	return 0;
}

int cpu_model__all(struct cpu_model **models)
{
	struct strbuf names = STRBUF_INIT;
	char *rest, *name;
	int nr = 0;

	*models = NULL;
	cpu_model__list(&names);
	for (rest = names.len ? names.buf + 1 : NULL; (name = strsep(&rest, " "));)
		cpu_model__init(array__add(*models, nr), name);
	strbuf_release(&names);
	return nr;
}

static int is_for_atom(const struct pmu_metric *entry,
		       const struct pmu_metrics_table *table __maybe_unused,
		       void *data __maybe_unused)
{
	return !strcmp(entry->pmu, "cpu_atom");
}

bool cpu_model__is_hybrid(const struct cpu_model *model)
{
	if (cpu_model__core(model, "")->width)
		return false;
	return model->metrics &&
	       pmu_metrics_table__for_each_metric(model->metrics, is_for_atom, NULL);
}

void cpu_model__list(struct strbuf *names)
{
	pmu_metrics_table__iterate_tables(list_name, names);
}

bool cpu_model__pmu_matches(const char *table_pmu, const char *pmu)
{
	return !strstarts(table_pmu, "cpu_") || !strcmp(table_pmu, *pmu ? pmu : "cpu_core");
}

struct lookup {
	const char *pmu;
	void *found;
};

static int take_event(const struct pmu_event *event,
		      const struct pmu_events_table *table __maybe_unused, void *data)
{
	struct lookup *lookup = data;

	if (!cpu_model__pmu_matches(event->pmu, lookup->pmu))
		return PMU_EVENTS__NOT_FOUND;
	memcpy(lookup->found, event, sizeof(*event));
	return 1;
}

bool cpu_model__find_event(const struct cpu_model *model, const char *pmu, const char *name,
			   struct pmu_event *event)
{
	struct lookup lookup = { pmu, event };

	return pmu_events_table__find_event(model->events, NULL, name, take_event, &lookup) == 1 ||
	       pmu_events_table__find_event(perf_pmu__default_core_events_table(), NULL, name,
					    take_event, &lookup) == 1;
}

static int take_metric(const struct pmu_metric *metric,
		       const struct pmu_metrics_table *table __maybe_unused, void *data)
{
	struct lookup *lookup = data;

	if (!cpu_model__pmu_matches(metric->pmu, lookup->pmu))
		return PMU_METRICS__NOT_FOUND;
	memcpy(lookup->found, metric, sizeof(*metric));
	return 1;
}

bool cpu_model__find_metric(const struct cpu_model *model, const char *pmu, const char *name,
			    struct pmu_metric *metric)
{
	struct lookup lookup = { pmu, metric };

	return pmu_metrics_table__find_metric(model->metrics, NULL, name, take_metric,
					      &lookup) == 1 ||
	       pmu_metrics_table__find_metric(pmu_metrics_table__default(), NULL, name,
					      take_metric, &lookup) == 1;
}
