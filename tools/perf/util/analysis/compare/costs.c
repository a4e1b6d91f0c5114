// SPDX-License-Identifier: GPL-2.0
#include "analysis/compare/costs.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/compare/digest.h"
#include "analysis/core/result.h"
#include "analysis/profile/recording.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "data.h"
#include "dso.h"
#include "evlist.h"
#include "evsel.h"
#include "strbuf.h"
#include "strlist.h"
#include "symbol.h"
#include "util/session.h"

/* Time that was not sampled, such as that of a wait, is as sure as if it had been this often. */
#define RESOLUTION_NS 1e6

/* One recording, while it is added. */
struct reading {
	struct costs *costs;
	struct recording *rec;
	struct view view;
	int *spots;		/* by scope of the view */
	int *functions;		/* by spot, plus 1; 0 until it is looked up */
	int *frames;		/* by spot; room for one chain */
	double scale;		/* from the weight of a hit to a cost */
};

static const char *intern(struct costs *costs, const char *text)
{
	struct str_node *node;

	if (!costs->names)
		costs->names = strlist__new(NULL, NULL);
	if (!costs->names)
		return COST__UNNAMED;
	node = strlist__find(costs->names, text);
	if (!node && !strlist__add(costs->names, text))
		node = strlist__find(costs->names, text);
	return node ? node->s : COST__UNNAMED;
}

static bool has_build_ids(struct perf_session *session)
{
	struct evsel *evsel;

	evlist__for_each_entry(session->evlist, evsel) {
		if (evsel->core.attr.build_id)
			return true;
	}
	return perf_header__has_feat(&session->header, HEADER_BUILD_ID);
}

static int image_of(struct costs *costs, const struct recording *rec, struct map *map)
{
	struct stat file;

	for (int i = 0; i < costs->nr_images; i++) {
		if (image__is(&costs->images[i], map))
			return i;
	}
	if (fstat(perf_data__fd(rec->session->data), &file) || !S_ISREG(file.st_mode))
		file.st_mtime = 0;
	image__init(array__add(costs->images, costs->nr_images), map, file.st_mtime,
		    has_build_ids(rec->session));
	return costs->nr_images - 1;
}

static int function_at(struct costs *costs, const struct recording *rec, int at)
{
	const struct spot *spot = &rec->profile.spots[at];
	struct cost key = { .image = image_of(costs, rec, spot->map) };
	char *name = function_name__bare(spot->sym ? spot->sym->name : COST__UNNAMED);
	const struct image_symbol *symbol = NULL;

	if (spot->sym)
		symbol = image__symbol_at(&costs->images[key.image], spot->sym->start);
	key.name = intern(costs, name);
	key.source = intern(costs, symbol ? symbol->source : "");
	free(name);
	return index__findnew(&costs->index, costs->functions, costs->nr_functions, &key, runs);
}

static int cached_function(struct reading *r, int spot)
{
	if (!r->functions[spot])
		r->functions[spot] = function_at(r->costs, r->rec, spot) + 1;
	return r->functions[spot] - 1;
}

static bool in_kernel(const struct spot *spot)
{
	return spot->dso && dso__kernel(spot->dso);
}

/*
 * A wait goes to the code that asked for it, if that has a name. Time in the kernel is spread over
 * many functions, of which the user changed none, so it goes to the one that entered the kernel:
 * even a chain by frame pointers has that.
 */
static int charged_spot(const struct profile *p, const struct hit *hit)
{
	int spot = hit->spot, asker = profile__function(p, hit);

	if (p->wall_clock && hit->state >= WALL__BLOCKED && p->spots[asker].sym)
		return asker;
	while (p->wall_clock && spot >= 0 && in_kernel(&p->spots[spot]))
		spot = p->spots[spot].caller;
	return spot < 0 ? hit->spot : spot;
}

static bool is_cost(const struct costs *costs, const struct hit *hit)
{
	if (costs->wall_clock)
		return hit->state != WALL__RUNNABLE && hit->state != WALL__THROTTLED;
	return costs->measures && strlist__has_entry(costs->measures, evsel__name(hit->evsel));
}

int costs__function_of(struct costs *costs, const struct recording *rec, const struct hit *hit)
{
	if (!is_cost(costs, hit))
		return -1;
	return function_at(costs, rec, charged_spot(&rec->profile, hit));
}

int costs__find_node(const struct costs *costs, const char *name)
{
	for (int i = 0; i < costs->nr_nodes; i++) {
		if (!strcmp(costs->nodes[i].name, name))
			return i;
	}
	return -1;
}

static void add_nodes(struct costs *costs, const struct topdown_tree *tree)
{
	for (int node = 0; node < tree->nr_nodes; node++) {
		const char *name = topdown__metric(tree, node)->name;
		int parent = tree->nodes[node].parent;

		if (costs__find_node(costs, name) >= 0)
			continue;
		if (parent >= 0)
			parent = costs__find_node(costs, topdown__metric(tree, parent)->name);
		*array__add(costs->nodes, costs->nr_nodes) =
			(struct cost_node){ intern(costs, name), parent };
	}
}

static struct node_cost *nodes_of(struct costs *costs, int function)
{
	struct cost *cost = &costs->functions[function];

	if (!cost->nodes)
		cost->nodes = must_alloc(costs->nr_nodes, sizeof(*cost->nodes));
	return cost->nodes;
}

static void add_shares(struct reading *r, const struct topdown_tree *tree)
{
	int nr_scopes = r->view.result->readings.nr_scopes;

	for (int node = 0; node < tree->nr_nodes; node++) {
		int own = costs__find_node(r->costs, topdown__metric(tree, node)->name);

		for (int scope = 1; own >= 0 && scope < nr_scopes; scope++) {
			double cycles = tree->outcomes[scope].cycles;
			double amount = cycles * topdown__value(tree, node, scope)->value / 100;
			struct node_cost *nodes;

			if (isnan(amount) || r->spots[scope] < 0)
				continue;
			nodes = nodes_of(r->costs, cached_function(r, r->spots[scope]));
			nodes[own].amount += amount;
			nodes[own].known += cycles;
		}
	}
}

/* The nodes of the wall clock are numbered as its states are. */
static void add_state(struct costs *costs, int function, int state, double seconds)
{
	struct node_cost *nodes = nodes_of(costs, function);

	for (int node = 0; node < costs->nr_nodes; node++)
		nodes[node].known += seconds;
	for (; state >= 0 && state < costs->nr_nodes; state = costs->nodes[state].parent)
		nodes[state].amount += seconds;
}

static void add_chain(struct reading *r, int spot, u64 weight)
{
	struct costs *costs = r->costs;
	int frame = call_tree__enter(&costs->stacks, -1, NULL, scope_kind__name(SCOPE__ALL), weight);
	int nr = 0;

	for (; spot >= 0; spot = r->rec->profile.spots[spot].caller)
		r->frames[nr++] = spot;
	while (nr--) {
		long function = cached_function(r, r->frames[nr]);

		frame = call_tree__enter(&costs->stacks, frame, (void *)(function + 1),
				      costs->functions[function].name, weight);
	}
}

static void add_hit(struct reading *r, const struct hit *hit)
{
	struct costs *costs = r->costs;
	int spot = charged_spot(&r->rec->profile, hit), function = cached_function(r, spot);
	struct cost *cost = &costs->functions[function];
	double squares = hit->squares;

	while (cost->nr_runs <= costs->runs)
		array__add(cost->runs, cost->nr_runs);
	cost->runs[costs->runs] += hit->weight * r->scale;
	if (costs->wall_clock && (hit->state >= WALL__BLOCKED || !hit->samples))
		squares = hit->weight * RESOLUTION_NS;
	cost->variance += squares * r->scale * r->scale;
	if (costs->wall_clock)
		add_state(costs, function, hit->state, hit->weight * r->scale);
	add_chain(r, spot, costs->wall_clock ? hit->weight : hit->weight * r->scale);
}

static void find_measures(struct costs *costs, const struct readings *r)
{
	if (!costs->measures)
		costs->measures = strlist__new(NULL, NULL);
	for (int i = 0; costs->measures && i < r->nr_events; i++) {
		if (r->events[i].id.kind == EVENT__CYCLES)
			strlist__add(costs->measures, evsel__name(r->events[i].evsel));
	}
}

/* Groups that fit the counters together each have all of the cycles. */
static double find_scale(const struct reading *r)
{
	const struct topdown *topdown = r->view.topdown;
	const struct profile *p = &r->rec->profile;
	double weight = 0, cycles = 0;

	for (int i = 0; i < p->nr_hits; i++)
		weight += is_cost(r->costs, &p->hits[i]) ? p->hits[i].weight : 0;
	if (!weight)
		return NAN;
	if (r->costs->wall_clock)
		return 1.0 / NSEC_PER_SEC;
	for (int t = 0; topdown && t < topdown->nr_trees; t++)
		cycles += fmax(topdown->trees[t].outcomes->cycles, 0);
	return cycles ? cycles / weight : 1;
}

static void describe(struct costs *costs, const struct reading *r)
{
	const struct perf_env *env = perf_session__env(r->rec->session);
	const struct cpu_model *model = &r->view.result->readings.model;
	const struct topdown *topdown = r->view.topdown;
	const char *cpu = env->cpu_desc ?: model->name;
	struct strbuf events = STRBUF_INIT;
	struct evsel *evsel;

	costs->cpu = cpu ? must_strdup(cpu) : NULL;
	evlist__for_each_entry(r->rec->session->evlist, evsel) {
		if (!evsel__is_dummy_event(evsel))
			strbuf_addf(&events, "%s%s", events.len ? ", " : "", evsel__name(evsel));
	}
	costs->events = strbuf_detach(&events, NULL) ?: must_strdup("");
	for (int t = 0; topdown && t < topdown->nr_trees; t++)
		add_nodes(costs, &topdown->trees[t]);
}

static void note_doubt(struct costs *costs, const struct findings *findings)
{
	for (const struct finding *f = findings->items;
	     f && f < findings->items + findings->nr; f++) {
		bool of_recording = f->scope < 0 && f->metric < 0;

		if (!costs->doubt && of_recording && f->verdict == VERDICT__SUSPECT)
			costs->doubt = must_strdup(f->text);
	}
}

static bool has_contention(const struct findings *findings)
{
	for (int i = 0; i < findings->nr; i++) {
		if (findings->items[i].check == CHECK__LOCK_CONTENTION)
			return true;
	}
	return false;
}

/*
 * A thread that is preempted by another of the program's own gives that one a part of its share.
 * Without that time, the same work would seem to cost less the more threads share a CPU.
 */
static void add_wait_for_cpu(struct reading *r, const struct hit *hit)
{
	const double *totals = r->rec->profile.totals.ns;
	struct hit queued = *hit;

	queued.state = WALL__USER;
	queued.weight = 0;
	if (!hit->in_call && totals[WALL__QUEUED] > 0)
		queued.weight = hit->weight * totals[WALL__QUEUED] / totals[WALL__RUNNABLE];
	if (queued.weight)
		add_hit(r, &queued);
	r->costs->runnable += (hit->weight - queued.weight) * r->scale;
}

static void add_run(struct reading *r)
{
	const struct topdown *topdown = r->view.topdown;
	const struct profile *p = &r->rec->profile;

	if (!r->costs->events)
		describe(r->costs, r);
	for (int i = 0; i < p->nr_hits; i++) {
		if (is_cost(r->costs, &p->hits[i]))
			add_hit(r, &p->hits[i]);
		else if (p->wall_clock)
			add_wait_for_cpu(r, &p->hits[i]);
	}
	for (int t = 0; !p->wall_clock && topdown && t < topdown->nr_trees; t++)
		add_shares(r, &topdown->trees[t]);
	note_doubt(r->costs, &r->view.result->findings);
	r->costs->nr_contended += has_contention(&r->view.result->findings);
	r->costs->kernel_hidden = p->has_waits && p->user_only;
	r->costs->runs++;
}

int costs__add(struct costs *costs, struct recording *rec)
{
	struct request request = {
		.topdown = !costs->wall_clock, .wall_clock = costs->wall_clock, .lenient = true,
	};
	struct reading r = {
		.costs = costs,
		.rec = rec,
		.functions = must_alloc(rec->profile.nr_spots, sizeof(*r.functions)),
		.frames = must_alloc(rec->profile.nr_spots, sizeof(*r.frames)),
	};
	struct grouping grouping = { .spots = &r.spots };
	int status = 0;

	if (recording__view(rec, &request, &grouping, &r.view)) {
		status = -1;
	} else {
		find_measures(costs, &r.view.result->readings);
		r.scale = find_scale(&r);
		if (isnan(r.scale))
			status = -ENODATA;
		else
			add_run(&r);
	}
	view__exit(&r.view);
	free(r.spots);
	free(r.functions);
	free(r.frames);
	return status;
}

void costs__exit(struct costs *costs)
{
	for (int i = 0; i < costs->nr_functions; i++) {
		free(costs->functions[i].runs);
		free(costs->functions[i].nodes);
	}
	for (int i = 0; i < costs->nr_images; i++)
		image__exit(&costs->images[i]);
	free(costs->functions);
	free(costs->images);
	free(costs->nodes);
	free(costs->cpu);
	free(costs->events);
	free(costs->doubt);
	call_tree__exit(&costs->stacks);
	index__exit(&costs->index);
	strlist__delete(costs->names);
	strlist__delete(costs->measures);
}
