// SPDX-License-Identifier: GPL-2.0
/* Trees for the Intel cores that have top-down events, but no formulas in perf's tables. */
#include "topdown-additions.h"

/* The driver's names, which stand for different encodings on each kind of core. */
#define FE_BOUND	"topdown\\-fe\\-bound"
#define BAD_SPEC	"topdown\\-bad\\-spec"
#define BE_BOUND	"topdown\\-be\\-bound"
#define RETIRING	"topdown\\-retiring"
#define SUM		"(" FE_BOUND " + " BAD_SPEC " + " BE_BOUND " + " RETIRING ")"
#define LEAST		"min(min(" FE_BOUND ", " BAD_SPEC "), min(" BE_BOUND ", " RETIRING "))"
/* With nothing else to go by, a 0 is more likely an event that did not count than a share of 0. */
#define SAFE_SUM	"(" SUM " if " LEAST " > 0 else 0)"
#define SHARE(event)	event " / tma_info_thread_slots"

/* The default thresholds are Intel's, but for that of the back end. */
static const struct pmu_metric level1[] = {
	{
		.metric_name = "tma_info_thread_slots",
		.metric_expr = SUM " if has_event(cycles) else " SAFE_SUM,
	},
	{
		ROOT("tma_frontend_bound"), PERCENT,
		.metric_expr = SHARE(FE_BOUND),
		.desc = "Slots that the back end could have used, but the front end did not fill",
	},
	{
		ROOT("tma_bad_speculation"), PERCENT,
		.metric_expr = SHARE(BAD_SPEC),
		.desc = "Slots wasted on uops that never retired, and on recovering from them",
		SAMPLE("BR_MISP_RETIRED.ALL_BRANCHES"),
	},
	{
		ROOT("tma_backend_bound"), PERCENT,
		.metric_expr = SHARE(BE_BOUND),
		.metric_threshold = "tma_backend_bound > 0.2",
		.desc = "Slots that stayed empty because the back end had no room",
	},
	{
		ROOT("tma_retiring"), PERCENT,
		.metric_expr = SHARE(RETIRING),
		.desc = "Slots whose uops retired",
	},
	{}
};

/* A big core has a counter of slots, and four more fields in its PERF_METRICS register. */
static const struct pmu_metric level2[] = {
	{
		.metric_name = "tma_info_thread_slots",
		.metric_expr = "slots if has_event(slots) else " SAFE_SUM,
	},
	{
		CHILD("tma_fetch_latency", 2, "tma_frontend_bound"), PERCENT,
		.metric_expr = SHARE("topdown\\-fetch\\-lat"),
		.desc = "Slots of cycles in which the front end delivered nothing",
	},
	{
		CHILD("tma_fetch_bandwidth", 2, "tma_frontend_bound"), PERCENT,
		.metric_expr = "max(tma_frontend_bound - tma_fetch_latency, 0)",
		.metric_threshold = "tma_fetch_bandwidth > 0.2",
		.desc = "Slots of cycles in which the front end delivered too little",
	},
	{
		CHILD("tma_branch_mispredicts", 2, "tma_bad_speculation"), PERCENT,
		.metric_expr = SHARE("topdown\\-br\\-mispredict"),
		.desc = "Slots wasted on mispredicted branches",
	},
	{
		CHILD("tma_machine_clears", 2, "tma_bad_speculation"), PERCENT,
		.metric_expr = "max(tma_bad_speculation - tma_branch_mispredicts, 0)",
		.desc = "Slots wasted on other flushes of the pipeline",
		SAMPLE("MACHINE_CLEARS.COUNT"),
	},
	{
		CHILD("tma_memory_bound", 2, "tma_backend_bound"), PERCENT,
		.metric_expr = SHARE("topdown\\-mem\\-bound"),
		.metric_threshold = "tma_memory_bound > 0.2",
		.desc = "Slots lost waiting for loads and stores",
		SAMPLE("TOPDOWN.MEMORY_BOUND_SLOTS"),
	},
	{
		CHILD("tma_core_bound", 2, "tma_backend_bound"), PERCENT,
		.metric_expr = "max(tma_backend_bound - tma_memory_bound, 0)",
		.desc = "Slots lost waiting for execution units and for their results",
	},
	{
		CHILD("tma_heavy_operations", 2, "tma_retiring"), PERCENT,
		.metric_expr = SHARE("topdown\\-heavy\\-ops"),
		.desc = "Slots of instructions that take several uops",
		SAMPLE("UOPS_RETIRED.HEAVY"),
	},
	{
		CHILD("tma_light_operations", 2, "tma_retiring"), PERCENT,
		.metric_expr = "max(tma_retiring - tma_heavy_operations, 0)",
		.metric_threshold = "tma_light_operations > 0.6",
		.desc = "Slots of instructions that take one uop",
	},
	{ .metric_name = "tma_frontend_bound", SAMPLE("IDQ_BUBBLES.CORE") },
	{ .metric_name = "tma_backend_bound", SAMPLE("TOPDOWN.BACKEND_BOUND_SLOTS") },
	{ .metric_name = "tma_retiring", SAMPLE("UOPS_RETIRED.SLOTS") },
	{}
};

#define GENERAL(name, formula) { .metric_name = name "_general", .metric_expr = formula }

/* For samples and guests, as in lunarlake/general-metrics.json. */
static const struct pmu_metric general[] = {
	GENERAL("tma_info_thread_slots", "TOPDOWN.SLOTS_P"),
	GENERAL("tma_frontend_bound", SHARE("IDQ_BUBBLES.CORE")),
	GENERAL("tma_backend_bound", SHARE("TOPDOWN.BACKEND_BOUND_SLOTS")),
	GENERAL("tma_retiring", SHARE("UOPS_RETIRED.SLOTS")),
	GENERAL("tma_bad_speculation",
		"max(1 - (tma_frontend_bound + tma_backend_bound + tma_retiring), 0)"),
	GENERAL("tma_fetch_latency", "IDQ_BUBBLES.FETCH_LATENCY / CPU_CLK_UNHALTED.THREAD"),
	GENERAL("tma_branch_mispredicts", SHARE("TOPDOWN.BR_MISPREDICT_SLOTS")),
	GENERAL("tma_memory_bound", SHARE("TOPDOWN.MEMORY_BOUND_SLOTS")),
	GENERAL("tma_heavy_operations", SHARE("UOPS_RETIRED.HEAVY")),
	{}
};

#define FORMULA(name, formula) { .metric_name = name, .metric_expr = formula }

/* The driver's older events, with the formulas that perf stat once had built in for them. */
static const struct pmu_metric goldmont[] = {
	FORMULA("tma_info_thread_slots", "3 * CPU_CLK_UNHALTED.CORE"),
	FORMULA("tma_frontend_bound", SHARE("UOPS_NOT_DELIVERED.ANY")),
	FORMULA("tma_bad_speculation",
		SHARE("(UOPS_ISSUED.ANY - UOPS_RETIRED.ANY + ISSUE_SLOTS_NOT_CONSUMED.RECOVERY)")),
	FORMULA("tma_retiring", SHARE("UOPS_RETIRED.ANY")),
	FORMULA("tma_backend_bound",
		"1 - (tma_frontend_bound + tma_bad_speculation + tma_retiring)"),
	{}
};

/* The vendor's formulas for E-cores divide by cycles, but the four events add up to the slots. */
static const struct pmu_metric without_cycles[] = {
	FORMULA("tma_frontend_bound_without_cycles", FE_BOUND " / " SAFE_SUM),
	FORMULA("tma_bad_speculation_without_cycles", BAD_SPEC " / " SAFE_SUM),
	FORMULA("tma_backend_bound_without_cycles", BE_BOUND " / " SAFE_SUM),
	FORMULA("tma_retiring_without_cycles", RETIRING " / " SAFE_SUM),
	{}
};

const struct topdown_addition topdown_intel[] = {
	{ "pantherlake;novalake;clearwaterforest;elkhartlake;snowridgex;goldmont;goldmontplus;"
	  TOPDOWN__ANY_INTEL, NULL, level1 },
	{ "arrowlake", "cpu_lowpower", level1 },
	{ "pantherlake;novalake;" TOPDOWN__ANY_INTEL, "cpu_core;", level2 },
	{ "pantherlake;novalake", "cpu_core;", general },
	{ "goldmont;goldmontplus", NULL, goldmont },
	{ "alderlake;meteorlake;lunarlake;arrowlake", "cpu_atom", without_cycles },
	{ "alderlaken;sierraforest;grandridge", NULL, without_cycles },
	{}
};
