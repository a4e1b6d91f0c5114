// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/compare/compare.h"
#include "analysis/compare/gate.h"
#include "analysis/core/result.h"
#include "analysis/tree/view.h"
#include "pmu-events/pmu-events.h"
#include "util/format.h"
#include "util/nearest.h"

const char *condition__parse(struct condition *c, const char *text)
{
	const char *op = strpbrk(text, "<>"), *number;
	int len = op ? op - skip_spaces(text) : 0;
	locale_t old;
	char *end;

	*c = (struct condition){ .text = text };
	while (len && isspace(skip_spaces(text)[len - 1]))
		len--;
	if (!len)
		return "it needs a name, > or <, a number, and quotes against the shell";
	c->name = must_printf("%.*s", len, skip_spaces(text));
	c->above = *op == '>';
	c->or_equal = op[1] == '=';
	number = skip_spaces(op + 1 + c->or_equal);
	c->change = *number == '+' || *number == '-';
	old = format__use_c_locale();
	c->limit = strtod(number, &end);
	uselocale(old);
	if (end == number || !isfinite(c->limit))
		return "there is no number after the comparison";
	end = skip_spaces(end);
	c->percent = *end == '%';
	if (*skip_spaces(end + c->percent))
		return "the number must be plain, like 2.5, 1e9 or +3%, and end the condition";
	return NULL;
}

/* Is it the name of an event or metric at all, measured or not? */
static bool condition__is_known(const struct condition *c, const struct cpu_model *model)
{
	struct pmu_metric metric;
	struct event_id id;

	if (!strcmp(c->name, "peak_memory"))
		return true;
	return event_id__parse(&id, c->name, model, "") != LABEL__UNKNOWN || id.kind ||
	       cpu_model__find_metric(model, "", c->name, &metric);
}

/* How well a quantity answers to the name: 0 not at all, 3 to the letter. */
static int closeness(const struct condition *c, const struct quantity *q,
		     const struct cpu_model *model)
{
	char wanted[sizeof(q->id->name)], name[sizeof(wanted)];
	struct event_id id;

	event_name__normalize(wanted, c->name, sizeof(wanted));
	event_name__normalize(name, q->name, sizeof(name));
	if (!strcmp(wanted, name))
		return 3;
	if (!q->id)
		return (strstarts(name, "tma_") && !strcmp(wanted, name + 4)) ||
		       (!strcmp(name, "insn_per_cycle") && !strcmp(wanted, "ipc"));
	event_id__parse(&id, c->name, model, q->pmu);
	if (event_id__equal(&id, q->id))
		return 2;
	/* An unprivileged user's "instructions" is instructions:u. */
	id.exclude = id.exclude ?: q->id->exclude & ~EVENT_EXCLUDE_USER;
	return event_id__equal(&id, q->id);
}

static const struct cpu_model *model_of(const struct comparison *comparison)
{
	return &comparison->after.view->result->readings.model;
}

int condition__closeness(const struct condition *c, const struct comparison *comparison)
{
	int best = 0;

	for (int i = 0; i < comparison->after.nr && best < 3; i++)
		best = max(best,
			   closeness(c, &comparison->after.quantities[i], model_of(comparison)));
	return best;
}

bool condition__is_about(const struct condition *c, const struct comparison *comparison,
			 const struct quantity *q, int best)
{
	/* The same event under another label is as much meant as under the one that was typed. */
	return best && q && closeness(c, q, model_of(comparison)) >= min(best, 2);
}

enum gate_status condition__check(const struct condition *c, const struct comparison *comparison,
				  bool report)
{
	const struct side *side = &comparison->after;
	int best = condition__closeness(c, comparison);
	struct nearest nearest = { .wanted = c->name };

	for (int i = 0; i < comparison->nr; i++) {
		const struct quantity *q = comparison->changes[i].after;

		if (c->percent && !c->change && condition__is_about(c, comparison, q, best) &&
		    !q->percent) {
			fprintf(stderr,
				"--fail-if '%s': %s is not a percentage; for a change from the baseline, give a sign: +%g%%\n",
				c->text, c->name, c->limit);
			return GATE__MISTAKE;
		}
	}
	if (best || (report && condition__is_known(c, model_of(comparison))))
		return GATE__GOOD;
	for (int i = 0; i < side->nr; i++)
		nearest__offer(&nearest, side->quantities[i].name);
	fprintf(stderr,
		"--fail-if '%s': no event or metric '%s' is measured; check the spelling, -e, -M and --topdown.",
		c->text, c->name);
	nearest__print(&nearest, stderr);
	return GATE__MISTAKE;
}
