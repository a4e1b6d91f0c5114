// SPDX-License-Identifier: GPL-2.0
/* Compiled formulas against expr__parse(), which evaluates as it parses. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "formula.h"
#include "pmu-events/pmu-events.h"
#include "tests.h"

#define ROUNDS 8

struct trial {
	struct formula_names names;
	struct formulas formulas;
	struct input {
		char *name;
		int node;
	} *inputs;
	int nr;
};

static unsigned short seed[3];

/* Every name is an input, a metric's too: each metric has its own turn. */
static int resolve(struct formula_names *names, enum expr_op op, const char *id)
{
	struct trial *t = container_of(names, struct trial, names);
	int at = 0;

	while (at < t->nr && strcmp(t->inputs[at].name, id))
		at++;
	if (at == t->nr) {
		*array__add(t->inputs, t->nr) =
			(struct input){ must_strdup(id), formulas__input(&t->formulas, at) };
	}
	return op == EXPR_OP__ID ? t->inputs[at].node : formulas__constant(&t->formulas, 1);
}

static int trial__init(struct trial *t, const char *formula)
{
	int node;

	*t = (struct trial){ .names.resolve = resolve, .names.scanner.is_test = true };
	node = formulas__compile(&t->formulas, formula, &t->names);
	formulas__keep(&t->formulas, node);
	return node;
}

static void trial__exit(struct trial *t)
{
	while (t->nr)
		free(t->inputs[--t->nr].name);
	free(t->inputs);
	formulas__exit(&t->formulas);
}

/* Even rounds are plain counts. Odd ones have zeros, NaNs and ties among them. */
static double random_count(int round)
{
	static const double special[] = { 0, 0, NAN, 1, 1, 0.1 };
	size_t pick = nrand48(seed) % 12;

	return round % 2 && pick < ARRAY_SIZE(special) ? special[pick] : nrand48(seed);
}

static bool agrees(const char *formula, int rounds)
{
	struct expr_parse_ctx *ctx = expr__ctx_new();
	struct trial t;
	int node = trial__init(&t, formula);
	bool same = ctx && node != FORMULA__NONE;

	for (int round = 0; same && round < rounds; round++) {
		double ours, theirs = NAN;

		expr__ctx_clear(ctx);
		ctx->sctx.is_test = true;
		for (int i = 0; i < t.nr; i++) {
			t.formulas.values[t.inputs[i].node] = random_count(round);
			expr__add_id_val(ctx, must_strdup(t.inputs[i].name),
					 t.formulas.values[t.inputs[i].node]);
		}
		formulas__evaluate(&t.formulas);
		ours = t.formulas.values[node];
		same = !expr__parse(&theirs, ctx, formula) &&
		       (ours == theirs || (isnan(ours) && isnan(theirs)));
		if (!same)
			pr_debug("%g, not %g\n", ours, theirs);
	}
	if (!same)
		pr_debug("Wrong: %s\n", formula);
	expr__ctx_free(ctx);
	trial__exit(&t);
	return same;
}

static int test__operators(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const char * const formulas[] = {
		"a + b - c", "a * b / c", "-a", "d_ratio(a, b)", "min(a, b)", "max(a, b)", "a < b",
		"a > b", "a | b", "a & b", "a ^ b", "a / b if c else d", "a if b > c else 1 / 0",
		"a if 0 else b if 1 else c", "7 % 4 * a", "source_count(a) + has_event(a)",
	};

	for (size_t i = 0; i < ARRAY_SIZE(formulas); i++)
		TEST_ASSERT_VAL("the evaluators differ", agrees(formulas[i], 100 * ROUNDS));
	return TEST_OK;
}

static int check_metric(const struct pmu_metric *metric,
			const struct pmu_metrics_table *table __maybe_unused, void *checked)
{
	++*(int *)checked;
	return !agrees(metric->metric_expr, ROUNDS) ||
	       (metric->metric_threshold && !agrees(metric->metric_threshold, ROUNDS));
}

static int check_table(const struct pmu_metrics_table *table, void *checked)
{
	return pmu_metrics_table__for_each_metric(table, check_metric, checked);
}

static int test__tables(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	int checked = 0, differ = pmu_metrics_table__iterate_tables(check_table, &checked);

	pr_debug("%d metrics\n", checked);
	return differ || !checked ? TEST_FAIL : TEST_OK;
}

static int test__dependencies(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct trial t;
	int node = trial__init(&t, "a if b else c * c"), used[3], all, taken;

	t.formulas.values[t.inputs[1].node] = 0;
	formulas__evaluate(&t.formulas);
	all = formulas__inputs(&t.formulas, node, /*taken=*/false, used, NULL);
	taken = formulas__inputs(&t.formulas, node, /*taken=*/true, used, NULL);
	trial__exit(&t);
	TEST_ASSERT_EQUAL("a, b and c", all, 3);
	TEST_ASSERT_VAL("with b 0, only b and c", taken == 2 && used[0] == 1 && used[1] == 2);
	return TEST_OK;
}

static struct test_case tests[] = {
	TEST_CASE("Each operator agrees with the parser", operators),
	TEST_CASE("Each metric of each CPU agrees with the parser", tables),
	TEST_CASE("A value depends on the branches taken", dependencies),
	{}
};

struct test_suite suite__analysis_formula = {
	.desc = "Stat analysis: compiled formulas",
	.test_cases = tests,
};
