// SPDX-License-Identifier: GPL-2.0
/* Why a request could not be met, and what to ask for instead. */
#include <stdio.h>

#include "analysis/core/result.h"
#include "analysis/print/print.h"
#include "analysis/tree/view.h"
#include "util/format.h"
#include "util/nearest.h"
#include "util/strbuf.h"

#define NO_MODEL "The counts do not say which CPU they are from."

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

static void print_unknown_metric(const char *name, const struct cpu_model *model)
{
	fprintf(stderr, "Cannot find metric or group `%s'\n", name);
	if (model->name)
		nearest__print_metrics(name, model->metrics, stderr);
	else
		print_model_needed(NO_MODEL);
}

static void print_no_tree(const struct cpu_model *model)
{
	if (*model->id)
		fprintf(stderr, "perf has no top-down metrics for %s.\n", model->id);
	print_model_needed(*model->id ? "Is it another CPU?" : NO_MODEL);
}

void printer__problem(struct printer *p, const struct view *view)
{
	if (view->problem == p->problem || !view->result)
		return;
	p->problem = view->problem;
	if (view->problem == VIEW__UNKNOWN_METRIC)
		print_unknown_metric(view->unknown_metric, &view->result->readings.model);
	else if (view->problem == VIEW__NO_TREE)
		print_no_tree(&view->result->readings.model);
	else if (view->problem == VIEW__NO_CAUSES)
		fprintf(stderr,
			"# --bottlenecks: perf has no tma_bottleneck_* metrics for %s, so there is only the tree\n",
			view->result->readings.model.name);
}
