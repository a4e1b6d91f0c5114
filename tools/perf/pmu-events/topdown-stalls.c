// SPDX-License-Identifier: GPL-2.0
/*
 * The tree of a CPU that has no events for slots: the cycles in which its front end and its back
 * end stalled, and its miss rates. Both can stall in one cycle, so the two do not add up.
 */
#include "topdown-additions.h"

#define GENERIC_FRONTEND	"stalled\\-cycles\\-frontend"
#define GENERIC_BACKEND		"stalled\\-cycles\\-backend"
#define LLC_LOAD_MISSES		"LLC\\-load\\-misses"
/* A metric, since POWER and s390 each have a second event for cycles. */
#define CYCLES			"tree_cycles"

#define SIDE(name, formula, sample) \
	{ .metric_name = name, .metric_expr = "(" formula ") / " CYCLES, SAMPLE(sample) }
#define FRONTEND(formula, sample)	SIDE("frontend_stalled", formula, sample)
#define BACKEND(formula, sample)	SIDE("backend_stalled", formula, sample)
#define FRONTEND_IS(event)		FRONTEND(EITHER(event, stalled_cycles_frontend), #event)
#define BACKEND_IS(event)		BACKEND(EITHER(event, stalled_cycles_backend), #event)

/* A term that saved counts may do without. */
#define OPTIONAL(event)		"(" #event " if has_event(" #event ") else 0)"

static const struct pmu_metric stalls[] = {
	{ .metric_name = CYCLES, .metric_expr = "cycles" },
	{
		ROOT("frontend_stalled"), PERCENT,
		.metric_expr = GENERIC_FRONTEND " / " CYCLES,
		.desc = "Cycles in which the front end had no instruction to give",
		SAMPLE("stalled-cycles-frontend"),
	},
	{
		ROOT("backend_stalled"), PERCENT,
		.metric_expr = GENERIC_BACKEND " / " CYCLES,
		.desc = "Cycles in which the back end could not go on",
		SAMPLE("stalled-cycles-backend"),
	},
	{}
};

static const struct pmu_metric generic_misses[] = {
	MPKI("branch_mpki", "Branch_Effectiveness", "Mispredicted branches",
	     "branch\\-misses"),
	MPKI("l1i_cache_mpki", "L1I_Cache_Effectiveness", "Misses of code in L1",
	     "L1\\-icache\\-load\\-misses"),
	MPKI("itlb_mpki", "ITLB_Effectiveness", "Misses of code in the TLB",
	     "iTLB\\-load\\-misses"),
	MPKI("l1d_cache_mpki", "L1D_Cache_Effectiveness", "Misses of data in L1",
	     "L1\\-dcache\\-load\\-misses"),
	MPKI("dtlb_mpki", "DTLB_Effectiveness", "Misses of data in the TLB",
	     "dTLB\\-load\\-misses"),
	MPKI("ll_cache_read_mpki", "LL_Cache_Effectiveness", "Reads from memory",
	     "LLC\\-load\\-misses"),
	{}
};

/* Arm cores with the events of Armv8.0 alone, and later ones. */
#define OLD_ARM	"arm_cortex_a34;arm_cortex_a35;arm_cortex_a53;arm_cortex_a57_a72;arm_cortex_a73;" \
		"ampere_emag;cavium_thunderx2;fujitsu_a64fx"
#define NEW_ARM	"arm_cortex_a55;arm_cortex_a65_e1;arm_cortex_a75;arm_cortex_a76;arm_cortex_a77;" \
		"arm_cortex_a78;arm_cortex_x1;arm_cortex_a510;arm_cortex_a710;arm_cortex_x2;" \
		"fujitsu_monaka;" TOPDOWN__ANY_ARM
#define NEHALEM	"nehalemep;nehalemex;westmereep_dp;westmereep_sp;westmereex"
#define ZEN	"amdzen1;amdzen2;amdzen3"
#define POWER	"power8;power9;power10;compat"
#define SIFIVE	"sifive_bullet;sifive_bullet_07;sifive_bullet_0d;sifive_p550;sifive_p650"
#define S390	"cf_z10;cf_z196;cf_zec12;cf_z13;cf_z14;cf_z15;cf_z16;cf_z17"

#define A53_INTERLOCKS \
	"LD_DEP_STALL + ST_DEP_STALL + AGU_DEP_STALL + SIMD_DEP_STALL + OTHER_INTERLOCK_STALL"

/* Zen's dispatch stalls for want of any token: cycles with at least one such stall. */
#define TOKENS(event, umask)	"cpu@event\\=" event "\\,umask\\=" umask "\\,cmask\\=1@"
/* Saved counts may have a mask with fewer kinds of token. */
#define TOKENS_OR(event, umask, fewer) \
	"(" TOKENS(#event, #fewer) " if has_event(" TOKENS(#event, #fewer) ") > " \
	"has_event(" TOKENS(#event, #umask) ") else " TOKENS(#event, #umask) ")"
#define ZEN_BACKEND(first, second) { \
	.metric_name = "backend_stalled", .long_desc = "", \
	.metric_expr = "min((" first " + " second ") / cycles, 1)", \
}

const struct topdown_addition topdown_stalls[] = {
	{ OLD_ARM ";" NEW_ARM ";arm_neoverse_n1;" NEHALEM ";" ZEN ";" POWER ";" SIFIVE ";" S390
	  ";bonnell;silvermont;knightslanding;andes_ax45;openhwgroup_cva6;starfive_dubhe_80;"
	  "thead_c900_legacy;n13;" TOPDOWN__ANY_OTHER, NULL, stalls },
	{ TOPDOWN__ANY_OTHER, NULL, generic_misses },

	{ "arm_neoverse_n1;fujitsu_a64fx;" NEW_ARM, NULL,
	  METRICS(FRONTEND("STALL_FRONTEND", "STALL_FRONTEND"),
		  BACKEND("STALL_BACKEND", "STALL_BACKEND")) },
	{ OLD_ARM ";" NEW_ARM, NULL,
	  METRICS(BRANCH_MISSES(BR_MIS_PRED),
		  L1I_MISSES(L1I_CACHE_REFILL),
		  ITLB_MISSES(L1I_TLB_REFILL),
		  L1D_MISSES(L1D_CACHE_REFILL),
		  DTLB_MISSES(L1D_TLB_REFILL),
		  L2_MISSES(L2D_CACHE_REFILL)) },
	{ NEW_ARM, NULL,
	  METRICS(ITLB_MISSES(ITLB_WALK),
		  DTLB_MISSES(DTLB_WALK),
		  LLC_MISSES(LL_CACHE_MISS_RD)) },
	{ "arm_cortex_a53", NULL,
	  METRICS(FRONTEND("IC_DEP_STALL + IUTLB_DEP_STALL + OTHER_IQ_DEP_STALL", "IC_DEP_STALL"),
		  BACKEND(A53_INTERLOCKS, "LD_DEP_STALL")) },

	/* The driver's frontend event also counts the cycles in which the back end had no room. */
	{ NEHALEM, NULL,
	  METRICS(FRONTEND("max(" GENERIC_FRONTEND " - " OPTIONAL(RESOURCE_STALLS.ANY) ", 0)",
			   "UOPS_ISSUED.STALL_CYCLES"),
		  BRANCH_MISSES(BR_MISP_RETIRED.ALL_BRANCHES),
		  L1I_MISSES(L1I.MISSES),
		  ITLB_MISSES(ITLB_MISSES.ANY),
		  L1D_MISSES(L1D.REPL),
		  DTLB_MISSES(DTLB_MISSES.ANY),
		  LLC_MISSES(MEM_LOAD_RETIRED.LLC_MISS)) },
	{ "silvermont;knightslanding", NULL,
	  METRICS(FRONTEND_IS(NO_ALLOC_CYCLES.NOT_DELIVERED),
		  BACKEND("NO_ALLOC_CYCLES.RAT_STALL + NO_ALLOC_CYCLES.ROB_FULL",
			  "NO_ALLOC_CYCLES.RAT_STALL"),
		  BRANCH_MISSES(BR_MISP_RETIRED.ALL_BRANCHES),
		  L1I_MISSES(ICACHE.MISSES),
		  ITLB_MISSES(PAGE_WALKS.I_SIDE_WALKS),
		  L1D_MISSES(MEM_UOPS_RETIRED.L1_MISS_LOADS),
		  DTLB_MISSES(PAGE_WALKS.D_SIDE_WALKS),
		  L2_MISSES(MEM_UOPS_RETIRED.L2_MISS_LOADS)) },
	{ "bonnell", NULL,
	  METRICS(FRONTEND_IS(DECODE_STALL.PFB_EMPTY),
		  BACKEND_IS(DECODE_STALL.IQ_FULL),
		  BRANCH_MISSES(BR_INST_RETIRED.MISPRED),
		  L1I_MISSES(ICACHE.MISSES),
		  ITLB_MISSES(ITLB.MISSES),
		  DTLB_MISSES(DATA_TLB_MISSES.DTLB_MISS),
		  L2_MISSES(MEM_LOAD_RETIRED.L2_MISS)) },

	{ ZEN, NULL,
	  METRICS(BRANCH_MISSES(ex_ret_brn_misp),
		  L1I_MISSES(l2_request_g1.cacheable_ic_read),
		  ITLB_MISSES(l2_itlb_misses),
		  L1D_MISSES(l2_request_g1.rd_blk_l),
		  DTLB_MISSES(l2_dtlb_misses),
		  L2_MISSES(l2_cache_req_stat.ls_rd_blk_c)) },
	/* Their tables still have Zen 1's event 0x87, but by the driver the cores do not. */
	{ "amdzen2", NULL,
	  METRICS(ZEN_BACKEND(TOKENS("0xae", "0xff"), TOKENS_OR(0xaf, 0x7f, 0x3f))) },
	{ "amdzen3", NULL,
	  METRICS(ZEN_BACKEND(TOKENS_OR(0xae, 0xff, 0x77), TOKENS("0xaf", "0x3f"))) },
	/* Until Linux 6.9, the driver mapped the generic event to 0x87 all the same. */
	{ "amdzen2;amdzen3", NULL,
	  METRICS({ .metric_name = "frontend_stalled", SAMPLE("de_dis_uop_queue_empty_di0") }) },

	{ POWER, NULL,
	  METRICS({ .metric_name = CYCLES, .metric_expr = EITHER(cycles, PM_RUN_CYC) },
		  /* Its "LLC-loads" are the hits. */
		  { .metric_name = "llc_miss_rate",
		    .metric_expr = LLC_LOAD_MISSES " / (LLC\\-loads + " LLC_LOAD_MISSES ")" },
		  BRANCH_MISSES(PM_BR_MPRED_CMPL),
		  L1I_MISSES(PM_L1_ICACHE_MISS),
		  ITLB_MISSES(PM_ITLB_MISS),
		  L1D_MISSES(PM_LD_MISS_L1),
		  DTLB_MISSES(PM_DTLB_MISS),
		  LLC_MISSES(PM_DATA_FROM_L3MISS)) },
	/* Its driver maps neither generic event. */
	{ "power10", NULL,
	  METRICS(FRONTEND("PM_DISP_STALL_CYC", "PM_DISP_STALL_CYC"),
		  BACKEND("PM_EXEC_STALL + " OPTIONAL(PM_ISSUE_STALL), "PM_EXEC_STALL")) },

	/* On RISC-V, it is up to the firmware which generic events there are. */
	{ SIFIVE, NULL,
	  METRICS(FRONTEND_IS(ICACHE_BLOCKED),
		  BACKEND(EITHER(DCACHE_BLOCKED, stalled_cycles_backend) " + "
			  OPTIONAL(LONGLATENCY_INTERLOCK), "DCACHE_BLOCKED"),
		  BRANCH_MISSES(BRANCH_DIRECTION_MISPREDICTION),
		  L1I_MISSES(ICACHE_MISS),
		  ITLB_MISSES(ITLB_MISS),
		  L1D_MISSES(DCACHE_MISS),
		  DTLB_MISSES(DTLB_MISS)) },
	{ "andes_ax45", NULL,
	  METRICS(FRONTEND_IS(cycle_wait_icache_fill),
		  BACKEND_IS(cycle_wait_dcache_fill),
		  BRANCH_MISSES(mispredict_condition_br),
		  L1I_MISSES(icache_miss),
		  ITLB_MISSES(main_itlb_miss),
		  L1D_MISSES(dcache_miss),
		  DTLB_MISSES(main_dtlb_miss)) },
	{ "openhwgroup_cva6", NULL,
	  METRICS(FRONTEND_IS(INSTRUCTION_FETCH_EMPTY),
		  BACKEND_IS(PIPELINE_STALL),
		  BRANCH_MISSES(BRANCH_MISPREDICTS),
		  L1I_MISSES(L1_I_CACHE_MISSES),
		  ITLB_MISSES(ITLB_MISSES),
		  L1D_MISSES(L1_D_CACHE_MISSES),
		  DTLB_MISSES(DTLB_MISSES)) },
	{ "starfive_dubhe_80", NULL,
	  METRICS(BRANCH_MISSES(BPU_BR_MISS),
		  L1I_MISSES(ICACHE_MISS),
		  ITLB_MISSES(ITLB_MISS),
		  L1D_MISSES(LOAD_INS_MISS_DCACHE),
		  DTLB_MISSES(MISS_DTLB),
		  L2_MISSES(LOAD_MISS_SCACHE)) },
	{ "thead_c900_legacy", NULL,
	  METRICS(FRONTEND_IS(IFU_STALLED_CYCLE),
		  BACKEND_IS(IDU_STALLED_CYCLE),
		  BRANCH_MISSES(INST_BRANCH_MISPREDICT),
		  L1I_MISSES(L1_ICACHE_MISS),
		  ITLB_MISSES(ITLB_MISS),
		  L1D_MISSES(L1_DCACHE_READ_MISS),
		  DTLB_MISSES(DTLB_MISS),
		  LLC_MISSES(LL_CACHE_READ_MISS)) },

	/* It has no stall events, but counts the cycles that its L1 misses cost. */
	{ S390, NULL,
	  METRICS({ .metric_name = CYCLES, .metric_expr = EITHER(CPU_CYCLES, cycles) },
		  FRONTEND_IS(L1I_PENALTY_CYCLES),
		  BACKEND_IS(L1D_PENALTY_CYCLES),
		  L1I_MISSES(L1I_DIR_WRITES),
		  L1D_MISSES(L1D_DIR_WRITES)) },
	{ "n13", NULL,
	  METRICS(FRONTEND_IS(empty_inst_q_stall),
		  BACKEND("dcache_miss_stall + data_dependency_stall", "dcache_miss_stall"),
		  BRANCH_MISSES(cond_br_miss),
		  ITLB_MISSES(uitlb_miss),
		  DTLB_MISSES(udtlb_miss)) },
	{}
};
