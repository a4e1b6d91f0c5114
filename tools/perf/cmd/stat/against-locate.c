// SPDX-License-Identifier: GPL-2.0
/*
 * --against with --locate: after the counted runs, sample both commands in turns, and compare them
 * by function. The sampled runs are slower, so they go into no view and count for no condition.
 */
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/compare/changed-lines.h"
#include "analysis/compare/functions.h"
#include "analysis/compare/paired.h"
#include "analysis/print/changes.h"
#include "cmd/stat/live-state.h"
#include "cmd/stat/locate.h"
#include "cmd/stat/picture.h"
#include "debug.h"
#include "symbol_conf.h"
#include "time-utils.h"

/* After so many seconds, no further pair is started: for the functions, their nodes and lines. */
#define FUNCTIONS_SECONDS	40
#define NODES_SECONDS		10
#define LINES_SECONDS		3
/* So much of a change is a hundred samples, which is enough to find its lines. */
#define ENOUGH_CHANGE_SECONDS	0.1

/**
 * struct turns - The sampled runs.
 * @live: The command.
 * @file: Each run's recording, until the next one's.
 * @end: How the last run ended.
 * @by_time: The costs of the two sides in seconds.
 * @by_cycles: And in cycles, with a PMU.
 * @diff: Of @by_time.
 * @lines: Behind that.
 */
struct turns {
	struct live *live;
	char *file;
	enum run_end end;
	struct costs by_time[2], by_cycles[2];
	struct function_diff diff;
	struct changed_lines lines;
};

static double now(void)
{
	return rdclock() / (double)NSEC_PER_SEC;
}

/* False if it did not go well, and @t->end then says how. The caller closes @rec. */
static bool sample(struct turns *t, const struct sampling *sampling, int side,
		   struct recording *rec)
{
	*rec = (struct recording){
		.profile = { .wall_clock = sampling->wall_clock, .chains = true },
		.model = t->live->host.model,
	};
	t->end = locate__record(t->live, sampling, t->file, t->live->sides.argv[side]);
	if (t->end != RUN__DONE)
		return false;
	if (!recording__read(rec, t->file))
		return true;
	t->end = RUN__FAILED;
	t->live->command.runner->run.error = EIO;
	return false;
}

/* Old, new, new, old: a steady drift cancels. */
static int side_of(int run)
{
	return (run + run / 2) % 2;
}

static bool add_pair(struct turns *t, const struct sampling *sampling, struct costs *sides)
{
	int first = 2 * sides[0].runs;
	bool done = true;

	for (int run = first; run < first + 2 && done; run++) {
		struct costs *costs = &sides[side_of(run)];
		struct recording rec;

		done = sample(t, sampling, side_of(run), &rec);
		/* A run can be too short for a sample. */
		if (done && costs__add(costs, &rec))
			costs->runs++;
		recording__close(&rec);
	}
	return done;
}

/* Double the pairs until more would add nothing, or the time is up. */
static bool compare_in_turns(struct turns *t, const struct sampling *sampling, double seconds,
			     struct costs *sides, struct function_diff *diff)
{
	double deadline = now() + seconds;

	for (int look = 0; look < PAIRED__LOOKS; look++) {
		while (sides->runs < SHIFT__FIRST_LOOK << look && (!look || now() < deadline)) {
			if (!add_pair(t, sampling, sides))
				return false;
		}
		function_diff__exit(diff);
		function_diff__init(diff, sides);
		if (diff->summary.settled || now() >= deadline)
			break;
	}
	return true;
}

/* The smallest real change in seconds, or infinity. With @node, only among those due to it. */
static double smallest_change(const struct function_diff *diff, const char *node)
{
	double smallest = INFINITY;

	for (int i = 0; i < diff->nr; i++) {
		const struct function_change *row = &diff->rows[i];

		if (row->kind == CHANGE__CHANGED && (!node || !strcmp(row->node ?: "", node)))
			smallest = fabs(row->shift.change);
	}
	return smallest;
}

/* Without a PMU, 'perf record' refuses before it runs anything. */
static bool find_nodes(struct turns *t)
{
	struct sampling sampling = { .topdown = true, .flat = true };
	struct function_diff by_cycles = {};

	if (isinf(smallest_change(&t->diff, "wall_user")))
		return true;
	if (compare_in_turns(t, &sampling, NODES_SECONDS, t->by_cycles, &by_cycles))
		function_diff__take_nodes(&t->diff, &by_cycles);
	function_diff__exit(&by_cycles);
	return t->end == RUN__DONE || t->end == RUN__REFUSED;
}

/* Unwinding is slow, so only these runs have whole call chains. */
static bool find_lines(struct turns *t)
{
	struct sampling sampling = { .wall_clock = true };
	double deadline = now() + LINES_SECONDS;
	double pairs = ceil(ENOUGH_CHANGE_SECONDS / smallest_change(&t->diff, NULL));
	bool done = true;

	for (int run = 0; run < 2 * pairs && done && (run % 2 || now() < deadline); run++) {
		struct recording rec;

		done = sample(t, &sampling, side_of(run), &rec);
		if (done)
			changed_lines__add(&t->lines, &t->diff, side_of(run), &rec);
		recording__close(&rec);
	}
	changed_lines__finish(&t->lines, &t->diff);
	return done;
}

/* Returns the exit status. */
static int explain_end(const struct turns *t)
{
	const struct run *run = &t->live->command.runner->run;

	if (t->end == RUN__REFUSED) {
		pr_err("--locate: 'perf record' could not open its events, so no function is named; -v shows why\n");
		return 0;
	}
	if (t->end == RUN__INTERRUPTED)
		pr_err("--locate was interrupted, so no function is named\n");
	else if (run->error)
		pr_err("--locate could not record in %s: %s. Set TMPDIR to a folder that has room\n",
		       t->file, strerror(run->error));
	else
		pr_err("--locate: a command failed with status %d when it was sampled, so no function is named\n",
		       run->status);
	return run->status ?: EXIT_FAILURE;
}

static int compare(struct turns *t)
{
	struct analysis_session *s = &t->live->session;
	struct sampling sampling = { .wall_clock = true, .flat = !s->options->svg };

	if (!compare_in_turns(t, &sampling, FUNCTIONS_SECONDS, t->by_time, &t->diff) ||
	    !find_nodes(t) || !find_lines(t))
		return explain_end(t);
	if (!quiet)
		function_diff__print(&t->diff, &s->printer,
				     min_t(unsigned int, s->options->td_top, INT_MAX));
	/* So far the picture is of the counted runs only. */
	if (s->options->svg && analysis_session__tell(s, &t->diff))
		return analysis_session__write_failure(s);
	return 0;
}

static int locate_change(struct live *live)
{
	struct turns t = {
		.live = live,
		.file = must_printf("%s/perf-against-XXXXXX", getenv("TMPDIR") ?: "/tmp"),
		.by_time = {
			{ .title = "the old command", .wall_clock = true },
			{ .title = "the new command", .wall_clock = true },
		},
		.by_cycles = { { .title = "the old command" }, { .title = "the new command" } },
	};
	int fd = mkstemp(t.file), status;

	if (fd < 0) {
		pr_err("--locate cannot make %s: %m. Set TMPDIR to a folder that you can write in\n",
		       t.file);
		free(t.file);
		return EXIT_FAILURE;
	}
	close(fd);
	/* The kernel's time goes to who entered it, and its symbols are slow to read. */
	symbol_conf.kallsyms_name = "/dev/null";
	status = compare(&t);
	function_diff__exit(&t.diff);
	for (int side = 0; side < 2; side++) {
		costs__exit(&t.by_time[side]);
		costs__exit(&t.by_cycles[side]);
	}
	unlink(t.file);
	free(t.file);
	return status;
}

int against__locate(struct live *live, int status)
{
	int own = locate_change(live);

	if (live->session.options->nr_conditions)
		return status;
	return own ?: status;
}
