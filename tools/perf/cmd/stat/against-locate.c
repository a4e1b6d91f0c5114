// SPDX-License-Identifier: GPL-2.0
/*
 * --against with --locate: after the counted runs, sample both commands in turns, and compare them
 * by function. The sampled runs are slower, so they go into no view and count for no condition.
 */
#include <limits.h>
#include <math.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/progress.h"
#include "analysis/compare/functions.h"
#include "analysis/compare/paired.h"
#include "analysis/core/result.h"
#include "analysis/measure/host.h"
#include "analysis/print/print.h"
#include "analysis/profile/recording.h"
#include "analysis/record/recorder.h"
#include "analysis/trace/trace.h"
#include "cmd/stat/live-state.h"
#include "cmd/stat/picture.h"
#include "debug.h"
#include "evlist.h"
#include "time-utils.h"

/* No pair but the first is started that would end later than this. */
#define MAX_SECONDS	30
/* A command of under a second is sampled at about 4 kHz; a prime keeps out of step with timers. */
#define SHORT_PERIOD_NS	250007
/* Level 1's events then take about 8,000 samples a second between them, at 3 GHz. */
#define CYCLES_PERIOD	1500000

/**
 * struct turns - The sampled runs.
 * @live: The command.
 * @how: What each run records.
 * @start: When the first began, by rdclock().
 * @progress: For a terminal.
 * @by_time: The costs of the two sides in seconds.
 * @by_cycles: And in cycles, with a PMU.
 * @diff: Of @by_time.
 */
struct turns {
	struct live *live;
	struct recorder_setup how;
	u64 start;
	struct progress progress;
	struct costs by_time[2], by_cycles[2];
	struct function_diff diff;
};

/* The events of level 1, or NULL if this machine cannot sample them. */
static struct evlist *find_counters(const struct live *live)
{
	struct request request = { .topdown = true, .level = 1 };
	struct plan plan = host__plan(&live->host, live->command.target);
	struct evlist *evlist = NULL;

	plan.period = CYCLES_PERIOD;
	/* Try each event first, so that the lack of a PMU is no error. */
	plan.refused = true;
	if (plan__make(&plan, &request) && plan.measurable && plan.nr_events)
		evlist = evlist__new();
	if (evlist && host__add_events(evlist, &plan, &request)) {
		evlist__put(evlist);
		evlist = NULL;
	}
	plan__exit(&plan);
	return evlist;
}

static void add_trace(const struct turns *t, struct costs *costs, struct trace *trace)
{
	struct recording rec = { .model = t->live->host.model, .smt = t->live->host.smt };

	if (costs->in_seconds)
		profile__measure(&rec.profile, NULL);
	/* A run can be too short for a sample. */
	if (recording__use_trace(&rec, trace) || costs__add(costs, &rec))
		costs->runs++;
	recording__close(&rec);
}

/* How many pairs there is time for in all, at the pace so far. */
static int pairs_in_time(const struct turns *t)
{
	double runs = t->by_time[0].runs + t->by_time[1].runs;
	double pairs = runs / 2 * MAX_SECONDS * NSEC_PER_SEC / (rdclock() - t->start + 1);

	return fmin(fmax(pairs, 1), INT_MAX / 2);
}

/* Old, new, new, old: a steady drift cancels. False if a run did not end well. */
static bool add_pair(struct turns *t, int wanted)
{
	for (int run = 2 * t->by_time->runs, end = run + 2; run < end; run++) {
		int side = (run + run / 2) % 2;
		struct trace *trace = live__record(t->live, t->live->sides.argv[side], &t->how);

		if (!trace)
			return false;
		add_trace(t, &t->by_time[side], trace);
		if (t->how.counters)
			add_trace(t, &t->by_cycles[side], trace);
		trace__delete(trace);
		progress__show(&t->progress, run + 1, max(end, 2 * min(wanted, pairs_in_time(t))),
			       "sampled runs");
	}
	return true;
}

/* Double the pairs until more would add nothing, or the time is up. */
static bool take_turns(struct turns *t)
{
	for (int look = 0; look < PAIRED__LOOKS; look++) {
		int wanted = SHIFT__FIRST_LOOK << look;

		while (t->by_time->runs < min(wanted, pairs_in_time(t))) {
			if (!add_pair(t, wanted))
				return false;
		}
		function_diff__exit(&t->diff);
		function_diff__init(&t->diff, t->by_time);
		if (t->diff.summary.settled || t->by_time->runs < wanted)
			break;
	}
	return true;
}

/* Returns the exit status. */
static int explain_end(const struct run *run)
{
	if (run->end == RUN__INTERRUPTED)
		pr_err("--locate was interrupted, so no function is named\n");
	else if (run->end == RUN__FAILED)
		pr_err("--locate: a command failed with status %d when it was sampled, so no function is named\n",
		       run->status);
	else
		pr_err("--locate could not sample a run, so no function is named\n");
	return run->status ?: EXIT_FAILURE;
}

static int compare(struct turns *t)
{
	struct analysis_session *s = &t->live->session;
	struct function_diff by_cycles;
	bool done;

	progress__start(&t->progress);
	done = take_turns(t);
	progress__clear(&t->progress);
	if (!done)
		return explain_end(&t->live->command.runner->run);
	if (t->how.counters) {
		function_diff__init(&by_cycles, t->by_cycles);
		function_diff__take_nodes(&t->diff, &by_cycles);
		function_diff__exit(&by_cycles);
	}
	if (!quiet)
		function_diff__print(&t->diff, &s->printer,
				     min_t(unsigned int, s->options->td_top, INT_MAX));
	/* So far the picture is of the counted runs only. */
	if (s->options->svg && analysis_session__tell(s, &t->diff))
		return analysis_session__write_failure(s);
	return 0;
}

int against__locate(struct live *live, int status)
{
	bool is_gate = live->session.options->nr_conditions;
	bool is_short = live->session.view.result->readings.seconds < 1;
	struct turns t = {
		.live = live,
		.how = {
			.stacks = true, .probing = is_gate ? PROBING__NONE : PROBING__FULL,
			.period = is_short ? SHORT_PERIOD_NS : 0,
			.counters = find_counters(live),
		},
		.start = rdclock(),
		.by_time = {
			{ .title = "the old command", .in_seconds = true },
			{ .title = "the new command", .in_seconds = true },
		},
		.by_cycles = { { .title = "the old command" }, { .title = "the new command" } },
	};
	int own = compare(&t);

	function_diff__exit(&t.diff);
	for (int side = 0; side < 2; side++) {
		costs__exit(&t.by_time[side]);
		costs__exit(&t.by_cycles[side]);
	}
	evlist__put(t.how.counters);
	if (is_gate)
		return *live->command.interrupted ? GATE__CANNOT_TELL : status;
	return own ?: status;
}
