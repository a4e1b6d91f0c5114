// SPDX-License-Identifier: GPL-2.0
#include "topdown-tables.h"

#include <stddef.h>

/*
 * Widths are the constants in each model's slots formula, or the counter mask of its
 * CYCLES_0_UOPS_DELIV event. The number of counters only bounds a plan: the kernel is asked too.
 */
const struct topdown_core topdown_cores[] = {
	{ "skylake;skylakex;cascadelakex", "", { 4, 4, 8, true, CORE__FOUR_WIDE } },
	{ "icelake;icelakex;tigerlake;rocketlake", "", { 5, 8, 8, true, CORE__SUNNY_COVE } },
	{ "sapphirerapids;emeraldrapids;graniterapids", "", { 6, 8, 8, true, CORE__GOLDEN_COVE } },
	{ "sandybridge;jaketown;ivybridge;ivytown", "", { 4, 4, 8, false, CORE__FOUR_WIDE } },
	{ "haswell;haswellx", "", { 4, 4, 8, false, CORE__FOUR_WIDE } },
	{ "broadwell;broadwellde;broadwellx", "", { 4, 4, 8, false, CORE__FOUR_WIDE } },
	{ "alderlake;meteorlake", "cpu_core", { 6, 8, 8, false, CORE__GOLDEN_COVE } },
	{ "lunarlake;arrowlake;pantherlake", "cpu_core", { 8, 10, 10, false, CORE__LION_COVE } },
	{ "novalake", "cpu_core", { 8, 8, 8, false, CORE__LION_COVE } },
	{ "alderlake", "cpu_atom", { 5, 6, 6, false, CORE__GRACEMONT } },
	{ "meteorlake", "cpu_atom", { 6, 8, 8, false, CORE__CRESTMONT } },
	{ "lunarlake;arrowlake;pantherlake", "cpu_atom", { 8, 8, 8, false, CORE__SKYMONT } },
	{ "novalake", "cpu_atom", { 0, 8, 8, false, CORE__SKYMONT } },
	/* It is a Crestmont, but the driver gives its topdown-* events Gracemont's encodings. */
	{ "arrowlake", "cpu_lowpower", { 6, 8, 8, false, CORE__GRACEMONT } },
	{ "alderlaken", "", { 5, 6, 6, false, CORE__GRACEMONT } },
	{ "sierraforest;grandridge", "", { 6, 8, 8, false, CORE__CRESTMONT } },
	{ "clearwaterforest", "", { 8, 8, 8, false, CORE__SKYMONT } },
	{ "elkhartlake;snowridgex", "", { 4, 4, 4, false, CORE__TREMONT } },
	{ "goldmont;goldmontplus", "", { 3, 4, 4, false, CORE__OTHER } },
	{ "bonnell;silvermont;knightslanding", "", { 0, 2, 2, false, CORE__OTHER } },
	{ "nehalemep;nehalemex;westmereep_dp;westmereep_sp;westmereex", "",
	  { 0, 4, 4, false, CORE__NEHALEM } },

	{ "amdzen1", "", { 0, 6, 6, false, CORE__ZEN1 } },
	{ "amdzen2;amdzen3", "", { 0, 6, 6, false, CORE__ZEN2 } },
	{ "amdzen4", "", { 6, 6, 6, false, CORE__ZEN2 } },
	{ "amdzen5;amdzen6", "", { 8, 6, 6, false, CORE__ZEN2 } },

	/* On Arm, the width is PMMIR_EL1.SLOTS, which formulas know as #slots. */
	{ "neoverse-v2;arm_neoverse_v1", "", { 8, 6, 6, false, CORE__OTHER } },
	{ "arm_neoverse_n2_v2;arm_neoverse_n3", "", { 5, 6, 6, false, CORE__OTHER } },
	{ "arm_neoverse_v3", "", { 10, 6, 6, false, CORE__OTHER } },
	{ "arm_neoverse_n1", "", { 0, 6, 6, false, CORE__OTHER } },
	{ "ampere_ampereone;ampere_ampereonex;hisilicon_hip08", "",
	  { 4, 0, 0, false, CORE__OTHER } },

	{ "power8", "", { 0, 0, 0, false, CORE__POWER8 } },
	{ "power9", "", { 0, 0, 0, false, CORE__POWER9 } },
	{ "power10;compat", "", { 0, 0, 0, false, CORE__POWER10 } },
	{ NULL, NULL, {} },
};

const struct topdown_core topdown_unknown_hybrid[2] = {
	{ TOPDOWN__ANY_INTEL, "cpu_core", {} },
	{ TOPDOWN__ANY_INTEL, "cpu_atom", { 0, 0, 0, false, CORE__SKYMONT } },
};

/* From arch/arm64/include/asm/cputype.h, by which the Cobalt 100 is an N2 r0p0. */
const struct topdown_part topdown_parts[] = {
	{ "neoverse-n2", 0x410fd490, 0 },
	{ "neoverse-v2", 0x410fd4f0, 0 },
	{ "cobalt-100", 0x6d0fd490, 0x410fd490 },
	{ NULL, 0, 0 },
};

/* ARMV8_PMUV3_PERFCTR_* in include/linux/perf/arm_pmuv3.h. */
const char * const pmuv3_events[NR_PMUV3_EVENTS] = {
	[0x00] = "sw_incr", "l1i_cache_refill", "l1i_tlb_refill", "l1d_cache_refill",
	[0x04] = "l1d_cache", "l1d_tlb_refill", "ld_retired", "st_retired",
	[0x08] = "inst_retired", "exc_taken", "exc_return", "cid_write_retired",
	[0x0c] = "pc_write_retired", "br_immed_retired", "br_return_retired",
		 "unaligned_ldst_retired",
	[0x10] = "br_mis_pred", "cpu_cycles", "br_pred", "mem_access",
	[0x14] = "l1i_cache", "l1d_cache_wb", "l2d_cache", "l2d_cache_refill",
	[0x18] = "l2d_cache_wb", "bus_access", "memory_error", "inst_spec",
	[0x1c] = "ttbr_write_retired", "bus_cycles", "chain", "l1d_cache_allocate",
	[0x20] = "l2d_cache_allocate", "br_retired", "br_mis_pred_retired", "stall_frontend",
	[0x24] = "stall_backend", "l1d_tlb", "l1i_tlb", "l2i_cache",
	[0x28] = "l2i_cache_refill", "l3d_cache_allocate", "l3d_cache_refill", "l3d_cache",
	[0x2c] = "l3d_cache_wb", "l2d_tlb_refill", "l2i_tlb_refill", "l2d_tlb",
	[0x30] = "l2i_tlb", "remote_access", "ll_cache", "ll_cache_miss",
	[0x34] = "dtlb_walk", "itlb_walk", "ll_cache_rd", "ll_cache_miss_rd",
	[0x38] = "remote_access_rd", "l1d_cache_lmiss_rd", "op_retired", "op_spec",
	[0x3c] = "stall", "stall_slot_backend", "stall_slot_frontend", "stall_slot",
};
