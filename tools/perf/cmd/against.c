// SPDX-License-Identifier: GPL-2.0
/* --against: two commands take turns, so that whatever the machine does, it does to both. */
#include <stdlib.h>
#include <time.h>
#include <linux/kernel.h>

#include "analysis/compare/paired.h"
#include "debug.h"
#include "live-state.h"

/* The interval takes the means of all pairs of pairs, and they have to fit in memory. */
#define MAX_PAIRS 4096

struct against {
	struct live *live;
	const char *commands[2];
	unsigned short seed[3];
	int pairs;
};

/* Both go through a shell, or only one would pay for it. */
static int run_one(struct against *a, bool after, bool measured)
{
	const char *argv[4] = { "sh", "-c", a->commands[after] };
	struct analysis_session *s = &a->live->session;
	struct view *view = after ? &s->view : &s->baseline;
	struct stats *times = stat_config.walltime_nsecs_stats;
	int status;

	init_stats(times);
	status = live__run(a->live, argv);
	if (status && !*a->live->command.interrupted)
		pr_err("# The %s failed, so nothing more is run\n",
		       after ? "workload" : "command of --against");
	if (status || !measured)
		return status;
	if (live__read_run(a->live, view, avg_stats(times) / 1e9, /*tally=*/true))
		return -1;
	pairs__add(&s->pairs, after, view);
	return 0;
}

/* Of every two pairs, chance picks the one in which the workload goes first. */
static int run_pairs(struct against *a, int total)
{
	bool after_first = false;
	int status = 0;

	for (; a->pairs < total && !status && !*a->live->command.interrupted; a->pairs++) {
		after_first = a->pairs % 2 ? !after_first : erand48(a->seed) < 0.5;
		status = run_one(a, after_first, true) ?: run_one(a, !after_first, true);
	}
	return status;
}

static bool is_undecided(struct live *live)
{
	struct analysis_session *s = &live->session;

	source__total(&live->source.source, &s->baseline);
	source__total(&live->source.source, &s->view);
	return s->options->nr_conditions && analysis_session__rule(s).undecided;
}

int against__run(struct live *live)
{
	struct analysis_session *s = &live->session;
	struct against a = {
		live, { s->options->against, s->printer.command.workload },
		{ getpid(), time(NULL), time(NULL) >> 16 }, 0,
	};
	int total = min(max(stat_config.run_count + stat_config.run_count % 2, PAIRED__FIRST_LOOK),
			MAX_PAIRS);
	int status = 0;

	for (unsigned int i = 0;
	     i < 2 * s->options->warmup && !status && !*live->command.interrupted; i++)
		status = run_one(&a, i % 2, false);
	for (int look = 0; look < PAIRED__LOOKS && total <= MAX_PAIRS && !status;
	     look++, total *= 2) {
		status = run_pairs(&a, total);
		if (status || !a.pairs || !is_undecided(live))
			break;
	}
	/* What is left of a comparison that broke off would only mislead. */
	if (status || !a.pairs) {
		view__exit(&s->view);
		view__exit(&s->baseline);
	}
	return status;
}
