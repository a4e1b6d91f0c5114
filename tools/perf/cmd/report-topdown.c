// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "analysis-session.h"
#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/core/stacks.h"
#include "analysis/output/svg.h"
#include "analysis/source/recording.h"
#include "analysis/tree/topdown.h"
#include "builtin.h"
#include "callchain.h"
#include "cmdline.h"
#include "debug.h"
#include "evlist.h"
#include "hist.h"
#include "record.h"
#include "sort.h"
#include "strbuf.h"
#include "symbol.h"
#include "topdown-samples.h"
#include "util/session.h"

struct report_analysis {
	struct recording rec;
	struct grouping grouping;
};

int report_analysis__new(struct report_analysis **analysis, bool *use_stdio)
{
	struct analysis_options *options = &analysis_options;
	struct report_analysis *a;
	unsigned int keys;
	char *unknown;

	options->topdown |= options->json || options->svg || options->td_all || options->td_top ||
			    stat_config.topdown_level || *options->model.id || options->smt;
	if (!options->topdown)
		return 0;
	sort_order = sort_order ?: "dso,symbol";
	keys = sort_keys__parse(sort_order, &unknown);
	if (unknown)
		pr_err("--topdown cannot sort by '%s'; it takes symbol, srcline, dso, comm, pid, cgroup and cpu\n",
		       unknown);
	free(unknown);
	if (unknown || analysis_options__check(options, BIT_ULL(USES__REPORT)) ||
	    analysis_options__check_files(options, input_name ?: "perf.data", "/proc/self/fd/1"))
		return -1;
	a = must_alloc(1, sizeof(*a));
	a->grouping.keys = keys;
	a->rec.profile.keys = keys;
	a->rec.profile.chains = options->svg;
	a->rec.model = options->model;
	a->rec.smt = options->smt;
	*analysis = a;
	*use_stdio = true;
	symbol_conf.cumulate_callchain = false;
	symbol_conf.event_group = false;
	symbol_conf.report_hierarchy = false;
	return 0;
}

void report_analysis__delete(struct report_analysis *a)
{
	if (a)
		recording__close(&a->rec);
	free(a);
}

void report_analysis__start(struct report_analysis *a, struct perf_session *session, int max_stack)
{
	a->rec.session = session;
	a->rec.profile.max_stack = max_stack;
	a->rec.profile.needs_parent = perf_hpp_list.parent;
	a->rec.profile.chains |= perf_hpp_list.parent;
}

int report_analysis__add(struct report_analysis *a, struct perf_sample *sample,
			 struct addr_location *al)
{
	return profile__add(&a->rec.profile, sample, al);
}

static int print_record_command(const struct command *command, const char *problem,
				const char *options)
{
	char *words = must_printf(" record --topdown%s", options);
	struct strbuf line = STRBUF_INIT;

	command__repeat(command, &line, words, /*stat=*/false);
	pr_err("%s Record it with:\n  %s\n", problem, line.buf);
	strbuf_release(&line);
	free(words);
	return -1;
}

static int check_recording(const struct analysis_session *s, struct evlist *evlist)
{
	const struct topdown *topdown = s->view.topdown;
	const struct command *command = &s->printer.command;
	u64 has = evlist__combined_sample_type(evlist);
	bool known[TOPDOWN__MAX_LEVEL + 1] = {};

	if (!topdown && s->view.result->readings.nr_events) {
		pr_err("perf has no top-down metrics for %s.\n", s->view.result->readings.model.id);
		print_model_needed("Is it another CPU?");
		return -1;
	}
	for (int t = 0; topdown && t < topdown->nr_trees; t++) {
		for (int node = 0; node < topdown->trees[t].nr_nodes; node++)
			known[topdown__metric(&topdown->trees[t], node)->level] |=
				!topdown__lacks(&topdown->trees[t], node);
	}
	if (!known[1])
		return print_record_command(command,
					    s->view.result->readings.nr_events ?
					    "The recording lacks the events of top-down." :
					    "The recording has no hardware events: it needs a machine with a PMU.",
					    "");
	if (topdown->level > 1 && !known[2])
		return print_record_command(command, "The recording lacks the events of level 2.",
					    " --td-level 2");
	if (strcasestr(sort_order, "cpu") && !(has & PERF_SAMPLE_CPU))
		return print_record_command(command, "The samples do not say their CPU.",
					    " --sample-cpu");
	if (strcasestr(sort_order, "cg") && !(has & PERF_SAMPLE_CGROUP))
		return print_record_command(command, "The samples do not say their cgroup.",
					    " --all-cgroups");
	if (!s->view.result->readings.scopes->samples) {
		pr_err("There are no samples: the run was too short, or the filters leave none.\n");
		return -1;
	}
	for (int node = 0; node < topdown->trees->nr_nodes; node++) {
		if (topdown->trees->nodes[node].parent < 0 &&
		    topdown__lacks(topdown->trees, node)) {
			print_record_command(command,
					     "The recording lacks some events of top-down.", "");
			break;
		}
	}
	return 0;
}

static int draw(struct report_analysis *a, const struct analysis_session *s)
{
	struct stacks stacks = {};
	struct view boxes = {};
	int status = recording__stacks(&a->rec, &s->reader.request, &stacks, &boxes);
	struct picture picture = {
		.title = s->printer.command.title ?: "the recording",
		.topdown = stacks.nr ? boxes.topdown : s->view.topdown,
		.stacks = &stacks,
	};

	if (!status)
		status = svg__write(analysis_options.svg, &picture);
	view__exit(&boxes);
	stacks__exit(&stacks);
	return status;
}

int report_analysis__print(struct report_analysis *a)
{
	struct perf_session *session = a->rec.session;
	struct perf_env *env = perf_session__env(session);
	struct perf_stat_config config = {
		.json_output = analysis_options.json, .topdown_level = stat_config.topdown_level,
		.no_shadow_metrics = true,
	};
	struct analysis_session s = {};
	int status;

	analysis_session__init(&s, &analysis_options, &config, /*flat=*/false);
	s.printer.out = stdout;
	s.printer.layout = LAYOUT__FUNCTIONS;
	s.printer.can_rerun = false;
	s.printer.host = env->hostname;
	s.reader.request.by_scope = analysis_options.json;
	s.reader.request.lenient = true;
	command__from_words(&s.printer.command, env->nr_cmdline, env->cmdline_argv, "record",
			    record_options);
	status = recording__view(&a->rec, &s.reader.request, &a->grouping, &s.view) ?:
		 check_recording(&s, session->evlist);
	if (!status)
		printer__view(&s.printer, &s.view);
	if (!status && analysis_options.svg)
		status = draw(a, &s);
	analysis_session__exit(&s);
	return status ? EXIT_FAILURE : 0;
}
