// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>

#include "analysis/event/cpu-model.h"
#include "analysis/event/event-id.h"
#include "tests.h"

/* The encodings are those of pmu-events/arch/x86/skylake. */
static const struct {
	const char *a, *b;
	bool equal;
} pairs[] = {
	{ "cycles", "cpu-cycles", true },
	{ "cycles", "r3c", true },
	{ "cycles", "CPU_CLK_UNHALTED.THREAD", true },
	{ "cycles", "cpu/event=0x3c,name=x/", true },
	{ "cycles:u", "cpu/event=0x3c/u", true },
	{ "cycles", "cycles:k", false },
	{ "cycles", "cpu/event=0x3c,any=1/", false },
	{ "cpu_core/cycles/", "cpu_atom/cycles/", false },
	{ "uops_issued_any", "r10e", true },
	{ "idq.dsb_uops:c2", "cpu/event=0x79,umask=0x8,cmask=2/", true },
	{ "idq.dsb_uops:c2", "idq.dsb_uops:c3", false },
	{ "cpu@IDQ.DSB_UOPS,cmask=1,edge@", "idq.dsb_uops:e1:c1", true },
	{ "stalled-cycles-frontend", "idq_uops_not_delivered.cycles_0_uops_deliv.core", true },
	{ "stalled-cycles-backend", "cycle_activity.stalls_total", true },
	{ "one_unknown", "another_unknown", false },
};

static int test__analysis_event_id(struct test_suite *test __maybe_unused,
				   int subtest __maybe_unused)
{
	struct cpu_model model, by_cpuid;

	if (!cpu_model__init(&model, "skylake"))
		return TEST_SKIP;
	TEST_ASSERT_VAL("a perf.data CPUID", cpu_model__init(&by_cpuid, "GenuineIntel,6,94,3") &&
			by_cpuid.events == model.events);
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		struct event_id a, b;

		event_id__parse(&a, pairs[i].a, &model, "");
		event_id__parse(&b, pairs[i].b, &model, "");
		TEST_ASSERT_VAL(pairs[i].b, event_id__equal(&a, &b) == pairs[i].equal);
	}
	return TEST_OK;
}

DEFINE_SUITE("Stat analysis: event identity", analysis_event_id);
