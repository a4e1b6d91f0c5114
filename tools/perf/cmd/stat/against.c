// SPDX-License-Identifier: GPL-2.0
/* --against: two commands take turns, so that whatever the machine does, it does to both. */
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/compare/functions.h"
#include "analysis/compare/statistics.h"
#include "analysis/core/result.h"
#include "analysis/measure/host.h"
#include "analysis/trace/trace.h"
#include "cmd/stat/live-state.h"
#include "debug.h"
#include "evlist.h"
#include "strbuf.h"
#include "time-utils.h"
#include "util/format.h"

/* paired__test() needs memory for the square of the number of pairs. */
#define MAX_PAIRS 4096
/* A command of under a second is sampled at about 4 kHz; a prime keeps out of step with timers. */
#define SHORT_PERIOD_NS	250007
/* Level 1's events then take about 8,000 samples a second between them, at 3 GHz. */
#define CYCLES_PERIOD	1500000

/* A campaign of pairs of runs, which are doubled until there is an answer. */
struct turns {
	const char *name;	/* of the runs, for the progress */
	int pairs;		/* at the first look */
	bool limited;		/* start only those that pairs_in_time() has room for */
	int (*run)(struct live *live, bool after);	/* returns 0 to go on */
	bool (*look)(struct live *live, bool last);	/* might more pairs change the answer? */
};

static int take_turns(struct live *live, const struct turns *turns)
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
	int status = take_turns(live, &turns);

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

/* For --locate. Sampled runs are slower, so they go into no view and count for no condition. */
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
	own = take_turns(live, &turns);
	if (!own)
		own = print_functions_changed(s);
	if (s->options->nr_conditions)
		return *live->command.interrupted ? GATE__CANNOT_TELL : status;
	return own ?: status;
}
