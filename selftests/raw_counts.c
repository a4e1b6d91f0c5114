// SPDX-License-Identifier: GPL-2.0
/* Print what the events of level 1 and the stall events count, one row each, for a report. */
#include <stdio.h>
#include <unistd.h>

#include "kselftest.h"
#include "pmu.h"
#include "workloads.h"

#define MILLISECONDS 200

/*
 * Each event gets a run to itself, so that none is multiplexed. Runs differ in length and in
 * clock speed, so each is scaled to the cycles of the first.
 */
static void print_count(const struct workload *workload, __u64 config)
{
	bool is_metric = config >= PERF_METRIC(0) && config <= PERF_METRIC(7);
	int leader = counter_open(PERF_TYPE_RAW, is_metric ? SLOTS : config, -1, false);
	int fd = is_metric ? counter_open(PERF_TYPE_RAW, config, leader, false) : leader;
	int cycles = counter_open(PERF_TYPE_RAW, CYCLES, leader, false);
	static double first;

	if (fd < 0 || cycles < 0) {
		printf("%#llx unsupported\n", config);
	} else {
		counter_enable(leader, true);
		workload_run(workload, MILLISECONDS);
		counter_enable(leader, false);
		first = first ?: counter_scaled(cycles);
		printf("%#llx %.0f\n", config,
		       counter_scaled(fd) * first / (counter_scaled(cycles) ?: 1));
	}
	close(cycles);
	close(fd);
	if (is_metric)
		close(leader);
}

int main(int argc, char **argv)
{
	const struct workload *workload = workload_find(argc > 1 ? argv[1] : "frontend");
	const struct cpu *cpu = this_cpu();
	const __u64 common[] = {
		CYCLES,	      INSTRUCTIONS, BRANCHES, UOPS_NOT_DELIVERED | CMASK(cpu->width),
		STALLS_TOTAL,
	};
	/* The last two are cpu_clk_unhalted.ref_xclk and .one_thread_active. */
	const __u64 skylake[] = {
		UOPS_NOT_DELIVERED, UOPS_ISSUED, RETIRE_SLOTS, RECOVERY_CYCLES, 0x013c, 0x023c,
	};

	printf("cpuid %s\n", cpu->cpuid);
	if (cpu->obstacle || !workload) {
		printf("# No counts: %s\n", cpu->obstacle ?: "no such workload");
		return 0;
	}
	printf("# %s counts of the workload '%s'\nseconds %g\n",
	       cpu->emulated ? "Simulated" : "Measured", workload->name, MILLISECONDS / 1e3);
	for (size_t i = 0; i < ARRAY_SIZE(common); i++)
		print_count(workload, common[i]);
	for (size_t i = 0; cpu->width == 4 && i < ARRAY_SIZE(skylake); i++)
		print_count(workload, skylake[i]);
	if (cpu->width == 4) {
		/* It takes privileges, and without it a replay uses the per-thread formulas. */
		printf("%#x unsupported\n", CYCLES | 1 << 21);
		return 0;
	}
	print_count(workload, SLOTS);
	for (int byte = 0; byte < (cpu->width == 5 ? 4 : 8); byte++)
		print_count(workload, PERF_METRIC(byte));
	return 0;
}
