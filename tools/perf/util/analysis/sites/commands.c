// SPDX-License-Identifier: GPL-2.0
/* The commands of a run. Calls that are alike are folded into one, unless one stands out. */
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/path/spans.h"
#include "analysis/sites/location.h"
#include "analysis/symbols/stacks.h"
#include "analysis/trace/trace.h"
#include "strbuf.h"

/* A call stands out with this part of the elapsed time, and this many times the others' mean. */
#define STANDS_OUT	0.10
#define TIMES_THE_MEAN	2
/* TASK_COMM_LEN, less its zero: all that is known of a process whose arguments were missed. */
#define NAME_LEN	15

/* The command lines that differ only in their operands. */
struct shape {
	const char *text;		/* their program and their options */
	struct run_command all, folded;	/* their sums, and those of all that do not stand out */
	size_t same;			/* how far those agree with the first, if several differ */
};

struct shapes {
	struct shape *items;
	int nr;
	struct index index;
};

static void add_sums(struct run_command *to, const struct run_command *from)
{
	to->count += from->count;
	to->ns += from->ns;
	to->cpu_ns += from->cpu_ns;
}

/* Returns the sums of each command line, by its object. */
static struct run_command *add_up(const struct location *l)
{
	const struct trace *trace = l->trace;
	struct run_command *lines = must_alloc(trace->nr_objects, sizeof(*lines));

	for (int i = 0; i < l->path->nr_parts; i++) {
		if (!(l->path->parts[i].flags & PART__IDLE))
			lines[l->path->parts[i].command].ns += l->path->parts[i].ns;
	}
	for (int i = 0; i < trace->nr_events; i++) {
		if (trace->events[i].type == TRACE__EXEC)
			lines[trace->events[i].object].count++;
	}
	for (int i = 0; i < trace->nr_threads; i++) {
		const struct trace_thread *thread = &trace->threads[i];

		/* One that was there before. */
		if (thread->parent < 0 && thread->pid == thread->tid)
			lines[thread->command].count++;
		for (int j = 0; j < l->spans->threads[i].nr; j++) {
			const struct span *span = &l->spans->threads[i].items[j];

			if (span->state == SPAN__RUNNING)
				lines[span->command].cpu_ns += span->end - span->start;
		}
	}
	return lines;
}

/* Add the options among @words, with @gap in place of any operands after each. */
static void add_options(struct strbuf *text, const char *words, const char *gap)
{
	for (const char *word = strstr(words, " -"); word; word = strstr(word + 1, " -")) {
		int len = strcspn(word + 1, " =/") + 1;

		strbuf_addf(text, "%.*s%s", len, word,
			    word[len] && !strstarts(word + len, " -") ? gap : "");
	}
}

/* A call of which only the name is known is taken to be like the program's most frequent ones. */
static int find_shape(struct shapes *shapes, struct stacks *stacks, const char *line, bool is_name)
{
	const char *end = strchrnul(line, ' '), *slash = memrchr(line, '/', end - line);
	const char *program = slash ? slash + 1 : line;
	struct strbuf text = STRBUF_INIT;
	struct shape key = {};
	long most = 0;

	strbuf_addf(&text, "%.*s ", min((int)(end - program), NAME_LEN), program);
	add_options(&text, end, "");
	key.text = stacks__string(stacks, text.buf);
	for (int i = 0; is_name && i < shapes->nr; i++) {
		const struct shape *like = &shapes->items[i];

		if (like->all.count > most && strstarts(like->text, text.buf)) {
			most = like->all.count;
			key.text = like->text;
		}
	}
	strbuf_release(&text);
	return index__findnew(&shapes->index, shapes->items, shapes->nr, &key, all);
}

/* The length of the words that two commands start with, or else that of the first's program. */
static size_t same_words(const char *a, const char *b)
{
	size_t same = strcspn(a, " ");

	for (size_t i = 0; !i || (a[i - 1] && a[i - 1] == b[i - 1]); i++) {
		if (strchr(" ", a[i]) && strchr(" ", b[i]))
			same = i;
	}
	return same;
}

/* A server's title, such as "postgres: app db COMMIT", is of one instant only. */
static bool stands_out(const struct run_command *own, const struct shape *shape, double elapsed)
{
	return own->ns > STANDS_OUT * elapsed && !strstr(shape->text, ": ") &&
	       own->ns * (shape->all.count - own->count) >=
	       TIMES_THE_MEAN * (shape->all.ns - own->ns) * own->count;
}

/* Returns the object of the first that it is folded with. */
static int fold(struct shape *shape, const struct run_command *line, const struct trace *trace)
{
	const char *first = trace->objects[shape->folded.object].name;
	const char *text = trace->objects[line->object].name;

	if (!shape->folded.object)
		shape->folded.object = line->object;
	else if (strcmp(first, text))
		shape->same = min(shape->same ?: SIZE_MAX, same_words(first, text));
	add_sums(&shape->folded, line);
	return shape->folded.object;
}

/* After the first @same bytes, only the options stay. They tell it from the program's others. */
static void add_item(struct location *l, struct run_command command, size_t same)
{
	const char *line = l->trace->objects[command.object].name;
	struct strbuf text = STRBUF_INIT;

	if (same) {
		strbuf_addf(&text, "%.*s ...", (int)same, line);
		add_options(&text, line + same, " ...");
	}
	command.text = same ? strbuf_detach(&text, NULL) : must_strdup(line);
	*array__add(l->commands.items, l->commands.nr) = command;
}

static int compare_commands(const void *left, const void *right)
{
	const struct run_command *a = left, *b = right;

	if (a->ns != b->ns)
		return a->ns > b->ns ? -1 : 1;
	if (a->cpu_ns != b->cpu_ns)
		return a->cpu_ns > b->cpu_ns ? -1 : 1;
	return strcmp(a->text, b->text);
}

void location__find_commands(struct location *l)
{
	const struct trace *trace = l->trace;
	struct run_command *lines = add_up(l);
	struct run_commands *c = &l->commands;
	int *shape_of = must_alloc(trace->nr_objects, sizeof(*shape_of)), *calls = NULL, nr = 0;
	struct shapes shapes = {};
	double elapsed = 0;

	/* The object of a command has an id of 1 if only its name is known. Those come last. */
	for (int only_name = 0; only_name < 2; only_name++) {
		for (int i = 1; i < trace->nr_objects; i++) {
			const struct trace_object *object = &trace->objects[i];

			if (object->kind != OBJECT__COMMAND || !object->name ||
			    !!object->id != only_name)
				continue;
			*array__add(calls, nr) = i;
			shape_of[i] = find_shape(&shapes, trace->stacks, object->name, only_name);
			add_sums(&shapes.items[shape_of[i]].all, &lines[i]);
			elapsed += lines[i].ns;
		}
	}
	c->first_alike = must_alloc(trace->nr_objects, sizeof(int));
	for (int i = 0; i < nr; i++) {
		int object = calls[i];
		struct shape *shape = &shapes.items[shape_of[object]];

		lines[object].object = object;
		c->first_alike[object] = object;
		if (!trace->objects[object].id && stands_out(&lines[object], shape, elapsed))
			add_item(l, lines[object], 0);
		else
			c->first_alike[object] = fold(shape, &lines[object], trace);
	}
	for (int i = 0; i < shapes.nr; i++) {
		if (shapes.items[i].folded.object)
			add_item(l, shapes.items[i].folded, shapes.items[i].same);
	}
	if (c->nr)
		qsort(c->items, c->nr, sizeof(*c->items), compare_commands);
	index__exit(&shapes.index);
	free(shapes.items);
	free(shape_of);
	free(calls);
	free(lines);
}

const char *run_commands__text(const struct run_commands *c, int object)
{
	for (int i = 0; object && i < c->nr; i++) {
		if (c->items[i].object == c->first_alike[object])
			return c->items[i].text;
	}
	return NULL;
}
