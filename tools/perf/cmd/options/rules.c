// SPDX-License-Identifier: GPL-2.0
/* What each option implies, needs and excludes. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/file.h"
#include "analysis/tree/topdown.h"
#include "cmd/options/options.h"
#include "cmd/stat/sinks.h"
#include "debug.h"
#include "stat.h"

#define U(name)	BIT_ULL(USES__##name)
#define RERUNS	(U(DRILLDOWN) | U(NO_MULTIPLEX) | U(LOCATE))
#define IMPLY_TOPDOWN	(U(TD_EVENTS) | U(DRILLDOWN) | U(BOTTLENECKS) | U(LOCATE))
/* These need a tree, which is the counters' unless --wall-clock gives one. */
#define IMPLY_A_TREE \
	(U(TD_ALL) | U(TD_FORMAT) | U(SVG) | U(TD_TOP) | U(TD_NO_COUNTS) | U(PROMETHEUS))

static const char * const names[USES__MAX] = {
	[USES__TD_ALL] = "--td-all",
	[USES__TD_EVENTS] = "--td-events",
	[USES__TD_FORMAT] = "--td-format",
	[USES__SVG] = "--svg",
	[USES__DRILLDOWN] = "--drilldown",
	[USES__NO_MULTIPLEX] = "--no-multiplex",
	[USES__BOTTLENECKS] = "--bottlenecks",
	[USES__TD_TOP] = "--td-top",
	[USES__TD_NO_COUNTS] = "--td-no-counts",
	[USES__PROMETHEUS] = "--prometheus",
	[USES__LOCATE] = "--locate",
	[USES__BASELINE] = "--baseline",
	[USES__AGAINST] = "--against",
	[USES__WARMUP] = "--warmup",
	[USES__SETUP] = "--setup",
	[USES__WALL_CLOCK] = "--wall-clock",
	[USES__REGION] = "--region",
	[USES__FIREFOX] = "--firefox",
	[USES__FOLDED] = "--folded",
	[USES__CPUS] = "-a or -C",
	[USES__FAIL_IF] = "--fail-if",
	[USES__COMPARE] = "--compare",
	[USES__MODEL] = "--cpu-model or --smt",
	[USES__REPORT] = "report",
	[USES__RECORD] = "record",
	[USES__NULL] = "-n",
	[USES__INTERVAL] = "-I",
	[USES__FOREVER] = "-r 0",
	[USES__BPF] = "--bpf-counters",
	[USES__HYBRID_MERGE] = "--hybrid-merge",
	[USES__IOSTAT] = "--iostat",
	[USES__PER_THREAD] = "--per-thread",
	[USES__TASK] = "-p or -t",
	[USES__TABLE] = "--table",
	[USES__TIMEOUT] = "--timeout",
};

/* Any of @these goes with none of @excluded, and only with one of @needed. */
static const struct {
	u64 these, excluded, needed;
	const char *why;
} rules[] = {
	{ U(SVG) | U(DRILLDOWN) | U(LOCATE) | U(BOTTLENECKS) | U(PROMETHEUS) | U(TD_TOP), U(NULL),
	  0, "that counts nothing, so there is no tree" },
	{ RERUNS, U(INTERVAL) | U(RECORD) | U(BPF) | U(HYBRID_MERGE) | U(IOSTAT) | U(PER_THREAD), 0,
	  "it opens other events for each run or window" },
	{ RERUNS, 0, U(COMMAND) | U(TASK) | U(CPUS),
	  "needs a command to run again, or -p, -t, -a or -C to measure in windows" },
	{ U(SVG) | U(BASELINE) | U(FAIL_IF) | U(AGAINST) | U(LOCATE), U(FOREVER), 0,
	  "that never ends, so there would be nothing to compare or draw" },
	{ U(FAIL_IF), U(TD_EVENTS), 0, "that counts nothing, so there is nothing to test" },
	{ U(AGAINST), U(BASELINE), 0, "each would be the \"before\"" },
	{ U(COMPARE), U(BASELINE), 0, "each would be the \"before\"" },
	{ U(AGAINST),
	  (RERUNS & ~U(LOCATE)) | U(INTERVAL) | U(RECORD) | U(TASK) | U(TABLE) | U(TIMEOUT), 0,
	  "it compares whole runs of two commands, one at a time" },
	{ U(AGAINST), 0, U(COMMAND), "needs a command to compare with its own" },
	{ U(AGAINST) | U(LOCATE) | U(SETUP), U(REPORT), 0, "that runs nothing" },
	{ U(COMPARE), 0, U(REPORT), "is for report; a live run has --against and --baseline" },
	{ U(REGION) | U(FIREFOX) | U(FOLDED), 0, U(LOCATE) | U(REPORT), "is for --locate" },
	{ U(REGION) | U(FIREFOX) | U(FOLDED), U(AGAINST), 0,
	  "it is about the recording of one run" },
	{ U(REGION), U(CPUS) | U(DRILLDOWN) | U(NO_MULTIPLEX) | U(BASELINE) | U(FAIL_IF), 0,
	  "that is about the counts of whole runs" },
	{ U(WARMUP), U(REPORT) | U(RECORD) | U(INTERVAL) | U(DRILLDOWN) | U(NO_MULTIPLEX), 0,
	  "it is for whole runs of a command that are all counted alike" },
	{ U(WARMUP), 0, U(COMMAND), "needs a command to run" },
	{ U(WALL_CLOCK), U(CPUS) | U(PER_THREAD) | U(IOSTAT), 0,
	  "it divides the time of one program, among all its threads" },
	{ U(WALL_CLOCK), U(RECORD), 0,
	  "perf.data has no place for its times; save them with -j -o FILE" },
	{ U(WALL_CLOCK), 0, U(COMMAND) | U(TASK) | U(TD_EVENTS), "needs a command, -p or -t" },
	{ U(MODEL), 0, U(REPORT) | U(TD_EVENTS) | U(BASELINE),
	  "is for report, --td-events and --baseline: a live run knows its CPU" },
};

static u64 options_used(const struct analysis_options *o)
{
	const bool used[USES__MAX] = {
		[USES__TD_ALL] = o->td_all,
		[USES__TD_EVENTS] = o->td_events,
		[USES__TD_FORMAT] = o->td_format,
		[USES__SVG] = o->svg,
		[USES__DRILLDOWN] = o->drilldown,
		[USES__NO_MULTIPLEX] = o->no_multiplex,
		[USES__BOTTLENECKS] = o->bottlenecks,
		[USES__TD_TOP] = o->td_top,
		[USES__TD_NO_COUNTS] = o->td_no_counts,
		[USES__PROMETHEUS] = o->prometheus,
		[USES__LOCATE] = o->locate,
		[USES__BASELINE] = o->baseline,
		[USES__AGAINST] = o->against,
		[USES__WARMUP] = o->warmup,
		[USES__SETUP] = o->setup,
		[USES__WALL_CLOCK] = o->wall_clock,
		[USES__REGION] = o->region,
		[USES__FIREFOX] = o->firefox,
		[USES__FOLDED] = o->folded,
		[USES__FAIL_IF] = o->nr_conditions,
		[USES__COMPARE] = o->compare,
		[USES__MODEL] = *o->model.id || o->smt,
	};
	u64 uses = 0;

	for (int i = 0; i < USES__MAX; i++)
		uses |= (u64)used[i] << i;
	return uses;
}

static bool follows_rules(u64 uses, bool say)
{
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		u64 these = uses & rules[i].these, excluded = uses & rules[i].excluded;

		if (!these || (!excluded && (!rules[i].needed || uses & rules[i].needed)))
			continue;
		if (say && excluded)
			fprintf(stderr, "%s cannot be used with %s: %s\n",
				names[__builtin_ctzll(these)], names[__builtin_ctzll(excluded)],
				rules[i].why);
		else if (say)
			fprintf(stderr, "%s %s\n", names[__builtin_ctzll(these)], rules[i].why);
		return false;
	}
	return true;
}

bool analysis_options__can_rerun(const struct analysis_options *o, u64 uses)
{
	return follows_rules(uses | options_used(o) | U(NO_MULTIPLEX), false);
}

int analysis_options__check(struct analysis_options *o, u64 uses)
{
	u64 implying;

	for (int i = 0; i < o->nr_conditions; i++)
		o->wall_clock |= !strncasecmp(o->conditions[i].name, "wall_", strlen("wall_"));
	uses |= options_used(o);
	implying = uses;
	/* Two commands are compared by function, which needs no tree of the whole. */
	if (o->against && o->locate)
		implying &= ~(U(LOCATE) | U(SVG) | U(TD_TOP));
	if ((implying & IMPLY_TOPDOWN) || ((implying & IMPLY_A_TREE) && !o->wall_clock))
		o->topdown = true;
	if (!follows_rules(uses, true))
		return -1;
	if (o->topdown && stat_config.topdown_level > TOPDOWN__MAX_LEVEL) {
		fprintf(stderr, "Invalid top-down metrics level. The max level is %d.\n",
			TOPDOWN__MAX_LEVEL);
		return -1;
	}
	if (uses & U(WALL_CLOCK) && o->td_format == TD_FORMAT__FLAT) {
		fputs("--wall-clock cannot be used with --td-format flat: it is a tree\n", stderr);
		return -1;
	}
	if (o->against && !*skip_spaces(o->against)) {
		fputs("The command of --against is empty\n", stderr);
		return -1;
	}
	if (!o->topdown && stat_config.topdown_level)
		pr_warning("# --td-level has no effect without --topdown\n");
	for (int i = 0; i < o->nr_conditions && !(uses & U(REPORT)); i++) {
		if (o->conditions[i].change && !o->baseline && !o->against) {
			fprintf(stderr,
				"--fail-if '%s': a sign means a change, which needs --baseline or --against\n",
				o->conditions[i].text);
			return -1;
		}
	}
	return 0;
}

/* The files that are written: the printer's, then those of the sinks. NULL after the last. */
static const char *written_file(const struct analysis_options *o, const char *output, int n)
{
	if (n)
		return sinks__file(o, n - 1);
	if (!output || !strcmp(output, "-"))
		return "/proc/self/fd/2";
	return output;
}

int analysis_options__check_files(const struct analysis_options *o, const char *input,
				  const char *output)
{
	const char *file;

	for (int i = 0; (file = written_file(o, output, i)); i++) {
		bool twice = false;

		for (int j = 0; j < i; j++)
			twice |= file__same(file, written_file(o, output, j));
		if (!twice && !file__same(file, input) && !file__same(file, o->baseline))
			continue;
		pr_err("%s is to be %s too; choose another name\n", file,
		       twice ? "written once, so it cannot take another output" :
			       "read, so it cannot be written");
		return -1;
	}
	if (file__check_export(o->svg, EXPORT__SVG) ||
	    file__check_export(o->firefox, EXPORT__FIREFOX) ||
	    file__check_export(o->folded, EXPORT__FOLDED) ||
	    file__check_export(o->prometheus, EXPORT__PROMETHEUS))
		return -1;
	/* A live run opens its output, and so empties it, long before it reads the baseline. */
	if (!input && o->baseline && strcmp(o->baseline, "-") && access(o->baseline, R_OK)) {
		pr_err("Cannot read --baseline %s: %m\n", o->baseline);
		return -1;
	}
	if (input && o->baseline && !strcmp(input, "-") && !strcmp(o->baseline, "-")) {
		fputs("Standard input cannot be both the input and the baseline\n", stderr);
		return -1;
	}
	return 0;
}
