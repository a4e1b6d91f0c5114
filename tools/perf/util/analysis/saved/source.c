// SPDX-License-Identifier: GPL-2.0
#include "analysis/saved/source.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/core/wall-times.h"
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

static bool is_narrow(const struct saved_layout *layout)
{
	return layout->nr_sources < layout->nr_places;
}

static void infer_model(struct saved_source *s, bool needed, struct cpu_model *model)
{
	const char *before = s->inferred.name;

	/* An interval with other rows is of the same machine. */
	if (needed && (!before || isnan(s->last_end)))
		s->inferred = saved_layout__infer_model(&s->layout);
	*model = s->inferred;
	if (*model->id && before != model->name)
		pr_warning("# %s: CPU model inferred from its events: %s or one like it; --cpu-model overrides that\n",
			   s->name, model->name);
	/* Any of POWER's own events tells that much, which changes what its generic ones mean. */
	for (int i = 0; !*model->id && i < s->layout.nr_events; i++) {
		if (!strncasecmp(s->layout.events[i].label, "pm_", strlen("pm_")))
			model->vendor = CPU_VENDOR__POWER;
	}
}

static void tell(const struct saved_source *s, const char *note)
{
	if (note && !s->told)
		pr_warning("# %s: %s\n", s->name, note);
}

static int refuse(const struct saved_source *s, const char *why)
{
	pr_err("%s: %s\n", s->name, why);
	return -1;
}

static int describe(struct source *source, struct stat_result *result, struct request *request)
{
	struct saved_source *s = self(source);
	const struct saved_facts *facts = &s->layout.round.facts;
	bool needs_model = request->topdown || request->metrics;
	struct readings *r = &result->readings;
	const char *note = NULL;

	if (*s->model.id)
		r->model = s->model;
	else if (*facts->model)
		cpu_model__init(&r->model, facts->model);
	else if (s->likely_model)
		r->model = *s->likely_model;
	else
		infer_model(s, needs_model, &r->model);
	if (needs_model)
		tell(s, saved_layout__settle_neoverse(&s->layout, &r->model));
	r->smt = s->smt ?: facts->smt;
	if (!readings__add_saved(r, &s->layout, s->aggr_mode, request->topdown, &note))
		return refuse(s, "its CPUs cannot be grouped like that; measure with that option");
	if (request->wall_clock && !request->lenient && readings__wall_event(r, WALL__RUNNING) < 0)
		return refuse(s,
			      "it has no times of the wall clock; 'perf stat --wall-clock -j' does");
	tell(s, note);
	return 0;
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

	readings__load_saved(r, &s->layout);
	view->tally.scope_of = NULL;
	if (is_narrow(&s->layout) && r->scopes->kind == SCOPE__THREAD)
		view->tally.scope_of = s->layout.sources;
	if (readings__is_interval(r) && !s->round.facts.seconds)
		r->seconds = isnan(s->last_end) ? first_interval(s, r->seconds) :
						  r->timestamp - s->last_end;
	s->last_end = r->timestamp;
	if (!s->told && view->topdown && view->topdown->inferred_smt)
		pr_warning("# %s: SMT inferred from its events: %s; --smt overrides that\n",
			   s->name, view->topdown->inferred_smt == SMT__ON ? "on" : "off");
	s->told = true;
}

struct saved_sum {
	const char *label, *cgroup;
	double value, rounding;
};

/* Add the round to each event's sum or, with a @sign of -1, subtract it. */
static void add_to_sums(struct saved_source *s, double sign)
{
	for (int i = 0; i < s->round.nr; i++) {
		const struct saved_row *row = &s->round.rows[i];
		struct saved_sum key = { .label = row->label, .cgroup = row->cgroup };
		int at = index__findnew(&s->sum_index, s->sums, s->nr_sums, &key, value);

		if (saved_row__is_share(row))
			s->sums[at].value = NAN;
		/* A total is scaled as a whole, which is not the sum of the scaled intervals. */
		if (row->share < 100)
			s->sums[at].rounding += fmax(row->value, 0) / 4;
		s->sums[at].value += sign * fmax(row->value, 0);
		/* Each row is rounded, to two decimals at worst; and so is each sum. */
		s->sums[at].rounding += 0.01 + fmax(row->value, 0) / 1e9;
	}
}

/* Is this the total that --summary prints after intervals? Only its sums tell it from a new run. */
static bool is_summary(struct saved_source *s)
{
	add_to_sums(s, -1);
	for (int i = 0; i < s->round.nr; i++) {
		const struct saved_row *row = &s->round.rows[i];
		struct saved_sum key = { .label = row->label, .cgroup = row->cgroup };
		int at = index__findnew(&s->sum_index, s->sums, s->nr_sums, &key, value);

		if (fabs(s->sums[at].value) > s->sums[at].rounding && !strstr(row->label, "_time"))
			return false;
	}
	return !s->round.facts.started;
}

static bool may_be_same_result(const struct saved_source *s, bool new_run)
{
	const struct saved_facts *now = &s->round.facts, *first = &s->first;
	bool fits = saved_layout__fits(&s->layout, &s->round);

	if (!s->layout.rounds || s->round.side != s->layout.round.side)
		return false;
	if (!s->reader->tally)
		return fits && !strcmp(now->model, first->model) &&
		       (!new_run || !strcmp(now->title, first->title));
	if (!new_run)
		return true;
	return !s->runs_apart && !strcmp(now->model, first->model) &&
	       (!*now->title || !*first->title || !strcmp(now->title, first->title)) &&
	       (fits || !isnan(s->round.timestamp));
}

static int map_round(struct saved_source *s)
{
	if (!saved_layout__map(&s->layout, &s->round, s->reader->request.topdown))
		return refuse(s, "more than 4096 events or 16 million counts at a time");
	if (!s->layout.nr_events)
		return refuse(s, "top-down percentages and no counts: add --topdown");
	return 0;
}

/* Add the round to the result in hand. SOURCE__OTHER if it turns out not to be of that. */
static int continue_result(struct saved_source *s, const struct view *view, bool new_run)
{
	struct saved_layout *layout = &s->layout;
	bool fits = saved_layout__fits(layout, &s->round), was_narrow = is_narrow(layout);
	int before = layout->nr_events + layout->nr_places;
	/* Means are kept in the shape of the first run. */
	bool may_change = !new_run && !view->tally.runs;

	if (map_round(s))
		return -1;
	/*
	 * A sum of intervals has a scope for every thread there ever was. Each interval is read
	 * with only its own threads, or its cost would grow with all that went before it.
	 */
	if (!fits)
		saved_layout__choose_sources(layout, may_change && view->tally.intervals &&
					     view->result->readings.sources->kind == SCOPE__THREAD);
	if (!fits && (was_narrow || is_narrow(layout)))
		return SOURCE__WIDER;
	if (before < layout->nr_events + layout->nr_places)
		return may_change ? SOURCE__WIDER : SOURCE__OTHER;
	return new_run ? SOURCE__NEW_RUN : SOURCE__NEXT;
}

/* The intervals are over: give the view every thread, for their sum. */
static int widen(struct saved_source *s, struct view *view)
{
	saved_layout__choose_sources(&s->layout, /*narrow=*/false);
	view->tally.scope_of = NULL;
	if (source__shape(&s->source, &s->reader->request, view))
		return -1;
	readings__load_saved(&view->result->readings, &s->layout);
	return 0;
}

static void note_gaps(struct saved_source *s, struct view *view)
{
	if (s->layout.looks_cut && !isnan(s->last_end)) {
		pr_warning("# %s: the interval that ends at %.3f s lacks its last rows\n", s->name,
			   s->last_end);
		view__note_gap(view, "the last interval of %s is cut short", s->name);
	}
	if (*saved_file__gap(s->file))
		view__note_gap(view, "%s, %s", s->name, saved_file__gap(s->file));
}

static int next(struct source *source, struct view *view)
{
	struct saved_source *s = self(source);
	int status = s->held ? 1 : saved_file__next(s->file, &s->round);
	bool new_run = status <= 0 || !(s->round.timestamp > s->last_end) || s->round.facts.started;
	bool was_interval = !isnan(s->last_end), tally = s->reader->tally;

	s->held = false;
	if (is_narrow(&s->layout) && (new_run || s->round.side != s->layout.round.side) &&
	    widen(s, view))
		return -1;
	if (new_run)
		note_gaps(s, view);
	if (status <= 0)
		return status;
	if (new_run) {
		s->last_end = NAN;
		if (tally && was_interval && isnan(s->round.timestamp) && is_summary(s))
			return next(source, view);
		s->nr_sums = 0;
		index__exit(&s->sum_index);
	}
	if (tally && !isnan(s->round.timestamp))
		add_to_sums(s, 1);
	status = may_be_same_result(s, new_run) ? continue_result(s, view, new_run) : SOURCE__OTHER;
	if (status != SOURCE__OTHER)
		return status;
	if (view->result && tally)
		view__total(view);
	saved_layout__exit(&s->layout);
	s->first = s->round.facts;
	if (map_round(s))
		return -1;
	saved_layout__choose_sources(&s->layout, /*narrow=*/false);
	return SOURCE__OTHER;
}

int saved_source__peek(struct saved_source *s, struct saved_contents *contents)
{
	s->held = saved_file__next(s->file, &s->round) > 0;
	*contents = (struct saved_contents){};
	for (int i = 0; i < s->round.nr; i++) {
		const char *label = s->round.rows[i].label;

		contents->shares += saved_row__is_share(&s->round.rows[i]);
		contents->wall_times += label__is_wall_time(label);
		contents->clocks += strstarts(label, "task-clock") ||
				    strstarts(label, "duration_time");
	}
	return s->held ? 0 : -1;
}

void saved_source__open(struct saved_source *s, int fd, const struct reader *reader)
{
	s->source = (struct source){ .next = next, .describe = describe, .load = load };
	s->reader = reader;
	s->last_end = NAN;
	s->file = saved_file__new(fd, s->name, s->likely_model ?: &s->model);
}

void saved_source__close(struct saved_source *s)
{
	saved_layout__exit(&s->layout);
	saved_file__delete(s->file);
	index__exit(&s->sum_index);
	free(s->sums);
}
