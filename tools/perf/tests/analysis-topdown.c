// SPDX-License-Identifier: GPL-2.0
/* Walk the top-down tree of every model in the tables; JEVENTS_ARCH=all has the most. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/model.h"
#include "analysis/core/result.h"
#include "analysis/event/counters.h"
#include "analysis/measure/plan.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "pmu-events/pmu-events.h"
#include "tests.h"
#include "util/strbuf.h"

/* Add each event of an -e list, in its group. A comma between slashes is part of its event. */
static void add_events(struct readings *r, char *list)
{
	int group = -1;

	while (*list) {
		char *label = list + (*list == '{'), *end = label;
		struct stat_event *event;
		bool last;

		group = *list == '{' ? r->nr_events : group;
		for (bool in_terms = false; *end && (in_terms || !strchr(",}", *end)); end++)
			in_terms ^= *end == '/';
		list = end + strcspn(end, ",");
		list += !!*list;
		last = *end == '}';
		*end = '\0';
		event = readings__add_event(r, label, "", "");
		event_id__parse(&event->id, label, &r->model, "");
		event->supported = true;
		event->group = group < 0 ? event->group : group;
		group = last ? -1 : group;
	}
}

/* With the watchdog on, every group fits; and a sampled one has no event of the whole core. */
static int check_groups(const struct readings *r, bool sampled)
{
	struct counters counters = { &r->model, r->smt == SMT__ON, true };

	for (int leader = 0; leader < r->nr_events; leader++) {
		const struct event_id *ids[32];
		int nr = 0;

		for (int i = leader; i < r->nr_events && r->events[i].group == leader; i++)
			ids[nr++] = &r->events[i].id;
		TEST_ASSERT_VAL(r->events[leader].label, counters__fit(&counters, ids, nr));
		TEST_ASSERT_VAL(r->events[leader].label,
				!sampled || (!(r->events[leader].id.config & EVENT_X86_ANY) &&
					     !event_id__is_perf_metric(&r->events[leader].id)));
	}
	return TEST_OK;
}

/* Counts that all differ, so that no formula divides by a difference of 0. */
static void evaluate(struct stat_result *result)
{
	struct readings *r = &result->readings;

	for (int i = 0; i < r->nr_events; i++)
		*readings__count(r, i, 0) = (struct count){ 1e8 + 1e6 * i * i, 1e9, 1e9, 1, 0, 0 };
	r->seconds = 1;
	metrics__evaluate(&result->metrics, 0);
}

/* Uncore events and facts of the machine, such as #slots, are not for a list of events to give. */
static bool lacks_core_event(const struct topdown_tree *tree, int node)
{
	const char *lacks = topdown__lacks(tree, node);
	struct event_id id;

	if (!lacks)
		return false;
	event_id__parse(&id, lacks, &tree->binder.m->r->model, tree->binder.pmu);
	return event_id__is_core(&id);
}

static int check_tree(const struct topdown_tree *tree)
{
	int roots = 0;

	for (int node = 0; node < tree->nr_nodes; node++) {
		const struct metric *metric = topdown__metric(tree, node);
		int parent = tree->nodes[node].parent;

		roots += parent < 0;
		TEST_ASSERT_VAL(metric->name, parent < node);
		TEST_ASSERT_VAL(metric->name, metric->level - 1 ==
				(parent < 0 ? 0 : topdown__metric(tree, parent)->level));
		TEST_ASSERT_VAL(metric->name, metric->threshold != FORMULA__NONE);
		TEST_ASSERT_VAL(topdown__lacks(tree, node), !lacks_core_event(tree, node));
		TEST_ASSERT_VAL(metric->name, metric->level > 2 || !topdown__lacks(tree, node));
		TEST_ASSERT_VAL(metric->name, topdown__lacks(tree, node) ||
				isfinite(topdown__value(tree, node, 0)->value));
		TEST_ASSERT_VAL(metric->name, metric->level > 2 || metric->nr_operands);
	}
	/* AMD has a fifth, for the slots that the other thread took. */
	if (metric__overlaps(topdown__metric(tree, 0)))
		TEST_ASSERT_VAL("both sides", roots == 2);
	else
		TEST_ASSERT_VAL("level 1 is whole",
				roots == 4 + (tree->binder.m->r->model.vendor == CPU_VENDOR__AMD));
	TEST_ASSERT_VAL("front end first", strstr(topdown__metric(tree, 0)->name, "frontend"));
	return TEST_OK;
}

static int check_model(const char *name, bool smt, bool sampled)
{
	struct stat_result *result = stat_result__new();
	struct readings *r = &result->readings;
	struct request request = { .topdown = true, .level = sampled ? 2 : TOPDOWN__MAX_LEVEL };
	struct plan plan = {
		.model = &r->model, .smt = smt, .core_wide = true, .watchdog = true, .kernel = true,
		.period = sampled ? 1000000 : 0,
	};
	struct topdown *topdown = NULL;
	char *events = NULL;
	int status;

	r->smt = smt ? SMT__ON : SMT__OFF;
	r->whole_cores = !sampled || !smt;
	r->timed = true;
	if (cpu_model__init(&r->model, name))
		events = plan__events(&plan, &request);
	if (events) {
		add_events(r, events);
		*array__add(r->scopes, r->nr_scopes) = place__whole();
		readings__alloc(r);
		topdown = topdown__new(result, request.level);
		evaluate(result);
	}
	status = topdown ? check_groups(r, sampled) : TEST_FAIL;
	for (int i = 0; status == TEST_OK && i < topdown->nr_trees; i++) {
		pr_debug("%s %s: %d nodes\n", name, topdown->trees[i].binder.pmu,
			 topdown->trees[i].nr_nodes);
		status = check_tree(&topdown->trees[i]);
	}
	if (status)
		pr_debug("%s is wrong\n", name);
	topdown__delete(topdown);
	stat_result__delete(result);
	free(events);
	return status;
}

static bool is_event(const struct cpu_model *cpu, const char *name)
{
	struct event_id id;

	event_id__parse(&id, name, cpu, cpu_model__is_hybrid(cpu) ? "cpu_core" : "");
	if (!event_id__is_core(&id))
		pr_debug("%s has no event %s\n", cpu->name, name);
	return event_id__is_core(&id);
}

/* A plan leaves out in silence what it cannot find, so a slip in what we add would not show. */
static int check_added(const struct pmu_metric *entry, void *data)
{
	const struct cpu_model *cpu = data;
	const char *sample = strstr(entry->long_desc ?: "", "Sample with: ");
	struct model *model;
	int wrong = 0;

	if (pmu_metrics_table__find_metric(cpu->metrics, NULL, entry->metric_name, NULL, NULL) ==
	    PMU_METRICS__NOT_FOUND) {
		model = model__new(cpu, cpu_model__is_hybrid(cpu) ? "cpu_core" : "", false);
		model__add(model, entry, METRIC__TABLE);
		wrong = model__value(model, 0)->value == FORMULA__NONE;
		for (int i = 0; i < model->nr_operands; i++)
			wrong |= model->operands[i].type == MODEL__COUNT &&
				 !is_event(cpu, model->operands[i].name);
		model__delete(model);
	}
	/* Intel's own descriptions go on after the event. */
	if (sample && cpu->vendor != CPU_VENDOR__INTEL)
		wrong |= !is_event(cpu, sample + strlen("Sample with: "));
	return wrong;
}

static bool has_slips(const char *name)
{
	struct cpu_model cpu;

	cpu_model__init(&cpu, name);
	return cpu_model__iterate_metrics(&cpu, "", check_added, &cpu);
}

static int test__analysis_topdown(struct test_suite *test __maybe_unused,
				  int subtest __maybe_unused)
{
	struct strbuf names = STRBUF_INIT;
	int wrong = 0;

	cpu_model__list(&names);
	if (!names.len)
		return TEST_SKIP;
	for (char *rest = names.buf + 1, *name; (name = strsep(&rest, " "));)
		wrong += check_model(name, true, false) || check_model(name, false, false) ||
			 check_model(name, true, true) || check_model(name, false, true) ||
			 has_slips(name);
	strbuf_release(&names);
	return wrong ? TEST_FAIL : TEST_OK;
}

DEFINE_SUITE("Stat analysis: every model's top-down tree", analysis_topdown);
