// SPDX-License-Identifier: GPL-2.0
/*
 * --against with --locate: after the counted runs, sample both commands in turns, and compare them
 * by function. The sampled runs are slower, so they go into no view and count for no condition.
 */
#include <limits.h>
#include <linux/kernel.h>

#include "analysis/compare/functions.h"
#include "analysis/core/result.h"
#include "analysis/measure/host.h"
#include "analysis/trace/trace.h"
#include "cmd/stat/live-state.h"
#include "debug.h"
#include "evlist.h"

/* A command of under a second is sampled at about 4 kHz; a prime keeps out of step with timers. */
#define SHORT_PERIOD_NS	250007
/* Level 1's events then take about 8,000 samples a second between them, at 3 GHz. */
#define CYCLES_PERIOD	1500000

static struct {
	struct recorder_setup how;
	struct costs by_time[2], by_cycles[2];	/* the second only with a PMU */
	struct function_diff diff;		/* by time */
} sampled = {
	.how.stacks = true,
	.by_time = {
		{ .title = "the old command", .in_seconds = true },
		{ .title = "the new command", .in_seconds = true },
	},
	.by_cycles = { { .title = "the old command" }, { .title = "the new command" } },
};

/* The events of level 1, or NULL if this machine cannot sample them. */
static struct evlist *find_counters(const struct live *live)
{
	struct evlist *evlist = live__can_count(live, CYCLES_PERIOD) ? evlist__new() : NULL;
	struct request request = { .topdown = true, .level = 1 };
	struct plan plan = live__plan(live);

	plan.period = CYCLES_PERIOD;
	if (evlist && host__add_events(evlist, &plan, &request)) {
		evlist__put(evlist);
		evlist = NULL;
	}
	plan__exit(&plan);
	return evlist;
}

static void add_trace(const struct live *live, struct costs *costs)
{
	struct recording rec = { .model = live->host.model, .smt = live->host.smt };

	if (costs->in_seconds)
		profile__measure(&rec.profile, NULL);
	/* A run can be too short for a sample. */
	if (recording__use_trace(&rec, live->trace) || costs__add(costs, &rec))
		costs->runs++;
	recording__close(&rec);
}

static int sample_run(struct live *live, bool after)
{
	int status = runner__record(live->sides.argv[after], &sampled.how, "no function is named");

	if (status)
		return status;
	add_trace(live, &sampled.by_time[after]);
	if (sampled.how.counters)
		add_trace(live, &sampled.by_cycles[after]);
	trace__delete(live->trace);
	return 0;
}

static bool is_unsettled(struct live *live __maybe_unused, bool last __maybe_unused)
{
	function_diff__exit(&sampled.diff);
	function_diff__init(&sampled.diff, sampled.by_time);
	return !sampled.diff.summary.settled;
}

static int print_functions_changed(struct analysis_session *s)
{
	struct function_diff by_cycles;

	if (sampled.how.counters) {
		function_diff__init(&by_cycles, sampled.by_cycles);
		function_diff__take_nodes(&sampled.diff, &by_cycles);
		function_diff__exit(&by_cycles);
	}
	if (!quiet)
		function_diff__print(&sampled.diff, &s->printer,
				     min_t(unsigned int, s->options->td_top, INT_MAX));
	/* So far the picture is of the counted runs only. */
	if (s->options->svg && analysis_session__tell(s, &sampled.diff))
		return analysis_session__write_failure(s);
	return 0;
}

int against__locate(struct live *live, int status)
{
	static const struct turns turns = {
		.name = "sampled runs", .pairs = SHIFT__FIRST_LOOK, .limited = true,
		.run = sample_run, .look = is_unsettled,
	};
	struct analysis_session *s = &live->session;
	int own;

	sampled.how.probing = s->options->nr_conditions ? PROBING__NONE : PROBING__FULL;
	sampled.how.period = s->view.result->readings.seconds < 1 ? SHORT_PERIOD_NS : 0;
	sampled.how.counters = find_counters(live);
	live->steps = 0;
	progress__start(&live->progress);
	own = against__take_turns(live, &turns);
	if (!own)
		own = print_functions_changed(s);
	if (s->options->nr_conditions)
		return *live->command.interrupted ? GATE__CANNOT_TELL : status;
	return own ?: status;
}
