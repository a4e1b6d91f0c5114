// SPDX-License-Identifier: GPL-2.0
/* What a recording lacks for 'perf report', and the command that records it. */
#include <stdlib.h>
#include <string.h>
#include <linux/bits.h>

#include "analysis/core/result.h"
#include "analysis/print/command.h"
#include "analysis/print/print.h"
#include "analysis/profile/recording.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "cmd/options/cmdline.h"
#include "cmd/options/options.h"
#include "cmd/samples/topdown.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "record.h"
#include "strbuf.h"
#include "util/session.h"

bool view__has_level(const struct view *view, int level)
{
	for (int t = 0; view->topdown && t < view->topdown->nr_trees; t++) {
		const struct topdown_tree *tree = &view->topdown->trees[t];

		for (int node = 0; node < tree->nr_nodes; node++) {
			if (topdown__metric(tree, node)->level == level &&
			    !topdown__lacks(tree, node))
				return true;
		}
	}
	return false;
}

static void note_level(void *data, const char *name, const char *value)
{
	int *level = data;

	if (!strcmp(name, "td-level"))
		*level = atoi(value);
	else if (!strcmp(name, "topdown"))
		*level = *level ?: 1;
}

/* The levels that 'perf record --topdown' was asked for, or 0. */
static int recorded_level(struct perf_session *session)
{
	const struct perf_env *env = perf_session__env(session);
	int level = 0;

	cmdline__read(env->nr_cmdline, env->cmdline_argv, "record", record_options, note_level,
		      &level);
	return level;
}

/* The attributes say how the call chains were taken, whichever options led to that. */
static void add_call_graph(struct strbuf *words, struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		const struct perf_event_attr *attr = &evsel->core.attr;

		if (!evsel__has_callchain(evsel))
			continue;
		if (attr->sample_type & PERF_SAMPLE_STACK_USER)
			strbuf_addf(words, " --call-graph dwarf,%u", attr->sample_stack_user);
		else if (evsel__has_branch_callstack(evsel))
			strbuf_addstr(words, " --call-graph lbr");
		else
			strbuf_addstr(words, " -g");
		return;
	}
}

static void print_command(struct perf_session *session, const struct command *command, int level,
			  const char *option)
{
	struct strbuf words = STRBUF_INIT, line = STRBUF_INIT;

	if (analysis_options.wall_clock)
		strbuf_addstr(&words, " record -e cpu-clock");
	else
		strbuf_addf(&words, " record --topdown%s", level > 1 ? " --td-level 2" : "");
	strbuf_addstr(&words, option);
	add_call_graph(&words, session->evlist);
	command__repeat(command, &line, words.buf, /*stat=*/false);
	pr_err(" Record it with:\n  %s\n", line.buf);
	strbuf_release(&line);
	strbuf_release(&words);
}

void advise_on_waits(const struct command *command, const char *problem)
{
	struct strbuf line = STRBUF_INIT;
	struct command own = *command;

	/* It is for a program, not for CPUs. */
	if (own.target && (strstr(own.target, " -a") || strstr(own.target, " -C ")))
		own = (struct command){};
	command__repeat(&own, &line, " record --wall-clock", /*stat=*/false);
	pr_err("%s Record the wall clock with:\n  %s\n", problem, line.buf);
	strbuf_release(&line);
}

int advise_on_keys(const struct recording *rec, const struct command *command)
{
	static const struct {
		enum scope_kind kind;
		u64 field;
		const char *name, *option;
	} needs[] = {
		{ SCOPE__CPU, PERF_SAMPLE_CPU, "CPU", " --sample-cpu" },
		{ SCOPE__CGROUP, PERF_SAMPLE_CGROUP, "cgroup", " --all-cgroups" },
		{ SCOPE__TIME, PERF_SAMPLE_TIME, "time", " --timestamp" },
	};
	u64 fields = evlist__combined_sample_type(rec->evlist);

	if (rec->trace)
		fields = PERF_SAMPLE_CPU | PERF_SAMPLE_TIME;
	for (size_t i = 0; i < ARRAY_SIZE(needs); i++) {
		if (!(rec->profile.keys & BIT(needs[i].kind)) || fields & needs[i].field)
			continue;
		pr_err("The samples do not say their %s.", needs[i].name);
		print_command(rec->session, command, recorded_level(rec->session), needs[i].option);
		return -1;
	}
	return 0;
}

static void say_lacks(struct perf_session *session, const struct command *command,
		      const struct cpu_model *model, const char *what, int level)
{
	pr_err("The recording lacks %s on %s.", what, model->name);
	if (recorded_level(session) < level)
		print_command(session, command, level, "");
	else
		pr_err(" It is one of --topdown, so its machine could not sample them, or is another CPU than %s: give --cpu-model then.\n",
		       model->id);
}

int advise_on_events(struct perf_session *session, const struct command *command,
		     const struct view *view)
{
	const struct readings *r = &view->result->readings;
	const struct topdown_tree *tree;

	/* An event that is not of the cores comes after any that are. */
	if (!r->nr_events || !event_id__is_core(&r->events->id)) {
		pr_err("The recording has no hardware events: top-down needs a machine with a PMU.");
		print_command(session, command, 1, "");
		return -1;
	}
	if (!view->topdown) {
		pr_err("perf has no top-down metrics for %s.\n", r->model.id);
		print_model_needed("Is it another CPU?");
		return -1;
	}
	if (!view__has_level(view, 1)) {
		say_lacks(session, command, &r->model, "the events of top-down", 1);
		return -1;
	}
	if (view->topdown->level > 1 && !view__has_level(view, 2)) {
		say_lacks(session, command, &r->model, "the events of level 2", 2);
		return -1;
	}
	tree = topdown__busiest(view->topdown).tree;
	for (int node = 0; node < tree->nr_nodes; node++) {
		if (tree->nodes[node].parent < 0 && topdown__lacks(tree, node)) {
			say_lacks(session, command, &r->model, "some events of top-down", 1);
			break;
		}
	}
	return 0;
}
