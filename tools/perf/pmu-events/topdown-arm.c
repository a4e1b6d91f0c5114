// SPDX-License-Identifier: GPL-2.0
/* What the tables of Arm servers lack to be trees: units, parents and thresholds. */
#include "topdown-additions.h"

/* Kunpeng 920. Its metrics have levels, but neither units nor parents. */
static const struct pmu_metric kunpeng[] = {
	{ ROOT("frontend_bound"), PERCENT, SAMPLE("FETCH_BUBBLE") },
	{ ROOT("bad_speculation"), PERCENT, SAMPLE("BR_MIS_PRED") },
	{ ROOT("backend_bound"), PERCENT, SAMPLE("EXE_STALL_CYCLE") },
	{ ROOT("retiring"), PERCENT, SAMPLE("INST_RETIRED") },
	{ CHILD("fetch_latency_bound", 2, "frontend_bound"), PERCENT },
	{ CHILD("fetch_bandwidth_bound", 2, "frontend_bound"), PERCENT },
	{ CHILD("branch_mispredicts", 2, "bad_speculation"), PERCENT },
	{ CHILD("machine_clears", 2, "bad_speculation"), PERCENT },
	{ CHILD("memory_bound", 2, "backend_bound"), PERCENT, SAMPLE("MEM_STALL_ANYLOAD") },
	{ CHILD("core_bound", 2, "backend_bound"), PERCENT },
	{ CHILD("idle_by_itlb_miss", 3, "fetch_latency_bound"), PERCENT, SAMPLE("L2I_TLB") },
	{ CHILD("idle_by_icache_miss", 3, "fetch_latency_bound"), PERCENT, SAMPLE("L2I_CACHE") },
	{ CHILD("bp_misp_flush", 3, "fetch_latency_bound"), PERCENT, SAMPLE("BR_MIS_PRED") },
	{ CHILD("ooo_flush", 3, "fetch_latency_bound"), PERCENT },
	{ CHILD("sp_flush", 3, "fetch_latency_bound"), PERCENT },
	{ CHILD("indirect_branch", 3, "branch_mispredicts"), PERCENT },
	{ CHILD("push_branch", 3, "branch_mispredicts"), PERCENT },
	{ CHILD("pop_branch", 3, "branch_mispredicts"), PERCENT },
	{ CHILD("other_branch", 3, "branch_mispredicts"), PERCENT },
	{ CHILD("nuke_flush", 3, "machine_clears"), PERCENT },
	{ CHILD("other_flush", 3, "machine_clears"), PERCENT },
	{ CHILD("l1_bound", 3, "memory_bound"), PERCENT },
	{ CHILD("l2_bound", 3, "memory_bound"), PERCENT, SAMPLE("MEM_STALL_L1MISS") },
	{ CHILD("mem_bound", 3, "memory_bound"), PERCENT, SAMPLE("MEM_STALL_L2MISS") },
	{ CHILD("store_bound", 3, "memory_bound"), PERCENT },
	{ CHILD("sync_stall", 3, "core_bound"), PERCENT },
	{ CHILD("rob_stall", 3, "core_bound"), PERCENT },
	{ CHILD("ptag_stall", 3, "core_bound"), PERCENT },
	{ CHILD("saveopq_stall", 3, "core_bound"), PERCENT },
	{ CHILD("pc_buffer_stall", 3, "core_bound"), PERCENT },
	{ CHILD("divider", 3, "core_bound"), PERCENT },
	{ CHILD("fsu_stall", 3, "core_bound"), PERCENT },
	{ CHILD("exe_ports_util", 3, "core_bound"), PERCENT },
	{}
};

/* AmpereOne. Each node is put under the one that its events are a part of. */
static const struct pmu_metric ampere[] = {
	{ .metric_name = "frontend_bound", SAMPLE("STALL_SLOT_FRONTEND") },
	{ .metric_name = "backend_bound", SAMPLE("STALL_SLOT_BACKEND") },
	{ .metric_name = "slots_lost_misspeculation_fraction", SAMPLE("BR_MIS_PRED_RETIRED") },
	{ .metric_name = "retired_fraction", SAMPLE("OP_RETIRED") },
	{ CHILD("frontend_latency", 2, "frontend_bound") },
	{ CHILD("frontend_bandwidth", 2, "frontend_bound") },
	{ CHILD("branch_mispredict", 2, "slots_lost_misspeculation_fraction") },
	{ CHILD("other_miss_pred", 2, "slots_lost_misspeculation_fraction") },
	{ CHILD("backend_memory", 2, "backend_bound"), SAMPLE("STALL_BACKEND_CACHE") },
	{ CHILD("backend_core", 2, "backend_bound") },
	{ CHILD("pipe_utilization", 2, "retired_fraction") },
	{ CHILD("i_cache_miss_rate", 3, "frontend_latency"), SAMPLE("STALL_FRONTEND_CACHE") },
	{ CHILD("i_tlb_miss_rate", 3, "frontend_latency"), SAMPLE("STALL_FRONTEND_TLB") },
	{ CHILD("stall_recovery_rate", 3, "branch_mispredict") },
	{ CHILD("d_cache_miss_rate", 3, "backend_memory") },
	{ CHILD("d_cache_l2_miss_rate", 3, "backend_memory"), SAMPLE("STALL_BACKEND_MEM") },
	{ CHILD("d_tlb_miss_rate", 3, "backend_memory"), SAMPLE("STALL_BACKEND_TLB") },
	{ CHILD("stall_backend_resource_rate", 3, "backend_core"),
	  SAMPLE("STALL_BACKEND_RESOURCE") },
	{ CHILD("fsu_pipe_utilization", 3, "pipe_utilization") },
	{ CHILD("ixu_pipe_utilization", 3, "pipe_utilization") },
	{ CHILD("stall_fsu_sched_rate", 4, "stall_backend_resource_rate") },
	{ CHILD("stall_ixu_sched_rate", 4, "stall_backend_resource_rate") },
	{ CHILD("stall_lob_id_rate", 4, "stall_backend_resource_rate") },
	{ CHILD("stall_rob_id_rate", 4, "stall_backend_resource_rate") },
	{ CHILD("stall_sob_id_rate", 4, "stall_backend_resource_rate") },
	{}
};

/* The Neoverse N3 and V3, and NVIDIA's core: each node is under the one that it is divided by. */
static const struct pmu_metric stall_breakdown[] = {
	{ CHILD("frontend_core_bound", 2, "frontend_bound") },
	{ CHILD("frontend_mem_bound", 2, "frontend_bound") },
	{ CHILD("backend_busy_bound", 2, "backend_bound") },
	{ CHILD("backend_core_bound", 2, "backend_bound") },
	{ CHILD("backend_mem_bound", 2, "backend_bound") },
	{ CHILD("frontend_core_flow_bound", 3, "frontend_core_bound") },
	{ CHILD("frontend_core_flush_bound", 3, "frontend_core_bound") },
	{ CHILD("frontend_mem_cache_bound", 3, "frontend_mem_bound") },
	{ CHILD("frontend_mem_tlb_bound", 3, "frontend_mem_bound") },
	{ CHILD("backend_core_rename_bound", 3, "backend_core_bound") },
	{ CHILD("backend_mem_cache_bound", 3, "backend_mem_bound") },
	{ CHILD("backend_mem_store_bound", 3, "backend_mem_bound") },
	{ CHILD("backend_mem_tlb_bound", 3, "backend_mem_bound") },
	{ CHILD("frontend_cache_l1i_bound", 4, "frontend_mem_cache_bound") },
	{ CHILD("frontend_cache_l2i_bound", 4, "frontend_mem_cache_bound") },
	{ CHILD("backend_cache_l1d_bound", 4, "backend_mem_cache_bound") },
	{ CHILD("backend_cache_l2d_bound", 4, "backend_mem_cache_bound") },
	{}
};

const struct topdown_addition topdown_arm[] = {
	{ "hisilicon_hip08", NULL, kunpeng },
	{ "ampere_ampereone;ampere_ampereonex", NULL, ampere },
	{ "arm_neoverse_n3;arm_neoverse_v3;nvidia_t410", NULL, stall_breakdown },
	{}
};
