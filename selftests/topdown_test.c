// SPDX-License-Identifier: GPL-2.0
/* Top-down level 1 from the counters names the bottleneck that each workload was written for. */
#include "kselftest_harness.h"
#include "pmu.h"

/* In the order of the bytes of PERF_METRICS. */
enum node { RETIRING, BAD_SPECULATION, FRONTEND_BOUND, BACKEND_BOUND, NR_NODES };

/*
 * Each of the four perf_metrics is rounded to 1/255, and the driver drops a delta that rounding
 * made negative. On Skylake, the events count at different pipeline stages.
 */
#define TOLERANCE 0.04

/* Why there are no perf_metrics to test, or NULL. */
static const char *no_perf_metrics(void)
{
	if (this_cpu()->obstacle || !access("/sys/bus/event_source/devices/cpu/events/slots", F_OK))
		return this_cpu()->obstacle;
	return "no perf_metrics: before Ice Lake, or a guest";
}

FIXTURE(level1)
{
};

/*
 * @least is half of the share that the loop should have alone, since a busy sibling thread takes
 * half of Skylake's slots. Those then look backend bound.
 */
FIXTURE_VARIANT(level1)
{
	const char *workload;
	enum node node;
	double least;
};

/* One uop in 10 cycles or more. */
FIXTURE_VARIANT_ADD(level1, frontend) { "frontend", FRONTEND_BOUND, 0.35 };
/* Every other branch costs 15 cycles or more, and a round takes 6. */
FIXTURE_VARIANT_ADD(level1, speculation) { "speculation", BAD_SPECULATION, 0.15 };
/* Four uops in 13 cycles, and nothing to halve. */
FIXTURE_VARIANT_ADD(level1, core) { "core", BACKEND_BOUND, 0.75 };
FIXTURE_VARIANT_ADD(level1, retiring) { "retiring", RETIRING, 0.35 };

FIXTURE_SETUP(level1)
{
	if (this_cpu()->obstacle)
		SKIP(return, "%s", this_cpu()->obstacle);
}

FIXTURE_TEARDOWN(level1)
{
}

static void check_shares(struct __test_metadata *_metadata, const FIXTURE_VARIANT(level1) * variant,
			 const double *shares)
{
	TH_LOG("retiring %.3f, bad speculation %.3f, frontend %.3f, backend %.3f",
	       shares[RETIRING], shares[BAD_SPECULATION], shares[FRONTEND_BOUND],
	       shares[BACKEND_BOUND]);
	EXPECT_GT(shares[variant->node], variant->least);
	for (int node = 0; node < NR_NODES; node++) {
		EXPECT_GT(shares[node], -TOLERANCE);
		if (node != BACKEND_BOUND)
			EXPECT_GE(shares[variant->node], shares[node]);
	}
}

TEST_F(level1, perf_metrics)
{
	const __u64 events[] = {
		SLOTS, PERF_METRIC(0), PERF_METRIC(1), PERF_METRIC(2), PERF_METRIC(3),
	};
	double of_slots[1 + NR_NODES], sum = 0;

	if (no_perf_metrics())
		SKIP(return, "%s", no_perf_metrics());
	ASSERT_EQ(0, count_group(variant->workload, events, ARRAY_SIZE(events), of_slots));
	check_shares(_metadata, variant, of_slots + 1);
	/* All four are measured, so nothing makes them add up but being right. */
	for (int node = 0; node < NR_NODES; node++)
		sum += of_slots[1 + node];
	EXPECT_GT(sum, 1 - TOLERANCE);
	EXPECT_LT(sum, 1 + TOLERANCE);
}

TEST_F(level1, skylake)
{
	/* Two groups, since the NMI watchdog and SMT leave three counters beside the cycles. */
	const __u64 uops[] = { CYCLES, UOPS_NOT_DELIVERED, UOPS_ISSUED, RETIRE_SLOTS };
	const __u64 cycles[] = { CYCLES, RECOVERY_CYCLES };
	double per_cycle[ARRAY_SIZE(uops)], recovery[ARRAY_SIZE(cycles)], shares[NR_NODES];
	const int width = 4;

	if (this_cpu()->width != width)
		SKIP(return, "level 1 comes from perf_metrics on this CPU");
	ASSERT_EQ(0, count_group(variant->workload, uops, ARRAY_SIZE(uops), per_cycle));
	ASSERT_EQ(0, count_group(variant->workload, cycles, ARRAY_SIZE(cycles), recovery));
	shares[FRONTEND_BOUND] = per_cycle[1] / width;
	shares[RETIRING] = per_cycle[3] / width;
	shares[BAD_SPECULATION] = (per_cycle[2] - per_cycle[3]) / width + recovery[1];
	shares[BACKEND_BOUND] = 1 - shares[FRONTEND_BOUND] - shares[RETIRING] -
				shares[BAD_SPECULATION];
	check_shares(_metadata, variant, shares);
}

TEST(perf_metrics_need_slots_as_leader)
{
	if (no_perf_metrics())
		SKIP(return, "%s", no_perf_metrics());
	EXPECT_EQ(-1, counter_open(PERF_METRIC(0), -1, false));
	EXPECT_EQ(EINVAL, errno);
	EXPECT_EQ(-1, counter_open(PERF_METRIC(0), counter_open(CYCLES, -1, false), false));
	EXPECT_EQ(EINVAL, errno);
}

int main(int argc, char **argv)
{
	return run_tests(test_harness_run, this_cpu()->obstacle, argc, argv);
}
