// SPDX-License-Identifier: GPL-2.0
/* --baseline: a file's total, with the metrics of the result that it is compared with. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "analysis/core/result.h"
#include "analysis/saved/source.h"
#include "analysis/source/evlist-source.h"
#include "analysis/tree/topdown.h"
#include "cmd/stat/report.h"
#include "cmd/stat/session.h"
#include "debug.h"
#include "strbuf.h"

#define KEEP_FIRST 1

static int keep_first(struct reader *reader __maybe_unused, struct view *view __maybe_unused)
{
	return KEEP_FIRST;
}

static int read_saved(struct saved_source *saved, int fd, struct reader *reader, struct view *view)
{
	int status;

	saved_source__open(saved, fd, reader);
	status = source__read(&saved->source, reader, view);
	if (status == KEEP_FIRST) {
		pr_warning("# %s has several results that differ in their command, events or CPU; the first is the baseline\n",
			   saved->name);
		view__note_gap(view, "%s has several different results", saved->name);
	} else if (!status) {
		view__total(view);
	}
	if (status >= 0 && view->tally.runs > 1)
		pr_warning("# %s: the mean of its %d runs is the baseline\n", saved->name,
			   view->tally.runs);
	saved_source__close(saved);
	return status < 0 ? -1 : 0;
}

struct recorded {
	struct round_reader rounds;
	struct evlist_source source;
	struct reader *reader;
	struct view *view;
};

static int take_round(struct round_reader *rounds, struct evlist *evlist, struct perf_env *env,
		      struct timespec *ts)
{
	struct recorded *r = container_of(rounds, struct recorded, rounds);

	if (!r->source.evlist)
		evlist_source__init(&r->source, evlist, &stat_config, env);
	evlist_source__offer(&r->source, ts);
	return source__read(&r->source.source, r->reader, r->view);
}

static int read_recorded(const struct saved_source *file, struct reader *reader, struct view *view)
{
	struct recorded r = {
		.rounds.take = take_round, .source.smt = file->smt, .reader = reader, .view = view,
	};
	/* Threads are there only if they were recorded. */
	enum aggr_mode mode = file->aggr_mode == AGGR_THREAD ? AGGR_UNSET : file->aggr_mode;
	int err = stat__read_recording(file->name, mode, &r.rounds);

	if (!view->result) {
		pr_err("%s has no counts: it is cut short, or 'perf stat record' did not write it\n",
		       file->name);
		return -1;
	}
	/* The evsels were freed with the file's perf_session. */
	for (int i = 0; i < view->result->readings.nr_events; i++)
		view->result->readings.events[i].evsel = NULL;
	if (err)
		view__note_gap(view, "%s could not be read to its end", file->name);
	view__total(view);
	evlist_source__exit(&r.source);
	return 0;
}

int analysis_session__read_baseline(struct analysis_session *s, enum aggr_mode mode)
{
	const struct metrics *m = &s->view.result->metrics;
	const struct cpu_model *model = *s->options->model.id ? &s->options->model : &m->r->model;
	struct saved_source saved = {
		.name = s->options->baseline,
		.likely_model = *model->id || !s->view.topdown ? model : NULL,
		.smt = s->options->smt,
		.aggr_mode = mode,
	};
	struct reader reader = { .request = s->reader.request,
				 .tally = true,
				 .result = keep_first };
	int fd = strcmp(saved.name, "-") ? open(saved.name, O_RDONLY | O_CLOEXEC) :
					   dup(STDIN_FILENO);
	struct strbuf names = STRBUF_INIT;
	int status;

	if (fd < 0) {
		pr_err("Cannot read --baseline %s: %m\n", saved.name);
		return -1;
	}
	for (int i = 0; i < m->nr; i++) {
		if (m->items[i].origin == METRIC__TABLE && !m->items[i].hidden)
			strbuf_addf(&names, "%s%s", names.len ? "," : "", m->items[i].name);
	}
	reader.request.metrics = names.buf;
	reader.request.lenient = true;
	reader.request.by_scope = false;
	reader.request.level = s->view.topdown ? s->view.topdown->level : 0;
	if (fd__is_perf_data(fd))
		status = read_recorded(&saved, &reader, &s->baseline);
	else
		status = read_saved(&saved, fd, &reader, &s->baseline);
	strbuf_release(&names);
	close(fd);
	return status;
}
