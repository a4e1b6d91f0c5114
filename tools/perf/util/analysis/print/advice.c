// SPDX-License-Identifier: GPL-2.0
/* What the bottleneck means, what usually helps, and the commands to run next. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/print/print.h"
#include "analysis/tree/sampling-event.h"
#include "analysis/tree/topdown.h"
#include "pmu-events/topdown-tables.h"
#include "strbuf.h"
#include "util/format.h"

static void print_command(const struct printer *p, const char *purpose, struct strbuf *words,
			  const struct topdown_tree *tree)
{
	u8 exclude = tree->binder.exclude & (EVENT_EXCLUDE_USER | EVENT_EXCLUDE_KERNEL);
	bool stat = strstarts(words->buf, " stat");
	struct strbuf line = STRBUF_INIT;

	if (*tree->binder.cgroup && !stat && strstr(words->buf, "--topdown")) {
		strbuf_addstr(words, " --all-cgroups");
	} else if (*tree->binder.cgroup) {
		strbuf_addstr(words, stat ? " --for-each-cgroup" : " -G");
		format__shell(words, tree->binder.cgroup);
	}
	if (exclude == EVENT_EXCLUDE_KERNEL && !strstarts(words->buf, PRINT__RECORD_SLEEPS))
		strbuf_addstr(words, " --all-user");
	if (exclude == EVENT_EXCLUDE_USER && !strstarts(words->buf, PRINT__RECORD_SLEEPS))
		strbuf_addstr(words, " --all-kernel");
	command__repeat(&p->command, &line, words->buf, stat);
	fprintf(p->out, " %s:\n  %s\n", purpose, line.buf);
	strbuf_release(&line);
	strbuf_release(words);
}

static void print_report_step(const struct printer *p, const char *options)
{
	struct strbuf line = STRBUF_INIT;

	format__shell(&line, program_invocation_name);
	fprintf(p->out, "  %s report%s\n", line.buf, options);
	strbuf_release(&line);
}

static const char *find_hint(const struct topdown_tree *tree, int node)
{
	if (tree->nodes[node].lead && tree->nodes[node].lead->hint)
		return tree->nodes[node].lead->hint;
	for (; node >= 0; node = tree->nodes[node].parent) {
		for (const struct topdown_hint *hint = topdown_hints; hint->nodes; hint++) {
			if (name_list__has(hint->nodes,
					   node_name__bare(topdown__metric(tree, node)->name)))
				return hint->text;
		}
	}
	return NULL;
}

static void print_meaning(const struct printer *p, const struct topdown_row *row, bool of_many)
{
	const struct topdown_outcome *outcome = row__outcome(row);
	const struct topdown_tree *tree = row->tree;
	const struct metric *metric = topdown__metric(tree, outcome->bottleneck);
	const char *description = tree->nodes[outcome->bottleneck].description, *end = description;
	char *text, buf[256];
	const char *label = of_many ? row__label(row, buf, sizeof(buf)) : "";

	/* The first sentence; "e.g. " and "i.e. " end none. */
	while (*end && !(strstarts(end, ". ") && isupper(*skip_spaces(end + 1))))
		end++;
	text = must_printf("Bottleneck%s%s: %s, %.1f%% of %s. %.*s%s",
			   *label ? " of the worst, " : "", label, metric->name,
			   topdown__value(tree, outcome->bottleneck, row->scope)->value,
			   metric->domain, (int)(end - description), description,
			   end > description && end[-1] != '.' ? "." : "");
	format__wrap(p->out, " ", " ", text);
	free(text);
	if (outcome->runner_up >= 0)
		fprintf(p->out, " Too close to call: %s has %.1f%%.\n",
			topdown__metric(tree, outcome->runner_up)->name,
			topdown__value(tree, outcome->runner_up, row->scope)->value);
	if (find_hint(tree, outcome->bottleneck))
		format__wrap(p->out, " What helps: ", " ", find_hint(tree, outcome->bottleneck));
	fputc('\n', p->out);
}

static void print_next_steps(const struct printer *p, const struct topdown *topdown,
			     const struct topdown_row *row)
{
	const struct topdown_tree *tree = row->tree;
	struct strbuf words = STRBUF_INIT, event = STRBUF_INIT;
	int node = row__outcome(row)->bottleneck;

	if (topdown__metric(tree, node)->level == topdown->level &&
	    tree->nodes[node].has_children) {
		strbuf_addf(&words, " stat --topdown --td-level %d", topdown->level + 1);
		print_command(p, "Next level", &words, tree);
	}
	if (tree->nodes[node].lead && !row__has_leads(row, node)) {
		print_lead_names(p, row, node);
		strbuf_addf(&words, " stat --topdown --td-level %d",
			    topdown__metric(tree, node)->level + 1);
		print_command(p, "Count those", &words, tree);
	}
	if (p->locates)
		return;
	node = topdown__sampling_event(tree, node, !p->no_precise, &event);
	strbuf_addstr(&words, node < 0 ? " record --topdown" : " record -e");
	if (node >= 0)
		format__shell(&words, event.buf);
	print_command(p, "Find the code", &words, tree);
	print_report_step(p, node < 0 ? " --topdown" : " --sort symbol,srcline");
	fputc('\n', p->out);
	strbuf_release(&event);
}

static bool has_finding(const struct topdown *topdown, enum check check)
{
	const struct findings *findings = &topdown->result->findings;

	for (int i = 0; i < findings->nr; i++) {
		if (findings->items[i].check == check)
			return true;
	}
	return false;
}

static void print_waiting(const struct printer *p, const struct topdown *topdown)
{
	struct strbuf words = STRBUF_INIT;

	strbuf_addstr(&words, PRINT__RECORD_SLEEPS);
	print_command(p, "See what it waits for, with the right to sample the kernel", &words,
		      topdown->trees);
	print_report_step(p, " --no-children");
	fputc('\n', p->out);
}

void print_advice(const struct printer *p, const struct topdown *topdown)
{
	const struct topdown_row *worst = &topdown->worst;

	if (has_finding(topdown, CHECK__MOSTLY_IDLE))
		return;
	if (has_finding(topdown, CHECK__MOSTLY_WAITING))
		print_waiting(p, topdown);
	if (row__outcome(worst)->undecided && metric__overlaps(topdown__metric(worst->tree, 0)) &&
	    topdown->result->readings.kind != READINGS__SAMPLES) {
		fputs(" The bottleneck is unknown: it takes the stalls of both sides.\n\n",
		      p->out);
		return;
	}
	if (row__outcome(worst)->bottleneck < 0) {
		fputs(row__outcome(worst)->undecided ?
		      " The bottleneck is unknown: it may be a node that has no value.\n\n" :
		      " No bottleneck: nothing is over its threshold.\n\n", p->out);
		return;
	}
	print_meaning(p, worst, topdown->nr_rows > 1);
	print_next_steps(p, topdown, worst);
}
