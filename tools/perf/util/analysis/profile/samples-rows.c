// SPDX-License-Identifier: GPL-2.0
/* A recording as a table: a scope for each function, or for whatever else it is sorted by. */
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

/**
 * struct group - The entries that the keys do not tell apart. A key that is not wanted is 0.
 * @comm: As in the entries, and so are the next four.
 * @cgroup: See @comm.
 * @slice: See @comm.
 * @tid: See @comm.
 * @cpu: See @comm.
 * @module: The name of their module.
 * @symbol: That of their function.
 * @file: Their source file.
 * @start: The address of their function or, if that has no name, their own.
 * @line: Their line or, if there is none, their address.
 * @stack: That of one of them.
 * @scope: Its scope in the view, or -1.
 * @folded: That is the scope of the rest.
 * @size: See sample_table__size().
 */
struct group {
	const char *comm;
	u64 cgroup, slice;
	int tid, cpu;
	const char *module, *symbol, *file;
	u64 start, line;
	int stack, scope;
	bool folded;
	double size;
};

struct rows {
	struct sample_table table;
	struct recording *rec;
	const struct grouping *grouping;
	unsigned int keys;
	struct group *groups;
	int nr_groups;
	struct index index;
	int *found;		/* see find_groups() */
	double whole;
};

unsigned int sort_keys__parse(const char *sort, char **unknown)
{
	char *copy = must_strdup(sort), *rest = copy, *word;
	unsigned int keys = 0;

	*unknown = NULL;
	while (!*unknown && (word = strsep(&rest, ", "))) {
		size_t i = 0;

		while (i < ARRAY_SIZE(sort_keys) &&
		       strncasecmp(sort_keys[i].key, word, strlen(word)))
			i++;
		if (i == ARRAY_SIZE(sort_keys))
			*unknown = must_strdup(word);
		else if (*word)
			keys |= BIT(sort_keys[i].kind);
	}
	free(copy);
	return keys;
}

static int group_of(struct rows *rows, const struct profile_entry *entry, int stack)
{
	const struct frame *frame = recording__frame(rows->rec, stack);
	bool has_code = frame->symbol || !rows->grouping->fold;
	struct group group = { .stack = stack };

	if (rows->keys & (BIT(SCOPE__COMM) | BIT(SCOPE__THREAD)))
		group.comm = entry->comm;
	if (rows->keys & BIT(SCOPE__THREAD))
		group.tid = entry->tid;
	if (rows->keys & BIT(SCOPE__CPU))
		group.cpu = entry->cpu;
	if (rows->keys & BIT(SCOPE__CGROUP))
		group.cgroup = entry->cgroup;
	if (rows->keys & BIT(SCOPE__TIME))
		group.slice = entry->slice;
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
	return index__findnew(&rows->index, rows->groups, rows->nr_groups, &group, stack);
}

/* List in @rows->found the groups that an entry counts for, each once. Returns how many. */
static int find_groups(struct rows *rows, const struct profile_entry *entry)
{
	const struct profile *p = &rows->rec->profile;
	int stack = profile__function(p, entry), nr = 0;

	if (!sample_table__takes(&rows->table, entry))
		return 0;
	do {
		if (recording__matches(rows->rec, stack)) {
			int group = group_of(rows, entry, stack), i = 0;

			while (i < nr && rows->found[i] != group)
				i++;
			if (i == nr)
				*array__add(rows->found, nr) = group;
		}
		stack = stack && rows->grouping->children ? stacks__parent(p->stacks, stack) : 0;
	} while (stack);
	return nr;
}

static double seconds_at(u64 slice)
{
	return (double)slice * symbol_conf.time_quantum / NSEC_PER_SEC;
}

static void add_name(struct strbuf *name, const struct rows *rows, const struct group *group,
		     enum scope_kind kind)
{
	const struct frame *frame = recording__frame(rows->rec, group->stack);

	if (name->len)
		strbuf_addch(name, ' ');
	if (kind == SCOPE__TIME) {
		char seconds[FORMAT_FIXED_LEN];

		format__fixed(seconds, seconds_at(group->slice), seconds_at(1) < 0.001 ? 9 : 3);
		strbuf_addf(name, "%ss", seconds);
	} else if (kind == SCOPE__CPU && group->cpu < 0) {
		strbuf_addstr(name, "(no CPU)");
	} else if (kind == SCOPE__CPU) {
		strbuf_addf(name, "CPU%d", group->cpu);
	} else if (kind == SCOPE__CGROUP) {
		const struct cgroup *cgroup =
			cgroup__find(perf_session__env(rows->rec->session), group->cgroup);

		strbuf_addstr(name, cgroup ? cgroup->name : "[unknown]");
	} else if (kind == SCOPE__COMM) {
		strbuf_addstr(name, group->comm);
	} else if (kind == SCOPE__THREAD) {
		strbuf_addf(name, "%s-%d", group->comm, group->tid);
	} else if (kind == SCOPE__DSO) {
		strbuf_addstr(name, group->module);
	} else if (!group->stack) {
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

	if (a->slice != b->slice)
		return a->slice < b->slice ? -1 : 1;
	if (a->size != b->size)
		return a->size > b->size ? -1 : 1;
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return a - b;
}

static void add_scopes(struct rows *rows)
{
	struct group **order = must_alloc(rows->nr_groups, sizeof(*order));
	struct readings *r = rows->table.r;
	int nr = 0, nr_folded = 0;

	for (int i = 0; i < rows->nr_groups; i++) {
		rows->groups[i].scope = -1;
		if (100 * rows->groups[i].size >= rows->grouping->min_percent * rows->whole)
			order[nr++] = &rows->groups[i];
	}
	qsort(order, nr, sizeof(*order), compare_groups);
	for (int i = 0; i < nr; i++) {
		order[i]->scope = r->nr_scopes;
		if (order[i]->folded)
			nr_folded++;
		else
			*array__add(r->scopes, r->nr_scopes) = place_of(rows, order[i]);
	}
	if (nr_folded)
		*array__add(r->scopes, r->nr_scopes) = (struct place){
			.name = must_printf("rest (%d with too few samples)", nr_folded),
			.kind = SCOPE__REST,
		};
	free(order);
}

static void add_callers(struct rows *rows, const struct profile_entry *entry, int group)
{
	const struct stacks *stacks = rows->rec->profile.stacks;
	int stack = profile__function(&rows->rec->profile, entry);
	struct call_tree *callers = rows->grouping->callers;
	double size = sample_table__size(&rows->table, entry);
	int scope = rows->groups[group].scope, node;

	while (group_of(rows, entry, stack) != group)
		stack = stacks__parent(stacks, stack);
	node = call_tree__enter(callers, 0, rows->table.r->scopes[scope].name, "", size);
	callers->frames[node].scope = scope;
	stacks__for_each_frame(stacks, stack ? stacks__parent(stacks, stack) : 0) {
		const char *name = frame__label(at.frame);

		if (at.frame->outer && !symbol_conf.inline_name)
			continue;
		if (at.frame->symbol || callers->frames[node].symbol != name)
			node = call_tree__enter(callers, node, name, name, size);
	}
}

static void add_entry(struct rows *rows, const struct profile_entry *entry)
{
	bool in_rest = false;

	sample_table__add(&rows->table, 0, entry);
	for (int i = 0, nr = find_groups(rows, entry); i < nr; i++) {
		const struct group *group = &rows->groups[rows->found[i]];

		if (group->scope < 0 || (group->folded && in_rest))
			continue;
		in_rest |= group->folded;
		sample_table__add(&rows->table, group->scope, entry);
		if (rows->grouping->callers && !group->folded)
			add_callers(rows, entry, rows->found[i]);
	}
}

static int evaluate(struct rows *rows, const struct request *request, struct view *view)
{
	struct call_tree *callers = rows->grouping->callers;

	add_scopes(rows);
	sample_table__alloc(&rows->table);
	if (callers) {
		call_tree__exit(callers);
		call_tree__enter(callers, -1, NULL, scope_kind__name(SCOPE__ALL), rows->whole);
	}
	profile__for_each_entry(&rows->rec->profile)
		add_entry(rows, entry);
	return sample_table__evaluate(&rows->table, request, view);
}

static bool says_something(const struct view *view, int scope)
{
	if (!view__counted(view))
		return view->result->readings.scopes[scope].samples >= MIN_SAMPLES;
	for (int t = 0; t < view->topdown->nr_trees; t++) {
		const struct topdown_outcome *outcome = &view->topdown->trees[t].outcomes[scope];

		if (outcome->bottleneck >= 0 || outcome->verdict == VERDICT__OK)
			return true;
	}
	return false;
}

/* Mark all that follows the last row worth seeing. False if that is no more than one row. */
static bool fold_tail(struct rows *rows, const struct view *view)
{
	int last = 1, nr_folded = 0;

	for (int i = 0; i < rows->nr_groups; i++) {
		const struct group *group = &rows->groups[i];

		if (group->scope > last && (100 * group->size >= MIN_KEPT_PERCENT * rows->whole ||
					    says_something(view, group->scope)))
			last = group->scope;
	}
	for (int i = 0; i < rows->nr_groups; i++) {
		rows->groups[i].folded = rows->groups[i].scope > last;
		nr_folded += rows->groups[i].folded;
	}
	return nr_folded > 1;
}

/* The scopes of one slice of time follow each other. */
static void find_phases(const struct rows *rows, struct view *view)
{
	int nr = rows->table.r->nr_scopes, end;
	u64 *slices = must_alloc(nr, sizeof(*slices));

	for (int i = 0; i < rows->nr_groups; i++) {
		if (rows->groups[i].scope >= 0)
			slices[rows->groups[i].scope] = rows->groups[i].slice;
	}
	for (int first = 1; first < nr; first = end) {
		for (end = first; end < nr && slices[end] == slices[first]; end++)
			;
		phases__add(&view->phases, view->topdown, first, end, seconds_at(slices[first]),
			    seconds_at(slices[first] + 1));
	}
	phases__report(&view->phases, view->topdown);
	free(slices);
}

int recording__view(struct recording *rec, const struct request *request,
		    const struct grouping *grouping, struct view *view)
{
	struct rows rows = {
		.rec = rec, .grouping = grouping, .keys = grouping->keys ?: BIT(SCOPE__FUNCTION),
	};
	int status;

	sample_table__init(&rows.table, rec, view);
	profile__for_each_entry(&rec->profile) {
		double size = sample_table__size(&rows.table, entry);

		rows.whole += size;
		for (int nr = find_groups(&rows, entry); nr--;)
			rows.groups[rows.found[nr]].size += size;
	}
	status = evaluate(&rows, request, view);
	if (!status && rows.keys & BIT(SCOPE__TIME)) {
		if (view->topdown && !grouping->children)
			find_phases(&rows, view);
	} else if (!status && grouping->fold && !request->top && fold_tail(&rows, view)) {
		view__exit(view);
		sample_table__init(&rows.table, rec, view);
		status = evaluate(&rows, request, view);
	}
	if (grouping->stacks)
		*grouping->stacks = must_alloc(rows.table.r->nr_scopes, sizeof(int));
	for (int i = 0; grouping->stacks && i < rows.nr_groups; i++) {
		if (rows.groups[i].scope >= 0)
			(*grouping->stacks)[rows.groups[i].scope] = rows.groups[i].stack;
	}
	index__exit(&rows.index);
	free(rows.groups);
	free(rows.found);
	return status;
}
