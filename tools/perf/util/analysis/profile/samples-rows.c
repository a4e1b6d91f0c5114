// SPDX-License-Identifier: GPL-2.0
/* A recording as a table: a scope for each function, or for whatever else it is sorted by. */
#include <stdlib.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/core/call-tree.h"
#include "analysis/profile/samples.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "cgroup.h"
#include "map.h"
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
 * struct code - What the keys make of a spot. Equal strings are one pointer.
 * @file: Its file.
 * @line: Its source line.
 * @start: The address of its function or, if that is unknown, its own.
 * @named: Its function is known.
 */
struct code {
	const char *file, *line;
	u64 start, named;
};

/**
 * struct group - The hits that the keys do not tell apart.
 * @origin: What the keys make of their origins.
 * @code: And of their spots.
 * @spot: One of those.
 * @scope: Its scope in the view, or -1.
 * @folded: That is the scope of the rest.
 * @size: See sample_table__size().
 */
struct group {
	struct origin origin;
	struct code code;
	int spot, scope;
	bool folded;
	double size;
};

struct rows {
	struct sample_table table;
	struct profile *profile;
	const struct grouping *grouping;
	unsigned int keys;
	struct code *codes;	/* by spot; made when first needed */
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

static const struct code *code_of(struct rows *rows, int at)
{
	const struct spot *spot = &rows->profile->spots[at];
	struct code *code = &rows->codes[at];

	if (code->file || !(rows->keys & CODE_KEYS))
		return code;
	code->file = profile__name(rows->profile, spot__file(spot));
	if (rows->grouping->fold && !spot->sym)
		return code;
	if (rows->keys & BIT(SCOPE__FUNCTION)) {
		code->named = !!spot->sym;
		code->start = spot->sym ? spot->sym->start : spot->addr;
	}
	if (rows->keys & BIT(SCOPE__SRCLINE)) {
		char *line = map__srcline(spot->map, spot->addr, spot->sym);

		code->line = profile__name(rows->profile, line ?: SRCLINE_UNKNOWN);
		zfree_srcline(&line);
	}
	return code;
}

static int group_of(struct rows *rows, const struct hit *hit, int spot)
{
	struct group group = { .code = *code_of(rows, spot), .spot = spot };

	if (rows->keys & (BIT(SCOPE__COMM) | BIT(SCOPE__THREAD)))
		group.origin.comm = hit->origin.comm;
	if (rows->keys & BIT(SCOPE__THREAD))
		group.origin.tid = hit->origin.tid;
	if (rows->keys & BIT(SCOPE__CPU))
		group.origin.cpu = hit->origin.cpu;
	if (rows->keys & BIT(SCOPE__CGROUP))
		group.origin.cgroup = hit->origin.cgroup;
	if (rows->keys & BIT(SCOPE__TIME))
		group.origin.slice = hit->origin.slice;
	return index__findnew(&rows->index, rows->groups, rows->nr_groups, &group, spot);
}

/* List in @rows->found the groups that a hit counts for, each once. Returns how many. */
static int find_groups(struct rows *rows, const struct hit *hit)
{
	int spot = profile__function(rows->profile, hit), nr = 0;

	while (spot >= 0) {
		if (recording__matches(rows->table.rec, spot)) {
			int group = group_of(rows, hit, spot), i = 0;

			while (i < nr && rows->found[i] != group)
				i++;
			if (i == nr)
				*array__add(rows->found, nr) = group;
		}
		spot = rows->grouping->children ? profile__caller(rows->profile, spot) : -1;
	}
	return nr;
}

static double seconds_at(u64 slice)
{
	return (double)slice * symbol_conf.time_quantum / NSEC_PER_SEC;
}

static void add_name(struct strbuf *name, const struct rows *rows, const struct group *group,
		     enum scope_kind kind)
{
	const struct spot *spot = &rows->profile->spots[group->spot];
	const struct origin *origin = &group->origin;

	if (name->len)
		strbuf_addch(name, ' ');
	if (kind == SCOPE__TIME) {
		char seconds[FORMAT_FIXED_LEN];

		format__fixed(seconds, seconds_at(origin->slice), seconds_at(1) < 0.001 ? 9 : 3);
		strbuf_addf(name, "%ss", seconds);
	} else if (kind == SCOPE__CPU && origin->cpu < 0) {
		strbuf_addstr(name, "(no CPU)");
	} else if (kind == SCOPE__CPU) {
		strbuf_addf(name, "CPU%d", origin->cpu);
	} else if (kind == SCOPE__CGROUP) {
		const struct cgroup *cgroup =
			cgroup__find(perf_session__env(rows->table.rec->session), origin->cgroup);

		strbuf_addstr(name, cgroup ? cgroup->name : "[unknown]");
	} else if (kind == SCOPE__COMM) {
		strbuf_addstr(name, origin->comm);
	} else if (kind == SCOPE__THREAD) {
		strbuf_addf(name, "%s-%d", origin->comm, origin->tid);
	} else if (kind == SCOPE__DSO) {
		strbuf_addstr(name, group->code.file);
	} else if (spot__is_nowhere(spot)) {
		strbuf_addstr(name, "(no sample)");
	} else if (rows->grouping->fold && !spot->sym) {
		strbuf_addstr(name, "(no symbols)");
	} else if (kind == SCOPE__SRCLINE) {
		strbuf_addstr(name, group->code.line);
	} else if (spot->sym) {
		strbuf_addstr(name, spot->sym->name);
	} else {
		strbuf_addf(name, "%#llx", (unsigned long long)spot->addr);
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
	if (group->code.file)
		place.dso = must_strdup(group->code.file);
	place.name = strbuf_detach(&name, NULL) ?: must_strdup("[unknown]");
	return place;
}

static int compare_groups(const void *left, const void *right)
{
	const struct group *a = *(const struct group * const *)left;
	const struct group *b = *(const struct group * const *)right;

	if (a->origin.slice != b->origin.slice)
		return a->origin.slice < b->origin.slice ? -1 : 1;
	if (a->size != b->size)
		return a->size > b->size ? -1 : 1;
	if (a->code.start != b->code.start)
		return a->code.start < b->code.start ? -1 : 1;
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

static void add_callers(struct rows *rows, const struct hit *hit, int group)
{
	struct call_tree *callers = rows->grouping->callers;
	double size = sample_table__size(&rows->table, hit);
	int scope = rows->groups[group].scope, frame;
	struct profile *p = rows->profile;
	int spot = profile__function(p, hit);

	while (group_of(rows, hit, spot) != group)
		spot = profile__caller(p, spot);
	frame = call_tree__enter(callers, 0, rows->table.r->scopes[scope].name, "", size);
	callers->frames[frame].scope = scope;
	while ((spot = p->spots[spot].caller) >= 0) {
		const char *name = profile__frame_name(p, spot);

		if (p->spots[spot].sym || callers->frames[frame].symbol != name)
			frame = call_tree__enter(callers, frame, name, name, size);
	}
}

static void add_hit(struct rows *rows, const struct hit *hit, struct call_tree *callers)
{
	bool in_rest = false;

	sample_table__add(&rows->table, 0, hit);
	for (int i = 0, nr = find_groups(rows, hit); i < nr; i++) {
		const struct group *group = &rows->groups[rows->found[i]];

		if (group->scope < 0 || (group->folded && in_rest))
			continue;
		in_rest |= group->folded;
		sample_table__add(&rows->table, group->scope, hit);
		if (callers && !group->folded)
			add_callers(rows, hit, rows->found[i]);
	}
}

static int evaluate(struct rows *rows, const struct request *request, struct view *view)
{
	struct call_tree *callers = rows->grouping->callers;
	const struct profile *p = rows->profile;

	add_scopes(rows);
	sample_table__alloc(&rows->table);
	if (callers) {
		call_tree__exit(callers);
		*callers = (struct call_tree){};
		call_tree__enter(callers, -1, NULL, scope_kind__name(SCOPE__ALL), rows->whole);
	}
	for (int i = 0; i < p->nr_hits; i++) {
		if (sample_table__takes(&rows->table, &p->hits[i]))
			add_hit(rows, &p->hits[i], callers);
	}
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
			slices[rows->groups[i].scope] = rows->groups[i].origin.slice;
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

static int *spots_of_scopes(const struct rows *rows)
{
	int nr = rows->table.r->nr_scopes + 1;
	int *spots = memset(must_alloc(nr, sizeof(*spots)), -1, nr * sizeof(*spots));

	for (int i = 0; i < rows->nr_groups; i++) {
		const struct group *group = &rows->groups[i];

		if (group->scope >= 0 && rows->table.r->scopes[group->scope].kind != SCOPE__REST)
			spots[group->scope] = group->spot;
	}
	return spots;
}

int recording__view(struct recording *rec, const struct request *request,
		    const struct grouping *grouping, struct view *view)
{
	struct profile *p = &rec->profile;
	struct rows rows = {
		.profile = p,
		.grouping = grouping,
		.keys = grouping->keys ?: BIT(SCOPE__FUNCTION),
		.codes = must_alloc(p->nr_spots, sizeof(*rows.codes)),
	};
	int status;

	sample_table__init(&rows.table, rec, view);
	for (int i = 0; i < p->nr_hits; i++) {
		double size = sample_table__size(&rows.table, &p->hits[i]);

		if (!sample_table__takes(&rows.table, &p->hits[i]))
			continue;
		rows.whole += size;
		for (int nr = find_groups(&rows, &p->hits[i]); nr--;)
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
	if (grouping->spots)
		*grouping->spots = spots_of_scopes(&rows);
	index__exit(&rows.index);
	free(rows.groups);
	free(rows.codes);
	free(rows.found);
	return status;
}
