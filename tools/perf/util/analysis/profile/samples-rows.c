// SPDX-License-Identifier: GPL-2.0
/* A recording with a scope for each row of a table, or for each box of a flame graph. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/core/call-tree.h"
#include "analysis/core/result.h"
#include "analysis/profile/samples.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "cgroup.h"
#include "path.h"
#include "srcline.h"
#include "strbuf.h"
#include "symbol.h"
#include "util/format.h"
#include "util/session.h"

/* A row of this size is worth seeing even if it says no more than its size. */
#define MIN_KEPT_PERCENT 2
/* Without a tree to judge by: these many give its size to a tenth. */
#define MIN_SAMPLES	100
/* A fifth of a pixel in the picture, and a few once it has been zoomed. */
#define MIN_BOX		0.0002

#define CODE_KEYS	(BIT(SCOPE__DSO) | BIT(SCOPE__FUNCTION) | BIT(SCOPE__SRCLINE))

/* From the least telling to the most. */
static const struct {
	const char *key;
	enum scope_kind kind;
} sort_keys[] = {
	{ "time", SCOPE__TIME }, { "cpu", SCOPE__CPU }, { "cgroup", SCOPE__CGROUP },
	{ "comm", SCOPE__COMM }, { "pid", SCOPE__THREAD }, { "dso", SCOPE__DSO },
	{ "symbol", SCOPE__FUNCTION }, { "srcline", SCOPE__SRCLINE },
};

/* The entries that the keys do not tell apart. A key that is not wanted is 0. */
struct group {
	const char *module, *symbol, *file;
	u64 start, line;		/* where there is no symbol or no file, the address */
	struct profile_entry sum;	/* the other keys, one of their stacks, and their size */
	int scope;			/* by its rank, or 0 if it is too small to have one */
	long visit;			/* the last in which it was met */
};

/* Of the @ranked groups, those after the first @nr_kept are folded into the scope of the rest. */
struct rows {
	struct sample_table table;
	const struct grouping *grouping;
	unsigned int keys;
	struct group *groups, **ranked;
	int nr_groups, nr_ranked, nr_kept;
	struct index index;
	long visit, rest_visit;
	double whole;
};

unsigned int sort_keys__parse(const char *sort, char **unknown)
{
	char *copy = must_strdup(sort), *rest = copy, *word;
	unsigned int keys = 0;

	*unknown = NULL;
	while ((word = strsep(&rest, ", "))) {
		size_t i = 0;

		/* perf takes the start of a key for the key. */
		while (i < ARRAY_SIZE(sort_keys) &&
		       strncasecmp(sort_keys[i].key, word, strlen(word)))
			i++;
		if (i == ARRAY_SIZE(sort_keys))
			*unknown = *unknown ?: must_strdup(word);
		else if (*word)
			keys |= BIT(sort_keys[i].kind);
	}
	free(copy);
	return keys;
}

static struct group *group_of(struct rows *rows, const struct profile_entry *entry, int stack)
{
	const struct frame *frame = recording__frame(rows->table.rec, stack);
	bool has_code = frame->symbol || !rows->grouping->fold;
	struct group group = { .sum = *entry };
	int at;

	profile_entry__keep(&group.sum, rows->keys);
	group.sum.stack = stack;
	group.sum.weight = 0;
	if (rows->keys & CODE_KEYS)
		group.module = frame->module->name;
	if (has_code && rows->keys & BIT(SCOPE__FUNCTION)) {
		group.symbol = frame->symbol;
		group.start = frame->symbol ? frame->start : frame->address;
	}
	if (has_code && rows->keys & BIT(SCOPE__SRCLINE)) {
		group.file = frame->file;
		group.line = frame->file ? (u64)frame->line : frame->address;
	}
	at = index__findnew(&rows->index, rows->groups, rows->nr_groups, &group, sum.measure);
	return &rows->groups[at];
}

/* Call @add once for each group that an entry counts for, with the stack that is in the group. */
static void visit(struct rows *rows, const struct profile_entry *entry,
		  void (*add)(struct rows *rows, const struct profile_entry *entry,
			      struct group *group, int stack))
{
	const struct recording *rec = rows->table.rec;
	int stack = profile__function(&rec->profile, entry);

	if (rows->table.columns[entry->measure].event < 0)
		return;
	rows->visit++;
	do {
		if (recording__matches(rec, stack)) {
			struct group *group = group_of(rows, entry, stack);

			if (group->visit != rows->visit)
				add(rows, entry, group, stack);
			group->visit = rows->visit;
		}
		stack = stack && rows->grouping->children ?
			stacks__parent(rec->profile.stacks, stack) : 0;
	} while (stack);
}

static double seconds_at(u64 slice)
{
	return (double)slice * symbol_conf.time_quantum / NSEC_PER_SEC;
}

static void add_name(struct strbuf *name, const struct rows *rows, const struct group *group,
		     enum scope_kind kind)
{
	const struct profile_entry *sum = &group->sum;
	const struct frame *frame = recording__frame(rows->table.rec, sum->stack);

	if (name->len)
		strbuf_addch(name, ' ');
	if (kind == SCOPE__TIME) {
		char seconds[FORMAT_FIXED_LEN];

		format__fixed(seconds, seconds_at(sum->slice), seconds_at(1) < 0.001 ? 9 : 3);
		strbuf_addf(name, "%ss", seconds);
	} else if (kind == SCOPE__CPU && sum->cpu < 0) {
		strbuf_addstr(name, "(no CPU)");
	} else if (kind == SCOPE__CPU) {
		strbuf_addf(name, "CPU%d", sum->cpu);
	} else if (kind == SCOPE__CGROUP) {
		const struct cgroup *cgroup =
			cgroup__find(perf_session__env(rows->table.rec->session), sum->cgroup);

		strbuf_addstr(name, cgroup ? cgroup->name : "[unknown]");
	} else if (kind == SCOPE__COMM) {
		strbuf_addstr(name, sum->comm);
	} else if (kind == SCOPE__THREAD) {
		strbuf_addf(name, "%s-%d", sum->comm, sum->tid);
	} else if (kind == SCOPE__DSO) {
		strbuf_addstr(name, group->module);
	} else if (!sum->stack) {
		strbuf_addstr(name, NO_SAMPLE);
	} else if (rows->grouping->fold && !frame->symbol) {
		strbuf_addstr(name, "(no symbols)");
	} else if (kind == SCOPE__SRCLINE && frame->file) {
		strbuf_addf(name, "%s:%d",
			    srcline_full_filename ? frame->file : perf_basename(frame->file),
			    frame->line);
	} else if (kind == SCOPE__SRCLINE && frame->symbol) {
		strbuf_addf(name, "%s+%" PRIu64, frame->symbol, frame->address - frame->start);
	} else if (frame->symbol) {
		strbuf_addstr(name, frame->symbol);
	} else {
		strbuf_addf(name, "%#" PRIx64, frame->address);
	}
}

static struct place place_of(const struct rows *rows, const struct group *group)
{
	struct strbuf name = STRBUF_INIT;
	struct place place = {};

	for (size_t i = 0; i < ARRAY_SIZE(sort_keys); i++) {
		enum scope_kind kind = sort_keys[i].kind;

		if (!(rows->keys & BIT(kind)))
			continue;
		place.kind = kind;
		/* The file of a function or a line has a field of its own. */
		if (kind != SCOPE__DSO || (rows->keys & CODE_KEYS) == BIT(SCOPE__DSO))
			add_name(&name, rows, group, kind);
	}
	if (group->module)
		place.dso = must_strdup(group->module);
	place.name = strbuf_detach(&name, NULL) ?: must_strdup("[unknown]");
	return place;
}

static int compare_groups(const void *left, const void *right)
{
	const struct group *a = *(const struct group * const *)left;
	const struct group *b = *(const struct group * const *)right;

	if (a->sum.slice != b->sum.slice)
		return a->sum.slice < b->sum.slice ? -1 : 1;
	if (a->sum.weight != b->sum.weight)
		return a->sum.weight > b->sum.weight ? -1 : 1;
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return a - b;
}

static void add_size(struct rows *rows, const struct profile_entry *entry, struct group *group,
		     int stack __maybe_unused)
{
	group->sum.weight += sample_table__size(&rows->table, entry);
}

static void rank_groups(struct rows *rows)
{
	profile__for_each_entry(&rows->table.rec->profile) {
		rows->whole += sample_table__size(&rows->table, entry);
		visit(rows, entry, add_size);
	}
	rows->ranked = must_alloc(rows->nr_groups, sizeof(*rows->ranked));
	for (int i = 0; i < rows->nr_groups; i++) {
		if (100 * rows->groups[i].sum.weight >= rows->grouping->min_percent * rows->whole)
			rows->ranked[rows->nr_ranked++] = &rows->groups[i];
	}
	qsort(rows->ranked, rows->nr_ranked, sizeof(*rows->ranked), compare_groups);
	for (int i = 0; i < rows->nr_ranked; i++)
		rows->ranked[i]->scope = i + 1;
}

/* The node of @frame under @parent. Code without symbols is one node for each file. */
static int enter_frame(struct call_tree *tree, int parent, const struct frame *frame, double size)
{
	const char *name = frame__label(frame);

	if (frame->outer ? !symbol_conf.inline_name :
			   !frame->symbol && tree->frames[parent].symbol == name)
		return parent;
	return call_tree__enter(tree, parent, name, name, size);
}

static void add_to_scope(struct rows *rows, const struct profile_entry *entry, struct group *group,
			 int stack)
{
	const struct stacks *stacks = rows->table.rec->profile.stacks;
	struct call_tree *callers = rows->grouping->callers;
	double size = sample_table__size(&rows->table, entry);
	int node;

	if (group->scope > rows->nr_kept) {
		if (rows->rest_visit != rows->visit)
			sample_table__add(&rows->table, rows->nr_kept + 1, entry);
		rows->rest_visit = rows->visit;
		return;
	}
	if (group->scope)
		sample_table__add(&rows->table, group->scope, entry);
	if (!group->scope || !callers)
		return;
	node = call_tree__enter(callers, 0, group, "", size);
	callers->frames[node].scope = group->scope;
	stacks__for_each_frame(stacks, stack ? stacks__parent(stacks, stack) : 0)
		node = enter_frame(callers, node, at.frame, size);
}

static int evaluate(struct rows *rows, int nr_kept, const struct request *request)
{
	struct call_tree *callers = rows->grouping->callers;
	int nr_folded = rows->nr_ranked - nr_kept;
	struct readings *r = rows->table.r;

	rows->nr_kept = nr_kept;
	for (int i = 0; i < nr_kept; i++)
		*array__add(r->scopes, r->nr_scopes) = place_of(rows, rows->ranked[i]);
	if (nr_folded)
		*array__add(r->scopes, r->nr_scopes) = (struct place){
			.name = must_printf("rest (%d with too few samples)", nr_folded),
			.kind = SCOPE__REST,
		};
	sample_table__alloc(&rows->table);
	if (callers) {
		call_tree__exit(callers);
		call_tree__enter(callers, -1, NULL, scope_kind__name(SCOPE__ALL), rows->whole);
	}
	profile__for_each_entry(&rows->table.rec->profile) {
		sample_table__add(&rows->table, 0, entry);
		visit(rows, entry, add_to_scope);
	}
	return sample_table__evaluate(&rows->table, request);
}

static bool is_worth_seeing(const struct view *view, int scope)
{
	const struct place *places = view->result->readings.scopes;

	if (100 * places[scope].size >= MIN_KEPT_PERCENT * places->size)
		return true;
	if (!view__counted(view))
		return places[scope].samples >= MIN_SAMPLES;
	for (int t = 0; t < view->topdown->nr_trees; t++) {
		const struct topdown_outcome *outcome = &view->topdown->trees[t].outcomes[scope];

		if (outcome->bottleneck >= 0 || outcome->verdict == VERDICT__OK)
			return true;
	}
	return false;
}

/* Fold all that follows the last row worth seeing, if that is more than one row. */
static int fold_tail(struct rows *rows, const struct request *request, struct view *view)
{
	int last = rows->nr_ranked;

	while (last > 1 && !is_worth_seeing(view, last))
		last--;
	if (rows->nr_ranked - last < 2)
		return 0;
	view__exit(view);
	sample_table__init(&rows->table, rows->table.rec, view);
	return evaluate(rows, last, request);
}

/* The scopes of one slice of time follow each other. */
static void find_phases(const struct rows *rows, struct view *view)
{
	for (int first = 0, end = 0; first < rows->nr_ranked; first = end) {
		u64 slice = rows->ranked[first]->sum.slice;

		while (end < rows->nr_ranked && rows->ranked[end]->sum.slice == slice)
			end++;
		phases__add(&view->phases, view->topdown, first + 1, end + 1, seconds_at(slice),
			    seconds_at(slice + 1));
	}
	phases__report(&view->phases, view->topdown);
}

int recording__view(struct recording *rec, const struct request *request,
		    const struct grouping *grouping, struct view *view)
{
	struct rows rows = { .grouping = grouping, .keys = grouping->keys ?: BIT(SCOPE__FUNCTION) };
	bool by_time = rows.keys & BIT(SCOPE__TIME);
	int status;

	sample_table__init(&rows.table, rec, view);
	rank_groups(&rows);
	status = evaluate(&rows, rows.nr_ranked, request);
	if (!status && by_time && view->topdown && !grouping->children)
		find_phases(&rows, view);
	if (!status && !by_time && grouping->fold && !request->top)
		status = fold_tail(&rows, request, view);
	if (grouping->stacks)
		*grouping->stacks = must_alloc(rows.nr_ranked + 1, sizeof(int));
	for (int i = 0; grouping->stacks && i < rows.nr_ranked; i++)
		(*grouping->stacks)[i + 1] = rows.ranked[i]->sum.stack;
	index__exit(&rows.index);
	free(rows.groups);
	free(rows.ranked);
	return status;
}

static int enter_inlined(struct call_tree *tree, int parent, const struct frame *frame)
{
	if (frame->outer)
		parent = enter_inlined(tree, parent, frame->outer);
	return enter_frame(tree, parent, frame, 0);
}

int recording__stacks(struct recording *rec, const struct request *request, double min_percent,
		      struct call_tree *tree, struct view *boxes)
{
	const struct stacks *stacks = rec->profile.stacks;
	struct request own = *request;
	struct sample_table t;
	int *nodes;

	if (!recording__has_chains(rec))
		return 0;
	/* By stack. The outermost frames are under the root, which is node 0. */
	nodes = must_alloc(stacks__nr(stacks), sizeof(*nodes));
	call_tree__enter(tree, -1, NULL, scope_kind__name(SCOPE__ALL), 0);
	for (int i = 1; i < stacks__nr(stacks); i++)
		nodes[i] = enter_inlined(tree, nodes[stacks__parent(stacks, i)],
					 stacks__frame(stacks, i));
	nodes[0] = call_tree__enter(tree, 0, NULL, NO_SAMPLE, 0);

	sample_table__init(&t, rec, boxes);
	profile__for_each_entry(&rec->profile)
		tree->frames[nodes[entry->stack]].size += sample_table__size(&t, entry);
	for (int i = tree->nr - 1; i > 0; i--)
		tree->frames[tree->frames[i].parent].size += tree->frames[i].size;
	tree->frames->scope = 0;
	for (int i = 1; i < tree->nr; i++) {
		struct call_node *node = &tree->frames[i];

		if (node->size < tree->frames->size * min_percent / 100)
			node->size = 0;
		if (node->size <= tree->frames->size * MIN_BOX)
			continue;
		node->scope = t.r->nr_scopes;
		*array__add(t.r->scopes, t.r->nr_scopes) =
			(struct place){ .name = must_strdup(node->name), .kind = SCOPE__FUNCTION };
	}
	sample_table__alloc(&t);
	profile__for_each_entry(&rec->profile) {
		for (int at = nodes[entry->stack]; at >= 0; at = tree->frames[at].parent) {
			if (tree->frames[at].scope >= 0)
				sample_table__add(&t, tree->frames[at].scope, entry);
		}
	}
	free(nodes);
	own.top = 0;
	return sample_table__evaluate(&t, &own);
}
