// SPDX-License-Identifier: GPL-2.0
/* On any CPU with a PMU, 'perf stat --topdown' names the bottleneck of each workload. */
#include <libgen.h>
#include <limits.h>
#include <sched.h>

#include "kselftest_harness.h"
#include "pmu.h"

FIXTURE(perf_stat)
{
	char json[1 << 16];
};

/*
 * @nodes is the node of that level as each CPU calls it, without "tma_". The first that a tree
 * has holds.
 */
FIXTURE_VARIANT(perf_stat)
{
	const char *workload;
	int level;
	const char *nodes;
};

FIXTURE_VARIANT_ADD(perf_stat, frontend) { "frontend", 1, "frontend_bound frontend_stalled" };
FIXTURE_VARIANT_ADD(perf_stat, retiring) { "retiring", 1, "retiring retired_fraction" };

FIXTURE_VARIANT_ADD(perf_stat, speculation) {
	"speculation", 1, "bad_speculation slots_lost_misspeculation_fraction"
};

FIXTURE_VARIANT_ADD(perf_stat, memory) {
	"memory", 2,
	"memory_bound backend_bound_memory backend_bound_by_memory backend_mem_bound backend_memory resource_bound backend_bound backend_stalled"
};

FIXTURE_VARIANT_ADD(perf_stat, core) {
	"core", 2,
	"resource_bound core_bound backend_bound_cpu backend_bound_by_cpu backend_core_bound backend_core backend_bound backend_stalled"
};

/* The tool is $PERF, or perf on the PATH. */
FIXTURE_SETUP(perf_stat)
{
	char path[PATH_MAX] = "", command[256];
	cpu_set_t here;
	FILE *output;

	if (this_cpu()->no_counters)
		SKIP(return, "%s", this_cpu()->no_counters);
	if (system("\"${PERF:-perf}\" stat --list-opts 2>&1 | grep -q td-format"))
		SKIP(return, "no perf with --td-format: set PERF");
	if (variant->level > 1 && !access("/proc/simpmu", F_OK))
		SKIP(return, "the simulated PMU has only level 1");
	ASSERT_GT(readlink("/proc/self/exe", path, sizeof(path) - 1), 0);
	setenv("SELFTESTS", dirname(path), 1);
	/* On a hybrid CPU, only one kind of core is to have a tree. */
	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(here), &here));
	snprintf(command, sizeof(command),
		 "\"${PERF:-perf}\" stat --topdown --td-level %d --all-user -j --td-format tree \"$SELFTESTS\"/workload %s 2>&1",
		 variant->level, variant->workload);
	output = popen(command, "r");
	ASSERT_NE(NULL, output);
	self->json[fread(self->json, 1, sizeof(self->json) - 1, output)] = '\0';
	TH_LOG("%s", self->json);
	ASSERT_EQ(0, pclose(output));
}

FIXTURE_TEARDOWN(perf_stat)
{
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

	/* A node that was withheld is a failure, and not one that the CPU lacks. */
	ASSERT_NE(NULL, strstr(self->json, "\"parent\": null, \"value\": "));
	ASSERT_EQ(NULL, strstr(self->json, "\"parent\": null, \"value\": null"));
	ASSERT_EQ(NULL, strstr(self->json, "\"verdict\": \"invalid\""));
	if (!choose_node(self->json, variant->nodes, node, sizeof(node)))
		SKIP(return, "this CPU's tree has no node for it");
	snprintf(expected, sizeof(expected), "\"bottleneck\": \"%s\"", node);
	EXPECT_NE(NULL, strstr(self->json, expected));
}

int main(int argc, char **argv)
{
	return run_tests(test_harness_run, this_cpu()->no_counters, argc, argv);
}
