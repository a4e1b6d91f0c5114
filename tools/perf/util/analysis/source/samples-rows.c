// SPDX-License-Identifier: GPL-2.0
/* A recording as a table: a scope for each function, or for whatever else it is sorted by. */
#include <stdlib.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/source/samples.h"
#include "cgroup.h"
#include "map.h"
#include "srcline.h"
#include "strbuf.h"
#include "symbol.h"
#include "util/session.h"

#define CODE_KEYS	(BIT(SCOPE__DSO) | BIT(SCOPE__FUNCTION) | BIT(SCOPE__SRCLINE))

/* From the least telling to the most. */
static const struct {
	const char *key;
	enum scope_kind kind;
} sort_keys[] = {
	{ "cpu", SCOPE__CPU }, { "cgroup", SCOPE__CGROUP }, { "comm", SCOPE__COMM },
	{ "pid", SCOPE__THREAD }, { "dso", SCOPE__DSO }, { "symbol", SCOPE__FUNCTION },
	{ "srcline", SCOPE__SRCLINE },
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
 * @scope: Its scope in the view.
 * @size: See sample_table__size().
 */
struct group {
	struct origin origin;
	struct code code;
	int spot, scope;
	double size;
};

struct rows {
	struct sample_table table;
	struct profile *profile;
	unsigned int keys;
	struct code *codes;	/* by spot; made when first needed */
	struct group *groups;
	int nr_groups;
	struct index index;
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

static struct group *group_of(struct rows *rows, const struct hit *hit, int spot)
{
	struct group group = { .code = *code_of(rows, spot), .spot = spot };
	int at;

	if (rows->keys & (BIT(SCOPE__COMM) | BIT(SCOPE__THREAD)))
		group.origin.comm = hit->origin.comm;
	if (rows->keys & BIT(SCOPE__THREAD))
		group.origin.tid = hit->origin.tid;
	if (rows->keys & BIT(SCOPE__CPU))
		group.origin.cpu = hit->origin.cpu;
	if (rows->keys & BIT(SCOPE__CGROUP))
		group.origin.cgroup = hit->origin.cgroup;
	at = index__findnew(&rows->index, rows->groups, rows->nr_groups, &group, spot);
	return &rows->groups[at];
}

static void add_name(struct strbuf *name, const struct rows *rows, const struct group *group,
		     enum scope_kind kind)
{
	const struct spot *spot = &rows->profile->spots[group->spot];
	const struct origin *origin = &group->origin;

	if (name->len)
		strbuf_addch(name, ' ');
	if (kind == SCOPE__CPU) {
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

	for (int i = 0; i < rows->nr_groups; i++)
		order[i] = &rows->groups[i];
	qsort(order, rows->nr_groups, sizeof(*order), compare_groups);
	for (int i = 0; i < rows->nr_groups; i++) {
		order[i]->scope = r->nr_scopes;
		*array__add(r->scopes, r->nr_scopes) = place_of(rows, order[i]);
	}
	free(order);
}

static int *spots_of_scopes(const struct rows *rows)
{
	int nr = rows->table.r->nr_scopes + 1;
	int *spots = memset(must_alloc(nr, sizeof(*spots)), -1, nr * sizeof(*spots));

	for (int i = 0; i < rows->nr_groups; i++)
		spots[rows->groups[i].scope] = rows->groups[i].spot;
	return spots;
}

int recording__view(struct recording *rec, const struct request *request,
		    const struct grouping *grouping, struct view *view)
{
	struct profile *p = &rec->profile;
	struct rows rows = {
		.profile = p,
		.keys = grouping->keys ?: BIT(SCOPE__FUNCTION),
		.codes = must_alloc(p->nr_spots, sizeof(*rows.codes)),
	};
	struct sample_table *t = &rows.table;

	sample_table__init(t, rec, view);
	for (int i = 0; i < p->nr_hits; i++) {
		const struct hit *hit = &p->hits[i];

		if (sample_table__takes(t, hit))
			group_of(&rows, hit, profile__function(p, hit))->size +=
				sample_table__size(t, hit);
	}
	add_scopes(&rows);
	sample_table__alloc(t);
	for (int i = 0; i < p->nr_hits; i++) {
		const struct hit *hit = &p->hits[i];

		if (!sample_table__takes(t, hit))
			continue;
		sample_table__add(t, 0, hit);
		sample_table__add(t, group_of(&rows, hit, profile__function(p, hit))->scope, hit);
	}
	if (grouping->spots)
		*grouping->spots = spots_of_scopes(&rows);
	index__exit(&rows.index);
	free(rows.groups);
	free(rows.codes);
	return sample_table__evaluate(t, request, view);
}
