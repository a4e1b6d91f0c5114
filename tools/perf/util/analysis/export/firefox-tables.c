// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/base/alloc.h"
#include "analysis/base/index.h"
#include "analysis/export/firefox-tables.h"
#include "analysis/profile/samples.h"
#include "analysis/symbols/stacks.h"
#include "util/format.h"

enum { SOURCES, RESOURCES, FUNCTIONS, FRAMES, STACKS, NR_TABLES };

#define MAX_COLUMNS	4
#define MAX_CONSTANTS	5

/* The columns that vary, and then the name and the value of each that the format merely wants. */
static const struct {
	const char *name, *columns[MAX_COLUMNS], *constants[MAX_CONSTANTS][2];
} layouts[NR_TABLES] = {
	[SOURCES] = { "sources", { "filename" }, { { "uuid", "null" } } },
	[RESOURCES] = {
		"resourceTable", { "name" },
		{ { "lib", "null" }, { "host", "null" }, { "type", "0" } },
	},
	[FUNCTIONS] = {
		"funcTable", { "name", "resource", "source" },
		{ { "isJS", "false" }, { "relevantForJS", "false" }, { "lineNumber", "null" },
		  { "columnNumber", "null" } },
	},
	[FRAMES] = {
		"frameTable", { "func", "line", "inlineDepth", "category" },
		{ { "address", "-1" }, { "subcategory", "0" }, { "nativeSymbol", "null" },
		  { "column", "null" }, { "innerWindowID", "0" } },
	},
	[STACKS] = { "stackTable", { "prefix", "frame" }, {} },
};

struct row {
	int columns[MAX_COLUMNS];
};

struct table {
	struct row *rows;
	int nr;
	struct index index;
};

struct firefox_tables {
	struct stacks *stacks;
	struct table tables[NR_TABLES];
	const char **strings;
	int nr_strings;
	struct index string_index;
	/* For each of our stacks, its row as a caller plus 1; or 0 until it is needed. */
	int *callers;
};

struct firefox_tables *firefox_tables__new(struct stacks *stacks)
{
	struct firefox_tables *t = must_alloc(1, sizeof(*t));

	t->stacks = stacks;
	t->callers = must_alloc(stacks__nr(stacks), sizeof(*t->callers));
	return t;
}

void firefox_tables__delete(struct firefox_tables *t)
{
	for (int i = 0; i < NR_TABLES; i++) {
		free(t->tables[i].rows);
		index__exit(&t->tables[i].index);
	}
	free(t->strings);
	index__exit(&t->string_index);
	free(t->callers);
	free(t);
}

int firefox_tables__string(struct firefox_tables *t, const char *text)
{
	return index__intern(&t->string_index, t->strings, t->nr_strings, &text);
}

static int find(struct table *table, struct row row)
{
	return index__intern(&table->index, table->rows, table->nr, &row);
}

static int find_named(struct firefox_tables *t, int table, const char *name)
{
	if (!name)
		return -1;
	return find(&t->tables[table], (struct row){ { firefox_tables__string(t, name) } });
}

static int add_frame(struct firefox_tables *t, int prefix, const struct frame *frame, int category)
{
	struct row function = { {
		firefox_tables__string(t, frame__label(frame)),
		find_named(t, RESOURCES, frame->module->name), find_named(t, SOURCES, frame->file),
	} };
	int depth = 0, row;

	for (const struct frame *outer = frame->outer; outer; outer = outer->outer)
		depth++;
	if (frame->outer)
		prefix = add_frame(t, prefix, frame->outer, -1);
	row = find(&t->tables[FUNCTIONS], function);
	row = find(&t->tables[FRAMES], (struct row){ { row, frame->line ?: -1, depth, category } });
	return find(&t->tables[STACKS], (struct row){ { prefix, row } });
}

/* A row has to come after its prefix, so the callers are added from the outermost. */
static int add_callers(struct firefox_tables *t, int stack)
{
	int *missing = NULL, nr = 0;

	for (; stack && !t->callers[stack]; stack = stacks__parent(t->stacks, stack))
		*array__add(missing, nr) = stack;
	while (nr--) {
		int prefix = t->callers[stack] - 1;

		stack = missing[nr];
		t->callers[stack] = add_frame(t, prefix, stacks__frame(t->stacks, stack), -1) + 1;
	}
	free(missing);
	return t->callers[stack] - 1;
}

int firefox_tables__stack(struct firefox_tables *t, int stack, int category)
{
	static const struct module nowhere = { .name = "[unknown]" };
	static const struct frame unknown = { .module = &nowhere, .function = "[unknown]" };

	if (!stack)
		return add_frame(t, -1, &unknown, category);
	return add_frame(t, add_callers(t, stacks__parent(t->stacks, stack)),
			 stacks__frame(t->stacks, stack), category);
}

void firefox__column(FILE *out, const char *name, const int *first, size_t stride, int nr)
{
	fprintf(out, ",\"%s\":[", name);
	for (int i = 0; i < nr; i++) {
		int value = *(const int *)((const char *)first + i * stride);

		if (value < 0)
			fprintf(out, "%snull", i ? "," : "");
		else
			fprintf(out, "%s%d", i ? "," : "", value);
	}
	fputc(']', out);
}

void firefox__constant(FILE *out, const char *name, const char *json, int nr)
{
	fprintf(out, ",\"%s\":[", name);
	for (int i = 0; i < nr; i++)
		fprintf(out, "%s%s", i ? "," : "", json);
	fputc(']', out);
}

static void print_table(const struct table *table, int which, FILE *out)
{
	const struct row none = {}, *rows = table->rows ?: &none;

	fprintf(out, ",\n\"%s\":{\"length\":%d", layouts[which].name, table->nr);
	for (int i = 0; i < MAX_COLUMNS && layouts[which].columns[i]; i++)
		firefox__column(out, layouts[which].columns[i], &rows->columns[i], sizeof(*rows),
				table->nr);
	for (int i = 0; i < MAX_CONSTANTS && layouts[which].constants[i][0]; i++)
		firefox__constant(out, layouts[which].constants[i][0],
				  layouts[which].constants[i][1], table->nr);
	fputc('}', out);
}

void firefox_tables__print(const struct firefox_tables *t, FILE *out)
{
	fputs("\"shared\":{\"nativeSymbols\":{\"length\":0,\"libIndex\":[],\"address\":[],", out);
	fputs("\"name\":[],\"functionSize\":[]},\"stringArray\":[", out);
	for (int i = 0; i < t->nr_strings; i++) {
		if (i)
			fputc(',', out);
		format__json(out, t->strings[i]);
	}
	fputc(']', out);
	for (int i = 0; i < NR_TABLES; i++)
		print_table(&t->tables[i], i, out);
	fputc('}', out);
}
