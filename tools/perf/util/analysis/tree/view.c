// SPDX-License-Identifier: GPL-2.0
#include "analysis/tree/view.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/core/result.h"
#include "analysis/core/shadow.h"
#include "analysis/tree/wall-clock.h"

static void delete_trees(struct view *view)
{
	topdown__delete(view__counted(view));
	topdown__delete(view->wall);
	view->topdown = NULL;
	view->wall = NULL;
}

static void judge(struct view *view)
{
	if (view->wall)
		topdown__judge(view->wall);
	if (view__counted(view))
		topdown__judge(view->topdown);
}

void view__exit(struct view *view)
{
	tally__exit(&view->tally);
	phases__exit(&view->phases);
	delete_trees(view);
	stat_result__delete(view->result);
	memset(view, 0, sizeof(*view));
}

void view__note_gap(struct view *view, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!*view->gap)
		vscnprintf(view->gap, sizeof(view->gap), format, args);
	va_end(args);
}

struct readings *view__renew(struct view *view)
{
	delete_trees(view);
	stat_result__delete(view->result);
	view->result = stat_result__new();
	return &view->result->readings;
}

static enum view_problem add_from_tables(struct view *view, const struct request *request)
{
	bool has_causes = false;
	char *unknown = NULL;

	if (request->metrics)
		unknown = metrics__add_named(&view->result->metrics, request->metrics);
	strlcpy(view->unknown_metric, unknown ?: "", sizeof(view->unknown_metric));
	if (request->topdown)
		view->topdown = request__add_trees(request, view->result);
	if (unknown) {
		free(unknown);
		return VIEW__UNKNOWN_METRIC;
	}
	if (!view->topdown)
		return request->topdown ? VIEW__NO_TREE : VIEW__NO_PROBLEM;
	for (int t = 0; t < view->topdown->nr_trees; t++)
		has_causes |= view->topdown->trees[t].nr_causes;
	return request->causes && !has_causes ? VIEW__NO_CAUSES : VIEW__NO_PROBLEM;
}

int view__prepare(struct view *view, const struct request *request)
{
	enum view_problem problem = add_from_tables(view, request);
	struct stat_result *result = view->result;

	view->problem = request->lenient ? VIEW__NO_PROBLEM : problem;
	if (view->problem == VIEW__UNKNOWN_METRIC)
		return -EINVAL;
	if (view->problem == VIEW__NO_TREE)
		return -1;
	if (request->wall_clock)
		view->wall = wall_clock__new(result);
	if (view->wall)
		view->wall->top = request->top;
	view->topdown = view->topdown ?: view->wall;
	if (request->shadows)
		metrics__add_shadows(&result->metrics);
	result->findings.by_scope = request->by_scope;
	return 0;
}

void view__evaluate(struct view *view)
{
	stat_result__evaluate(view->result);
	judge(view);
}

void view__finish(struct view *view, bool means)
{
	tally__evaluate(&view->tally, view->result, means);
	judge(view);
	if (view->topdown && view->result->readings.round == ROUND__TOTAL)
		phases__report(&view->phases, view->topdown);
}

void view__tally(struct view *view)
{
	const struct readings *r = &view->result->readings;

	if (readings__is_interval(r) && !view->tally.intervals)
		phases__exit(&view->phases);
	if (readings__is_interval(r) && view->topdown)
		phases__add(&view->phases, view->topdown, 0, r->nr_scopes,
			    fmax(r->timestamp - r->seconds, 0), r->timestamp);
	tally__add(&view->tally, view->result);
}

void view__end_run(struct view *view)
{
	if (!view->tally.intervals)
		return;
	tally__take_sum(&view->tally, view->result);
	view__finish(view, /*means=*/false);
	view__tally(view);
}

void view__total(struct view *view)
{
	view__end_run(view);
	view__finish(view, /*means=*/true);
}
