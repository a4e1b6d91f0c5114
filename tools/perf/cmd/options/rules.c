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
#include "debug.h"
#include "stat.h"

#define U(name)	BIT_ULL(USES__##name)
#define RERUNS	(U(DRILLDOWN) | U(NO_MULTIPLEX) | U(LOCATE))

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
	{ U(AGAINST) | U(COMPARE), U(BASELINE), 0, "each would be the \"before\"" },
	{ U(AGAINST),
	  (RERUNS & ~U(LOCATE)) | U(INTERVAL) | U(RECORD) | U(TASK) | U(TABLE) | U(TIMEOUT), 0,
	  "it compares whole runs of two commands, one at a time" },
	{ U(AGAINST), 0, U(COMMAND), "needs a command to compare with its own" },
	{ U(AGAINST) | U(LOCATE) | U(SETUP), U(REPORT), 0, "that runs nothing" },
	{ U(COMPARE), 0, U(REPORT), "is for report; a live run has --against and --baseline" },
	{ U(REGION) | U(FIREFOX) | U(FOLDED), 0, U(LOCATE) | U(REPORT), "is for --locate" },
	{ U(REGION) | U(FIREFOX) | U(FOLDED), U(AGAINST), 0,
	  "it is about the recording of one run" },
	{ U(REGION),
	  U(CPUS) | U(DRILLDOWN) | U(NO_MULTIPLEX) | U(REPEAT) | U(BASELINE) | U(FAIL_IF), 0,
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

static bool follows_rules(const struct analysis_options *o, u64 uses, bool say)
{
	const struct {
		const char *name;
		bool used;
	} all[USES__MAX] = {
		[USES__TD_EVENTS] = { "--td-events", o->td_events },
		[USES__SVG] = { "--svg", o->svg },
		[USES__DRILLDOWN] = { "--drilldown", o->drilldown },
		[USES__NO_MULTIPLEX] = { "--no-multiplex", o->no_multiplex },
		[USES__BOTTLENECKS] = { "--bottlenecks", o->bottlenecks },
		[USES__TD_TOP] = { "--td-top", o->td_top },
		[USES__PROMETHEUS] = { "--prometheus", o->prometheus },
		[USES__LOCATE] = { "--locate", o->locate },
		[USES__BASELINE] = { "--baseline", o->baseline },
		[USES__AGAINST] = { "--against", o->against },
		[USES__WARMUP] = { "--warmup", o->warmup },
		[USES__SETUP] = { "--setup", o->setup },
		[USES__WALL_CLOCK] = { "--wall-clock", o->wall_clock },
		[USES__REGION] = { "--region", o->region },
		[USES__REPEAT] = { "-r", stat_config.run_count > 1 },
		[USES__FIREFOX] = { "--firefox", o->firefox },
		[USES__FOLDED] = { "--folded", o->folded },
		[USES__FAIL_IF] = { "--fail-if", o->nr_conditions },
		[USES__COMPARE] = { "--compare", o->compare },
		[USES__MODEL] = { "--cpu-model or --smt", *o->model.id || o->smt },
		[USES__NULL] = { "-n", stat_config.null_run },
		[USES__INTERVAL] = { "-I", stat_config.interval },
		[USES__FOREVER] = { "-r 0", !stat_config.run_count },
		[USES__HYBRID_MERGE] = { "--hybrid-merge", stat_config.hybrid_merge },
		[USES__IOSTAT] = { "--iostat", stat_config.iostat_run },
		[USES__PER_THREAD] = { "--per-thread", stat_config.aggr_mode == AGGR_THREAD },
		[USES__TABLE] = { "--table", stat_config.walltime_run_table },
		[USES__TIMEOUT] = { "--timeout", stat_config.timeout },
		/* Only the caller knows of these. */
		[USES__REPORT] = { "report", false },
		[USES__RECORD] = { "record", false },
		[USES__BPF] = { "--bpf-counters", false },
		[USES__TASK] = { "-p or -t", false },
		[USES__CPUS] = { "-a or -C", false },
	};

	for (int i = 0; i < USES__MAX; i++)
		uses |= (u64)all[i].used << i;
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		u64 these = uses & rules[i].these, excluded = uses & rules[i].excluded;

		if (!these || (!excluded && (!rules[i].needed || uses & rules[i].needed)))
			continue;
		if (say && excluded)
			fprintf(stderr, "%s cannot be used with %s: %s\n",
				all[__builtin_ctzll(these)].name,
				all[__builtin_ctzll(excluded)].name, rules[i].why);
		else if (say)
			fprintf(stderr, "%s %s\n", all[__builtin_ctzll(these)].name, rules[i].why);
		return false;
	}
	return true;
}

bool analysis_options__can_rerun(const struct analysis_options *o, u64 uses)
{
	return follows_rules(o, uses | U(NO_MULTIPLEX), false);
}

int analysis_options__check_signs(const struct analysis_options *o, const char *or)
{
	for (int i = 0; i < o->nr_conditions; i++) {
		if (o->conditions[i].change && !o->baseline && !o->against && !o->compare) {
			fprintf(stderr,
				"--fail-if '%s': a sign means a change, which needs --baseline or %s\n",
				o->conditions[i].text, or);
			return GATE__MISTAKE;
		}
	}
	return 0;
}

int analysis_options__check(struct analysis_options *o, u64 uses)
{
	/* Two commands are compared by function, which needs no tree of the whole. */
	bool of_whole = !(o->against && o->locate);
	/* That is the counters' tree, unless --wall-clock gives one. */
	bool needs_tree = o->td_all || o->td_format || o->td_no_counts || o->prometheus ||
			  (of_whole && (o->svg || o->td_top));

	for (int i = 0; i < o->nr_conditions; i++)
		o->wall_clock |= !strncasecmp(o->conditions[i].name, "wall_", strlen("wall_"));
	o->topdown |= o->td_events || o->drilldown || o->bottlenecks || (of_whole && o->locate) ||
		      (needs_tree && !o->wall_clock);
	if (!follows_rules(o, uses, true))
		return -1;
	if (o->topdown && stat_config.topdown_level > TOPDOWN__MAX_LEVEL) {
		fprintf(stderr, "Invalid top-down metrics level. The max level is %d.\n",
			TOPDOWN__MAX_LEVEL);
		return -1;
	}
	if (o->wall_clock && o->td_format == TD_FORMAT__FLAT) {
		fputs("--wall-clock cannot be used with --td-format flat: it is a tree\n", stderr);
		return -1;
	}
	if (o->against && !*skip_spaces(o->against)) {
		fputs("The command of --against is empty\n", stderr);
		return -1;
	}
	if (!o->topdown && stat_config.topdown_level)
		pr_warning("# --td-level has no effect without --topdown\n");
	/* A file may turn out to be a comparison by itself. */
	return uses & U(REPORT) ? 0 : analysis_options__check_signs(o, "--against");
}

bool analysis_options__exports_to(const struct analysis_options *o, const char *file)
{
	return file__same(o->svg, file) || file__same(o->prometheus, file) ||
	       file__same(o->firefox, file) || file__same(o->folded, file);
}

int analysis_options__check_files(const struct analysis_options *o, const char *input,
				  const char *output)
{
	const char * const files[] = {
		output && strcmp(output, "-") ? output : "/proc/self/fd/2",
		o->svg, o->prometheus, o->firefox, o->folded,
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		bool twice = false;

		for (size_t j = 0; j < i; j++)
			twice |= file__same(files[i], files[j]);
		if (!twice && !file__same(files[i], input) && !file__same(files[i], o->baseline))
			continue;
		pr_err("%s is to be %s too; choose another name\n", files[i],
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
