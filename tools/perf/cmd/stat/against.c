// SPDX-License-Identifier: GPL-2.0
/* --against: two commands take turns, so that whatever the machine does, it does to both. */
#include <stdlib.h>
#include <time.h>
#include <linux/kernel.h>

#include "analysis/compare/paired.h"
#include "cmd/stat/live-state.h"
#include "debug.h"

/* paired__estimate() needs memory for the square of the number of pairs. */
#define MAX_PAIRS 4096

struct against {
	struct live *live;
	unsigned short seed[3];
	int pairs;
};

static int run_one(struct against *a, bool after, bool measured)
{
	struct analysis_session *s = &a->live->session;
	struct view *view = after ? &s->view : &s->baseline;
	struct stats *times = stat_config.walltime_nsecs_stats;
	const char **argv = a->live->sides.argv[after];
	int status;

	init_stats(times);
	status = measured ? live__run(a->live, argv) : live__warm_up(a->live, argv);
	if (measured)
		live__step(a->live, status);
	if (*a->live->command.interrupted) {
		pr_err("# Interrupted, so nothing is compared\n");
		return -(128 + *a->live->command.interrupted);
	}
	if (status) {
		pr_err("# The %s failed, so nothing more is run\n",
		       after ? "workload" : "command of --against");
		return status;
	}
	if (!measured)
		return 0;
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

	for (; a->pairs < total && !status; a->pairs++) {
		if (a->pairs % 2)
			after_first = !after_first;
		else
			after_first = erand48(a->seed) < 0.5;
		status = run_one(a, after_first, /*measured=*/true);
		if (!status)
			status = run_one(a, !after_first, /*measured=*/true);
	}
	return status;
}

static int warm_up(struct against *a)
{
	int status = 0;

	for (unsigned int i = 0; i < 2 * a->live->session.options->warmup && !status; i++)
		status = run_one(a, /*after=*/i % 2, /*measured=*/false);
	return status;
}

static int pairs_at_first_look(void)
{
	int asked = stat_config.run_count;
	int pairs = max(min(asked, MAX_PAIRS), PAIRED__FIRST_LOOK);

	/* Each command goes first as often as the other. */
	pairs += pairs % 2;
	if (asked > 1 && pairs != asked)
		pr_warning("# -r %d gives %d pairs: --against needs an even number, from %d to %d\n",
			   asked, pairs, PAIRED__FIRST_LOOK, MAX_PAIRS);
	return pairs;
}

static bool is_undecided(struct live *live)
{
	struct analysis_session *s = &live->session;

	source__total(&live->source.source, &s->baseline);
	source__total(&live->source.source, &s->view);
	return s->options->nr_conditions && analysis_session__rule(s).undecided;
}

int against__start(struct live *live)
{
	if (sides__init(&live->sides, live->session.options->against, live->command.argv,
			stat_config.no_inherit))
		return 0;
	pr_err("With -i, --against would count only a shell: give each side a single program, or leave -i out\n");
	return GATE__MISTAKE;
}

int against__run(struct live *live)
{
	struct analysis_session *s = &live->session;
	struct against a = { .live = live, .seed = { getpid(), time(NULL), time(NULL) >> 16 } };
	int total = pairs_at_first_look();
	int status;

	live->planned = 2 * (s->options->warmup + total);
	status = warm_up(&a);
	for (int look = 0; look < PAIRED__LOOKS && total <= MAX_PAIRS && !status; look++) {
		live->planned = 2 * (s->options->warmup + total);
		status = run_pairs(&a, total);
		s->pairs.last = look == PAIRED__LOOKS - 1 || 2 * total > MAX_PAIRS;
		if (status || !is_undecided(live))
			break;
		total *= 2;
	}
	/* What is left of a comparison that broke off would only mislead. */
	if (status) {
		view__exit(&s->view);
		view__exit(&s->baseline);
	}
	return status;
}
