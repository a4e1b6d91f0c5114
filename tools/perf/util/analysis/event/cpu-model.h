/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_CPU_MODEL_H
#define __PERF_ANALYSIS_CPU_MODEL_H

#include <stdbool.h>
#include <linux/types.h>

struct pmu_event;
struct pmu_metric;
struct strbuf;

enum cpu_vendor {
	CPU_VENDOR__INTEL,
	CPU_VENDOR__AMD,
	CPU_VENDOR__ARM,
	CPU_VENDOR__OTHER,
};

/**
 * struct cpu_model - The CPU that counts were taken on, which need not be this one.
 * @id: Its CPUID, or the name it was asked for by. Empty if nobody has said.
 * @name: Its folder under pmu-events/arch, or NULL if perf has no tables for it.
 * @vendor: Decides what raw encodings mean. A zeroed model reads them as Intel's.
 * @events: Its event table, or NULL.
 * @metrics: Its metric table, or NULL.
 */
struct cpu_model {
	char id[64];
	const char *name;
	enum cpu_vendor vendor;
	const struct pmu_events_table *events;
	const struct pmu_metrics_table *metrics;
};

/* Intel's cores, as far as their events and counters differ. They are bits, to make sets of. */
enum core_family {
	CORE__OTHER = 0,
	CORE__FOUR_WIDE = 0x08,		/* Sandy Bridge to Skylake */
	CORE__SUNNY_COVE = 0x10,	/* the Ice Lake family */
	CORE__GOLDEN_COVE = 0x20,
	CORE__LION_COVE = 0x40,
	CORE__GRACEMONT = 0x80,
	CORE__CRESTMONT = 0x100,
	CORE__SKYMONT = 0x200,
	CORE__ATOM = CORE__GRACEMONT | CORE__CRESTMONT | CORE__SKYMONT,
};

/**
 * struct core_facts - What the pmu-events tables do not say of a core. 0 means unknown.
 * @width: Top-down slots in a cycle.
 * @counters: General counters of a thread.
 * @counters_no_smt: The same with SMT off.
 * @maps_stalls: The generic stall events have the encodings of core_facts__stall_config().
 * @family: Which of Intel's it is.
 */
struct core_facts {
	u8 width, counters, counters_no_smt;
	bool maps_stalls;
	enum core_family family;
};

void cpu_model__init_host(struct cpu_model *model);

/* @text is "skylake", "GenuineIntel-6-5E-3" or perf.data's "GenuineIntel,6,94,3". */
bool cpu_model__init(struct cpu_model *model, const char *text);

/* Append the names of the models that have top-down metrics. */
void cpu_model__list(struct strbuf *names);

/* Those models, in an array that the caller frees. Returns how many. */
int cpu_model__all(struct cpu_model **models);

bool cpu_model__is_hybrid(const struct cpu_model *model);

/* Is it this Arm part, at this version or a later one? That is strcmp_cpuid_str() in a formula. */
bool cpu_model__is_midr(const struct cpu_model *model, const char *midr);

/* @pmu is "cpu_core" or the like on a hybrid CPU, and otherwise empty. */
const struct core_facts *cpu_model__core(const struct cpu_model *model, const char *pmu);
u64 core_facts__stall_config(const struct core_facts *core, bool frontend);

/* Look a name up in the model's tables, then in those common to all CPUs. */
bool cpu_model__find_event(const struct cpu_model *model, const char *pmu, const char *name,
			   struct pmu_event *event);
bool cpu_model__find_metric(const struct cpu_model *model, const char *pmu, const char *name,
			    struct pmu_metric *metric);

/* Is a table's entry for @table_pmu one of @pmu's? */
bool cpu_model__pmu_matches(const char *table_pmu, const char *pmu);

/* Is @name in a list like a metric's groups, "Summary;TopdownL1"? Case is ignored. */
bool name_list__has(const char *list, const char *name);

#endif /* __PERF_ANALYSIS_CPU_MODEL_H */
