// SPDX-License-Identifier: GPL-2.0
#include "analysis/export/perf-data.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <linux/bits.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/base/index.h"
#include "analysis/base/secrets.h"
#include "analysis/path/path.h"
#include "analysis/path/spans.h"
#include "analysis/symbols/stacks.h"
#include "analysis/trace/file.h"
#include "analysis/trace/trace.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/synthetic-events.h"

/* What all the records may take: for each second of CPU at the usual rate, at least and at most. */
#define BYTES_PER_SECOND	900e3
#define MIN_BYTES		100e3
#define MAX_BYTES		190e6
/* With its size of 4 bytes in front, raw data has to fill whole words. */
#define CHUNK			(60 * 1024 - 4)
/* Each file is mapped this far after the one before. Programs have no code there. */
#define MODULE_SIZE		BIT_ULL(32)
#define FIRST_ADDRESS		BIT_ULL(40)

/* The clock, the waits, and then the counters. */
enum { SOURCE__CLOCK, SOURCE__WAITS, SOURCE__COUNTERS };

/* What becomes a sample that any perf reads. */
struct plain_sample {
	int thread, stack;
	int source, cpu;
	u64 time, period;
};

struct writer {
	const struct trace *trace;
	const struct trace_output *output;
	union perf_event *event;
	struct plain_sample *samples;
	/* Of each event: how many samples are to come, and the periods of those passed over. */
	struct source {
		struct evsel *evsel;
		u64 left, owed;
	} *sources;
	/* By module: the addresses of its frames. */
	struct extent {
		u64 low, high;
	} *extents;
	/* The mappings that have been written; and with a @module of -1, the names. */
	struct mapped {
		int thread, module;
	} *mapped;
	struct index index;
	int nr_samples, nr_mapped, err;
	double bytes;
};

static void put(struct writer *w)
{
	w->bytes += w->event->header.size;
	if (!w->err)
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

/* A frame has an offset in its file, so each file is given an address. */
static u64 base_of(const struct module *module)
{
	if (module->kind != MODULE__FILE && module->kind != MODULE__SCRIPT)
		return 0;
	return FIRST_ADDRESS + module->number * MODULE_SIZE;
}

static bool is_first(struct writer *w, struct mapped key)
{
	int known = w->nr_mapped;

	return index__intern(&w->index, w->mapped, w->nr_mapped, &key) == known;
}

static void map_module(struct writer *w, int thread, const struct module *module,
		       struct perf_sample *sample)
{
	const struct extent *extent = &w->extents[module->number];
	struct perf_record_mmap2 *map = &w->event->mmap2;
	const char *name = module->kind == MODULE__JIT ? "//anon" : module->path;
	u64 base = base_of(module), low = base ? 0 : extent->low, text = 0;

	if (module->kind == MODULE__NONE || (module->kind == MODULE__JIT && w->output->shared) ||
	    !is_first(w, (struct mapped){ module->kind == MODULE__KERNEL ? -1 : thread,
					  module->number }))
		return;
	*map = (struct perf_record_mmap2){
		.header = { .type = PERF_RECORD_MMAP2, .misc = PERF_RECORD_MISC_USER },
		.pid = sample->pid, .tid = sample->tid, .start = base + low, .pgoff = low,
		.prot = PROT_READ | PROT_EXEC,
	};
	if (module->kind == MODULE__KERNEL) {
		name = "[kernel.kallsyms]_text";
		kallsyms__get_symbol_start("/proc/kallsyms", "_text", &text);
		map->header.misc = PERF_RECORD_MISC_KERNEL;
		map->start = min(text ?: low, low);
		map->pgoff = text;
	}
	map->len = base + extent->high - map->start + 1;
	if (module->build_id.size) {
		map->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		map->build_id_size = min_t(size_t, module->build_id.size, sizeof(map->build_id));
		memcpy(map->build_id, module->build_id.data, map->build_id_size);
	}
	put_named(w, map->filename, sizeof(map->filename), name, sample);
}

/* A thread gets its name and its mappings just before the first sample that needs them. */
static void put_plain(struct writer *w, const struct plain_sample *plain, u64 period)
{
	const struct trace_thread *thread = &w->trace->threads[plain->thread];
	const struct stacks *stacks = w->trace->stacks;
	/* A count, and then addresses, with a context before the kernel's and the rest. */
	u64 chain[PERF_MAX_STACK_DEPTH + 3] = {}, last_context = 0;
	struct perf_sample sample = {
		.pid = thread->pid, .tid = thread->tid, .time = plain->time, .cpu = plain->cpu,
		.period = period, .callchain = (void *)chain,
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
		u64 context = frame->module->kind == MODULE__KERNEL ? PERF_CONTEXT_KERNEL :
								      PERF_CONTEXT_USER;

		if (!stacks__parent(stacks, at) && stacks__is_cut(stacks, at))
			break;
		map_module(w, plain->thread, frame->module, &sample);
		if (context != last_context)
			chain[++chain[0]] = context;
		last_context = context;
		chain[++chain[0]] = base_of(frame->module) + frame->address;
	}
	sample.ip = chain[2];
	put_sample(w, w->sources[plain->source].evsel, &sample,
		   chain[1] == PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL :
						     PERF_RECORD_MISC_USER);
}

/*
 * A sample is passed over while they are ahead of an even pace through @room, and the next of its
 * event gets its period. A wait that is a hundredth of the run stands for itself.
 */
static void put_plains(struct writer *w, double room)
{
	u64 long_wait = (w->trace->end - w->trace->start) / 100;

	for (int i = 0; i < w->nr_samples; i++) {
		const struct plain_sample *plain = &w->samples[i];
		struct source *source = &w->sources[plain->source];

		source->owed += plain->period;
		if (--source->left && w->bytes > room * (0.1 + 0.9 * i / w->nr_samples) &&
		    (plain->source != SOURCE__WAITS || plain->period < long_wait))
			continue;
		put_plain(w, plain, source->owed);
		source->owed = 0;
	}
}

/* One for each thread and stack, with the time for which it held the program up. */
static void add_waits(struct writer *w)
{
	struct spans *spans = spans__new(w->trace);
	struct index index = {};
	struct path path;

	path__init(&path, spans);
	for (int i = 0; i < path.nr_parts; i++) {
		const struct part *p = &path.parts[i];
		struct plain_sample key = { p->thread, p->stack, SOURCE__WAITS, .time = p->start };
		int at;

		if (p->node < WALL__BLOCKED)
			continue;
		at = index__findnew(&index, w->samples, w->nr_samples, &key, source);
		w->samples[at].period += llround(p->ns);
		w->samples[at].time = min(w->samples[at].time, p->start);
	}
	w->sources[SOURCE__WAITS].left = w->nr_samples;
	index__exit(&index);
	path__exit(&path);
	spans__delete(spans);
}

/* Those in the time that -D and --control leave. Returns the seconds that they get room for. */
static double add_samples(struct writer *w, int nr_sources)
{
	const struct trace *trace = w->trace;
	struct trace_mark *enabled;
	int nr_enabled = trace__enabled(trace, &enabled);
	double ns = 0;

	for (int i = 0; i < trace->nr_events; i++) {
		const struct trace_entry *e = &trace->events[i];
		bool is_counter = e->type == TRACE__COUNTER;
		int source = is_counter ? SOURCE__COUNTERS + e->object : SOURCE__CLOCK;
		int at = count_below(enabled, nr_enabled, end, e->time);

		if ((e->type != TRACE__SAMPLE && !is_counter) ||
		    source >= nr_sources || !w->sources[source].evsel ||
		    (enabled && (at == nr_enabled || enabled[at].start > e->time)))
			continue;
		*array__add(w->samples, w->nr_samples) = (struct plain_sample){
			e->thread, e->stack, source, max_t(int, e->cpu, 0), e->time, e->value,
		};
		w->sources[source].left++;
		/* A higher rate than the usual one is given more. */
		if (source == SOURCE__CLOCK)
			ns += fmax(e->value, NSEC_PER_MSEC);
	}
	free(enabled);
	return ns / NSEC_PER_SEC;
}

static int compare_times(const void *left, const void *right)
{
	const struct plain_sample *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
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

/* The events of the trace's @nr_counters are those after the clock in its list. */
static int write_records(const struct trace *trace, const struct trace_output *output,
			 int nr_counters)
{
	const struct stacks *stacks = trace->stacks;
	struct writer w = {
		.trace = trace, .output = output, .event = must_alloc(PERF_SAMPLE_MAX_SIZE, 1),
		.sources = must_alloc(SOURCE__COUNTERS + nr_counters, sizeof(*w.sources)),
		.extents = must_alloc(stacks__nr_modules(stacks), sizeof(*w.extents)),
	};
	struct evsel *counter = output->clock;
	size_t size;
	char *bytes = trace__encode(trace, &size);
	double room;

	w.sources[SOURCE__CLOCK].evsel = output->clock;
	w.sources[SOURCE__WAITS].evsel = output->waits;
	for (int i = 0; i < nr_counters; i++) {
		counter = evsel__next(counter);
		w.sources[SOURCE__COUNTERS + i].evsel = counter;
	}
	for (int stack = 1; stack < stacks__nr(stacks); stack++) {
		const struct frame *frame = stacks__frame(stacks, stack);
		struct extent *extent = &w.extents[frame->module->number];

		extent->low = extent->high ? min(extent->low, frame->address) : frame->address;
		extent->high = max(extent->high, frame->address);
	}
	if (!trace->whole_cpus)
		add_waits(&w);
	room = fmin(add_samples(&w, SOURCE__COUNTERS + nr_counters) * BYTES_PER_SECOND, MAX_BYTES);
	/* A reader sorts by time, and has to come to a name or a mapping before it is needed. */
	if (w.nr_samples)
		qsort(w.samples, w.nr_samples, sizeof(*w.samples), compare_times);
	put_plains(&w, fmax(fmax(room - size, room / 10), MIN_BYTES));
	put_bytes(&w, bytes, size);

	free(bytes);
	free(w.event);
	free(w.samples);
	free(w.sources);
	free(w.extents);
	free(w.mapped);
	index__exit(&w.index);
	return w.err;
}

int trace__write_records(const struct trace *trace, const struct trace_output *output)
{
	return write_records(trace, output, /*nr_counters=*/0);
}

void evsel__config_trace(struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->core.attr;

	attr->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			    PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
	if (evsel__name_is(evsel, TRACE__BYTES))
		attr->sample_type |= PERF_SAMPLE_RAW;
	else
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_id_all = 1;
	attr->sample_regs_user = 0;
	attr->sample_regs_intr = 0;
	attr->sample_stack_user = 0;
	attr->branch_sample_type = 0;
	attr->exclude_callchain_user = 0;
	attr->exclude_callchain_kernel = 0;
	attr->defer_callchain = 0;
	evsel->sample_size = __evsel__sample_size(attr->sample_type);
	evsel__calc_id_pos(evsel);
}

static struct evsel *add_evsel(struct evlist *evlist, const char *name, struct perf_event_attr attr)
{
	struct evsel *evsel;

	attr.size = sizeof(attr);
	attr.read_format = 0;
	evsel = evsel__new(&attr);
	if (!evsel || perf_evsel__alloc_id(&evsel->core, /*ncpus=*/1, /*nthreads=*/1))
		out_of_memory();
	evsel->name = must_strdup(name);
	evsel__config_trace(evsel);
	evlist__add(evlist, evsel);
	evsel->core.id[evsel->core.ids++] = evlist__nr_entries(evlist);
	return evsel;
}

static int write_record(void *out, union perf_event *event)
{
	return fwrite(event, event->header.size, 1, out) ? 0 : -errno;
}

/* The clock is first, since trace__decode() has the counters start at 1. */
static int write_events(const struct trace *trace, struct perf_session *session, FILE *out)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = trace->period, .exclude_kernel = !trace->kernel_sampled,
		.use_clockid = 1, .clockid = CLOCK_MONOTONIC,
	};
	struct trace_output to = { .write = write_record, .data = out };
	struct evlist *evlist = session->evlist;
	struct evsel *counter;

	evlist__set_first_sample_time(evlist, trace->start);
	evlist__set_last_sample_time(evlist, trace->end);
	to.clock = add_evsel(evlist, TRACE__CLOCK, attr);
	if (trace->counters) {
		evlist__for_each_entry(trace->counters, counter)
			add_evsel(evlist, evsel__name(counter), counter->core.attr);
	}
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.sample_period = 1;
	attr.exclude_kernel = 1;
	to.waits = add_evsel(evlist, TRACE__WAITS, attr);
	to.bytes = add_evsel(evlist, TRACE__BYTES, attr);

	if (perf_session__write_header(session, evlist, fileno(out), /*at_exit=*/false) ||
	    fseeko(out, session->header.data_offset, SEEK_SET) ||
	    write_records(trace, &to, to.waits->core.idx - 1) || fflush(out))
		return -errno;
	session->header.data_size = ftello(out) - session->header.data_offset;
	if (perf_session__write_header(session, evlist, fileno(out), /*at_exit=*/true))
		return -errno;
	/* perf leaves out a feature that it could not write, and says nothing. */
	return perf_header__has_feat(&session->header, HEADER_EVENT_DESC) ? 0 : -ENOSPC;
}

int trace__write_file(const struct trace *trace, int fd, int argc, const char **argv)
{
	/* What says which machine it was, and what the events are. */
	static const int features[] = {
		HEADER_HOSTNAME, HEADER_OSRELEASE, HEADER_VERSION, HEADER_ARCH, HEADER_NRCPUS,
		HEADER_CPUDESC, HEADER_CPUID, HEADER_CMDLINE, HEADER_EVENT_DESC,
		HEADER_CPU_TOPOLOGY, HEADER_PMU_MAPPINGS, HEADER_SAMPLE_TIME,
		HEADER_HYBRID_TOPOLOGY,
	};
	/* perf_session__new() would read the kernel's symbols, and a header needs none. */
	struct perf_session session = { .evlist = evlist__new() };
	struct sigaction ignore = { .sa_handler = SIG_IGN }, old;
	char **masked = secrets__mask_words(argc, argv);
	FILE *out = fdopen(dup(fd), "w");
	int err = -errno;

	perf_env__init(&session.header.env);
	if (!session.evlist ||
	    (argc && perf_env__set_cmdline(&session.header.env, argc, (const char **)masked)))
		out_of_memory();
	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		perf_header__set_feat(&session.header, features[i]);
	if (out) {
		sigaction(SIGXFSZ, &ignore, &old);
		err = write_events(trace, &session, out);
		fclose(out);
		sigaction(SIGXFSZ, &old, NULL);
	}
	perf_env__exit(&session.header.env);
	evlist__put(session.evlist);
	argv_free(masked);
	return err;
}
