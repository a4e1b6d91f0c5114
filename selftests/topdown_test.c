// SPDX-License-Identifier: GPL-2.0
/* Top-down level 1 from the counters, and the bottleneck that 'perf stat' names. */
#include <libgen.h>
#include <limits.h>
#include <sched.h>

#include "kselftest_harness.h"
#include "pmu.h"
#include "workloads.h"

#define NR_METRICS 4
/*
 * Each of the four perf_metrics is rounded to 1/255, and the driver drops a delta that rounding
 * made negative. On Skylake, the events count at different pipeline stages.
 */
#define SUM_TOLERANCE 0.04

static int open_group(int *fds, const __u64 *configs, int nr)
{
	for (int i = 0; i < nr; i++) {
		fds[i] = counter_open(PERF_TYPE_RAW, configs[i], i ? fds[0] : -1, false);
		if (fds[i] < 0)
			return -errno;
	}
	return 0;
}

static void count(int leader)
{
	counter_enable(leader, true);
	workload_run(workload_find("speculation"), 200);
	counter_enable(leader, false);
}

/* Why there are no perf_metrics to test, or NULL. */
static const char *no_perf_metrics(void)
{
	if (this_cpu()->obstacle || !access("/sys/bus/event_source/devices/cpu/events/slots", F_OK))
		return this_cpu()->obstacle;
	return "no perf_metrics: before Ice Lake, or a guest";
}

TEST(perf_metrics_sum_to_slots)
{
	const __u64 configs[] = {
		SLOTS, PERF_METRIC(0), PERF_METRIC(1), PERF_METRIC(2), PERF_METRIC(3),
	};
	int fds[1 + NR_METRICS];
	double sum = 0;

	if (no_perf_metrics())
		SKIP(return, "%s", no_perf_metrics());
	ASSERT_EQ(0, open_group(fds, configs, 1 + NR_METRICS));
	count(fds[0]);
	for (int i = 1; i <= NR_METRICS; i++)
		sum += counter_scaled(fds[i]);
	EXPECT_GT(sum, counter_scaled(fds[0]) * (1 - SUM_TOLERANCE));
	EXPECT_LT(sum, counter_scaled(fds[0]) * (1 + SUM_TOLERANCE));
}

TEST(perf_metrics_need_slots_as_leader)
{
	const __u64 alone[] = { PERF_METRIC(0) }, misled[] = { CYCLES, PERF_METRIC(0) };
	int fds[2];

	if (no_perf_metrics())
		SKIP(return, "%s", no_perf_metrics());
	EXPECT_EQ(-EINVAL, open_group(fds, alone, 1));
	EXPECT_EQ(-EINVAL, open_group(fds, misled, 2));
}

/* Backend bound is what the other three leave, so the sum holds if they leave anything. */
TEST(skylake_level1_fits_slots)
{
	const __u64 configs[] = { CYCLES, UOPS_NOT_DELIVERED, UOPS_ISSUED, RETIRE_SLOTS };
	double slots, issued;
	int fds[4];

	if (this_cpu()->obstacle)
		SKIP(return, "%s", this_cpu()->obstacle);
	if (this_cpu()->width != 4)
		SKIP(return, "level 1 comes from perf_metrics on this CPU");
	/* Without recovery cycles, the group fits beside the NMI watchdog. */
	ASSERT_EQ(0, open_group(fds, configs, 4));
	count(fds[0]);
	/* With a busy sibling the thread has fewer slots than this, so the bound still holds. */
	slots = this_cpu()->width * counter_scaled(fds[0]);
	issued = counter_scaled(fds[2]);
	EXPECT_GT(issued, 0);
	EXPECT_LE(counter_scaled(fds[3]), issued * (1 + SUM_TOLERANCE));
	EXPECT_LE(counter_scaled(fds[1]) + issued, slots * (1 + SUM_TOLERANCE));
}

FIXTURE(perf_stat)
{
	char json[1 << 16];
	const char *nodes;
};

FIXTURE_VARIANT(perf_stat)
{
	const char *workload;
	int level;
};

FIXTURE_VARIANT_ADD(perf_stat, frontend) { .workload = "frontend", .level = 1 };
FIXTURE_VARIANT_ADD(perf_stat, speculation) { .workload = "speculation", .level = 1 };
FIXTURE_VARIANT_ADD(perf_stat, memory) { .workload = "memory", .level = 2 };
FIXTURE_VARIANT_ADD(perf_stat, core) { .workload = "core", .level = 2 };
FIXTURE_VARIANT_ADD(perf_stat, retiring) { .workload = "retiring", .level = 1 };

/* The tool is $PERF, or perf on the PATH. */
FIXTURE_SETUP(perf_stat)
{
	char path[PATH_MAX] = "", command[256];
	const struct workload *workload = workloads;
	cpu_set_t here;
	FILE *output;

	if (this_cpu()->no_counters)
		SKIP(return, "%s", this_cpu()->no_counters);
	if (system("\"${PERF:-perf}\" stat --list-opts 2>&1 | grep -q td-format"))
		SKIP(return, "no perf with --td-format: set PERF");
	ASSERT_GT(readlink("/proc/self/exe", path, sizeof(path) - 1), 0);
	setenv("SELFTESTS", dirname(path), 1);
	while (strcmp(workload->name, variant->workload))
		workload++;
	self->nodes = workload->nodes;
	/* On a hybrid CPU, only one kind of core is to have a tree. */
	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(here), &here));
	/* With no pipeline to tell them apart, the workload that starts fastest will do. */
	snprintf(command, sizeof(command),
		 "\"${PERF:-perf}\" stat --topdown --td-level %d --all-user -j --td-format tree \"$SELFTESTS\"/workload %s 2>&1",
		 variant->level, this_cpu()->emulated ? "core 100" : workload->name);
	output = popen(command, "r");
	ASSERT_NE(NULL, output);
	self->json[fread(self->json, 1, sizeof(self->json) - 1, output)] = '\0';
	ASSERT_EQ(0, pclose(output)) {
		TH_LOG("%s", self->json);
	}
}

FIXTURE_TEARDOWN(perf_stat)
{
}

TEST_F(perf_stat, level1_sums_to_100)
{
	static const char marker[] = "\"parent\": null, \"value\": ";
	double sum = 0;

	if (strstr(self->json, "\"overlapping\": true"))
		SKIP(return, "this CPU's tree is of stalled cycles, which do not add up");
	for (const char *at = self->json; (at = strstr(at, marker));) {
		at += strlen(marker);
		sum += atof(at);
	}
	EXPECT_GT(sum, 100 * (1 - SUM_TOLERANCE));
	EXPECT_LT(sum, 100 * (1 + SUM_TOLERANCE));
}

/* Does tree JSON have a value for the node? */
static bool has_node(const char *json, const char *node)
{
	char key[128];

	snprintf(key, sizeof(key), "\"name\": \"%s\", \"level\"", node);
	for (const char *at = json; (at = strstr(at, key));) {
		at = strstr(at, "\"value\": ") + strlen("\"value\": ");
		if (*at != 'n')
			return true;
	}
	return false;
}

/* Write to @node the first of @nodes that the tree has. */
static bool choose_node(const char *json, const char *nodes, char *node, size_t size)
{
	const char *prefix = strstr(json, "\"name\": \"tma_") ? "tma_" : "";

	while (*nodes) {
		int len = strcspn(nodes, " ");

		snprintf(node, size, "%s%.*s", prefix, len, nodes);
		if (has_node(json, node))
			return true;
		nodes += len + strspn(nodes + len, " ");
	}
	return false;
}

TEST_F(perf_stat, names_the_bottleneck)
{
	char node[64], expected[128];

	if (this_cpu()->emulated)
		SKIP(return, "an emulated CPU has no pipeline to be bound by");
	if (!choose_node(self->json, self->nodes, node, sizeof(node)))
		SKIP(return, "this CPU's tree has no node for it");
	snprintf(expected, sizeof(expected), "\"bottleneck\": \"%s\"", node);
	EXPECT_NE(NULL, strstr(self->json, expected)) {
		TH_LOG("%s", self->json);
	}
}

int main(int argc, char **argv)
{
	return run_tests(test_harness_run, this_cpu()->no_counters, argc, argv);
}
