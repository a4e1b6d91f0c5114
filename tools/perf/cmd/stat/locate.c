// SPDX-License-Identifier: GPL-2.0
/* --locate: choose what to sample from the trees, sample it, and find its sites. */
#include "cmd/stat/locate.h"

#include <stdlib.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/event/event-evsel.h"
#include "analysis/measure/host.h"
#include "analysis/measure/probe.h"
#include "analysis/print/sites.h"
#include "analysis/tree/sampling-event.h"
#include "analysis/tree/topdown.h"
#include "cmd/stat/live-state.h"
#include "debug.h"
#include "strbuf.h"
#include "target.h"
#include "util/session.h"

#define TABLE_ROWS	5

static bool can_count_a_tree(const struct live *live)
{
	struct request request = { .topdown = true, .level = 1 };
	struct plan plan = host__plan(&live->host, live->command.target);
	bool can;

	/* Try each event, as a hypervisor can allow some and not others. */
	plan.refused = true;
	can = plan__make(&plan, &request) && plan.measurable && plan.nr_events;
	plan__exit(&plan);
	return can;
}

/* /proc shows a task's time to anyone, but whole CPUs take the right to sample them. */
static bool can_start(const struct live *live)
{
	const struct target *target = live->command.target;

	return !target__has_cpu(target) || !probe__event("cpu-clock:u", target);
}

void locate__choose_trees(const struct live *live, struct analysis_options *options)
{
	bool whole_cpus = target__has_cpu(live->command.target);

	if (can_count_a_tree(live)) {
		options->wall_clock |= !whole_cpus && options->td_format != TD_FORMAT__FLAT;
		return;
	}
	/* Whole CPUs have no elapsed time of their own, so these would have nothing to show. */
	if (whole_cpus && (options->svg || options->prometheus || options->td_format))
		return;
	if (!can_start(live))
		return;
	options->wall_clock = !whole_cpus;
	options->topdown = false;
	options->drilldown = false;
	options->bottlenecks = false;
	if (!live->command.argc && !stat_config.timeout)
		stat_config.timeout = DEFAULT_WINDOW_MS;
}

void locate__suggest(const struct live *live)
{
	const struct analysis_session *s = &live->session;
	struct command command = s->printer.command;
	struct strbuf line = STRBUF_INIT;

	if (!s->options->topdown || s->options->locate || can_count_a_tree(live) ||
	    !can_start(live))
		return;
	/* Options such as --per-thread and -r 0 do not go with it. */
	command.experiment = NULL;
	command__repeat(&command, &line, " stat --locate", /*stat=*/true);
	pr_err("This needs no counters, and finds where the time goes and on which lines:\n %s\n",
	       line.buf);
	strbuf_release(&line);
}

/* That of the worst tree or, with no tree, of the first event. */
static const char *cgroup_of(const struct live *live)
{
	const struct view *view = &live->session.view;

	if (view->topdown)
		return view->topdown->worst.tree->binder.cgroup;
	return view->result->readings.events->cgroup;
}

enum run_end locate__sample(struct live *live, struct locate *l, const struct sampling *sampling)
{
	enum run_end end = locate__record(live, sampling, l->location.file, live->command.argv);

	if (end != RUN__DONE)
		return end;
	l->rec.profile.chains = true;
	l->rec.profile.wall_clock = sampling->wall_clock;
	l->rec.model = live->host.model;
	if (recording__read(&l->rec, l->location.file)) {
		pr_err("--locate cannot read its recording, %s. Is the disk full?\n",
		       l->location.file);
		l->status = analysis_session__write_failure(&live->session);
	}
	return end;
}

enum run_end locate__sample_event(struct live *live, struct locate *l, const char *event)
{
	struct sampling sampling = { .event = event, .cgroup = cgroup_of(live) };
	const struct profile *profile = &l->rec.profile;
	enum run_end end = locate__sample(live, l, &sampling);

	if (end != RUN__DONE)
		return end;
	l->location.event = must_strdup(event);
	for (int i = 0; i < profile->nr_hits; i++)
		sites__add(&l->location.sites, profile, &profile->hits[i], /*wait=*/NULL);
	return end;
}

static bool is_cycles(const struct recording *rec, struct evsel *evsel)
{
	struct event_id id;

	evsel__identify(evsel, &rec->model, perf_session__env(rec->session), &id);
	return id.kind == EVENT__CYCLES;
}

static enum run_end sample_level_1(struct live *live, struct locate *l)
{
	struct sampling sampling = { .topdown = true, .cgroup = cgroup_of(live) };
	struct request request = { .topdown = true, .top = TABLE_ROWS, .lenient = true };
	const struct profile *profile = &l->rec.profile;
	enum run_end end = locate__sample(live, l, &sampling);

	if (end != RUN__DONE || l->status)
		return end;
	l->location.event = must_strdup("cycles");
	l->location.heading =
		must_strdup("No event stands for the bottleneck, so all of level 1 was sampled.");
	for (int i = 0; i < profile->nr_hits; i++) {
		if (is_cycles(&l->rec, profile->hits[i].evsel))
			sites__add(&l->location.sites, profile, &profile->hits[i], /*wait=*/NULL);
	}
	if (recording__view(&l->rec, &request, &(struct grouping){}, &l->table))
		view__exit(&l->table);
	return end;
}

/* Sample the event of the bottleneck of the counters' tree. */
static enum run_end follow_counters(struct live *live, struct locate *l)
{
	const struct topdown_row *worst = &live->session.view.topdown->worst;
	int bottleneck = row__outcome(worst)->bottleneck, node;
	bool precise = !live->session.printer.no_precise;
	struct strbuf event = STRBUF_INIT;
	enum run_end end;

	node = topdown__sampling_event(worst->tree, bottleneck, precise, &event);
	if (node < 0)
		return sample_level_1(live, l);
	end = locate__sample_event(live, l, event.buf);
	if (end == RUN__REFUSED && str_ends_with(event.buf, "pp")) {
		location__note(&l->location, "not-precise", VERDICT__OK,
			       "%s could not be sampled precisely, so lines may be a little late.",
			       event.buf);
		strbuf_release(&event);
		/* Some events are only ever precise, so this may be an ancestor's, or none. */
		node = topdown__sampling_event(worst->tree, bottleneck, /*precise=*/false, &event);
		if (node < 0)
			return sample_level_1(live, l);
		end = locate__sample_event(live, l, event.buf);
	}
	if (end == RUN__DONE) {
		l->location.node = topdown__metric(worst->tree, node)->name;
		l->location.heading = must_printf("Sampled %s, the event of %s%s.", event.buf,
						  l->location.node, node == bottleneck ? "" :
						  ", the nearest ancestor that has one");
	}
	strbuf_release(&event);
	return end;
}

/* User time goes on into the counters' tree, if there is one and its events can be sampled. */
static enum run_end follow(struct live *live, struct locate *l)
{
	const struct view *view = &live->session.view;
	enum wall_time time = locate__choose_time(live, &l->location);
	enum run_end end = RUN__REFUSED;

	if (view__counted(view) && time == (stat_config.all_kernel ? WALL__KERNEL : WALL__USER))
		end = follow_counters(live, l);
	if (end == RUN__REFUSED)
		end = locate__follow_time(live, l, time);
	return end;
}

/* Returns the exit status. A gate cannot judge a workload that only sometimes runs to its end. */
static int explain_end(struct live *live, struct locate *l, enum run_end end)
{
	const struct run *run = &live->command.runner->run;

	if (end == RUN__REFUSED) {
		location__note(&l->location, "no-sampling", VERDICT__UNAVAILABLE,
			       "'perf record' could not open its events, so there is only the tree; -v shows why. Sampling needs perf_event_open(), which a container's seccomp profile or a kernel.perf_event_paranoid above 2 may forbid.");
		return 0;
	}
	if (end == RUN__INTERRUPTED)
		pr_err("--locate was interrupted, so there is only the tree\n");
	else if (run->error)
		pr_err("--locate could not start its sampled run: %s\n", strerror(run->error));
	else
		pr_err("--locate: the workload failed with status %d when it was sampled, so there is only the tree\n",
		       run->status);
	live->failure = run->status ?: EXIT_FAILURE;
	return live->failure;
}

/* False, with a note, if there is to be no sampled run. */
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

void locate__run(struct live *live)
{
	struct analysis_session *s = &live->session;
	struct locate *l = must_alloc(1, sizeof(*l));
	enum run_end end;

	s->locate = l;
	s->printer.location = &l->location;
	if (!may_run_again(live, &l->location))
		return;
	l->location.file = locate__new_file(s);
	if (!l->location.file) {
		l->status = s->options->nr_conditions ? GATE__CANNOT_TELL : EXIT_FAILURE;
		return;
	}
	end = follow(live, l);
	if (end != RUN__DONE)
		l->status = explain_end(live, l, end);
	if (end == RUN__DONE && !l->status) {
		location__finish(&l->location);
		return;
	}
	unlink(l->location.file);
	zfree(&l->location.file);
}

void locate__print(struct analysis_session *s)
{
	const struct locate *l = s->locate;
	struct printer p = { .out = s->printer.out, .layout = LAYOUT__FUNCTIONS };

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
	print_location(&p, &l->location, l->table.topdown ? &l->table : NULL);
	printer__exit(&p);
}

void locate__delete(struct locate *l)
{
	if (!l)
		return;
	view__exit(&l->table);
	location__exit(&l->location);
	recording__close(&l->rec);
	free(l);
}
