// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <linux/err.h>
#include <linux/kernel.h>

#include "analysis/compare/functions.h"
#include "analysis/compare/gate.h"
#include "analysis/print/print.h"
#include "analysis/profile/recording.h"
#include "analysis/svg/svg.h"
#include "callchain.h"
#include "cmd/options/cmdline.h"
#include "cmd/options/options.h"
#include "cmd/samples/topdown.h"
#include "debug.h"
#include "record.h"
#include "symbol.h"
#include "util/auxtrace.h"
#include "util/session.h"

/* One of the two files. */
struct side {
	struct perf_tool tool;
	struct perf_data data;
	struct itrace_synth_opts itrace;
	struct recording rec;
};

bool diff_functions__wanted(void)
{
	const struct analysis_options *o = &analysis_options;

	return o->topdown || o->wall_clock || o->json || o->svg || o->td_top ||
	       *o->model.id || o->smt;
}

static int process(const struct perf_tool *tool, union perf_event *event,
		   struct perf_sample *sample, struct machine *machine)
{
	return recording__take(&container_of(tool, struct side, tool)->rec, event, sample, machine);
}

static int add_file(struct costs *costs, struct side *side)
{
	struct recording *rec = &side->rec;
	struct perf_session *session;

	side->data = (struct perf_data){
		.path = costs->title, .mode = PERF_DATA_MODE_READ, .force = symbol_conf.force,
	};
	*rec = (struct recording){
		.model = analysis_options.model, .smt = analysis_options.smt,
		.chains = true, .lines = LINES__PROGRAM,
	};
	if (costs->in_seconds)
		profile__measure(&rec->profile, NULL);
	session = perf_session__new(&side->data, &side->tool);
	if (!IS_ERR(session)) {
		session->itrace_synth_opts = &side->itrace;
		recording__start(rec, session);
	}
	if (IS_ERR(session) || zstd_init(&session->zstd_data, 0) < 0 ||
	    symbol__init(perf_session__env(session)) < 0 ||
	    perf_session__process_events(session) || recording__finish(rec)) {
		pr_err("Cannot read %s\n", costs->title);
		return -1;
	}
	recording__blame(rec);
	return costs__add(costs, rec);
}

static void close_file(struct side *side)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	struct perf_session *session = side->rec.session;

	recording__close(&side->rec);
	/* The last chain that was resolved holds on to the session's threads and maps. */
	if (cursor)
		callchain_cursor_reset(cursor);
	if (session)
		zstd_fini(&session->zstd_data);
	perf_session__delete(session);
}

static int read_side(struct costs *costs, struct side *side, const struct perf_tool *tool,
		     bool is_first)
{
	int status;

	side->tool = *tool;
	side->tool.sample = process;
	side->tool.read = process;
	/* A pipe has these in place of a header. */
	side->tool.attr = perf_event__process_attr;
	side->tool.event_update = perf_event__process_event_update;
	side->tool.feature = perf_event__process_feature;
	side->tool.build_id = perf_event__process_build_id;
	side->tool.id_index = perf_event__process_id_index;
	/* What was lost is a finding of the view. */
	side->tool.no_warn = true;
	status = add_file(costs, side);
	/* With neither option, it is cycles if the first has any. */
	if (status == -ENODATA && is_first && !analysis_options.topdown && !costs->in_seconds) {
		close_file(side);
		costs->in_seconds = true;
		status = add_file(costs, side);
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
static void warn_of_arguments(struct function_diff *diff, const struct side *files)
{
	struct command commands[2] = {};
	const char *arguments[2] = {};

	for (int side = 0; side < 2; side++) {
		const struct perf_env *env = perf_session__env(files[side].rec.session);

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

static int compare(struct costs *sides, const struct side *files)
{
	struct printer printer = {
		.out = stdout, .format = analysis_options.json ? PRINT__JSON : PRINT__TEXT,
	};
	struct function_diff diff;
	int status = 0;

	function_diff__init(&diff, sides);
	warn_of_arguments(&diff, files);
	function_diff__print(&diff, &printer,
			     min_t(unsigned int, analysis_options.td_top, INT_MAX));
	if (analysis_options.svg)
		status = function_diff__draw(&diff, analysis_options.svg);
	function_diff__exit(&diff);
	return status;
}

int diff_functions__run(int argc, const char **argv, const struct perf_tool *tool, bool unsupported)
{
	const struct analysis_options *options = &analysis_options;
	struct costs sides[2] = {
		{ .title = argc == 2 ? argv[0] : "perf.data.old" },
		{ .title = argc ? argv[argc - 1] : "perf.data" },
	};
	struct side files[2] = {};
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
	status = read_side(&sides[0], &files[0], tool, /*is_first=*/true);
	sides[1].in_seconds = sides[0].in_seconds;
	if (!status)
		status = read_side(&sides[1], &files[1], tool, /*is_first=*/false);
	if (!status)
		status = compare(sides, files);
	for (int side = 0; side < 2; side++) {
		close_file(&files[side]);
		costs__exit(&sides[side]);
	}
	return status ? EXIT_FAILURE : 0;
}
