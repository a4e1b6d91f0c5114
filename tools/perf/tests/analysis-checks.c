// SPDX-License-Identifier: GPL-2.0
/* Seeded property tests of the whole analysis, on a made-up 4-wide pipeline. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/tree/topdown.h"
#include "tests.h"

#define TRIALS	2000
#define CPUS	4
#define WIDTH	4
#define SECOND	1e9

enum { CYCLES, INSTRUCTIONS, BUBBLES, ISSUED, RETIRED, RECOVERY, STALLS, BRANCHES, MISSES, NR };
enum { FRONTEND = 1, SPECULATION = 2, BACKEND = 4, RETIRING = 8, ALL = 15 };

/* @most is the bound, for each cycle; @users are the level 1 nodes whose formulas have it. */
static const struct {
	const char *label;
	double most;
	int users;
} events[NR] = {
	[CYCLES] = { "cycles", 10, ALL },	/* 10 GHz, where the slowest here has 1 */
	[INSTRUCTIONS] = { "instructions", 2 * WIDTH, 0 },
	[BUBBLES] = { "idq_uops_not_delivered.core", WIDTH, FRONTEND | BACKEND },
	[ISSUED] = { "uops_issued.any", WIDTH, SPECULATION | BACKEND },
	[RETIRED] = { "uops_retired.retire_slots", WIDTH, SPECULATION | RETIRING },
	[RECOVERY] = { "int_misc.recovery_cycles", 1, SPECULATION | BACKEND },
	[STALLS] = { "stalled-cycles-backend", 1, 0 },
	[BRANCHES] = { "branches", 2 * WIDTH, 0 },
	[MISSES] = { "branch-misses", 2 * WIDTH, 0 },
};

static unsigned short seed[3];

static struct topdown *set_up(void)
{
	struct stat_result *result = stat_result__new();
	struct readings *r = &result->readings;
	struct topdown *topdown;

	if (!cpu_model__init(&r->model, "skylake")) {
		stat_result__delete(result);
		return NULL;
	}
	r->smt = SMT__OFF;
	r->timed = true;
	for (int i = 0; i < NR; i++) {
		struct stat_event *event = readings__add_event(r, events[i].label, "", "");

		event_id__parse(&event->id, event->label, &r->model, "");
		event->supported = true;
	}
	*array__add(r->scopes, r->nr_scopes) = place__whole();
	for (int cpu = 0; cpu < CPUS; cpu++)
		array__add(r->sources, r->nr_sources)->name = must_printf("CPU%d", cpu);
	readings__alloc(r);
	topdown = topdown__new(result, 1);
	stat_result__prepare(result, /*checked=*/true);
	return topdown;
}

/* Share out each CPU's slots at random. Returns the percentage that went to the front end. */
static double simulate(struct readings *r)
{
	double all_slots = 0, bubbles = 0;

	for (int cpu = 0; cpu < CPUS; cpu++) {
		double v[NR], cycles = SECOND * (1 + 4 * erand48(seed)), left = WIDTH * cycles;

		v[CYCLES] = cycles;
		v[RETIRED] = left * erand48(seed);
		v[ISSUED] = v[RETIRED] + (left - v[RETIRED]) * erand48(seed) / 2;
		left -= v[ISSUED];
		v[BUBBLES] = left * erand48(seed);
		v[RECOVERY] = (left - v[BUBBLES]) * erand48(seed) / WIDTH;
		v[INSTRUCTIONS] = v[RETIRED] * (0.1 + 1.9 * erand48(seed));
		v[STALLS] = cycles * erand48(seed);
		v[BRANCHES] = v[INSTRUCTIONS] * erand48(seed);
		v[MISSES] = v[BRANCHES] * erand48(seed);
		for (int i = 0; i < NR; i++)
			*readings__source(r, i, cpu) = (struct count){
				v[i], SECOND, SECOND, 1, 0, 0,
			};
		all_slots += WIDTH * cycles;
		bubbles += v[BUBBLES];
	}
	return 100 * bubbles / all_slots;
}

static void analyse(struct topdown *topdown)
{
	struct readings *r = &topdown->result->readings;

	memset(r->counts, 0, NR * sizeof(*r->counts));
	for (int i = 0; i < NR * CPUS; i++)
		count__add(readings__count(r, i % NR, 0), readings__source(r, i % NR, i / NR));
	stat_result__evaluate(topdown->result);
	topdown__judge(topdown);
}

static int consistent(struct topdown *topdown)
{
	double frontend = simulate(&topdown->result->readings), sum = 0;

	analyse(topdown);
	TEST_ASSERT_VAL(topdown->result->findings.items->text, !topdown->result->findings.nr);
	for (int node = 0; node < topdown->trees->nr_nodes; node++)
		sum += topdown__value(topdown->trees, node, 0)->value;
	TEST_ASSERT_VAL("level 1 adds up", fabs(sum - 100) < 0.000001);
	TEST_ASSERT_VAL("frontend bound",
			fabs(topdown__value(topdown->trees, 0, 0)->value - frontend) < 0.000001);
	return TEST_OK;
}

static int corrupt(struct topdown *topdown)
{
	struct readings *r = &topdown->result->readings;
	const struct findings *findings = &topdown->result->findings;
	int event = nrand48(seed) % NR, cpu = nrand48(seed) % CPUS;
	/* From a tenth over its bound, which a sum over the CPUs would hide, to a million times. */
	double excess = 1.1 * pow(1e6, pow(erand48(seed), 4));

	simulate(r);
	readings__source(r, event, cpu)->value =
		readings__source(r, CYCLES, cpu)->value * events[event].most * excess;
	analyse(topdown);
	TEST_ASSERT_VAL(events[event].label, findings->nr && findings->items->event == event &&
			findings->items->verdict == VERDICT__INVALID &&
			findings->items->where == r->sources[cpu].name);
	for (int node = 0; node < topdown->trees->nr_nodes; node++) {
		bool withheld = isnan(topdown__value(topdown->trees, node, 0)->value);

		TEST_ASSERT_VAL(events[event].label, withheld == (events[event].users >> node & 1));
	}
	return TEST_OK;
}

static int run_trials(int (*trial)(struct topdown *topdown))
{
	struct topdown *topdown = set_up();
	struct stat_result *result;
	int status = TEST_OK;

	if (!topdown)
		return TEST_SKIP;
	for (int i = 0; i < TRIALS && status == TEST_OK; i++)
		status = trial(topdown);
	result = topdown->result;
	topdown__delete(topdown);
	stat_result__delete(result);
	return status;
}

static int test__consistent(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return run_trials(consistent);
}

static int test__corrupt(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return run_trials(corrupt);
}

static struct test_case tests[] = {
	TEST_CASE_REASON("Possible counts raise no finding", consistent, "no Skylake tables"),
	TEST_CASE_REASON("A corrupt count is named and withheld", corrupt, "no Skylake tables"),
	{}
};

struct test_suite suite__analysis_checks = { .desc = "Stat analysis: checks", .test_cases = tests };
