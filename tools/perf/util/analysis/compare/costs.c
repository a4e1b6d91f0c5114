// SPDX-License-Identifier: GPL-2.0
#include "analysis/compare/costs.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/profile/samples.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "data.h"
#include "evlist.h"
#include "evsel.h"
#include "strbuf.h"
#include "util/session.h"

/* Time that was not sampled, such as that of a wait, is as sure as if it had been this often. */
#define RESOLUTION_NS	1e6

/* One recording, while it is added. */
struct reading {
	struct costs *costs;
	struct recording *rec;
	struct view view;
	int *stacks;		/* by scope of the view */
	int *functions;		/* by stack, plus 1; 0 until it is looked up */
	double scale;		/* from a weight to a cost */
};

/* Without a build id in the recording, perf takes that of the file as it is now. */
static bool is_rewritten(const struct recording *rec, const struct module *module)
{
	struct stat recorded, file;
	struct evsel *evsel;
	bool has_ids;

	if (rec->trace)
		return false;
	has_ids = perf_header__has_feat(&rec->session->header, HEADER_BUILD_ID);
	evlist__for_each_entry(rec->evlist, evsel)
		has_ids |= evsel->core.attr.build_id;
	return !(has_ids && module->build_id.size) &&
	       !fstat(perf_data__fd(rec->session->data), &recorded) && S_ISREG(recorded.st_mode) &&
	       !stat(module->path, &file) && file.st_mtime > recorded.st_mtime;
}

static int image_of(struct reading *r, const struct module *module)
{
	struct costs *costs = r->costs;
	struct module like = *module;
	struct image *image;

	/* A JIT's map is named for its process, which is another in each run. */
	if (like.kind == MODULE__JIT)
		like.path = like.name;
	module = stacks__add_module(costs->names, &like);
	if (module->number < costs->nr_images)
		return module->number;
	image = array__add(costs->images, costs->nr_images);
	image__init(image, costs->names, module);
	if (image->state == IMAGE__SYMBOLS && is_rewritten(r->rec, module))
		image->state = IMAGE__REWRITTEN;
	return module->number;
}

static int function_at(struct reading *r, int stack)
{
	const struct frame *frame = recording__frame(r->rec, stack);
	const struct image_symbol *symbol;
	struct costs *costs = r->costs;
	struct cost key = {}, *cost;

	if (r->functions[stack])
		return r->functions[stack] - 1;
	key.image = image_of(r, frame->module);
	symbol = image__symbol_at(&costs->images[key.image], frame->address);
	key.name = function_name__lasting(costs->names, frame->symbol ?: COST__UNNAMED);
	key.source = stacks__string(costs->names, symbol ? symbol->source : "");
	r->functions[stack] = 1 + index__findnew(&costs->function_index, costs->functions,
						 costs->nr_functions, &key, runs);
	cost = &costs->functions[r->functions[stack] - 1];
	cost->nodes = cost->nodes ?: must_alloc(costs->nr_nodes, sizeof(*cost->nodes));
	return r->functions[stack] - 1;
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
			(struct cost_node){ stacks__string(costs->names, name), parent };
	}
}

static void add_shares(struct reading *r, const struct topdown_tree *tree, int scope)
{
	int function = function_at(r, r->stacks[scope]);
	struct node_cost *nodes = r->costs->functions[function].nodes;
	double cycles = tree->outcomes[scope].cycles;

	for (int node = 0; node < tree->nr_nodes; node++) {
		int own = costs__find_node(r->costs, topdown__metric(tree, node)->name);
		double amount = cycles * topdown__value(tree, node, scope)->value / 100;

		if (own < 0 || isnan(amount))
			continue;
		nodes[own].amount += amount;
		nodes[own].known += cycles;
	}
}

/* The nodes of the wall clock are numbered as an entry has them. */
static void add_time(const struct costs *costs, struct node_cost *nodes, int node, double seconds)
{
	for (int i = 0; i < costs->nr_nodes; i++)
		nodes[i].known += seconds;
	for (; node >= 0 && node < costs->nr_nodes; node = costs->nodes[node].parent)
		nodes[node].amount += seconds;
}

static void add_line(struct reading *r, int function, int stack, double amount)
{
	const struct frame *own = stacks__own(r->rec->profile.stacks, stack);
	struct line_cost key = { .function = function };
	struct costs *costs = r->costs;
	int at;

	if (!own)
		return;
	key.name = stacks__string(costs->names, own->function);
	key.file = stacks__string(costs->names, own->file);
	key.line = own->line;
	at = index__findnew(&costs->line_index, costs->lines, costs->nr_lines, &key, amount);
	costs->lines[at].amount += amount;
}

/* Add @amount to the node of a stack, and to those of its callers. Returns that node. */
static int add_calls(struct reading *r, int stack, double amount)
{
	int parent = stack ? stacks__parent(r->rec->profile.stacks, stack) : 0;
	struct call_tree *calls = &r->costs->calls;
	long function = function_at(r, stack);

	if (parent)
		parent = add_calls(r, parent, amount);
	else
		call_tree__enter(calls, -1, NULL, scope_kind__name(SCOPE__ALL), amount);
	return call_tree__enter(calls, parent, (void *)(function + 1),
				r->costs->functions[function].name, amount);
}

static void add_cost(struct reading *r, const struct profile_entry *entry)
{
	int stack = profile__function(&r->rec->profile, entry), function = function_at(r, stack);
	double amount = entry->weight * r->scale, squares = entry->squares;
	struct costs *costs = r->costs;
	struct cost *cost = &costs->functions[function];
	const char *evidence = NULL;
	enum why why = stacks__why(r->rec->profile.stacks, entry->stack, &evidence);

	while (cost->nr_runs <= costs->runs)
		array__add(cost->runs, cost->nr_runs);
	cost->runs[costs->runs] += amount;
	cost->total += amount;
	costs->images[cost->image].cost += amount;
	if (costs->in_seconds && (entry->node >= WALL__BLOCKED || !entry->samples))
		squares = entry->weight * RESOLUTION_NS;
	cost->variance += squares * r->scale * r->scale;
	cost->whys[why] += amount;
	cost->evidence[why] = cost->evidence[why] ?: stacks__string(costs->names, evidence);
	if (costs->in_seconds)
		add_time(costs, cost->nodes, entry->node, amount);
	add_line(r, function, entry->stack, amount);
	add_calls(r, stack, amount);
}

/*
 * A thread that is preempted by another of the program's own waits for the program's work. Without
 * that time, the same work would seem to cost less the more threads share a CPU.
 */
static void add_wait_for_cpu(struct reading *r, const struct profile_entry *entry)
{
	const double *totals = r->rec->path.times.ns;
	struct profile_entry queued = *entry;

	queued.node = WALL__USER;
	queued.weight = 0;
	if (!(entry->flags & PART__IN_CALL) && totals[WALL__QUEUED] > 0)
		queued.weight = entry->weight * totals[WALL__QUEUED] / totals[WALL__RUNNABLE];
	if (queued.weight)
		add_cost(r, &queued);
	r->costs->runnable += (entry->weight - queued.weight) * r->scale;
}

static bool is_cost(const struct reading *r, const struct profile_entry *entry)
{
	const struct readings *readings = &r->view.result->readings;

	if (r->costs->in_seconds)
		return entry->node != WALL__RUNNABLE && entry->node != WALL__THROTTLED;
	for (int i = 0; i < readings->nr_events; i++) {
		if (readings->events[i].evsel == r->rec->profile.measures[entry->measure].evsel)
			return readings->events[i].id.kind == EVENT__CYCLES;
	}
	return false;
}

/* Groups that fit the counters together each have all of the cycles. */
static double find_scale(const struct reading *r)
{
	const struct topdown *topdown = r->view.topdown;
	double weight = 0, cycles = 0;

	profile__for_each_entry(&r->rec->profile)
		weight += is_cost(r, entry) ? entry->weight : 0;
	if (!weight)
		return NAN;
	if (r->costs->in_seconds)
		return 1.0 / NSEC_PER_SEC;
	for (int t = 0; topdown && t < topdown->nr_trees; t++)
		cycles += fmax(topdown->trees[t].outcomes->cycles, 0);
	return cycles ? cycles / weight : 1;
}

static void describe(struct costs *costs, const struct recording *rec)
{
	struct strbuf events = STRBUF_INIT;
	struct evsel *evsel;

	costs->cpu = stacks__string(costs->names,
				    perf_session__env(rec->session)->cpu_desc ?: rec->model.name);
	evlist__for_each_entry(rec->evlist, evsel) {
		if (!evsel__is_dummy_event(evsel))
			strbuf_addf(&events, "%s%s", events.len ? ", " : "", evsel__name(evsel));
	}
	costs->events = stacks__string(costs->names, events.buf);
	strbuf_release(&events);
}

static void note_findings(struct costs *costs, const struct findings *findings)
{
	bool contended = false;

	for (int i = 0; i < findings->nr; i++) {
		const struct finding *f = &findings->items[i];

		contended |= f->check == CHECK__LOCK_CONTENTION;
		if (!costs->doubt && f->scope < 0 && f->metric < 0 &&
		    f->verdict == VERDICT__SUSPECT)
			costs->doubt = stacks__string(costs->names, f->text);
	}
	costs->nr_contended += contended;
}

static void add_run(struct reading *r)
{
	const struct topdown *topdown = r->view.topdown;
	struct costs *costs = r->costs;

	costs->names = costs->names ?: stacks__new(LINES__NONE);
	if (r->rec->session)
		describe(costs, r->rec);
	for (int t = 0; !costs->nr_functions && topdown && t < topdown->nr_trees; t++)
		add_nodes(costs, &topdown->trees[t]);
	profile__for_each_entry(&r->rec->profile) {
		if (is_cost(r, entry))
			add_cost(r, entry);
		else if (costs->in_seconds)
			add_wait_for_cpu(r, entry);
	}
	for (int t = 0; !costs->in_seconds && topdown && t < topdown->nr_trees; t++) {
		for (int scope = 1; scope < r->view.result->readings.nr_scopes; scope++)
			add_shares(r, &topdown->trees[t], scope);
	}
	note_findings(costs, &r->view.result->findings);
	costs->kernel_hidden = r->rec->has_waits && r->rec->user_only;
	costs->runs++;
}

int costs__add(struct costs *costs, struct recording *rec)
{
	struct request request = {
		.topdown = !costs->in_seconds, .wall_clock = costs->in_seconds, .lenient = true,
	};
	struct reading r = { .costs = costs, .rec = rec };
	struct grouping grouping = { .stacks = &r.stacks };
	int status = -1;

	r.functions = must_alloc(stacks__nr(rec->profile.stacks), sizeof(*r.functions));
	if (!recording__view(rec, &request, &grouping, &r.view)) {
		r.scale = find_scale(&r);
		status = isnan(r.scale) ? -ENODATA : 0;
	}
	if (!status)
		add_run(&r);
	view__exit(&r.view);
	free(r.stacks);
	free(r.functions);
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
	free(costs->lines);
	free(costs->images);
	free(costs->nodes);
	call_tree__exit(&costs->calls);
	index__exit(&costs->function_index);
	index__exit(&costs->line_index);
	stacks__delete(costs->names);
}
