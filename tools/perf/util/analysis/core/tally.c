// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/tally.h"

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

struct tally_scope {
	struct tally_cell *cells;	/* by event */
	int nr_cells;
	long parts, bad_parts;		/* a part is one source in one interval */
	bool trimmed;
};

void tally__exit(struct tally *tally)
{
	for (int i = 0; i < tally->findings.nr; i++)
		free((char *)tally->findings.items[i].where);
	for (int i = 0; i < tally->nr_scopes; i++)
		free(tally->scopes[i].cells);
	free(tally->scopes);
	free(tally->metrics);
	findings__exit(&tally->findings);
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

/* What is kept of a scope of the readings. It has a cell for each of their events. */
static struct tally_scope *kept_of(struct tally *tally, const struct readings *r, int scope)
{
	struct tally_scope *s;

	while (tally->nr_scopes <= scope_in_sum(tally, scope))
		array__add(tally->scopes, tally->nr_scopes);
	s = &tally->scopes[scope_in_sum(tally, scope)];
	while (s->nr_cells < r->nr_events)
		array__add(s->cells, s->nr_cells);
	return s;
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

static bool is_bad(const struct readings *r, int source)
{
	for (int event = 0; event < r->nr_events; event++) {
		const struct count *count = readings__source(r, event, source);

		if (count->running && count->flags & COUNT__INVALID)
			return true;
	}
	return false;
}

static void add_counts(struct tally *tally, const struct readings *r, int scope)
{
	struct tally_cell *cell = kept_of(tally, r, scope)->cells;

	for (int event = 0; event < r->nr_events; event++, cell++) {
		const struct count *count = readings__count(r, event, scope);
		u32 nr = max(cell->sum.nr, count->nr);

		/* An event that was not counted in one interval does not make the sum invalid. */
		if (count->running || !readings__is_interval(r))
			cell->flags |= count->flags & COUNT__INVALID;
		if (count__coverage(count) < COUNT__MIN_COVERAGE || count->flags & COUNT__PARTIAL)
			cell->flags |= COUNT__PARTIAL;
		if (readings__is_interval(r)) {
			count__add(&cell->sum, count);
			cell->sum.nr = nr;
		} else {
			moments__add(&cell->moments, count->value, tally->runs);
			cell->missed |= !count->running;
		}
	}
}

/* A source with one invalid count loses them all, or the ratios of the rest would be wrong. */
static void add_interval(struct tally *tally, const struct readings *r)
{
	for (int source = 0; source < r->nr_sources; source++) {
		struct tally_scope *s = kept_of(tally, r, r->sources[source].scope);
		bool bad = is_bad(r, source);

		s->parts++;
		s->bad_parts += bad;
		for (int event = 0; !bad && event < r->nr_events; event++)
			count__add(&s->cells[event].sound, readings__source(r, event, source));
	}
	tally->sum_seconds += r->seconds;
	tally->intervals++;
}

static void add_run(struct tally *tally, const struct metrics *m)
{
	size_t nr_values = (size_t)m->r->nr_scopes * m->nr;
	int n = ++tally->runs;

	if (n == 1)
		tally->metrics = must_alloc(nr_values, sizeof(*tally->metrics));
	for (size_t i = 0; i < nr_values; i++)
		moments__add(&tally->metrics[i], m->values[i].value, n);
	moments__add(&tally->seconds, m->r->seconds, n);
	moments__add(&tally->user_seconds, m->r->user_seconds, n);
	moments__add(&tally->system_seconds, m->r->system_seconds, n);
	moments__add(&tally->peak_memory, m->r->peak_memory, n);
	tally->largest_peak = fmax(tally->largest_peak, m->r->peak_memory);
}

void tally__add(struct tally *tally, const struct stat_result *result)
{
	const struct readings *r = &result->readings;

	if (readings__is_interval(r))
		add_interval(tally, r);
	else
		add_run(tally, &result->metrics);
	for (int scope = 0; scope < r->nr_scopes; scope++)
		add_counts(tally, r, scope);
	remember_findings(tally, result);
}

void tally__take_sum(struct tally *tally, struct stat_result *result)
{
	struct readings *r = &result->readings;

	for (int scope = 0; scope < r->nr_scopes; scope++) {
		struct tally_scope *s = kept_of(tally, r, scope);

		s->trimmed = s->bad_parts && s->bad_parts <= s->parts * MAX_LEFT_OUT;
		for (int event = 0; event < r->nr_events; event++) {
			struct tally_cell *cell = &s->cells[event];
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

/* The cell of the count that is at this index in the readings. */
static struct tally_cell *cell_at(struct tally *tally, const struct readings *r, size_t at)
{
	return &kept_of(tally, r, at % r->nr_scopes)->cells[at / r->nr_scopes];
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
			copy->text = must_printf("%s%s", finding.text, !scope->trimmed ? "" :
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
	for (size_t i = 0; tally->scopes && i < readings__size(r); i++)
		r->counts[i].flags |= cell_at(tally, r, i)->flags;
	stat_result__evaluate(result);
	recall_findings(tally, result);
}
