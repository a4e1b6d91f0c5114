// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/tally.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"

/* With more of a scope's CPUs and intervals bad than this, what is left may not be typical. */
#define MAX_LEFT_OUT 0.25

struct tally_cell {
	struct count sum, sound;	/* of the intervals: all, and those with no invalid count */
	struct moments moments;		/* over the runs */
	u8 flags;			/* COUNT__* that it has ever had */
	bool missed;			/* a run had no count of it */
};

/* A part is one source in one interval. */
struct tally_scope {
	long parts, bad_parts;
	bool trimmed;
};

void tally__exit(struct tally *tally)
{
	for (int i = 0; i < tally->findings.nr; i++)
		free((char *)tally->findings.items[i].where);
	free(tally->cells);
	free(tally->scopes);
	free(tally->metrics);
	findings__exit(&tally->findings);
	memset(tally, 0, sizeof(*tally));
}

/* Welford's method, as update_stats() has it for integers. */
static void moments__add(struct moments *moments, double value, int n)
{
	double delta = value - moments->mean;

	moments->mean += delta / n;
	moments->squares += delta * (value - moments->mean);
}

double moments__error(const struct moments *moments, int n)
{
	return n > 1 ? sqrt(moments->squares / (n - 1) / n) : NAN;
}

static int scope_in_sum(const struct tally *tally, int scope)
{
	return tally->scope_of ? tally->scope_of[scope] : scope;
}

static struct tally_cell *cell_of(const struct tally *tally, int event, int scope)
{
	return &tally->cells[(size_t)event * tally->nr_scopes + scope_in_sum(tally, scope)];
}

/* The cell of the count that is at this index in the readings. */
static struct tally_cell *cell_at(const struct tally *tally, const struct readings *r, size_t at)
{
	if (!tally->scope_of && tally->nr_scopes == r->nr_scopes)
		return &tally->cells[at];
	return cell_of(tally, at / r->nr_scopes, at % r->nr_scopes);
}

static void grow(struct tally *tally, const struct readings *r)
{
	int needed = r->nr_scopes ? scope_in_sum(tally, r->nr_scopes - 1) + 1 : 0;
	int room = tally->nr_scopes;
	struct tally_cell *cells;
	struct tally_scope *scopes;

	if (tally->cells && tally->nr_events == r->nr_events && needed <= room)
		return;
	if (needed > room)
		room = max(needed, room + room / 2);
	cells = must_alloc((size_t)r->nr_events * room, sizeof(*cells));
	scopes = must_alloc(room, sizeof(*scopes));
	for (size_t event = 0; event < (size_t)tally->nr_events; event++)
		memcpy(cells + event * room, tally->cells + event * tally->nr_scopes,
		       tally->nr_scopes * sizeof(*cells));
	for (int scope = 0; scope < tally->nr_scopes; scope++)
		scopes[scope] = tally->scopes[scope];
	free(tally->cells);
	free(tally->scopes);
	tally->cells = cells;
	tally->scopes = scopes;
	tally->nr_events = r->nr_events;
	tally->nr_scopes = room;
}

/* The copies outlast the readings, so they own their place's name, and have no cgroup. */
static void remember_findings(struct tally *tally, const struct stat_result *result)
{
	const struct readings *r = &result->readings;

	tally->findings.by_scope = result->findings.by_scope;
	for (int i = 0; i < result->findings.nr; i++) {
		struct finding finding = result->findings.items[i], *copy;

		if (finding.verdict != VERDICT__INVALID || finding.event < 0)
			continue;
		finding.cgroup = NULL;
		if (finding.scope >= 0)
			finding.scope = scope_in_sum(tally, finding.scope);
		copy = findings__add(&tally->findings, finding);
		if (!copy)
			continue;
		copy->where = must_strdup(finding.where);
		if (readings__is_interval(r))
			copy->text = must_printf("At %.3f s, %s", r->timestamp, finding.text);
		else
			copy->text = must_strdup(finding.text);
	}
}

static void remember(struct tally *tally, const struct stat_result *result)
{
	const struct readings *r = &result->readings;

	grow(tally, r);
	for (size_t i = 0; i < readings__size(r); i++) {
		const struct count *count = &r->counts[i];

		/* An event that was not counted in one interval does not make the sum invalid. */
		if (count->running || !readings__is_interval(r))
			cell_at(tally, r, i)->flags |= count->flags & COUNT__INVALID;
		if (count__coverage(count) < COUNT__MIN_COVERAGE || count->flags & COUNT__PARTIAL)
			cell_at(tally, r, i)->flags |= COUNT__PARTIAL;
	}
	remember_findings(tally, result);
}

static bool is_bad(const struct readings *r, int source)
{
	for (int event = 0; event < r->nr_events; event++) {
		const struct count *count = readings__source(r, event, source);

		if (count->running && count->flags & COUNT__INVALID)
			return true;
	}
	return false;
}

/* A source with one invalid count loses them all, or the ratios of the rest would be wrong. */
static void add_sound_parts(struct tally *tally, const struct readings *r, bool any_bad)
{
	for (int source = 0; source < r->nr_sources; source++) {
		int scope = r->sources[source].scope;
		bool bad = any_bad && is_bad(r, source);

		tally->scopes[scope_in_sum(tally, scope)].parts++;
		tally->scopes[scope_in_sum(tally, scope)].bad_parts += bad;
		for (int event = 0; !bad && event < r->nr_events; event++)
			count__add(&cell_of(tally, event, scope)->sound,
				   readings__source(r, event, source));
	}
}

void tally__add_interval(struct tally *tally, const struct stat_result *result)
{
	const struct readings *r = &result->readings;
	u32 flags = 0;

	remember(tally, result);
	for (size_t i = 0; i < readings__size(r); i++) {
		struct count *sum = &cell_at(tally, r, i)->sum;
		u32 nr = max(sum->nr, r->counts[i].nr);

		count__add(sum, &r->counts[i]);
		sum->nr = nr;
		flags |= r->counts[i].flags;
	}
	add_sound_parts(tally, r, flags & COUNT__INVALID);
	tally->sum_seconds += r->seconds;
	tally->intervals++;
}

void tally__take_sum(struct tally *tally, struct stat_result *result)
{
	struct readings *r = &result->readings;

	for (int scope = 0; scope < r->nr_scopes; scope++) {
		struct tally_scope *s = &tally->scopes[scope];

		s->trimmed = s->bad_parts && s->bad_parts <= s->parts * MAX_LEFT_OUT;
		for (int event = 0; event < r->nr_events; event++) {
			struct tally_cell *cell = cell_of(tally, event, scope);
			struct count *count = readings__count(r, event, scope);
			bool trim = s->trimmed && event_id__is_core(&r->events[event].id);

			*count = trim ? cell->sound : cell->sum;
			count->nr = cell->sum.nr;
			count->flags = 0;
			if (trim)
				cell->flags = COUNT__PARTIAL;
			cell->sum = (struct count){};
			cell->sound = (struct count){};
		}
	}
	r->seconds = tally->sum_seconds;
	r->timestamp = NAN;
	r->round = ROUND__TOTAL;
	tally->sum_seconds = 0;
	tally->intervals = 0;
}

void tally__add_run(struct tally *tally, const struct stat_result *result)
{
	const struct readings *r = &result->readings;
	size_t nr_values = (size_t)r->nr_scopes * result->metrics.nr;
	int n = ++tally->runs;

	remember(tally, result);
	if (n == 1)
		tally->metrics = must_alloc(nr_values, sizeof(*tally->metrics));
	for (size_t i = 0; i < readings__size(r); i++) {
		moments__add(&cell_at(tally, r, i)->moments, r->counts[i].value, n);
		cell_at(tally, r, i)->missed |= !r->counts[i].running;
	}
	for (size_t i = 0; i < nr_values; i++)
		moments__add(&tally->metrics[i], result->metrics.values[i].value, n);
	moments__add(&tally->seconds, r->seconds, n);
	moments__add(&tally->user_seconds, r->user_seconds, n);
	moments__add(&tally->system_seconds, r->system_seconds, n);
	moments__add(&tally->peak_memory, r->peak_memory, n);
}

static void load_means(struct tally *tally, struct stat_result *result)
{
	struct readings *r = &result->readings;
	struct metrics *m = &result->metrics;
	size_t nr_values = (size_t)r->nr_scopes * m->nr;

	free(r->noise);
	free(m->noise);
	r->noise = must_alloc(readings__size(r), sizeof(*r->noise));
	m->noise = must_alloc(nr_values, sizeof(*m->noise));
	for (size_t i = 0; i < readings__size(r); i++) {
		struct tally_cell *cell = cell_at(tally, r, i);

		r->counts[i].value = cell->moments.mean;
		r->noise[i] = moments__error(&cell->moments, tally->runs);
		/* A run that did not count it went into the mean as 0. */
		if (cell->missed && cell->moments.mean)
			cell->flags |= COUNT__PARTIAL | COUNT__SUSPECT;
	}
	for (size_t i = 0; i < nr_values; i++)
		m->noise[i] = moments__error(&tally->metrics[i], tally->runs);
	r->seconds = tally->seconds.mean;
	r->seconds_noise = moments__error(&tally->seconds, tally->runs);
	r->user_seconds = tally->user_seconds.mean;
	r->system_seconds = tally->system_seconds.mean;
	r->peak_memory = tally->peak_memory.mean;
	r->runs = tally->runs;
	r->round = ROUND__TOTAL;
}

static void recall_findings(const struct tally *tally, struct stat_result *result)
{
	const struct readings *r = &result->readings;

	for (int i = 0; i < tally->findings.nr; i++) {
		struct finding finding = tally->findings.items[i], *copy;
		const struct tally_scope *scope = &tally->scopes[finding.scope];
		char *text = finding.text;

		finding.cgroup = r->events[finding.event].cgroup;
		if (scope->trimmed) {
			finding.check = CHECK__LEFT_OUT;
			finding.verdict = VERDICT__SUSPECT;
		} else if (!(readings__count(r, finding.event, finding.scope)->flags &
			     COUNT__INVALID)) {
			continue;
		}
		copy = findings__add(&result->findings, finding);
		if (copy)
			copy->text = must_printf("%s%s", text, !scope->trimmed ? "" :
						 "; its counts of that interval are left out");
	}
}

void tally__evaluate(struct tally *tally, struct stat_result *result, bool means)
{
	struct readings *r = &result->readings;

	if (means && tally->runs > 1)
		load_means(tally, result);
	else if (r->noise && r->kind != READINGS__SAMPLES)
		metrics__propagate_noise(&result->metrics);
	for (size_t i = 0; tally->cells && i < readings__size(r); i++)
		r->counts[i].flags |= cell_at(tally, r, i)->flags;
	stat_result__evaluate(result);
	recall_findings(tally, result);
}
