// SPDX-License-Identifier: GPL-2.0
#include "analysis/print/print.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/core/result.h"
#include "analysis/tree/view.h"
#include "util/format.h"

static const struct {
	enum layout layout;
	enum print_format format;
	void (*print)(struct printer *p, const struct view *view);
} formats[] = {
	{ LAYOUT__COUNTS, PRINT__TEXT, print_counts },
	{ LAYOUT__COUNTS, PRINT__CSV, print_counts },
	{ LAYOUT__COUNTS, PRINT__JSON, print_counts },
	{ LAYOUT__FLAT, PRINT__TEXT, print_flat },
	{ LAYOUT__FLAT, PRINT__CSV, print_flat },
	{ LAYOUT__FLAT, PRINT__JSON, print_flat },
	{ LAYOUT__TREE, PRINT__TEXT, print_tree_text },
	{ LAYOUT__TREE, PRINT__CSV, print_tree_csv },
	{ LAYOUT__TREE, PRINT__JSON, print_tree_json },
	{ LAYOUT__FUNCTIONS, PRINT__TEXT, print_functions },
	{ LAYOUT__FUNCTIONS, PRINT__JSON, print_tree_json },
};

void printer__view(struct printer *p, const struct view *view)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (formats[i].layout == p->layout && formats[i].format == p->format)
			formats[i].print(p, view);
	}
	fflush(p->out);
}

void printer__beneath(struct printer *p, const struct view *view)
{
	if (p->format == PRINT__TEXT && !readings__is_interval(&view->result->readings))
		stat_result__print_ladders(view->result, p);
	printer__findings(p, view);
}

void printer__exit(struct printer *p)
{
	command__exit(&p->command);
	for (int i = 0; i < p->shown.nr; i++)
		free((char *)p->shown.items[i].cgroup);
	findings__exit(&p->shown);
}

void printer__title(const struct printer *p, const struct stat_result *result)
{
	fputs("\n Performance counter stats for ", p->out);
	format__lines(p->out, p->command.title ?: "'saved counts'");
	if (result->readings.runs > 1)
		fprintf(p->out, " (%d runs)", result->readings.runs);
	fputs(":\n\n", p->out);
}

static void print_prefix_field(const struct printer *p, const char *key, const char *text,
			       int width, bool *first)
{
	if (p->format == PRINT__JSON) {
		fprintf(p->out, "%s\"%s\" : ", *first ? "" : ", ", key);
		if (width > 0)
			fputs(text, p->out);
		else
			format__json(p->out, text);
	} else if (p->format == PRINT__CSV) {
		format__csv(p->out, text, p->sep);
		fputs(p->sep, p->out);
	} else {
		int padding = max(abs(width) - (int)strlen(text), 0);

		fprintf(p->out, "%*s", width > 0 ? padding : 0, "");
		format__text(p->out, text);
		fprintf(p->out, "%*s ", width < 0 ? padding : 0, "");
	}
	*first = false;
}

bool printer__prefix(const struct printer *p, const struct readings *r, int scope,
		     const char *cgroup)
{
	const struct place *place = &r->scopes[max(scope, 0)];
	/* The folded row has the columns of the others. */
	enum scope_kind kind = place->kind == SCOPE__REST ? r->scopes->kind : place->kind;
	const char *key = scope_kind__name(kind);
	bool first = true, json = p->format == PRINT__JSON;
	char number[FORMAT_FIXED_LEN];

	if (json)
		fputc('{', p->out);
	/* A number is aligned right, with a positive width. */
	if (readings__is_interval(r)) {
		format__fixed(number, r->timestamp, 9);
		print_prefix_field(p, "interval", scope < 0 ? "time" : number, 16, &first);
	}
	if (kind != SCOPE__ALL) {
		bool numbered = json && place->kind == SCOPE__CPU;

		print_prefix_field(p, key, scope < 0 ? key : place->name + (numbered ? 3 : 0),
				   kind == SCOPE__CPU ? -6 : -18, &first);
		format__fixed(number, place->nr_cpus, 0);
		if (kind >= SCOPE__CORE)
			print_prefix_field(p, "counters", scope < 0 ? "ctrs" : number, 4, &first);
	}
	if (*cgroup)
		print_prefix_field(p, "cgroup", scope < 0 ? "cgroup" : cgroup, -16, &first);
	return first;
}

void printer__bar(const struct printer *p, double percent, int width)
{
	for (int i = 0; i < width; i++)
		fputc(percent * width / 100 >= i + 0.5 ? '#' : '.', p->out);
}
