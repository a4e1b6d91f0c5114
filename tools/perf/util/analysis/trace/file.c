// SPDX-License-Identifier: GPL-2.0
/*
 * Each code_*() function both writes and reads, so that the two cannot disagree: it takes a value,
 * writes it and returns it; or else it ignores that value and returns the one that it reads.
 */
#include "analysis/trace/file.h"

#include <endian.h>
#include <limits.h>
#include <string.h>
#include <linux/bits.h>

#include "analysis/base/alloc.h"
#include "analysis/base/index.h"
#include "analysis/symbols/stacks.h"
#include "analysis/trace/trace.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"

#define VERSION		4
/* 36 years. Sums and differences of such times do not overflow. */
#define MAX_TIME	BIT_ULL(60)
#define MAX_INLINED	1024
/* Of RFC 1950. */
#define ADLER_BASE	65521

/* Little-endian. The size and the checksum are of what follows. */
struct preamble {
	u32 version, checksum;
	u64 size;
};

/* Strings or frames. Each is spelled out where it is first used, and has a number from then on. */
struct dictionary {
	const void **items;
	int nr;
	struct index index;
};

struct codec {
	FILE *out;		/* NULL to read */
	const u8 *at, *end;
	bool bad;
	struct stacks *stacks;
	struct dictionary strings, frames;
	const struct module **modules;
	int nr_modules, nr_stacks, nr_evsels;
	/* The file's numbers of stacks, as those of the trace that is being read. */
	int *stack_numbers;
};

static u32 adler32(const u8 *bytes, size_t size)
{
	u32 low = 1, high = 0;

	for (size_t i = 0; i < size; i++) {
		low = (low + bytes[i]) % ADLER_BASE;
		high = (high + low) % ADLER_BASE;
	}
	return high << 16 | low;
}

/* LEB128. Once one has been over its @most, or missing, all that are read are 0. */
static u64 code_number(struct codec *c, u64 value, u64 most)
{
	u64 rest = value;

	if (c->out) {
		for (; rest >= 0x80; rest >>= 7)
			putc_unlocked(rest | 0x80, c->out);
		putc_unlocked(rest, c->out);
		return value;
	}
	value = 0;
	for (int shift = 0; !c->bad && c->at < c->end && shift < 64; shift += 7) {
		u8 byte = *c->at++;

		value |= (u64)(byte & 0x7f) << shift;
		if (byte < 0x80 && value <= most)
			return value;
		if (byte < 0x80)
			break;
	}
	c->bad = true;
	return 0;
}

#define CODE(c, member, most) ({			\
	__auto_type __member = &(member);		\
							\
	*__member = code_number(c, *__member, most);	\
})

/* From -1 to @nr - 1. */
static int code_index(struct codec *c, int index, int nr)
{
	return (int)code_number(c, index + 1, nr) - 1;
}

static int bytes_left(const struct codec *c, ptrdiff_t most)
{
	return min(c->end - c->at, most);
}

/* Of things that take a byte at least, so that a count cannot ask for much memory. */
static int code_count(struct codec *c, int nr)
{
	return code_number(c, nr, bytes_left(c, INT_MAX));
}

/* 0 for NULL, else the number of @item from 1. If that number is new, its spelling follows. */
static int code_reference(struct codec *c, struct dictionary *d, const void *item)
{
	int at = -1;

	if (c->out && item)
		at = index__intern(&d->index, d->items, d->nr, &item);
	return code_number(c, at + 1, d->nr + 1);
}

static const char *code_string(struct codec *c, const char *text)
{
	int known = c->strings.nr, number = code_reference(c, &c->strings, text), len;
	char *copy;

	if (number <= known)
		return number ? c->strings.items[number - 1] : NULL;
	len = code_count(c, c->out ? strlen(text) : 0);
	if (c->out) {
		fputs(text, c->out);
		return text;
	}
	if (len > c->end - c->at) {
		c->bad = true;
		return NULL;
	}
	copy = memcpy(must_alloc(len + 1, 1), c->at, len);
	c->at += len;
	text = stacks__string(c->stacks, copy);
	*array__add(c->strings.items, c->strings.nr) = text;
	free(copy);
	return text;
}

static void code_modules(struct codec *c)
{
	int nr = code_count(c, c->out ? stacks__nr_modules(c->stacks) : 0);

	for (int i = 0; i < nr && !c->bad; i++) {
		struct module m = {};

		if (c->out)
			m = *stacks__module(c->stacks, i);
		CODE(c, m.kind, MODULE__SCRIPT);
		m.name = code_string(c, m.name);
		m.path = code_string(c, m.path);
		CODE(c, m.language, LANGUAGE__JAVA);
		CODE(c, m.owner, OWNER__USER);
		CODE(c, m.lacks, LACK__VERSION);
		CODE(c, m.mtime, ULLONG_MAX);
		CODE(c, m.build_id.size, sizeof(m.build_id.data));
		for (size_t byte = 0; byte < m.build_id.size; byte++)
			CODE(c, m.build_id.data[byte], UCHAR_MAX);
		c->bad |= !c->out && (!m.name || !m.path);
		if (!c->out && !c->bad)
			*array__add(c->modules, c->nr_modules) = stacks__add_module(c->stacks, &m);
	}
}

static void code_frame_members(struct codec *c, struct frame *f)
{
	int module = code_number(c, c->out ? f->module->number : 0, INT_MAX);

	if (!c->out && module < c->nr_modules)
		f->module = c->modules[module];
	c->bad |= !f->module;
	CODE(c, f->address, ULLONG_MAX);
	CODE(c, f->start, ULLONG_MAX);
	f->function = code_string(c, f->function);
	f->symbol = code_string(c, f->symbol);
	f->file = code_string(c, f->file);
	CODE(c, f->line, INT_MAX);
	CODE(c, f->owner, OWNER__USER);
	CODE(c, f->instruction, INSTRUCTION__NR_KINDS - 1);
	CODE(c, f->why, WHY__MAX - 1);
	f->evidence = code_string(c, f->evidence);
}

/* With those that it is inlined into. One that is read is an array of them, which @c frees. */
static const struct frame *code_frame(struct codec *c, const struct frame *frame)
{
	int known = c->frames.nr, number = code_reference(c, &c->frames, frame), nr = 0;
	struct frame *frames;

	if (number <= known)
		return number ? c->frames.items[number - 1] : NULL;
	for (const struct frame *at = frame; at && at->outer; at = at->outer)
		nr++;
	nr = code_number(c, nr, bytes_left(c, MAX_INLINED)) + 1;
	if (c->out) {
		for (const struct frame *at = frame; at; at = at->outer) {
			struct frame copy = *at;

			code_frame_members(c, &copy);
		}
		return frame;
	}
	frames = must_alloc(nr, sizeof(*frames));
	*array__add(c->frames.items, c->frames.nr) = frames;
	for (int i = 0; i < nr; i++) {
		code_frame_members(c, &frames[i]);
		frames[i].outer = i + 1 < nr ? &frames[i + 1] : NULL;
	}
	return frames;
}

static void code_stacks(struct codec *c)
{
	int nr = code_count(c, c->out ? stacks__nr(c->stacks) - 1 : 0) + 1;

	*array__add(c->stack_numbers, c->nr_stacks) = 0;
	for (int i = 1; i < nr && !c->bad; i++) {
		const struct frame *frame = c->out ? stacks__frame(c->stacks, i) : NULL;
		int parent = c->out ? stacks__parent(c->stacks, i) : 0;

		parent = i - 1 - code_number(c, i - 1 - parent, i - 1);
		frame = code_frame(c, frame);
		c->bad |= !frame;
		if (c->out || c->bad)
			continue;
		parent = c->stack_numbers[parent];
		*array__add(c->stack_numbers, c->nr_stacks) =
			stacks__add_frame(c->stacks, parent, frame);
	}
}

static void code_objects(struct codec *c, struct trace *trace)
{
	int nr = code_count(c, trace->nr_objects - 1) + 1;

	for (int i = 1; i < nr && !c->bad; i++) {
		struct trace_object o = c->out ? trace->objects[i] : (struct trace_object){};

		CODE(c, o.kind, OBJECT__BAD_MARK);
		o.name = code_string(c, o.name);
		CODE(c, o.id, ULLONG_MAX);
		CODE(c, o.peer, INT_MAX);
		c->bad |= !c->out && trace__object(trace, o) != i;
	}
}

static void code_threads(struct codec *c, struct trace *trace)
{
	int nr = code_count(c, trace->nr_threads);

	for (int i = 0; i < nr && !c->bad; i++) {
		struct trace_thread t = c->out ? trace->threads[i] : (struct trace_thread){};

		CODE(c, t.pid, INT_MAX);
		CODE(c, t.tid, INT_MAX);
		t.parent = code_index(c, t.parent, i);
		CODE(c, t.command, trace->nr_objects - 1);
		t.name = code_string(c, t.name);
		CODE(c, t.nr_reads, ULLONG_MAX);
		CODE(c, t.nr_writes, ULLONG_MAX);
		CODE(c, t.bytes_read, ULLONG_MAX);
		CODE(c, t.bytes_written, ULLONG_MAX);
		if (!c->out)
			*array__add(trace->threads, trace->nr_threads) = t;
	}
	trace->root = code_index(c, trace->root, trace->nr_threads);
}

/* As a rule they come in the order of their ends, and one process after the other. */
static void code_marks(struct codec *c, struct trace *trace)
{
	int nr = code_count(c, trace->nr_marks);
	struct trace_mark last = {};

	for (int i = 0; i < nr && !c->bad; i++) {
		struct trace_mark m = c->out ? trace->marks[i] : (struct trace_mark){};

		m.end = last.end + code_number(c, m.end - last.end, ULLONG_MAX);
		m.start = m.end - code_number(c, m.end - m.start, m.end);
		m.name = code_string(c, m.name);
		m.thread = code_index(c, m.thread, trace->nr_threads);
		m.pid = last.pid ^ code_number(c, m.pid ^ last.pid, INT_MAX);
		c->bad |= !m.name || m.end > MAX_TIME;
		last = m;
		if (!c->out)
			*array__add(trace->marks, trace->nr_marks) = m;
	}
}

/* Check what depends on its type, and give it the trace's numbers. */
static void add_event(struct codec *c, struct trace *trace, struct trace_entry e)
{
	c->bad |= e.thread >= trace->nr_threads;
	c->bad |= e.thread < 0 && e.type != TRACE__THROTTLE && e.type != TRACE__LOST;
	c->bad |= e.type == TRACE__POLL && e.kind >= WAIT__MAX;
	c->bad |= e.type == TRACE__FOLDED && !e.kind;
	if (e.type == TRACE__WAKE)
		c->bad |= e.object >= trace->nr_threads;
	else if (e.type == TRACE__COUNTER)
		c->bad |= e.object < 0 || e.object >= c->nr_evsels - 1;
	else
		c->bad |= e.object < 0 || e.object >= trace->nr_objects;
	e.object += e.type == TRACE__COUNTER;
	e.stack = c->stack_numbers[e.stack];
	trace__add(trace, &e);
}

/* Only the members that differ from those of the last event of its type, which a mask says. */
static void code_events(struct codec *c, struct trace *trace)
{
	struct trace_entry last[TRACE__LOST + 1] = {};
	int nr = code_count(c, trace->nr_events);
	u64 time = 0;

	for (int i = 0; i < nr && !c->bad; i++) {
		struct trace_entry e = c->out ? trace->events[i] : (struct trace_entry){};
		int type = code_number(c, e.type, TRACE__LOST), mask;
		struct trace_entry *old = &last[type];

		mask = (e.thread != old->thread) | (e.cpu != old->cpu) << 1 |
		       (e.stack != old->stack) << 2 | (e.object != old->object) << 3 |
		       (e.kind != old->kind) << 4 | (e.value != old->value) << 5;
		CODE(c, mask, 0x3f);
		time += code_number(c, e.time - time, MAX_TIME - time);
		if (mask & 0x01)
			old->thread = code_index(c, e.thread, trace->nr_threads);
		if (mask & 0x02)
			old->cpu = code_index(c, e.cpu, SHRT_MAX);
		if (mask & 0x04)
			old->stack = code_number(c, e.stack, c->nr_stacks - 1);
		if (mask & 0x08)
			old->object = code_index(c, e.object, INT_MAX);
		if (mask & 0x10)
			old->kind = code_number(c, e.kind, UCHAR_MAX);
		if (mask & 0x20)
			old->value = code_number(c, e.value, ULLONG_MAX);
		old->type = type;
		old->time = time;
		if (!c->out)
			add_event(c, trace, *old);
	}
}

static void code_trace(struct codec *c, struct trace *trace)
{
	union {
		double value;
		u64 bits;
	} stolen = { trace->stolen };

	c->stacks = trace->stacks;
	CODE(c, trace->start, MAX_TIME);
	trace->end = trace->start + code_number(c, trace->end - trace->start, MAX_TIME);
	CODE(c, trace->period, MAX_TIME);
	CODE(c, stolen.bits, ULLONG_MAX);
	trace->stolen = stolen.value;
	CODE(c, trace->overhead, MAX_TIME);
	CODE(c, trace->exited, 1);
	CODE(c, trace->kernel_sampled, 1);
	CODE(c, trace->polled, 1);
	CODE(c, trace->thinned, 1);
	CODE(c, trace->whole_cpus, 1);
	CODE(c, trace->no_probes, INT_MAX);
	code_modules(c);
	code_stacks(c);
	code_objects(c, trace);
	code_threads(c, trace);
	code_marks(c, trace);
	code_events(c, trace);

	for (int i = 0; !c->out && i < c->frames.nr; i++)
		free((void *)c->frames.items[i]);
	free(c->frames.items);
	free(c->strings.items);
	index__exit(&c->frames.index);
	index__exit(&c->strings.index);
	free(c->modules);
	free(c->stack_numbers);
}

char *trace__encode(const struct trace *trace, size_t *size)
{
	struct preamble preamble = { .version = htole32(VERSION) };
	struct trace copy = *trace;
	struct codec c = {};
	char *bytes;

	c.out = must_memstream(&bytes, size);
	fwrite(&preamble, sizeof(preamble), 1, c.out);
	code_trace(&c, &copy);
	if (ferror(c.out) || fclose(c.out))
		out_of_memory();
	preamble.size = htole64(*size - sizeof(preamble));
	preamble.checksum = htole32(adler32((u8 *)bytes + sizeof(preamble),
					    *size - sizeof(preamble)));
	return memcpy(bytes, &preamble, sizeof(preamble));
}

struct trace *trace__decode(const void *bytes, size_t size, int nr_evsels, const char **problem)
{
	struct codec c = { .nr_evsels = nr_evsels };
	struct preamble preamble;
	struct trace *trace;

	*problem = "is cut short";
	if (size < sizeof(preamble))
		return NULL;
	memcpy(&preamble, bytes, sizeof(preamble));
	if (le32toh(preamble.version) != VERSION) {
		*problem = "is of a format that only a later perf reads, or is corrupt";
		return NULL;
	}
	if (le64toh(preamble.size) > size - sizeof(preamble))
		return NULL;

	*problem = "is corrupt";
	c.at = bytes + sizeof(preamble);
	c.end = c.at + le64toh(preamble.size);
	if (adler32(c.at, c.end - c.at) != le32toh(preamble.checksum))
		return NULL;
	trace = trace__new(stacks__new(LINES__NONE));
	code_trace(&c, trace);
	if (!c.bad && c.at == c.end)
		return trace;
	trace__delete(trace);
	return NULL;
}

struct trace_reader {
	struct evsel *evsel;
	FILE *out;
	char *bytes;
	size_t size;
};

struct trace_reader *trace_reader__new(struct evlist *evlist)
{
	struct evsel *evsel = evlist__find_evsel_by_str(evlist, TRACE__BYTES);
	struct trace_reader *reader;

	if (!evsel || !(evsel->core.attr.sample_type & PERF_SAMPLE_RAW))
		return NULL;
	reader = must_alloc(1, sizeof(*reader));
	reader->evsel = evsel;
	reader->out = must_memstream(&reader->bytes, &reader->size);
	return reader;
}

void trace_reader__add(struct trace_reader *reader, const struct perf_sample *sample)
{
	if (sample->evsel == reader->evsel)
		fwrite(sample->raw_data, 1, sample->raw_size, reader->out);
}

struct trace *trace_reader__finish(struct trace_reader *reader)
{
	struct evlist *evlist = reader->evsel->evlist;
	const char *problem;
	struct trace *trace;

	if (ferror(reader->out) || fclose(reader->out))
		out_of_memory();
	trace = trace__decode(reader->bytes, reader->size, evlist__nr_entries(evlist), &problem);
	if (trace)
		trace->counters = evlist__get(evlist);
	else
		pr_err("The trace in this recording %s, so its elapsed time cannot be divided\n",
		       problem);
	free(reader->bytes);
	free(reader);
	return trace;
}
