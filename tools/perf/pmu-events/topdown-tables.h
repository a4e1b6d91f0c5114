/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_TOPDOWN_TABLES_H
#define __PERF_ANALYSIS_TOPDOWN_TABLES_H

#include <stdbool.h>
#include <linux/types.h>

/*
 * What the vendors' tables do not say of CPUs and of top-down nodes. Those tables are generated, so
 * this is kept apart from them. Names of nodes have no "tma_", and lists end in NULL.
 */

/* Cores, as far as their encodings and counters differ. They are bits, to make sets of. */
enum core_family {
	CORE__OTHER = 0,
	CORE__FOUR_WIDE = 0x08,		/* Sandy Bridge to Skylake */
	CORE__SUNNY_COVE = 0x10,	/* the Ice Lake family */
	CORE__GOLDEN_COVE = 0x20,
	CORE__LION_COVE = 0x40,		/* and its successors */
	CORE__GRACEMONT = 0x80,
	CORE__CRESTMONT = 0x100,
	CORE__SKYMONT = 0x200,		/* and its successors */
	CORE__TREMONT = 0x400,
	CORE__ATOM = CORE__TREMONT | CORE__GRACEMONT | CORE__CRESTMONT | CORE__SKYMONT,
	CORE__NEHALEM = 0x800,		/* and Westmere */
	CORE__ZEN1 = 0x1000,
	CORE__ZEN2 = 0x2000,		/* and its successors */
	CORE__POWER8 = 0x4000,
	CORE__POWER9 = 0x8000,
	CORE__POWER10 = 0x10000,	/* and the ISA's events, for a CPU without a driver */
};

/**
 * struct core_facts - One kind of core. 0 means unknown.
 * @width: Top-down slots in a cycle.
 * @counters: General counters of a thread.
 * @counters_no_smt: The same if the firmware has SMT off.
 * @maps_stalls: The generic stall events have the encodings of core_facts__stall_config().
 * @family: Which it is.
 */
struct core_facts {
	u8 width, counters, counters_no_smt;
	bool maps_stalls;
	enum core_family family;
};

/**
 * struct topdown_core - The CPUs that have one kind of core.
 * @models: Their names, separated by ';'. The first row for a model and PMU holds.
 * @pmu: Its PMU on a hybrid CPU, else empty.
 * @facts: The core.
 */
struct topdown_core {
	const char *models, *pmu;
	struct core_facts facts;
};

extern const struct topdown_core topdown_cores[];

/* The two kinds of core of a hybrid Intel CPU that is in no mapfile. */
extern const struct topdown_core topdown_unknown_hybrid[2];

/**
 * struct topdown_part - An Arm part that shares its tables with a different one.
 * @name: Its own name.
 * @midr: That of its first version.
 * @design: The MIDR that formulas know it by, if it is sold under another; or 0.
 */
struct topdown_part {
	const char *name;
	u64 midr, design;
};

extern const struct topdown_part topdown_parts[];

/* The names of Arm's common events, by number. The driver has them in sysfs, some tables do not. */
#define NR_PMUV3_EVENTS 0x40
extern const char * const pmuv3_events[NR_PMUV3_EVENTS];

struct pmu_metric;

/**
 * struct topdown_addition - Metrics that some CPUs have beside their vendor's.
 * @models: Their names, separated by ';'. TOPDOWN__ANY_* stand for CPUs that are in no mapfile.
 * @pmus: The PMUs that it is for, in the same form; or NULL for all.
 * @metrics: Up to one with no name. If the vendor or an earlier row has a metric of that name, the
 *           fields that are set replace its own. Otherwise it is a new metric, if it has a formula.
 */
struct topdown_addition {
	const char *models, *pmus;
	const struct pmu_metric *metrics;
};

#define TOPDOWN__ANY_INTEL	"any Intel"
#define TOPDOWN__ANY_ARM	"any Arm"
#define TOPDOWN__ANY_OTHER	"any other"

/* They apply in this order. */
extern const struct topdown_addition topdown_arm[], topdown_intel[], topdown_stalls[],
	topdown_second_stage[];

/* The events of levels 1 and 2 that count flushes of the pipeline, and so are rare. */
extern const char * const topdown_flushes[];

/* Something about the @nodes, which are separated by ';'. See topdown_notes__find(). */
struct topdown_note {
	const char *nodes, *text;
};

/* What a node of level 1 is called on most CPUs, for a vendor's own name. */
extern const struct topdown_note topdown_synonyms[];

/* What it is a share of: "slots", "cycles", "stalls", "uops", branch "misses" or "clears". */
extern const struct topdown_note topdown_units[];

/* What programmers usually change, in a sentence or two. */
extern const struct topdown_note topdown_hints[];

/**
 * struct topdown_lead - What to look at under a node that has no children.
 * @nodes: The nodes, separated by ';'.
 * @metrics: Metrics and groups of them, in the same form. A CPU need not have them all.
 * @hint: Optional: how to read them, in place of the node's own hint.
 */
struct topdown_lead {
	const char *nodes, *metrics, *hint;
};

extern const struct topdown_lead topdown_leads[];

/**
 * struct topdown_cause - One of the tma_bottleneck_* metrics.
 * @name: Without that prefix.
 * @title: In plain words.
 * @nodes: The nodes that it is mostly made of; NULL for the work that has to be done.
 */
struct topdown_cause {
	const char *name, *title, *nodes;
};

extern const struct topdown_cause topdown_causes[];

#endif /* __PERF_ANALYSIS_TOPDOWN_TABLES_H */
