// SPDX-License-Identifier: GPL-2.0
/* Filling the profile of a recording, from its trace or from its samples. */
#include "analysis/profile/recording.h"

#include <math.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "addr_location.h"
#include "analysis/base/alloc.h"
#include "analysis/event/event-id.h"
#include "analysis/path/instances.h"
#include "analysis/path/spans.h"
#include "analysis/probes/code.h"
#include "analysis/profile/reader.h"
#include "analysis/source/readings-evlist.h"
#include "analysis/trace/file.h"
#include "analysis/trace/trace.h"
#include "callchain.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "intlist.h"
#include "perf.h"
#include "sort.h"
#include "strlist.h"
#include "symbol.h"
#include "time-utils.h"
#include "util/session.h"

#define NOMINAL_GHZ 3.0
/* Of a timeline: its slices if its length is known, and else its entries, of 100 bytes each. */
#define MAX_SLICES	20000
#define MAX_ENTRIES	250000

bool evlist__has_waits(struct evlist *evlist)
{
	return evlist__find_evsel_by_str(evlist, TRACE__WAITS);
}

const struct frame *recording__frame(const struct recording *rec, int stack)
{
	static const struct module no_module = { .name = "[unknown]", .path = "[unknown]" };
	static const struct frame no_frame = { .module = &no_module };

	return stack ? stacks__frame(rec->profile.stacks, stack) : &no_frame;
}

bool recording__matches(const struct recording *rec, int stack)
{
	return !rec->function || strstr(recording__frame(rec, stack)->symbol ?: "", rec->function);
}

/* @ns is the length of the run, or 0 if that is not known yet. */
static void start_profile(struct recording *rec, struct stacks *stacks, u64 ns)
{
	rec->profile.stacks = stacks;
	rec->profile.quantum = symbol_conf.time_quantum;
	if (!rec->timeline)
		return;
	rec->profile.keys |= BIT(SCOPE__THREAD) | BIT(SCOPE__TIME);
	rec->profile.quantum = (ns / MAX_SLICES / NSEC_PER_MSEC + 1) * NSEC_PER_MSEC;
}

/* Add as much of a part as the filters on threads, CPUs and times let through. */
static void add_part(struct recording *rec, const struct part *part)
{
	const struct recording_filter *filter = &rec->filter;
	const struct symbol_conf *conf = &symbol_conf;
	const struct trace_thread *thread = part->thread < 0 ? &(struct trace_thread){} :
							       &rec->trace->threads[part->thread];

	if ((conf->comm_list && !strlist__has_entry(conf->comm_list, thread->name ?: "")) ||
	    (conf->pid_list && !intlist__has_entry(conf->pid_list, thread->pid)) ||
	    (conf->tid_list && !intlist__has_entry(conf->tid_list, thread->tid)))
		return;
	if (filter->cpus && (part->node >= WALL__BLOCKED || (u16)part->cpu >= MAX_NR_CPUS ||
			     !test_bit(part->cpu, filter->cpus)))
		return;
	if (!filter->nr_times)
		profile__add_parts(&rec->profile, rec->trace, part, 1);
	for (int i = 0; i < filter->nr_times; i++) {
		u64 end = max(part->end, part->start + 1);
		struct part piece = *part;

		piece.start = max(part->start, filter->times[i].start);
		piece.end = min(end, filter->times[i].end ?: end);
		if (piece.end <= piece.start)
			continue;
		piece.ns *= (double)(piece.end - piece.start) / (end - part->start);
		profile__add_parts(&rec->profile, rec->trace, &piece, 1);
	}
}

/* Whole CPUs have no elapsed time, so all their samples stand in for a path. */
static void take_samples(struct path *path, const struct trace *trace)
{
	for (int i = 0; i < trace->nr_events; i++) {
		const struct trace_entry *e = &trace->events[i];

		if (e->type != TRACE__SAMPLE)
			continue;
		*array__add(path->parts, path->nr_parts) = (struct part){
			.start = e->time - e->value, .end = e->time, .ns = e->value,
			.thread = e->thread, .stack = e->stack, .samples = 1, .cpu = e->cpu,
			.node = e->kind == SAMPLE__USER ? WALL__USER : WALL__KERNEL,
			.flags = e->kind == SAMPLE__USER ? 0 : PART__IN_CALL,
		};
	}
	path->busy = true;
}

int recording__use_trace(struct recording *rec, struct trace *trace)
{
	char *problem = NULL;

	rec->trace = trace;
	rec->evlist = rec->evlist ?: trace->counters;
	start_profile(rec, trace->stacks, trace->end - trace->start);
	if (!profile__is_time(&rec->profile)) {
		for (int i = 0; rec->evlist && i < evlist__nr_entries(rec->evlist); i++)
			profile__add_counter(&rec->profile, trace, i);
		return 0;
	}
	rec->has_waits = true;
	rec->user_only = !trace->kernel_sampled;
	if (trace->whole_cpus) {
		take_samples(&rec->path, trace);
	} else {
		rec->spans = spans__new(trace);
		problem = path__init_region(&rec->path, rec->spans, rec->region);
	}
	if (problem) {
		pr_err("%s\n", problem);
		free(problem);
		return -1;
	}
	for (int i = 0; i < rec->path.nr_parts; i++)
		add_part(rec, &rec->path.parts[i]);
	return 0;
}

void recording__start(struct recording *rec, struct perf_session *session)
{
	rec->reader = must_alloc(1, sizeof(*rec->reader));
	rec->reader->inlines = symbol_conf.inline_name;
	rec->session = session;
	rec->evlist = session->evlist;
	start_profile(rec, stacks__new(rec->lines), 0);
	if (!rec->chains && !profile__is_time(&rec->profile))
		return;
	if (evlist__combined_sample_type(rec->evlist) & PERF_SAMPLE_STACK_USER)
		dwarf_callchain_users = true;
	/* The stacks find inlined calls themselves, and once for each address. */
	symbol_conf.inline_name = false;
	if (profile__is_time(&rec->profile)) {
		/* The last of a thread's time comes after its exit. */
		symbol_conf.keep_exited_threads = true;
		symbol_conf.hide_unresolved = false;
	}
}

static bool gives_time(const struct recording *rec, struct evsel *evsel)
{
	struct event_id id;

	if (rec->reader->clock)
		return evsel == rec->reader->clock;
	evsel__identify(evsel, &rec->model, perf_session__env(rec->session), &id);
	return id.kind == EVENT__CYCLES;
}

static bool halve_slice(struct profile_entry *entry, void *data __maybe_unused)
{
	entry->slice /= 2;
	return true;
}

static void add_sample(struct recording *rec, struct perf_sample *sample, struct addr_location *al)
{
	const struct perf_event_attr *attr = &sample->evsel->core.attr;
	struct sample_reader *reader = rec->reader;
	struct profile *p = &rec->profile;
	bool is_time = profile__is_time(p);
	bool in_call = is_time && sample->cpumode == PERF_RECORD_MISC_KERNEL;
	struct profile_entry entry;

	if (is_time && !gives_time(rec, sample->evsel))
		return;
	entry = recording__place(rec, sample, al, rec->chains || in_call);
	if (is_time) {
		entry.node = in_call ? WALL__KERNEL : WALL__USER;
		entry.flags = in_call ? PART__IN_CALL : 0;
		/* With a frequency, the number of samples says how long the cycles took. */
		if (attr->freq && attr->sample_freq)
			reader->seconds += 1.0 / attr->sample_freq;
		else
			rec->nominal = !reader->clock;
		reader->cycles += sample->period;
	} else {
		entry.measure = profile__measure(p, sample->evsel);
	}
	if (entry.stack >= 0)
		profile__add(p, entry);
	/* Make the slices twice as long. Stacks that all differ stay so, and the limit rises. */
	if (rec->timeline && p->nr_entries > max(MAX_ENTRIES, reader->nr_coarsened / 4 * 5)) {
		p->quantum *= 2;
		profile__rewrite(p, halve_slice, NULL);
		reader->nr_coarsened = p->nr_entries;
	}
}

static void turn_cycles_into_time(struct recording *rec)
{
	double scale = rec->reader->seconds * NSEC_PER_SEC / fmax(rec->reader->cycles, 1);

	if (rec->nominal)
		scale = 1 / NOMINAL_GHZ;
	profile__for_each_entry(&rec->profile) {
		entry->weight *= scale;
		entry->squares *= scale * scale;
	}
}

static void look_at_events(struct recording *rec)
{
	struct readings machine = { .model = rec->model, .smt = rec->smt };
	struct sample_reader *reader = rec->reader;
	struct evsel *evsel;

	reader->add = add_sample;
	rec->evlist = rec->session->evlist;
	readings__describe_machine(&machine, perf_session__env(rec->session));
	rec->model = machine.model;
	if (!profile__is_time(&rec->profile))
		return;
	reader->trace = trace_reader__new(rec->evlist);
	if (reader->trace)
		return;
	evlist__for_each_entry(rec->evlist, evsel) {
		if (!reader->clock && evsel__is_clock(evsel))
			reader->clock = evsel;
	}
	rec->user_only = true;
	rec->timeless = true;
	evlist__for_each_entry(rec->evlist, evsel) {
		if (gives_time(rec, evsel)) {
			rec->timeless = false;
			rec->user_only &= evsel->core.attr.exclude_kernel;
		}
	}
	if (!reader->clock)
		reader->finish = turn_cycles_into_time;
	version3__start(rec);
}

struct event_total *sample_reader__total(struct sample_reader *reader, const struct evsel *evsel)
{
	while (reader->nr_totals <= evsel->core.idx)
		array__add(reader->totals, reader->nr_totals);
	return &reader->totals[evsel->core.idx];
}

bool recording__see(struct recording *rec, const union perf_event *event,
		    const struct perf_sample *sample)
{
	struct event_total *total;

	if (!rec || !sample->evsel)
		return false;
	if (!rec->reader->add)
		look_at_events(rec);
	total = sample_reader__total(rec->reader, sample->evsel);
	if (event->header.type == PERF_RECORD_SAMPLE) {
		total->sampled += sample->period;
		if (rec->reader->trace)
			trace_reader__add(rec->reader->trace, sample);
	} else if (event->read.tid == UINT32_MAX) {
		total->counted = event->read.value;
		total->has_count = true;
	}
	return rec->reader->is_needed && rec->reader->is_needed(sample);
}

void recording__add(struct recording *rec, struct perf_sample *sample, struct addr_location *al)
{
	rec->reader->start = rec->reader->start ?: sample->time;
	if (!rec->reader->trace)
		rec->reader->add(rec, sample, al);
}

int recording__take(struct recording *rec, const union perf_event *event,
		    struct perf_sample *sample, struct machine *machine)
{
	struct addr_location al;
	int err;

	recording__see(rec, event, sample);
	if (event->header.type != PERF_RECORD_SAMPLE || rec->reader->trace)
		return 0;
	addr_location__init(&al);
	err = machine__resolve(machine, &al, sample);
	if (!err)
		recording__add(rec, sample, &al);
	addr_location__exit(&al);
	return err;
}

static bool is_listed_code(const struct frame *frame)
{
	struct strlist *files = symbol_conf.dso_list, *functions = symbol_conf.sym_list;

	if (files && !strlist__has_entry(files, frame->module->name) &&
	    !strlist__has_entry(files, frame->module->path))
		return false;
	return !functions || (frame->symbol && strlist__has_entry(functions, frame->symbol));
}

static bool passes_filters(struct profile_entry *entry, void *data)
{
	const struct recording *rec = data;
	const struct profile *p = &rec->profile;
	int function = profile__function(p, entry);
	bool has_parent = parent_pattern == default_parent_pattern;

	if (profile__is_time(p) && !is_listed_code(recording__frame(rec, function)))
		return false;
	stacks__for_each_frame(p->stacks, has_parent ? 0 : entry->stack)
		has_parent |= !regexec(&parent_regex, frame__label(at.frame), 0, NULL, 0);
	while (rec->with_callees && function && !recording__matches(rec, function))
		function = stacks__parent(p->stacks, function);
	return has_parent && recording__matches(rec, function);
}

/* Returns the trace, if there is a whole one. */
static struct trace *stop_reading(struct recording *rec)
{
	struct sample_reader *reader = rec->reader;
	struct trace *trace = reader->trace ? trace_reader__finish(reader->trace) : NULL;

	if (reader->finish)
		reader->finish(rec);
	reader->finish = NULL;
	reader->trace = NULL;
	symbol_conf.inline_name = reader->inlines;
	return trace;
}

int recording__finish(struct recording *rec)
{
	struct stacks *stacks = rec->profile.stacks;
	struct trace *trace;
	bool has_trace;

	if (!rec->reader->add)
		look_at_events(rec);
	has_trace = rec->reader->trace;
	trace = stop_reading(rec);
	stacks__name(stacks);
	/* A trace has stacks of its own. */
	if (trace)
		stacks__delete(stacks);
	if (has_trace && (!trace || recording__use_trace(rec, trace)))
		return -1;
	if (rec->region && !rec->spans) {
		pr_err("This recording has no regions. 'perf record --wall-clock' and 'perf stat --locate' keep them.\n");
		return -1;
	}
	/* The filters on code need names, so they apply last. */
	profile__rewrite(&rec->profile, passes_filters, rec);
	return 0;
}

static bool blame(struct profile_entry *entry, void *code)
{
	if (entry->stack && entry->node == WALL__USER && !(entry->flags & PART__IN_CALL))
		entry->stack = code__blame(code, entry->stack);
	return true;
}

void recording__blame(struct recording *rec)
{
	struct code code = { .stacks = rec->profile.stacks };

	if (!rec->reader->clock)
		return;
	profile__rewrite(&rec->profile, blame, &code);
	stacks__name(rec->profile.stacks);
	code__exit(&code);
}

bool recording__has_chains(const struct recording *rec)
{
	profile__for_each_entry(&rec->profile) {
		int stack = entry->stack;

		if (stack && (rec->trace || stacks__parent(rec->profile.stacks, stack)))
			return true;
	}
	return false;
}

void recording__close(struct recording *rec)
{
	path__exit(&rec->path);
	spans__delete(rec->spans);
	if (rec->reader) {
		trace__delete(rec->trace ?: stop_reading(rec));
		if (!rec->trace)
			stacks__delete(rec->profile.stacks);
		free(rec->reader->totals);
		free(rec->reader);
	}
	profile__exit(&rec->profile);
	*rec = (struct recording){};
}
