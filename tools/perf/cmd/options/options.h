/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_OPTIONS_OPTIONS_H
#define __PERF_CMD_OPTIONS_OPTIONS_H

#include "analysis/compare/gate.h"
#include <subcmd/parse-options.h>

#include "analysis/core/readings.h"

enum td_format { TD_FORMAT__DEFAULT, TD_FORMAT__TREE, TD_FORMAT__FLAT };

/* The options that the analysis adds. Those that 'perf stat' already had are set from it. */
struct analysis_options {
	bool wall_clock;
	bool topdown, td_all, td_events, drilldown, no_multiplex;
	bool bottlenecks, td_no_counts, locate, sites, compare, json;
	unsigned int td_top, warmup;
	enum td_format td_format;
	const char *metrics, *output, *svg, *baseline, *prometheus, *against, *setup;
	const char *region, *firefox, *folded;
	struct cpu_model model;
	enum smt_state smt;
	struct condition *conditions;
	int nr_conditions;
};

extern struct analysis_options analysis_options;

/*
 * Hang these on the command's own table with OPT_PARENT(). A parent is searched last, so every
 * abbreviation that worked without them, such as --td, keeps its meaning.
 */
extern const struct option analysis_stat_options[];
extern const struct option analysis_report_options[];
extern const struct option record_topdown_options[];
extern const struct option diff_topdown_options[];
extern const struct option report_topdown_options[];

/* What the rules are about: options, and what else a command can have. */
enum {
	USES__TD_ALL, USES__TD_EVENTS, USES__TD_FORMAT, USES__SVG, USES__DRILLDOWN,
	USES__NO_MULTIPLEX, USES__BOTTLENECKS, USES__TD_TOP, USES__TD_NO_COUNTS, USES__PROMETHEUS,
	USES__LOCATE, USES__BASELINE, USES__AGAINST, USES__WARMUP, USES__FAIL_IF, USES__COMPARE,
	USES__MODEL, USES__REPORT, USES__RECORD, USES__NULL, USES__INTERVAL, USES__FOREVER,
	USES__BPF, USES__HYBRID_MERGE, USES__IOSTAT, USES__PER_THREAD, USES__TASK, USES__TABLE,
	USES__TIMEOUT, USES__COMMAND, USES__CPUS, USES__SETUP, USES__WALL_CLOCK,
	USES__REGION, USES__FIREFOX, USES__FOLDED,
	USES__MAX,
};

/*
 * Set what the options imply, and check them against each other and against @uses, the bits of
 * what only the caller knows. Returns 0, or -1 after printing an error.
 */
int analysis_options__check(struct analysis_options *options, u64 uses);

/* Would the command be accepted with --no-multiplex too? */
bool analysis_options__can_rerun(const struct analysis_options *options, u64 uses);

/* Is nothing to be written that is to be read, or written twice? 0, or -1 after an error. */
int analysis_options__check_files(const struct analysis_options *options, const char *input,
				  const char *output);

/* Is there something to do with the totals, after the counts have been printed? */
static inline bool analysis_options__compare(const struct analysis_options *options)
{
	return options->baseline || options->nr_conditions || options->against || options->compare;
}

#endif /* __PERF_CMD_OPTIONS_OPTIONS_H */
