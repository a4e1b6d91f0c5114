// SPDX-License-Identifier: GPL-2.0
/* The records of perf.data that a trace is written as. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/base/index.h"
#include "analysis/path/path.h"
#include "analysis/path/spans.h"
#include "analysis/symbols/stacks.h"
#include "analysis/trace/codec.h"
#include "analysis/trace/file.h"
#include "analysis/trace/trace.h"
#include "util/callchain.h"
#include "util/event.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/synthetic-events.h"

/* What all the records may take: for each second of CPU at the usual rate, at least and at most. */
#define BYTES_PER_SECOND	900e3
#define MIN_BYTES		100e3
#define MAX_BYTES		190e6
/* With its size of 4 bytes in front, raw data has to fill whole words. */
#define CHUNK			(60 * 1024 - 4)
/* Where the files are mapped, one after the other. Programs have no code there. */
#define FIRST_ADDRESS		BIT_ULL(40)
#define ALIGNMENT		65536

/* The clock, the waits, and then the counters. */
enum { SOURCE__CLOCK, SOURCE__WAITS, SOURCE__COUNTERS };

/* What becomes a sample that any perf reads. */
struct plain_sample {
	int thread, stack;
	int source, cpu;
	u64 time, period;
};

/* Of one event: its samples, and the periods that no written sample stands for yet. */
struct source {
	struct evsel *evsel;
	u64 nr, total, left, owed;
};

/* The addresses of a module's frames, and what is added to them. */
struct extent {
	u64 low, high, base;
};

struct mapped {
	int thread, module;
};

struct writer {
	const struct trace *trace;
	const struct trace_output *output;
	union perf_event *event;
	struct plain_sample *waits;
	struct source *sources;
	struct extent *extents;
	/* The times that -D and --control leave, in order; or none for all. */
	struct trace_mark *enabled;
	int nr_waits, nr_sources, nr_enabled, err;
	/* A pass either writes, or only adds up @bytes. */
	bool measuring;
	double bytes;
	struct mapped *mapped;
	int nr_mapped;
	struct index index;
};

static void put(struct writer *w)
{
	w->bytes += w->event->header.size;
	if (!w->measuring && !w->err)
		w->err = w->output->write(w->output->data, w->event);
}

static void put_sample(struct writer *w, struct evsel *evsel, struct perf_sample *sample, u16 misc)
{
	u64 type = evsel->core.attr.sample_type;

	sample->id = evsel->core.id[0];
	w->event->header = (struct perf_event_header){
		PERF_RECORD_SAMPLE, misc, perf_event__sample_event_size(sample, type, 0, 0),
	};
	perf_event__synthesize_sample(w->event, type, 0, 0, sample);
	put(w);
}

/* Finish a record that ends in @name, which goes at @to. */
static void put_named(struct writer *w, char *to, size_t room, const char *name,
		      struct perf_sample *sample)
{
	struct evsel *evsel = w->output->bytes;
	size_t len = strnlen(name, room - 1), size = PERF_ALIGN(len + 1, sizeof(u64));

	memcpy(memset(to, 0, size), name, len);
	sample->id = evsel->core.id[0];
	size += perf_event__synthesize_id_sample((void *)(to + size), evsel->core.attr.sample_type,
						 sample);
	w->event->header.size = to + size - (char *)w->event;
	put(w);
}

static void put_mapping(struct writer *w, const struct module *module, struct perf_sample *sample)
{
	const struct extent *extent = &w->extents[module->number];
	struct perf_record_mmap2 *map = &w->event->mmap2;
	const char *name = module->path;
	u64 text = 0;

	memset(map, 0, offsetof(struct perf_record_mmap2, filename));
	map->header.type = PERF_RECORD_MMAP2;
	map->header.misc = PERF_RECORD_MISC_USER;
	map->pid = sample->pid;
	map->tid = sample->tid;
	map->start = extent->base + extent->low;
	map->len = extent->high - extent->low + 1;
	map->pgoff = extent->low;
	map->prot = PROT_READ | PROT_EXEC;
	if (module->kind == MODULE__JIT)
		name = "//anon";
	if (module->kind == MODULE__KERNEL) {
		name = "[kernel.kallsyms]_text";
		if (!w->measuring)
			kallsyms__get_symbol_start("/proc/kallsyms", "_text", &text);
		map->header.misc = PERF_RECORD_MISC_KERNEL;
		map->start = min(text ?: extent->low, extent->low);
		map->len = extent->high - map->start + 1;
		map->pgoff = text;
	}
	if (module->build_id.size) {
		map->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		map->build_id_size = min_t(size_t, module->build_id.size, sizeof(map->build_id));
		memcpy(map->build_id, module->build_id.data, map->build_id_size);
	}
	put_named(w, map->filename, sizeof(map->filename), name, sample);
}

static bool is_first(struct writer *w, struct mapped key)
{
	int known = w->nr_mapped;

	return index__intern(&w->index, w->mapped, w->nr_mapped, &key) == known;
}

static bool needs_mapping(struct writer *w, int thread, const struct module *module)
{
	if (module->kind == MODULE__NONE || (module->kind == MODULE__JIT && w->output->shared))
		return false;
	if (module->kind == MODULE__KERNEL)
		return is_first(w, (struct mapped){ -1, -1 });
	return is_first(w, (struct mapped){ thread, module->number });
}

/* A thread gets its name and its mappings just before the first sample that needs them. */
static void put_plain(struct writer *w, const struct plain_sample *plain)
{
	const struct trace_thread *thread = &w->trace->threads[plain->thread];
	const struct stacks *stacks = w->trace->stacks;
	/* A count, and then addresses, with a context before the kernel's and the rest. */
	u64 chain[PERF_MAX_STACK_DEPTH + 3] = {}, context = 0;
	struct perf_sample sample = {
		.pid = thread->pid, .tid = thread->tid, .time = plain->time, .cpu = plain->cpu,
		.period = plain->period, .callchain = (void *)chain,
	};

	if (!w->output->shared && is_first(w, (struct mapped){ plain->thread, -1 })) {
		struct perf_record_comm *comm = &w->event->comm;

		*comm = (struct perf_record_comm){
			.header.type = PERF_RECORD_COMM, .pid = thread->pid, .tid = thread->tid,
		};
		put_named(w, comm->comm, sizeof(comm->comm), thread->name ?: "", &sample);
	}
	for (int at = plain->stack; at && chain[0] < PERF_MAX_STACK_DEPTH;
	     at = stacks__parent(stacks, at)) {
		const struct frame *frame = stacks__frame(stacks, at);
		bool in_kernel = frame->module->kind == MODULE__KERNEL;

		if (!stacks__parent(stacks, at) && stacks__is_cut(stacks, at))
			break;
		if (needs_mapping(w, plain->thread, frame->module))
			put_mapping(w, frame->module, &sample);
		if (context != (in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER)) {
			context = in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
			chain[++chain[0]] = context;
		}
		chain[++chain[0]] = w->extents[frame->module->number].base + frame->address;
	}
	sample.ip = chain[2];
	put_sample(w, w->sources[plain->source].evsel, &sample,
		   chain[1] == PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL :
						     PERF_RECORD_MISC_USER);
}

static int compare_time(const void *time, const void *enabled)
{
	const struct trace_mark *mark = enabled;

	return (*(const u64 *)time > mark->end) - (*(const u64 *)time < mark->start);
}

/* The samples of the trace come first, and then its waits. False for an event that is neither. */
static bool get_plain(const struct writer *w, int n, struct plain_sample *plain)
{
	const struct trace_entry *e;

	if (n >= w->trace->nr_events) {
		*plain = w->waits[n - w->trace->nr_events];
		return true;
	}
	e = &w->trace->events[n];
	if (e->type != TRACE__SAMPLE && e->type != TRACE__COUNTER)
		return false;
	if (w->enabled &&
	    !bsearch(&e->time, w->enabled, w->nr_enabled, sizeof(*w->enabled), compare_time))
		return false;
	*plain = (struct plain_sample){
		.thread = e->thread, .stack = e->stack, .cpu = max_t(int, e->cpu, 0),
		.source = e->type == TRACE__SAMPLE ? SOURCE__CLOCK : SOURCE__COUNTERS + e->object,
		.time = e->time, .period = e->value,
	};
	return plain->source < w->nr_sources && w->sources[plain->source].evsel;
}

/* About one sample in @stride is written, and has the periods of those before it. */
static double put_plains(struct writer *w, u64 stride)
{
	struct plain_sample plain;

	w->bytes = 0;
	w->nr_mapped = 0;
	index__exit(&w->index);
	for (int i = 0; i < w->nr_sources; i++)
		w->sources[i].left = w->sources[i].nr;
	for (int n = 0; n < w->trace->nr_events + w->nr_waits && !w->err; n++) {
		struct source *source;

		if (!get_plain(w, n, &plain))
			continue;
		source = &w->sources[plain.source];
		source->owed += plain.period;
		if (--source->left && stride > 1 &&
		    source->owed / stride < source->total / source->nr)
			continue;
		plain.period = source->owed;
		source->owed = 0;
		put_plain(w, &plain);
	}
	return w->bytes;
}

/* One for each thread and stack, with the time for which it held the program up. */
static void add_waits(struct writer *w)
{
	struct spans *spans = spans__new(w->trace);
	struct index index = {};
	struct path path = {};

	path__init(&path, spans);
	for (int i = 0; i < path.nr_parts; i++) {
		const struct part *p = &path.parts[i];
		struct plain_sample key = { p->thread, p->stack, SOURCE__WAITS, .time = p->start };
		int at;

		if (p->node < WALL__BLOCKED || p->thread < 0)
			continue;
		at = index__findnew(&index, w->waits, w->nr_waits, &key, source);
		w->waits[at].period += llround(p->ns);
		w->waits[at].time = min(w->waits[at].time, p->start);
	}
	index__exit(&index);
	path__exit(&path);
	spans__delete(spans);
}

static void add_sources(struct writer *w)
{
	struct plain_sample plain;

	for (int i = 0; i < w->trace->nr_marks; i++) {
		if (!strcmp(w->trace->marks[i].name, TRACE__ENABLED))
			*array__add(w->enabled, w->nr_enabled) = w->trace->marks[i];
	}
	array__add(w->sources, w->nr_sources)->evsel = w->output->clock;
	array__add(w->sources, w->nr_sources)->evsel = w->output->waits;
	for (struct evsel **counter = w->output->counters; counter && *counter; counter++)
		array__add(w->sources, w->nr_sources)->evsel = *counter;
	for (int n = 0; n < w->trace->nr_events + w->nr_waits; n++) {
		if (get_plain(w, n, &plain)) {
			w->sources[plain.source].nr++;
			w->sources[plain.source].total += plain.period;
		}
	}
}

/* A frame has an offset in its file, so each file is given an address. */
static void place_modules(struct writer *w)
{
	const struct stacks *stacks = w->trace->stacks;
	u64 next = FIRST_ADDRESS;

	w->extents = must_alloc(stacks__nr_modules(stacks), sizeof(*w->extents));
	for (int stack = 1; stack < stacks__nr(stacks); stack++) {
		const struct frame *frame = stacks__frame(stacks, stack);
		struct extent *extent = &w->extents[frame->module->number];

		extent->low = extent->high ? min(extent->low, frame->address) : frame->address;
		extent->high = max(extent->high, frame->address);
	}
	for (int i = 0; i < stacks__nr_modules(stacks); i++) {
		enum module_kind kind = stacks__module(stacks, i)->kind;

		if (kind != MODULE__FILE && kind != MODULE__SCRIPT)
			continue;
		w->extents[i].low = 0;
		w->extents[i].base = next;
		next += PERF_ALIGN(w->extents[i].high + 1, ALIGNMENT);
	}
}

static void put_bytes(struct writer *w, const char *bytes, size_t size)
{
	const struct trace *trace = w->trace;
	struct perf_sample sample = { .time = trace->end, .period = 1 };

	sample.raw_data = must_alloc(CHUNK, 1);
	sample.pid = trace->nr_threads ? trace->threads->pid : 0;
	sample.tid = trace->nr_threads ? trace->threads->tid : 0;
	for (size_t at = 0; at < size; at += CHUNK) {
		size_t len = min(size - at, (size_t)CHUNK);

		memcpy(memset(sample.raw_data, 0, CHUNK), bytes + at, len);
		sample.raw_size = PERF_ALIGN(len + sizeof(u32), sizeof(u64)) - sizeof(u32);
		put_sample(w, w->output->bytes, &sample, PERF_RECORD_MISC_USER);
	}
	free(sample.raw_data);
}

/* The plain samples get what the trace leaves. A higher rate than the usual one is given more. */
static double room_for_plains(const struct writer *w, size_t trace_size)
{
	const struct source *clock = &w->sources[SOURCE__CLOCK];
	double seconds = fmax(clock->total, (double)clock->nr * NSEC_PER_MSEC) / NSEC_PER_SEC;
	double all = fmin(seconds * BYTES_PER_SECOND, MAX_BYTES);

	return fmax(fmax(all - trace_size, all / 10), MIN_BYTES);
}

int trace__write_records(const struct trace *trace, const struct trace_output *output)
{
	struct writer w = { .trace = trace, .output = output, .measuring = true };
	size_t size;
	char *bytes = trace__encode(trace, &size);
	u64 stride = 1;

	w.event = must_alloc(PERF_SAMPLE_MAX_SIZE, 1);
	if (!trace->whole_cpus)
		add_waits(&w);
	add_sources(&w);
	place_modules(&w);
	while (stride < INT_MAX) {
		double excess = put_plains(&w, stride) / room_for_plains(&w, size);

		if (excess <= 1)
			break;
		stride = ceil(stride * excess);
	}
	w.measuring = false;
	put_plains(&w, stride);
	put_bytes(&w, bytes, size);

	free(bytes);
	free(w.event);
	free(w.waits);
	free(w.enabled);
	free(w.sources);
	free(w.extents);
	free(w.mapped);
	index__exit(&w.index);
	return w.err;
}
