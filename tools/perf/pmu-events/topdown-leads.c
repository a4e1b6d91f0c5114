// SPDX-License-Identifier: GPL-2.0
/*
 * Where a tree ends early, the miss rates and mixes to look at next, and the events to sample.
 * For Arm, this is the second stage of the decision trees in its telemetry specifications.
 */
#include "topdown-additions.h"

#define OUTER_CACHES	"L2_Cache_Effectiveness;LL_Cache_Effectiveness"

const struct topdown_lead topdown_leads[] = {
	{
		"frontend_bound;frontend_stalled",
		"Branch_Effectiveness;ITLB_Effectiveness;L1I_Cache_Effectiveness;" OUTER_CACHES,
		NULL,
	},
	{
		"backend_bound;backend_stalled",
		"DTLB_Effectiveness;L1D_Cache_Effectiveness;" OUTER_CACHES ";Operation_Mix",
		"If data often misses the caches, touch less of it and in order; if it misses the TLB, use huge pages. If both are rare, break long dependency chains.",
	},
	{
		"bad_speculation;frontend_core_flush_bound;frontend_core_flow_bound",
		"Branch_Effectiveness", NULL,
	},
	{ "retiring", "Operation_Mix", NULL },
	{ "frontend_mem_tlb_bound", "ITLB_Effectiveness", NULL },
	{ "frontend_cache_l1i_bound", "L1I_Cache_Effectiveness", NULL },
	{ "backend_mem_tlb_bound", "DTLB_Effectiveness", NULL },
	{ "backend_cache_l1d_bound", "L1D_Cache_Effectiveness", NULL },
	{ "frontend_cache_l2i_bound;backend_cache_l2d_bound", OUTER_CACHES, NULL },

	/* AMD's level 2, by the names of Zen 4 and of later cores. */
	{
		"frontend_bound_latency;frontend_bound_by_latency",
		"ITLB_Effectiveness;L1I_Cache_Effectiveness;ic_fetch_miss_ratio;branch_mpki", NULL,
	},
	{
		"frontend_bound_bandwidth;frontend_bound_by_bandwidth",
		"op_cache_fetch_miss_ratio", NULL,
	},
	{
		"bad_speculation_mispredicts;bad_speculation_from_mispredicts",
		"branch_mpki;branch_prediction", NULL,
	},
	{
		"backend_bound_memory;backend_bound_by_memory",
		"DTLB_Effectiveness;L1D_Cache_Effectiveness;" OUTER_CACHES, NULL,
	},
	{ "backend_bound_cpu;backend_bound_by_cpu", "divider_busy", NULL },
	{ "retiring_microcode;retiring_from_microcode", "microcode_pki", NULL },
	{ NULL, NULL, NULL },
};

/* Of the two events that Arm gives for bad speculation, only the branches say where it arises. */
static const struct pmu_metric neoverse[] = {
	{ .metric_name = "frontend_bound", SAMPLE("STALL_SLOT_FRONTEND") },
	{ .metric_name = "bad_speculation", SAMPLE("BR_MIS_PRED") },
	{ .metric_name = "backend_bound", SAMPLE("STALL_SLOT_BACKEND") },
	{ .metric_name = "retiring", SAMPLE("OP_RETIRED") },

	/* The N3 and V3 go deeper, and each node is sampled with the event that it counts. */
	{ .metric_name = "frontend_core_bound", SAMPLE("STALL_FRONTEND_CPUBOUND") },
	{ .metric_name = "frontend_core_flush_bound", SAMPLE("STALL_FRONTEND_FLUSH") },
	{ .metric_name = "frontend_mem_bound", SAMPLE("STALL_FRONTEND_MEMBOUND") },
	{ .metric_name = "frontend_mem_tlb_bound", SAMPLE("STALL_FRONTEND_TLB") },
	{ .metric_name = "frontend_cache_l1i_bound", SAMPLE("STALL_FRONTEND_L1I") },
	{ .metric_name = "frontend_cache_l2i_bound", SAMPLE("STALL_FRONTEND_MEM") },
	{ .metric_name = "backend_busy_bound", SAMPLE("STALL_BACKEND_BUSY") },
	{ .metric_name = "backend_core_bound", SAMPLE("STALL_BACKEND_CPUBOUND") },
	{ .metric_name = "backend_mem_bound", SAMPLE("STALL_BACKEND_MEMBOUND") },
	{ .metric_name = "backend_mem_store_bound", SAMPLE("STALL_BACKEND_ST") },
	{ .metric_name = "backend_mem_tlb_bound", SAMPLE("STALL_BACKEND_TLB") },
	{ .metric_name = "backend_cache_l1d_bound", SAMPLE("STALL_BACKEND_L1D") },
	{ .metric_name = "backend_cache_l2d_bound", SAMPLE("STALL_BACKEND_MEM") },
	{}
};

static const struct pmu_metric zen[] = {
	{ .metric_name = "frontend_bound",
	  SAMPLE("de_no_dispatch_per_slot.no_ops_from_frontend") },
	{ .metric_name = "bad_speculation", SAMPLE("ex_ret_brn_misp") },
	{ .metric_name = "backend_bound", SAMPLE("de_no_dispatch_per_slot.backend_stalls") },
	{ .metric_name = "retiring", SAMPLE("ex_ret_ops") },
	{ .metric_name = "backend_bound_memory", SAMPLE("ex_no_retire.load_not_complete") },
	{ .metric_name = "backend_bound_by_memory", SAMPLE("ex_no_retire.load_not_complete") },
	{ .metric_name = "retiring_microcode", SAMPLE("ex_ret_ucode_ops") },
	{ .metric_name = "retiring_from_microcode", SAMPLE("ex_ret_ucode_ops") },
	{ .metric_name = "bad_speculation_pipeline_restarts", SAMPLE("resyncs_or_nc_redirects") },
	{ .metric_name = "bad_speculation_from_pipeline_restarts", SAMPLE("bp_redirects.resync") },

	/* Zen 4's table has these as counts and later ones as rates, so they are given here. */
	BRANCH_MISSES(ex_ret_brn_misp),
	L1I_MISSES(l2_request_g1.cacheable_ic_read),
	ITLB_MISSES(bp_l1_tlb_miss_l2_tlb_miss.all),
	L1D_MISSES(ls_dmnd_fills_from_sys.all),
	DTLB_MISSES(ls_l1_d_tlb_miss.all_l2_miss),
	L2_MISSES(l2_cache_req_stat.ls_rd_blk_c),
	MPKI("ll_cache_read_mpki", "LL_Cache_Effectiveness", "Reads from memory",
	     "(ls_dmnd_fills_from_sys.dram_io_near + ls_dmnd_fills_from_sys.dram_io_far)"),
	{
		.metric_name = "divider_busy", PERCENT,
		.metric_expr = "ex_div_busy / cycles",
		.desc = "Cycles in which the integer divider was busy",
	},
	{
		.metric_name = "microcode_pki", .unit = "1PKI",
		.metric_expr = "1000 * ex_ret_ucode_instr / instructions",
		.desc = "Instructions in a thousand that ran as microcode",
	},
	{}
};

static const struct pmu_metric zen6[] = {
	{ .metric_name = "bad_speculation_from_pipeline_restarts", SAMPLE("bp_fe_redir.resync") },
	DTLB_MISSES(ls_l1_d_tlb_miss.l2_miss_all),
	{}
};

const struct topdown_addition topdown_second_stage[] = {
	{ "arm_neoverse_v1;arm_neoverse_n2_v2;arm_neoverse_n3;arm_neoverse_v3;nvidia_t410", NULL,
	  neoverse },
	{ "amdzen4;amdzen5;amdzen6", NULL, zen },
	{ "amdzen6", NULL, zen6 },
	{}
};
