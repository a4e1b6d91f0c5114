// SPDX-License-Identifier: GPL-2.0
#include "analysis/event/cpu-model.h"

#include <regex.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <perf/cpumap.h>

#include "analysis/base/alloc.h"
#include "pmu-events/pmu-events.h"
#include "util/header.h"
#include "util/pmus.h"
#include "util/strbuf.h"
#include "util/tool_pmu.h"

/* MIDR_EL1's variant and revision, which together order the versions of one part. */
#define MIDR_VERSION 0x00f0000fULL

bool cpu_model__is_midr(const struct cpu_model *model, const char *midr)
{
	u64 wanted = strtoull(midr, NULL, 16);

	return model->midr && !((model->midr ^ wanted) & ~MIDR_VERSION) && model->midr >= wanted;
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

const char *topdown_notes__find(const struct topdown_note *notes, const char *node)
{
	while (notes->nodes && !name_list__has(notes->nodes, node))
		notes++;
	return notes->text;
}

const struct core_facts *cpu_model__core(const struct cpu_model *model, const char *pmu)
{
	static const struct core_facts unknown;

	for (int i = 0; i < CPU_MODEL__MAX_CORES && model->cores[i]; i++) {
		if (!strcmp(model->cores[i]->pmu, pmu))
			return &model->cores[i]->facts;
	}
	return &unknown;
}

/* IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE, and CYCLE_ACTIVITY.STALLS_TOTAL. */
u64 core_facts__stall_config(const struct core_facts *core, bool frontend)
{
	return frontend ? 0x019c | (u64)core->width << 24 : 0x04a3 | 4 << 24;
}

/* Is the model in a list of them, by its own name or by that of its tables? */
static bool is_among(const struct cpu_model *model, const char *list)
{
	const char *table = pmu_metrics_table__name(model->metrics);

	return table && (name_list__has(list, table) ||
			 (model->name != table && name_list__has(list, model->name)));
}

static void find_cores(struct cpu_model *model)
{
	int nr = 0;

	for (const struct topdown_core *core = topdown_cores;
	     core->models && nr < CPU_MODEL__MAX_CORES; core++) {
		if (is_among(model, core->models))
			model->cores[nr++] = core;
	}
}

static bool is_for(const struct topdown_addition *addition, const struct cpu_model *model)
{
	if (model->metrics)
		return is_among(model, addition->models);
	if (model->vendor == CPU_VENDOR__INTEL)
		return name_list__has(addition->models, TOPDOWN__ANY_INTEL);
	if (model->vendor == CPU_VENDOR__ARM)
		return name_list__has(addition->models, TOPDOWN__ANY_ARM);
	return name_list__has(addition->models, TOPDOWN__ANY_OTHER);
}

static void find_additions(struct cpu_model *model)
{
	static const struct topdown_addition * const lists[] = {
		topdown_arm, topdown_intel, topdown_stalls, topdown_second_stage,
	};
	int nr = 0;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (const struct topdown_addition *addition = lists[i];
		     addition->models && nr < CPU_MODEL__MAX_ADDITIONS; addition++) {
			if (is_for(addition, model))
				model->additions[nr++] = addition;
		}
	}
}

void cpu_model__init_cores(struct cpu_model *model, const struct pmu_metrics_table *table)
{
	*model = (struct cpu_model){ .name = pmu_metrics_table__name(table), .metrics = table };
	find_cores(model);
}

/* A row of the mapfiles. Its @cpuid is a pattern. */
static struct row {
	const struct pmu_metrics_table *table;
	const char *name, *arch, *cpuid;
} *rows;
static int nr_rows;

static int add_row(const char *arch, const char *cpuid, const struct pmu_metrics_table *table,
		   void *data __maybe_unused)
{
	/* These two have tables, but are no CPUs. */
	if (strcmp(arch, "common") && strcmp(arch, "testarch"))
		*array__add(rows, nr_rows) =
			(struct row){ table, pmu_metrics_table__name(table), arch, cpuid };
	return 0;
}

/* They end in a zeroed one. */
static const struct row *first_row(void)
{
	if (!rows) {
		pmu_iterate_cpus(add_row, NULL);
		array__add(rows, nr_rows);
	}
	return rows;
}

/* Case does not matter, nor does the choice of '-' or '_'. */
static bool same_name(const char *a, const char *b)
{
	for (; *a && *b; a++, b++) {
		if (tolower(*a) != tolower(*b) && !(strchr("-_", *a) && strchr("-_", *b)))
			return false;
	}
	return *a == *b;
}

/* @cpuid is a CPU's, or the pattern of a mapfile. */
static enum cpu_vendor vendor_of(const char *arch, const char *cpuid)
{
	if (!strcmp(arch, "arm64"))
		return CPU_VENDOR__ARM;
	if (!strcmp(arch, "powerpc"))
		return CPU_VENDOR__POWER;
	if (strstr(cpuid, "AMD") || strstr(cpuid, "Hygon"))
		return CPU_VENDOR__AMD;
	if (strstr(cpuid, "Intel"))
		return CPU_VENDOR__INTEL;
	return CPU_VENDOR__OTHER;
}

/* A MIDR is written with 16 digits, or by people with 8. A POWER's PVR has 8 and starts with 00. */
static bool is_midr(const char *text)
{
	char *end;

	return strstarts(text, "0x") && strtoull(text, &end, 16) >> 24 && !*end;
}

static const struct pmu_metrics_table *find_arm_table(u64 midr)
{
	char part[32];

	/* The host's strcmp_cpuid_str() may be x86's, which knows nothing of versions. */
	scnprintf(part, sizeof(part), "0x%016llx", midr & ~MIDR_VERSION);
	return find_core_metrics_table("arm64", part);
}

/* Complete a model that has its id, and perhaps a name and MIDR. @table may be NULL. */
static void set_tables(struct cpu_model *model, const struct pmu_metrics_table *table)
{
	model->vendor = vendor_of(model->midr ? "arm64" : "", model->id);
	for (const struct row *row = first_row(); row->table; row++) {
		if (row->table == table)
			model->vendor = vendor_of(row->arch, row->cpuid);
	}
	model->metrics = table;
	model->events = pmu_metrics_table__events(table);
	if (!model->name)
		model->name = pmu_metrics_table__name(table);
	if (!model->name && *model->id)
		model->name = "a CPU that perf has no tables for";
	find_cores(model);
	if (*model->id)
		find_additions(model);
}

static void init_from_midr(struct cpu_model *model)
{
	u64 midr = strtoull(model->id, NULL, 16);

	model->midr = midr;
	for (const struct topdown_part *part = topdown_parts; part->name; part++) {
		if (part->midr != (midr & ~MIDR_VERSION))
			continue;
		model->name = part->name;
		if (part->design)
			model->midr = part->design | (midr & MIDR_VERSION);
	}
	set_tables(model, find_arm_table(midr));
}

void cpu_model__init_host(struct cpu_model *model)
{
	char *cpuid = get_cpuid_allow_env_override((struct perf_cpu){ -1 });

	memset(model, 0, sizeof(*model));
	strlcpy(model->id, cpuid ?: "", sizeof(model->id));
	free(cpuid);
	if (is_midr(model->id))
		init_from_midr(model);
	else
		set_tables(model, pmu_metrics_table__find());
	if (!model->metrics && model->vendor == CPU_VENDOR__INTEL && perf_pmus__find("cpu_atom")) {
		model->cores[0] = &topdown_unknown_hybrid[0];
		model->cores[1] = &topdown_unknown_hybrid[1];
	}
}

int cpu_model__host_slots(void)
{
	struct cpu_model model;

	cpu_model__init_host(&model);
	if (model.vendor != CPU_VENDOR__ARM)
		return 0;
	return tool_pmu__cpu_slots_per_cycle() ?: cpu_model__core(&model, "")->width;
}

/* As the generic strcmp_cpuid_str(). The host's own may have rules that only suit its CPUIDs. */
static bool matches(const char *pattern, const char *cpuid)
{
	regmatch_t match;
	regex_t regex;
	bool found;

	if (regcomp(&regex, pattern, REG_EXTENDED))
		return false;
	found = !regexec(&regex, cpuid, 1, &match, 0) && !match.rm_so && !cpuid[match.rm_eo];
	regfree(&regex);
	return found;
}

/* The tables of a model whose id is a name, or a CPUID of neither x86 nor Arm. */
static const struct pmu_metrics_table *find_table(struct cpu_model *model)
{
	for (const struct topdown_part *part = topdown_parts; part->name; part++) {
		if (same_name(part->name, model->id)) {
			model->name = part->name;
			model->midr = part->design;
			return find_arm_table(part->midr);
		}
	}
	for (const struct row *row = first_row(); row->table; row++) {
		/* On x86, "westmereep_dp" is no vendor and model. */
		const char *bare = strcmp(row->arch, "x86") ? strchr(row->name, '_') : NULL;

		if (same_name(row->name, model->id) || (bare && same_name(bare + 1, model->id)))
			return row->table;
	}
	for (const struct row *row = first_row(); row->table; row++) {
		if (!name_list__has("x86;arm64", row->arch) && matches(row->cpuid, model->id))
			return row->table;
	}
	return NULL;
}

/* Write an x86 CPUID to @model->id in the form of the mapfile. False if @text is none. */
static bool read_x86_cpuid(struct cpu_model *model, const char *text)
{
	unsigned int family, number, stepping = 0;
	char vendor[16];

	if (sscanf(text, "%15[a-zA-Z],%u,%u,%u", vendor, &family, &number, &stepping) < 3 &&
	    sscanf(text, "%15[a-zA-Z]-%u-%x-%x", vendor, &family, &number, &stepping) < 3)
		return false;
	/* That of an s390 starts alike. */
	if (!strcmp(vendor, "IBM"))
		return false;
	scnprintf(model->id, sizeof(model->id), "%s-%u-%X-%X",
		  strcasecmp(vendor, "GenuineIntel") ? vendor : "GenuineIntel",
		  family, number, stepping);
	return true;
}

bool cpu_model__init(struct cpu_model *model, const char *text)
{
	unsigned int version, revision;

	memset(model, 0, sizeof(*model));
	strlcpy(model->id, text, sizeof(model->id));
	/* A POWER's header has the two halves of its PVR, in decimal. */
	if (sscanf(text, "%u,%u", &version, &revision) == 2)
		scnprintf(model->id, sizeof(model->id), "0x%04x%04x", version, revision);
	if (is_midr(text))
		init_from_midr(model);
	else if (read_x86_cpuid(model, text))
		set_tables(model, find_core_metrics_table("x86", model->id));
	else
		set_tables(model, find_table(model));
	return model->metrics;
}

static int is_root(const struct pmu_metric *metric, void *data __maybe_unused)
{
	const char *groups = metric->metric_group ?: "";

	return metric->unit && (strstr(groups, "TopdownL1") || strstr(groups, "PipelineL1"));
}

static int is_vendors_root(const struct pmu_metric *metric,
			   const struct pmu_metrics_table *table __maybe_unused, void *data)
{
	return is_root(metric, data);
}

/* Several rows can have one name, which finds the first of them. */
static bool init_from_row(struct cpu_model *model, const struct row *row)
{
	return cpu_model__init(model, row->name) && model->metrics == row->table;
}

int cpu_model__all(struct cpu_model **models)
{
	struct cpu_model model;
	int nr = 0;

	*models = NULL;
	for (const struct row *row = first_row(); row->table; row++) {
		if (pmu_metrics_table__for_each_metric(row->table, is_vendors_root, NULL) &&
		    init_from_row(&model, row))
			*array__add(*models, nr) = model;
	}
	return nr;
}

void cpu_model__list(struct strbuf *names)
{
	struct cpu_model model;

	for (const struct topdown_part *part = topdown_parts; part->name; part++) {
		if (find_arm_table(part->midr))
			strbuf_addf(names, " %s", part->name);
	}
	for (const struct row *row = first_row(); row->table; row++) {
		if (init_from_row(&model, row) &&
		    cpu_model__iterate_metrics(&model, "", is_root, NULL))
			strbuf_addf(names, " %s", model.name);
	}
}

bool cpu_model__is_hybrid(const struct cpu_model *model)
{
	return model->cores[0] && *model->cores[0]->pmu;
}
