// SPDX-License-Identifier: GPL-2.0
/* The hooks of report, annotate and top: setting the list up, and taking samples. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <linux/zalloc.h>

#include "addr_location.h"
#include "analysis/base/alloc.h"
#include "analysis/base/names.h"
#include "analysis/core/result.h"
#include "builtin.h"
#include "cmd/browse/state.h"
#include "cmd/options/options.h"
#include "cmd/samples/topdown.h"
#include "data.h"
#include "debug.h"
#include "evlist.h"
#include "hist.h"
#include "map.h"
#include "sample.h"
#include "sort.h"
#include "stat.h"
#include "symbol.h"
#include "term.h"
#include "util/annotate.h"
#include "util/session.h"

/* With fewer columns, shares with decimals would leave no room for a name. */
#define WIDE_TERMINAL	110

void browse__enable(void)
{
	browse.enabled = true;
	mutex_init(&browse.lock);
	annotate_opts.add_column = browse__annotate;
	symbol_conf.event_group = false;
	if (symbol_conf.report_hierarchy)
		pr_warning("--hierarchy has no effect on a list with top-down columns\n");
	symbol_conf.report_hierarchy = false;
}

bool browse__enabled(void)
{
	return browse.enabled;
}

void browse__enable_for_annotate(void)
{
	const struct analysis_options *o = &analysis_options;

	if (o->topdown || o->wall_clock || stat_config.topdown_level || *o->model.id || o->smt)
		browse__enable();
}

bool browse__enable_for_report(const char *typed)
{
	const struct analysis_options *o = &analysis_options;

	if (!typed || !name_list__has(typed, "tui") || name_list__has(typed, "stdio"))
		return false;
	/* As in plain 'perf report', a pipe at either end turns the browser off. */
	if (!isatty(STDOUT_FILENO) || !strcmp(input_name ?: "", "-"))
		return false;
	if (o->topdown == o->wall_clock)
		return false;
	if (o->json || o->svg || o->firefox || o->folded || o->sites || o->region) {
		pr_warning("# The browser has no --locate, --region, --json or exports\n");
		return false;
	}
	browse__enable();
	/* As in the table. */
	if (!name_list__has(typed, "children"))
		symbol_conf.cumulate_callchain = false;
	/* The name comes first, to be on the screen. The other keys are there to zoom into. */
	sort_order = sort_order ?: "sym,dso,comm";
	return true;
}

/* An empty view says what the events are. It makes them the profile's measures, in their order. */
static int find_roles(void)
{
	const struct readings *r;

	if (browse__evaluate(NULL, 0, &browse.view))
		return -EINVAL;
	r = &browse.view.result->readings;
	browse.nr_kinds = evlist__nr_entries(browse.rec.evlist);
	browse.roles = must_alloc(browse.nr_kinds + WALL__NR_NODES, sizeof(*browse.roles));
	for (int i = 0; i < r->nr_events; i++) {
		enum role *role = &browse.roles[r->events[i].evsel->core.idx];
		enum event_kind kind = r->events[i].id.kind;

		*role = kind == EVENT__CYCLES ? ROLE__SIZE : ROLE__PART;
		if (kind == EVENT__XCLK || kind == EVENT__XCLK_ALONE || kind == EVENT__SLOTS ||
		    kind == EVENT__GENERAL_SLOTS)
			*role = ROLE__TOTAL;
		if (kind == EVENT__CYCLES && !browse.list)
			browse.list = r->events[i].evsel;
	}
	return 0;
}

static int open_wall_clock(struct evsel *list)
{
	struct profile *p = &browse.rec.profile;
	char *unknown;

	if (!list) {
		pr_err("The recording has neither a clock nor cycles. Record it with 'perf record --wall-clock'.\n");
		return -EINVAL;
	}
	browse.list = list;
	for (browse.nr_kinds = 0; browse.nr_kinds < WALL__NR_NODES; browse.nr_kinds++)
		browse.roles[browse.nr_kinds] = ROLE__SIZE;
	p->nr_measures = 0;
	profile__measure(p, NULL);
	browse.rec.chains = true;
	/* The list may have keys that a profile lacks. */
	p->keys = BIT(SCOPE__THREAD) | sort_keys__parse(sort_order ?: "", &unknown);
	free(unknown);
	return 0;
}

static int open_tree(struct evlist *evlist)
{
	int level = stat_config.topdown_level ?: 1;
	struct evsel *evsel, *clock = NULL;

	if (analysis_options.topdown && analysis_options.wall_clock) {
		ui__error("--topdown and --wall-clock are a list each: give one at a time\n");
		return -EINVAL;
	}
	if (find_roles())
		return -EINVAL;
	evlist__for_each_entry(evlist, evsel) {
		if (!clock && evsel__is_clock(evsel))
			clock = evsel;
	}
	/* With no cycles, the clock is all that there is to show. */
	if (analysis_options.wall_clock || (clock && !browse.list))
		return open_wall_clock(clock ?: browse.list);
	if (browse.list && view__has_level(&browse.view, level))
		return 0;
	pr_err("The recording lacks the events of top-down%s. 'perf report --topdown%s' says how to record them.\n",
	       level > 1 ? " at that level" : "", level > 1 ? " --td-level 2" : "");
	return -EINVAL;
}

int browse__open(struct perf_session *session)
{
	struct winsize terminal;

	if (!browse.enabled)
		return 0;
	if (session->data && perf_data__is_pipe(session->data)) {
		pr_err("Shares need to know all events before the first sample, so they cannot be shown for a pipe. Record to a file.\n");
		return -EINVAL;
	}
	if (!session->data)
		perf_env__read_pmu_mappings(perf_session__env(session));
	browse__close();
	browse.stacks = stacks__new(LINES__ALL);
	browse.rec = (struct recording){
		.profile.stacks = browse.stacks, .session = session, .evlist = session->evlist,
		.model = analysis_options.model, .smt = analysis_options.smt,
	};
	if (open_tree(session->evlist))
		return -EINVAL;
	get_term_dimensions(&terminal);
	/* 'perf top' cuts its lines to that width even if they go to a file. */
	browse.narrow = (isatty(STDOUT_FILENO) || !session->data) &&
			terminal.ws_col < WIDE_TERMINAL;
	/* The list is of the cycles of all groups and kinds of core, not of one encoding. */
	free(browse.list->name);
	browse.list->name = must_strdup(browse__is_time() ? "time" : "cycles");
	evsel__hists(browse.list)->legend = browse.help;
	return 0;
}

struct recording *browse__start(void)
{
	if (!browse.enabled)
		return NULL;
	recording__start(&browse.rec, browse.rec.session);
	return &browse.rec;
}

int browse__finish(void)
{
	if (!browse.enabled || !browse__is_time())
		return 0;
	if (recording__finish(&browse.rec))
		return -EINVAL;
	recording__blame(&browse.rec);
	browse__add_profile(&browse.rec);
	return 0;
}

void browse__close(void)
{
	for (int i = 0; i < browse.nr_addresses; i++) {
		free(browse.addresses[i].weights);
		map__put(browse.addresses[i].map);
	}
	while (browse.nr_stand_ins)
		map__put(browse.stand_ins[--browse.nr_stand_ins]);
	view__exit(&browse.view);
	recording__close(&browse.rec);
	stacks__delete(browse.stacks);
	index__exit(&browse.address_index);
	zfree(&browse.addresses);
	zfree(&browse.stand_ins);
	zfree(&browse.whole);
	zfree(&browse.roles);
	browse.stacks = NULL;
	browse.list = NULL;
	browse.nr_addresses = 0;
}

int browse__see(const struct perf_tool *tool __maybe_unused, union perf_event *event,
		struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	if (browse.enabled)
		recording__see(&browse.rec, event, sample);
	return 0;
}

struct evsel *browse__list(struct evsel *evsel)
{
	return browse.list ?: evsel;
}

int browse__add(struct hist_entry_iter *iter, struct addr_location *al, int max_stack, void *arg)
{
	struct perf_sample *sample = iter->sample;
	int kind = sample->evsel->core.idx;

	if (!browse.enabled)
		return hist_entry_iter__add(iter, al, max_stack, arg);
	if (browse__is_time() && browse.rec.reader)
		recording__add(&browse.rec, sample, al);
	/* Time is added later: that of a file from its profile, a process's from the recorder. */
	if (browse__is_time() && (browse.rec.reader || browse.rec.has_waits))
		return 0;
	if (browse__is_time())
		kind = sample->cpumode == PERF_RECORD_MISC_KERNEL ? WALL__KERNEL : WALL__USER;
	return browse__add_as(iter, al, max_stack, arg, kind, sample->period, /*frame=*/NULL);
}

static int count_address(struct hist_entry_iter *iter, struct addr_location *al,
			 bool single __maybe_unused, void *arg __maybe_unused)
{
	return hist_entry__inc_addr_samples(iter->he, iter->sample, al->addr);
}

int browse__add_for_annotate(struct perf_sample *sample, struct addr_location *al)
{
	struct hist_entry_iter iter = {
		.sample = sample, .ops = &hist_iter_normal, .add_entry_cb = count_address,
	};

	if (al->filtered && !browse__is_time())
		return 0;
	return browse__add(&iter, al, /*max_stack=*/0, NULL);
}

bool browse__is_named(const char *symbol, const char *name)
{
	char *brief = browse.enabled ? symbol_name__shorten(symbol) : NULL;
	bool same = brief && !strcmp(brief, name);

	free(brief);
	return same;
}
