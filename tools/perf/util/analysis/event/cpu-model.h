/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_CPU_MODEL_H
#define __PERF_ANALYSIS_CPU_MODEL_H

#include <stdbool.h>
#include <linux/types.h>

#include "pmu-events/topdown-tables.h"

struct pmu_event;
struct pmu_metric;
struct strbuf;

#define CPU_MODEL__MAX_CORES		3
#define CPU_MODEL__MAX_ADDITIONS	8

enum cpu_vendor {
	CPU_VENDOR__INTEL,
	CPU_VENDOR__AMD,
	CPU_VENDOR__ARM,
	CPU_VENDOR__POWER,
	CPU_VENDOR__OTHER,
};

/**
 * struct cpu_model - The CPU that counts were taken on, which need not be this one.
 * @id: Its CPUID, or the name it was asked for by. Empty if nobody has said.
 * @name: Its folder under pmu-events/arch, or its own name where parts share a folder. NULL if
 *        nobody has said.
 * @vendor: Decides what raw encodings mean. A zeroed model reads them as Intel's.
 * @events: Its event table, or NULL.
 * @metrics: Its metric table, or NULL if it is in no mapfile.
 * @midr: For formulas that depend on an Arm core's version: its MIDR, or 0 if that is unknown.
 * @cores: What is known of each of its kinds of core.
 * @additions: What pmu-events adds to its vendor's metrics.
 */
struct cpu_model {
	char id[64];
	const char *name;
	enum cpu_vendor vendor;
	const struct pmu_events_table *events;
	const struct pmu_metrics_table *metrics;
	u64 midr;
	const struct topdown_core *cores[CPU_MODEL__MAX_CORES];
	const struct topdown_addition *additions[CPU_MODEL__MAX_ADDITIONS];
};

void cpu_model__init_host(struct cpu_model *model);

/* #slots on an Arm host: the driver's, or the known width where it gives none. Elsewhere 0. */
int cpu_model__host_slots(void);

/*
 * @text is a name such as "skylake" or "neoverse-v2", a CPUID as the mapfiles match it, or one from
 * a perf.data header: "GenuineIntel,6,94,3". Returns false if perf has no tables for it.
 */
bool cpu_model__init(struct cpu_model *model, const char *text);

/* The model of one of perf's tables, for a caller that needs no more than its cores. */
void cpu_model__init_cores(struct cpu_model *model, const struct pmu_metrics_table *table);

/* Append the names of the models that have top-down metrics. */
void cpu_model__list(struct strbuf *names);

/* The models whose vendors give top-down formulas, in an array to free. Returns how many. */
int cpu_model__all(struct cpu_model **models);

bool cpu_model__is_hybrid(const struct cpu_model *model);

/* Is it this Arm part, at this version or a later one? That is strcmp_cpuid_str() in a formula. */
bool cpu_model__is_midr(const struct cpu_model *model, const char *midr);

/* @pmu is "cpu_core" or the like on a hybrid CPU, and otherwise empty. */
const struct core_facts *cpu_model__core(const struct cpu_model *model, const char *pmu);
u64 core_facts__stall_config(const struct core_facts *core, bool frontend);

/* Look a name up in the model's tables and its additions, then in those common to all CPUs. */
bool cpu_model__find_event(const struct cpu_model *model, const char *pmu, const char *name,
			   struct pmu_event *event);
bool cpu_model__find_metric(const struct cpu_model *model, const char *pmu, const char *name,
			    struct pmu_metric *metric);

/* Call @fn for each metric of the model's own on @pmu, until it returns other than 0. */
int cpu_model__iterate_metrics(const struct cpu_model *model, const char *pmu,
			       int (*fn)(const struct pmu_metric *metric, void *data), void *data);

/* Is @name the metric's, or that of one of its groups? */
bool pmu_metric__is_named(const struct pmu_metric *metric, const char *name);

/* Is a table's entry for @table_pmu one of @pmu's? */
bool cpu_model__pmu_matches(const char *table_pmu, const char *pmu);

/* Is @name in a list like a metric's groups, "Summary;TopdownL1"? Case is ignored. */
bool name_list__has(const char *list, const char *name);

/* The text for a node, by its name without "tma_"; or NULL. */
const char *topdown_notes__find(const struct topdown_note *notes, const char *node);

#endif /* __PERF_ANALYSIS_CPU_MODEL_H */
