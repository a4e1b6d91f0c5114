// SPDX-License-Identifier: GPL-2.0
#include "analysis/event/event-id.h"

#include <string.h>
#include <linux/kernel.h>

#include "analysis/event/cpu-model.h"

static const enum event_kind generic_kinds[PERF_COUNT_HW_MAX] = {
	[PERF_COUNT_HW_CPU_CYCLES] = EVENT__CYCLES,
	[PERF_COUNT_HW_INSTRUCTIONS] = EVENT__INSTRUCTIONS,
	[PERF_COUNT_HW_CACHE_REFERENCES] = EVENT__CACHE_REFS,
	[PERF_COUNT_HW_CACHE_MISSES] = EVENT__CACHE_MISSES,
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = EVENT__BRANCHES,
	[PERF_COUNT_HW_BRANCH_MISSES] = EVENT__BRANCH_MISSES,
	[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = EVENT__FRONTEND_STALLS,
	[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = EVENT__BACKEND_STALLS,
	[PERF_COUNT_HW_REF_CPU_CYCLES] = EVENT__REF_CYCLES,
};

/* The kind of each cache's loads. That of its misses comes next. */
static const enum event_kind cache_kinds[PERF_COUNT_HW_CACHE_MAX] = {
	[PERF_COUNT_HW_CACHE_L1D] = EVENT__L1D_LOADS,
	[PERF_COUNT_HW_CACHE_L1I] = EVENT__L1I_LOADS,
	[PERF_COUNT_HW_CACHE_LL] = EVENT__LLC_LOADS,
	[PERF_COUNT_HW_CACHE_DTLB] = EVENT__DTLB_LOADS,
	[PERF_COUNT_HW_CACHE_ITLB] = EVENT__ITLB_LOADS,
};

/* A set of these and of enum core_family says where an encoding holds. */
enum { INTEL = 1, AMD = 2, ARM = 4 };

#define FOUR_WIDE	CORE__FOUR_WIDE
#define SUNNY_COVE	CORE__SUNNY_COVE
#define POWER		(CORE__POWER8 | CORE__POWER9 | CORE__POWER10)

/*
 * From the drivers' event maps and sysfs aliases. @same_as is the encoding that counts the
 * same thing, where there are two.
 */
static const struct encoding {
	unsigned int where;
	enum event_kind kind;
	u64 config, same_as;
} encodings[] = {
	{ INTEL, EVENT__CYCLES, 0x003c, 0 },
	{ INTEL, EVENT__CYCLES, 0x0200, 0x003c },
	{ INTEL, EVENT__CORE_CYCLES, 0x003c | EVENT_X86_ANY, 0 },
	{ INTEL, EVENT__CORE_CYCLES, 0x0200 | EVENT_X86_ANY, 0x003c | EVENT_X86_ANY },
	{ INTEL, EVENT__REF_CYCLES, 0x0300, 0 },
	{ FOUR_WIDE | SUNNY_COVE, EVENT__XCLK, 0x013c, 0 },
	{ FOUR_WIDE | SUNNY_COVE, EVENT__XCLK_ALONE, 0x023c, 0 },
	{ INTEL | AMD, EVENT__INSTRUCTIONS, 0x00c0, 0 },
	{ INTEL, EVENT__INSTRUCTIONS, 0x0100, 0x00c0 },
	{ INTEL, EVENT__BRANCHES, 0x00c4, 0 },
	{ INTEL, EVENT__BRANCH_MISSES, 0x00c5, 0 },
	{ INTEL, EVENT__CACHE_REFS, 0x4f2e, 0 },
	{ INTEL, EVENT__CACHE_MISSES, 0x412e, 0 },
	/* An E-core's topdown-* are events of its own. They come first, to be found by kind. */
	{ CORE__TREMONT | CORE__GRACEMONT, EVENT__RETIRING, 0x00c2, 0 },
	{ CORE__CRESTMONT, EVENT__RETIRING, 0x0072, 0 },
	{ CORE__TREMONT, EVENT__BAD_SPEC, 0x0673, 0 },
	{ CORE__ATOM & ~CORE__TREMONT, EVENT__BAD_SPEC, 0x0073, 0 },
	{ CORE__ATOM & ~CORE__SKYMONT, EVENT__FE_BOUND, 0x0071, 0 },
	{ CORE__ATOM & ~CORE__SKYMONT, EVENT__BE_BOUND, 0x0074, 0 },
	{ CORE__SKYMONT, EVENT__RETIRING, 0x02c2, 0 },
	{ CORE__SKYMONT, EVENT__FE_BOUND, 0x019c, 0 },
	{ CORE__SKYMONT, EVENT__BE_BOUND, 0x02a4, 0 },
	{ CORE__SKYMONT, EVENT__BAD_SPEC, 0x0500, 0x0073 },
	{ CORE__SKYMONT, EVENT__FE_BOUND, 0x0600, 0x019c },
	{ CORE__SKYMONT, EVENT__RETIRING, 0x0700, 0x02c2 },
	/* The driver gives Meteor Lake and Alder Lake-N the aliases of the core before theirs. */
	{ CORE__CRESTMONT, EVENT__RETIRING, 0x00c2, 0 },
	{ CORE__GRACEMONT, EVENT__BAD_SPEC, 0x0673, 0 },
	{ SUNNY_COVE | CORE__GOLDEN_COVE | CORE__LION_COVE, EVENT__GENERAL_SLOTS, 0x01a4, 0 },
	{ INTEL, EVENT__SLOTS, 0x0400, 0 },
	{ INTEL, EVENT__RETIRING, 0x8000, 0 },
	{ INTEL, EVENT__BAD_SPEC, 0x8100, 0 },
	{ INTEL, EVENT__FE_BOUND, 0x8200, 0 },
	{ INTEL, EVENT__BE_BOUND, 0x8300, 0 },
	{ INTEL, EVENT__HEAVY_OPS, 0x8400, 0 },
	{ INTEL, EVENT__BR_MISPREDICT, 0x8500, 0 },
	{ INTEL, EVENT__FETCH_LAT, 0x8600, 0 },
	{ INTEL, EVENT__MEM_BOUND, 0x8700, 0 },
	{ FOUR_WIDE | SUNNY_COVE, EVENT__SLOTS_ISSUED, 0x010e, 0 },
	{ FOUR_WIDE | SUNNY_COVE, EVENT__SLOTS_RETIRED, 0x02c2, 0 },
	{ FOUR_WIDE | SUNNY_COVE, EVENT__FETCH_BUBBLES, 0x019c, 0 },
	{ FOUR_WIDE, EVENT__RECOVERY_CYCLES, 0x010d, 0 },
	{ FOUR_WIDE, EVENT__RECOVERY_CYCLES, 0x010d | EVENT_X86_ANY, 0 },
	{ FOUR_WIDE, EVENT__RECOVERY_CYCLES, 0x100010d, 0x010d },
	{ FOUR_WIDE, EVENT__RECOVERY_CYCLES, 0x100010d | EVENT_X86_ANY, 0x010d | EVENT_X86_ANY },
	{ FOUR_WIDE, EVENT__RECOVERY_CYCLES, 0x100030d, 0 },
	{ FOUR_WIDE, EVENT__RECOVERY_CYCLES, 0x100030d | EVENT_X86_ANY, 0 },
	{ CORE__NEHALEM, EVENT__FRONTEND_STALLS, 0x180010e, 0 },
	{ CORE__NEHALEM, EVENT__BACKEND_STALLS, 0x1803fb1, 0 },
	{ CORE__ZEN1, EVENT__FRONTEND_STALLS, 0x0287, 0 },
	{ CORE__ZEN1, EVENT__BACKEND_STALLS, 0x0187, 0 },
	{ CORE__ZEN2, EVENT__FRONTEND_STALLS, 0x00a9, 0 },
	{ AMD, EVENT__CYCLES, 0x0076, 0 },
	{ AMD, EVENT__BRANCHES, 0x00c2, 0 },
	{ AMD, EVENT__BRANCH_MISSES, 0x00c3, 0 },
	{ ARM, EVENT__CYCLES, 0x11, 0 },
	{ ARM, EVENT__INSTRUCTIONS, 0x08, 0 },
	{ ARM, EVENT__FRONTEND_STALLS, 0x23, 0 },
	{ ARM, EVENT__BACKEND_STALLS, 0x24, 0 },
	{ CORE__POWER8 | CORE__POWER9, EVENT__CYCLES, 0x1e, 0 },
	{ CORE__POWER8 | CORE__POWER9, EVENT__INSTRUCTIONS, 0x02, 0 },
	{ CORE__POWER10, EVENT__CYCLES, 0x600f4, 0 },
	{ CORE__POWER10, EVENT__CYCLES, 0x100f0, 0x600f4 },
	{ CORE__POWER10, EVENT__INSTRUCTIONS, 0x500fa, 0 },
	{ CORE__POWER10, EVENT__INSTRUCTIONS, 0x100fe, 0x500fa },
	{ POWER, EVENT__BRANCH_MISSES, 0x400f6, 0 },
	{ POWER, EVENT__FRONTEND_STALLS, 0x100f8, 0 },
	{ CORE__POWER8, EVENT__BACKEND_STALLS, 0x4000a, 0 },
	{ CORE__POWER9, EVENT__BACKEND_STALLS, 0x1e054, 0 },
};

enum event_kind event_kind__of_generic(u64 config)
{
	return config < PERF_COUNT_HW_MAX ? generic_kinds[config] : EVENT__OTHER;
}

static unsigned int where_is(const struct event_id *id, const struct cpu_model *model,
			     const struct core_facts *core)
{
	if (model->vendor == CPU_VENDOR__AMD)
		return AMD | core->family;
	if (model->vendor == CPU_VENDOR__ARM)
		return ARM;
	if (model->vendor != CPU_VENDOR__INTEL)
		return core->family;
	if (core->family)
		return INTEL | core->family;
	/* A CPU that is newer than the tables has the encodings that are now architectural. */
	if (*model->id && !model->metrics && !strcmp(id->pmu, "cpu_atom"))
		return INTEL | CORE__SKYMONT;
	if (!strcmp(id->pmu, "cpu_atom") || !strcmp(id->pmu, "cpu_lowpower"))
		return INTEL | CORE__GRACEMONT | CORE__CRESTMONT;
	return *model->id ? INTEL : INTEL | FOUR_WIDE;
}

u64 event_id__topdown_config(const struct event_id *id, const struct cpu_model *model, u64 config)
{
	unsigned int where = where_is(id, model, cpu_model__core(model, id->pmu));

	for (size_t i = 0; where & CORE__ATOM && i < ARRAY_SIZE(encodings); i++) {
		if (encodings[i].where & where & CORE__ATOM &&
		    config == 0x8000 + ((u64)(encodings[i].kind - EVENT__RETIRING) << 8))
			return encodings[i].config;
	}
	return config;
}

static void classify_core(struct event_id *id, const struct cpu_model *model)
{
	const struct core_facts *core = cpu_model__core(model, id->pmu);
	unsigned int where = where_is(id, model, core);
	bool generic = id->type == PERF_TYPE_HARDWARE;
	struct encoding found = {};

	if (generic)
		id->kind = event_kind__of_generic(id->config);
	for (size_t i = 0; i < ARRAY_SIZE(encodings) && !found.kind; i++) {
		if (encodings[i].where & where &&
		    (generic ? encodings[i].kind == id->kind : encodings[i].config == id->config))
			found = encodings[i];
	}
	for (int frontend = 0; core->maps_stalls && frontend <= 1; frontend++) {
		struct encoding stalls = {
			.kind = frontend ? EVENT__FRONTEND_STALLS : EVENT__BACKEND_STALLS,
			.config = core_facts__stall_config(core, frontend),
		};

		if (generic ? stalls.kind == id->kind : stalls.config == id->config)
			found = stalls;
	}
	if (found.kind) {
		id->type = PERF_TYPE_RAW;
		id->kind = found.kind;
		id->config = found.same_as ?: found.config;
	}
}

void event_id__classify(struct event_id *id, const struct cpu_model *model)
{
	u64 cache = id->config & 0xff, operation = id->config >> 8 & 0xff;
	bool x86 = model->vendor == CPU_VENDOR__INTEL || model->vendor == CPU_VENDOR__AMD;

	if (id->type == PERF_TYPE_HARDWARE || id->type == PERF_TYPE_RAW) {
		classify_core(id, model);
	} else if (id->type == PERF_TYPE_HW_CACHE) {
		if (cache < PERF_COUNT_HW_CACHE_MAX && cache_kinds[cache] &&
		    operation == PERF_COUNT_HW_CACHE_OP_READ)
			id->kind = cache_kinds[cache] +
				   (id->config >> 16 == PERF_COUNT_HW_CACHE_RESULT_MISS);
	} else if (id->type == PERF_TYPE_SOFTWARE) {
		if (id->config == PERF_COUNT_SW_CPU_CLOCK || id->config == PERF_COUNT_SW_TASK_CLOCK)
			id->kind = EVENT__CLOCK;
	} else if (!strcmp(id->name, "duration_time")) {
		id->kind = EVENT__DURATION;
	} else if (!strcmp(id->name, "user_time") || !strcmp(id->name, "system_time")) {
		id->kind = EVENT__CPU_TIME;
	}
	if (x86 && (id->type == PERF_TYPE_RAW || id->type == EVENT_TYPE_NAMED)) {
		id->cmask = id->config >> EVENT_X86_CMASK_SHIFT;
		id->edge = id->config & EVENT_X86_EDGE;
		id->inv = id->config & EVENT_X86_INV;
		/* uops_executed.core counts for both threads without being asked to. */
		id->any = id->config & EVENT_X86_ANY ||
			  (model->vendor == CPU_VENDOR__INTEL && (id->config & 0xffff) == 0x02b1);
	}
}

static bool equal_but_for(const struct event_id *a, const struct event_id *b, u64 ignored)
{
	return !((a->config ^ b->config) & ~ignored) && a->type == b->type &&
	       a->config1 == b->config1 && a->exclude == b->exclude && !strcmp(a->pmu, b->pmu) &&
	       !strcmp(a->name, b->name);
}

bool event_id__equal(const struct event_id *a, const struct event_id *b)
{
	return equal_but_for(a, b, 0);
}

bool event_id__same_ladder(const struct event_id *a, const struct event_id *b)
{
	return a->cmask && b->cmask && !a->edge && !a->inv && equal_but_for(a, b, EVENT_X86_CMASK);
}
