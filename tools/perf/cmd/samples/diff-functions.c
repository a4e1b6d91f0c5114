// SPDX-License-Identifier: GPL-2.0
#include "cmd/samples/diff-functions.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/compare/functions.h"
#include "analysis/compare/gate.h"
#include "analysis/print/print.h"
#include "analysis/profile/recording.h"
#include "analysis/svg/svg.h"
#include "cmd/options/cmdline.h"
#include "cmd/options/options.h"
#include "debug.h"
#include "record.h"
#include "util/session.h"

bool diff_functions__wanted(void)
{
	const struct analysis_options *o = &analysis_options;

	return o->topdown || o->wall_clock || o->json || o->svg || o->td_top ||
	       *o->model.id || o->smt;
}

static int add_file(struct costs *costs, struct recording *rec)
{
	*rec = (struct recording){
		.model = analysis_options.model, .smt = analysis_options.smt,
		.chains = true, .lines = LINES__PROGRAM,
	};
	if (costs->in_seconds)
		profile__measure(&rec->profile, NULL);
	if (recording__read(rec, costs->title)) {
		pr_err("Cannot read %s\n", costs->title);
		return -1;
	}
	recording__blame(rec);
	return costs__add(costs, rec);
}

static int read_side(struct costs *costs, struct recording *rec, bool is_first)
{
	int status = add_file(costs, rec);

	/* With neither option, it is cycles if the first has any. */
	if (status == -ENODATA && is_first && !analysis_options.topdown && !costs->in_seconds) {
		recording__close(rec);
		costs->in_seconds = true;
		status = add_file(costs, rec);
	}
	if (status == -ENODATA && costs->in_seconds)
		pr_err("%s has no samples of time. Record a longer run, with 'perf record --wall-clock'\n",
		       costs->title);
	else if (status == -ENODATA)
		pr_err("%s has no samples of cycles. Record it with 'perf record --topdown', which needs a PMU; or compare with --wall-clock\n",
		       costs->title);
	return status;
}

/* The program itself may well have another name. */
static void warn_of_arguments(struct function_diff *diff, const struct recording *recs)
{
	struct command commands[2] = {};
	const char *arguments[2] = {};

	for (int side = 0; side < 2; side++) {
		const struct perf_env *env = perf_session__env(recs[side].session);

		command__from_words(&commands[side], env->nr_cmdline, env->cmdline_argv, "record",
				    record_options);
		if (commands[side].workload)
			arguments[side] = strchrnul(commands[side].workload + 1, ' ');
	}
	if (arguments[0] && arguments[1] && strcmp(arguments[0], arguments[1]))
		function_diff__warn(diff,
				    "the arguments differ, so the amounts of work may: %s before, %s after.",
				    commands[0].title, commands[1].title);
	command__exit(&commands[0]);
	command__exit(&commands[1]);
}

static int compare(struct costs *sides, const struct recording *recs)
{
	struct printer printer = {
		.out = stdout, .format = analysis_options.json ? PRINT__JSON : PRINT__TEXT,
	};
	struct function_diff diff;
	int status = 0;

	function_diff__init(&diff, sides);
	warn_of_arguments(&diff, recs);
	function_diff__print(&diff, &printer,
			     min_t(unsigned int, analysis_options.td_top, INT_MAX));
	if (analysis_options.svg)
		status = function_diff__draw(&diff, analysis_options.svg);
	function_diff__exit(&diff);
	return status;
}

int diff_functions__run(int argc, const char **argv, bool unsupported)
{
	const struct analysis_options *options = &analysis_options;
	struct costs sides[2] = {
		{ .title = argc == 2 ? argv[0] : "perf.data.old" },
		{ .title = argc ? argv[argc - 1] : "perf.data" },
	};
	struct recording recs[2] = {};
	int status;

	if (argc > 2 || (options->topdown && options->wall_clock)) {
		pr_err("A comparison by function takes two files, and either --topdown or --wall-clock\n");
		return GATE__MISTAKE;
	}
	if (unsupported) {
		pr_err("--topdown and --wall-clock compare the whole of each function, and take none of -b, -s, -t, --cpu, --stream and --time\n");
		return GATE__MISTAKE;
	}
	if (analysis_options__check_files(options, sides[0].title, "/proc/self/fd/1") ||
	    analysis_options__check_files(options, sides[1].title, "/proc/self/fd/1"))
		return GATE__MISTAKE;
	sides[0].in_seconds = options->wall_clock;
	status = read_side(&sides[0], &recs[0], /*is_first=*/true);
	sides[1].in_seconds = sides[0].in_seconds;
	if (!status)
		status = read_side(&sides[1], &recs[1], /*is_first=*/false);
	if (!status)
		status = compare(sides, recs);
	for (int side = 0; side < 2; side++) {
		recording__close(&recs[side]);
		costs__exit(&sides[side]);
	}
	return status ? EXIT_FAILURE : 0;
}
