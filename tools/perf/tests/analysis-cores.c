// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>

#include "analysis/event/cpu-model.h"
#include "analysis/event/event-id.h"
#include "pmu-events/pmu-events.h"
#include "tests.h"

static bool find_model(struct cpu_model *model, const char *cpuid)
{
	cpu_model__init_cores(model, find_core_metrics_table("x86", cpuid));
	return model->metrics;
}

static int test__stalls(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE, in each model's pmu-events. */
	static const struct {
		const char *cpuid;
		u64 frontend;
	} cpus[] = {
		{ "GenuineIntel-6-5E-3", 0x0400019c },	/* Skylake */
		{ "GenuineIntel-6-6A-6", 0x0500019c },	/* Ice Lake server */
		{ "GenuineIntel-6-8F-8", 0x0600019c },	/* Sapphire Rapids */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++) {
		const struct core_facts *core;
		struct cpu_model model;

		if (!find_model(&model, cpus[i].cpuid))
			return TEST_SKIP;
		core = cpu_model__core(&model, "");
		TEST_ASSERT_VAL(cpus[i].cpuid, core->maps_stalls &&
				core_facts__stall_config(core, true) == cpus[i].frontend);
	}
	return TEST_OK;
}

static int test__kinds(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		u64 generic, raw;
		enum event_kind kind;
	} events[] = {
		{ PERF_COUNT_HW_CPU_CYCLES, 0x003c, EVENT__CYCLES },
		{ PERF_COUNT_HW_INSTRUCTIONS, 0x00c0, EVENT__INSTRUCTIONS },
		{ PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, 0x0400019c, EVENT__FRONTEND_STALLS },
		{ PERF_COUNT_HW_STALLED_CYCLES_BACKEND, 0x040004a3, EVENT__BACKEND_STALLS },
	};
	struct cpu_model skylake;

	if (!find_model(&skylake, "GenuineIntel-6-5E-3"))
		return TEST_SKIP;
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct event_id generic = { .type = PERF_TYPE_HARDWARE };
		struct event_id raw = { .type = PERF_TYPE_RAW };

		generic.config = events[i].generic;
		raw.config = events[i].raw;
		event_id__classify(&generic, &skylake);
		event_id__classify(&raw, &skylake);
		TEST_ASSERT_VAL("the kind", raw.kind == events[i].kind);
		TEST_ASSERT_VAL("one event", event_id__equal(&generic, &raw));
	}
	return TEST_OK;
}

static struct test_case tests[] = {
	TEST_CASE("Each core's stall event", stalls),
	TEST_CASE("A generic event and its encoding", kinds),
	{}
};

struct test_suite suite__analysis_cores = { .desc = "Stat analysis: cores", .test_cases = tests };
