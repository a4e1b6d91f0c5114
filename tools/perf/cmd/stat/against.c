// SPDX-License-Identifier: GPL-2.0
/* --against: two commands take turns, so that whatever the machine does, it does to both. */
#include <errno.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/compare/statistics.h"
#include "cmd/stat/live-state.h"
#include "debug.h"
#include "strbuf.h"
#include "time-utils.h"
#include "util/format.h"

/* paired__test() needs memory for the square of the number of pairs. */
#define MAX_PAIRS 4096

int against__take_turns(struct live *live, const struct turns *turns)
{
	int wanted = turns->pairs, room = MAX_PAIRS, runs = 0, earlier = live->steps;
	u64 start = rdclock();
	unsigned short seed[3] = { getpid(), start, start >> 16 };
	bool first = false;

	for (int look = 1;; look++, wanted *= 2) {
		bool last;

		while (runs < 2 * min(wanted, room)) {
			int status;

			/* ABBA or BAAB, by chance: a steady drift cancels. */
			if (runs % 4 == 0)
				first = erand48(seed) < 0.5;
			status = turns->run(live, (first + runs + runs / 2) % 2);
			if (status)
				return status;
			runs++;
			if (turns->limited)
				room = pairs_in_time(runs, (rdclock() - start) / 1e9);
			live->planned = earlier + 2 * min(wanted, room);
			runner__step(turns->name);
		}
		last = look == PAIRED__LOOKS || 2 * wanted > MAX_PAIRS || room <= runs / 2;
		if (!turns->look(live, last) || last)
			return 0;
	}
}

static int count_run(struct live *live, bool after)
{
	struct analysis_session *s = &live->session;
	struct view *view = after ? &s->view : &s->baseline;
	int status;

	init_stats(stat_config.walltime_nsecs_stats);
	status = runner__count(live->sides.argv[after]);
	if (*live->command.interrupted) {
		pr_err("# Interrupted, so nothing is compared\n");
		return -(128 + *live->command.interrupted);
	}
	if (status) {
		pr_err("# The %s failed, so nothing more is run\n",
		       after ? "workload" : "command of --against");
		return status;
	}
	if (runner__read(live, view, /*tally=*/true))
		return -1;
	pairs__add(&s->pairs, after, view);
	return 0;
}

static bool is_undecided(struct live *live, bool last)
{
	struct analysis_session *s = &live->session;

	s->pairs.last = last;
	view__total(&s->baseline);
	view__total(&s->view);
	analysis_session__compare(s);
	return s->ruling.undecided;
}

/* An even number, so that each command goes first as often as the other. */
static int pairs_at_first_look(void)
{
	return roundup(max(min(stat_config.run_count, MAX_PAIRS), PAIRED__FIRST_LOOK), 2);
}

int against__start(struct live *live)
{
	const struct analysis_options *options = live->session.options;
	int pairs = pairs_at_first_look();

	if (stat_config.run_count > 1 && pairs != stat_config.run_count)
		pr_warning("# -r %d gives %d pairs: --against needs an even number, from %d to %d\n",
			   stat_config.run_count, pairs, PAIRED__FIRST_LOOK, MAX_PAIRS);
	live->planned = 2 * (options->warmup + pairs);
	if (sides__init(&live->sides, options->against, live->command.argv, stat_config.no_inherit))
		return 0;
	pr_err("With -i, --against would count only a shell: give each side a single program, or leave -i out\n");
	return GATE__MISTAKE;
}

int against__run(struct live *live)
{
	struct analysis_session *s = &live->session;
	const struct analysis_options *o = s->options;
	struct turns turns = {
		.name = "runs", .pairs = pairs_at_first_look(),
		/* A gate's verdict must not depend on --locate, and -r says how many it wants. */
		.limited = o->locate && !o->nr_conditions && stat_config.run_count == 1,
		.run = count_run, .look = is_undecided,
	};
	int status = against__take_turns(live, &turns);

	/* What is left of a comparison that broke off would only mislead. */
	if (status) {
		view__exit(&s->view);
		view__exit(&s->baseline);
	}
	return status;
}

static bool is_on_elapsed_time(const struct condition *c)
{
	return c->change && c->percent &&
	       (!strcmp(c->name, "seconds") || !strcmp(c->name, "duration_time"));
}

/* As if the conditions on elapsed time were on CPU time. */
static enum gate_status rule_by_cpu_time(const struct analysis_session *s)
{
	struct condition *conditions = must_alloc(s->options->nr_conditions, sizeof(*conditions));
	const struct side *side = &s->comparison.after;
	/* Whatever -e says, the kernel gives the times of a child. */
	const char *clock = "user_seconds";
	struct ruling ruling;

	for (int i = side->nr; i--;) {
		if (side->quantities[i].id && side->quantities[i].id->kind == EVENT__CLOCK)
			clock = side->quantities[i].name;
	}
	for (int i = 0; i < s->options->nr_conditions; i++) {
		conditions[i] = s->options->conditions[i];
		if (is_on_elapsed_time(&conditions[i]))
			conditions[i].name = clock;
	}
	ruling = conditions__test(conditions, s->options->nr_conditions, &s->comparison,
				  &s->evidence);
	free(conditions);
	return ruling.status;
}

/* A condition's text is the end of one of the command's words. */
static char *word_with_cpu_time(const char *word, const struct analysis_options *options)
{
	for (int i = 0; i < options->nr_conditions; i++) {
		const struct condition *c = &options->conditions[i];

		if (is_on_elapsed_time(c) && c->text + strlen(c->text) == word + strlen(word))
			return must_printf("%.*stask-clock %s", (int)(c->text - word), word,
					   strpbrk(c->text, "<>"));
	}
	return must_strdup(word);
}

void against__suggest_cpu_time(const struct live *live)
{
	enum gate_status status = rule_by_cpu_time(&live->session);
	struct strbuf line = STRBUF_INIT;

	if (status == GATE__CANNOT_TELL)
		return;
	format__shell(&line, program_invocation_name);
	for (int i = 0; i < live->command.nr_words; i++) {
		char *word = word_with_cpu_time(live->command.words[i], live->session.options);

		format__shell(&line, word);
		free(word);
	}
	fprintf(stderr,
		"# The elapsed time is too noisy here. By CPU time, which leaves out all waiting, these runs %s:\n# %s\n",
		status ? "fail" : "pass", line.buf);
	strbuf_release(&line);
}
