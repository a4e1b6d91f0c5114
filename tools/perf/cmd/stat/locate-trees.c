// SPDX-License-Identifier: GPL-2.0
/* --locate: which trees this machine and this target can have. */
#include "analysis/measure/host.h"
#include "cmd/stat/live-state.h"
#include "cmd/stat/locate.h"
#include "debug.h"
#include "strbuf.h"
#include "target.h"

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

	if (!live->command.argc && !stat_config.timeout)
		stat_config.timeout = DEFAULT_WINDOW_MS;
	/* Counters cannot be told of a region, which is known only at the end. */
	if (!options->region && can_count_a_tree(live)) {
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
