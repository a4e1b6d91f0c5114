// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/alloc.h"
#include "analysis/core/metrics.h"
#include "analysis/saved/layout.h"
#include "analysis/source/readings-evlist.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "parse-events.h"
#include "tests.h"

static int test__evlist(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct evlist *evlist = evlist__new();
	struct readings r;

	TEST_ASSERT_VAL("no events", evlist && !parse_event(evlist, "task-clock,page-faults"));
	TEST_ASSERT_VAL("no room", !evlist__alloc_stats(NULL, evlist, /*alloc_raw=*/false) &&
			!evlist__alloc_aggr_stats(evlist, 1));
	evlist__last(evlist)->stats->aggr->counts =
		(struct perf_counts_values){ .val = 600, .ena = 1000, .run = 250 };
	readings__init(&r);
	readings__add_evlist(&r, evlist, /*config=*/NULL, /*env=*/NULL);
	readings__load_evlist(&r);
	TEST_ASSERT_VAL("its shape", r.nr_events == 2 && r.nr_scopes == 1);
	TEST_ASSERT_VAL("the clock", r.events[0].id.kind == EVENT__CLOCK);
	TEST_ASSERT_VAL("not counted",
			count__verdict(readings__count(&r, 0, 0)) == VERDICT__UNAVAILABLE);
	TEST_ASSERT_VAL("the count", readings__count(&r, 1, 0)->value == 600);
	TEST_ASSERT_VAL("its share", count__share(readings__count(&r, 1, 0)) == 0.25);
	readings__exit(&r);
	evlist__free_stats(evlist);
	evlist__put(evlist);
	return TEST_OK;
}

/* The larger of two counts, of which the second is missing in the second scope. */
static int test__metrics(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct metric larger = { .scale = 2, .threshold = FORMULA__NONE, .event = -1 };
	struct readings r;
	struct metrics m = { .r = &r };
	int nodes[2];

	readings__init(&r);
	for (int i = 0; i < 2; i++) {
		readings__add_event(&r, i ? "b" : "a", "", "")->supported = true;
		*array__add(r.scopes, r.nr_scopes) = place__whole();
		nodes[i] = metrics__operand(&m, OPERAND__COUNT, i, 1, NULL);
	}
	readings__alloc(&r);
	*readings__count(&r, 0, 0) = (struct count){ .value = 30, .enabled = 9, .running = 9 };
	*readings__count(&r, 1, 0) = (struct count){ .value = 50, .enabled = 9, .running = 9 };
	*readings__count(&r, 0, 1) = *readings__count(&r, 0, 0);
	larger.value = formulas__binary(&m.formulas, EXPR_OP__MAX, nodes[0], nodes[1]);
	metrics__add(&m, larger);
	metrics__evaluate(&m, 0);
	metrics__evaluate(&m, 1);
	TEST_ASSERT_VAL("the value", metrics__value(&m, 0, 0)->value == 2 * 50);
	TEST_ASSERT_VAL("max() hides a missing count", isnan(metrics__value(&m, 0, 1)->value));
	metrics__exit(&m);
	readings__exit(&r);
	return TEST_OK;
}

static int test__saved(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct saved_layout layout = {};
	struct saved_round round;
	struct saved_file *file;
	const char *note = NULL;
	struct readings r;
	int fds[2];

	TEST_ASSERT_VAL("no pipe", !pipe(fds));
	dprintf(fds[1], "S0-D0-C0 2 1000000 cycles\nS0-D0-C1 2 2000000 cycles\n");
	dprintf(fds[1], "S1-D0-C0 2 4000000 cycles\n");
	close(fds[1]);
	readings__init(&r);
	file = saved_file__new(fds[0], "pipe", &r.model);
	TEST_ASSERT_VAL("no round", saved_file__next(file, &round) == 1 &&
			saved_layout__map(&layout, &round, /*shares=*/false));
	saved_layout__choose_sources(&layout, /*narrow=*/false);
	TEST_ASSERT_VAL("no sockets", readings__add_saved(&r, &layout, AGGR_SOCKET, false, &note));
	readings__load_saved(&r, &layout);
	TEST_ASSERT_VAL("its shape", r.nr_events == 1 && r.nr_scopes == 2 && r.nr_sources == 3);
	TEST_ASSERT_VAL("the first socket", readings__count(&r, 0, 0)->value == 3e6);
	TEST_ASSERT_VAL("the second", readings__count(&r, 0, 1)->value == 4e6);
	readings__exit(&r);
	saved_layout__exit(&layout);
	saved_file__delete(file);
	close(fds[0]);
	return TEST_OK;
}

static struct test_case tests[] = {
	TEST_CASE("The counts of an evlist", evlist),
	TEST_CASE("A metric needs all its counts", metrics),
	TEST_CASE("Saved cores add up to sockets", saved),
	{}
};

struct test_suite suite__analysis_readings = {
	.desc = "Stat analysis: readings",
	.test_cases = tests,
};
