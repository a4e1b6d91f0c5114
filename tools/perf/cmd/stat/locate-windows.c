// SPDX-License-Identifier: GPL-2.0
/*
 * --locate with a PMU, in one run. The command's own events count for all of it. Beside them, each
 * deeper level of the bottleneck is counted for one window while level 1 holds still, and then the
 * bottleneck's event is sampled.
 */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/measure/drilldown.h"
#include "analysis/measure/host.h"
#include "analysis/measure/window.h"
#include "analysis/source/readings-evlist.h"
#include "cmd/stat/live-state.h"
#include "evlist.h"
#include "evsel.h"
#include "target.h"
#include "thread_map.h"
#include "time-utils.h"

static struct {
	const struct stat_command *command;
	struct evlist *deep, *sampled;
	struct view view;		/* of the last window, with the events of @deep */
	struct window *window;
	struct drilldown drill;
	const struct topdown_tree *tree;	/* the path's; NULL until a window has shown it */
	double least[TOPDOWN__MAX_NODES], most[TOPDOWN__MAX_NODES];
	const char *moved, *node;	/* the last that drifted, and that of @sampled */
	const char *last;		/* once @done, the bottleneck; or empty */
	u64 ticked_at;
	int error;			/* why a window could not be opened */
	bool done, added, unlike;
} w;

bool windows__start(struct live *live)
{
	struct request request = {
		.topdown = true, .level = live->deepest, .models = &live->session.models,
	};
	struct plan plan = live__plan(live);
	struct readings *r;
	int err;

	if (!live->host.per_task || stat_config.aggr_mode != AGGR_GLOBAL || stat_config.ctl_fd >= 0)
		return false;
	w.command = &live->command;
	w.deep = evlist__new();
	if (!w.deep)
		out_of_memory();

	/* Before the run, whose end perf must not be too busy to see. */
	err = host__add_events(w.deep, &plan, &request);
	plan__exit(&plan);
	window__prepare(w.deep, w.command->target);
	r = view__renew(&w.view);
	readings__describe_host(r, &stat_config);
	readings__add_evlist(r, w.deep, /*config=*/NULL, /*env=*/NULL);
	if (err || view__prepare(&w.view, &request))
		return false;
	stat_result__prepare(w.view.result, /*checked=*/false);
	return true;
}

static void judge(void)
{
	drilldown__prune(&w.drill, w.view.topdown);
	view__evaluate(&w.view);
}

/* Take in level 1 of the counts in hand. False if it is not as it has been along the path. */
static bool is_steady(void)
{
	bool steady = true;

	for (int node = 0; node < w.tree->nr_nodes; node++) {
		double share = topdown__value(w.tree, node, 0)->value;

		if (w.tree->nodes[node].parent >= 0)
			continue;
		w.least[node] = fmin(w.least[node], share);
		w.most[node] = fmax(w.most[node], share);
		if (w.most[node] - w.least[node] > 100 * DRILLDOWN__MAX_DRIFT) {
			w.moved = topdown__metric(w.tree, node)->name;
			steady = false;
		}
	}
	return steady;
}

static void start_path(void)
{
	window__forget(w.window);
	w.drill = (struct drilldown){};
	judge();
	w.tree = w.view.topdown->worst.tree;
	for (int node = 0; node < w.tree->nr_nodes; node++) {
		w.least[node] = NAN;
		w.most[node] = NAN;
	}
	is_steady();
}

/* Of a target, not the children that it had before: the command's events do not count those. */
static int list_threads(struct recorder *recorder, int **tids)
{
	const struct target *target = w.command->target;
	struct perf_thread_map *threads;
	int nr = 0;

	if (!target__has_task(target))
		return recorder__threads(recorder, tids);
	threads = thread_map__new_str(target->pid, target->tid, /*all_threads=*/false);
	while (threads && nr < perf_thread_map__nr(threads)) {
		int tid = perf_thread_map__pid(threads, nr);

		*array__add(*tids, nr) = tid;
	}
	perf_thread_map__put(threads);
	return nr;
}

/* Go down until a level needs events. Returns how many were opened, or -errno. */
static int descend(struct recorder *recorder)
{
	int *tids = NULL, nr_tids = list_threads(recorder, &tids), opened;

	do {
		bool *wanted = drilldown__events(&w.drill, w.view.topdown, w.drill.depth);

		opened = window__open(w.window, wanted, w.tree->binder.pmu, tids, nr_tids);
		free(wanted);
		judge();
	} while (!opened && drilldown__advance(&w.drill, w.view.topdown));
	free(tids);
	return opened;
}

static void sample(struct recorder *recorder, bool precise)
{
	const char *node;

	evlist__put(w.sampled);
	w.sampled = host__sampled_event(w.view.topdown, precise, &node);
	if (node && !recorder__sample(recorder, w.sampled))
		w.node = node;
}

bool windows__tick(struct recorder *recorder)
{
	int opened, node;

	if (!w.window) {
		w.window = window__new(&w.view.result->readings, *w.command->evlist);
		w.ticked_at = rdclock();
	}
	/* Signals, and the workload's end, bring ticks of their own. */
	if (w.done || rdclock() - w.ticked_at < WINDOWS__TICK_MS * NSEC_PER_MSEC)
		return !w.done;
	w.ticked_at = rdclock();
	if (!window__read(w.window))
		return true;

	judge();
	if (w.view.topdown->worst.tree != w.tree || !is_steady()) {
		/* It may be starting up: go on only once a second window agrees with this one. */
		start_path();
		return true;
	}
	opened = descend(recorder);
	if (opened > 0)
		return true;
	if (opened < 0 && w.drill.depth) {
		w.drill.depth--;
		judge();
	}
	w.error = -opened;
	w.done = true;
	node = row__outcome(&w.view.topdown->worst)->bottleneck;
	w.last = node < 0 ? "" : topdown__metric(w.tree, node)->name;
	sample(recorder, /*precise=*/true);
	if (!w.node)
		sample(recorder, /*precise=*/false);
	return false;
}

/* Fit the tree to the path that was taken. The levels to @level stay whole. */
static void prune(struct topdown *topdown, int level)
{
	struct readings *r = &topdown->result->readings;

	drilldown__prune(&w.drill, topdown);
	for (int t = 0; t < topdown->nr_trees; t++) {
		struct topdown_tree *tree = &topdown->trees[t];

		for (int node = 0; node < tree->nr_nodes; node++) {
			if (topdown__metric(tree, node)->level <= level)
				tree->nodes[node].skipped = false;
			else if (strcmp(tree->binder.pmu, w.tree->binder.pmu))
				tree->nodes[node].skipped = true;
		}
	}
	for (int i = 0; i < r->nr_events; i++)
		r->events[i].in_window = window__has(w.window, r->events[i].evsel);
}

void windows__deepen_tree(struct live *live)
{
	struct analysis_session *s = &live->session;
	int level = s->reader.request.level;

	if (!w.tree)
		return;
	/* A level that was cut off is left out. */
	if (!w.done && w.drill.depth)
		w.drill.depth--;
	window__load_whole(w.window);
	judge();
	w.unlike = !is_steady();
	if (w.unlike || w.drill.depth < level)
		return;
	w.added = window__add_events(w.window, *w.command->evlist);
	s->reader.request.level = w.drill.depth + 1;
	view__exit(&s->view);
	if (!runner__read(live, &s->view, /*tally=*/false))
		prune(s->view.topdown, level);
}

static void explain_depth(const struct topdown *topdown)
{
	struct findings *findings = &topdown->result->findings;
	const struct topdown_tree *tree = topdown->worst.tree;
	int node = row__outcome(&topdown->worst)->bottleneck;
	const char *name;

	if (w.added)
		findings__report(findings, CHECK__MULTIPLEXED, VERDICT__OK,
				 "what is below level 2 was counted in windows, whose level 1 was that of the whole run to %.0f points",
				 100 * DRILLDOWN__MAX_DRIFT);
	if (node < 0 || topdown__metric(tree, node)->level < topdown->level ||
	    topdown->level == w.view.topdown->level ||
	    !(tree->nodes[node].has_children || tree->nodes[node].lead))
		return;
	name = topdown__metric(tree, node)->name;
	if (w.unlike || (w.moved && !w.done))
		findings__report(findings, CHECK__PHASES, VERDICT__OK,
				 "%s moved by over %.0f points during the run, so nothing is given below %s",
				 w.moved, 100 * DRILLDOWN__MAX_DRIFT, name);
	else if (!w.done || w.error)
		findings__report(findings, CHECK__LEFT_OUT, VERDICT__OK,
				 "nothing was counted below %s: %s. --drilldown takes a run for each level",
				 name, w.error && w.error != ESRCH ? strerror(w.error) :
								     "the run was too short");
	else if (strcmp(w.last, name))
		findings__report(findings, CHECK__PHASES, VERDICT__OK,
				 "the windows had another bottleneck, so nothing is given below %s",
				 name);
}

void windows__report(const struct topdown *topdown, struct location *location)
{
	const struct topdown_tree *tree = topdown->worst.tree;

	explain_depth(topdown);
	if (!w.node || w.unlike || !location->trace ||
	    strcmp(tree->binder.pmu, w.tree->binder.pmu))
		return;
	/* The whole run may have another bottleneck than the windows had. */
	for (int node = row__outcome(&topdown->worst)->bottleneck; node >= 0;
	     node = tree->nodes[node].parent) {
		if (!strcmp(topdown__metric(tree, node)->name, w.node))
			location__add_counter(location, 0, evsel__name(evlist__first(w.sampled)),
					      w.node);
	}
}
