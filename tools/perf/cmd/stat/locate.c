// SPDX-License-Identifier: GPL-2.0
#include "cmd/stat/locate.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/base/file.h"
#include "analysis/core/result.h"
#include "analysis/export/perf-data.h"
#include "analysis/measure/host.h"
#include "analysis/print/print.h"
#include "analysis/record/proc.h"
#include "analysis/symbols/runtimes.h"
#include "analysis/trace/trace.h"
#include "analysis/tree/topdown.h"
#include "cgroup.h"
#include "cmd/stat/live-state.h"
#include "cmd/stat/locate-windows.h"
#include "cmd/stat/sinks.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "target.h"
#include "util/event.h"

static bool runs_once(const struct analysis_options *options)
{
	return stat_config.run_count == 1 && !options->drilldown && !options->no_multiplex;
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

static struct windows *plan_windows(const struct live *live)
{
	struct request request = live->session.reader.request;

	if (!request.topdown || live->session.printer.layout != LAYOUT__TREE ||
	    live->session.options->nr_conditions)
		return NULL;
	request.level = live->chose_level ? request.level : TOPDOWN__MAX_LEVEL;
	return windows__new(&live->command, &live->host, &request);
}

void locate__start(struct live *live)
{
	struct analysis_session *s = &live->session;

	s->locate = must_alloc(1, sizeof(*s->locate));
	s->printer.location = &s->locate->location;
	if (!runs_once(s->options))
		return;
	live_wall__init(&live->wall, &live->command);
	live->wall.how = how_to_record(live);
	live->wall.switches = live__may_set_switches(live);
	s->locate->windows = plan_windows(live);
	live->wall.windows = s->locate->windows;
}

static void note_switches(const struct live *live, struct location *location)
{
	const struct stacks *stacks = location->trace->stacks;
	unsigned int noted = 0;

	for (int i = 0; live__may_set_switches(live) && i < stacks__nr_modules(stacks); i++) {
		const struct module *module = stacks__module(stacks, i);

		if (module->kind != MODULE__JIT || !runtimes__switches(module->language) ||
		    noted & BIT(module->language))
			continue;
		location__note(location, "runtime-switches", VERDICT__OK, "perf added %s.",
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
static void note_refusal(struct location *location)
{
	const char *cause = "The program is set-user-ID, or 'ulimit -l' leaves no room for them.";
	const char *cure = NULL;

	if (perf_event_paranoid() > 2 && perf_event_paranoid() < INT_MAX && geteuid()) {
		cause = "To allow it:";
		cure = "sudo sysctl kernel.perf_event_paranoid=2";
	} else if (is_under_seccomp()) {
		cause = "A seccomp filter may forbid it: in Docker, add --cap-add PERFMON.";
	}
	location__note(location, "no-sampling", VERDICT__UNAVAILABLE,
		       "perf_event_open() gave no samples, so native code has lines only where it waits, and short commands are missed. %s",
		       cause)->command = cure ? must_strdup(cure) : NULL;
}

static void analyse(struct live *live, struct trace *trace)
{
	struct locate *l = live->session.locate;

	l->rec.model = live->host.model;
	l->rec.region = live->session.options->region;
	l->rec.timeline = live->session.options->firefox;
	l->rec.profile.keys = BIT(SCOPE__COMM);
	profile__measure(&l->rec.profile, NULL);
	if (recording__use_trace(&l->rec, trace)) {
		l->status = analysis_session__write_failure(&live->session);
		return;
	}
	location__init(&l->location, &l->rec);
	note_switches(live, &l->location);
	if (trace->polled)
		note_refusal(&l->location);
}

static void deepen_tree(struct live *live, struct windows *windows)
{
	struct analysis_session *s = &live->session;
	int whole = s->reader.request.level, level = windows__add_events(windows, whole);

	if (level == whole)
		return;
	s->reader.request.level = level;
	view__exit(&s->view);
	if (!live__read_run(live, &s->view, avg_stats(stat_config.walltime_nsecs_stats) / 1e9,
			    /*tally=*/false))
		windows__prune(windows, s->view.topdown, whole);
}

void locate__take_run(struct live *live)
{
	if (!live->wall.trace)
		return;
	analyse(live, live->wall.trace);
	live->wall.trace = NULL;
	live->wall.times = live->session.locate->rec.path.times;
	if (live->wall.windows)
		deepen_tree(live, live->wall.windows);
}

/* Returns the exit status. A gate cannot judge a workload that only sometimes runs to its end. */
static int explain_end(struct live *live)
{
	const struct run *run = &live->command.runner->run;

	if (run->end == RUN__INTERRUPTED)
		pr_err("--locate was interrupted, so there is only the tree\n");
	else if (run->error)
		pr_err("--locate could not start its sampled run: %s\n", strerror(run->error));
	else
		pr_err("--locate: the workload failed with status %d when it was sampled, so there is only the tree\n",
		       run->status);
	live->failure = run->status ?: EXIT_FAILURE;
	return live->failure;
}

/* False, with a note, if there can be no further run. */
static bool may_run_again(const struct live *live, struct location *location)
{
	struct experiment experiment = live__experiment(live, live->command.argv);

	if (*live->command.interrupted)
		location__note(location, "no-sampling", VERDICT__UNAVAILABLE,
			       "perf was interrupted before it could sample. To limit each run, use --timeout.");
	else if (live->failure)
		location__note(location, "no-sampling", VERDICT__UNAVAILABLE,
			       "The workload failed, so it was not run again to be sampled. If that status is normal, run it as sh -c 'COMMAND || true'.");
	else if (experiment__target_has_ended(&experiment))
		location__note(location, "no-sampling", VERDICT__UNAVAILABLE,
			       "The process ended before it could be sampled. Measure in shorter windows, with --timeout.");
	else
		return true;
	return false;
}

static void run_again(struct live *live)
{
	const struct view *view = &live->session.view;
	struct recorder_setup how = how_to_record(live);
	struct locate *l = live->session.locate;
	struct trace *trace;
	const char *node;

	if (!may_run_again(live, &l->location))
		return;
	how.counters = host__sampled_event(view__counted(view),
					   /*precise=*/!live->session.printer.no_precise, &node);

	trace = live__record(live, live->command.argv, &how);
	if (trace)
		analyse(live, trace);
	else
		l->status = explain_end(live);
	if (l->location.trace && node && trace->counters)
		location__add_counter(&l->location, 0, evsel__name(evlist__first(how.counters)),
				      node);
	evlist__put(how.counters);
}

static bool is_an_output(const struct analysis_session *s, const char *name)
{
	const char *file;

	for (int i = 0; (file = sinks__file(s->options, i)); i++) {
		if (file__same(file, name))
			return true;
	}
	return false;
}

/* Under a name that nothing has. Returns its descriptor, or -errno. */
static int create_file(const struct analysis_session *s, char **name)
{
	for (int i = 1;; i++) {
		int fd = -EEXIST;

		*name = i == 1 ? must_strdup("perf-locate.data") :
				 must_printf("perf-locate-%d.data", i);
		if (!is_an_output(s, *name)) {
			fd = open(*name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
			fd = fd < 0 ? -errno : fd;
		}
		if (fd != -EEXIST)
			return fd;
		free(*name);
	}
}

static void write_recording(struct live *live)
{
	struct analysis_session *s = &live->session;
	struct locate *l = s->locate;
	char *name;
	int fd = create_file(s, &name), err = min(fd, 0);

	if (fd >= 0) {
		err = trace__write_file(l->rec.trace, fd, live->command.nr_words,
					live->command.words);
		if (close(fd) && !err)
			err = -errno;
		if (err)
			unlink(name);
	}
	if (!err) {
		l->location.file = name;
		return;
	}
	pr_err("--locate cannot write its recording, %s: %s. Run it from a folder that you can write in, and that has room.\n",
	       name, strerror(-err));
	l->status = s->options->nr_conditions ? GATE__CANNOT_TELL : EXIT_FAILURE;
	free(name);
}

void locate__finish(struct live *live)
{
	struct analysis_session *s = &live->session;

	if (!runs_once(s->options))
		run_again(live);
	else if (s->locate->windows && view__counted(&s->view))
		windows__report(s->locate->windows, s->view.topdown, &s->locate->location);
	location__explain(&s->locate->location, &s->view.result->findings);
	if (s->locate->rec.trace)
		write_recording(live);
}

void locate__print(struct analysis_session *s)
{
	const struct locate *l = s->locate;
	struct printer p = { .out = s->printer.out };

	if (s->printer.location_printed)
		return;
	if (s->printer.format == PRINT__JSON) {
		p.format = PRINT__JSON;
		print_location_line(&p, &l->location);
		return;
	}
	/* Rows of CSV are all alike. */
	if (s->printer.format == PRINT__CSV) {
		fflush(p.out);
		p.out = stderr;
	}
	print_location(&p, &l->location);
	printer__exit(&p);
}

void locate__delete(struct locate *l)
{
	struct trace *trace;

	if (!l)
		return;
	trace = l->rec.trace;
	location__exit(&l->location);
	recording__close(&l->rec);
	trace__delete(trace);
	windows__delete(l->windows);
	free(l);
}
