// SPDX-License-Identifier: GPL-2.0
#include "cmd/stat/live.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <time.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/event/counters.h"
#include "analysis/measure/host.h"
#include "analysis/measure/passes.h"
#include "analysis/print/display.h"
#include "analysis/run/children.h"
#include "analysis/tree/topdown.h"
#include "cmd/options/cmdline.h"
#include "cmd/stat/live-state.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "target.h"
#include "util.h"

static struct live live;

static u64 uses_of(const struct stat_command *command)
{
	return USES_IF(RECORD, command->record) | USES_IF(COMMAND, command->argc) |
	       USES_IF(TASK, target__has_task(command->target)) |
	       USES_IF(CPUS, target__has_cpu(command->target)) |
	       USES_IF(BPF, command->target->use_bpf);
}

static void describe_host(void)
{
	struct perf_stat_config config = stat_config;

	config.system_wide = live.command.target->system_wide;
	config.user_requested_cpu_list = (char *)live.command.target->cpu_list;
	readings__describe_host(&live.host, &config);
}

bool analysis__configure(const struct stat_command *command, int *status)
{
	static struct utsname machine;
	struct analysis_options *options = &analysis_options;
	struct analysis_session *s = &live.session;
	struct request *request = &s->reader.request;

	live.command = *command;
	options->topdown = *command->topdown;
	if (analysis_options__check(options, uses_of(command)) ||
	    (!command->record && analysis_options__check_files(options, NULL, command->output))) {
		*status = GATE__MISTAKE;
		return false;
	}
	live.locates = options->locate && !options->against && !options->td_events;
	if (live.locates || options->td_events)
		describe_host();
	if (live.locates)
		locate__choose_trees(&live, options);
	analysis_session__init(s, options, &stat_config, command->chose_metric_only);
	if (options->td_events) {
		*status = analysis_session__print_events(s, host__plan(&live.host, command->target),
							 command->target->system_wide &&
							 stat_config.aggr_mode != AGGR_NONE);
		return false;
	}
	request->topdown &= !stat_config.null_run;
	live.deepest = request->level ?: TOPDOWN__MAX_LEVEL;
	if (options->drilldown)
		request->level = live.deepest;
	else if (!request->level)
		request->level = live.locates ? 2 : 1;
	*command->topdown = false;
	if (!request->topdown && !request->wall_clock)
		s->printer.layout = LAYOUT__COUNTS;
	s->printer.can_rerun = analysis_options__can_rerun(options, uses_of(command));
	s->printer.host = uname(&machine) ? NULL : machine.nodename;
	command__from_words(&s->printer.command, command->nr_words, command->words,
			    command->words[0], command->options);
	return true;
}

int analysis__add_events(int (*add_default_events)(void))
{
	describe_host();
	if (!live__add_events(&live, add_default_events))
		return 0;
	locate__suggest(&live);
	return -1;
}

/* The live view: as many of the worst rows as the terminal has lines for. */
static void fit_terminal(struct analysis_session *s)
{
	struct winsize size = {};
	int room;

	ioctl(fileno(stat_config.output), TIOCGWINSZ, &size);
	s->printer.columns = size.ws_col ?: 80;
	room = max((size.ws_row ?: 24) - PRINT__SCREEN_MARGIN, 1);
	s->reader.request.top = min(s->reader.request.top ?: room, room);
}

int analysis__start(void)
{
	struct analysis_session *s = &live.session;
	struct event_id branches = { .type = PERF_TYPE_RAW, .config = 0x00c4 };
	const struct event_id *id = &branches;
	int status = 0;

	evlist_source__init(&live.source, *live.command.evlist, &stat_config, /*env=*/NULL);
	if (s->reader.request.wall_clock)
		live.source.wall_times = &live.times;
	if (live.locates)
		locate__start(&live);
	if (s->printer.layout == LAYOUT__TREE && s->printer.format == PRINT__TEXT &&
	    stat_config.interval && stat_config.interval_clear)
		fit_terminal(s);
	strcpy(branches.pmu, cpu_model__is_hybrid(&live.host.model) ? "cpu_core" : "");
	s->printer.no_precise = s->printer.layout == LAYOUT__TREE && s->reader.request.topdown &&
				!probe__group(&id, 1, 2, live.command.target);
	live.planned = s->options->warmup + stat_config.run_count;
	if (s->options->drilldown || s->options->no_multiplex)
		status = reruns__start(&live);
	if (!status && s->options->against)
		status = against__start(&live);
	/* Before anything runs, the conditions are checked against a view with no counts yet. */
	if (!status && analysis_options__compare(s->options))
		status = runner__read(&live, &s->view, /*tally=*/false) ?:
			 analysis_session__prepare_gate(s, stat_config.aggr_mode, /*report=*/false);
	/* Opening the events can change what they are. */
	view__exit(&s->view);
	live.started = !status;
	if (live.started)
		runner__start(&live);
	return status;
}

bool analysis__needs_ending(void)
{
	return analysis_options__export(&analysis_options) || analysis_options.locate ||
	       analysis_options__compare(&analysis_options) || live.session.printer.columns;
}

/* Standard input is the workload's. */
static int set_up(const char *command)
{
	char *line = must_printf("exec </dev/null; %s", command);
	int status = run_shell(line);

	free(line);
	if (status && !*live.command.interrupted)
		pr_err("# Cannot tell: the command of --setup failed with status %d\n", status);
	return status;
}

/* What comes before the first run. Returns 0, or the exit status. */
static int prepare_runs(const struct analysis_options *options)
{
	int sides = options->against ? 2 : 1;

	if (options->setup && set_up(options->setup))
		return GATE__CANNOT_TELL;
	if (analysis_options__compare(options) && !stat_config.interval)
		progress__start(&live.progress);
	for (unsigned int i = 0; i < sides * options->warmup; i++) {
		const char **argv = options->against ? live.sides.argv[i % 2] : live.command.argv;

		if (runner__warm_up(argv) || *live.command.interrupted) {
			pr_err("# A run of --warmup failed or was interrupted, so nothing is measured\n");
			return live.run.status;
		}
	}
	return 0;
}

/* One run of -r. While it lasts and is read, the times of -r are its own. */
static int repeat(struct analysis_session *s)
{
	struct stats *times = stat_config.walltime_nsecs_stats, earlier = *times;
	int status;

	if (stat_config.interval) {
		view__end_run(&s->view);
		live.source.timestamp = NAN;
		return runner__count(live.command.argv);
	}
	init_stats(times);
	status = live.passes ? reruns__run(&live) : runner__count(live.command.argv);
	if (live.trace && status != -1)
		locate__take_run(&live);
	runner__step("runs");
	if (status != -1 && stat_config.run_count != 1 && (!quiet || analysis__needs_ending()) &&
	    runner__read(&live, &s->view, /*tally=*/true))
		status = -1;
	/* Several passes are one run, that took as long as they did on average. */
	if (stat_config.walltime_run_table)
		stat_config.walltime_run[live.runs] = avg_stats(times);
	if (times->n)
		update_stats(&earlier, avg_stats(times));
	*times = earlier;
	return status;
}

int analysis__run(void)
{
	struct analysis_session *s = &live.session;
	int status;

	if (s->failed)
		return -1;
	if (live.failure && (live.passes || s->options->nr_conditions))
		return live.failure;
	if (live.runs && (*live.command.interrupted || s->options->against))
		return live.failure;
	if (!live.runs)
		live.failure = prepare_runs(s->options);
	if (!live.runs && live.failure)
		return -1;
	status = s->options->against ? against__run(&live) : repeat(s);
	live.failure = live.failure ?: status;
	live.runs++;
	return status;
}

static bool has_visible_events(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (!evsel->default_metricgroup)
			return true;
	}
	return false;
}

static void print_view(struct timespec *ts)
{
	struct analysis_session *s = &live.session;
	const struct stat_command *command = &live.command;
	bool own = s->printer.layout != LAYOUT__COUNTS || s->options->against;
	bool text = s->printer.format == PRINT__TEXT;
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	s->printer.time = now.tv_sec + now.tv_nsec / 1e9;
	s->printer.out = stat_config.output;
	if (!own || (text && !s->options->against && !s->printer.columns &&
		     has_visible_events(*command->evlist)))
		evlist__print_result(*command->evlist, s->view.result, &stat_config,
				     command->target, ts, command->argc, command->argv);
	else if (text && !ts)
		printer__title(&s->printer, s->view.result);
	if (own)
		printer__view(&s->printer, &s->view);
	else
		printer__beneath(&s->printer, &s->view);
}

static int read_final_counts(void)
{
	struct analysis_session *s = &live.session;

	live.finished = true;
	/* Only our own sum of the intervals can leave a bad CPU out; stat-display.c has its own. */
	if (s->options->against ||
	    (s->view.tally.intervals && s->printer.layout != LAYOUT__COUNTS)) {
		if (s->view.result)
			view__total(&s->view);
		return !s->view.result;
	}
	/* The title says how many runs there were; in CSV, their number decides the columns. */
	if (s->printer.format == PRINT__TEXT && live.runs)
		stat_config.run_count = min(stat_config.run_count, live.runs);
	return runner__read(&live, &s->view, /*tally=*/false);
}

void analysis__print(struct timespec *ts, bool silent)
{
	struct analysis_session *s = &live.session;
	int err;

	if (silent && !analysis__needs_ending())
		return;
	if (ts) {
		s->reader.tally = analysis_options__compare(s->options) || stat_config.summary ||
				  s->printer.columns;
		runner__take_times();
		evlist_source__offer(&live.source, ts);
		err = source__read(&live.source.source, &s->reader, &s->view);
		printer__problem(&s->printer, &s->view);
		if (err)
			return;
	} else if (read_final_counts()) {
		return;
	}
	if (live.passes)
		passes__report(live.passes, &s->view.result->findings);
	analysis_session__round(s);
	if (s->failed)
		live.command.stop();
	/* Before anything is printed, so that the workload's output does not split the answer. */
	if (live.locates && !s->failed)
		locate__finish(&live);
	if (!silent && analysis_session__prints_counts(s))
		print_view(ts);
	/* The caller may have set stat_config.output only for this call. */
	s->printer.out = NULL;
}

static int conclude(int status)
{
	struct analysis_session *s = &live.session;

	if (!live.finished && s->view.tally.intervals) {
		view__total(&s->view);
		if (s->printer.columns && !quiet)
			print_view(NULL);
	}
	if (live.passes && passes__unfinished(live.passes))
		view__note_gap(&s->view, "%s", passes__unfinished(live.passes));
	s->printer.out = stat_config.output ?: stderr;
	if (live.locates)
		analysis_session__print_sites(s);
	status = analysis_session__finish(s) ?: status;
	if (s->options->against && s->ruling.undecided && status == GATE__CANNOT_TELL)
		against__suggest_cpu_time(&live);
	if (s->options->against && s->options->locate && status != GATE__MISTAKE)
		return against__locate(&live, status);
	return live.locate_status ?: status;
}

static const char *why_no_verdict(void)
{
	if (*live.command.interrupted)
		return "the workload was interrupted";
	if (live.failure == -1)
		return "the workload or its events could not be started";
	if (evidence__lack(&live.session.evidence))
		return evidence__lack(&live.session.evidence);
	return live.failure ? "the workload failed" : "there are no counts";
}

int analysis__exit(int status)
{
	struct analysis_session *s = &live.session;
	bool gate = analysis_options.nr_conditions;

	if (!live.started) {
		if (gate || (status && analysis_options__compare(&analysis_options)))
			status = GATE__MISTAKE;
	} else if (s->failed) {
		status = analysis_session__write_failure(s);
	} else if (!live.runs && live.failure) {
		status = gate ? GATE__CANNOT_TELL : live.failure;
	} else if (gate && (live.failure || !s->view.result || *live.command.interrupted)) {
		fprintf(stderr, "# Cannot tell: %s\n", why_no_verdict());
		status = GATE__CANNOT_TELL;
	} else if (s->view.result && status != -1) {
		status = conclude(status);
	}
	if (live.started && stat_config.output)
		status = analysis_session__flush(s, stat_config.output) ?: status;
	passes__delete(live.passes);
	evlist_source__exit(&live.source);
	analysis_session__exit(s);
	return status;
}
