// SPDX-License-Identifier: GPL-2.0
#include "cmd/options/help.h"

const struct option stat_jobs[] = {
	OPT_JOB("  Find where the time goes:",
		"locate,region,wall-clock,topdown,td-level,drilldown,bottlenecks,no-multiplex"),
	OPT_JOB("  Choose what a tree shows:", "td-all,td-top,td-format,td-no-counts"),
	OPT_JOB("  Compare, and fail on a change:",
		"against,warmup,setup,baseline,compare,fail-if"),
	OPT_JOB("  Draw, export and sum up:", "svg,firefox,folded,prometheus,summary"),
	OPT_JOB("  Count on one machine, and analyse on another:", "td-events,cpu-model,smt"),
	OPT_END()
};

const struct option sample_jobs[] = {
	OPT_JOB("  Find where the time goes, by function:",
		"topdown,wall-clock,region,td-level,td-top,td-all,cpu-model,smt"),
	OPT_JOB("  Draw and export:", "svg,firefox,folded,json"),
	OPT_END()
};
