// SPDX-License-Identifier: GPL-2.0
#include "topdown-tables.h"

#include <stddef.h>

const struct topdown_note topdown_hints[] = {
	{
		"frontend_bound;frontend_stalled",
		"Make the hot code smaller and keep it together: profile-guided and link-time optimisation do both."
	},
	{
		"fetch_latency;ifetch_latency;frontend_bound_latency;frontend_bound_by_latency;frontend_latency;fetch_latency_bound;icache_misses;frontend_mem_bound;frontend_mem_cache_bound;idle_by_icache_miss",
		"Move cold paths out of hot functions, inline and unroll less, and order functions by a profile."
	},
	{
		"itlb_misses;frontend_mem_tlb_bound;idle_by_itlb_miss;i_tlb_miss_rate",
		"Put the hot code on huge pages, or pack it into fewer pages by a profile."
	},
	{
		"fetch_bandwidth;ifetch_bandwidth;frontend_bound_bandwidth;frontend_bound_by_bandwidth;frontend_bandwidth;fetch_bandwidth_bound;mite;dsb;dsb_switches;frontend_core_bound",
		"Keep hot loops short enough for the uop cache, align them, and let the likely path fall through."
	},
	{
		"bad_speculation;branch_mispredicts;branch_mispredict;branch_resteers;mispredicts_resteers;bad_speculation_mispredicts;bad_speculation_from_mispredicts;bp_misp_flush;slots_lost_misspeculation_fraction",
		"Replace branches on unpredictable data by arithmetic or a table, or sort the data so that they become predictable."
	},
	{
		"machine_clears;bad_speculation_pipeline_restarts;bad_speculation_from_pipeline_restarts",
		"Look for threads that write to the same cache line, and for code that is written to while it runs."
	},
	{
		"backend_bound;backend_stalled",
		"Find out whether it waits for data or for execution units: the cures differ."
	},
	{
		"memory_bound;backend_bound_memory;backend_bound_by_memory;backend_mem_bound;backend_memory;l2_bound;l3_bound;l3_hit_latency;backend_mem_cache_bound",
		"Touch less data: use smaller types, keep hot fields together, and work in blocks that fit the cache."
	},
	{
		"l1_bound;l1_latency_dependency",
		"Shorten chains of loads that depend on each other, and keep hot values in registers."
	},
	{
		"dtlb_load;dtlb_store;load_stlb_miss;store_stlb_miss;backend_mem_tlb_bound;d_tlb_miss_rate",
		"Use huge pages for the large arrays, or visit memory page by page."
	},
	{
		"store_fwd_blk",
		"Read a value back with the same size and alignment that it was written with."
	},
	{
		"lock_latency;contested_accesses;data_sharing",
		"Share less between threads: keep per-thread copies and merge them seldom."
	},
	{
		"false_sharing",
		"Give each thread's data a cache line of its own. 'perf c2c' finds the line."
	},
	{
		"split_loads;split_stores",
		"Align the data so that no access crosses a cache line."
	},
	{
		"dram_bound;mem_latency;local_mem;mem_bound",
		"Prefer arrays to linked structures, visit them in order, and prefetch or batch what has to be random."
	},
	{
		"mem_bandwidth;fb_full;sq_full",
		"Move fewer bytes: pack the data, and fuse passes so that each line is fetched once."
	},
	{
		"remote_mem;remote_cache",
		"Run each thread on the NUMA node that has its data, and let it touch the data first."
	},
	{
		"store_bound;store_latency;backend_mem_store_bound",
		"Write less and in order; for large buffers that are not read soon, use non-temporal stores."
	},
	{
		"core_bound;backend_bound_cpu;backend_bound_by_cpu;backend_core_bound;backend_core;ports_utilization;ports_utilized_0;ports_utilized_1;ports_utilized_2",
		"Break long dependency chains, with several accumulators for one, and vectorise."
	},
	{
		"divider;fp_divider;int_divider",
		"Multiply by a reciprocal, divide by constants or powers of two, or move the division out of the loop."
	},
	{
		"serializing_operation;slow_pause",
		"Spin and fence less: look for a contended lock."
	},
	{
		"retiring;retired_fraction;light_operations;retiring_fastpath;retiring_from_fastpath;fp_scalar",
		"The pipeline is well used, so execute fewer instructions: a better algorithm, or vectors."
	},
	{
		"heavy_operations;microcode_sequencer;assists;retiring_microcode;retiring_from_microcode",
		"Look for denormal numbers, gathers and short string instructions, which run as microcode."
	},
	{
		"smt_contention",
		"The core's other thread takes these slots. Give the work a core of its own if latency matters."
	},
	{ NULL, NULL },
};
