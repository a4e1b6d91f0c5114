// SPDX-License-Identifier: GPL-2.0
#include "analysis/event/counters.h"

#include <linux/bitops.h>
#include <linux/kernel.h>

#include "analysis/event/cpu-model.h"
#include "analysis/event/event-id.h"

#define MAX_COUNTERS	32
#define ANY_UMASK	(-1)
#define OFFCORE_MSRS	2

/*
 * The counters that events @first to @last may use; the first row that matches holds. From the
 * intel_*_event_constraints[] of arch/x86/events/intel/core.c.
 */
static const struct {
	unsigned int families;
	u8 first, last;
	int umask;
	u32 counters;
} constraints[] = {
	/* Haswell and Broadwell; Skylake has no such limit, and loses little by keeping it. */
	{ CORE__FOUR_WIDE, 0x48, 0x48, 0x01, 0x4 },
	{ CORE__FOUR_WIDE, 0xc6, 0xc6, ANY_UMASK, 0xf },
	{ CORE__FOUR_WIDE, 0xcd, 0xd3, ANY_UMASK, 0xf },
	{ CORE__SUNNY_COVE, 0x03, 0x0a, ANY_UMASK, 0xf },
	{ CORE__SUNNY_COVE, 0x1f, 0x28, ANY_UMASK, 0xf },
	{ CORE__SUNNY_COVE, 0x32, 0x32, ANY_UMASK, 0xf },
	{ CORE__SUNNY_COVE, 0x48, 0x56, ANY_UMASK, 0xf },
	{ CORE__SUNNY_COVE, 0x60, 0x8b, ANY_UMASK, 0xf },
	{ CORE__SUNNY_COVE | CORE__GOLDEN_COVE, 0xa3, 0xa3, 0x04, 0xff },
	{ CORE__SUNNY_COVE | CORE__GOLDEN_COVE, 0xa3, 0xa3, 0x10, 0xff },
	{ CORE__SUNNY_COVE | CORE__GOLDEN_COVE, 0xa3, 0xa3, 0x14, 0xff },
	{ CORE__SUNNY_COVE | CORE__GOLDEN_COVE, 0xa3, 0xa3, ANY_UMASK, 0xf },
	{ CORE__SUNNY_COVE, 0xa8, 0xb0, ANY_UMASK, 0xf },
	{ CORE__SUNNY_COVE, 0xb7, 0xbd, ANY_UMASK, 0xf },
	{ CORE__SUNNY_COVE, 0xd0, 0xe6, ANY_UMASK, 0xf },
	{ CORE__SUNNY_COVE, 0xef, 0xf4, ANY_UMASK, 0xf },
	{ CORE__GOLDEN_COVE, 0x2e, 0x2e, ANY_UMASK, 0xff },
	{ CORE__GOLDEN_COVE, 0x3c, 0x3c, ANY_UMASK, 0xff },
	{ CORE__GOLDEN_COVE, 0x01, 0x8f, ANY_UMASK, 0xf },
	{ CORE__GOLDEN_COVE | CORE__LION_COVE, 0xa4, 0xa4, 0x04, 0x1 },
	{ CORE__GOLDEN_COVE | CORE__LION_COVE, 0xa4, 0xa4, 0x08, 0x1 },
	{ CORE__GOLDEN_COVE | CORE__LION_COVE, 0xd0, 0xdf, ANY_UMASK, 0xf },
	{ CORE__LION_COVE, 0x20, 0x20, ANY_UMASK, 0xf },
	{ CORE__LION_COVE, 0x48, 0x48, 0x01, 0x4 },
	{ CORE__LION_COVE, 0x75, 0x75, 0x01, 0x4 },
	{ CORE__LION_COVE, 0xa3, 0xa3, 0x08, 0x4 },
	{ CORE__LION_COVE, 0xa3, 0xa3, 0x0c, 0x4 },
	{ CORE__LION_COVE, 0xa4, 0xa4, 0x10, 0x8 },
	{ CORE__LION_COVE, 0xb1, 0xb1, 0x01, 0x8 },
};

int counters__general(const struct counters *c, const char *pmu)
{
	const struct core_facts *core = cpu_model__core(c->model, pmu);
	int nr = c->smt ? core->counters : core->counters_no_smt;

	/* AMD has no fixed counter for the watchdog to take. */
	if (nr && c->watchdog && c->model->vendor == CPU_VENDOR__AMD)
		nr--;
	return nr;
}

bool counters__is_free(const struct counters *c, const struct event_id *id)
{
	if (!event_id__is_core(id))
		return true;
	if (id->kind == EVENT__CYCLES && c->model->vendor != CPU_VENDOR__AMD)
		return !c->watchdog;
	return c->model->vendor == CPU_VENDOR__INTEL &&
	       (id->kind == EVENT__INSTRUCTIONS || id->kind == EVENT__REF_CYCLES ||
		id->kind == EVENT__SLOTS || event_id__is_perf_metric(id));
}

static u32 allowed(const struct counters *c, const struct event_id *id)
{
	const struct core_facts *core = cpu_model__core(c->model, id->pmu);
	int code = id->config & 0xff, umask = id->config >> 8 & 0xff;

	/* Before Skylake, the cycle_activity events of L1D misses have one counter. */
	if (core->family == CORE__FOUR_WIDE && !core->maps_stalls && code == 0xa3)
		return umask & 0x08 || umask == 0x02 || umask == 0x06 ? 0x4 : 0xf;
	for (size_t i = 0; id->type == PERF_TYPE_RAW && i < ARRAY_SIZE(constraints); i++) {
		if (constraints[i].families & core->family && code >= constraints[i].first &&
		    code <= constraints[i].last &&
		    (constraints[i].umask == ANY_UMASK || constraints[i].umask == umask))
			return constraints[i].counters;
	}
	return ~0U;
}

static bool is_offcore(const struct event_id *id)
{
	u8 code = id->config;

	return code == 0xb7 || code == 0xbb || code == 0x2a || code == 0x2b;
}

/* config1 goes in an extra register. Offcore events share two; all others are given one. */
static bool registers_suffice(const struct event_id *const *ids, int nr)
{
	int offcore = 0, others = 0;

	for (int i = 0; i < nr; i++) {
		bool shared = false;

		if (!ids[i]->config1)
			continue;
		for (int j = 0; j < i; j++) {
			if (ids[j]->config1 == ids[i]->config1 &&
			    is_offcore(ids[j]) == is_offcore(ids[i]))
				shared = true;
		}
		if (shared)
			continue;
		if (is_offcore(ids[i]))
			offcore++;
		else
			others++;
	}
	return offcore <= OFFCORE_MSRS && others <= 1;
}

bool counters__fit(const struct counters *c, const struct event_id *const *ids, int nr)
{
	int general = nr ? counters__general(c, ids[0]->pmu) : 0, wanted = 0;
	u32 masks[MAX_COUNTERS], unused = (1U << general) - 1;
	bool fixed[EVENT__KIND_MAX] = {};

	for (int i = 0; general && i < nr; i++) {
		if (counters__is_free(c, ids[i]) && !fixed[ids[i]->kind])
			fixed[ids[i]->kind] = true;
		else if (wanted < general)
			masks[wanted++] = allowed(c, ids[i]) & unused;
		else
			return false;
	}
	/* As perf_assign_events() does: the most constrained first, each on its lowest counter. */
	for (int weight = 0; weight <= general; weight++) {
		for (int i = 0; i < wanted; i++) {
			u32 choice = masks[i] & unused;

			if ((int)hweight32(masks[i]) != weight)
				continue;
			if (!choice)
				return false;
			unused &= ~(choice & -choice);
		}
	}
	return registers_suffice(ids, nr);
}
