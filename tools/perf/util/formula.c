// SPDX-License-Identifier: GPL-2.0
#include "formula.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "format.h"

struct formula_step {
	enum expr_op op;
	int result, a, b, c;
};

static int arity(enum expr_op op)
{
	if (op < EXPR_OP__NEG)
		return 0;
	if (op == EXPR_OP__NEG)
		return 1;
	return op == EXPR_OP__IF ? 3 : 2;
}

/* @decider is the value of an operand that settles the result alone: 1 for '|', 0 for '&'. */
static double logic(double a, double b, bool decider)
{
	if ((isfinite(a) && !a != decider) || (isfinite(b) && !b != decider))
		return decider;
	if (isfinite(a))
		return isfinite(b) ? !decider : b;
	return isfinite(b) ? a : NAN;
}

/* The arithmetic of expr.y, quirks included: min() and max() can swallow a NaN. */
static __always_inline double apply(enum expr_op op, double a, double b, double c)
{
	switch (op) {
	case EXPR_OP__ADD:
		return a + b;
	case EXPR_OP__SUB:
		return a - b;
	case EXPR_OP__MUL:
		return a * b;
	case EXPR_OP__DIV:
		return b == 0 ? NAN : a / b;
	case EXPR_OP__D_RATIO:
		return b == 0 ? 0 : a / b;
	case EXPR_OP__MOD:
		return fmod(trunc(a), trunc(b));
	case EXPR_OP__MIN:
		return a < b ? a : b;
	case EXPR_OP__MAX:
		return a > b ? a : b;
	case EXPR_OP__LT:
		return isunordered(a, b) ? NAN : a < b;
	case EXPR_OP__GT:
		return isunordered(a, b) ? NAN : a > b;
	case EXPR_OP__OR:
		return logic(a, b, true);
	case EXPR_OP__AND:
		return logic(a, b, false);
	case EXPR_OP__XOR:
		return isfinite(a) && isfinite(b) ? (a == 0) != (b == 0) : NAN;
	case EXPR_OP__NEG:
		return -a;
	case EXPR_OP__IF:
		return b == 0 ? c : a;
	case EXPR_OP__NUMBER:
	case EXPR_OP__ID:
	case EXPR_OP__SOURCE_COUNT:
	case EXPR_OP__AGGR_NR:
	case EXPR_OP__HAS_EVENT:
	case EXPR_OP__LITERAL:
	case EXPR_OP__CPUID:
	default:
		return NAN;
	}
}

static int intern(struct formulas *f, struct formula_node node)
{
	int nr = f->nr, at = index__findnew(&f->index, f->nodes, f->nr, &node, visited);

	if (at == nr)
		*array__add(f->values, nr) = node.constant;
	return at;
}

int formulas__constant(struct formulas *f, double value)
{
	return intern(f, (struct formula_node){ .op = EXPR_OP__NUMBER, .constant = value });
}

int formulas__input(struct formulas *f, int number)
{
	return intern(f, (struct formula_node){ .op = EXPR_OP__ID, .args = { number } });
}

static int operation(struct formulas *f, enum expr_op op, const int *args)
{
	struct formula_node node = { .op = op };
	double values[3] = {};
	bool constant = true;

	if (op == EXPR_OP__IF && f->nodes[args[1]].op == EXPR_OP__NUMBER)
		return f->values[args[1]] == 0 ? args[2] : args[0];
	for (int i = 0; i < arity(op); i++) {
		node.args[i] = args[i];
		values[i] = f->values[args[i]];
		constant &= f->nodes[args[i]].op == EXPR_OP__NUMBER;
	}
	if (constant)
		return formulas__constant(f, apply(op, values[0], values[1], values[2]));
	return intern(f, node);
}

int formulas__binary(struct formulas *f, enum expr_op op, int a, int b)
{
	int args[3] = { a, b };

	return operation(f, op, args);
}

int formulas__if(struct formulas *f, int condition, int then, int otherwise)
{
	int args[3] = { then, condition, otherwise };

	return operation(f, EXPR_OP__IF, args);
}

/* Hears a formula from expr.y in postfix order, and keeps the nodes of its operands so far. */
struct compiler {
	struct expr_listener listener;
	struct formulas *f;
	struct formula_names *names;
	int *stack, depth;
	bool failed;
};

/* The node for a literal, or for strcmp_cpuid_str() of @name. */
static int of_machine(struct compiler *c, enum expr_op op, const char *name)
{
	struct formula_names *names = c->names;
	int node = names->machine ? names->machine(names, name) : FORMULA__NONE;
	double value;

	if (node != FORMULA__NONE)
		return node;
	if (op == EXPR_OP__CPUID)
		return formulas__constant(c->f, expr__strcmp_cpuid_str(NULL, false, name));
	value = expr__get_literal(name, &names->scanner);
	/* As in the scanner: a test takes an unknown literal for 1. */
	if (isnan(value) && names->scanner.is_test)
		value = 1;
	c->failed |= isnan(value);
	return formulas__constant(c->f, value);
}

/* The scanner makes no negative numbers, so those can stand for the nodes of literals. */
static double compiler__literal(struct expr_listener *listener, const char *literal)
{
	struct compiler *c = container_of(listener, struct compiler, listener);

	return -1 - of_machine(c, EXPR_OP__LITERAL, literal);
}

static void compiler__emit(struct expr_listener *listener, enum expr_op op, double number,
			   const char *id)
{
	struct compiler *c = container_of(listener, struct compiler, listener);
	int node;

	c->depth -= arity(op);
	if (arity(op))
		node = operation(c->f, op, c->stack + c->depth);
	else if (op == EXPR_OP__NUMBER && number < 0)
		node = -1 - (int)number;
	else if (op == EXPR_OP__NUMBER)
		node = formulas__constant(c->f, number);
	else if (op == EXPR_OP__CPUID)
		node = of_machine(c, op, id);
	else
		node = c->names->resolve(c->names, op, id);
	if (node == FORMULA__NONE)
		node = formulas__constant(c->f, NAN);
	c->stack[c->depth++] = node;
}

int formulas__compile(struct formulas *f, const char *text, struct formula_names *names)
{
	struct compiler c = {
		.listener = { compiler__emit, compiler__literal },
		.f = f,
		.names = names,
		/* An operator or a comma stands between any two operands. */
		.stack = must_alloc(strlen(text) / 2 + 1, sizeof(*c.stack)),
	};
	struct expr_parse_ctx ctx = {
		.sctx = { .runtime = names->scanner.runtime, .listener = &c.listener },
	};
	/* The scanner uses strtod(), which would stop at the '.' of "0.15" in many locales. */
	locale_t old = format__use_c_locale();
	int node = FORMULA__NONE;

	if (!expr__parse(NULL, &ctx, text) && !c.failed)
		node = c.stack[0];
	uselocale(old);
	free(c.stack);
	return node;
}

static int copy_node(const struct formula_copy *copy, const struct formula_node *node)
{
	struct formulas *to = copy->to;
	int args[3] = {};

	if (node->op == EXPR_OP__NUMBER)
		return formulas__constant(to, node->constant);
	if (node->op == EXPR_OP__ID)
		return copy->input(node->args[0], copy->data);
	if (node->op == EXPR_OP__IF) {
		int condition = formulas__copy(copy, node->args[1]);

		if (to->nodes[condition].op == EXPR_OP__NUMBER)
			return formulas__copy(copy, node->args[to->values[condition] == 0 ? 2 : 0]);
	}
	for (int i = 0; i < arity(node->op); i++)
		args[i] = formulas__copy(copy, node->args[i]);
	return operation(to, node->op, args);
}

int formulas__copy(const struct formula_copy *copy, int node)
{
	if (!copy->copies)
		return copy_node(copy, &copy->from->nodes[node]);
	if (copy->copies[node] == FORMULA__NONE)
		copy->copies[node] = copy_node(copy, &copy->from->nodes[node]);
	return copy->copies[node];
}

void formulas__keep(struct formulas *f, int node)
{
	struct formula_node *n;

	if (node == FORMULA__NONE || f->nodes[node].kept)
		return;
	n = &f->nodes[node];
	n->kept = true;
	for (int i = 0; i < arity(n->op); i++)
		formulas__keep(f, n->args[i]);
	if (arity(n->op))
		*array__add(f->steps, f->nr_steps) = (struct formula_step){
			n->op, node, n->args[0], n->args[1], n->args[2]
		};
}

void formulas__evaluate(struct formulas *f)
{
	const struct formula_step *step = f->steps;
	double *v = f->values;

	for (int left = f->nr_steps; left; left--, step++)
		v[step->result] = apply(step->op, v[step->a], v[step->b], v[step->c]);
}

struct walk {
	bool taken, branches;
	int *numbers, nr;
};

/* Did operand @i have a say in the last evaluation of @node? */
static bool was_taken(const struct formulas *f, const struct formula_node *node, int i)
{
	if (node->op == EXPR_OP__IF)
		return i == 1 || i == (f->values[node->args[1]] == 0 ? 2 : 0);
	for (int first = 0; first < 2; first++) {
		double value = f->values[node->args[first]];

		if (isfinite(value) && (node->op == EXPR_OP__OR ? value != 0 : value == 0))
			return i == first;
	}
	return true;
}

static void visit(struct formulas *f, int at, struct walk *walk)
{
	struct formula_node *node = &f->nodes[at];
	bool branch = node->op == EXPR_OP__IF || node->op == EXPR_OP__OR ||
		      node->op == EXPR_OP__AND;

	if (node->visited == f->walk)
		return;
	node->visited = f->walk;
	walk->branches |= branch;
	if (node->op == EXPR_OP__ID && walk->numbers)
		walk->numbers[walk->nr++] = node->args[0];
	for (int i = 0; i < arity(node->op); i++) {
		if (!branch || !walk->taken || was_taken(f, node, i))
			visit(f, node->args[i], walk);
	}
}

int formulas__inputs(struct formulas *f, int node, bool taken, int *numbers, bool *branches)
{
	struct walk walk = { .taken = taken, .numbers = numbers };

	f->walk++;
	if (node != FORMULA__NONE)
		visit(f, node, &walk);
	if (branches)
		*branches = walk.branches;
	return walk.nr;
}

bool formulas__uses(struct formulas *f, int node, int other)
{
	formulas__inputs(f, node, true, NULL, NULL);
	return other != FORMULA__NONE && f->nodes[other].visited == f->walk;
}

void formulas__spread(const struct formulas *f, u8 *marks)
{
	for (int at = 0; at < f->nr_steps; at++) {
		const struct formula_node *node = &f->nodes[f->steps[at].result];

		for (int i = 0; i < arity(node->op); i++) {
			if (marks[node->args[i]] &&
			    (node->op != EXPR_OP__IF || was_taken(f, node, i)))
				marks[f->steps[at].result] |= marks[node->args[i]];
		}
	}
}

void formulas__exit(struct formulas *f)
{
	index__exit(&f->index);
	free(f->nodes);
	free(f->values);
	free(f->steps);
	memset(f, 0, sizeof(*f));
}
