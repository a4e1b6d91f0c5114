// SPDX-License-Identifier: GPL-2.0
/* The one list: which samples go into it, and what its entries come to. */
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
#include "analysis/source/ledger.h"
#include "analysis/profile/samples.h"
#include "builtin.h"
#include "cmd/browse/annotate.h"
#include "cmd/browse/top.h"
#include "cmd/options/options.h"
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

struct browse browse;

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
	if (o->topdown == o->wall_clock || o->json || o->svg)
		return false;
	browse__enable();
	/* As in the table. */
	if (!name_list__has(typed, "children"))
		symbol_conf.cumulate_callchain = false;
	/* The name comes first, to be on the screen. The other keys are there to zoom into. */
	sort_order = sort_order ?: "sym,dso,comm";
	return true;
}

static void add_to_table(struct sample_table *t, int scope, const struct hist_weights *weights)
{
	for (int i = 0; weights && i < weights->nr; i++) {
		const struct hist_weight *weight = &weights->of[i];
		struct hit hit = browse.kinds[i].hit;

		if (!weight->squares)
			continue;
		hit.weight = weight->period;
		hit.squares = weight->squares;
		hit.samples = hist_weight__samples(weight);
		sample_table__add(t, scope, &hit);
	}
}

static int evaluate(struct hist_weights *const *parts, int nr, struct view *view)
{
	struct request request = {
		.topdown = !browse.rec.profile.wall_clock,
		.wall_clock = browse.rec.profile.wall_clock,
		.level = stat_config.topdown_level, .lenient = true,
	};
	struct sample_table t;

	sample_table__init(&t, &browse.rec, view);
	for (int i = 0; i < nr; i++)
		*array__add(t.r->scopes, t.r->nr_scopes) = (struct place){
			.name = must_strdup("a function"), .kind = SCOPE__FUNCTION,
		};
	sample_table__alloc(&t);
	add_to_table(&t, 0, browse.whole);
	for (int i = 0; i < nr; i++)
		add_to_table(&t, i + 1, parts[i]);
	return sample_table__evaluate(&t, &request, view);
}

int browse__evaluate(struct hist_weights *const *parts, int nr, struct view *view)
{
	int err;

	mutex_lock(&browse.lock);
	err = evaluate(parts, nr, view);
	mutex_unlock(&browse.lock);
	return err;
}

double browse__period(const struct hist_weights *weights)
{
	double period = 0;

	for (int i = 0; weights && i < weights->nr; i++) {
		if (browse.kinds[i].measures)
			period += weights->of[i].period;
	}
	return period;
}

static bool is_total(const struct sample_table *t, const struct evsel *evsel)
{
	int event = t->columns[evsel->core.idx];
	enum event_kind kind = event < 0 ? EVENT__CYCLES : t->r->events[event].id.kind;

	return kind == EVENT__CYCLES || kind == EVENT__XCLK || kind == EVENT__XCLK_ALONE ||
	       kind == EVENT__SLOTS || kind == EVENT__GENERAL_SLOTS;
}

static void find_kinds(void)
{
	struct sample_table t;
	struct view view = {};
	struct evsel *evsel;

	sample_table__init(&t, &browse.rec, &view);
	evlist__for_each_entry(browse.rec.session->evlist, evsel) {
		struct sample_kind *kind = array__add(browse.kinds, browse.nr_kinds);

		kind->hit.evsel = evsel;
		kind->measures = t.measures[evsel->core.idx];
		kind->taken = kind->measures || t.columns[evsel->core.idx] >= 0;
		kind->is_total = is_total(&t, evsel);
		if (kind->measures && !browse.list)
			browse.list = evsel;
	}
	sample_table__alloc(&t);
	sample_table__evaluate(&t, &(struct request){}, &view);
	view__exit(&view);
}

static bool has_level(const struct topdown *topdown, int level)
{
	for (int t = 0; topdown && t < topdown->nr_trees; t++) {
		const struct topdown_tree *tree = &topdown->trees[t];

		for (int node = 0; node < tree->nr_nodes; node++) {
			if (topdown__metric(tree, node)->level == level &&
			    !topdown__lacks(tree, node))
				return true;
		}
	}
	return false;
}

static int open_topdown(void)
{
	int level = stat_config.topdown_level ?: 1;

	if (browse__evaluate(NULL, 0, &browse.view))
		return -EINVAL;
	if (browse.list && has_level(browse.view.topdown, level))
		return 0;
	pr_err("The recording lacks the events of top-down%s. 'perf report --topdown%s' says how to record them.\n",
	       level > 1 ? " at that level" : "", level > 1 ? " --td-level 2" : "");
	return -EINVAL;
}

static struct evsel *find_clock(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel__is_clock(evsel))
			return evsel;
	}
	return NULL;
}

static int open_tree(struct evlist *evlist)
{
	struct evsel *clock = find_clock(evlist);

	if (analysis_options.topdown && analysis_options.wall_clock) {
		ui__error("--topdown and --wall-clock are a list each: give one at a time\n");
		return -EINVAL;
	}
	find_kinds();
	/* With no cycles, the clock is all that there is to show. */
	if (analysis_options.wall_clock || (clock && !browse.list))
		return browse__open_wall_clock(clock ?: browse.list);
	return open_topdown();
}

static int open_list(struct perf_session *session)
{
	struct winsize terminal;

	if (session->data && perf_data__is_pipe(session->data)) {
		pr_err("Shares need to know all events before the first sample, so they cannot be shown for a pipe. Record to a file.\n");
		return -EINVAL;
	}
	browse__close();
	browse.rec = (struct recording){
		.session = session, .model = analysis_options.model, .smt = analysis_options.smt,
	};
	if (open_tree(session->evlist))
		return -EINVAL;
	get_term_dimensions(&terminal);
	browse.narrow = isatty(STDOUT_FILENO) && terminal.ws_col < WIDE_TERMINAL;
	/* 'perf top' cuts its lines to that width even if they go to a file. */
	if (!session->data)
		browse.narrow = terminal.ws_col < WIDE_TERMINAL;
	/* The list is of the cycles of all groups and kinds of core, not of one encoding. */
	free(browse.list->name);
	browse.list->name = must_strdup(browse.rec.profile.wall_clock ? "time" : "cycles");
	evsel__hists(browse.list)->legend = browse.help;
	return 0;
}

int browse__open(struct perf_session *session)
{
	if (!browse.enabled)
		return 0;
	return open_list(session);
}

void browse__close(void)
{
	browse__forget_addresses();
	view__exit(&browse.view);
	recording__close(&browse.rec);
	map__zput(browse.nowhere);
	zfree(&browse.whole);
	zfree(&browse.kinds);
	browse.nr_kinds = 0;
	browse.list = NULL;
}

bool browse__see(const union perf_event *event, const struct perf_sample *sample)
{
	if (!browse.enabled)
		return false;
	recording__see(&browse.rec, event, sample);
	return sample->evsel && (evsel__is_ledger(sample->evsel, LEDGER__WAITS) ||
				 (evsel__is_ledger(sample->evsel, LEDGER__TIMES) &&
				  sample->tid == UINT32_MAX));
}

int browse__process_read(const struct perf_tool *tool __maybe_unused, union perf_event *event,
			 struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	browse__see(event, sample);
	return 0;
}

struct evsel *browse__list(struct evsel *evsel)
{
	return browse.list ?: evsel;
}

/**
 * struct addition - A sample on its way into the list.
 * @iter: A copy of @caller, for the sample as the list sees it.
 * @caller: What the command gave.
 * @kind: Of the sample.
 * @period: What it weighs.
 */
struct addition {
	struct hist_entry_iter iter;
	const struct hist_entry_iter *caller;
	int kind;
	double period;
};

static int add_weight(struct hist_entry_iter *iter, struct addr_location *al, bool single,
		      void *arg)
{
	struct addition *a = container_of(iter, struct addition, iter);
	double period = a->period;
	int err;

	mutex_lock(&browse.lock);
	err = hist_weights__add_sample(&iter->he->weights, browse.nr_kinds, a->kind, period);
	if (!err && single)
		err = hist_weights__add_sample(&browse.whole, browse.nr_kinds, a->kind, period);
	if (!err && single && iter->he->ms.sym && perf_hpp_list.sym)
		err = browse__add_address(al->map, iter->he->ms.sym, al->addr, a->kind, period);
	mutex_unlock(&browse.lock);
	if (err || !browse.kinds[a->kind].measures)
		return err;
	return a->caller->add_entry_cb(iter, al, single, arg);
}

int browse__add_as(struct hist_entry_iter *iter, struct addr_location *al, int max_stack, void *arg,
		   int kind, double period)
{
	struct addition a = { *iter, iter, kind, period };
	struct perf_sample sample;

	if (!browse.kinds[a.kind].taken)
		return 0;
	sample = *iter->sample;
	sample.evsel = browse.list;
	sample.period = browse.kinds[a.kind].measures ? period : 0;
	/* A chain is slow to resolve, and one of no weight would not show. */
	if (!sample.period && !symbol_conf.cumulate_callchain && !perf_hpp_list.parent)
		sample.callchain = NULL;
	a.iter.sample = &sample;
	a.iter.add_entry_cb = add_weight;
	return hist_entry_iter__add(&a.iter, al, max_stack, arg);
}

int browse__add(struct hist_entry_iter *iter, struct addr_location *al, int max_stack, void *arg)
{
	struct perf_sample *sample = iter->sample;

	if (!browse.enabled)
		return hist_entry_iter__add(iter, al, max_stack, arg);
	if (!browse.rec.profile.wall_clock)
		return browse__add_as(iter, al, max_stack, arg, sample->evsel->core.idx,
				      sample->period);
	if (!browse.rec.session->data)
		return browse_top__add_clock(iter, al, max_stack, arg);
	return profile__add(&browse.rec.profile, sample, al);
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

	if (al->filtered && !browse.rec.profile.wall_clock)
		return 0;
	return browse__add(&iter, al, /*max_stack=*/0, NULL);
}

static int has_short_name(const char *symbol, const char *name)
{
	char *brief = symbol_name__shorten(symbol);
	bool same = !strcmp(brief, name);

	free(brief);
	return same;
}

bool browse__is_named(const char *symbol, const char *name)
{
	if (!browse.enabled)
		return false;
	return has_short_name(symbol, name);
}

const struct finding *browse__doubt(const struct view *view)
{
	const struct findings *findings = &view->result->findings;

	for (int i = 0; i < findings->nr; i++) {
		if (findings->items[i].metric < 0 && findings->items[i].verdict != VERDICT__OK)
			return &findings->items[i];
	}
	return NULL;
}

/* A doubt about all the numbers goes before what they mean. */
static void write_help(void)
{
	const struct finding *doubt = browse__doubt(&browse.view);
	const struct profile *p = &browse.rec.profile;

	if (!p->wall_clock)
		scnprintf(browse.help, sizeof(browse.help),
			  "Shares in %% of %s +- a standard error; '?' marks a doubt. Press '?' for keys",
			  topdown__metric(browse.view.topdown->trees, 0)->domain);
	else if (p->has_waits)
		scnprintf(browse.help, sizeof(browse.help),
			  "Overhead is of the elapsed time, and states in %% of that. Press '?' for keys");
	else
		scnprintf(browse.help, sizeof(browse.help), "Running time only. Waits need %s",
			  browse.rec.session->data ? "'perf record --wall-clock'" : "-p or -t");
	if (doubt)
		scnprintf(browse.help, sizeof(browse.help), "%s [%s]: %s",
			  verdict__name(doubt->verdict), check__name(doubt->check), doubt->text);
}

static int evaluate_entries(void)
{
	struct hist_weights **parts = NULL;
	int nr = 0, err;

	for (struct rb_node *node = rb_first_cached(&evsel__hists(browse.list)->entries); node;
	     node = rb_next(node)) {
		struct hist_entry *he = rb_entry(node, struct hist_entry, rb_node);

		*array__add(parts, nr) = he->weights;
		he->scope = nr;
	}
	view__exit(&browse.view);
	err = browse__evaluate(parts, nr, &browse.view);
	free(parts);
	if (err)
		return err;
	write_help();
	return browse__add_columns(browse.view.topdown->trees);
}

int browse__update(void)
{
	return browse.list ? evaluate_entries() : 0;
}
