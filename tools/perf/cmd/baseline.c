// SPDX-License-Identifier: GPL-2.0
/* --baseline: a file's total, with the metrics of the result that it is compared with. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <subcmd/run-command.h>

#include "analysis-session.h"
#include "analysis/core/result.h"
#include "analysis/saved/source.h"
#include "analysis/tree/topdown.h"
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
		source__total(&saved->source, view);
	}
	if (status >= 0 && view->tally.runs > 1)
		pr_warning("# %s: the mean of its %d runs is the baseline\n", saved->name,
			   view->tally.runs);
	saved_source__close(saved);
	return status < 0 ? -1 : 0;
}

/* perf.data takes all of 'perf stat report' to read, so have another one turn it into JSON. */
static int read_recorded(struct saved_source *saved, struct reader *reader, struct view *view)
{
	static const char * const modes[AGGR_MAX] = {
		[AGGR_NONE] = "-A", [AGGR_SOCKET] = "--per-socket", [AGGR_DIE] = "--per-die",
		[AGGR_CLUSTER] = "--per-cluster", [AGGR_CACHE] = "--per-cache",
		[AGGR_CORE] = "--per-core", [AGGR_NODE] = "--per-node",
	};
	struct child_process child = {
		.argv = (const char *[]){
			"/proc/self/exe", "stat", "report", "--as-saved", "-i", saved->name,
			modes[saved->aggr_mode], NULL,
		},
		.out = -1,
	};
	int status;

	if (start_command(&child))
		return -1;
	status = read_saved(saved, child.out, reader, view);
	close(child.out);
	if (finish_command(&child) && !status)
		view__note_gap(view, "%s could not be read to its end", saved->name);
	return status;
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
	status = fd__is_perf_data(fd) ? read_recorded(&saved, &reader, &s->baseline) :
					read_saved(&saved, fd, &reader, &s->baseline);
	strbuf_release(&names);
	close(fd);
	return status;
}
