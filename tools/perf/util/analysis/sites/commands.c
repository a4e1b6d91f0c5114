// SPDX-License-Identifier: GPL-2.0
#include "analysis/sites/commands.h"

#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/path/path.h"
#include "analysis/path/spans.h"
#include "analysis/trace/trace.h"
#include "strbuf.h"

/* A call stands out with this part of the elapsed time, and this many times the others' mean. */
#define STANDS_OUT	0.10
#define TIMES_THE_MEAN	2
/* TASK_COMM_LEN, less its zero: all that is known of a process whose arguments were missed. */
#define NAME_LEN	15

/* One command line. @shape is its program and its options. */
struct line {
	struct run_command sums;
	const char *text;
	char *shape;
	int object;
	bool only_name;
};

static char *shape_of(const char *text)
{
	const char *end = strchrnul(text, ' '), *slash = memrchr(text, '/', end - text);
	const char *program = slash ? slash + 1 : text;
	struct strbuf shape = STRBUF_INIT;

	strbuf_addf(&shape, "%.*s ", min((int)(end - program), NAME_LEN), program);
	for (const char *word = strstr(end, " -"); word; word = strstr(word + 1, " -"))
		strbuf_addf(&shape, "%.*s", (int)strcspn(word + 1, " =/") + 1, word);
	return strbuf_detach(&shape, NULL);
}

static void add_up(struct line *lines, const struct spans *spans, const struct part *parts, int nr)
{
	const struct trace *trace = spans->trace;

	for (int i = 0; i < nr; i++) {
		if (!(parts[i].flags & PART__IDLE))
			lines[parts[i].command].sums.ns += parts[i].ns;
	}
	for (int i = 0; i < trace->nr_events; i++) {
		if (trace->events[i].type == TRACE__EXEC)
			lines[trace->events[i].object].sums.count++;
	}
	for (int i = 0; i < trace->nr_threads; i++) {
		const struct trace_thread *thread = &trace->threads[i];

		/* One that was there before. */
		if (thread->parent < 0 && thread->pid == thread->tid)
			lines[thread->command].sums.count++;
		for (int j = 0; j < spans->threads[i].nr; j++) {
			const struct span *span = &spans->threads[i].items[j];

			if (span->state == SPAN__RUNNING)
				lines[span->command].sums.cpu_ns += span->end - span->start;
		}
	}
}

static int compare_shapes(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return strcmp(a->shape, b->shape) ?: a->only_name - b->only_name ?: a->object - b->object;
}

/* A call of which only the name is known is taken to be like the program's most frequent ones. */
static void place_names(struct line *lines, int nr)
{
	for (struct line *line = lines; line < lines + nr; line++) {
		size_t len = strlen(line->shape);
		const char *best = NULL;
		long count = 0, most = 0;

		for (struct line *other = line + 1; line->only_name && other < lines + nr &&
		     !strncmp(other->shape, line->shape, len); other++) {
			if (strcmp(other->shape, other[-1].shape))
				count = 0;
			count += other->sums.count;
			if (count > most) {
				most = count;
				best = other->shape;
			}
		}
		if (best) {
			free(line->shape);
			line->shape = must_strdup(best);
		}
	}
}

/* The words that two commands start with, and then "...". */
static char *merge_texts(char *text, const char *other)
{
	size_t same = 0;
	char *merged;

	if (!strcmp(text, other))
		return text;
	while (text[same] == other[same])
		same++;
	if (!strchr(" ", text[same]) || !strchr(" ", other[same])) {
		while (same && text[same] != ' ' && memchr(text, ' ', same))
			same--;
	}
	if (text[same] != ' ')
		same = strcspn(text, " ");
	merged = must_printf("%.*s ...", (int)same, text);
	free(text);
	return merged;
}

static void add_line(struct run_commands *c, int item, const struct line *line)
{
	struct run_command *command = &c->items[item];

	if (!command->text) {
		command->text = must_strdup(line->text);
		command->object = line->object;
	} else {
		command->text = merge_texts(command->text, line->text);
	}
	command->count += line->sums.count;
	command->ns += line->sums.ns;
	command->cpu_ns += line->sums.cpu_ns;
	c->first_alike[line->object] = command->object;
}

/* A server's title, such as "postgres: app db COMMIT", is of one instant only. */
static bool has_operands(const struct line *line)
{
	return !line->only_name && !strstr(line->shape, ": ");
}

static void fold(struct run_commands *c, const struct line *lines, int nr, double elapsed)
{
	int folded = -1;
	long count = 0;
	double ns = 0;

	for (int i = 0; i < nr; i++) {
		count += lines[i].sums.count;
		ns += lines[i].sums.ns;
	}
	for (const struct line *line = lines; line < lines + nr; line++) {
		const struct run_command *own = &line->sums;
		bool stands_out = has_operands(line) && own->ns > STANDS_OUT * elapsed &&
				  own->ns * (count - own->count) >=
				  TIMES_THE_MEAN * (ns - own->ns) * own->count;

		if (stands_out || folded < 0)
			array__add(c->items, c->nr);
		if (!stands_out && folded < 0)
			folded = c->nr - 1;
		add_line(c, stands_out ? c->nr - 1 : folded, line);
	}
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

void run_commands__init(struct run_commands *c, const struct spans *spans, const struct part *parts,
			int nr_parts)
{
	const struct trace *trace = spans->trace;
	struct line *lines = must_alloc(trace->nr_objects, sizeof(*lines));
	double elapsed = 0;
	int nr = 0;

	*c = (struct run_commands){ .first_alike = must_alloc(trace->nr_objects, sizeof(int)) };
	add_up(lines, spans, parts, nr_parts);
	for (int i = 0; i < trace->nr_objects; i++) {
		const struct trace_object *object = &trace->objects[i];

		elapsed += lines[i].sums.ns;
		if (object->kind == OBJECT__COMMAND && object->name)
			lines[nr++] = (struct line){
				lines[i].sums, object->name, shape_of(object->name), i, object->id
			};
	}
	qsort(lines, nr, sizeof(*lines), compare_shapes);
	place_names(lines, nr);
	qsort(lines, nr, sizeof(*lines), compare_shapes);

	for (int first = 0, end = 1; first < nr; end++) {
		if (end < nr && !strcmp(lines[first].shape, lines[end].shape))
			continue;
		fold(c, lines + first, end - first, elapsed);
		first = end;
	}
	if (c->nr)
		qsort(c->items, c->nr, sizeof(*c->items), compare_commands);
	while (nr)
		free(lines[--nr].shape);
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

void run_commands__exit(struct run_commands *c)
{
	while (c->nr)
		free(c->items[--c->nr].text);
	free(c->items);
	free(c->first_alike);
	memset(c, 0, sizeof(*c));
}
