// SPDX-License-Identifier: GPL-2.0
/* Filling the profile of a recording from its samples, and the filters on code. */
#include "analysis/profile/recording.h"

#include <math.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/event/event-evsel.h"
#include "analysis/profile/reader.h"
#include "analysis/profile/samples.h"
#include "analysis/source/readings-evlist.h"
#include "analysis/trace/file.h"
#include "callchain.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "sample.h"
#include "sort.h"
#include "strlist.h"
#include "symbol.h"
#include "util/session.h"

#define NOMINAL_GHZ 3.0
/* Of a timeline: its slices if its length is known, and else its entries, of 100 bytes each. */
#define MAX_SLICES	20000
#define MAX_ENTRIES	250000

bool evlist__has_waits(struct evlist *evlist)
{
	return evlist__find_evsel_by_str(evlist, TRACE__BYTES) || evlist__is_version3(evlist);
}

void recording__start_timeline(struct recording *rec, u64 ns)
{
	if (!rec->timeline)
		return;
	rec->profile.keys |= BIT(SCOPE__THREAD) | BIT(SCOPE__TIME);
	rec->profile.quantum = (ns / MAX_SLICES / NSEC_PER_MSEC + 1) * NSEC_PER_MSEC;
}

static bool halve_slice(struct profile_entry *entry, void *data __maybe_unused)
{
	entry->slice /= 2;
	return true;
}

/* Make the slices twice as long. Stacks that are all different stay so, and the limit rises. */
static void coarsen_timeline(struct recording *rec)
{
	rec->profile.quantum *= 2;
	profile__rewrite(&rec->profile, halve_slice, NULL);
	rec->reader->nr_coarsened = rec->profile.nr_entries;
}

void recording__start(struct recording *rec, struct perf_session *session)
{
	struct sample_reader *reader = must_alloc(1, sizeof(*reader));

	reader->stacks = stacks__new(rec->lines);
	reader->inlines = symbol_conf.inline_name;
	rec->reader = reader;
	rec->session = session;
	rec->evlist = session->evlist;
	rec->profile.stacks = reader->stacks;
	rec->profile.quantum = symbol_conf.time_quantum;
	recording__start_timeline(rec, 0);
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

static void look_at_events(struct recording *rec)
{
	struct readings machine = { .model = rec->model, .smt = rec->smt };
	struct sample_reader *reader = rec->reader;
	struct evsel *evsel;

	reader->has_events = true;
	rec->evlist = rec->session->evlist;
	readings__describe_machine(&machine, perf_session__env(rec->session));
	rec->model = machine.model;
	if (!profile__is_time(&rec->profile))
		return;
	reader->trace = trace_reader__new(rec->evlist);
	evlist__for_each_entry(rec->evlist, evsel) {
		if (!reader->clock && evsel__is_clock(evsel))
			reader->clock = evsel;
	}
	rec->has_waits = reader->clock && evlist__is_version3(rec->evlist);
	rec->user_only = true;
	rec->timeless = !reader->trace;
	evlist__for_each_entry(rec->evlist, evsel) {
		if (gives_time(rec, evsel)) {
			rec->timeless = false;
			rec->user_only &= evsel->core.attr.exclude_kernel;
		}
	}
}

bool recording__see(struct recording *rec, const union perf_event *event,
		    const struct perf_sample *sample)
{
	struct event_total *total;

	if (!rec || !sample->evsel)
		return false;
	if (!rec->reader->has_events)
		look_at_events(rec);
	while (rec->nr_totals <= sample->evsel->core.idx)
		array__add(rec->totals, rec->nr_totals);
	total = &rec->totals[sample->evsel->core.idx];
	if (event->header.type == PERF_RECORD_SAMPLE) {
		total->sampled += sample->period;
		if (rec->reader->trace)
			trace_reader__add(rec->reader->trace, sample);
	} else if (event->read.tid == UINT32_MAX) {
		total->counted = event->read.value;
		total->has_count = true;
	}
	return rec->has_waits && version3__needs(sample);
}

int recording__add(struct recording *rec, struct perf_sample *sample, struct addr_location *al)
{
	struct profile_entry entry = {
		.weight = sample->period, .squares = (double)sample->period * sample->period,
		.samples = 1,
	};
	struct profile *p = &rec->profile;
	int err;

	rec->reader->start = rec->reader->start ?: sample->time;
	if (rec->reader->trace)
		return 0;
	if (rec->has_waits)
		return version3__add(rec, sample, al);
	if (!profile__is_time(p)) {
		entry.measure = profile__measure(p, sample->evsel);
	} else if (gives_time(rec, sample->evsel)) {
		entry.node = sample->cpumode == PERF_RECORD_MISC_KERNEL ? WALL__KERNEL : WALL__USER;
		entry.flags = entry.node == WALL__KERNEL ? PART__IN_CALL : 0;
		/* With a frequency, the number of samples says how long the cycles took. */
		if (sample->evsel->core.attr.freq && sample->evsel->core.attr.sample_freq)
			rec->reader->seconds += 1.0 / sample->evsel->core.attr.sample_freq;
		else
			rec->nominal = !rec->reader->clock;
		rec->reader->cycles += sample->period;
	} else {
		return 0;
	}
	err = recording__place(rec, sample, al, rec->chains || entry.flags, &entry);
	if (entry.stack >= 0)
		profile__add(p, entry);
	if (rec->timeline && p->nr_entries > max(MAX_ENTRIES, rec->reader->nr_coarsened / 4 * 5))
		coarsen_timeline(rec);
	return err;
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
	for (int at = entry->stack; at && !has_parent; at = stacks__parent(p->stacks, at)) {
		for (const struct frame *f = stacks__frame(p->stacks, at); f; f = f->outer)
			has_parent |= !regexec(&parent_regex, frame__label(f), 0, NULL, 0);
	}
	while (rec->with_callees && function && !recording__matches(rec, function))
		function = stacks__parent(p->stacks, function);
	return has_parent && recording__matches(rec, function);
}

int recording__finish(struct recording *rec)
{
	struct sample_reader *reader = rec->reader;

	if (!reader->has_events)
		look_at_events(rec);
	symbol_conf.inline_name = reader->inlines;
	version3__finish(rec);
	stacks__name(reader->stacks);
	if (reader->trace) {
		rec->trace = trace_reader__finish(reader->trace);
		reader->trace = NULL;
		if (!rec->trace || recording__add_path(rec))
			return -1;
	} else if (profile__is_time(&rec->profile) && !reader->clock) {
		turn_cycles_into_time(rec);
	}
	if (rec->region && !rec->spans) {
		pr_err("This recording has no regions. 'perf record --wall-clock' and 'perf stat --locate' keep them.\n");
		return -1;
	}
	/* The filters on code need names, so they apply last. */
	profile__rewrite(&rec->profile, passes_filters, rec);
	return 0;
}

void recording__blame(struct recording *rec)
{
	if (!rec->trace && rec->reader->clock)
		profile__blame(&rec->profile);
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
	if (rec->reader) {
		version3__finish(rec);
		if (rec->reader->trace)
			rec->trace = trace_reader__finish(rec->reader->trace);
	}
	recording__free_path(rec);
	if (rec->reader)
		stacks__delete(rec->reader->stacks);
	profile__exit(&rec->profile);
	recording_file__delete(rec->file);
	free(rec->reader);
	free(rec->totals);
	*rec = (struct recording){};
}
