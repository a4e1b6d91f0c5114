// SPDX-License-Identifier: GPL-2.0
/* --locate: the trees that a machine can have, and the recording of one run. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/export/perf-data.h"
#include "analysis/measure/host.h"
#include "analysis/record/proc.h"
#include "analysis/symbols/runtimes.h"
#include "analysis/trace/trace.h"
#include "cgroup.h"
#include "cmd/stat/live-state.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "strbuf.h"
#include "target.h"
#include "util/event.h"

static struct {
	struct recording rec;		/* it has no trace if nothing was recorded */
	struct location location;
} found;

/* /proc shows a task's time to anyone, but whole CPUs take the right to sample them. */
static bool can_start(const struct target *target)
{
	return !target__has_cpu(target) || !probe__event("cpu-clock:u", target);
}

void locate__choose_trees(const struct live *live, struct analysis_options *options)
{
	bool whole_cpus = target__has_cpu(live->command.target);

	if (!live->command.argc && !stat_config.timeout)
		stat_config.timeout = DEFAULT_WINDOW_MS;
	/* Counters cannot be told of a region, which is known only at the end. */
	if (!options->region && live__can_count(live, /*period=*/0)) {
		options->wall_clock |= !whole_cpus && options->td_format != TD_FORMAT__FLAT;
		return;
	}
	/* Whole CPUs have no elapsed time of their own, so these would have nothing to show. */
	if (whole_cpus && (options->svg || options->prometheus || options->td_format))
		return;
	if (!can_start(live->command.target))
		return;
	options->wall_clock = !whole_cpus;
	options->topdown = false;
	options->drilldown = false;
	options->bottlenecks = false;
}

void locate__suggest(const struct live *live)
{
	const struct analysis_session *s = &live->session;
	struct command command = s->printer.command;
	struct strbuf line = STRBUF_INIT;

	if (!s->options->topdown || s->options->locate || live__can_count(live, /*period=*/0) ||
	    !can_start(live->command.target))
		return;
	/* Options such as --per-thread and -r 0 do not go with it. */
	command.experiment = NULL;
	command__repeat(&command, &line, " stat --locate", /*stat=*/true);
	pr_err("This needs no counters, and finds where the time goes and on which lines:\n %s\n",
	       line.buf);
	strbuf_release(&line);
}

/* Probes and a runtime's switches change the times a little, so a gate has neither. */
static struct recorder_setup how_to_record(const struct live *live)
{
	const struct analysis_options *options = live->session.options;
	const struct target *target = live->command.target;
	struct cgroup *cgroup = evlist__empty(*live->command.evlist) ? NULL :
				evlist__first(*live->command.evlist)->cgrp;
	struct recorder_setup how = { .stacks = true, .probing = PROBING__FULL };

	if (!target__none(target) || options->region)
		how.probing = PROBING__BRIEF;
	if (options->nr_conditions || (target__has_cpu(target) && !target__has_task(target)))
		how.probing = PROBING__NONE;
	if (cgroup)
		how.cgroup = cgroup->fd;
	return how;
}

void locate__start(struct live *live)
{
	struct analysis_session *s = &live->session;

	s->recording = &found.rec;
	s->printer.location = &found.location;
	if (stat_config.run_count != 1 || s->options->drilldown || s->options->no_multiplex)
		return;
	live->how = how_to_record(live);
	if (s->reader.request.topdown && s->printer.layout == LAYOUT__TREE &&
	    !s->options->nr_conditions)
		live->has_windows = windows__start(live);
}

static void note_switches(const struct stacks *stacks)
{
	unsigned int noted = 0;

	for (int i = 0; i < stacks__nr_modules(stacks); i++) {
		const struct module *module = stacks__module(stacks, i);

		if (module->kind != MODULE__JIT || !runtimes__switches(module->language) ||
		    noted & BIT(module->language))
			continue;
		location__note(&found.location, "runtime-switches", VERDICT__OK, "perf added %s.",
			       runtimes__switches(module->language));
		noted |= BIT(module->language);
	}
}

static bool is_under_seccomp(void)
{
	char text[4096];

	return proc__read(getpid(), 0, "status", text, sizeof(text)) &&
	       strstr(text, "\nSeccomp:\t2");
}

/* With the cure for this machine. */
static void note_refusal(void)
{
	const char *cause = "The program is set-user-ID, or 'ulimit -l' leaves no room for them.";
	const char *cure = NULL;

	if (perf_event_paranoid() > 2 && perf_event_paranoid() < INT_MAX && geteuid()) {
		cause = "To allow it:";
		cure = "sudo sysctl kernel.perf_event_paranoid=2";
	} else if (is_under_seccomp()) {
		cause = "A seccomp filter may forbid it: in Docker, add --cap-add PERFMON.";
	}
	location__note(&found.location, "no-sampling", VERDICT__UNAVAILABLE,
		       "perf_event_open() gave no samples, so native code has lines only where it waits, and short commands are missed. %s",
		       cause)->command = cure ? must_strdup(cure) : NULL;
}

/* Under a name that nothing has. Returns its descriptor, or -errno. */
static int create_file(const struct analysis_options *options, char *name, size_t size)
{
	int fd = -EEXIST;

	for (int i = 1; fd == -EEXIST; i++) {
		scnprintf(name, size, i == 1 ? "perf-locate.data" : "perf-locate-%d.data", i);
		if (analysis_options__exports_to(options, name))
			continue;
		fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (fd < 0)
			fd = -errno;
	}
	return fd;
}

static void write_recording(struct live *live)
{
	const struct analysis_options *options = live->session.options;
	char name[32];
	int fd = create_file(options, name, sizeof(name)), err = min(fd, 0);

	if (fd >= 0) {
		err = trace__write_file(live->trace, fd, live->command.nr_words,
					live->command.words);
		if (close(fd) && !err)
			err = -errno;
		if (err)
			unlink(name);
	}
	if (!err) {
		found.location.file = must_strdup(name);
		return;
	}
	pr_err("--locate cannot write its recording, %s: %s. Run it from a folder that you can write in, and that has room.\n",
	       name, strerror(-err));
	live->locate_status = options->nr_conditions ? GATE__CANNOT_TELL : EXIT_FAILURE;
}

static void analyse(struct live *live)
{
	struct recording *rec = &found.rec;

	/* The writer makes a path of its own, and two at once would take twice the memory. */
	write_recording(live);
	rec->model = live->host.model;
	rec->region = live->session.options->region;
	rec->timeline = live->session.options->firefox;
	rec->profile.keys = BIT(SCOPE__COMM);
	profile__measure(&rec->profile, NULL);
	if (recording__use_trace(rec, live->trace)) {
		live->locate_status = analysis_session__write_failure(&live->session);
		return;
	}
	location__init(&found.location, rec);
	if (runner__sets_switches())
		note_switches(live->trace->stacks);
	if (live->trace->polled)
		note_refusal();
}

void locate__take_run(struct live *live)
{
	analyse(live);
	live->times = found.rec.path.times;
	if (live->has_windows)
		windows__deepen_tree(live);
}

/* False, with a note, if there can be no further run. */
static bool may_run_again(const struct live *live)
{
	if (*live->command.interrupted)
		location__note(&found.location, "no-sampling", VERDICT__UNAVAILABLE,
			       "perf was interrupted before it could sample. To limit each run, use --timeout.");
	else if (live->failure)
		location__note(&found.location, "no-sampling", VERDICT__UNAVAILABLE,
			       "The workload failed, so it was not run again to be sampled. If that status is normal, run it as sh -c 'COMMAND || true'.");
	else if (target__has_ended(live->command.target, *live->command.evlist))
		location__note(&found.location, "no-sampling", VERDICT__UNAVAILABLE,
			       "The process ended before it could be sampled. Measure in shorter windows, with --timeout.");
	else
		return true;
	return false;
}

static void run_again(struct live *live)
{
	const char *node;

	if (!may_run_again(live))
		return;
	live->how = how_to_record(live);
	live->how.counters = host__sampled_event(view__counted(&live->session.view),
						 !live->session.printer.no_precise, &node);
	/* A gate cannot judge a workload that only sometimes runs to its end. */
	live->failure = runner__record(live->command.argv, &live->how, "there is only the tree");
	live->locate_status = live->failure;
	if (!live->failure)
		analyse(live);
	if (found.location.trace && node && live->trace->counters)
		location__add_counter(&found.location, 0,
				      evsel__name(evlist__first(live->how.counters)), node);
}

void locate__finish(struct live *live)
{
	struct view *view = &live->session.view;

	if (!live->how.stacks)
		run_again(live);
	else if (live->has_windows && view__counted(view))
		windows__report(view->topdown, &found.location);
	location__explain(&found.location, &view->result->findings);
}
