// SPDX-License-Identifier: GPL-2.0
/* What the bottleneck means, what usually helps, and the commands to run next. */
#include <errno.h>
#include <math.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/print/print.h"
#include "analysis/sites/location.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "analysis/tree/wall-clock.h"
#include "pmu-events/topdown-tables.h"
#include "util/format.h"
#include "util/strbuf.h"

const char *node_name__hint(const char *name)
{
	return topdown_notes__find(topdown_hints, node_name__bare(name));
}

/* A command with @options, for what @tree is of. With @report, then 'perf report' with those. */
static void print_step(const struct printer *p, const struct topdown_tree *tree,
		       const char *purpose, const char *options, const char *report)
{
	u8 exclude = tree->binder.exclude & (EVENT_EXCLUDE_USER | EVENT_EXCLUDE_KERNEL);
	struct strbuf words = STRBUF_INIT, line = STRBUF_INIT;

	strbuf_addstr(&words, options);
	if (*tree->binder.cgroup && report && strstr(options, "--topdown")) {
		strbuf_addstr(&words, " --all-cgroups");
	} else if (*tree->binder.cgroup) {
		strbuf_addstr(&words, report ? " -G" : " --for-each-cgroup");
		format__shell(&words, tree->binder.cgroup);
	}
	if (exclude == EVENT_EXCLUDE_KERNEL && strcmp(options, PRINT__RECORD_SLEEPS))
		strbuf_addstr(&words, " --all-user");
	if (exclude == EVENT_EXCLUDE_USER && strcmp(options, PRINT__RECORD_SLEEPS))
		strbuf_addstr(&words, " --all-kernel");
	command__repeat(&p->command, &line, words.buf, /*stat=*/!report);
	if (report) {
		strbuf_addstr(&line, "\n  ");
		format__shell(&line, program_invocation_name);
		strbuf_addf(&line, " report %s\n", report);
	}
	fprintf(p->out, " %s:\n  %s\n", purpose, line.buf);
	strbuf_release(&line);
	strbuf_release(&words);
}

static int is_named(const struct pmu_metric *metric, void *name)
{
	return pmu_metric__is_named(metric, name);
}

/* Name what there is to look at under a node, unless it was counted. Returns whether it did. */
static bool print_lead_names(const struct printer *p, const struct topdown_row *row, int node)
{
	const struct topdown_node *self = &row->tree->nodes[node];
	const struct table_binder *binder = &row->tree->binder;
	struct strbuf text = STRBUF_INIT;
	char *names, *rest, *name;

	for (int i = 0; i < self->nr_leads; i++) {
		if (!isnan(metrics__value(binder->m, self->leads[i], row->scope)->value))
			return false;
	}
	names = must_strdup(self->lead->metrics);
	for (rest = names; (name = strsep(&rest, ";"));) {
		if (cpu_model__iterate_metrics(&binder->m->r->model, binder->pmu, is_named, name))
			strbuf_addf(&text, "%s%s", text.len ? ", " : "", name);
	}
	fprint_wrapped(p->out, " Look at: ", " ", "%s.", text.buf);
	strbuf_release(&text);
	free(names);
	return true;
}

static void print_next_steps(const struct printer *p, const struct topdown *topdown)
{
	const struct topdown_tree *tree = topdown->worst.tree;
	int node = row__outcome(&topdown->worst)->bottleneck;
	int level = topdown__metric(tree, node)->level;
	struct strbuf words = STRBUF_INIT, event = STRBUF_INIT;
	char deeper[48];

	scnprintf(deeper, sizeof(deeper), " stat --topdown --td-level %d", level + 1);
	if (level == topdown->level && tree->nodes[node].has_children)
		print_step(p, tree, "Next level", deeper, NULL);
	if (tree->nodes[node].lead && print_lead_names(p, &topdown->worst, node))
		print_step(p, tree, "Count those", deeper, NULL);
	if (p->locates)
		return;
	if (topdown__sampling_event(tree, node, !p->no_precise, &event) < 0) {
		print_step(p, tree, "Find the code", " record --topdown", "--topdown");
	} else {
		strbuf_addstr(&words, " record -e");
		format__shell(&words, event.buf);
		print_step(p, tree, "Find the code", words.buf, "--sort symbol,srcline");
	}
	strbuf_release(&event);
	strbuf_release(&words);
}

/* A row's bottleneck as a share of @whole, and the first @len bytes of its description. */
static void print_meaning(const struct printer *p, const struct topdown_row *row,
			  const char *heading, const char *whole, int len, const char *hint)
{
	const struct topdown_tree *tree = row->tree;
	int node = row__outcome(row)->bottleneck, second = row__outcome(row)->runner_up;
	const char *description = tree->nodes[node].description;

	fprint_wrapped(p->out, " ", " ", "%s: %s, %.1f%% of %s. %.*s%s", heading,
		       topdown__metric(tree, node)->name,
		       topdown__value(tree, node, row->scope)->value, whole, len, description,
		       len && description[len - 1] != '.' ? "." : "");
	if (second >= 0)
		fprintf(p->out, " Too close to call: %s has %.1f%%.\n",
			topdown__metric(tree, second)->name,
			topdown__value(tree, second, row->scope)->value);
	if (hint)
		format__wrap(p->out, " What helps: ", " ", hint);
	fputc('\n', p->out);
}

static void print_bottleneck(const struct printer *p, const struct topdown *topdown)
{
	const struct topdown_tree *tree = topdown->worst.tree;
	int node = row__outcome(&topdown->worst)->bottleneck;
	const char *description = tree->nodes[node].description, *end = description;
	const char *hint = tree->nodes[node].lead ? tree->nodes[node].lead->hint : NULL;
	char *heading, buf[256];
	const char *label = topdown->nr_rows > 1 ? row__label(&topdown->worst, buf) : "";

	/* The first sentence; "e.g. " and "i.e. " end none. */
	while (*end && !(strstarts(end, ". ") && isupper(*skip_spaces(end + 1))))
		end++;
	for (int at = node; !hint && at >= 0; at = tree->nodes[at].parent)
		hint = node_name__hint(topdown__metric(tree, at)->name);
	heading = must_printf("Bottleneck%s%s", *label ? " of the worst, " : "", label);
	print_meaning(p, &topdown->worst, heading, topdown__metric(tree, node)->domain,
		      end - description, hint);
	free(heading);
	print_next_steps(p, topdown);
}

static bool has_finding(const struct findings *findings, enum check check)
{
	for (int i = 0; i < findings->nr; i++) {
		if (findings->items[i].check == check)
			return true;
	}
	return false;
}

static void advise_on_counters(const struct printer *p, const struct topdown *topdown)
{
	const struct topdown_outcome *outcome = row__outcome(&topdown->worst);

	if (has_finding(&topdown->result->findings, CHECK__MOSTLY_IDLE))
		return;
	if (has_finding(&topdown->result->findings, CHECK__MOSTLY_WAITING))
		print_step(p, topdown->trees,
			   "See what it waits for, with the right to sample the kernel",
			   PRINT__RECORD_SLEEPS, "--no-children");
	if (outcome->undecided && metric__overlaps(topdown__metric(topdown->worst.tree, 0)) &&
	    topdown->result->readings.kind != READINGS__SAMPLES)
		fputs(" The bottleneck is unknown: it takes the stalls of both sides.\n\n", p->out);
	else if (outcome->bottleneck >= 0)
		print_bottleneck(p, topdown);
	else if (outcome->undecided)
		fputs(" The bottleneck is unknown: it may be a node that has no value.\n\n",
		      p->out);
	else
		fputs(" No bottleneck: nothing is over its threshold.\n\n", p->out);
}

/* Returns whether the counters, if @counted, have something to add: not if it mostly waits. */
static bool advise_on_wall_clock(const struct printer *p, const struct topdown *wall, bool counted)
{
	const struct topdown_row row = { wall->trees, 0 };
	const struct location *l = p->location;
	int node = row__outcome(&row)->bottleneck;
	bool runs = counted && node <= WALL__KERNEL;
	bool no_locks = l && l->spans && !l->path->busy && !l->nr_locks;
	struct strbuf line = STRBUF_INIT;
	struct wall_times times;

	readings__get_wall_times(&wall->result->readings, 0, &times);
	if (node < 0) {
		fprintf(p->out, " No bottleneck: %s.\n\n",
			wall_times__are_idle(&times) ? "it was idle" : "no time was measured");
		return true;
	}
	print_meaning(p, &row, runs ? "Most of the time" : "Bottleneck", "the elapsed time",
		      strlen(row.tree->nodes[node].description),
		      runs ? NULL : wall_clock__hint(&times, node, no_locks));
	/* Only code that runs or asks for a wait can be found. */
	if (!runs && !p->locates && node != WALL__RUNNABLE &&
	    (p->command.workload || p->command.target)) {
		command__repeat(&p->command, &line, " stat --locate", /*stat=*/true);
		fprintf(p->out, " Find the code:\n  %s\n\n", line.buf);
		strbuf_release(&line);
	}
	return runs;
}

void printer__advice(const struct printer *p, const struct view *view)
{
	const struct topdown *counted = view__counted(view);

	if (view->wall && !advise_on_wall_clock(p, view->wall, counted))
		return;
	if (counted)
		advise_on_counters(p, counted);
}
