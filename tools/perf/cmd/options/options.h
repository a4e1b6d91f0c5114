/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_OPTIONS_OPTIONS_H
#define __PERF_CMD_OPTIONS_OPTIONS_H

#include <subcmd/parse-options.h>

#include "analysis/compare/gate.h"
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
 * How -h lists our options. The table that an option is in decides which abbreviations it gets, so
 * that cannot also go by its job. These entries may stand in any table, and the parser skips them.
 * A name that a command does not have is left out, and so is a job that has no options left.
 */

#define OPT_JOB(title, names)	{ .type = OPTION_GROUP, .help = (title), .argh = (names) }

/* For options that are parsed only to be refused with a reason. */
#define OPT_UNLISTED(names)	OPT_JOB(NULL, names)

/* What 'perf stat report' and 'perf stat record' cannot do; see rules.c. */
#define NOT_FOR_STAT_REPORT OPT_UNLISTED("against,warmup,setup,locate")
#define NOT_FOR_STAT_RECORD \
	OPT_UNLISTED("against,warmup,locate,wall-clock,drilldown,no-multiplex," \
		     "region,firefox,folded")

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
	USES__TD_EVENTS, USES__SVG, USES__DRILLDOWN, USES__NO_MULTIPLEX, USES__BOTTLENECKS,
	USES__TD_TOP, USES__PROMETHEUS, USES__LOCATE, USES__BASELINE, USES__AGAINST, USES__WARMUP,
	USES__FAIL_IF, USES__COMPARE, USES__MODEL, USES__REPORT, USES__RECORD, USES__NULL,
	USES__INTERVAL, USES__FOREVER, USES__BPF, USES__HYBRID_MERGE, USES__IOSTAT,
	USES__PER_THREAD, USES__TASK, USES__TABLE, USES__TIMEOUT, USES__COMMAND, USES__CPUS,
	USES__SETUP, USES__WALL_CLOCK, USES__REGION, USES__REPEAT, USES__FIREFOX, USES__FOLDED,
	USES__MAX,
};

#define USES_IF(name, condition) ((u64)!!(condition) << USES__##name)

/*
 * Set what the options imply, and check them against each other and against @uses, the bits of
 * what only the caller knows. Returns nonzero after printing an error.
 */
int analysis_options__check(struct analysis_options *options, u64 uses);

/* Has each condition on a change a "before"? Else 129, after naming --baseline and @or. */
int analysis_options__check_signs(const struct analysis_options *options, const char *or);

/* Would the command be accepted with --no-multiplex too? */
bool analysis_options__can_rerun(const struct analysis_options *options, u64 uses);

/* Is nothing to be written that is to be read, or written twice? 0, or -1 after an error. */
int analysis_options__check_files(const struct analysis_options *options, const char *input,
				  const char *output);

/* Is @file that of --svg, --prometheus, --firefox or --folded? */
bool analysis_options__exports_to(const struct analysis_options *options, const char *file);

static inline bool analysis_options__export(const struct analysis_options *options)
{
	return options->svg || options->prometheus || options->firefox || options->folded;
}

/* Is there something to do with the totals, after the counts have been printed? */
static inline bool analysis_options__compare(const struct analysis_options *options)
{
	return options->baseline || options->nr_conditions || options->against || options->compare;
}

#endif /* __PERF_CMD_OPTIONS_OPTIONS_H */
