// SPDX-License-Identifier: GPL-2.0
#include "topdown-tables.h"

#include <stddef.h>

/*
 * For Intel's big cores, the "Count Domain" of TMA_Metrics-full.csv in intel/perfmon. The nodes of
 * its E-cores and of AMD's cores all divide by slots.
 */
const struct topdown_note topdown_units[] = {
	{ "allocation_restriction;assists;avx_assists;backend_bound;backend_bound_by_cpu;"
	  "backend_bound_by_memory;backend_bound_cpu;backend_bound_memory;bad_speculation;"
	  "bad_speculation_from_mispredicts;bad_speculation_from_pipeline_restarts;"
	  "bad_speculation_mispredicts;bad_speculation_pipeline_restarts;branch_detect;"
	  "branch_instructions;branch_mispredicts;branch_resteer;cisc;core_bound;decode;"
	  "decoder0_alone;dsb;fast_nuke;fetch_bandwidth;fetch_latency;few_uops_instructions;"
	  "fp_assists;frontend_bound;frontend_bound_bandwidth;frontend_bound_by_bandwidth;"
	  "frontend_bound_by_latency;frontend_bound_latency;fused_instructions;heavy_operations;"
	  "ifetch_bandwidth;ifetch_latency;light_operations;lsd;machine_clears;mem_scheduler;"
	  "memory_bound;memory_operations;microcode_sequencer;mite;ms;non_fused_branches;"
	  "non_mem_scheduler;nop_instructions;nuke;other_fb;other_light_ops;other_mispredicts;"
	  "other_nukes;page_faults;predecode;register;reorder_buffer;resource_bound;retiring;"
	  "retiring_fastpath;retiring_from_fastpath;retiring_from_microcode;retiring_microcode;"
	  "serialization;shuffles_256b;smt_contention", "slots" },
	{ "cxl_mem_bound;dram_bound;hbm_bound;l1_bound;l2_bound;l3_bound;l3_miss_bound;"
	  "store_bound;uc_bound", "stalls" },
	{ "fp_arith;fp_scalar;fp_vector;fp_vector_128b;fp_vector_256b;fp_vector_512b;"
	  "int_operations;int_vector_128b;int_vector_256b;x87_use", "uops" },
	{ "4k_aliasing;alu_op_utilization;amx_busy;branch_resteers;c01_wait;c02_wait;"
	  "clears_resteers;code_l2_hit;code_l2_miss;code_stlb_hit;code_stlb_miss;"
	  "code_stlb_miss_2m;code_stlb_miss_4k;cond_nt_mispredicts;cond_tk_bwd_mispredicts;"
	  "cond_tk_fwd_mispredicts;cond_tk_mispredicts;contested_accesses;data_sharing;divider;"
	  "dsb_switches;dtlb_load;dtlb_store;false_sharing;fb_full;fp_divider;icache_misses;"
	  "ind_call_mispredicts;ind_jump_mispredicts;int_divider;isb_full;itlb_misses;"
	  "l1_latency_capacity;l1_latency_dependency;l2_hit_latency;l3_hit_latency;lcp;"
	  "load_op_utilization;load_stlb_hit;load_stlb_miss;load_stlb_miss_1g;load_stlb_miss_2m;"
	  "load_stlb_miss_4k;local_mem;lock_latency;mba_stalls;mem_bandwidth;mem_latency;"
	  "memory_fence;mispredicts_resteers;mite_4wide;mixing_vectors;ms_switches;port_0;port_1;"
	  "port_2;port_3;port_4;port_5;port_6;port_7;ports_utilization;ports_utilized_0;"
	  "ports_utilized_1;ports_utilized_2;ports_utilized_3m;remote_cache;remote_mem;"
	  "ret_mispredicts;serializing_operation;slow_pause;split_loads;split_stores;sq_full;"
	  "store_early_blk;store_fwd_blk;store_latency;store_op_utilization;store_stlb_hit;"
	  "store_stlb_miss;store_stlb_miss_1g;store_stlb_miss_2m;store_stlb_miss_4k;"
	  "streaming_stores;unknown_branches", "cycles" },
	/* Kunpeng's and Ampere's, by their formulas. */
	{ "d_cache_l2_miss_rate;d_cache_miss_rate;d_tlb_miss_rate;stall_backend_resource_rate;"
	  "stall_fsu_sched_rate;stall_ixu_sched_rate;stall_lob_id_rate;stall_rob_id_rate;"
	  "stall_sob_id_rate", "cycles" },
	{ "indirect_branch;other_branch;pop_branch;push_branch", "misses" },
	{ "nuke_flush;other_flush", "clears" },
	{ "frontend_stalled;backend_stalled", "cycles" },
	{ NULL, NULL },
};

const struct topdown_note topdown_synonyms[] = {
	{ "retired_fraction", "retiring" },
	{ "slots_lost_misspeculation_fraction", "bad_speculation" },
	{ "frontend_stalled", "frontend_bound" },
	{ "backend_stalled", "backend_bound" },
	{ NULL, NULL },
};

const char * const topdown_flushes[] = {
	"br_misp_retired.all_branches", "machine_clears.count",
	"ex_ret_brn_misp", "resyncs_or_nc_redirects", "bp_redirects.resync", "bp_fe_redir.resync",
	"br_mis_pred", "br_mis_pred_retired", "gpc_flush",
	NULL,
};
