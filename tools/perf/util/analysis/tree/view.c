// SPDX-License-Identifier: GPL-2.0
#include "analysis/tree/view.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/format.h"
#include "analysis/base/nearest.h"
#include "analysis/core/metrics-table.h"
#include "analysis/core/result.h"
#include "analysis/core/shadow.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/wall-clock.h"
#include "util/strbuf.h"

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
		wall_clock__judge(view->wall);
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

void print_model_needed(const char *problem)
{
	struct strbuf names = STRBUF_INIT;

	fprintf(stderr, "%s Give --cpu-model a CPUID, such as GenuineIntel-6-5E-3, or one of:\n",
		problem);
	cpu_model__list(&names);
	format__wrap(stderr, "  ", "  ",
		     names.len ? names.buf + 1 : "(none: perf was built without its tables)");
	strbuf_release(&names);
}

static void add_causes(struct topdown *topdown, bool lenient)
{
	bool any = lenient;

	for (int t = 0; t < topdown->nr_trees; t++)
		any |= topdown->trees[t].nr_causes;
	if (!any)
		fprintf(stderr,
			"# --bottlenecks: perf has no tma_bottleneck_* metrics for %s, so there is only the tree\n",
			topdown->result->readings.model.name);
}

int view__prepare(struct view *view, const struct request *request)
{
	static const char no_model[] = "The counts do not say which CPU they are from.";
	struct stat_result *result = view->result;
	const struct cpu_model *model = &result->readings.model;
	char *unknown = request->metrics ? metrics__add_named(&result->metrics, request->metrics) :
					   NULL;

	if (request->lenient) {
		free(unknown);
	} else if (unknown) {
		fprintf(stderr, "Cannot find metric or group `%s'\n", unknown);
		if (model->name)
			nearest__print_metrics(unknown, model->metrics, stderr);
		else
			print_model_needed(no_model);
		free(unknown);
		return -EINVAL;
	}
	if (request->topdown) {
		view->topdown = request__add_trees(request, result);
		if (!view->topdown && !request->lenient) {
			if (*model->id)
				fprintf(stderr, "perf has no top-down metrics for %s.\n",
					model->id);
			print_model_needed(*model->id ? "Is it another CPU?" : no_model);
			return -1;
		}
	}
	if (view->topdown && request->causes)
		add_causes(view->topdown, request->lenient);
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

	if (!readings__is_interval(r)) {
		tally__add_run(&view->tally, view->result);
		return;
	}
	if (!view->tally.intervals)
		phases__exit(&view->phases);
	if (view->topdown)
		phases__add(&view->phases, view->topdown, 0, r->nr_scopes,
			    fmax(r->timestamp - r->seconds, 0), r->timestamp);
	tally__add_interval(&view->tally, view->result);
}

void view__end_run(struct view *view)
{
	if (!view->tally.intervals)
		return;
	tally__take_sum(&view->tally, view->result);
	view__finish(view, /*means=*/false);
	view__tally(view);
}
