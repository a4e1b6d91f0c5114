// SPDX-License-Identifier: GPL-2.0
#include "analysis/saved/source.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/core/wall-times.h"
#include "analysis/saved/model.h"
#include "analysis/saved/neoverse.h"
#include "analysis/saved/saved.h"
#include "analysis/tree/topdown.h"
#include "util/debug.h"
#include "util/header.h"

bool fd__is_perf_data(int fd)
{
	struct stat info;
	u64 magic = 0;
	int copy[2];

	if (fstat(fd, &info) || S_ISDIR(info.st_mode))
		return true;
	if (!S_ISFIFO(info.st_mode))
		return pread(fd, &magic, sizeof(magic), 0) > 0 && is_perf_magic(magic);
	if (pipe(copy))
		return true;
	if (tee(fd, copy[1], sizeof(magic), 0) <= 0 || read(copy[0], &magic, sizeof(magic)) < 0)
		magic = 0;
	close(copy[0]);
	close(copy[1]);
	return is_perf_magic(magic);
}

static struct saved_source *self(struct source *source)
{
	return container_of(source, struct saved_source, source);
}

static const struct saved_layout *shown(const struct saved_source *s)
{
	return s->narrowed ? &s->narrow : &s->layout;
}

static void choose_model(struct saved_source *s, const struct request *request,
			 struct cpu_model *model)
{
	*model = s->model;
	if (*model->id)
		return;
	if (*s->round.facts.model) {
		cpu_model__init(model, s->round.facts.model);
		return;
	}
	if (s->likely_model) {
		*model = *s->likely_model;
		return;
	}
	/* An interval with other rows is of the same machine. */
	if ((request->topdown || request->metrics) && (!s->inferred.name || isnan(s->last_end))) {
		struct cpu_model before = s->inferred;

		s->inferred = (struct cpu_model){};
		if (cpu_model__infer(&s->inferred, shown(s), &s->round) &&
		    *s->inferred.id && before.name != s->inferred.name)
			pr_warning("# %s: CPU model inferred from its events: %s or one like it; --cpu-model overrides that\n",
				   s->name, s->inferred.name);
	}
	*model = s->inferred;
	/* Any of POWER's own events tells that much, which changes what its generic ones mean. */
	for (int i = 0; !*model->id && i < s->round.nr_events; i++) {
		if (!strncasecmp(s->round.events[i].text, "pm_", strlen("pm_")))
			model->vendor = CPU_VENDOR__POWER;
	}
}

static int describe(struct source *source, struct stat_result *result, struct request *request)
{
	struct saved_source *s = self(source);
	struct readings *r = &result->readings;
	const char *note = NULL, *problem;

	choose_model(s, request, &r->model);
	if (request->topdown || request->metrics)
		note = cpu_model__settle_neoverse(&r->model, shown(s), &s->round);
	if (note && !s->told)
		pr_warning("# %s: %s\n", s->name, note);
	note = NULL;
	r->smt = s->smt ?: s->round.facts.smt;
	problem = readings__add_saved(r, shown(s), &s->round, s->aggr_mode, request->topdown,
				      &note);
	if (!problem && request->wall_clock && !request->lenient &&
	    readings__wall_event(r, WALL__RUNNING) < 0)
		problem = "it has no times of the wall clock; 'perf stat --wall-clock -j' does";
	if (problem)
		pr_err("%s: %s\n", s->name, problem);
	else if (note && !s->told)
		pr_warning("# %s: %s\n", s->name, note);
	return problem ? -1 : 0;
}

/*
 * A whole run's first interval starts at 0, and an excerpt's does not. Its counts may say how long
 * it was; or else the next interval does, unless that is the last and so may be a short one.
 */
static double first_interval(const struct saved_source *s, double inferred)
{
	double end = s->round.timestamp, next[2];

	if (!isnan(inferred))
		return end > 1.5 * inferred ? inferred : end;
	saved_file__peek(s->file, next);
	if (s->round.facts.started || isnan(next[0]) || next[0] <= end)
		return end;
	if (!isnan(next[1]))
		return end > 1.5 * (next[0] - end) ? next[0] - end : end;
	return end > 60 && end > 20 * (next[0] - end) ? NAN : end;
}

static void load(struct source *source, struct view *view)
{
	struct saved_source *s = self(source);
	struct readings *r = &view->result->readings;

	readings__load_saved(r, shown(s), &s->round);
	if (s->narrowed && r->scopes->kind == SCOPE__THREAD)
		view->tally.scope_of = s->layout.present;
	else
		view->tally.scope_of = NULL;
	if (readings__is_interval(r) && !s->round.facts.seconds)
		r->seconds = isnan(s->last_end) ? first_interval(s, r->seconds) :
						  r->timestamp - s->last_end;
	s->last_end = r->timestamp;
	if (!s->told && view->topdown && view->topdown->inferred_smt)
		pr_warning("# %s: SMT inferred from its events: %s; --smt overrides that\n",
			   s->name, view->topdown->inferred_smt == SMT__ON ? "on" : "off");
	s->told = true;
}

static void report(struct source *source, struct view *view)
{
	saved_layout__report(&self(source)->layout, &view->result->readings,
			     &view->result->findings);
}

/* Add an interval to each event's sum or, with a @sign of -1, subtract what may be its summary. */
static void add_to_sums(struct saved_source *s, double sign)
{
	while (s->nr_sums < 2 * s->round.nr_events)
		array__add(s->sums, s->nr_sums);
	for (const struct saved_count *row = s->round.counts; row < s->round.counts + s->round.nr;
	     row++) {
		if (row->share < 100 || *s->round.events[row->event].text == SAVED__SHARE_PREFIX)
			s->sums[2 * row->event] = NAN;
		s->sums[2 * row->event] += sign * fmax(row->value, 0);
		/* Each row is rounded, to two decimals at worst; and so is each sum. */
		s->sums[2 * row->event + 1] += 0.01 + fmax(row->value, 0) / 1e9;
	}
}

/* Is this the total that --summary prints after intervals? Only its sums tell it from a new run. */
static bool is_summary(struct saved_source *s)
{
	bool same = !s->round.facts.started;

	add_to_sums(s, -1);
	for (const struct saved_count *row = s->round.counts; row < s->round.counts + s->round.nr;
	     row++)
		same &= !(fabs(s->sums[2 * row->event]) > s->sums[2 * row->event + 1]) ||
			strstr(s->round.events[row->event].text, "_time");
	return same;
}

static bool is_same_result(const struct saved_source *s, bool new_run)
{
	const struct saved_facts *now = &s->round.facts, *before = &s->last_facts;

	if (!s->layout.rounds || s->round.side != s->side)
		return false;
	if (!s->reader->tally)
		return saved_layout__fits(&s->layout, &s->round) &&
		       !strcmp(now->model, before->model) &&
		       (!new_run || !strcmp(now->title, before->title));
	if (!new_run)
		return true;
	return !s->runs_apart && !strcmp(now->model, before->model) &&
	       (!*now->title || !*before->title || !strcmp(now->title, before->title)) &&
	       (isnan(s->round.timestamp) ? saved_layout__fits(&s->layout, &s->round) :
					    !saved_layout__lacks(&s->layout, &s->round));
}

static void note_gaps(struct saved_source *s, struct view *view)
{
	if (s->layout.looks_cut && !isnan(s->last_end)) {
		pr_warning("# %s: the interval that ends at %.3f s lacks its last rows\n", s->name,
			   s->last_end);
		view__note_gap(view, "the last interval of %s is cut short", s->name);
	}
	s->layout.looks_cut = false;
	if (saved_file__gap(s->file))
		view__note_gap(view, "%s, %s", s->name, saved_file__gap(s->file));
}

static int map_round(struct saved_source *s)
{
	const char *problem = saved_layout__map(&s->layout, &s->round, s->reader->request.topdown);

	if (problem)
		pr_err("%s: %s\n", s->name, problem);
	else if (!s->layout.nr_events)
		pr_err("%s: top-down percentages and no counts: add --topdown\n", s->name);
	if (s->reader->tally && !isnan(s->round.timestamp))
		add_to_sums(s, 1);
	return problem || !s->layout.nr_events ? -1 : 0;
}

/*
 * A sum of intervals has a scope for every thread there ever was. Each interval is read with only
 * its own threads, or its cost would grow with all that went before it.
 */
static void narrow_if_threads_ended(struct saved_source *s, const struct view *view)
{
	s->narrowed = view->tally.intervals && !view->tally.runs &&
		      view->result->readings.sources->kind == SCOPE__THREAD &&
		      s->layout.nr_present < s->layout.nr_sources;
	if (!s->narrowed)
		return;
	saved_layout__narrow(&s->layout, &s->narrow);
	free(s->last_rows);
	s->last = s->round;
	s->last_rows = must_alloc(s->round.nr, sizeof(*s->last_rows));
	memcpy(s->last_rows, s->round.counts, s->round.nr * sizeof(*s->last_rows));
}

/* The intervals are over: give the view every thread, for their sum. */
static int widen(struct saved_source *s, struct view *view)
{
	struct saved_round next = s->round;
	int status;

	/* The layout is still that of the last round. */
	s->round.counts = s->last_rows;
	s->round.nr = s->last.nr;
	s->round.facts = s->last.facts;
	s->round.timestamp = s->last.timestamp;
	s->narrowed = false;
	view->tally.scope_of = NULL;
	status = source__shape(&s->source, &s->reader->request, view);
	if (!status)
		readings__load_saved(&view->result->readings, &s->layout, &s->round);
	s->round = next;
	return status;
}

static int next(struct source *source, struct view *view)
{
	struct saved_source *s = self(source);
	int status = s->held ? 1 : saved_file__next(s->file, &s->round);
	bool new_run = !(s->round.timestamp > s->last_end) || s->round.facts.started;
	int events = s->layout.nr_events, sources = s->layout.nr_sources;

	s->held = false;
	if (s->narrowed && (status <= 0 || new_run || s->round.side != s->side) && widen(s, view))
		return -1;
	if (status <= 0 || new_run)
		note_gaps(s, view);
	if (status <= 0)
		return status;
	if (s->reader->tally && !isnan(s->last_end) && isnan(s->round.timestamp) && is_summary(s)) {
		s->last_end = NAN;
		return next(source, view);
	}
	if (new_run) {
		s->last_end = NAN;
		s->nr_sums = 0;
	}
	if (is_same_result(s, new_run)) {
		bool same_rows = saved_layout__fits(&s->layout, &s->round);
		bool was_narrowed = s->narrowed;

		if (map_round(s))
			return -1;
		if (!new_run)
			narrow_if_threads_ended(s, view);
		if (was_narrowed != s->narrowed || (s->narrowed && !same_rows))
			return SOURCE__WIDER;
		if (events == s->layout.nr_events && sources == s->layout.nr_sources)
			return new_run ? SOURCE__NEW_RUN : SOURCE__NEXT;
		/* Means are kept in the shape of the first run. */
		if (!view->tally.runs)
			return SOURCE__WIDER;
	}
	/* The last result's total needs its layout. */
	if (view->result && s->reader->tally)
		source__total(source, view);
	saved_layout__exit(&s->layout);
	s->last_facts = s->round.facts;
	s->side = s->round.side;
	if (map_round(s))
		return -1;
	return SOURCE__OTHER;
}

int saved_source__peek(struct saved_source *s)
{
	s->held = saved_file__next(s->file, &s->round) > 0;
	return s->held ? 0 : -1;
}

int saved_source__nr_shares(const struct saved_source *s)
{
	int nr = 0;

	for (int i = 0; i < s->round.nr; i++)
		nr += *s->round.events[s->round.counts[i].event].text == SAVED__SHARE_PREFIX;
	return nr;
}

bool saved_source__has_wall_times(const struct saved_source *s, bool *only)
{
	bool any = false;

	*only = true;
	for (int i = 0; i < s->round.nr; i++) {
		const char *label = s->round.events[s->round.counts[i].event].text;

		if (label__is_wall_time(label))
			any = true;
		else if (!strstarts(label, "task-clock") && !strstarts(label, "duration_time"))
			*only = false;
	}
	return any;
}

void saved_source__open(struct saved_source *s, int fd, const struct reader *reader)
{
	s->source = (struct source){
		.next = next, .describe = describe, .load = load, .report = report,
	};
	s->reader = reader;
	s->last_end = NAN;
	s->file = saved_file__new(fd, s->name, s->likely_model ?: &s->model);
}

void saved_source__close(struct saved_source *s)
{
	saved_layout__exit(&s->layout);
	free(s->narrow.rows);
	free(s->narrow.places);
	free(s->last_rows);
	saved_file__delete(s->file);
	free(s->sums);
}
