// SPDX-License-Identifier: GPL-2.0
#include "topdown-tables.h"

#include <stddef.h>

const struct topdown_cause topdown_causes[] = {
	{ "mispredictions", "mispredicted branches", "branch_mispredicts, mispredicts_resteers" },
	{ "big_code", "too much code", "icache_misses, itlb_misses, unknown_branches" },
	{ "instruction_fetch_bw", "slow instruction supply", "fetch_bandwidth, dsb_switches, lcp" },
	{ "data_cache_memory_bandwidth", "memory bandwidth", "mem_bandwidth, sq_full, fb_full" },
	{ "data_cache_memory_latency", "memory latency", "mem_latency, l3_hit_latency, l2_bound" },
	{ "memory_data_tlbs", "address translation", "dtlb_load, dtlb_store" },
	{ "memory_synchronization", "data shared by cores", "contested_accesses, false_sharing" },
	{ "compute_bound_est", "execution units", "divider, ports_utilization" },
	{ "irregular_overhead", "microcode and clears", "microcode_sequencer, machine_clears" },
	{ "branching_overhead", "branches and calls", "light_operations" },
	{ "other_bottlenecks", "all other stalls", "backend_bound" },
	{ "useful_work", "useful work", NULL },
	{ NULL, NULL, NULL },
};
