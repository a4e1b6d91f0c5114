/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_EVENT_ID_H
#define __PERF_ANALYSIS_EVENT_ID_H

#include <stdbool.h>
#include <linux/bits.h>
#include <linux/perf_event.h>
#include <linux/types.h>

struct cpu_model;
struct evsel;
struct perf_env;
struct pmu_event;

/* The events that a ratio or a trust check knows about. */
enum event_kind {
	EVENT__OTHER,
	EVENT__CLOCK,		/* task-clock, cpu-clock */
	EVENT__DURATION,
	EVENT__CPU_TIME,	/* user_time, system_time */
	EVENT__SENT_SHARE,	/* no event: a top-down percentage that someone else computed */
	EVENT__CYCLES,
	EVENT__CORE_CYCLES,	/* either thread of the core was running */
	EVENT__REF_CYCLES,
	EVENT__XCLK,		/* the crystal clock, while the thread runs ... */
	EVENT__XCLK_ALONE,	/* ... and its sibling does not */
	EVENT__INSTRUCTIONS,
	EVENT__BRANCHES,
	EVENT__BRANCH_MISSES,
	EVENT__CACHE_REFS,
	EVENT__CACHE_MISSES,
	EVENT__L1D_LOADS,
	EVENT__L1D_MISSES,
	EVENT__L1I_LOADS,
	EVENT__L1I_MISSES,
	EVENT__LLC_LOADS,
	EVENT__LLC_MISSES,
	EVENT__DTLB_LOADS,
	EVENT__DTLB_MISSES,
	EVENT__ITLB_LOADS,
	EVENT__ITLB_MISSES,
	EVENT__FRONTEND_STALLS,
	EVENT__BACKEND_STALLS,
	/* Ice Lake and later: the slots counter, and the PERF_METRICS register in order. */
	EVENT__SLOTS,
	EVENT__RETIRING,
	EVENT__BAD_SPEC,
	EVENT__FE_BOUND,
	EVENT__BE_BOUND,
	EVENT__HEAVY_OPS,
	EVENT__BR_MISPREDICT,
	EVENT__FETCH_LAT,
	EVENT__MEM_BOUND,
	/* Sandy Bridge to Skylake: what the driver calls topdown-*. */
	EVENT__SLOTS_ISSUED,
	EVENT__SLOTS_RETIRED,
	EVENT__FETCH_BUBBLES,
	EVENT__RECOVERY_CYCLES,
	EVENT__GENERAL_SLOTS,	/* slots on a general counter, which a guest has too */
	EVENT__KIND_MAX,
};

#define EVENT_EXCLUDE_USER	0x01
#define EVENT_EXCLUDE_KERNEL	0x02
#define EVENT_EXCLUDE_HOST	0x04
#define EVENT_EXCLUDE_GUEST	0x08
#define EVENT_EXCLUDE_IDLE	0x10

/* Known by @name alone: not on the core PMU, or a label that says no more. */
#define EVENT_TYPE_NAMED	PERF_TYPE_MAX

/* Bits of the x86 event-select register. */
#define EVENT_X86_EDGE		BIT_ULL(18)
#define EVENT_X86_ANY		BIT_ULL(21)
#define EVENT_X86_INV		BIT_ULL(23)
#define EVENT_X86_CMASK_SHIFT	24
#define EVENT_X86_CMASK		(0xffULL << EVENT_X86_CMASK_SHIFT)

/**
 * struct event_id - What an event is, whatever it is called.
 * @type: PERF_TYPE_RAW for an encoding of any core PMU. A generic event becomes one where the
 *        CPU's encoding is known, so "cycles", "r3c" and "cpu/event=0x3c,name=x/" are equal.
 * @config: As in perf_event_attr. For EVENT_TYPE_NAMED, only what the qualifiers set.
 * @config1: As in perf_event_attr.
 * @exclude: EVENT_EXCLUDE_* bits.
 * @pmu: The core PMU on a CPU that has several, else empty.
 * @name: For EVENT_TYPE_NAMED: the name, in lower case and with '_' for all punctuation.
 * @kind: Follows from the rest, as do the next four.
 * @cmask: The counter mask.
 * @edge: It counts the starts of a condition, not its cycles.
 * @inv: It counts cycles below the mask.
 * @any: It counts for both threads of the core.
 */
struct event_id {
	u32 type;
	u64 config, config1;
	u8 exclude;
	char pmu[24];
	char name[96];
	enum event_kind kind;
	u8 cmask;
	bool edge, inv, any;
};

/* Complete an id whose type, configs and PMU are set: make it canonical and find its kind. */
void event_id__classify(struct event_id *id, const struct cpu_model *model);

/* @env is the header of the perf.data file that @evsel came from, or NULL for this machine. */
void evsel__identify(struct evsel *evsel, const struct cpu_model *model, struct perf_env *env,
		     struct event_id *id);

/* What the topdown-* event with this perf_metrics encoding is on @id's PMU, which may have none. */
u64 event_id__topdown_config(const struct event_id *id, const struct cpu_model *model, u64 config);

/* The kind of a PERF_COUNT_HW_* event. */
enum event_kind event_kind__of_generic(u64 config);

bool event_id__equal(const struct event_id *a, const struct event_id *b);

/* Equal but for the counter mask: two rungs of one ladder. */
bool event_id__same_ladder(const struct event_id *a, const struct event_id *b);

static inline bool event_id__is_core(const struct event_id *id)
{
	return id->type == PERF_TYPE_RAW || id->type == PERF_TYPE_HARDWARE ||
	       id->type == PERF_TYPE_HW_CACHE;
}

/* Does it have to be in a group led by slots? Atom's topdown-* are ordinary events. */
static inline bool event_id__is_perf_metric(const struct event_id *id)
{
	return id->kind >= EVENT__RETIRING && id->kind <= EVENT__MEM_BOUND && !(id->config & 0xff);
}

static inline bool event_id__is_tsc(const struct event_id *id)
{
	return id->type == EVENT_TYPE_NAMED && !__builtin_strcmp(id->name, "tsc");
}

/* Does it add at most one in a cycle? */
static inline bool event_id__counts_cycles(const struct event_id *id)
{
	return id->cmask || id->kind == EVENT__FRONTEND_STALLS || id->kind == EVENT__BACKEND_STALLS;
}

enum label_match {
	LABEL__UNKNOWN,		/* the id is of EVENT_TYPE_NAMED */
	LABEL__NICKNAME,	/* a name= in common use, which may hide other terms */
	LABEL__EXACT,
};

/**
 * event_id__parse() - Identify an event by its label, with no PMU at hand.
 * @id: The result.
 * @label: In any letter case: "cycles:k", "r10e", "cpu/event=0x9c,umask=0x1/u",
 *         "idq.dsb_uops:c2", "uops_issued_any", or a formula's "cpu@UOPS_DECODED.DEC0,cmask=1@".
 * @model: Whose tables to look in.
 * @pmu: The PMU to assume if the label names none.
 *
 * Return: How far the label can be relied on.
 */
enum label_match event_id__parse(struct event_id *id, const char *label,
				 const struct cpu_model *model, const char *pmu);

/* Find the table entry with this encoding. It reads the whole table. */
bool event_id__find_entry(const struct event_id *id, const struct cpu_model *model,
			  struct pmu_event *entry);

/* Copy a name in the form of event_id.name. */
void event_name__normalize(char *dest, const char *name, size_t size);

#endif /* __PERF_ANALYSIS_EVENT_ID_H */
