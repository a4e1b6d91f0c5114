// SPDX-License-Identifier: GPL-2.0
/* The stall events count stalls: many in a loop that has them, and few in one that has none. */
#include <libgen.h>
#include <limits.h>

#include "kselftest_harness.h"
#include "pmu.h"

#define FRONTEND	(GENERIC | PERF_COUNT_HW_STALLED_CYCLES_FRONTEND)
#define BACKEND		(GENERIC | PERF_COUNT_HW_STALLED_CYCLES_BACKEND)
/* A group starts and stops with one write to the global control register: a few cycles. */
#define SKEW		0.01

FIXTURE(stalls)
{
};

/* The bounds are parts of the cycles. A busy sibling thread can take every other cycle. */
FIXTURE_VARIANT(stalls)
{
	__u64 event;
	const char *workload;
	double least, most;
};

/* One uop for each line of code that comes from the L2 cache or beyond, 10 cycles away. */
FIXTURE_VARIANT_ADD(stalls, frontend_starved) { FRONTEND, "frontend", 0.35, 1 };
/* Cycles in which the backend takes no uops are not the frontend's. */
FIXTURE_VARIANT_ADD(stalls, frontend_ahead) { FRONTEND, "core", 0, 0.1 };
/* Three uops at most execute in the 13 cycles of a divide. */
FIXTURE_VARIANT_ADD(stalls, backend_waiting) { BACKEND, "core", 0.7, 1 };
/* Every cycle that the thread gets has an add to execute. */
FIXTURE_VARIANT_ADD(stalls, backend_busy) { BACKEND, "retiring", 0, 0.6 };

FIXTURE_SETUP(stalls)
{
	if (this_cpu()->obstacle)
		SKIP(return, "%s", this_cpu()->obstacle);
}

FIXTURE_TEARDOWN(stalls)
{
}

TEST_F(stalls, driver)
{
	const __u64 events[] = { CYCLES, variant->event, UOPS_NOT_DELIVERED };
	double per_cycle[ARRAY_SIZE(events)];
	int err = count_group(variant->workload, events, ARRAY_SIZE(events), per_cycle);

	/* x86_setup_perfctr() answers so for a hole in the event map, and only for that. */
	if (err == -ENOENT)
		SKIP(return, "this kernel does not map the generic event");
	ASSERT_EQ(0, err);
	TH_LOG("%.3f of the cycles", per_cycle[1]);
	EXPECT_GE(per_cycle[1], variant->least);
	EXPECT_LE(per_cycle[1], variant->most + SKEW);
	/* In a stalled cycle every slot goes without a uop. Too low a counter mask fails here. */
	if (variant->event == FRONTEND)
		EXPECT_LE(per_cycle[1], per_cycle[2] / this_cpu()->width + SKEW);
}

/* The ratio that perf prints, whether the kernel maps the event or perf does. */
TEST_F(stalls, perf_stat)
{
	const char *side = variant->event == FRONTEND ? "frontend" : "backend";
	char path[PATH_MAX] = "", text[4096], unit[32];
	const char *ratio;
	FILE *output;

	if (!getenv("PERF"))
		SKIP(return, "set PERF to the perf of this tree");
	ASSERT_GT(readlink("/proc/self/exe", path, sizeof(path) - 1), 0);
	setenv("SELFTESTS", dirname(path), 1);
	snprintf(text, sizeof(text),
		 "LC_ALL=C \"$PERF\" stat -e '{cycles,stalled-cycles-%s}:u' \"$SELFTESTS\"/workload %s 500 2>&1",
		 side, variant->workload);
	output = popen(text, "r");
	ASSERT_NE(NULL, output);
	text[fread(text, 1, sizeof(text) - 1, output)] = '\0';
	TH_LOG("%s", text);
	ASSERT_EQ(0, pclose(output));

	/* "#  49.76% frontend cycles idle" */
	snprintf(unit, sizeof(unit), "%% %s cycles idle", side);
	ratio = strstr(text, unit);
	ASSERT_NE(NULL, ratio);
	ratio = memrchr(text, '#', ratio - text);
	ASSERT_NE(NULL, ratio);
	EXPECT_GE(atof(ratio + 1) / 100, variant->least);
	EXPECT_LE(atof(ratio + 1) / 100, variant->most + SKEW);
}

int main(int argc, char **argv)
{
	return run_tests(test_harness_run, this_cpu()->obstacle, argc, argv);
}
