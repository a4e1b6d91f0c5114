// SPDX-License-Identifier: GPL-2.0
/* One run of a workload, and its counts. -r, reruns.c and against.c are loops around these. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/measure/host.h"
#include "analysis/run/input.h"
#include "cmd/stat/live-state.h"
#include "debug.h"
#include "target.h"

static bool needs_same_input(const struct live *live)
{
	const struct analysis_options *options = live->session.options;

	if (!live->command.argc)
		return false;
	/* A plain -r lets each run read on from where the last one stopped, as it always has. */
	if (options->nr_conditions && stat_config.run_count > 1)
		return true;
	return options->against || options->drilldown || options->no_multiplex ||
	       options->warmup || (options->locate && stat_config.run_count > 1);
}

/* It costs one more exec() of perf a run, before the run's time starts. */
static bool needs_peak_memory(const struct live *live)
{
	const struct analysis_options *options = live->session.options;
	const struct printer *printer = &live->session.printer;
	struct experiment experiment = live__experiment(live, live->command.argv);

	if (!live->command.argc || target__has_task(live->command.target) ||
	    experiment__is_timer(&experiment))
		return false;
	for (int i = 0; i < options->nr_conditions; i++) {
		if (strcasestr(options->conditions[i].name, "peak"))
			return true;
	}
	return options->against || options->baseline ||
	       (printer->layout == LAYOUT__TREE && printer->format == PRINT__JSON);
}

static double peak_memory(const struct live *live)
{
	if (!live->command.target->small_parent || !stat_config.ru_data.ru_maxrss)
		return NAN;
	return stat_config.ru_data.ru_maxrss * 1024.0;
}

/* A saved file is compared as it was counted. */
static bool can_amend_counts(const struct live *live)
{
	const struct analysis_options *options = live->session.options;
	const struct target *target = live->command.target;

	if (options->baseline || !analysis_options__compare(options) || live->command.record)
		return false;
	return target__none(target) && !target->initial_delay && stat_config.ctl_fd < 0 &&
	       !stat_config.interval;
}

void live__start_runner(struct live *live)
{
	struct runner *runner = live->command.runner;
	bool gate = live->session.options->nr_conditions;
	struct target *target = live->command.target;

	runner->interrupted = live->command.interrupted;
	runner->pre = live->command.pre;
	runner->post = live->command.post;
	runner->timeout = stat_config.timeout;
	target->small_parent = needs_peak_memory(live);
	runner->usage = &stat_config.ru_data;
	runner->mind_children = (gate || target->small_parent) && live->command.argc &&
				!target__has_task(target) && !stat_config.no_inherit;
	runner->own_clock = gate && runner->mind_children;
	runner->amends_counts = runner->mind_children && can_amend_counts(live);
	live->session.evidence.amended = runner->amends_counts && !probe__kernel();
	/* A copy of perf takes more faults before its exec() than a small program does after. */
	target->small_parent |= live->session.evidence.amended;
	if (needs_same_input(live))
		runner->input = input__new(/*except=*/stat_config.ctl_fd);
}

int live__set_up(struct live *live)
{
	/* Standard input is the workload's. */
	char *line = must_printf("exec </dev/null; %s", live->session.options->setup);
	int status = runner__shell(line);

	free(line);
	if (status && !*live->command.interrupted)
		pr_err("# Cannot tell: the command of --setup failed with status %d\n", status);
	return status;
}

struct experiment live__experiment(const struct live *live, const char **argv)
{
	return (struct experiment){
		.target = live->command.target, .config = &stat_config,
		.evlist = *live->command.evlist, .argv = argv,
	};
}

static int run_once(struct live *live, const char **argv)
{
	struct runner *runner = live->command.runner;
	struct experiment experiment = live__experiment(live, argv);
	int argc = 0, status;

	while (argv[argc])
		argc++;
	/* If --pre fails, nothing else will say that this is another run. */
	runner->run = (struct run){};
	status = live->command.run(argc, argv, live->run_idx);
	runner__finish(runner, status);
	live_wall__take(&live->wall);
	/* The peak memory is known only at the end, so it goes to the sum of the intervals. */
	if (live->session.view.tally.intervals)
		live->session.view.result->readings.peak_memory = peak_memory(live);
	if (live->session.options->nr_conditions)
		evidence__add_run(&live->session.evidence, &runner->run, &experiment);
	if (runner->run.end == RUN__NO_INPUT) {
		pr_err("Cannot keep standard input, or another pipe, for the next run: %s. Redirect it from a file, or set TMPDIR.\n",
		       strerror(runner->run.error));
		return -1;
	}
	return status;
}

int live__run(struct live *live, const char **argv)
{
	struct analysis_session *s = &live->session;
	struct experiment experiment = live__experiment(live, argv);
	int status = run_once(live, argv);
	const char *flaw;

	if (live->command.runner->run.end != RUN__DONE || experiment__is_timer(&experiment))
		return status;
	flaw = evidence__add_repeat(&s->evidence, argv == live->sides.argv[0], &experiment);
	/* A gate says so itself. */
	if (flaw && analysis_options__compare(s->options) && !s->options->nr_conditions) {
		progress__clear(&live->progress);
		pr_warning("# Warning: %s\n", flaw);
	}
	return status;
}

void live__step(struct live *live, int status)
{
	live->steps++;
	if (status || live->steps == live->planned || *live->command.interrupted)
		progress__clear(&live->progress);
	else
		progress__show(&live->progress, live->steps, live->planned, "runs");
}

int live__warm_up(struct live *live, const char **argv)
{
	struct runner *runner = live->command.runner;
	struct run_watcher *watcher = runner->watcher;
	int status;

	runner->watcher = NULL;
	status = run_once(live, argv);
	runner->watcher = watcher;
	live__step(live, status);
	evlist__reset_stats(*live->command.evlist);
	init_stats(stat_config.walltime_nsecs_stats);
	return status;
}

int live__read_run(struct live *l, struct view *view, double seconds, bool tally)
{
	const struct rusage *usage = &stat_config.ru_data;
	struct reader reader = { .request = l->session.reader.request, .tally = tally };
	double user = usage->ru_utime.tv_sec + usage->ru_utime.tv_usec / 1e6;
	double system = usage->ru_stime.tv_sec + usage->ru_stime.tv_usec / 1e6;
	bool whole = target__none(l->command.target) && !l->command.target->initial_delay &&
		     user + system > 0;
	int status;

	evlist_source__offer(&l->source, NULL);
	l->source.seconds = seconds;
	l->source.user_seconds = whole ? user : NAN;
	l->source.system_seconds = whole ? system : NAN;
	l->source.peak_memory = peak_memory(l);
	/* Per CPU, stat-display.c shows the last run, and its metrics must match. */
	reader.means = l->session.printer.layout != LAYOUT__COUNTS ||
		       analysis_options__compare(l->session.options) ||
		       stat_config.aggr_mode == AGGR_GLOBAL;
	status = source__read(&l->source.source, &reader, view);
	printer__problem(&l->session.printer, view);
	return status;
}
