// SPDX-License-Identifier: GPL-2.0
/*
 * Every run of a workload, whether it is counted or recorded. The runner gives each the same input,
 * keeps the recorder beside it, and says how it ended.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/measure/host.h"
#include "analysis/path/spans.h"
#include "analysis/run/children.h"
#include "analysis/run/input.h"
#include "analysis/symbols/runtimes.h"
#include "analysis/trace/trace.h"
#include "cmd/stat/live-state.h"
#include "debug.h"
#include "dwarf-regs.h"
#include "evlist.h"
#include "target.h"
#include "time-utils.h"
#include "trace/beauty/syscalltbl.h"

static struct live *live;

static struct {
	struct input *input;
	bool adopts;			/* find out what a workload leaves behind */
	bool amends;			/* the resource usage covers what the events do */
	const struct recorder_setup *how;	/* NULL if this run is only counted */
	struct recorder *recorder;
	bool recording, ticking;	/* that has not ended; the windows want their ticks */
	int pidfd;			/* while recording, readable once the workload has exited */
} runner;

void runner__reserve_standard_fds(void)
{
	int fd;

	do {
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	} while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

static bool needs_same_input(const struct analysis_options *options)
{
	/* A plain -r lets each run read on from where the last one stopped, as it always has. */
	if (stat_config.run_count > 1 && (options->nr_conditions || options->locate))
		return true;
	return options->against || options->drilldown || options->no_multiplex || options->warmup;
}

/* It costs one more exec() of perf a run, before the run's time starts. */
static bool needs_peak_memory(const struct analysis_session *s)
{
	for (int i = 0; i < s->options->nr_conditions; i++) {
		if (strcasestr(s->options->conditions[i].name, "peak"))
			return true;
	}
	return s->options->against || s->options->baseline ||
	       (s->printer.layout == LAYOUT__TREE && s->printer.format == PRINT__JSON);
}

void runner__start(struct live *state)
{
	const struct analysis_options *options = state->session.options;
	const struct stat_command *command = &state->command;
	struct target *target = command->target;

	live = state;
	if (command->argc && needs_same_input(options))
		runner.input = input__new(/*except=*/stat_config.ctl_fd);
	if (!command->argc || target__has_task(target))
		return;
	target->small_parent = needs_peak_memory(&live->session) &&
			       !target__is_timed_by(target, command->argv);
	runner.adopts = (options->nr_conditions || target->small_parent) && !stat_config.no_inherit;
	/* A saved file is compared as it was counted. */
	if (runner.adopts && analysis_options__compare(options) && !options->baseline)
		runner.amends = !command->record && target__none(target) && !stat_config.interval &&
				!target->initial_delay && stat_config.ctl_fd < 0;
	live->session.evidence.amended = runner.amends && !probe__kernel();
	/* A copy of perf takes more faults before its exec() than a small program does after. */
	target->small_parent |= live->session.evidence.amended;
}

bool runner__ends_workload(void)
{
	return analysis__needs_ending() || analysis_options.wall_clock ||
	       analysis_options.setup || needs_same_input(&analysis_options);
}

bool runner__records(void)
{
	return runner.how;
}

bool runner__sets_switches(void)
{
	return runner.how && runner.how->stacks && target__none(live->command.target) &&
	       !live->session.options->nr_conditions;
}

int runner__begin(void)
{
	if (input__begin(runner.input))
		return -1;
	if (runner__sets_switches())
		runtimes__set_switches(live->run.argv);
	if (runner.adopts)
		orphans__adopt();
	return 0;
}

static int start_recorder(pid_t pid)
{
	struct perf_evlist *evlist = evlist__core(*live->command.evlist);
	struct target *target = live->command.target;
	struct recorder_setup setup = *runner.how;

	if (target__has_task(target))
		setup.threads = evlist->threads;
	else if (target__has_cpu(target))
		setup.cpus = evlist->user_requested_cpus;
	else
		setup.workload = pid;
	setup.only_threads = !target->pid && target->tid;
	setup.inherit = !stat_config.no_inherit;
	setup.user_only = stat_config.all_user;

	runner.recorder = recorder__start(&setup);
	if (!runner.recorder) {
		if (setup.cpus && errno == EACCES)
			pr_err("You may not sample whole CPUs. Run as root or with CAP_PERFMON, or: sudo sysctl kernel.perf_event_paranoid=0\n");
		else
			pr_err("Neither perf_event_open() nor /proc shows what is to be measured: %m\n");
		return -1;
	}
	if (target->initial_delay)
		recorder__enable(runner.recorder, false);
	runner.recording = true;
	runner.ticking = live->has_windows && windows__tick(runner.recorder);
	/* The headers in tools/ have the numbers of only a few calls, and this is none of them. */
	runner.pidfd = syscall(syscalltbl__id(EM_HOST, "pidfd_open"), pid, 0);
	return 0;
}

int runner__release(pid_t pid)
{
	live->run.pid = pid;
	if (runner__sets_switches())
		runtimes__unset_switches();
	if (runner.how && start_recorder(pid))
		return -1;
	if (runner.adopts && live->session.options->nr_conditions)
		run__start_clock(&live->run);
	live->run.started = true;
	return 0;
}

void runner__enable(bool enabled)
{
	if (enabled && (live->run.pid < 0 || child__is_alive(live->run.pid)))
		live->run.counted = true;
	if (runner.recording)
		recorder__enable(runner.recorder, enabled);
}

/* A target's end is seen this late, and its time is shown. */
#define TARGET_TICK_MS 20

int runner__poll(struct evlist *evlist, int timeout_ms)
{
	int control = evlist__ctlfd_initialized(evlist) ? evlist__ctl_fd_fd(evlist) : -1;
	u64 now = rdclock(), deadline = now + (u64)timeout_ms * NSEC_PER_MSEC;
	bool attached = !stat_config.interval && !live->command.argc &&
			target__has_task(live->command.target);

	if (!runner.recording)
		return evlist__poll(evlist, timeout_ms);
	do {
		struct pollfd fds[] = { { control, POLLIN, 0 }, { runner.pidfd, POLLIN, 0 } };
		int left = DIV_ROUND_UP(deadline - now, NSEC_PER_MSEC);
		int tick = attached ? TARGET_TICK_MS : INT_MAX;
		int ready;

		if (runner.ticking)
			tick = min(tick, WINDOWS__TICK_MS);
		ready = poll(fds, ARRAY_SIZE(fds), min(left, tick));
		/* As a rule, this comes once more between the workload's exit and its reaping. */
		recorder__look(runner.recorder);
		runner.ticking = runner.ticking && windows__tick(runner.recorder);
		if (ready < 0 || *live->command.interrupted) {
			errno = EINTR;
			return -1;
		}
		/* With no pidfd, the signal of its end may have come during the tick. */
		if (fds[1].revents ||
		    (runner.pidfd < 0 && live->run.pid > 0 && !child__is_alive(live->run.pid)))
			return 0;
		if (fds[0].revents)
			return evlist__poll(evlist, 0);
		if (attached && target__has_ended(live->command.target, evlist))
			return 0;
		now = rdclock();
	} while (now < deadline);
	return 0;
}

void runner__reap(void)
{
	if (live->run.started)
		orphans__reap(live->run.pid);
}

void runner__stop(bool signalled)
{
	struct run *run = &live->run;

	run->outlived |= child__is_alive(run->pid);
	run->signalled |= signalled && (run->pid < 0 || run->outlived);
}

void runner__end(void)
{
	struct rusage *usage = &stat_config.ru_data;
	struct run *run = &live->run;

	if (runner.recording) {
		runner.recording = false;
		if (runner.pidfd >= 0)
			close(runner.pidfd);
		recorder__end(runner.recorder);
	}
	run->left_children |= orphans__release(usage, run->started && !run->outlived);
	run->user_seconds = usage->ru_utime.tv_sec + usage->ru_utime.tv_usec / 1e6;
	run->system_seconds = usage->ru_stime.tv_sec + usage->ru_stime.tv_usec / 1e6;
	run__stop_clock(run);
}

void runner__amend_counts(void)
{
	if (runner.amends)
		usage__amend(&stat_config.ru_data, live->run.evlist);
}

static void divide_time(const struct trace *trace)
{
	struct spans *spans = spans__new(trace);
	struct path path;

	path__init(&path, spans);
	live->times = path.times;
	path__exit(&path);
	spans__delete(spans);
}

void runner__take_times(void)
{
	struct trace *trace;

	if (runner.recording) {
		divide_time(recorder__hold(runner.recorder));
		recorder__resume(runner.recorder);
		return;
	}
	if (!runner.recorder)
		return;
	trace = recorder__stop(runner.recorder, !live->run.outlived && !*live->command.interrupted);
	runner.recorder = NULL;
	if (runner__sets_switches())
		runtimes__clean_up(trace->stacks);
	if (runner.how->stacks) {
		live->trace = trace;
		return;
	}
	divide_time(trace);
	trace__delete(trace);
}

static double peak_memory(const struct target *target)
{
	if (!target->small_parent || !stat_config.ru_data.ru_maxrss)
		return NAN;
	return stat_config.ru_data.ru_maxrss * 1024.0;
}

/* Returns as command.run does: -1 if nothing ran, and 128 and a signal negated. */
static int run_once(const char **argv, const struct recorder_setup *how)
{
	const struct analysis_options *options = live->session.options;
	const struct stat_command *command = &live->command;
	struct run *run = &live->run;
	int argc = 0, status, err;

	while (argv[argc])
		argc++;
	*run = (struct run){ argv, command->target, &stat_config, *command->evlist, .pid = -1 };
	runner.how = how;
	status = command->run(argc, argv, live->runs);
	/* It may have given up at any step. */
	runner__end();
	err = input__end(runner.input);
	runner__take_times();
	if (status || err || *command->interrupted)
		progress__clear(&live->progress);
	if (err) {
		pr_err("Cannot keep standard input, or another pipe, for the next run: %s. Redirect it from a file, or set TMPDIR.\n",
		       strerror(-err));
		status = -1;
	}
	run->status = status == -1 ? 255 : abs(status);
	if (*command->interrupted)
		run->status = 128 + *command->interrupted;
	/* To these, --timeout is how long to look, and no failure of the workload. */
	if ((options->locate || live->passes) && stat_config.timeout && status == -(128 + SIGTERM))
		return 0;
	return status;
}

int runner__count(const char **argv)
{
	struct analysis_session *s = &live->session;
	bool records = s->reader.request.wall_clock || live->how.stacks;
	int status = run_once(argv, records ? &live->how : NULL);
	const struct run *run = &live->run;

	/* The peak memory is known only at the end, so it goes to the sum of the intervals. */
	if (s->view.tally.intervals)
		s->view.result->readings.peak_memory = peak_memory(run->target);
	if (s->options->nr_conditions)
		evidence__add_run(&s->evidence, run);
	if (run->status || target__is_timed_by(run->target, argv) ||
	    evidence__add_repeat(&s->evidence, argv == live->sides.argv[0], run))
		return status;
	/* A gate says so itself. */
	if (analysis_options__compare(s->options) && !s->options->nr_conditions) {
		progress__clear(&live->progress);
		pr_warning("# Warning: %s\n", s->evidence.flaw);
	}
	return status;
}

int runner__warm_up(const char **argv)
{
	int status = run_once(argv, NULL);

	if (live->session.options->nr_conditions)
		evidence__add_run(&live->session.evidence, &live->run);
	if (!status)
		runner__step("runs");
	evlist__reset_stats(*live->command.evlist);
	init_stats(stat_config.walltime_nsecs_stats);
	return status;
}

/* With no events, it leaves the counts and their times as they are. */
int runner__record(const char **argv, const struct recorder_setup *how, const char *so)
{
	struct evlist *counted = *live->command.evlist, *none = evlist__new();
	struct stats times = *stat_config.walltime_nsecs_stats;
	struct perf_stat_config config = stat_config;
	int status = -1;

	if (!none)
		out_of_memory();
	stat_config.null_run = true;
	stat_config.walltime_run_table = false;
	*live->command.evlist = none;
	if (evlist__create_maps(none, live->command.target) >= 0 &&
	    !evlist__initialize_ctlfd(none, stat_config.ctl_fd, stat_config.ctl_fd_ack))
		status = run_once(argv, how);
	evlist__finalize_ctlfd(none);
	evlist__put(none);
	*live->command.evlist = counted;
	stat_config = config;
	*stat_config.walltime_nsecs_stats = times;

	if (*live->command.interrupted)
		pr_err("--locate was interrupted, so %s\n", so);
	else if (status == -1)
		pr_err("--locate could not sample a run, so %s\n", so);
	else if (status)
		pr_err("--locate: a command failed with status %d when it was sampled, so %s\n",
		       live->run.status, so);
	else
		return 0;
	return live->run.status ?: EXIT_FAILURE;
}

void runner__step(const char *name)
{
	live->steps++;
	if (live->steps == live->planned || *live->command.interrupted)
		progress__clear(&live->progress);
	else
		progress__show(&live->progress, live->steps, live->planned, name);
}

int runner__read(struct live *l, struct view *view, bool tally)
{
	struct reader reader = { .request = l->session.reader.request, .tally = tally };
	const struct target *target = l->command.target;
	bool whole = target__none(target) && !target->initial_delay &&
		     l->run.user_seconds + l->run.system_seconds > 0;
	int status;

	evlist_source__offer(&l->source, NULL);
	l->source.user_seconds = whole ? l->run.user_seconds : NAN;
	l->source.system_seconds = whole ? l->run.system_seconds : NAN;
	l->source.peak_memory = peak_memory(target);
	/* Per CPU, stat-display.c shows the last run, and its metrics must match. */
	reader.means = l->session.printer.layout != LAYOUT__COUNTS ||
		       analysis_options__compare(l->session.options) ||
		       stat_config.aggr_mode == AGGR_GLOBAL;
	status = source__read(&l->source.source, &reader, view);
	printer__problem(&l->session.printer, view);
	return status;
}
