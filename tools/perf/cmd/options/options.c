// SPDX-License-Identifier: GPL-2.0
#include "cmd/options/options.h"

#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/print/print.h"
#include "cmd/browse/browse.h"
#include "util/stat.h"

#define MAX_WARMUP 1000000

struct analysis_options analysis_options;

static int parse_td_format(const struct option *opt __maybe_unused, const char *text, int unset)
{
	if (unset || !name_list__has("tree;flat", text)) {
		fputs("--td-format is tree or flat\n", stderr);
		return -1;
	}
	analysis_options.td_format = strcasecmp(text, "tree") ? TD_FORMAT__FLAT : TD_FORMAT__TREE;
	return 0;
}

static int parse_model(const struct option *opt __maybe_unused, const char *text, int unset)
{
	if (!unset && cpu_model__init(&analysis_options.model, text))
		return 0;
	fprintf(stderr, "Unknown CPU model '%s'.", text ?: "");
	print_model_needed("");
	return -1;
}

static int parse_smt(const struct option *opt __maybe_unused, const char *text, int unset)
{
	if (!unset && !name_list__has("on;off", text)) {
		fputs("--smt is on or off\n", stderr);
		return -1;
	}
	analysis_options.smt = unset || !strcasecmp(text, "off") ? SMT__OFF : SMT__ON;
	return 0;
}

static int parse_condition(const struct option *opt __maybe_unused, const char *text, int unset)
{
	struct analysis_options *o = &analysis_options;
	const char *problem = condition__parse(array__add(o->conditions, o->nr_conditions),
					       unset ? "" : text);

	if (problem)
		fprintf(stderr, "--fail-if '%s': %s\n", text ?: "", problem);
	return problem ? -1 : 0;
}

static int parse_command(const struct option *opt, const char *text, int unset)
{
	const char **command = opt->value;

	if (!unset && *command) {
		fprintf(stderr, "--%s is given twice; %s\n", opt->long_name,
			command == &analysis_options.setup ? "join the commands with &&" :
							     "run perf once for each command");
		return -1;
	}
	*command = unset ? NULL : text;
	return 0;
}

static int parse_warmup(const struct option *opt __maybe_unused, const char *text, int unset)
{
	char *end;
	long runs = strtol(unset ? "0" : text, &end, 10);

	if (*end || end == text || runs < 0 || runs > MAX_WARMUP) {
		fprintf(stderr, "--warmup is a number of runs, from 0 to %d\n", MAX_WARMUP);
		return -1;
	}
	analysis_options.warmup = runs;
	return 0;
}

static int parse_metrics(const struct option *opt __maybe_unused, const char *text, int unset)
{
	if (unset)
		analysis_options.metrics = NULL;
	else if (analysis_options.metrics)
		analysis_options.metrics = must_printf("%s,%s", analysis_options.metrics, text);
	else
		analysis_options.metrics = text;
	return 0;
}

static const struct option stat_jobs[] = {
	OPT_JOB("  Find where the time goes:",
		"locate,region,wall-clock,topdown,td-level,drilldown,bottlenecks,no-multiplex"),
	OPT_JOB("  Choose what a tree shows:", "td-all,td-top,td-format,td-no-counts"),
	OPT_JOB("  Compare, and fail on a change:",
		"against,warmup,setup,baseline,compare,fail-if"),
	OPT_JOB("  Draw, export and sum up:", "svg,firefox,folded,prometheus,summary"),
	OPT_JOB("  Count on one machine, and analyse on another:", "td-events,cpu-model,smt"),
	OPT_END()
};

static const struct option sample_jobs[] = {
	OPT_JOB("  Find where the time goes, by function:",
		"topdown,wall-clock,region,td-level,td-top,td-all,cpu-model,smt"),
	OPT_JOB("  Draw and export:", "svg,firefox,folded,json"),
	OPT_END()
};

/* For the commands that read samples. */
static const struct option model_options[] = {
	OPT_CALLBACK(0, "cpu-model", NULL, "name|cpuid", "the CPU, if not the header's",
		     parse_model),
	OPT_CALLBACK(0, "smt", NULL, "on|off", "whether it ran two threads a core", parse_smt),
	OPT_PARENT(sample_jobs)
};

static const struct option common_options[] = {
	OPT_BOOLEAN(0, "no-shadow-metrics", &stat_config.no_shadow_metrics,
		    "don't print ratios beside the events"),
	OPT_BOOLEAN(0, "td-all", &analysis_options.td_all,
		    "top-down: also show nodes whose parent is under its threshold, and idle CPUs"),
	OPT_CALLBACK(0, "td-format", NULL, "tree|flat",
		     "top-down: the layout (default: flat with -x, -j and --metric-only)",
		     parse_td_format),
	OPT_BOOLEAN(0, "td-events", &analysis_options.td_events,
		    "top-down: print the -e list that the levels need, and run nothing"),
	OPT_STRING(0, "svg", &analysis_options.svg, "file",
		   "top-down: also draw the result"),
	OPT_CALLBACK(0, "cpu-model", NULL, "name|cpuid",
		     "the CPU of saved counts, or the one for --td-events", parse_model),
	OPT_CALLBACK(0, "smt", NULL, "on|off", "whether it ran two threads a core",
		     parse_smt),
	OPT_STRING(0, "baseline", &analysis_options.baseline, "file",
		   "compare with saved counts"),
	OPT_CALLBACK(0, "fail-if", NULL, "condition",
		     "exit with 1 if it holds and 125 if there is no telling: 'instructions > +3%'",
		     parse_condition),
	OPT_BOOLEAN(0, "bottlenecks", &analysis_options.bottlenecks,
		    "top-down: also rank the causes that cut across the tree"),
	OPT_UINTEGER(0, "td-top", &analysis_options.td_top,
		     "top-down: the n scopes that lose the most cycles, and a row for the rest"),
	OPT_BOOLEAN(0, "td-no-counts", &analysis_options.td_no_counts,
		    "top-down: leave the counts out of tree JSON"),
	OPT_STRING(0, "prometheus", &analysis_options.prometheus, "file",
		   "top-down: also write the result there, after each interval and at the end"),
	OPT_BOOLEAN(0, "locate", &analysis_options.locate,
		    "say where the time goes, down to the lines of your own code"),
	OPT_CALLBACK(0, "against", &analysis_options.against, "command",
		     "compare with this shell command, in runs that take turns", parse_command),
	OPT_CALLBACK(0, "warmup", NULL, "n",
		     "first run each command n times, unmeasured", parse_warmup),
	OPT_CALLBACK(0, "setup", &analysis_options.setup, "command",
		     "run this once, before anything is measured; exit with 125 if it fails",
		     parse_command),
	OPT_BOOLEAN(0, "summary", &stat_config.summary, "print the sum of the intervals too"),
	OPT_BOOLEAN(0, "compare", &analysis_options.compare,
		    "report: compare the file's first result with its last"),
	OPT_BOOLEAN(0, "wall-clock", &analysis_options.wall_clock,
		    "divide the elapsed time into running, waiting for a CPU, and blocked"),
	OPT_PARENT(stat_jobs)
};

const struct option analysis_stat_options[] = {
	OPT_BOOLEAN(0, "drilldown", &analysis_options.drilldown,
		    "top-down: rerun the workload, one level a run, down the bottleneck's path"),
	OPT_BOOLEAN(0, "no-multiplex", &analysis_options.no_multiplex,
		    "rerun the workload until every event has had a counter to itself"),
	OPT_STRING(0, "region", &analysis_options.region, "name",
		   "with --locate: only the time inside the program's marks of this name"),
	OPT_STRING(0, "firefox", &analysis_options.firefox, "file",
		   "with --locate: also write a profile for the Firefox Profiler"),
	OPT_STRING(0, "folded", &analysis_options.folded, "file",
		   "with --locate: also write folded stacks"),
	OPT_UNLISTED("compare"),
	OPT_PARENT(common_options)
};

const struct option analysis_report_options[] = {
	OPT_BOOLEAN(0, "topdown", &analysis_options.topdown, "show the top-down tree"),
	OPT_UINTEGER(0, "td-level", &stat_config.topdown_level,
		     "top-down: levels 1 to n (default: as many as the counts allow)"),
	OPT_CALLBACK('M', "metrics", NULL, "metric/metric group list",
		     "compute these metrics or metric groups (separated by ,)", parse_metrics),
	OPT_STRING('x', "field-separator", &stat_config.csv_sep, "separator",
		   "print with a custom separator"),
	OPT_BOOLEAN('j', "json-output", &stat_config.json_output, "print in JSON format"),
	OPT_STRING('o', "output", &analysis_options.output, "file", "output file name"),
	NOT_FOR_STAT_REPORT,
	OPT_PARENT(common_options)
};

const struct option record_topdown_options[] = {
	OPT_BOOLEAN(0, "topdown", &analysis_options.topdown, "sample the events of top-down"),
	OPT_UINTEGER(0, "td-level", &stat_config.topdown_level,
		     "top-down: levels 1 to n, 2 at most"),
	OPT_BOOLEAN(0, "wall-clock", &analysis_options.wall_clock,
		    "record where the elapsed time goes, running or waiting"),
	OPT_PARENT(sample_jobs)
};

const struct option diff_topdown_options[] = {
	OPT_BOOLEAN(0, "topdown", &analysis_options.topdown,
		    "rank the functions by their change in cycles, with the node that explains it"),
	OPT_BOOLEAN(0, "wall-clock", &analysis_options.wall_clock,
		    "rank the functions by their change in time, running or waiting"),
	OPT_BOOLEAN(0, "json", &analysis_options.json, "by function: a line of JSON for each"),
	OPT_STRING(0, "svg", &analysis_options.svg, "file",
		   "by function: also draw a differential flame graph"),
	OPT_UINTEGER(0, "td-top", &analysis_options.td_top,
		     "by function: only the n that changed the most, and a row for the rest"),
	OPT_PARENT(model_options)
};

const struct option report_topdown_options[] = {
	OPT_BOOLEAN(0, "topdown", &analysis_options.topdown,
		    "show the top-down shares of each function, or of each --sort key"),
	OPT_BOOLEAN(0, "wall-clock", &analysis_options.wall_clock,
		    "show the elapsed time of each function, running or waiting"),
	OPT_BOOLEAN(0, "locate", &analysis_options.sites,
		    "show what held the recorded program up, and on which lines"),
	OPT_BOOLEAN(0, "json", &analysis_options.json, "top-down: a line of JSON for each row"),
	OPT_STRING(0, "svg", &analysis_options.svg, "file", "top-down: also draw the result"),
	OPT_STRING(0, "region", &analysis_options.region, "name",
		   "elapsed time: only the time inside the program's marks of this name"),
	OPT_STRING(0, "firefox", &analysis_options.firefox, "file",
		   "also write a profile for the Firefox Profiler"),
	OPT_STRING(0, "folded", &analysis_options.folded, "file",
		   "also write folded stacks"),
	OPT_UINTEGER(0, "td-level", &stat_config.topdown_level,
		     "top-down: levels 1 to n (default: as many as were recorded)"),
	OPT_UINTEGER(0, "td-top", &analysis_options.td_top,
		     "top-down: only the n rows that lose the most cycles, and one for the rest"),
	OPT_BOOLEAN(0, "td-all", &analysis_options.td_all, "top-down: all nodes, and whole names"),
	OPT_PARENT(model_options)
};

const struct option annotate_topdown_options[] = {
	OPT_BOOLEAN(0, "topdown", &analysis_options.topdown,
		    "show the shares of each function, loop and line, and its bottleneck's event"),
	OPT_UINTEGER(0, "td-level", &stat_config.topdown_level,
		     "top-down: levels 1 to n (default: as many as were recorded)"),
	OPT_BOOLEAN(0, "wall-clock", &analysis_options.wall_clock,
		    "show the elapsed time of each function, loop and line, and its waits"),
	OPT_PARENT(model_options)
};

const struct option top_topdown_options[] = {
	OPT_BOOLEAN(0, "topdown", &analysis_options.topdown,
		    "show the top-down shares and the bottleneck of each function"),
	OPT_UINTEGER(0, "td-level", &stat_config.topdown_level,
		     "top-down: levels 1 to n, 2 at most"),
	OPT_BOOLEAN(0, "wall-clock", &analysis_options.wall_clock,
		    "show the elapsed time of each function; with -p or -t, its waits too"),
	OPT_PARENT(sample_jobs)
};
