// SPDX-License-Identifier: GPL-2.0
/* The driver's mapping of stalled-cycles-frontend and stalled-cycles-backend. */
#include "kselftest_harness.h"
#include "pmu.h"
#include "workloads.h"

/*
 * A group starts and stops with one write to the global control register, so its counts differ
 * only by the few cycles of that, at each of some hundred interrupts: far below 1 %.
 */
#define SAME_GROUP_TOLERANCE 0.01

FIXTURE(stalls)
{
	double cycles, generic, raw;
};

FIXTURE_VARIANT(stalls)
{
	__u64 event;
	const char *workload;	/* one that has such stalls */
};

FIXTURE_VARIANT_ADD(stalls, frontend) {
	.event = PERF_COUNT_HW_STALLED_CYCLES_FRONTEND,
	.workload = "frontend",
};

FIXTURE_VARIANT_ADD(stalls, backend) {
	.event = PERF_COUNT_HW_STALLED_CYCLES_BACKEND,
	.workload = "core",
};

/* Three general counters at most, with the NMI watchdog; SMT leaves a Skylake thread four. */
FIXTURE_SETUP(stalls)
{
	bool frontend = variant->event == PERF_COUNT_HW_STALLED_CYCLES_FRONTEND;
	int cycles, generic, raw;

	if (this_cpu()->obstacle)
		SKIP(return, "%s", this_cpu()->obstacle);
	cycles = counter_open(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, -1, false);
	generic = counter_open(PERF_TYPE_HARDWARE, variant->event, cycles, false);
	/* x86_setup_perfctr() answers so for a hole in the event map, and only for that. */
	if (generic < 0 && errno == ENOENT)
		SKIP(return, "this kernel does not map the generic event");
	ASSERT_GE(generic, 0);
	raw = counter_open(PERF_TYPE_RAW,
			   frontend ? UOPS_NOT_DELIVERED | CMASK(this_cpu()->width) : STALLS_TOTAL,
			   cycles, false);
	ASSERT_GE(raw, 0);

	counter_enable(cycles, true);
	workload_run(workload_find(variant->workload), 200);
	counter_enable(cycles, false);
	self->cycles = counter_scaled(cycles);
	self->generic = counter_scaled(generic);
	self->raw = counter_scaled(raw);
}

FIXTURE_TEARDOWN(stalls)
{
}

TEST_F(stalls, counts_within_cycles)
{
	EXPECT_GT(self->generic, 0);
	EXPECT_LE(self->generic, self->cycles * (1 + SAME_GROUP_TOLERANCE));
}

TEST_F(stalls, agrees_with_raw_encoding)
{
	EXPECT_GT(self->raw, 0);
	EXPECT_GE(self->generic, self->raw * (1 - SAME_GROUP_TOLERANCE));
	EXPECT_LE(self->generic, self->raw * (1 + SAME_GROUP_TOLERANCE));
}

int main(int argc, char **argv)
{
	return run_tests(test_harness_run, this_cpu()->obstacle, argc, argv);
}
