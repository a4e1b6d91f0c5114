// SPDX-License-Identifier: GPL-2.0
#include "analysis/saved/neoverse.h"

#include <math.h>
#include <string.h>

#include "analysis/core/result.h"
#include "analysis/saved/readings.h"
#include "pmu-events/pmu-events.h"

#define SHARED_TABLES	"arm_neoverse_n2_v2"
#define EARLY_N2	"0x00000000410fd490"
#define N2_SLOTS	5
#define V2_SLOTS	8
/* In slots a cycle: what multiplexing, and operations that are split in two, can add. */
#define SLACK		0.3

static const char not_v2[] =
	"the counts have too few slots a cycle for a V2: is it --cpu-model neoverse-n2?";
static const char took_early_n2[] =
	"taken for a neoverse-n2 before r0p3: the counts have 5 slots a cycle and the erratum's";
static const char not_n2[] =
	"the counts have too many slots a cycle for an N2: is it --cpu-model neoverse-v2?";
static const char took_v2[] =
	"taken for a neoverse-v2: the counts have 8 slots a cycle";
static const char took_n2[] =
	"taken for a neoverse-n2: the counts have 5 slots a cycle";
static const char assumed_n2[] =
	"taken for a neoverse-n2, but the counts do not decide it: is it --cpu-model neoverse-v2?";

/* The sum of an event over all places and privilege levels, or NaN. */
static double total(const struct readings *r, const char *name)
{
	struct event_id wanted;

	event_id__parse(&wanted, name, &r->model, "");
	for (int event = 0; event < r->nr_events; event++) {
		const struct event_id *id = &r->events[event].id;
		double sum = 0;

		if (id->type != wanted.type || id->config != wanted.config)
			continue;
		for (int scope = 0; scope < r->nr_scopes; scope++)
			sum += readings__count(r, event, scope)->value;
		if (sum > 0)
			return sum;
	}
	return NAN;
}

enum neoverse { NEOVERSE__UNKNOWN, NEOVERSE__N2, NEOVERSE__EARLY_N2, NEOVERSE__V2 };

/* A slot is either stalled or has an operation, so the two events add up to the width. */
static enum neoverse tell_from_counts(const struct readings *r)
{
	double cycles = total(r, "cpu_cycles");
	double frontend = total(r, "stall_slot_frontend") / cycles;
	double backend = total(r, "stall_slot_backend") / cycles;
	double stalled = fmax(total(r, "stall_slot") / cycles,
			      fmax(frontend, 0) + fmax(backend, 0));
	double slots = total(r, "stall_slot") / cycles + total(r, "op_spec") / cycles;

	if (stalled > N2_SLOTS + 1 + SLACK || slots > V2_SLOTS - 1)
		return NEOVERSE__V2;
	/* The erratum's extra slot is the front end's, which so has at least one a cycle. */
	if (fabs(slots - (N2_SLOTS + 1)) < SLACK && !(frontend < 1 - SLACK))
		return NEOVERSE__EARLY_N2;
	if (fabs(slots - N2_SLOTS) < SLACK)
		return NEOVERSE__N2;
	return NEOVERSE__UNKNOWN;
}

static enum neoverse tell_from_round(const struct cpu_model *model,
				     const struct saved_layout *layout,
				     const struct saved_round *round)
{
	struct stat_result *result = stat_result__new();
	enum neoverse core = NEOVERSE__UNKNOWN;
	const char *note;

	result->readings.model = *model;
	if (!readings__add_saved(&result->readings, layout, round, AGGR_GLOBAL, false, &note)) {
		stat_result__prepare(result, /*checked=*/false);
		readings__load_saved(&result->readings, layout, round);
		core = tell_from_counts(&result->readings);
	}
	stat_result__delete(result);
	return core;
}

const char *cpu_model__settle_neoverse(struct cpu_model *model, const struct saved_layout *layout,
				       const struct saved_round *round)
{
	const char *tables = pmu_metrics_table__name(model->metrics);
	enum neoverse core;
	bool either;

	if (!tables || strcmp(tables, SHARED_TABLES) || model->midr)
		return NULL;
	either = !strcmp(model->name, SHARED_TABLES);
	core = tell_from_round(model, layout, round);
	if (!strcmp(model->name, "neoverse-v2")) {
		if (core == NEOVERSE__N2 || core == NEOVERSE__EARLY_N2)
			return not_v2;
		return NULL;
	}
	if (core == NEOVERSE__EARLY_N2) {
		cpu_model__init(model, EARLY_N2);
		return took_early_n2;
	}
	if (!either) {
		if (core == NEOVERSE__V2)
			return not_n2;
		return NULL;
	}
	if (core == NEOVERSE__V2) {
		cpu_model__init(model, "neoverse-v2");
		return took_v2;
	}
	cpu_model__init(model, "neoverse-n2");
	if (core == NEOVERSE__N2)
		return took_n2;
	return assumed_n2;
}
