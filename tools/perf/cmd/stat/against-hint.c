// SPDX-License-Identifier: GPL-2.0
/* --against: what to try when the elapsed time is too noisy for a condition. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "analysis/base/alloc.h"
#include "cmd/stat/live-state.h"
#include "strbuf.h"
#include "util/format.h"

static bool is_on_elapsed_time(const struct condition *condition)
{
	return condition->change && condition->percent &&
	       (!strcmp(condition->name, "seconds") || !strcmp(condition->name, "duration_time"));
}

/* As if the conditions on elapsed time were on @clock. */
static struct ruling rule_by(const struct analysis_session *s, const struct comparison *comparison,
			     char *clock)
{
	const struct analysis_options *options = s->options;
	struct condition *conditions = must_alloc(options->nr_conditions, sizeof(*conditions));
	struct ruling ruling;

	for (int i = 0; i < options->nr_conditions; i++) {
		conditions[i] = options->conditions[i];
		if (is_on_elapsed_time(&conditions[i]))
			conditions[i].name = clock;
	}
	ruling = conditions__test(conditions, options->nr_conditions, comparison, &s->evidence);
	free(conditions);
	return ruling;
}

/* A condition's text is the end of one of the command's words. */
static void add_word(struct strbuf *line, const char *word, const struct analysis_options *options)
{
	for (int i = 0; i < options->nr_conditions; i++) {
		const struct condition *c = &options->conditions[i];
		char *changed;

		if (!is_on_elapsed_time(c) || c->text + strlen(c->text) != word + strlen(word))
			continue;
		changed = must_printf("%.*stask-clock %s", (int)(c->text - word), word,
				      strpbrk(c->text, "<>"));
		format__shell(line, changed);
		free(changed);
		return;
	}
	format__shell(line, word);
}

void against__suggest_cpu_time(const struct live *live)
{
	const struct analysis_session *s = &live->session;
	struct strbuf line = STRBUF_INIT;
	struct comparison comparison;
	struct ruling ruling;
	char *clock = NULL;

	if (!s->options->against || !s->options->nr_conditions ||
	    !analysis_session__rule(s).undecided)
		return;
	comparison__init(&comparison, &s->baseline, &s->view, &s->pairs, /*all=*/false);
	for (const struct quantity *q = comparison.after.quantities;
	     q < comparison.after.quantities + comparison.after.nr && !clock; q++) {
		if (q->id && q->id->kind == EVENT__CLOCK)
			clock = q->name;
	}
	/* Whatever -e says, the kernel gives the times of a child. */
	ruling = rule_by(s, &comparison, clock ?: (char *)"user_seconds");
	comparison__exit(&comparison);
	if (ruling.status == GATE__CANNOT_TELL)
		return;
	format__shell(&line, program_invocation_name);
	for (int i = 0; i < live->command.nr_words; i++)
		add_word(&line, live->command.words[i], s->options);
	fprintf(stderr,
		"# The elapsed time is too noisy here. By CPU time, which leaves out all waiting, these runs %s:\n# %s\n",
		ruling.status ? "fail" : "pass", line.buf);
	strbuf_release(&line);
}
