// SPDX-License-Identifier: GPL-2.0
#include "formula.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/err.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/base/format.h"
#include "util/hashmap.h"

struct formula_step {
	enum expr_op op;
	int result, a, b, c;
};

static int arity(enum expr_op op)
{
	if (op < EXPR_OP__NEG)
		return 0;
	return op == EXPR_OP__NEG ? 1 : op == EXPR_OP__IF ? 3 : 2;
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

static size_t node_hash(long key, void *ctx)
{
	const struct formula_node *node = &((struct formulas *)ctx)->nodes[key];
	u64 hash;

	memcpy(&hash, &node->constant, sizeof(hash));
	for (int i = 0; i < 3; i++)
		hash = hash * 8191 + node->args[i];
	return (hash ^ hash >> 32) * 31 + node->op;
}

static bool node_equal(long key1, long key2, void *ctx)
{
	const struct formula_node *nodes = ((struct formulas *)ctx)->nodes;

	return !memcmp(&nodes[key1], &nodes[key2], sizeof(*nodes));
}

static int intern(struct formulas *f, struct formula_node node)
{
	int at = f->nr;
	long existing;

	if (!f->index) {
		f->index = must_alloc(1, sizeof(*f->index));
		hashmap__init(f->index, node_hash, node_equal, f);
	}
	f->nodes = array__make_room(f->nodes, at, sizeof(*f->nodes));
	f->nodes[at] = node;
	if (hashmap__find(f->index, at, &existing))
		return existing;
	/* If this fails, the node is only computed twice. */
	hashmap_insert(f->index, at, at, HASHMAP_ADD, NULL, NULL);
	f->visited = array__make_room(f->visited, at, sizeof(*f->visited));
	f->kept = array__make_room(f->kept, at, sizeof(*f->kept));
	*array__add(f->values, f->nr) = node.constant;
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

/* A formula in postfix order, with its names not yet looked up. It has no tokens if it is bad. */
struct postfix {
	struct expr_listener listener;
	struct token {
		enum expr_op op;
		double number;
		char *name;
	} *tokens;
	char **literals;
	int nr, nr_literals;
};

/* The scanner makes no negative numbers, so those can stand for the literals. */
static double postfix__literal(struct expr_listener *listener, const char *literal)
{
	struct postfix *p = container_of(listener, struct postfix, listener);

	*array__add(p->literals, p->nr_literals) = must_strdup(literal);
	return -p->nr_literals;
}

static void postfix__emit(struct expr_listener *listener, enum expr_op op, double number,
			  const char *id)
{
	struct postfix *p = container_of(listener, struct postfix, listener);
	struct token token = { op, number, id ? must_strdup(id) : NULL };

	if (op == EXPR_OP__NUMBER && number < 0)
		token = (struct token){ EXPR_OP__LITERAL, 0, p->literals[(int)-number - 1] };
	*array__add(p->tokens, p->nr) = token;
}

static size_t text_hash(long key, void *ctx __maybe_unused)
{
	return str_hash((const char *)key);
}

static bool text_equal(long key1, long key2, void *ctx __maybe_unused)
{
	return !strcmp((const char *)key1, (const char *)key2);
}

/* Planning, choosing a variant and binding all compile the same formulas; they are parsed once. */
static const struct postfix *parse(const char *text, int runtime)
{
	static struct hashmap parsed = { .hash_fn = text_hash, .equal_fn = text_equal };
	char *key = must_printf("%d %s", runtime, text);
	struct expr_parse_ctx ctx = { .sctx.runtime = runtime };
	struct postfix *p;
	locale_t old;

	if (hashmap__find(&parsed, key, &p)) {
		free(key);
		return p;
	}
	p = must_alloc(1, sizeof(*p));
	p->listener = (struct expr_listener){ postfix__emit, postfix__literal };
	ctx.sctx.listener = &p->listener;
	/* The scanner uses strtod(), which would stop at the '.' of "0.15" in many locales. */
	old = format__use_c_locale();
	if (expr__parse(NULL, &ctx, text))
		p->nr = 0;
	uselocale(old);
	hashmap__add(&parsed, key, p);
	return p;
}

/* What a name that is about the machine is on this one. */
static int of_host(struct formulas *f, const struct token *token, struct formula_names *names)
{
	double value = token->op == EXPR_OP__CPUID ?
		       expr__strcmp_cpuid_str(NULL, false, token->name) :
		       expr__get_literal(token->name, &names->scanner);

	/* As in the scanner: a test takes an unknown literal for 1. */
	if (isnan(value) && names->scanner.is_test && token->op == EXPR_OP__LITERAL)
		value = 1;
	if (isnan(value) && token->op == EXPR_OP__LITERAL)
		return FORMULA__NONE;
	return formulas__constant(f, value);
}

static int leaf(struct formulas *f, const struct token *token, struct formula_names *names)
{
	int node;

	if (token->op == EXPR_OP__NUMBER)
		return formulas__constant(f, token->number);
	if (token->op == EXPR_OP__LITERAL || token->op == EXPR_OP__CPUID) {
		node = names->machine ? names->machine(names, token->name) : FORMULA__NONE;
		return node != FORMULA__NONE ? node : of_host(f, token, names);
	}
	node = names->resolve(names, token->op, token->name);
	return node != FORMULA__NONE ? node : formulas__constant(f, NAN);
}

int formulas__compile(struct formulas *f, const char *text, struct formula_names *names)
{
	const struct postfix *p = parse(text, names->scanner.runtime);
	int *stack = must_alloc(p->nr, sizeof(*stack)), depth = 0, node = FORMULA__NONE;

	for (int i = 0; i < p->nr && (!i || node != FORMULA__NONE); i++) {
		const struct token *token = &p->tokens[i];

		depth -= arity(token->op);
		node = arity(token->op) ? operation(f, token->op, stack + depth) :
					  leaf(f, token, names);
		stack[depth++] = node;
	}
	free(stack);
	return node;
}

void formulas__keep(struct formulas *f, int node)
{
	const struct formula_node *n;

	if (node == FORMULA__NONE || f->kept[node])
		return;
	n = &f->nodes[node];
	f->kept[node] = true;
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
	const struct formula_node *node = &f->nodes[at];
	bool branch = node->op == EXPR_OP__IF || node->op == EXPR_OP__OR ||
		      node->op == EXPR_OP__AND;

	if (f->visited[at] == f->walk)
		return;
	f->visited[at] = f->walk;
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

	if (!++f->walk) {
		memset(f->visited, 0, f->nr * sizeof(*f->visited));
		f->walk = 1;
	}
	if (node != FORMULA__NONE)
		visit(f, node, &walk);
	if (branches)
		*branches = walk.branches;
	return walk.nr;
}

bool formulas__uses(struct formulas *f, int node, int other)
{
	formulas__inputs(f, node, true, NULL, NULL);
	return other != FORMULA__NONE && f->visited[other] == f->walk;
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
	hashmap__free(f->index);
	free(f->nodes);
	free(f->values);
	free(f->visited);
	free(f->kept);
	free(f->steps);
	memset(f, 0, sizeof(*f));
}
